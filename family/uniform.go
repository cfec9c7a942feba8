package family

import (
	"math"
	"math/rand/v2"
)

// Uniform has the same density at all values from Low to High.
type Uniform struct{ Low, High float64 }

// LogDensity implements [Distribution].
func (d Uniform) LogDensity(x float64) float64 {
	if x < d.Low || x > d.High {
		return never()
	}
	return -math.Log(d.High - d.Low)
}

// LogTails implements [Distribution].
func (d Uniform) LogTails(x float64) (lower, upper float64) {
	x = min(max(x, d.Low), d.High)
	return math.Log((x - d.Low) / (d.High - d.Low)), math.Log((d.High - x) / (d.High - d.Low))
}

// Quantile implements [Distribution].
func (d Uniform) Quantile(p float64) float64 { return d.Low + p*(d.High-d.Low) }

// Sample implements [Distribution].
func (d Uniform) Sample(r *rand.Rand) float64 { return d.Quantile(r.Float64()) }
