package gp

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam/table"
)

var seriesKernels = []string{
	"matern12(variance=2, length=3) + noise(variance=0.2)",
	"matern32(variance=2, length=3) + noise(variance=0.2)",
	"noise(variance=0.2) + matern52(variance=2, length=3)",
	"linear(variance=0.01, origin=20) + constant(variance=3) + noise(variance=0.5)",
	"matern52(length=9) + periodic(variance=0.7, length=0.8, period=6.5) + noise(variance=0.1)",
	"(matern32(length=30) + linear(variance=0.002)) * periodic(length=2, period=4.1) + noise(variance=0.1) * (constant + linear(variance=0.01))",
	"matern12(length=4) * matern52(variance=3, length=7) + linear(variance=0.01) * linear(variance=0.01, origin=9) + noise",
}

var spaceKernels = []string{
	"rbf(variance=2, length=8) + noise(variance=0.2)",
	"rq(length=c(9, 20, 2), alpha=0.7) + matern12(length=c(30, 8, 1)) + noise(variance=0.2)",
	"matern32(length=c(9, 20, 2)) * linear(variance=0.001) + matern52(length=12) * periodic(period=7, along=b) + noise",
}

// scattered returns rows with repeated inputs and a wide gap. A third feature has levels.
func scattered(t testing.TB, rows, features int) *data {
	r := rand.New(rand.NewPCG(1, 2))
	var columns []feature
	x, y := make(points, features), make([]float64, rows)
	for j := range x {
		columns = append(columns, feature{Name: string(rune('a' + j)), Kind: table.Numbers})
		for i := range rows {
			v := math.Round(r.Float64()*300) / 10
			if j == 2 {
				v = float64(r.IntN(3))
			} else if v > 20 {
				v += 15
			}
			x[j], y[i] = append(x[j], v), y[i]+math.Sin(v/2)+0.3*r.NormFloat64()
		}
	}
	if features > 2 {
		columns[2].Kind, columns[2].Levels = table.Levels, []string{"p", "q", "r"}
	}
	d, err := newData(t.Context(), columns, feature{Name: "y"}, x, y, 1e9)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func kernelOn(t testing.TB, d *data, text string) *kernel {
	k, err := parseKernel(text)
	if err == nil {
		err = k.bind(d.features)
	}
	if err != nil {
		t.Fatal(err)
	}
	k.complete(d.features)
	return k
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g ± %g", what, got, want, tolerance)
	}
}

// byFormula is the manual's table of kernels.
func byFormula(d *data, k *kernel, a points, i int, b points, j int, sameRow bool) (sum float64) {
	for _, product := range k.products() {
		value := 1.0
		for _, p := range product {
			var squares, inner float64
			for c, f := range d.features {
				gap, length := a[c][i]-b[c][j], 1.0
				if f.Levels != nil {
					gap = min(math.Abs(gap), 1)
				}
				if p.decays() || p.shape == linear {
					length = p.values[keyLength][c]
				}
				if p.along == "" || p.along == f.Name {
					squares += gap * gap / (length * length)
				}
				if p.shape == linear && f.Levels != nil {
					inner += (1 - gap) / (length * length)
				} else if p.shape == linear {
					inner += (a[c][i] - p.values[keyOrigin][c]) * (b[c][j] - p.values[keyOrigin][c]) / (length * length)
				}
			}
			r := math.Sqrt(squares)
			switch value *= p.get(keyVariance); p.shape {
			case rbf:
				value *= math.Exp(-squares / 2)
			case rq:
				value *= math.Pow(1+squares/(2*p.get(keyAlpha)), -p.get(keyAlpha))
			case matern12:
				value *= math.Exp(-r)
			case matern32:
				value *= (1 + math.Sqrt(3)*r) * math.Exp(-math.Sqrt(3)*r)
			case matern52:
				value *= (1 + math.Sqrt(5)*r + 5*squares/3) * math.Exp(-math.Sqrt(5)*r)
			case periodic:
				value *= math.Exp(-2 * math.Pow(math.Sin(math.Pi*r/p.get(keyPeriod))/p.get(keyLength), 2))
			case linear:
				value *= inner
			case noise:
				if !sameRow {
					value = 0
				}
			}
		}
		sum += value
	}
	return sum
}

// eachRoute visits every kernel on every route that it has.
func eachRoute(t *testing.T, visit func(t *testing.T, d *data, k *kernel, r route)) {
	series, space := scattered(t, 130, 1), scattered(t, 130, 3)
	for _, text := range seriesKernels {
		t.Run("chain "+text, func(t *testing.T) { visit(t, series, kernelOn(t, series, text), &chain{data: series, predicts: true}) })
		t.Run("dense "+text, func(t *testing.T) { visit(t, series, kernelOn(t, series, text), &dense{data: series}) })
	}
	for _, text := range spaceKernels {
		t.Run(text, func(t *testing.T) { visit(t, space, kernelOn(t, space, text), &dense{data: space}) })
	}
}

