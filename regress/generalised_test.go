package regress

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam/family"
	"github.com/occam/occam/table"
)

// as draws the target again from a family, about a linear predictor of the numbers.
func (s simulated) as(f Family, seed uint64) simulated {
	if f == "" {
		return s
	}
	source := rand.NewPCG(seed, 9)
	s = s.with("y", func(row int) float64 {
		eta := 0.3
		for j, c := range s.columns[:len(s.terms)] {
			if c.Kind == table.Numbers {
				eta += 0.6 / float64(1+j*j) * (c.Values[row] - float64(j))
			}
		}
		switch f {
		case Logistic:
			return distuv.Bernoulli{P: 1 / (1 + math.Exp(-eta)), Src: source}.Rand()
		case QuasiPoisson:
			return 5 * distuv.Poisson{Lambda: math.Exp(eta), Src: source}.Rand()
		}
		return distuv.Poisson{Lambda: math.Exp(eta), Src: source}.Rand()
	})
	s.y = s.columns[len(s.columns)-1].Values
	return s
}

// textbook is a GLM on an intercept and centred columns, written out with gonum.
type textbook struct {
	family      Family
	x           *mat.Dense
	y, exposure []float64
}

func newTextbook(f Family, columns [][]float64, y, exposure []float64) textbook {
	x, _ := centredMatrix(append([][]float64{y}, columns...))
	x.SetCol(0, slices.Repeat([]float64{1}, len(y)))
	return textbook{f, x, y, exposure}
}

func (g textbook) at(beta []float64) (log float64, gradient []float64, information *mat.SymDense) {
	gradient, information = make([]float64, len(beta)), mat.NewSymDense(len(beta), nil)
	for i, y := range g.y {
		x := g.x.RawRowView(i)
		mean := g.exposure[i] * math.Exp(floats.Dot(x, beta))
		weight, logMass := mean, distuv.Poisson{Lambda: mean}.LogProb(y)
		if g.family == Logistic {
			mean /= 1 + mean
			weight, logMass = mean*(1-mean), distuv.Bernoulli{P: mean}.LogProb(y)
		}
		log += logMass
		floats.AddScaled(gradient, y-mean, x)
		information.SymRankOne(information, weight, mat.NewVecDense(len(x), x))
	}
	return log, gradient, information
}

// laplace returns the log evidence under a normal prior on the slopes, with the mode and its covariance.
func (g textbook) laplace(precision *mat.Dense) (logEvidence float64, beta []float64, covariance *mat.Dense) {
	_, k := g.x.Dims()
	beta, covariance = make([]float64, k), new(mat.Dense)
	prior, logDet := mat.NewDense(k, k, nil), 0.0
	if k > 1 {
		prior.Slice(1, k, 1, k).(*mat.Dense).Copy(precision)
		logDet, _ = mat.LogDet(precision)
	}
	for step := 0; ; step++ {
		log, gradient, information := g.at(beta)
		var hessian mat.Dense
		var pull mat.VecDense
		b := mat.NewVecDense(k, beta)
		hessian.Add(information, prior)
		if err := covariance.Inverse(&hessian); err != nil {
			panic(err)
		}
		if pull.MulVec(prior, b); step == 20 {
			curvature, _ := mat.LogDet(&hessian)
			return log - mat.Dot(&pull, b)/2 + (logDet-curvature)/2, beta, covariance
		}
		pull.SubVec(mat.NewVecDense(k, gradient), &pull)
		pull.MulVec(covariance, &pull)
		b.AddScaledVec(b, min(1, float64(step+1)/6), &pull)
	}
}

// unitPrecision returns XᵀW₀X/m.
func unitPrecision(f Family, columns [][]float64, y, exposure []float64) *mat.Dense {
	if len(columns) == 0 {
		return nil
	}
	precision, scale := mat.NewDense(len(columns), len(columns), nil), 1/floats.Sum(exposure)
	if mean := stat.Mean(y, nil); f == Logistic {
		scale *= mean * (1 - mean)
	}
	for i, a := range columns {
		for j, b := range columns {
			precision.Set(i, j, stat.Covariance(a, b, exposure)*(floats.Sum(exposure)-1)*scale)
		}
	}
	return precision
}

