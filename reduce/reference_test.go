package reduce

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/optimize"
	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/table"
)

// normal is a fit's parameters in one vector: for its scaled columns the mean, the log noise and the loadings.
type normal struct {
	*Fit
	theta []float64
}

func normalOf(f *Fit) normal {
	theta, found := append(make([]float64, len(f.Columns)), mapped(f.found.Noise, math.Log)...), f.found
	for i, c := range f.Components {
		length := 1.0
		if f.Uniqueness == nil {
			length = math.Sqrt(found.Variances[i] - found.Noise[0])
		}
		theta = append(theta, mapped(c.Loadings, func(v float64) float64 { return v * length })...)
	}
	if n := float64(f.Rows); f.Uniqueness == nil { // back to the divisor n
		d := len(f.Columns)
		copy(theta[d:], mapped(theta[d:2*d], func(v float64) float64 { return v + math.Log((n-1)/n) }))
		copy(theta[2*d:], mapped(theta[2*d:], func(v float64) float64 { return v * math.Sqrt((n-1)/n) }))
	}
	return normal{f, theta}
}

// condition returns the log density of the cells that a row has, and the posterior mean of its factors.
func (m normal) condition(row []float64) (logDensity float64, z []float64) {
	d, k := len(row), len(m.Components)
	there := slices.DeleteFunc(index.UpTo[int](d), func(j int) bool { return math.IsNaN(row[j]) })
	if z = make([]float64, k); len(there) == 0 {
		return 0, z
	}
	x, covariance := mat.NewVecDense(len(there), nil), mat.NewSymDense(len(there), nil)
	for a, i := range there {
		x.SetVec(a, (row[i]-m.found.Centre[i])/m.found.Scale[i]-m.theta[i])
		logDensity -= math.Log(m.found.Scale[i] * math.Sqrt(2*math.Pi))
		for b, j := range there[:a+1] {
			var sum float64
			if i == j {
				sum = math.Exp(m.theta[d+i])
			}
			for f := range k {
				sum += m.theta[(2+f)*d+i] * m.theta[(2+f)*d+j]
			}
			covariance.SetSym(a, b, sum)
		}
	}
	var factor mat.Cholesky
	var solved mat.VecDense
	if !factor.Factorize(covariance) || factor.SolveVecTo(&solved, x) != nil {
		return math.Inf(-1), z
	}
	for f := range k {
		for a, j := range there {
			z[f] += m.theta[(2+f)*d+j] * solved.AtVec(a)
		}
	}
	return logDensity - (factor.LogDet()+mat.Dot(x, &solved))/2, z
}

func (m normal) logLikelihood(x data) (sum float64) {
	for i := range x[0].Len() {
		logDensity, _ := m.condition(x.row(i))
		sum += logDensity
	}
	return sum
}

// Each route of the E step and of the eigenproblem has a shape here.
var shapes = map[string]data{
	"tall":          simulate(1, 120, 8, 2, 2),
	"wide":          simulate(2, 14, 70, 2, 2),
	"large":         simulate(3, 70, 130, 3, 2),
	"few gaps":      simulate(4, 120, 8, 2, 2).withGaps(0.05),
	"mostly gaps":   simulate(5, 200, 12, 2, 1.5).withGaps(0.55),
	"wide gaps":     simulate(6, 14, 130, 1, 1.2).withGaps(0.05),
	"two forms":     simulate(7, 120, 8, 2, 2).without(func(i, j int) bool { return j == i%2 }),
	"one empty row": simulate(8, 60, 5, 1, 2).without(func(i, _ int) bool { return i == 3 }),
}

var fitted = map[string]*Fit{}

func eachShape(t *testing.T, test func(t *testing.T, x data, a Analysis, fit *Fit)) {
	for name, x := range shapes {
		for _, model := range []Model{Factor, PCA} {
			name, a := name+"/"+string(model), Analysis{Model: model, Standardize: true}
			t.Run(name, func(t *testing.T) {
				if fitted[name] == nil {
					fitted[name] = x.fit(t, a)
				}
				test(t, x, a, fitted[name])
			})
		}
	}
}

func TestLikelihoodIsThatOfTheCellsThatAreThere(t *testing.T) {
	eachShape(t, func(t *testing.T, x data, a Analysis, fit *Fit) {
		near(t, "the log likelihood", fit.found.Candidates[0].LogLikelihood, normalOf(fit).logLikelihood(x), 1e-6)
	})
}

func TestAGeneralOptimiserFindsNothingBetter(t *testing.T) {
	for _, x := range []data{simulate(1, 50, 5, 1, 2), simulate(2, 50, 5, 1, 2).withGaps(0.25)} {
		m := normalOf(x.fit(t, Analysis{}))
		misfit := func(theta []float64) float64 { return -normal{m.Fit, theta}.logLikelihood(x) }
		gradient := func(dst, theta []float64) {
			at, moved := misfit(theta), slices.Clone(theta)
			for i := range dst {
				moved[i] += 1e-7
				dst[i], moved[i] = (misfit(moved)-at)/1e-7, theta[i]
			}
		}
		start := mapped(m.theta, func(float64) float64 { return 0.3 })
		best, _ := optimize.Minimize(optimize.Problem{Func: misfit, Grad: gradient}, start, &optimize.Settings{GradientThreshold: 1e-3}, new(optimize.BFGS))
		near(t, "the log likelihood", m.found.Candidates[0].LogLikelihood, -best.F, 1e-3)
	}
}