func TestRoutesMatchTheFormulas(t *testing.T) {
	eachRoute(t, func(t *testing.T, d *data, k *kernel, r route) {
		n := d.len()
		whole, y, alpha := mat.NewSymDense(n, nil), mat.NewVecDense(n, d.centred(nil, 0, n)), mat.NewVecDense(n, nil)
		for i := range n {
			for j := range i + 1 {
				whole.SetSym(i, j, byFormula(d, k, d.x, i, d.x, j, i == j))
			}
		}
		var factor mat.Cholesky
		var inverse mat.SymDense
		if !factor.Factorize(whole) || factor.InverseTo(&inverse) != nil {
			t.Fatal("the covariance is singular")
		}
		alpha.MulVec(&inverse, y)
		want := -(mat.Dot(y, alpha) + factor.LogDet() + float64(n)*math.Log(2*math.Pi)) / 2
		v, err := r.factor(t.Context(), k)
		alone, aloneErr := newSolver(d).likelihood(t.Context(), k)
		if err != nil || aloneErr != nil {
			t.Fatal(err, aloneErr)
		}
		near(t, "the likelihood", v.logLikelihood(), want, 1e-8)
		near(t, "the likelihood alone", alone.logLikelihood(), want, 1e-8)
		s, _ := r.slopes(t.Context(), nil)
		for i := range n {
			near(t, "alpha", s.alpha[i], alpha.AtVec(i), 1e-8)
			near(t, "a precision", s.precisions[i], inverse.At(i, i), 1e-8)
		}

		x := d.x.pick([]int{0, 0, 31, 32, 64, 64, n - 1, n - 1, 5})
		for i, shift := range []float64{-3, 0, 0.01, 0, -0.03, 11, 0, 2, 300} {
			x[0][i] += shift
		}
		predict, _ := r.predictor(t.Context())
		means, variances, cross := make([]float64, x.len()), make([]float64, x.len()), mat.NewVecDense(n, nil)
		predict(x, means, variances)
		for j := range x.len() {
			for i := range n {
				cross.SetVec(i, byFormula(d, k, d.x, i, x, j, false))
			}
			own := byFormula(d, k, x, j, x, j, true)
			near(t, "a mean", means[j], mat.Dot(cross, alpha), 1e-8*(1+own))
			near(t, "a variance", variances[j], own-mat.Inner(cross, &inverse, cross), 1e-8*(1+own))
		}
	})
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	eachRoute(t, func(t *testing.T, d *data, k *kernel, r route) {
		parameters := d.parameters(k)
		if _, err := r.factor(t.Context(), k); err != nil {
			t.Fatal(err)
		}
		s, _ := r.slopes(t.Context(), parameters)
		for a, p := range parameters {
			const step = 1e-6
			at := func(shift float64) float64 {
				moved := k.clone()
				p.set(moved, p.get(k)+shift)
				v, _ := r.factor(t.Context(), moved)
				return v.logLikelihood()
			}
			want := (at(step) - at(-step)) / (2 * step)
			near(t, k.nameOf(p.part)+" "+p.key, s.gradient[a], want, 2e-5*(1+math.Abs(want)))
		}
	})
}

func TestRoutesHaveOneInformation(t *testing.T) {
	d := scattered(t, 300, 1)
	for _, text := range seriesKernels {
		k := kernelOn(t, d, text)
		var both [][]float64
		for _, r := range []route{&chain{data: d}, &dense{data: d}} {
			if _, err := r.factor(t.Context(), k); err != nil {
				t.Fatal(err)
			}
			s, _ := r.slopes(t.Context(), d.parameters(k))
			both = append(both, s.information.Data)
		}
		for i, want := range both[1] {
			near(t, text, both[0][i], want, 1e-8*slices.Max(both[1]))
		}
	}
}

// Under the longer lengths a stretch of the filter does not forget its start in time.
func TestStretchesOfALongSeriesJoin(t *testing.T) {
	d := scattered(t, 70_000, 1)
	for _, text := range []string{"matern12(length=0.01) + noise", "matern32(length=0.1) + noise", "matern32(length=50) + noise", "matern52(length=9) + noise"} {
		k := kernelOn(t, d, text)
		got, _ := newSolver(d).likelihood(t.Context(), k)
		want, _ := (&chain{data: d, forgets: true}).factor(t.Context(), k)
		near(t, text, got.logLikelihood(), want.logLikelihood(), 1e-6)
	}
}

func BenchmarkStep(b *testing.B) {
	for _, c := range []struct {
		name, kernel   string
		rows, features int
	}{{"dense", spaceKernels[0], 2000, 3}, {"curve", seriesKernels[2], 100_000, 1}, {"cycle", seriesKernels[4], 10_000, 1}} {
		d := scattered(b, c.rows, c.features)
		s, k := newSolver(d), kernelOn(b, d, c.kernel)
		b.Run(c.name+"/likelihood", func(b *testing.B) {
			for b.Loop() {
				_, _ = s.likelihood(b.Context(), k)
			}
		})
		b.Run(c.name+"/gradient", func(b *testing.B) {
			for b.Loop() {
				_, _ = s.factor(b.Context(), k)
				_, _ = s.slopes(b.Context(), d.parameters(k))
			}
		})
	}
}
