package family

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

// checkConjugate holds a proper prior to the chain rule, which knows only its predictive, and its statistics to theirs.
func checkConjugate[P conjugatePrior[P, R], R rule](t *testing.T, prior P, empty Stats[R], predictive func(P) Distribution, outside float64, x ...float64) {
	t.Helper()
	all, merged, weighted := empty, Stats[R]{}, empty
	var chained float64
	post := prior
	for _, v := range x {
		one := empty
		one.Add(v)
		chained += predictive(post).LogDensity(v)
		post = sure(post.Update(one))(t)
		all.Add(v)
		weighted.AddWeighted(v, 2)
		var restored Stats[R]
		if err := json.Unmarshal(sure(json.Marshal(one))(t), &restored); err != nil {
			t.Fatal(err)
		}
		merged.Merge(restored)
	}
	whole := sure(prior.Evidence(all))(t)
	agree(t, "the evidence", whole.Log, chained, 1e-8)
	if parts := sure(prior.Evidence(merged))(t); parts.Of != whole.Of || math.Abs(parts.Log-whole.Log) > 1e-9 {
		t.Errorf("merging gives %v, want %v", parts, whole)
	}
	if merged.Merge(merged); merged.Data != weighted.Data {
		t.Error("a weight of 2 is not the value twice")
	}
	weighted.Decay(0.5)
	agree(t, "the evidence after decay", sure(prior.Evidence(weighted))(t).Log, whole.Log, 1e-9)
	if allocations := testing.AllocsPerRun(10, func() { all.Add(x[0]); all.Merge(weighted); all.Decay(0.9) }); allocations > 0 {
		t.Errorf("updating allocates %v times", allocations)
	}
	all.Add(outside)
	if _, err := prior.Update(all); !errors.Is(err, ErrSupport) {
		t.Errorf("after %v: got %v", outside, err)
	}
}

func TestConjugatePriors(t *testing.T) {
	poisson := func(p PoissonPrior) Distribution { return p.Predictive() }
	checkConjugate(t, PoissonPrior{2, 0.5}, PoissonStats{}, poisson, 1.5, 0, 0, 3, 7, 1)
	checkConjugate(t, PoissonPrior{1e12, 1}, PoissonStats{}, poisson, -1, 1e12+5e5, 1e12-1e6, 1e12+7)
	checkConjugate(t, ExponentialPrior{2, 1}, ExponentialStats{}, func(p ExponentialPrior) Distribution { return p.Predictive() }, -1, 0, 0.3, 7)
	checkConjugate(t, JeffreysBernoulli(), BernoulliStats{}, func(p BinomialPrior) Distribution { return p.Predictive(1) }, 2, 1, 1, 0, 1)
	checkConjugate(t, BinomialPrior{2, 3}, NewBinomialStats(9), func(p BinomialPrior) Distribution { return p.Predictive(9) }, 10, 9, 9, 0, 4)
	checkConjugate(t, NegativeBinomialPrior{1, 1}, GeometricStats{}, func(p NegativeBinomialPrior) Distribution { return p.Predictive(1) }, -1, 0, 0, 12)
	checkConjugate(t, NegativeBinomialPrior{2, 3}, NewNegativeBinomialStats(2.5), func(p NegativeBinomialPrior) Distribution { return p.Predictive(2.5) }, 0.5, 4, 0, 12)
	checkConjugate(t, NormalPrior{2, 1e9, 3, 5}, NormalStats{}, func(p NormalPrior) Distribution { return p.Predictive() }, math.NaN(), 1e9+1, 1e9-2, 1e9+3.5)
	checkConjugate(t, LogNormalPrior{NormalPrior{1, 0, 2, 1}}, LogNormalStats{}, func(p LogNormalPrior) Distribution { return p.Predictive() }, 0, 0.2, 3, 11)
}

func TestImproperPriors(t *testing.T) {
	var s NormalStats
	s.Add(2.5, 2.5, 2.5)
	if _, err := JeffreysNormal().Update(s); !errors.Is(err, ErrImproper) {
		t.Errorf("equal values: got %v", err)
	}
	var events PoissonStats
	var runs GeometricStats
	events.Add(3, 0, 4)
	runs.Add(3, 0, 4)
	if _, err := occam.Compare(sure(JeffreysPoisson().Evidence(events))(t), sure(JeffreysGeometric().Evidence(runs))(t)); !errors.Is(err, occam.ErrIncomparable) {
		t.Errorf("improper priors: got %v", err)
	}
	sure(occam.Compare(sure(PoissonPrior{1, 1}.Evidence(events))(t), sure(NegativeBinomialPrior{1, 1}.Evidence(runs))(t)))(t)
	nine, ten := NewBinomialStats(9), NewBinomialStats(10)
	nine.Add(1)
	ten.Add(1)
	nine.Merge(ten)
	if _, err := JeffreysBinomial().Update(nine); err == nil {
		t.Error("counts of different trials were merged")
	}
}

func TestDirichletPrior(t *testing.T) {
	prior := JeffreysCategorical(3)
	var all, other CategoricalStats
	all.Add(2, 2, 1)
	chained := math.Log(0.5 / 1.5 * 1.5 / 2.5 * 0.5 / 3.5)
	agree(t, "the evidence", sure(prior.Evidence(all))(t).Log, chained, 1e-13)
	chained += sure(prior.Update(all))(t).PredictiveCounts(7).LogDensity([]float64{1, 4, 2})
	other.AddCounts(1, 4, 2)
	all.Merge(other)
	agree(t, "the evidence with counts", sure(prior.Evidence(all))(t).Log, chained, 1e-13)
	if allocations := testing.AllocsPerRun(10, func() { all.Add(3); all.AddCounts(1, 0, 2) }); allocations > 0 {
		t.Errorf("updating allocates %v times", allocations)
	}
	all.Add(4)
	if _, err := prior.Update(all); !errors.Is(err, ErrSupport) {
		t.Errorf("a fourth class: got %v", err)
	}
}

