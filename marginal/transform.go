package marginal

import (
	"math"
	"math/rand/v2"

	"github.com/occam/occam/internal/special"
)

// A Parameter lies strictly between its bounds, which may be infinite; if both
// are 0 it takes any value. Estimators work on the whole line: in the log of its
// distance from a single bound, or in its log-odds between two.
type Parameter struct {
	Name         string
	Lower, Upper float64
}

func (p Parameter) bounds() (lower, upper float64) {
	if p.Lower == 0 && p.Upper == 0 {
		return math.Inf(-1), math.Inf(1)
	}
	return p.Lower, p.Upper
}

// at returns the parameter at the coordinate u, which it rises with, and also
// dθ/du, ln dθ/du and the derivative of that.
func (p Parameter) at(u float64) (theta, slope, logSlope, bending float64) {
	lower, upper := p.bounds()
	switch hasLower, hasUpper := !math.IsInf(lower, 0), !math.IsInf(upper, 0); {
	case hasLower && hasUpper:
		odds := math.Exp(-math.Abs(u))
		near := (upper - lower) * odds / (1 + odds) // the distance to the nearer bound
		if theta, slope = lower+near, near/(1+odds); u > 0 {
			theta = upper - near
		}
		if logSlope = math.Log(slope); slope < 1e-300 {
			logSlope = math.Log(upper-lower) - math.Abs(u)
		}
		return theta, slope, logSlope, math.Copysign((1-odds)/(1+odds), -u)
	case hasLower:
		slope = math.Exp(u)
		return lower + slope, slope, u, 1
	case hasUpper:
		slope = math.Exp(-u)
		return upper - slope, slope, -u, -1
	}
	return u, 1, 0, 0
}

func (p Parameter) value(u float64) float64 {
	theta, _, _, _ := p.at(u)
	return theta
}

// Bound returns the parameter at a point of the whole line, and the log of its derivative there.
func (p Parameter) Bound(u float64) (theta, logSlope float64) {
	theta, _, logSlope, _ = p.at(u)
	return theta, logSlope
}

// Free inverts [Parameter.Bound].
func (p Parameter) Free(theta float64) (u float64) {
	lower, upper := p.bounds()
	if math.IsInf(lower, 0) && math.IsInf(upper, 0) {
		return theta
	}
	if !math.IsInf(lower, 0) {
		u += math.Log(theta - lower)
	}
	if !math.IsInf(upper, 0) {
		u -= math.Log(upper - theta)
	}
	return u
}

// holds reports whether theta is inside the bounds, and no subnormal distance from them.
func (p Parameter) holds(theta float64) bool {
	const least = 1e-300
	lower, upper := p.bounds()
	return theta-lower > least && upper-theta > least
}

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
