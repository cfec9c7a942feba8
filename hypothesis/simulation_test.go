package hypothesis_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam/hypothesis"
	"github.com/occam/occam/table"
)

type dice struct{ *rand.Rand }

func newDice(seed uint64) dice { return dice{rand.New(rand.NewPCG(seed, 5))} }

func draws(n int, draw func() float64) []float64 {
	values := make([]float64, n)
	for i := range values {
		values[i] = draw()
	}
	return values
}

func (d dice) normals(n int, mean, sd float64) []float64 {
	return draws(n, func() float64 { return mean + sd*d.NormFloat64() })
}

func summary(values []float64) Sample {
	mean, sd := stat.MeanStdDev(values, nil)
	return Sample{N: int64(len(values)), Mean: mean, SD: sd}
}

func (d dice) sample(n int, mean, sd float64) Sample { return summary(d.normals(n, mean, sd)) }

func (d dice) tosses(n int, p float64) []float64 {
	return draws(n, func() float64 { return math.Floor(d.Float64() + p) })
}

func (d dice) count(n int, p float64) Count {
	return Count{Events: int64(floats.Sum(d.tosses(n, p))), Trials: int64(n)}
}

func (d dice) levels(n int) []int64 {
	counts := make([]int64, 3)
	for range n {
		counts[min(2, d.IntN(4))]++
	}
	return counts
}

// waits are exponential with this scale, moved so that their q quantile is at.
func (d dice) waits(n int, scale, q, at float64) []float64 {
	return draws(n, func() float64 { return at + scale*(d.ExpFloat64()+math.Log1p(-q)) })
}

// Each experiment has a true effect of the size that it is given. Discrete tests may reject less than their level.
var experiments = map[string]struct {
	run func(d dice, o Options, effect float64) (Outcome, error)
	// In place of run, groups draws a column, and a table of all trials is tested at once.
	groups   func(d dice, effect float64) (baseline, other []float64)
	quantile float64
	effect   float64 // for the intervals' coverage, or 0 if there is no interval
	discrete bool
}{
	"t": {effect: 1, run: func(d dice, o Options, e float64) (Outcome, error) { return o.Mean(d.sample(5, e, 2), 0) }},
	"welch": {effect: 1, run: func(d dice, o Options, e float64) (Outcome, error) {
		return o.Means(d.sample(40, 0, 1), d.sample(10, e, 4))
	}},
	"student": {effect: 1, run: func(d dice, o Options, e float64) (Outcome, error) {
		o.EqualVariances = true
		return o.Means(d.sample(9, 0, 1), d.sample(3, e, 1))
	}},
	"welch anova": {run: func(d dice, o Options, _ float64) (Outcome, error) {
		return o.ANOVA(d.sample(30, 0, 1), d.sample(12, 0, 5), d.sample(20, 0, 2))
	}},
	"anova": {run: func(d dice, o Options, _ float64) (Outcome, error) {
		o.EqualVariances = true
		return o.ANOVA(d.sample(3, 0, 1), d.sample(7, 0, 1), d.sample(4, 0, 1))
	}},
	"pearson": {effect: 0.7, run: func(d dice, o Options, rho float64) (Outcome, error) {
		x, y := d.normals(20, 0, 1), d.normals(20, 0, math.Sqrt(1-rho*rho))
		for i := range y {
			y[i] += rho * x[i]
		}
		return o.Correlation(stat.Correlation(x, y, nil), 20)
	}},
	"binomial": {effect: 0.2, discrete: true, run: func(d dice, o Options, e float64) (Outcome, error) {
		return o.Share(d.count(300, 0.15+e), 0.15)
	}},
	"fisher": {effect: 0.2, discrete: true, groups: func(d dice, e float64) (a, b []float64) {
		return d.tosses(200, 0.2), d.tosses(120, 0.2+e)
	}},
	"chi-square": {run: func(d dice, o Options, _ float64) (Outcome, error) {
		return o.Independence([][]int64{d.levels(50), d.levels(90), d.levels(40)})
	}},
	"sign": {effect: 1, discrete: true, run: func(d dice, o Options, e float64) (Outcome, error) {
		return o.Quantile(0.75, d.waits(150, 1, 0.75, e), 0)
	}},
	"medians of unlike spread": {effect: 1, discrete: true, quantile: 0.5, groups: func(d dice, e float64) (a, b []float64) {
		return d.waits(150, 1, 0.5, 0), d.waits(40, 6, 0.5, e)
	}},
	"tail quantiles": {effect: 1, discrete: true, quantile: 0.95, groups: func(d dice, e float64) (a, b []float64) {
		return d.waits(300, 1, 0.95, 0), d.waits(400, 2, 0.95, e)
	}},
	"three medians": {discrete: true, run: func(d dice, o Options, _ float64) (Outcome, error) {
		return o.Quantiles(0.5, d.waits(100, 1, 0.5, 0), d.waits(200, 3, 0.5, 0), d.waits(150, 9, 0.5, 0))
	}},
}