func TestLaplaceAgreesWithTheTextbook(t *testing.T) {
	for _, f := range []Family{Logistic, Poisson} {
		t.Run(string(f), func(t *testing.T) {
			data, l, exposure := simulate(1, 120, 4, 3).as(f, 1), Linear{Target: "y", Family: f, Top: 32}, slices.Repeat([]float64{1}, 120)
			if f == Poisson {
				data, l.Exposure = data.with("time", func(row int) float64 { exposure[row] += float64(row%7) / 20; return exposure[row] }), "time"
			}
			fit := must(l.Fit(t.Context(), data.table()))
			null, _, _ := newTextbook(f, nil, data.y, exposure).laplace(nil)
			var total float64
			var first mixed // the slope of x1
			for subset := range uint(32) {
				var columns [][]float64
				var names []string
				for j, term := range data.terms {
					if subset>>j&1 == 1 {
						columns, names = append(columns, term...), append(names, data.columns[j].Name)
					}
				}
				log, beta, covariance := newTextbook(f, columns, data.y, exposure).laplace(unitPrecision(f, columns, data.y, exposure))
				name, size := strings.Join(names, " + "), float64(bits.OnesCount(subset))
				for _, model := range fit.Models {
					if model.Name == name {
						near(t, name, model.Evidence.Log, log-null, 1e-5)
					}
				}
				weight, mean, sd := math.Exp(log-null)*math.Gamma(size+1)*math.Gamma(6-size), 0.0, 0.0
				if at := slices.Index(names, "x1") + 1; at > 0 {
					mean, sd = beta[at], math.Sqrt(covariance.At(at, at))
				}
				total, first = total+weight, mixed{append(first.weights, weight), append(first.centres, mean), append(first.scales, sd)}
			}
			mean, sd := first.moments(1e12)
			near(t, "the mean of x1", fit.Coefficients(0)[2].Mean, mean, 1e-5)
			near(t, "its sd", fit.Coefficients(0)[2].SD, sd, 1e-5)
			near(t, "the best probability", fit.Models[0].Probability, floats.Max(first.weights)/total, 1e-5)
		})
	}
}

func TestJeffreysModeMaximisesItsPosterior(t *testing.T) {
	for _, f := range []Family{Logistic, Poisson} {
		data := simulate(2, 14, 2, 2).as(f, 2)
		g := newTextbook(f, slices.Concat(data.terms...), data.y, slices.Repeat([]float64{1}, 14))
		best := must(optimize.Minimize(optimize.Problem{Func: func(beta []float64) float64 {
			log, _, information := g.at(beta)
			logDet, _ := mat.LogDet(information)
			return -log - logDet/2
		}}, make([]float64, 4), nil, &optimize.NelderMead{}))
		fit := must(Linear{Target: "y", Family: f, Prior: Jeffreys, Effects: []string{"x1"}}.Fit(t.Context(), data.table()))
		for j, c := range fit.Coefficients(0)[1:] {
			near(t, c.Name, c.Mean, best.X[j+1], 1e-4)
		}
		near(t, "the effect", fit.Effects(0)[0].Estimate, best.X[2], 1e-4)
	}
	data := simulate(2, 14, 3)
	fit := must(Linear{Target: "y", Prior: Jeffreys, Effects: []string{"x1"}}.Fit(t.Context(), data.table()))
	ls, _ := fitLeastSquares(slices.Concat(data.terms...), data.y)
	upper := distuv.StudentsT{Mu: ls.slopes[1], Sigma: math.Sqrt(ls.total * ls.rss / 10 * ls.inverse.At(1, 1)), Nu: 10}.Quantile(0.975)
	near(t, "the gaussian coefficient", fit.Coefficients(0)[2].Upper, upper, 1e-9)
	near(t, "the gaussian effect", fit.Effects(0)[0].Upper, upper, 1e-9)
}

