package hypothesis_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// volatile pairs share a random scale, as the returns of two shares do.
func (d dice) volatile(n int, rho float64) (x, y []float64) {
	for range n {
		scale, z := math.Exp(d.NormFloat64()/2), d.NormFloat64()
		x, y = append(x, scale*z), append(y, scale*(rho*z+math.Sqrt(1-rho*rho)*d.NormFloat64()))
	}
	return x, y
}

func correlate(x, y []float64) Outcome {
	return run(Test{By: "x"}, numbers("x", x...), numbers("y", y...)).Tests[0].Outcome
}

// Normal theory alone covers 77% of these.
func TestCorrelationIntervalsCoverHeavyTails(t *testing.T) {
	const trials, rho = 1000, 0.6
	d, covered := newDice(4), 0.0
	for range trials {
		if got := correlate(d.volatile(500, rho)); got.Lower <= rho && rho <= got.Upper {
			covered++
		}
	}
	near(t, "the coverage", covered/trials, 0.95, 0.025)
}

// The rows are sorted, so the batches differ in mean and spread, and their units would overflow a fourth power.
func TestTheWidenedIntervalIsTheDeltaMethods(t *testing.T) {
	const n = 200_000
	d := newDice(5)
	x := slices.Sorted(slices.Values(draws(n, func() float64 { return 1e100 * (1e3 + d.ExpFloat64()) })))
	y := make([]float64, n)
	for i := range y {
		y[i] = 1e-100 * (x[i]/1e100 - 1e3) * (1 + d.NormFloat64())
	}
	meanX, sdX := stat.PopMeanStdDev(x, nil)
	meanY, sdY := stat.PopMeanStdDev(y, nil)
	got, variance := correlate(x, y), 0.0
	r := got.Estimate
	for i := range x {
		u, v := (x[i]-meanX)/sdX, (y[i]-meanY)/sdY
		variance += math.Pow((u*v-r*(u*u+v*v)/2)/(1-r*r), 2) / n / (n - 3)
	}
	near(t, "the upper end", got.Upper, math.Tanh(math.Atanh(r)+1.959963984540054*math.Sqrt(variance)), 1e-10)
}

func TestACorrelationThatRestsOnAFewRowsIsWeak(t *testing.T) {
	d := newDice(6)
	x, y := append(d.normals(200, 0, 1), 12, 9), append(d.normals(200, 0, 1), 12, -3)
	fit := run(Test{By: "x"}, numbers("x", x...), numbers("y", y...))
	if answer := fit.Result().Answer; !strings.Contains(answer, "the evidence is weak") || len(fit.Warnings) != 1 {
		t.Errorf("%s %v", answer, fit.Warnings)
	}
}