func TestScoresArePosteriorMeansOrProjections(t *testing.T) {
	eachShape(t, func(t *testing.T, x data, a Analysis, fit *Fit) {
		m := normalOf(fit)
		all, _, err := table.Predict(t.Context(), fit, x.table(), 0)
		if err != nil {
			t.Fatal(err)
		}
		for i := range 3 {
			_, z := m.condition(x.row(i))
			for f, c := range fit.Components {
				want := z[f]
				if a.Model == PCA { // the projection of the row with its gaps filled
					want = 0
					for j, v := range x.row(i) {
						if v = (v - fit.found.Centre[j]) / fit.found.Scale[j]; math.IsNaN(v) {
							v = 0
							for g := range z {
								v += z[g] * m.theta[(2+g)*len(x)+j]
							}
						}
						want += v * c.Loadings[j]
					}
				}
				near(t, "a score in a table", must(all.Column(c.Name)).Values[i], want, 1e-8)
				near(t, "a score alone", must(fit.Predict(x.named(i)))[f], want, 1e-8)
			}
		}
	})
}

// minka is equation 30 as it is printed.
func minka(values []float64, n float64, k int) float64 {
	d, noise, sum := len(values), stat.Mean(values[k:], nil), 0.0
	kept := func(j int) float64 {
		if j < k {
			return values[j]
		}
		return noise
	}
	for i := range k {
		gamma, _ := math.Lgamma(float64(d-i) / 2)
		sum += gamma - float64(d-i)/2*math.Log(math.Pi) - math.Ln2 - n/2*math.Log(values[i])
		for j := i + 1; j < d; j++ {
			sum -= math.Log(n*(1/kept(j)-1/kept(i))*(values[i]-values[j])) / 2
		}
	}
	m := float64(d*k - k*(k+1)/2)
	return sum - n*float64(d-k)/2*math.Log(noise) + (m+float64(k))/2*math.Log(2*math.Pi) - float64(k)/2*math.Log(n)
}

func TestEvidenceForComponentsIsMinkas(t *testing.T) {
	for _, x := range []data{shapes["tall"], shapes["wide"]} {
		n, d := x[0].Len(), len(x)
		cells, covariance, eigen := mat.NewDense(n, d, nil), new(mat.SymDense), new(mat.EigenSym)
		for j, c := range x {
			cells.SetCol(j, c.Values)
		}
		stat.CovarianceMatrix(covariance, cells, nil)
		eigen.Factorize(covariance, false)
		values := eigen.Values(nil)
		slices.Reverse(values)
		fit := x.fit(t, Analysis{Model: PCA})
		if len(fit.Models) != min(d, n-1) {
			t.Errorf("there are %d candidates", len(fit.Models))
		}
		best := fit.found.Candidates[0]
		for _, c := range fit.found.Candidates {
			near(t, fmt.Sprint("the log Bayes factor of k=", c.K), c.logEvidence()-best.logEvidence(), minka(values, float64(n), c.K)-minka(values, float64(n), best.K), 1e-7)
		}
		for i, c := range fit.Components {
			near(t, "a variance", c.Variance, values[i], 1e-10*values[0])
		}
	}
}

// The loop itself forgives a fall of the size of rounding, and takes back leaps; here there is neither.
func TestLikelihoodNeverFalls(t *testing.T) {
	eachShape(t, func(t *testing.T, x data, a Analysis, fit *Fit) {
		p, k := x.problem(t, a), 3
		k, d := min(k, p.mostDimensions()), len(x)
		var climber em.Climber
		if p.gappy != nil {
			c := &gapClimber{problem: p, k: k}
			c.set(make([]float64, d), &solution{loadings: arbitrary(k, d, 1), noise: ones(d), directions: linalg.New(0, d)})
			climber = c
		} else if a.Model == Factor {
			climber = newNoiseClimber(p.complete, k, ones(d), linalg.New(0, d))
		} else {
			return // the maximum has a closed form
		}
		first := must(climber.Step(t.Context()))
		last := first
		for step := range 20 {
			next := must(climber.Step(t.Context()))
			if next < last-1e-9 {
				t.Errorf("step %d fell from %v to %v", step, last, next)
			}
			last = next
		}
		if last <= first {
			t.Error("it never rose")
		}
	})
}

func TestTheSearchFindsWhatFittingEveryKDoes(t *testing.T) {
	for _, c := range []struct{ n, d, k int }{{400, 130, 5}, {600, 128, 24}, {40, 500, 3}, {300, 130, 0}} {
		x := simulate(3, c.n, c.d, c.k, 2)
		p, fit := x.problem(t, Analysis{}), x.fit(t, Analysis{})
		if len(fit.Components) != c.k {
			t.Errorf("%v: k is %d", c, len(fit.Components))
		}
		for k := max(1, c.k-1); k <= c.k+1; k++ {
			full := must(fitFactors(t.Context(), p.complete, k, p.independent(), nil))
			evidence := full.logLikelihood + p.logUnits - p.penalty(k)
			if k == c.k {
				near(t, "the log evidence", fit.Models[0].Evidence.Log, evidence, 1e-3)
			} else if evidence > fit.Models[0].Evidence.Log-behind {
				t.Errorf("%v: k=%d was given up, but has weight", c, k)
			}
		}
	}
}
