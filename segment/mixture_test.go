package segment

import (
	"fmt"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/stray"
)

func TestObjectiveNeverFalls(t *testing.T) {
	everyMixture(t, func(t *testing.T, settings Multimodel) {
		for seed, w := range []*world{twoLines(1, 300), twoLines(2, 80), twoCoins(3, 300)} {
			d := w.load(t, settings)
			for k := 2; k <= 4; k++ {
				m, last := must(d.begin(t.Context(), k, d.aroundRows(k, 1)(w.Rand)))(t), math.Inf(-1)
				m.heavy = k == 3 && settings.Method == Variational
				for step := range 60 {
					objective, err := m.Step(t.Context())
					if err == errFewRows && settings.Method == EM {
						break
					}
					if err != nil || objective < last-1e-7 {
						t.Fatalf("world %d, k=%d, step %d: from %v to %v: %v", seed, k, step, last, objective, err)
					}
					last = objective
				}
			}
		}
	})
}

// Under the normal-gamma prior the target is one draw from a multivariate t.
func TestBoundOfOneExpertIsTheExactEvidence(t *testing.T) {
	const n = 40
	w := twoLines(1, n)
	d := w.load(t, Multimodel{})
	m := must(d.begin(t.Context(), 1, make([]int, n)))(t)
	must(em.Climb(t.Context(), em.Loop{Tolerance: 1e-12}, m))(t)
	typical := math.Exp(*m.experts.(*linearExperts).logTypical)

	x := mat.NewDense(n, 3, nil)
	for i := range n {
		x.SetRow(i, []float64{1, w.x[0][i], w.x[1][i]})
	}
	var solved, hat mat.Dense
	if err := solved.Solve(x, mat.NewDiagDense(n, d.x.Row(2))); err != nil {
		t.Fatal(err)
	}
	hat.Mul(x, &solved)
	mean, variance := stat.PopMeanVariance(w.y, nil)
	scale, centre := mat.NewSymDense(n, nil), make([]float64, n)
	for i := range n {
		for j := range i + 1 {
			scale.SetSym(i, j, variance*(typical*indicator(i == j)+lawVariance*n/3.0*hat.At(i, j)))
		}
		centre[i] = mean
	}
	exact, _ := distmv.NewStudentsT(centre, scale, 2*noiseShape, nil)
	near(t, "the bound", w.fit(t, Multimodel{MaxK: 1}).Models[0].Evidence.Log, exact.LogProb(w.y), 1e-6)
}

func TestEvidenceOfOneLogisticExpertIsNearItsIntegral(t *testing.T) {
	w := newWorld(1, 1)
	w.add(200, "", w.coin(0.5, 1))
	mean, sd := stat.PopMeanStdDev(w.x[0], nil)
	const step = 0.04
	prior, sum := distuv.Normal{Sigma: math.Sqrt(logitVariance / 2.0)}, 0.0
	for level := -1.0; level < 2; level += step {
		for slope := -0.5; slope < 2.5; slope += step {
			density := prior.Prob(level) * prior.Prob(slope)
			for i, y := range w.y {
				density /= 1 + math.Exp((1-2*y)*(level+slope*(w.x[0][i]-mean)/sd))
			}
			sum += density * step * step
		}
	}
	near(t, "the evidence", w.fit(t, Multimodel{MaxK: 1}).Models[0].Evidence.Log, math.Log(sum), 0.02)
}

// The likelihood, and the covariance that allows for not knowing which rows are whose, against the model written out.
func TestMaximumLikelihoodAndItsInformation(t *testing.T) {
	w := newWorld(1, 1)
	w.add(1000, "", w.gated(1, w.line(0, 1, 0.7), w.line(1, -0.5, 1)))
	fit := w.fit(t, Multimodel{Method: EM, MinK: 2, MaxK: 2})
	minusLog := func(v []float64) (sum float64) {
		for i, x := range w.x[0] {
			second := 1 / (1 + math.Exp(-v[6]-v[7]*x))
			sum -= math.Log((1-second)*distuv.Normal{Mu: v[0] + v[1]*x, Sigma: v[4]}.Prob(w.y[i]) + second*distuv.Normal{Mu: v[2] + v[3]*x, Sigma: v[5]}.Prob(w.y[i]))
		}
		return sum
	}
	coefficients, gate := fit.Coefficients(0), fit.gateTable().Rows
	var at []float64
	for _, c := range coefficients {
		at = append(at, c.Mean)
	}
	at = append(at, fit.Segments[0].Noise, fit.Segments[1].Noise, gate[0][2].(float64), gate[1][2].(float64))
	near(t, "the log likelihood", fit.found.Models[0].LogLikelihood, -minusLog(at), 0.02)
	hessian := mat.NewSymDense(len(at), nil)
	fd.Hessian(hessian, minusLog, at, &fd.Settings{Formula: fd.Central, Step: 1e-4})
	var covariance mat.Dense
	if err := covariance.Inverse(hessian); err != nil {
		t.Fatal(err)
	}
	for i, c := range coefficients {
		near(t, "the sd of "+c.Name, c.SD, math.Sqrt(covariance.At(i, i)), 0.02*c.SD)
	}
}

