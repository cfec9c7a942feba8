package custom

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

const (
	checkedRows  = 2000
	checkedDraws = 9
	// surprising is the median p-value that earns a warning. A true model reaches it at most twice that often.
	surprising = 1e-3
)

// misfits tests the model against its data. If it is true, then at a draw from
// the posterior the rows' tail probabilities are independent and uniform, so
// the usual tests hold with no allowance for what was fitted.
func (m *fitted) misfits(d *data, seed uint64) (warnings []occam.Warning) {
	inputs, r := gatherAll(m.inputs(d), d.sample(checkedRows, seed)), random(seed+1)
	for _, t := range m.responses {
		v, predictors := m.view(t, inputs), m.predictors(t)
		var faults []string
		votes := map[string]int{}
		vote := func(fault string, p float64) {
			if p < surprising {
				if votes[fault]++; votes[fault] == checkedDraws/2+1 {
					faults = append(faults, fault)
				}
			}
		}
		for draw := range checkedDraws {
			v.set(m.posterior.Draws[draw%len(m.posterior.Draws)])
			z := v.residuals(r)
			if z == nil {
				continue
			}
			n := float64(len(z))
			tight, loose := chiSquareTails(simd.Dot(z, z), n)
			vote("the rows scatter more than it allows", 2*loose)
			vote("the rows scatter less than it expects", 2*tight)
			vote("some rows lie far outside it", 2*n*distuv.UnitNormal.CDF(-max(simd.Max(z), -simd.Min(z))))
			vote("the rows lie to one side of it", 2*distuv.UnitNormal.CDF(-math.Abs(simd.Sum(z))/math.Sqrt(n)))
			vote("their distribution has another shape", shapiroFrancia(z))
			for _, input := range predictors {
				vote("the residuals follow a pattern along "+m.columns[input-len(m.priors)].Name, float64(len(predictors))*trend(z, inputs[input], r))
			}
		}
		if faults != nil {
			warnings = append(warnings, occam.Warn("poor-fit", "Even the best model, %s, fits %s badly: %s. A better model may be missing.",
				m.name, m.column(t).Name, phrase.And(faults)))
		}
	}
	return warnings
}

// residuals returns the normal quantile of each row's place in its distribution. A whole number takes a random place within its step.
func (v *view) residuals(r *rand.Rand) (z []float64) {
	for row, x := range v.observed {
		d := v.at(row)
		if d == nil {
			continue
		}
		lower, _ := d.LogTails(x)
		place := math.Exp(lower)
		if v.law.support.Whole {
			place -= r.Float64() * math.Exp(v.logs[row])
		}
		if math.IsNaN(place) {
			return nil
		}
		z = append(z, distuv.UnitNormal.Quantile(min(max(place, 1e-15), 1-1e-15)))
	}
	if len(z) < len(v.observed) {
		return nil
	}
	return z
}

func chiSquareTails(x, df float64) (lower, upper float64) {
	lower, upper = special.LogIncompleteGamma(df/2, x/2)
	return math.Exp(lower), math.Exp(upper)
}

// shapiroFrancia returns the p-value of the residuals' correlation with normal scores, by
// Royston's approximation. It is 1 if they are too few, or too nearly normal to matter.
func shapiroFrancia(z []float64) float64 {
	n, scores := float64(len(z)), make([]float64, len(z))
	for i := range scores {
		scores[i] = distuv.UnitNormal.Quantile((float64(i) + 0.625) / (n + 0.25))
	}
	lack := 1 - math.Pow(stat.Correlation(slices.Sorted(slices.Values(z)), scores, nil), 2)
	if n < 5 || !(lack > 0.02) {
		return 1
	}
	u := math.Log(n)
	v := math.Log(u)
	return distuv.UnitNormal.CDF((-1.2725 + 1.0521*(v-u) - math.Log(lack)) / (1.0308 - 0.26758*(v+2/u)))
}

// trend returns the p-value of the differences between the mean residuals of runs of rows along x.
func trend(z, x []float64, r *rand.Rand) float64 {
	order := r.Perm(len(z)) // the rows are sorted, so ties would otherwise be in order of the response
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(x[a], x[b]) })
	runs, mean, squares := int(math.Cbrt(float64(len(z))))+2, simd.Sum(z)/float64(len(z)), 0.0
	for run := range runs {
		if members := index.Pick(z, order[run*len(z)/runs:(run+1)*len(z)/runs]); len(members) > 0 {
			squares += math.Pow(simd.SumAbout(members, mean), 2) / float64(len(members))
		}
	}
	_, p := chiSquareTails(squares, float64(runs-1))
	return p
}
