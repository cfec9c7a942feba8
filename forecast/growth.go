package forecast

import (
	"math"

	"github.com/occam/occam/internal/simd"
)

// ceilingCost is the log odds against a ceiling. Steady growth suits the foot of a logistic
// curve as well as it does a drift, so at even odds half of its forecast would flatten.
const ceilingCost = 3 * math.Ln2

// A growth is a logistic curve, whose log odds of its ceiling are start + rate·t.
type growth struct {
	start, rate, work simd.Octet
	unit              float64 // of the logarithms
}

// add adds sign times the curve's logarithm at a step.
func (g *growth) add(dst *simd.Octet, t int, sign float64) {
	w := g.work[:]
	simd.AddScaled(w, g.start[:], g.rate[:], float64(t))
	simd.Scale(w, w, -1)
	simd.Exp(w, w)
	simd.Affine(w, w, 0, 1, 1)
	simd.Log(w, w)
	simd.AddScaled(dst[:], dst[:], w, -sign/g.unit)
}

// grows reports whether these are logarithms of values whose last quarter is, on average, twice their first or more.
func (s *scaled) grows() bool {
	line := bridged(s.values)
	quarter := (len(line) + 3) / 4
	return s.logged && s.unit*(simd.Sum(line[len(line)-quarter:])-simd.Sum(line[:quarter])) >= math.Ln2*float64(quarter)
}
