package marginal

import (
	"math"
	"math/rand/v2"

	"github.com/occam/occam/internal/special"
)

// A particle is a point in the coordinates. At the temperature β its log density is base + β·fit.
type particle struct {
	u         []float64
	base, fit float64
}

func (p *particle) log(beta float64) float64 { return p.base + beta*p.fit }
func (p *particle) alive() bool              { return p.fit > math.Inf(-1) }

func (p *particle) set(from *particle) {
	copy(p.u, from.u)
	p.base, p.fit = from.base, from.fit
}

func newParticles(n, dimensions int) []particle {
	particles, cells := make([]particle, n), make([]float64, n*dimensions)
	for i := range particles {
		particles[i].u = cells[i*dimensions : (i+1)*dimensions]
	}
	return particles
}

// A space evaluates a model in its coordinates, for one goroutine.
type space struct {
	Model
	theta, slope, bending, ofPrior, ofLikelihood []float64
	// fitOnly leaves the prior and the Jacobian out of the log density, wherever the prior is not 0.
	fitOnly bool
	// shares and offset are scratch for the guide.
	shares, offset []float64
}

func newSpace(m Model) *space {
	v := newParticles(6, len(m.Parameters))
	s := &space{Model: m, theta: v[0].u, slope: v[1].u, bending: v[2].u, ofPrior: v[3].u, ofLikelihood: v[4].u, offset: v[5].u}
	if m.guide != nil {
		s.shares = make([]float64, len(m.guide.mixture))
	}
	return s
}

func (m Model) hasGradient() bool {
	return m.Likelihood.Gradient != nil && (m.Prior.Log == nil || m.Prior.Gradient != nil)
}

// A model without a prior starts from a wide t in each coordinate, which is divided out of its likelihood.
const wideScale, wideDegrees = 10, 2

func logWide(u []float64) (log float64) {
	for _, v := range u {
		log += special.TLogDensity(v/wideScale, wideDegrees) - math.Log(wideScale)
	}
	return log
}

func (d Density) at(gradient, theta []float64, differentiate bool) float64 {
	if differentiate {
		return d.Gradient(gradient, theta)
	}
	return d.Log(theta)
}

// evaluate completes a particle from its coordinates. Unless nil, gradient
// receives that of its log density at the temperature β.
func (s *space) evaluate(p *particle, gradient []float64, beta float64) {
	p.base, p.fit = 0, math.Inf(-1)
	var jacobian, base, fit float64
	for i, u := range p.u {
		var logSlope float64
		if s.theta[i], s.slope[i], logSlope, s.bending[i] = s.Parameters[i].at(u); !s.Parameters[i].holds(s.theta[i]) {
			return
		}
		jacobian += logSlope
	}
	if s.Draw == nil {
		base = logWide(p.u)
		fit = jacobian - base
	} else if base = jacobian + s.Prior.at(s.ofPrior, s.theta, gradient != nil); !special.Finite(base) {
		return
	}
	if s.fitOnly {
		base, fit = 0, 0
	}
	if fit += s.Likelihood.at(s.ofLikelihood, s.theta, gradient != nil); !special.Finite(fit) {
		return
	}
	if p.base, p.fit = base, fit; s.guide != nil {
		p.base = s.logGuided(p.u, base)
		p.fit += base - p.base
		beta = 1 // any force makes a valid move, and the guide is much like the posterior
	}
	for i := range gradient {
		if s.fitOnly {
			gradient[i] = s.ofLikelihood[i] * s.slope[i]
		} else if s.Draw == nil {
			wide := -(wideDegrees + 1) * p.u[i] / (wideDegrees*wideScale*wideScale + p.u[i]*p.u[i])
			gradient[i] = (1-beta)*wide + beta*(s.ofLikelihood[i]*s.slope[i]+s.bending[i])
		} else {
			gradient[i] = (s.ofPrior[i]+beta*s.ofLikelihood[i])*s.slope[i] + s.bending[i]
		}
	}
}

// logDensity returns the log of prior times likelihood, as a density of the coordinates.
func (s *space) logDensity(u []float64) float64 {
	p := particle{u: u}
	s.evaluate(&p, nil, 1)
	return p.log(1)
}

// draw sets a particle to a draw from the prior. If a parameter was rounded to
// its bound, where it has no coordinate, draw returns which, and else −1.
func (s *space) draw(p *particle, r *rand.Rand) (onBound int) {
	if s.guide != nil && r.Float64() > priorShare {
		s.guide.draw(p.u, s.offset, r, true)
	} else if s.Draw == nil {
		for i := range p.u {
			p.u[i] = wideScale * r.NormFloat64() / math.Sqrt(r.ExpFloat64())
		}
	} else {
		s.Draw(s.theta, r)
		for i, theta := range s.theta {
			if p.u[i] = s.Parameters[i].Free(theta); !s.Parameters[i].holds(theta) {
				p.base, p.fit = 0, math.Inf(-1)
				return i
			}
		}
	}
	s.evaluate(p, nil, 1)
	return -1
}