func TestShrunkGLMsAreAtTheEvidencesMaximum(t *testing.T) {
	for name, c := range map[string]struct {
		settings Linear
		data     simulated
	}{
		"ridge":       {Linear{Prior: Ridge, Family: Logistic}, simulate(1, 150, 5, 3)},
		"ridge, wide": {Linear{Prior: Ridge, Family: Poisson}, simulate(2, 25, 40, 3)},
		"ard":         {Linear{Prior: ARD, Family: Poisson}, simulate(1, 150, 8, 3)},
	} {
		t.Run(name, func(t *testing.T) {
			c.settings.Target, c.data = "y", c.data.as(c.settings.Family, 3)
			fit, all, ones := restored(must(c.settings.Fit(t.Context(), c.data.table()))), slices.Concat(c.data.terms...), slices.Repeat([]float64{1}, len(c.data.y))
			used, precisions := fit.posterior.penalised(fit.found.Models[0])
			var columns [][]float64
			for i, j := range used {
				columns, precisions[i] = append(columns, all[j]), precisions[i]*math.Pow(fit.posterior.Scales[j], 2)
			}
			g := newTextbook(c.settings.Family, columns, c.data.y, ones)
			at := func(precisions []float64) (float64, []float64, *mat.Dense) {
				return g.laplace(mat.DenseCopyOf(mat.NewDiagDense(len(precisions), precisions)))
			}
			best, beta, covariance := at(precisions)
			null, _, _ := newTextbook(c.settings.Family, nil, c.data.y, ones).laplace(nil)
			near(t, "the log evidence", fit.Models[0].Evidence.Log, best-null, 1e-5)
			coefficients := fit.Coefficients(0)
			for i, j := range used {
				near(t, coefficients[j+1].Name, coefficients[j+1].Mean, beta[i+1], 1e-5)
				near(t, "its sd", coefficients[j+1].SD, math.Sqrt(covariance.At(i+1, i+1)), 1e-5)
			}
			if x := g.x.RowView(0); c.settings.Family == Poisson {
				mean, _ := must(fit.Predict(c.data.row(0))).MeanAndVariance()
				near(t, "a prediction", mean, math.Exp(mat.Dot(x, mat.NewVecDense(len(beta), beta))+mat.Inner(x, covariance, x)/2), 1e-4)
			}
			for _, factor := range []float64{0.8, 1.25} {
				moved := slices.Clone(precisions)
				floats.Scale(factor, moved)
				if other, _, _ := at(moved); other > best {
					t.Errorf("%v times the precision raises the evidence from %v to %v", factor, best, other)
				}
			}
		})
	}
}

func TestGLMSearchesAgree(t *testing.T) {
	// With the many rows, subsets that lack x0 are hopeless and are not fitted.
	for rows, f := range map[int]Family{100: Logistic, 8000: Poisson} {
		data := simulate(3, rows, 6, 3).as(f, 1).table()
		exact, sampled := must(Linear{Target: "y", Family: f, Top: 128}.Fit(t.Context(), data)), must(Linear{Target: "y", Family: f, Search: MCMC}.Fit(t.Context(), data))
		var logs []float64
		for _, model := range exact.found.Models {
			logs = append(logs, model.LogEvidence+exact.posterior.logPrior[len(model.Terms)])
		}
		near(t, "the best probability", exact.Models[0].Probability, math.Exp(logs[0]-floats.LogSumExp(logs)), 1e-6)
		for _, term := range exact.Terms {
			near(t, term.Name, sampled.Inclusion(term.Name), term.Inclusion, 0.025)
		}
		listed := must(Linear{Formulas: []string{"y ~ " + exact.Models[0].Name}, Family: f}.Fit(t.Context(), data))
		near(t, "the same model as a formula", listed.Models[0].Evidence.Log, exact.Models[0].Evidence.Log, 1e-5)
	}
}