func TestFindsTheLawsAndWhoFollowsThem(t *testing.T) {
	everyMixture(t, func(t *testing.T, m Multimodel) {
		fit := twoLines(1, 600).fit(t, m)
		wantSegments(t, fit, 2)
		for i, s := range fit.Segments {
			slope, noise, where := 2.0, 0.5, "x1 < "
			c := fit.Coefficients(0)[3*i+1]
			if c.Mean < 0 {
				slope, noise, where = -1, 1, "x1 > "
			}
			near(t, "the slope", c.Mean, slope, 3.5*c.SD)
			near(t, "the noise", s.Noise, noise, 0.12)
			if strings.HasPrefix(s.Who, where) != (m.Gate == Softmax) {
				t.Errorf("the segment of slope %v is where %q", slope, s.Who)
			}
		}
	})
	for _, method := range []Method{Variational, EM} {
		wantSegments(t, twoCoins(1, 800).fit(t, Multimodel{Method: method, MaxK: 3}), 2)
	}
}

func TestFindsAnExpertTooRareForTheSample(t *testing.T) {
	for _, rows := range []int{20_000, 70_000} { // which are tried out on all rows, and on many
		w := newWorld(1, 1)
		w.add(rows, "", w.line(0, 1, 1)).add(40, "", w.line(9, 0, 0.5))
		fit := w.fit(t, Multimodel{Gate: None, MaxK: 3})
		wantSegments(t, fit, 2)
		near(t, "its rows", fit.Segments[1].Rows, 40, 2)
	}
}

func TestNoCollapsedExpertWins(t *testing.T) {
	everyMixture(t, func(t *testing.T, m Multimodel) {
		copies := newWorld(1, 1)
		copies.add(100, "", copies.line(0, 1, 1))
		for range 8 {
			copies.x[0], copies.y = append(copies.x[0], 0.3), append(copies.y, 1.1)
		}
		aligned, rounded, wide := newWorld(2, 1), newWorld(3, 1), newWorld(4, 10)
		aligned.add(100, "", aligned.line(0, 1, 1)).add(5, "", aligned.line(1, -1, 0))
		rounded.add(200, "", func(x []float64) float64 { return math.Round(rounded.line(0, 0.5, 1)(x)) })
		wide.add(34, "", wide.line(0, 1, 1))
		for name, w := range map[string]*world{"copies": copies, "aligned": aligned, "rounded": rounded, "wide": wide} {
			t.Run(name, func(t *testing.T) { wantSegments(t, w.fit(t, m), 1) })
		}
	})
}

func TestExactLawsAreNoCollapse(t *testing.T) {
	everyMixture(t, func(t *testing.T, m Multimodel) {
		w := newWorld(1, 1)
		fit := w.add(60, "", w.line(1, 2, 0)).add(40, "", w.line(0, -1, 0)).fit(t, m)
		if wantSegments(t, fit, 2); fit.Segments[0].Law != "1 + 2·x0" || !warns(fit.Warnings, "exact-fit") {
			t.Errorf("%s %v", fit.answer(), fit.Warnings)
		}
	})
}

func TestAFitThatDidNotConvergeIsReported(t *testing.T) {
	conclude := func(least int) (*Fit, error) {
		w := twoLines(1, 300)
		m := w.settings(Multimodel{Method: EM, MinK: least, MaxK: 2})
		p := must(must(m.withDefaults())(t).survey(t.Context(), &stray.Source{Source: w.table(t)}))(t)
		d, shown, back, err := p.load(t.Context(), w.table(t))
		s := newSearch(must(d, err)(t))
		s.loop.MaxSteps = 3
		if err := s.explore(t.Context()); err != nil {
			t.Fatal(err)
		}
		found, err := s.conclude(t.Context(), back, shown)
		if err != nil {
			return nil, err
		}
		return newFit(p, found, shown)
	}
	fit := must(conclude(1))(t)
	if wantSegments(t, fit, 1); fit.score("k=2").Converged || !warns(fit.Warnings, "not-converged") || !strings.Contains(fit.answer(), "k=2 scored higher, but did not") {
		t.Errorf("%s %v", fit.answer(), fit.Warnings)
	}
	if _, err := conclude(2); !strings.Contains(fmt.Sprint(err), "did not converge") {
		t.Errorf("with no fit that converged, the error is %v", err)
	}
}

func TestExpertsAreMergedUnlessTheEvidenceFalls(t *testing.T) {
	w := newWorld(1, 1)
	fit := w.add(300, "", w.line(0, 1, 1)).fit(t, Multimodel{Gate: None, Method: EM, MinK: 2, MaxK: 2})
	if wantSegments(t, fit, 1); len(fit.Pairs) != 1 || fit.Pairs[0].PValue < 0.05 {
		t.Errorf("the pairs before merging are %v", fit.Pairs)
	}
	fit = w.add(300, "", w.line(0, 1, 6)).fit(t, Multimodel{Gate: None, MaxK: 2})
	if wantSegments(t, fit, 2); !warns(fit.Warnings, alikeCode) {
		t.Errorf("experts that differ only in noise give %v", fit.Warnings)
	}
}

func BenchmarkMixture(b *testing.B) {
	for name, w := range map[string]*world{"linear": twoLines(1, 100_000), "logistic": twoCoins(1, 20_000)} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w.fit(b, Multimodel{})
			}
		})
	}
}
