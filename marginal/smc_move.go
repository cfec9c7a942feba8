package marginal

import (
	"math"
	"math/rand/v2"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A stage is one temperature, with Markov moves that keep its distribution.
type stage struct {
	beta     float64
	proposal *proposal
	moves    []move
}

// A move with no step jumps to a draw from the proposal, which carries particles
// between modes. Otherwise it is local: Hamiltonian if it has leaps, else a random walk.
type move struct {
	step  float64
	leaps int
}

// A mover moves particles, for one goroutine.
type mover struct {
	*space
	next                        particle
	momentum, gradient, scratch []float64
	parts                       [mostFrames]float64
}

func newMover(m Model) *mover {
	v := newParticles(4, len(m.Parameters))
	return &mover{space: newSpace(m), next: v[0], momentum: v[1].u, gradient: v[2].u, scratch: v[3].u}
}

// apply makes one Metropolis–Hastings move of each particle, and returns how many were accepted.
func (m *mover) apply(s *stage, how move, particles []particle, r *rand.Rand) (accepted int) {
	for i := range particles {
		p := &particles[i]
		var logRatio float64
		if how.step == 0 {
			logRatio = m.jump(s, p, r)
		} else {
			logRatio = m.roam(s, how, p, r)
		}
		if m.next.alive() && logRatio+m.next.log(s.beta)-p.log(s.beta) > -r.ExpFloat64() {
			p.set(&m.next)
			accepted++
		}
	}
	return accepted
}

// jump proposes m.next, and returns the log odds of proposing the way back.
func (m *mover) jump(s *stage, p *particle, r *rand.Rand) float64 {
	s.proposal.draw(m.next.u, m.scratch, r, true)
	m.evaluate(&m.next, nil, s.beta)
	return s.proposal.logDensity(m.parts[:], p.u, m.scratch) - s.proposal.logDensity(m.parts[:], m.next.u, m.scratch)
}

// roam is like jump, but moves locally in the metric of a frame that is drawn by its
// share of the particle. So the steps suit each mode, and each stretch of a funnel.
func (m *mover) roam(s *stage, how move, p *particle, r *rand.Rand) (logRatio float64) {
	frames, k, share := s.proposal.mixture, 0, 1.0
	if len(frames) > 1 {
		s.proposal.logDensity(m.parts[:], p.u, m.scratch)
		k = pick(r, m.parts[:len(frames)])
		share = m.parts[k]
	}
	f, step := &frames[k], how.step*math.Exp(0.5-r.ExpFloat64()/2) // now and then far shorter, to enter narrow places
	if how.leaps == 0 {
		fillNormal(m.scratch, step, r)
		f.place(m.next.u, p.u, m.scratch)
		m.evaluate(&m.next, nil, s.beta)
	} else {
		logRatio += m.leapfrog(f, s.beta, step, how.leaps, p, r)
	}
	if len(frames) > 1 && m.next.alive() {
		s.proposal.logDensity(m.parts[:], m.next.u, m.scratch)
		logRatio += math.Log(m.parts[k] / share)
	}
	return logRatio
}

// leapfrog follows Hamilton's equations from p to m.next, and returns the kinetic energy lost.
func (m *mover) leapfrog(f *frame, beta, step float64, leaps int, p *particle, r *rand.Rand) float64 {
	fillNormal(m.momentum, 1, r)
	before := dot(m.momentum, m.momentum)
	copy(m.next.u, p.u)
	for leap := 0; leap <= leaps; leap++ {
		if m.evaluate(&m.next, m.gradient, beta); !m.next.alive() {
			return 0
		}
		kick := step
		if leap == 0 || leap == leaps {
			kick /= 2
		}
		for i := range m.momentum {
			if force := dot(f.axes.Row(i), m.gradient); special.Finite(force) {
				m.momentum[i] += kick * force
			}
		}
		if leap < leaps {
			for i, momentum := range m.momentum {
				m.scratch[i] = step * momentum
			}
			f.place(m.next.u, m.next.u, m.scratch)
		}
	}
	return (before - dot(m.momentum, m.momentum)) / 2
}

// weigh returns the particles' weights for a rise in temperature, scaled so that the greatest is 1, and the log of their true sum.
func weigh(particles []particle, rise float64) (weights []float64, logSum float64) {
	weights = make([]float64, len(particles))
	for i := range particles {
		weights[i] = particles[i].fit
	}
	top := simd.Max(weights)
	simd.Affine(weights, weights, top, rise, 0)
	simd.Exp(weights, weights)
	return weights, rise*top + math.Log(simd.Sum(weights))
}

// resample returns n particles, systematically: each comes up in proportion to its weight, to within one.
func resample(particles []particle, weights []float64, n int, r *rand.Rand) []particle {
	chosen, spacing := newParticles(n, len(particles[0].u)), simd.Sum(weights)/float64(n)
	from, reach, offset := 0, weights[0], r.Float64()
	for i := range chosen {
		for reach <= (float64(i)+offset)*spacing && from < len(weights)-1 {
			from++
			reach += weights[from]
		}
		chosen[i].set(&particles[from])
	}
	return chosen
}
