package special

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// Logistic returns the probability that has these log odds.
func Logistic(logOdds float64) float64 { return 1 / (1 + math.Exp(-logOdds)) }

// LogisticMeans returns the means of 1/(1+e^η) and e^η/(1+e^η) over a normal η, by the trapezoid
// rule. Its steps are within the normal's scale and the function's, so it is good to about 1e-6.
func LogisticMeans(centre, scale float64, scratch *[]float64) (baseline, event float64) {
	const reach = 5.5
	half := int(reach * min(max(1, scale*0.9), 1000))
	nodes := 2*half + 1
	*scratch = slices.Grow((*scratch)[:0], 2*nodes)[:2*nodes]
	weights, ratios := (*scratch)[:nodes], (*scratch)[nodes:]
	for i := range nodes {
		z := float64(i-half) * reach / float64(half)
		weights[i], ratios[i] = -z*z/2, min(700, centre+scale*z)
	}
	simd.Exp(*scratch, *scratch)
	share := 1 / simd.Sum(weights)
	for i, ratio := range ratios {
		weight := share * weights[i] / (1 + ratio)
		baseline, event = baseline+weight, event+weight*ratio
	}
	return baseline, event
}