func TestMultivariateNormalPrior(t *testing.T) {
	prior := MultivariateNormalPrior{2, []float64{1, -1}, 9, mat.NewSymDense(2, []float64{4, 1, 1, 2})}
	var all, line Moments
	var chained float64
	post := prior
	for _, row := range [][]float64{{0, 1}, {2, -3}, {1.5, 0.2}} {
		var one Moments
		one.Add(row...)
		all.Add(row...)
		line.Add(row[0], 3*row[0])
		chained += post.Predictive().LogDensity(row)
		post = sure(post.Update(&one))(t)
	}
	agree(t, "the evidence", sure(prior.Evidence(&all))(t).Log, chained, 1e-12)
	sure(JeffreysMultivariateNormal().Evidence(&all))(t)
	if _, err := JeffreysMultivariateNormal().Update(&line); !errors.Is(err, ErrImproper) {
		t.Errorf("rows on a line: got %v", err)
	}
	var cross float64
	for r, i := rand.New(rand.NewPCG(1, 1)), 0; i < 5000; i++ {
		cross += prior.Sample(r).Covariance.At(0, 1) / 5000
	}
	agree(t, "the mean covariance", cross, 1.0/(9-3), 0.02)
}

func TestLogarithmsOfExtremeValues(t *testing.T) {
	agree(t, "a subnormal number's", summaryOf(0x1p-1070).state.Logs.mean(), -1070*math.Ln2, 1e-15)
	s := summaryOf(1e17, 1e17+4096, 1e17+1024, 1e17-8192)
	logs, plain := sure(lookup(t, "lognormal", nil).Update(t.Context(), s))(t), sure(lookup(t, "normal", nil).Update(t.Context(), s))(t)
	agree(t, "close values'", logs.LogPeak, plain.LogPeak, 1e-9)
}

func TestDispersionAgainstItsDefinition(t *testing.T) {
	for _, r := range []float64{1e-4, 0.5, 1, 1 + 1e-9, 2.004, 6.6, 19.99, 45} {
		for _, p := range []float64{0.002, 0.29, 0.31} {
			var want float64 // Σ P(X > j)/(r+j)², which is the mean of ψ′(r) − ψ′(r+X)
			for j := 0.0; j < (r+30)*3/p; j++ {
				want += math.Exp(edgeOf(NegativeBinomial{r, p}, j).upper) / ((r + j) * (r + j))
			}
			agree(t, fmt.Sprint("r and p of ", r, p), dispersionExcess(r, logOdds(p))/(want-(1-p)/r), 1, 1e-9)
		}
	}
}

func TestTallyKeepsSmoothSums(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 3))
	for name, draw := range map[string]func() float64{
		"heavy":  func() float64 { return math.Exp(3 * r.NormFloat64()) },
		"offset": func() float64 { return 1e6 + r.NormFloat64() },
		"whole":  func() float64 { return math.Ceil(math.Exp(8 + 2*r.NormFloat64())) },
	} {
		x := []float64{1}
		for range 100_000 {
			x = append(x, draw())
		}
		slices.Sort(x) // so that the top moves with every batch
		var s Summary
		for batch := range slices.Chunk(x, 3000) {
			s.Add(batch...)
		}
		if size := len(s.state.Tally.X); size > 4*exactValues {
			t.Errorf("%s: the tally holds %d values", name, size)
		}
		exact, top := tally{X: x, Weight: slices.Repeat([]float64{1}, len(x))}, x[len(x)-1]
		for _, k := range []float64{0.01, 1, 30, 1e4, 1e6} {
			want := exact.sum(func(v float64) float64 { return math.Exp(k * logRatio(v, top)) })
			agree(t, name+": the log of the powers' sum", powersOf(&s).logSum(k)-math.Log(want), 0, 1e-8)
			f := func(v float64) float64 { return special.LogBeta(v+1, k) }
			agree(t, name+": the log betas' sum", s.state.Tally.sum(f), exact.sum(f), 1e-10)
		}
	}
}

// The shortcuts of rounding, a density for wide spreads and condensed values, against every interval in turn.
func TestRoundingShortcutsCostLittle(t *testing.T) {
	for _, s := range []specimen{{"gamma", nil, []float64{0.6, 0.002}}, {"weibull", nil, []float64{8, 200}}, {"lognormal", nil, []float64{4, 1.2}},
		{"exponential", nil, []float64{0.01}}, {"inverse-gaussian", nil, []float64{60, 900}}} {
		f := lookup(t, s.name, nil)
		x := sampleOf(f, s.theta, 20000, 6)
		for i := range x {
			x[i] = max(math.Round(x[i]), 1)
		}
		summary := summaryOf(x...)
		c, intervals, u := f.chart(summary), f.round(summary, summary.Count()), []float64{0.01, -0.005}[:len(s.theta)]
		got := intervals.likelihood(c, f.def.likelihood(summary, c.origin))(u)
		agree(t, s.name, got-summary.state.Tally.sum(Rounded{c.member(u)}.LogDensity), 0, 0.02)
	}
}

func BenchmarkSummary(b *testing.B) {
	x := sampleOf(lookup(b, "gamma", nil), []float64{3, 1}, 1<<16, 1)
	for _, name := range []string{"normal", "gamma", "weibull"} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(8 * len(x)))
			for s := SummaryFor(lookup(b, name, nil)); b.Loop(); {
				s.Add(x...)
			}
		})
	}
}
