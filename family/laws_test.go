package family

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam/marginal"
)

// A specimen is one member of a family, with some parameters perhaps known.
type specimen struct {
	name  string
	known Known
	theta []float64
}

func specimens() []specimen {
	all := []specimen{
		{"bernoulli", nil, []float64{0.3}},
		{"binomial", Known{"n": 12}, []float64{0.6}},
		{"categorical", Known{"k": 3}, []float64{0.2, 0.5}},
		{"multinomial", Known{"k": 3, "n": 6}, []float64{0.2, 0.5}},
		{"poisson", nil, []float64{4.5}},
		{"geometric", nil, []float64{0.25}},
		{"hypergeometric", Known{"N": 50, "n": 10}, []float64{20}},
		{"exponential", nil, []float64{2}},
		{"multivariate-normal", Known{"d": 2}, []float64{1, -2, 2, 0.6, 0.5}},
		{"dirichlet", Known{"k": 3}, []float64{2, 3, 1.5}},
		{"negative-binomial", nil, []float64{0.7, 0.05}},
	}
	for _, s := range []specimen{
		{"negative-binomial", nil, []float64{3, 0.4}}, {"normal", nil, []float64{1, 2}}, {"lognormal", nil, []float64{0.5, 0.6}},
		{"gamma", nil, []float64{2.5, 0.5}}, {"beta", nil, []float64{2, 5}}, {"inverse-gaussian", nil, []float64{2, 3}}, {"weibull", nil, []float64{1.5, 2}},
	} {
		_, names, _ := Takes(s.name)
		all = append(all, s, specimen{s.name, Known{names[0]: s.theta[0]}, s.theta[1:]}, specimen{s.name, Known{names[1]: s.theta[1]}, s.theta[:1]})
	}
	return all
}

func lookup(t testing.TB, name string, known Known) *Family {
	t.Helper()
	return sure(Lookup(name, known))(t)
}

