package prior

import (
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/special"
)

// A powerLaw is a ray's tail, where the log weight and the scores are linear in u.
type powerLaw struct {
	// level and slope are those of the log weight and then of each score, going outwards.
	level, slope []float64
	straight     bool
}

func (l powerLaw) decays() bool { return l.straight && l.slope[0] < -accuracy }

// lawAt fits the tail that starts at u, and checks it at a third point.
func (r *ray) lawAt(u, outwards float64) powerLaw {
	const step = 2 * math.Ln2 // keeps the distances exact next to an anchor that rounds
	var lines [3][]float64
	for i := range lines {
		logWeight := r.scoresAt(math.Exp(u)) + u
		lines[i] = append([]float64{logWeight}, r.v[1:]...)
		u -= outwards * step
	}
	law := powerLaw{lines[0], make([]float64, len(r.v)), true}
	for i := range law.slope {
		law.slope[i] = (lines[0][i] - lines[1][i]) / step
		bend := lines[0][i] - 2*lines[1][i] + lines[2][i]
		law.straight = law.straight && special.Finite(bend) && math.Abs(bend) <= accuracy*(math.Abs(law.slope[i])+math.Sqrt(r.of(i, i).Size))
	}
	return law
}

// addBeyond adds what lies past a ray's first or last rung: in closed form
// under a power law, and otherwise as error, since it is unknown.
func (r *ray) addBeyond(end int, outwards float64) {
	law := r.lawAt(r.rungs[end], outwards)
	if !law.decays() {
		for k, height := range r.heights[end] {
			r.sums[k].Error += reach * math.Abs(height)
		}
		return
	}
	a, b := law.level, law.slope
	weight, decay := math.Exp(a[0]), -b[0]
	a[0], b[0] = 1, 0
	for i := range a {
		for j := range i + 1 {
			// ∫ exp(−decay·t) (aᵢ + bᵢt)(aⱼ + bⱼt) dt
			part := weight * (a[i]*a[j] + (a[i]*b[j]+a[j]*b[i]+2*b[i]*b[j]/decay)/decay) / decay
			r.sums[linalg.PackedIndex(i, j)].Add(special.Integral{Value: part, Size: math.Abs(part)})
		}
	}
}
