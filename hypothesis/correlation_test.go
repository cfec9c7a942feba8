package hypothesis_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"
)

// volatile pairs share a random scale, as the returns of two shares do.
func (d dice) volatile(n int, rho, volatility float64) (x, y []float64) {
	for range n {
		scale, z := math.Exp(volatility*d.NormFloat64()), d.NormFloat64()
		x, y = append(x, scale*z), append(y, scale*(rho*z+math.Sqrt(1-rho*rho)*d.NormFloat64()))
	}
	return x, y
}

func correlate(x, y []float64) Outcome {
	return run(Test{By: "x"}, numbers("x", x...), numbers("y", y...)).Tests[0].Outcome
}

func TestAnIntervalIsFishersUnlessItIsFarTooNarrow(t *testing.T) {
	const n = 5000
	for volatility, code := range map[float64]string{0: "", 0.3: "", 0.5: "not-normal", 0.8: "widened"} {
		got := correlate(newDice(7).volatile(n, 0.6, volatility))
		fishers := math.Tanh(math.Atanh(got.Estimate) + 1.959963984540054/math.Sqrt(n-3))
		if got.Doubt.Code != code || (math.Abs(got.Upper-fishers) > 1e-12) != (code == "widened") {
			t.Errorf("at a volatility of %v the upper end is %v for Fisher's %v, with the doubt %q", volatility, got.Upper, fishers, got.Doubt.Code)
		}
	}
}

// A sample's fourth moments fall short of such tails, so even the widened interval covers under 95%.
func TestWideningRestoresMostOfTheCoverage(t *testing.T) {
	const trials, n, rho = 1000, 2000, 0.6
	d, covered, byFishers := newDice(4), 0.0, 0.0
	for range trials {
		got := correlate(d.volatile(n, rho, 0.75))
		if got.Lower <= rho && rho <= got.Upper {
			covered++
		}
		if math.Abs(math.Atanh(got.Estimate)-math.Atanh(rho)) <= 1.959963984540054/math.Sqrt(n-3) {
			byFishers++
		}
	}
	if covered < 0.9*trials || byFishers > 0.6*trials {
		t.Errorf("of %d intervals %v cover, and %v of Fisher's", trials, covered, byFishers)
	}
}

// The rows are sorted, so the batches differ in mean and spread, and their units would overflow a fourth power.
func TestTheWidenedIntervalIsTheDeltaMethods(t *testing.T) {
	const n = 200_000
	d := newDice(5)
	x := slices.Sorted(slices.Values(draws(n, func() float64 { return 1e100 * (1e3 + d.ExpFloat64()) })))
	y := make([]float64, n)
	for i := range y {
		y[i] = 1e-100 * (x[i]/1e100 - 1e3) * (1 + x[i]/1e100 - 1e3) * (1 + d.NormFloat64())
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

	var repeatedX, repeatedY []float64
	counts := draws(n, func() float64 { return float64(d.IntN(3)) })
	for i, count := range counts {
		for range int(count) {
			repeatedX, repeatedY = append(repeatedX, x[i]), append(repeatedY, y[i])
		}
	}
	got = run(Test{By: "x", Count: "n"}, numbers("x", x...), numbers("y", y...), numbers("n", counts...)).Tests[0].Outcome
	near(t, "the upper end with counts", got.Upper, correlate(repeatedX, repeatedY).Upper, 1e-10)
}

func TestACorrelationThatRestsOnAFewRowsIsWeak(t *testing.T) {
	d := newDice(6)
	x, y := append(d.normals(200, 0, 1), 12, 9), append(d.normals(200, 0, 1), 12, -3)
	fit := run(Test{By: "x"}, numbers("x", x...), numbers("y", y...))
	if answer := fit.Result().Answer; !strings.Contains(answer, "the evidence is weak") || len(fit.Warnings) != 1 {
		t.Errorf("%s %v", answer, fit.Warnings)
	}
}