func TestOutcomesAgreeWithSummation(t *testing.T) {
	for _, parts := range [][]family.TPart{{{Weight: 1, Centre: 2, Scale: 0.05}}, {{Weight: 1, Centre: -9, Scale: 1}},
		{{Weight: 0.3, Centre: -1, Scale: 0.4}, {Weight: 0.7, Centre: 2, Scale: 1}}, {{Weight: 1, Centre: -3, Scale: 3}}} {
		eta := family.TMixture{Shape: family.NewTShape(math.Inf(1)), Parts: parts}
		average := func(f func(eta float64) float64) (sum float64) {
			for _, part := range parts {
				for z := -9.0; z < 12; z += 0.005 {
					sum += part.Weight * 0.005 * distuv.UnitNormal.Prob(z) * f(part.Centre+part.Scale*z)
				}
			}
			return sum
		}
		want := average(func(eta float64) float64 { return 1 / (1 + math.Exp(-eta)) })
		near(t, fmt.Sprint("the event's probability for ", parts), oddsOf(eta, new(scratch))[1], want, 1e-5*want)
		c := countsOf(eta, 0, 1)
		near(t, "the mean count", c.mean, average(math.Exp), 1e-6*c.mean)
		for _, p := range []float64{0.025, 0.5, 0.975} {
			k := c.Quantile(p)
			if !(c.CDF(k-1) < p && p <= c.CDF(k)) {
				t.Errorf("%v is not the quantile of %v", k, p)
			}
			near(t, fmt.Sprint("the CDF for ", parts), c.CDF(k), average(func(eta float64) float64 { return distuv.Poisson{Lambda: math.Exp(eta)}.CDF(k) }), 1e-3)
		}
	}
}

func TestTargetsThatDoNotSuitTheFamily(t *testing.T) {
	data := simulate(1, 30, 1, 2, 3).with("count", func(row int) float64 { return float64(row % 5) }).table()
	for want, l := range map[string]Linear{
		"has 3 levels":              {Target: "g1"},
		"needs numbers":             {Target: "g0", Family: Gaussian},
		"with two values":           {Target: "y", Family: Logistic},
		"a count is a whole number": {Target: "y", Family: Poisson},
		"must be above 0":           {Target: "count", Family: Poisson, Exposure: "x0"},
		"--exposure needs":          {Target: "count", Exposure: "x0"},
		`is "L00" or "L01"`:         {Target: "g0", Event: "yes"},
		"--prior jzs is for":        {Target: "g0", Prior: JZS},
	} {
		if _, err := l.Fit(t.Context(), data); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestChainsOfFewRowsAgreeWithEnumeration(t *testing.T) {
	data := simulate(5, 12, 11).as(Logistic, 1).table() // no model holds every term
	exact, sampled := must(Linear{Target: "y"}.Fit(t.Context(), data)), must(Linear{Target: "y", Search: MCMC}.Fit(t.Context(), data))
	for _, term := range exact.Terms {
		near(t, term.Name, sampled.Inclusion(term.Name), term.Inclusion, 0.025)
	}
}

func TestTheJeffreysModeOfATallTableNeedsNoFurtherStep(t *testing.T) {
	for _, family := range []Family{Logistic, Poisson} {
		src := simulate(3, 30_000, 4, 3).as(family, 1).table()
		stats := must(Linear{Target: "y", Family: family}.Gather(t.Context(), src))
		p := must(newProblem(stats))
		l := must(newLaplace(t.Context(), p, must(p.load(t.Context(), stats.rows.Plan, src))))
		solver := l.data.NewSolver(1)
		quick := must(solver.Jeffreys(t.Context(), l.allColumns(), l.full.Beta))
		solver.Tolerance = 1e-20
		for i, want := range must(solver.Jeffreys(t.Context(), l.allColumns(), quick.Beta)).Beta {
			near(t, string(family), quick.Beta[i], want, 1e-4*math.Sqrt(quick.Covariance.At(i, i)))
		}
	}
}
