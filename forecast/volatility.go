package forecast

import (
	"math"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// discounts are how much of what is known about the variance carries over to
// the next point (West and Harrison 1997, section 10.8). At 1 it is constant.
var discounts = [...]float64{1, 0.97, 0.9}

// A schedule is the degrees of freedom of each prediction under one discount, and then of the next.
type schedule struct {
	degrees []float64
	// logConstant sums the t densities' constants.
	logConstant float64
}

func newSchedules(points int) (all [len(discounts)]schedule) {
	for i, discount := range discounts {
		s, df := schedule{degrees: make([]float64, points+1)}, 1.0
		for t := range s.degrees {
			if s.degrees[t] = df; t < points {
				s.logConstant -= special.LogBeta(df/2, 0.5)
			}
			df = discount * (df + 1)
		}
		all[i] = s
	}
	return all
}

// volatility integrates out the variance that scales a Gaussian model. Its
// inverse gamma prior is worth one point of the series' average, and it may
// drift, so that predictions are Student's t and follow the recent errors.
type volatility struct {
	data                 *scaled
	squares, sums, spare []float64
	// For each discount, the log likelihood and the last sum of squares.
	logs, lastSums [len(discounts)]float64
	best           int
}

func newVolatility(data *scaled) volatility {
	n := data.points
	all := make([]float64, (len(discounts)+2)*n)
	return volatility{data: data, squares: all[:n], spare: all[n : 2*n], sums: all[2*n:]}
}

// score takes a trace with the errors and, in place of their logs, the variances
// from the filter. It completes the trace, and returns the log likelihood.
func (v *volatility) score(out *trace) float64 {
	n, variances := len(v.squares), out.logVariances
	simd.Mul(v.squares, out.errors, out.errors)
	simd.Div(v.squares, v.squares, variances)
	average := simd.Sum(v.squares)/float64(n) + v.data.leastVariance
	v.best = 0
	for i, discount := range discounts {
		// A share of the average keeps a run of equal values from promising that they will stay so.
		share, s, sums := 0.0, &v.data.schedules[i], v.sums[i*n:][:n]
		if discount < 1 {
			share = 0.05
		}
		sum, own, shared := average, discount*(1-share), discount*(share*average+v.data.leastVariance)
		for t, square := range v.squares {
			sums[t], sum = sum, discount*sum+(own*square+shared)
		}
		// ln p = constant − ½ ln(F·S) − (ν+1)/2 · ln(1 + u/S) = constant − ½ ln F + ν/2 · ln S − (ν+1)/2 · ln(S + u)
		simd.Log(v.spare, sums)
		log := s.logConstant - simd.Sum(v.spare)/2
		simd.Div(v.spare, v.squares, sums)
		simd.Affine(v.spare, v.spare, 0, 1, 1)
		simd.Log(v.spare, v.spare)
		if v.logs[i], v.lastSums[i] = log-(simd.Dot(v.spare, s.degrees)+simd.Sum(v.spare))/2, sum; v.logs[i] > v.logs[v.best] {
			v.best = i
		}
	}
	simd.Mul(out.precisions, variances, v.sums[v.best*n:])
	simd.Div(out.precisions, v.data.schedules[v.best].degrees, out.precisions)
	simd.Log(variances, variances)
	log := special.LogSumExp(v.logs[:]) - math.Log(float64(len(discounts))) - simd.Sum(variances)/2
	simd.Affine(out.logVariances, variances, 0, 1, math.Log(average))
	return log
}

// last returns the degrees of freedom and the squared scale of the next prediction, averaged over the discounts.
func (v *volatility) last() (df, variance float64) {
	total, inverse := special.LogSumExp(v.logs[:]), 0.0
	for i, log := range v.logs {
		weight, own := math.Exp(log-total), v.data.schedules[i].degrees[len(v.squares)]
		inverse, variance = inverse+weight/own, variance+weight*v.lastSums[i]/own
	}
	return 1 / inverse, variance
}

// logBetween returns the log probability that Student's t lies between two bounds.
func logBetween(from, to, df float64) float64 {
	if from+to < 0 {
		from, to = -to, -from
	}
	beyond := special.TLogSurvival(from, df)
	if math.IsInf(to, 1) {
		return beyond
	}
	return beyond + special.LogComplement(special.TLogSurvival(to, df)-beyond)
}
