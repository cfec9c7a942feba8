package prior

import (
	"errors"
	"fmt"
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/special"
)

// information is the Fisher information of one observation.
type information struct {
	matrix linalg.Matrix
	// logRoot is ln √det, which a closed form knows better than the matrix does.
	logRoot float64
}

// accuracy is what a computed information must reach, and how far from 1 a density's integral may be.
const accuracy = 1e-6

// errUndefined marks a log density that is no number where it matters.
var errUndefined = errors.New("is undefined")

// expectedInformation returns E[s sᵀ], s the score. If a quick search for the
// density's peaks leaves some of its mass unfound, it searches thoroughly.
func (m *model) expectedInformation(support Support, d distribution, theta []float64) (information, error) {
	found := expect(d, support, len(theta), false)
	if !found.addsToOne() {
		if again := expect(d, support, len(theta), true); again.addsToOne() || found.sums[0].Value == 0 {
			found = again
		}
	}
	if err := m.checkMoments(found, support); err != nil {
		return information{}, fmt.Errorf("at %s, %w", spellPoint(m.names(), theta), err)
	}
	info := information{matrix: linalg.New(len(theta), len(theta))}
	for i := range theta {
		for j := range theta {
			info.matrix.Row(i)[j] = found.of(i+1, j+1).Value / found.sums[0].Value
		}
	}
	// Each pivot is the information on a parameter that those before it do not share.
	swept := info.matrix.Clone()
	for i, p := range m.parameters {
		info.logRoot += math.Log(swept.At(i, i)) / 2
		if swept.Sweep(i, i+1, linalg.Aliased*info.matrix.At(i, i)) != nil {
			reason := "the data cannot tell it from the other parameters; leave one out, or give it a --known value"
			if info.matrix.At(i, i) == 0 {
				reason = "the density does not move with it there; choose another point with --at"
			}
			return information{}, fmt.Errorf("at %s, the Fisher information of %s is singular in %s: %s", spellPoint(m.names(), theta), m.name, p.Name, reason)
		}
	}
	return info, nil
}

// moments are the integrals of p·v·vᵀ, v = (1, score), as a packed triangle.
type moments struct {
	sums []special.Integral
	// undefined is an x next to the density's mass where it is no number, or else NaN.
	undefined float64
}

func (m moments) of(i, j int) special.Integral { return m.sums[linalg.PackedIndex(i, j)] }

func (m moments) addsToOne() bool {
	return math.Abs(m.sums[0].Value-1) <= accuracy && m.sums[0].Doubt() <= accuracy
}

func (m *model) checkMoments(found moments, support Support) error {
	const movingSupport = "the true support depends on a parameter, which leaves no Fisher information"
	verb := "integrate"
	if support.Discrete {
		verb = "sum"
	}
	switch total := found.sums[0]; {
	case !math.IsNaN(found.undefined):
		return fmt.Errorf("%s %w near x = %.4g, inside --support %v; either one of them is wrong, or %s", m.name, errUndefined, found.undefined, support.spelled(), movingSupport)
	case !(total.Doubt() <= 1e-3):
		return fmt.Errorf("the density of %s does not %s to 1 over --support %v, or not within floating point; either one of them is wrong, or %s", m.name, verb, support.spelled(), movingSupport)
	case math.Abs(total.Value-1) > accuracy+10*total.Error:
		return fmt.Errorf("the density of %s %ss to %.7g over --support %v, not to 1; include every constant, and check the support", m.name, verb, total.Value, support.spelled())
	case !found.addsToOne():
		return fmt.Errorf("%s loses too many digits to rounding; choose a less extreme point with --at", m.name)
	}
	for i, p := range m.parameters {
		mean, square := found.of(i+1, 0), found.of(i+1, i+1)
		switch {
		case !(square.Doubt() <= accuracy) || !special.Finite(square.Value):
			return fmt.Errorf("the Fisher information of %s on %s is infinite, or beyond floating point; there is no Jeffreys prior to give", m.name, p.Name)
		// The mean score is the derivative of the density's integral.
		case math.Abs(mean.Value) > accuracy*math.Sqrt(square.Value)+10*mean.Error && square.Value > 0:
			return fmt.Errorf("the density of %s %ss to 1, but would not if %s moved: either a term in %[3]s is missing, or %[4]s", m.name, verb, p.Name, movingSupport)
		}
	}
	return nil
}
