package regress

import (
	"errors"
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

	"github.com/occam/occam"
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

func TestOverdispersionGivesNoFalseCertainty(t *testing.T) {
	const tables = 100
	var naive, adjusted, covered, alarms float64
	for seed := range uint64(tables) {
		data := simulate(seed, 100, 2).as(QuasiPoisson, seed).with("noise", func(row int) float64 { return math.Sin(float64(row*row) + float64(seed)) })
		fit := must(Linear{Target: "y", Family: Poisson, Effects: []string{"noise"}}.Fit(t.Context(), data.table()))
		quasi := must(Linear{Target: "y", Family: QuasiPoisson}.Fit(t.Context(), data.table()))
		if !slices.Contains(codes(fit.PredictionWarnings()), "overdispersion") || !strings.Contains(fit.Result(0).Answer, "allowing for") {
			t.Fatal(fit.Result(0).Answer)
		}
		near(t, "the adjusted inclusion", fit.Terms[2].Adjusted, quasi.Terms[2].Inclusion, 1e-12)
		naive, adjusted = naive+math.Floor(fit.Terms[2].Inclusion/0.95), adjusted+math.Floor(fit.Terms[2].Adjusted/0.95)
		if e := fit.Effects(0)[0]; e.Lower < 0 && 0 < e.Upper {
			covered++
		}
		alarms += float64(len(must(Linear{Target: "y", Family: Poisson}.Fit(t.Context(), simulate(seed, 100, 2).as(Poisson, seed).table())).PredictionWarnings()))
	}
	if naive < 8 || adjusted > 2 || covered < 89 || alarms > 2 {
		t.Errorf("noise was all but certain %v times, and %v once adjusted; %v intervals covered; %v false alarms", naive, adjusted, covered, alarms)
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

func TestSeparationIsFiniteAndNamed(t *testing.T) {
	data := simulate(1, 80, 3, 3)
	x, g := data.terms, data.columns[3]
	coin := data.as(Logistic, 1).y
	indicator := map[bool]float64{true: 1}
	for want, c := range map[string]struct {
		family Family
		y      func(row int) float64
	}{
		`"x1" predicts`:   {Logistic, func(row int) float64 { return indicator[x[1][0][row] > 1] }},
		`"g0" predicts`:   {Logistic, func(row int) float64 { return coin[row] * indicator[g.Text(row) != "L00"] }},
		`"g0" predicts "`: {Poisson, func(row int) float64 { return float64(row%4) * indicator[g.Text(row) != "L02"] }},
		"Together":        {Logistic, func(row int) float64 { return indicator[x[0][0][row]+1 > x[1][0][row]] }},
	} {
		for _, prior := range []Prior{G, Jeffreys, Ridge, ARD} {
			fit := must(Linear{Target: "y", Family: c.family, Prior: prior}.Fit(t.Context(), data.with("y", c.y).table()))
			if all := fmt.Sprint(fit.Coefficients(0), fit.Models); !strings.Contains(fmt.Sprint(fit.Warnings), want) || strings.Contains(all, "NaN") || strings.Contains(all, "Inf") {
				t.Errorf("%s, %s: %v, %s", want, prior, fit.Warnings, all)
			}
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

func TestDispersionIsSeenAmongTinyMeansAndManyColumns(t *testing.T) {
	for name, c := range map[string]struct {
		data simulated
		mean func(row int) float64
	}{
		"a steep decay":             {simulate(1, 100, 3).with("time", func(row int) float64 { return float64(row) }), func(row int) float64 { return 20 * math.Exp(-float64(row)/7) }},
		"columns for half the rows": {simulate(2, 24, 12), func(int) float64 { return 5 }},
		"as many columns as rows":   {simulate(3, 12, 12), func(int) float64 { return 5 }},
	} {
		source := rand.NewPCG(1, 1)
		data := c.data.with("y", func(row int) float64 { return 8 * distuv.Poisson{Lambda: c.mean(row), Src: source}.Rand() })
		fit := must(Linear{Target: "y", Family: Poisson}.Fit(t.Context(), data.table()))
		sure := slices.ContainsFunc(fit.Terms, func(term Term) bool { return term.Name != "time" && term.Adjusted > 0.95 })
		if got := fit.found.Dispersion; got < 3 || got > 20 || sure {
			t.Errorf("%s: the dispersion is %v for 8, and the terms %v", name, got, fit.Terms)
		}
	}
}

func TestAGroupWithoutEventsIsPredictedToHaveFew(t *testing.T) {
	data := simulate(1, 2000, 0).with("closed", func(row int) float64 { return float64(row / 1980) })
	for f, y := range map[Family]func(row int) float64{
		Poisson:  func(row int) float64 { return float64((1 + row%5) * (1 - row/1980)) },
		Logistic: func(row int) float64 { return float64(row % 2 * (1 - row/1980)) },
	} {
		fit := must(Linear{Target: "y", Family: f}.Fit(t.Context(), data.with("y", y).table()))
		// The group's exact posterior, under the prior that the slope has, with the other group's rate known.
		centre, information := math.Log(3), 1.0
		if f == Logistic {
			centre, information = 0, 0.25
		}
		var mass, want float64
		for eta := -200.0; eta < 5; eta += 0.01 {
			mean, likelihood := math.Exp(eta), math.Exp(-20*math.Exp(eta))
			if f == Logistic {
				mean, likelihood = mean/(1+mean), math.Pow(1+mean, -20)
			}
			weight := likelihood * math.Exp(-(eta-centre)*(eta-centre)*information*0.01*0.99/2)
			mass, want = mass+weight, want+weight*mean
		}
		got, _ := must(fit.Predict(table.Row{"closed": 1})).MeanAndVariance()
		near(t, string(f), got, want/mass, 0.2*want/mass)
	}
}

func TestChainsOfFewRowsAgreeWithEnumeration(t *testing.T) {
	data := simulate(5, 14, 13).as(Logistic, 1).table() // no model holds every term
	exact, sampled := must(Linear{Target: "y"}.Fit(t.Context(), data)), must(Linear{Target: "y", Search: MCMC}.Fit(t.Context(), data))
	for _, term := range exact.Terms {
		near(t, term.Name, sampled.Inclusion(term.Name), term.Inclusion, 0.025)
	}
}

func TestEvidencesAtDifferentDispersionsDoNotCompare(t *testing.T) {
	data := simulate(1, 100, 2).as(QuasiPoisson, 1).table()
	a, b := must(Linear{Formulas: []string{"y ~ x0"}, Family: QuasiPoisson}.Fit(t.Context(), data)), must(Linear{Formulas: []string{"y ~ x1"}, Family: QuasiPoisson}.Fit(t.Context(), data))
	if _, err := occam.Compare(a.Models[0].Evidence, b.Models[0].Evidence); !errors.Is(err, occam.ErrIncomparable) {
		t.Error(err)
	}
}

func TestEffectsCoverWhenVarianceGrowsFasterThanTheMean(t *testing.T) {
	const tables = 200
	var covered float64
	for seed := range uint64(tables) {
		data, random := simulate(seed, 100, 1), rand.New(rand.NewPCG(seed, 1))
		data = data.with("y", func(row int) float64 {
			return distuv.Poisson{Lambda: math.Exp(1+data.terms[0][0][row]) * random.ExpFloat64(), Src: random}.Rand()
		})
		if e := must(Linear{Target: "y", Family: Poisson, Effects: []string{"x0"}}.Fit(t.Context(), data.table())).Effects(0)[0]; e.Lower < 1 && 1 < e.Upper {
			covered++
		}
	}
	if covered < 0.88*tables {
		t.Errorf("%v of %d intervals covered", covered, tables)
	}
}

func TestFewEventsAndSmallSlopesAreOwnedUpTo(t *testing.T) {
	for rows, want := range map[int]bool{18: true, 300: false} {
		data := simulate(1, rows, 6)
		data = data.with("y", func(row int) float64 {
			return max(0, math.Copysign(1, data.terms[0][0][row]+math.Sin(float64(row*row))/2))
		})
		fit := must(Linear{Target: "y"}.Fit(t.Context(), data.table()))
		if slices.Contains(codes(fit.PredictionWarnings()), fewEvents) != want || !want && !strings.Contains(fmt.Sprint(fit.Result(0).Notes), "only a large slope") {
			t.Error(rows, fit.Warnings, fit.Result(0).Notes)
		}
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
