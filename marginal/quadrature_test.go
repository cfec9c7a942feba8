package marginal_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/marginal"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if got != want && !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

func integrate(t *testing.T, dimensions int, f func(u []float64) float64) *marginal.Integral {
	t.Helper()
	in, err := marginal.Quadrature{}.Integrate(t.Context(), marginal.Problem{LogDensity: f, Start: make([]float64, dimensions)})
	if err != nil {
		t.Fatal(err)
	}
	return in
}

func margin(t *testing.T, in *marginal.Integral, i int) *marginal.Margin {
	t.Helper()
	m, err := in.Margin(t.Context(), i)
	if err != nil {
		t.Fatal(err)
	}
	return m
}

func TestGammaIntegralsOfEveryShape(t *testing.T) {
	for _, shape := range []float64{1e-4, 0.05, 0.5, 3, 1e3, 1e7} {
		problem := marginal.Problem{LogDensity: func(u []float64) float64 { return shape*u[0] - math.Exp(u[0]) }, Start: []float64{0}}
		in := integrate(t, 1, problem.LogDensity)
		near(t, fmt.Sprint("ln Γ of ", shape), in.Log, special.LogGamma(shape), 1e-7)
		near(t, "the maximum", problem.Maximum(), shape*math.Log(shape)-shape, 1e-4)
		m := margin(t, in, 0)
		near(t, fmt.Sprint("the mean of ", shape), m.Mean(math.Exp)/shape, 1, 1e-4)
		for _, p := range []float64{0.025, 0.5, 0.975} {
			if want := special.GammaQuantile(p, shape); want > 0 {
				near(t, fmt.Sprint("a quantile of ", shape), m.Quantile(p), math.Log(want), 1e-5*math.Sqrt(special.Trigamma(shape)))
			}
		}
	}
}

func TestHeavyTails(t *testing.T) {
	in := integrate(t, 1, func(u []float64) float64 { return -math.Log1p((u[0] - 1e6) * (u[0] - 1e6)) })
	near(t, "Cauchy's integral", in.Log, math.Log(math.Pi), 1e-8)
	m := margin(t, in, 0)
	near(t, "its quartile", m.Quantile(0.75), 1e6+1, 1e-5)
	near(t, "its variance", m.Mean(func(u float64) float64 { return (u - 1e6) * (u - 1e6) }), math.Inf(1), 0)
}

// The second coordinate is normal about the square of the first, on a ridge a millionth wide.
func TestCurvedRidge(t *testing.T) {
	in := integrate(t, 2, func(u []float64) float64 {
		off := (u[1] - u[0]*u[0]) * 1e6
		return -(u[0]-20)*(u[0]-20)/2 - off*off/2
	})
	near(t, "the integral", in.Log, math.Log(2*math.Pi*1e-6), 1e-6)
	near(t, "the second's quantile", margin(t, in, 1).Quantile(0.975), math.Pow(21.959963984540054, 2), 1e-4)
	var total, mean, drawn float64
	for u, weight := range in.Nodes {
		total, mean = total+weight, mean+weight*u[1]
	}
	near(t, "the weights", total, 1, 1e-12)
	near(t, "the second's mean", mean, 401, 1e-5)
	r := rand.New(rand.NewPCG(1, 1))
	for range 1600 {
		drawn += in.Sample(r)[1] / 1600
	}
	near(t, "the mean of draws", drawn, 401, 4)
}

// Each of the later coordinates is normal with the log scale that the first gives.
func TestFunnel(t *testing.T) {
	in := integrate(t, 3, func(u []float64) float64 {
		return -u[0]*u[0]/8 - 2*u[0] - (u[1]*u[1]+u[2]*u[2])*math.Exp(-2*u[0])/2
	})
	near(t, "the integral", in.Log, 1.5*math.Log(2*math.Pi)+math.Ln2, 1e-7)
}

func TestFailures(t *testing.T) {
	for name, f := range map[string]func([]float64) float64{
		"flat":                  func([]float64) float64 { return 0 },
		"rising":                func(u []float64) float64 { return u[0] },
		"rising to an overflow": func(u []float64) float64 { return u[0] + 0*math.Exp(u[0]) },
		"1/u":                   func(u []float64) float64 { return -math.Log1p(u[0]*u[0]) / 2 },
		"level to the end":      func(u []float64) float64 { return math.Log(math.Exp(u[0]) / (1 + math.Exp(u[0]))) },
		"zero":                  func([]float64) float64 { return math.Inf(-1) },
		"unknown":               func([]float64) float64 { return math.NaN() },
	} {
		for dimensions := 1; dimensions <= 2; dimensions++ {
			problem := marginal.Problem{Start: make([]float64, dimensions), LogDensity: func(u []float64) float64 {
				return f(u) - float64(dimensions-1)*u[dimensions-1]*u[dimensions-1]
			}}
			if in, err := (marginal.Quadrature{}).Integrate(t.Context(), problem); !errors.Is(err, marginal.ErrDiverges) {
				t.Errorf("%s in %d dimensions: got %v, %v", name, dimensions, in.Log, err)
			}
		}
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	round := marginal.Problem{LogDensity: func(u []float64) float64 { return -u[0]*u[0] - u[1]*u[1] }, Start: []float64{0, 0}}
	if _, err := (marginal.Quadrature{}).Integrate(ctx, round); !errors.Is(err, context.Canceled) {
		t.Errorf("after cancelling: got %v", err)
	}
}

// Seven heads in ten tosses under a uniform prior, in the log-odds u.
func ExampleQuadrature_Integrate() {
	chance := func(u float64) float64 { return 1 / (1 + math.Exp(-u)) }
	in, err := marginal.Quadrature{}.Integrate(context.Background(), marginal.Problem{
		LogDensity: func(u []float64) float64 { return 8*math.Log(chance(u[0])) + 4*math.Log(chance(-u[0])) },
		Start:      []float64{0},
	})
	if err != nil {
		panic(err)
	}
	m, _ := in.Margin(context.Background(), 0)
	fmt.Printf("evidence 1/%.0f, mean %.4f, median %.4f\n", math.Exp(-in.Log), m.Mean(chance), chance(m.Quantile(0.5)))
	// Output: evidence 1/1320, mean 0.6667, median 0.6762
}