// testColumns tests so many columns of two groups.
func testColumns(test Test, count int, draw func() (baseline, other []float64)) (all []Outcome) {
	a, b := draw()
	columns := []table.Column{numbers("arm", slices.Concat(make([]float64, len(a)), slices.Repeat([]float64{1}, len(b)))...)}
	for i := range count {
		a, b = draw()
		columns = append(columns, numbers(fmt.Sprint("x", i), slices.Concat(a, b)...))
	}
	test.By = "arm"
	for _, found := range run(test, columns...).Tests {
		all = append(all, found.Outcome)
	}
	return all
}

func TestLevelsHoldAndIntervalsCover(t *testing.T) {
	const trials, alpha = 2500, 0.05
	slack := 3.5 * math.Sqrt(alpha*(1-alpha)/trials)
	for name, e := range experiments {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDice(1)
			outcomes := func(o Options, effect float64) (all []Outcome) {
				if e.groups != nil {
					return testColumns(Test{Options: o, Quantile: e.quantile}, trials, func() (a, b []float64) { return e.groups(d, effect) })
				}
				for range trials {
					all = append(all, must(e.run(d, o, effect)))
				}
				return all
			}
			check := func(what string, all []Outcome, happened func(Outcome) bool) {
				rate := 1 - float64(len(slices.DeleteFunc(all, happened)))/trials
				if t.Logf("%s: %.4f", what, rate); rate > alpha+slack || rate < alpha-slack && !e.discrete || rate < alpha/3 {
					t.Errorf("%s has the rate %.4f", what, rate)
				}
			}
			for _, alternative := range alternatives {
				check("false rejection, "+string(alternative), outcomes(Options{Alternative: alternative}, 0), func(got Outcome) bool { return got.PValue <= alpha })
				if e.effect == 0 {
					return
				}
			}
			check("a missed effect", outcomes(Options{}, e.effect), func(got Outcome) bool {
				return got.Null+e.effect < got.Lower || got.Null+e.effect > got.Upper
			})
		})
	}
}

func TestQuantileIntervalsAgreeWithTheirTest(t *testing.T) {
	d := newDice(2)
	for trial := range 1000 {
		q, grain := []float64{0.1, 0.5, 0.9}[trial%3], []float64{1, 1e6}[trial%2] // with ties, and without
		group := func(shift float64) []float64 {
			return draws(1+d.IntN(80), func() float64 { return math.Round(grain * (shift + 2*d.NormFloat64())) })
		}
		got := must(Options{}.Quantiles(q, group(0), group(2*d.Float64())))
		if excludes := got.Lower > 0 || got.Upper < 0; excludes != (got.PValue < 0.05) && got.Estimate != got.Lower && got.Estimate != got.Upper {
			t.Errorf("q = %v: %+v", q, got)
		}
	}
}

func TestTiesAreNoEvidence(t *testing.T) {
	// Both medians are 1, though the shares above 1 are far apart.
	group := func(zeros, ones, twos int) []float64 {
		return append(append(make([]float64, zeros), draws(ones, func() float64 { return 1 })...), draws(twos, func() float64 { return 2 })...)
	}
	two, one := must(Options{}.Quantiles(0.5, group(450, 500, 50), group(50, 500, 450))), must(Options{}.Quantile(0.5, group(50, 500, 450), 1))
	for _, got := range []hypothesis.Outcome{two, one} {
		if got.PValue != 1 || got.LogBF > 0 || got.Estimate != got.Null {
			t.Errorf("%+v", got)
		}
	}
}

// The lower rank is the greatest k with P(Binomial(n, ½) < k) ≤ 0.025.
func TestOrderStatisticInterval(t *testing.T) {
	for _, c := range [][3]float64{{5, math.Inf(-1), math.Inf(1)}, {6, 1, 6}, {20, 6, 15}, {100, 40, 61}} {
		rank := 0.0
		got := must(Options{}.Quantile(0.5, draws(int(c[0]), func() float64 { rank++; return rank }), 0))
		if got.Lower != c[1] || got.Upper != c[2] || got.Estimate != (c[0]+1)/2 {
			t.Errorf("of %v values: %+v", c[0], got)
		}
	}
}