// sure(f())(t) is the value of f, or the end of the test.
func sure[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func agree(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance*max(1, math.Abs(want))) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// forAll checks a law on every specimen to which it applies.
func forAll(t *testing.T, applies func(*Family) bool, law func(t *testing.T, f *Family, theta []float64)) {
	for _, s := range specimens() {
		if f := lookup(t, s.name, s.known); applies(f) {
			t.Run(fmt.Sprint(s.name, s.known), func(t *testing.T) { law(t, f, s.theta) })
		}
	}
}

func anyFamily(*Family) bool     { return true }
func ofNumbers(f *Family) bool   { return f.Support.Size == 1 }
func exponential(f *Family) bool { return f.Canonical != nil }

type outcome struct {
	x      []float64
	weight float64
}

// everyOutcome lists observations with their probabilities: all of them, or the nodes of a quadrature.
func everyOutcome(t *testing.T, f *Family, theta []float64) (list []outcome) {
	size := f.Support.Size
	if f.Support.Whole {
		side := int(min(f.Support.High, 1000)) + 1
		for code := range int(math.Pow(float64(side), float64(size))) {
			var x []float64
			for ; len(x) < size; code /= side {
				x = append(x, float64(code%side))
			}
			if weight := math.Exp(f.LogDensity(theta, x...)); weight > 0 {
				list = append(list, outcome{x, weight})
			}
		}
		return list
	}
	place := func(u []float64) (x []float64, logSlope float64) {
		if f.Name == "dirichlet" {
			x = softmax(append(slices.Clone(u), 0))
			return x, math.Log(floats.Prod(x))
		}
		return (&Canonical{Natural: slices.Repeat([]Parameter{{Low: f.Support.Low, High: f.Support.High}}, size)}).natural(u)
	}
	start := make([]float64, size)
	if f.Name == "dirichlet" {
		start = start[1:]
	}
	in := sure(marginal.Quadrature{Tolerance: 1e-13}.Integrate(t.Context(), marginal.Problem{Start: start, LogDensity: func(u []float64) float64 {
		x, logSlope := place(u)
		return f.LogDensity(theta, x...) + logSlope
	}}))(t)
	for u, weight := range in.Nodes {
		x, _ := place(u)
		list = append(list, outcome{x, weight * math.Exp(in.Log)})
	}
	return list
}

func expect(outcomes []outcome, g func(x []float64) float64) (mean float64) {
	for _, o := range outcomes {
		mean += o.weight * g(o.x)
	}
	return mean
}

func TestEveryFamilyHasASpecimen(t *testing.T) {
	for _, name := range Names() {
		if !slices.ContainsFunc(specimens(), func(s specimen) bool { return s.name == name }) {
			t.Errorf("no specimen of %s", name)
		}
	}
}

func TestDistributionsAgainstScipy(t *testing.T) {
	var rows []struct {
		Name                     string
		Known                    Known
		Theta                    []float64
		X, Density, Lower, Upper float64
	}
	text, err := os.ReadFile("testdata/distributions.json")
	if err = cmp.Or(err, json.Unmarshal(text, &rows)); err != nil || len(rows) == 0 {
		t.Fatal("no reference values: ", err)
	}
	for _, row := range rows {
		d := lookup(t, row.Name, row.Known).At(row.Theta)
		lower, upper := d.LogTails(row.X)
		agree(t, fmt.Sprint("density ", row), d.LogDensity(row.X), row.Density, 1e-11)
		agree(t, fmt.Sprint("lower ", row), lower, math.Log(row.Lower), 1e-10)
		agree(t, fmt.Sprint("upper ", row), upper, math.Log(row.Upper), 1e-10)
	}
}

func TestDensityIntegratesToOne(t *testing.T) {
	forAll(t, anyFamily, func(t *testing.T, f *Family, theta []float64) {
		agree(t, "the total", expect(everyOutcome(t, f, theta), func([]float64) float64 { return 1 }), 1, 1e-9)
	})
}

func TestFisherIsTheExpectedSquaredScore(t *testing.T) {
	forAll(t, func(f *Family) bool { return !f.Parameters[0].Whole }, func(t *testing.T, f *Family, theta []float64) {
		want := mat.NewSymDense(len(theta), nil)
		for _, o := range everyOutcome(t, f, theta) {
			score := fd.Gradient(nil, func(theta []float64) float64 { return f.LogDensity(theta, o.x...) }, theta, &fd.Settings{Formula: fd.Central})
			want.SymRankOne(want, o.weight, mat.NewVecDense(len(score), score))
		}
		got, logDet, err := f.Fisher(theta)
		if err != nil || !mat.EqualApprox(got, want, 1e-6) {
			t.Fatalf("got %v, want %v; %v", got, want, err)
		}
		agree(t, "the log determinant", logDet, math.Log(mat.Det(got)), 1e-11)
	})
}

func TestCanonicalFormIsTheFamily(t *testing.T) {
	forAll(t, exponential, func(t *testing.T, f *Family, theta []float64) {
		c, eta, outcomes := f.Canonical, f.Natural(theta), everyOutcome(t, f, theta)
		if back := f.FromNatural(eta); !floats.EqualApprox(back, theta, 1e-12) {
			t.Errorf("the natural parameters lead back to %v", back)
		}
		for _, o := range outcomes[len(outcomes)/2:][:1] {
			agree(t, "h·exp(η·t − a)", c.LogDensity(eta, o.x...), f.LogDensity(theta, o.x...), 1e-11)
		}
		statistic := make([]float64, len(eta))
		for i, gradient := range c.Mean(eta) {
			agree(t, "the gradient of a", gradient, expect(outcomes, func(x []float64) float64 { c.T(statistic, x); return statistic[i] }), 1e-7)
		}
		slopes, hessian := mat.NewDense(len(eta), len(eta), nil), new(mat.Dense)
		fd.Jacobian(slopes, func(dst, theta []float64) { copy(dst, f.Natural(theta)) }, theta, &fd.JacobianSettings{Formula: fd.Central})
		hessian.Product(slopes.T(), c.Fisher(eta), slopes)
		if want, _, _ := f.Fisher(theta); !mat.EqualApprox(hessian, want, 1e-6) {
			t.Errorf("the Hessian of a gives %v, want %v", hessian, want)
		}
	})
}

func TestDrawsHaveTheRightMean(t *testing.T) {
	forAll(t, anyFamily, func(t *testing.T, f *Family, theta []float64) {
		const draws = 20000
		r, outcomes := rand.New(rand.NewPCG(1, 2)), everyOutcome(t, f, theta)
		g := func(x []float64) float64 { return f.LogDensity(theta, x...) + math.Asinh(x[0]) }
		mean, drawn := expect(outcomes, g), 0.0
		variance := expect(outcomes, func(x []float64) float64 { return math.Pow(g(x)-mean, 2) })
		for range draws {
			drawn += g(f.Sample(theta, r)) / draws
		}
		agree(t, "the z score", (drawn-mean)/math.Sqrt(variance/draws), 0, 4)
	})
}

// checkDistribution holds the density, the tails and the quantiles to each other.
func checkDistribution(t *testing.T, d Distribution, whole bool) {
	t.Helper()
	cdf := func(x float64) float64 { return math.Exp(edgeOf(d, x).lower) }
	for _, p := range []float64{0.001, 0.35, 0.99} {
		x := d.Quantile(p)
		agree(t, "the tails' sum", cdf(x)+math.Exp(edgeOf(d, x).upper), 1, 1e-12)
		if whole {
			agree(t, "the step of the CDF", cdf(x)-cdf(x-1), math.Exp(d.LogDensity(x)), 1e-8)
			if cdf(x) < p || cdf(x-1) >= p {
				t.Errorf("the quantile at %v is %v", p, x)
			}
			continue
		}
		h := 1e-5 * math.Abs(x)
		agree(t, "the CDF at a quantile", cdf(x), p, 1e-10)
		agree(t, "the slope of the CDF", math.Log((cdf(x+h)-cdf(x-h))/(2*h)), d.LogDensity(x), 1e-6)
	}
}

func sampleOf(f *Family, theta []float64, n int, seed uint64) (x []float64) {
	r := rand.New(rand.NewPCG(seed, 7))
	for range n {
		x = append(x, f.Sample(theta, r)[0])
	}
	return x
}

func summaryOf(x ...float64) *Summary {
	s := new(Summary)
	s.Add(x...)
	return s
}

func TestTailsQuantilesAndDensityAgree(t *testing.T) {
	forAll(t, ofNumbers, func(t *testing.T, f *Family, theta []float64) {
		checkDistribution(t, f.At(theta), f.Support.Whole)
		checkDistribution(t, sure(f.Update(t.Context(), summaryOf(sampleOf(f, theta, 20, 1)...)))(t).Predictive, f.Support.Whole)
	})
}

func TestPredictiveIsARatioOfEvidences(t *testing.T) {
	forAll(t, ofNumbers, func(t *testing.T, f *Family, theta []float64) {
		x := sampleOf(f, theta, 16, 2)
		check := func(x []float64, tolerance float64) {
			before, after := sure(f.Update(t.Context(), summaryOf(x[1:]...)))(t), sure(f.Update(t.Context(), summaryOf(x...)))(t)
			agree(t, "the predictive", before.Predictive.LogDensity(x[0]), after.Evidence().Log-before.Evidence().Log, tolerance)
		}
		if check(x, 1e-6); !f.Support.Whole && f.Support.High > 1 {
			for i := range x {
				x[i] = math.Floor(x[i]) + 1
			}
			check(x, 1e-4)
		}
	})
}

func TestMergingEqualsFittingTheWhole(t *testing.T) {
	forAll(t, ofNumbers, func(t *testing.T, f *Family, theta []float64) {
		x, merged := sampleOf(f, theta, 12000, 3), SummaryFor(f)
		for _, piece := range [][]float64{x[9000:], x[:5], nil, x[5:500], x[500:9000]} {
			var restored Summary
			if err := json.Unmarshal(sure(json.Marshal(summaryOf(piece...)))(t), &restored); err != nil {
				t.Fatal(err)
			}
			merged.Merge(&restored)
		}
		parts, whole := sure(f.Update(t.Context(), merged))(t), sure(f.Update(t.Context(), summaryOf(x...)))(t)
		a, b := sure(parts.Fractional(t.Context(), 3.0/12000))(t), sure(whole.Fractional(t.Context(), 3.0/12000))(t)
		if agree(t, "the evidence", a.Log, b.Log, 1e-9); a.Of != b.Of {
			t.Errorf("the data are %v and %v", a.Of, b.Of)
		}
		var direct float64
		for i, m := range whole.Parameters {
			agree(t, "a quantile", parts.Parameters[i].Quantile(0.9), m.Quantile(0.9), 1e-7)
			if low, high := m.Quantile(1e-5), m.Quantile(1-1e-5); theta[i] < low || theta[i] > high {
				t.Errorf("%v is outside %v to %v", theta[i], low, high)
			}
		}
		for _, v := range x {
			direct += f.LogDensity(theta, v)
		}
		if gain := whole.LogPeak - direct; gain < -1e-6 || gain > 10 {
			t.Errorf("the best fit beats the truth by %v", gain)
		}
	})
}

// The canonical route knows only h, t and a, and shares no formula with the catalogue's posteriors.
func TestCanonicalPosteriorIsTheCatalogues(t *testing.T) {
	forAll(t, func(f *Family) bool { return exponential(f) && ofNumbers(f) }, func(t *testing.T, f *Family, theta []float64) {
		x, stats, half := sampleOf(f, theta, 21, 4), f.Canonical.NewStats(), f.Canonical.NewStats()
		for i, v := range x[1:] {
			[]*CanonicalStats{stats, half}[i%2].Add(v)
		}
		stats.Merge(half)
		prior := sure(f.Canonical.Jeffreys(t.Context()))(t)
		if prior.Proper() != f.Jeffreys.Proper {
			t.Errorf("the prior is proper: %v", prior.Proper())
		}
		want := sure(f.Update(t.Context(), summaryOf(x[1:]...)))(t)
		post := sure(prior.Update(t.Context(), stats))(t)
		agree(t, "the predictive", sure(post.LogPredictive(t.Context(), x[0]))(t), want.Predictive.LogDensity(x[0]), 1e-6)
		if f.Jeffreys.Proper {
			agree(t, "the normaliser", prior.logNormaliser(), f.Jeffreys.LogNormaliser, 1e-4)
			agree(t, "the evidence", sure(prior.Evidence(t.Context(), stats))(t).Log, want.Evidence().Log, 1e-5)
		}
	})
}

func TestPosteriorDrawsFollowTheMarginals(t *testing.T) {
	forAll(t, ofNumbers, func(t *testing.T, f *Family, theta []float64) {
		const draws = 600
		post, r := sure(f.Update(t.Context(), summaryOf(sampleOf(f, theta, 12, 5)...)))(t), rand.New(rand.NewPCG(5, 5))
		last := len(theta) - 1
		quartile, below := post.Parameters[last].Quantile(0.25), 0.0
		for range draws {
			if post.Sample(r)[last] <= quartile {
				below++
			}
		}
		if share := below / draws; share < 0.18 || share > 0.32 && !f.Parameters[0].Whole {
			t.Errorf("%v of the draws are below the quartile", share)
		}
	})
}
