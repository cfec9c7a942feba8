package power

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam"
	"github.com/occam/occam/adjust"
	"github.com/occam/occam/internal/special"
)

func normals(r *rand.Rand, n int64, mean float64) []float64 {
	x := make([]float64, n)
	for i := range x {
		x[i] = mean + r.NormFloat64()
	}
	return x
}

func events(r *rand.Rand, n int64, rate float64) (share float64) {
	for range n {
		if r.Float64() < rate {
			share += 1 / float64(n)
		}
	}
	return share
}

// statistic draws raw data for a study, and computes its statistic from the definition.
func statistic(s Study, effect float64, size int64) Draw {
	n := float64(size)
	return func(r *rand.Rand) float64 {
		switch s.Design {
		case T, OneSample:
			mean, variance := stat.MeanVariance(normals(r, size, effect), nil)
			if s.Design == T {
				otherMean, otherVariance := stat.MeanVariance(normals(r, size, 0), nil)
				mean, variance = mean-otherMean, variance+otherVariance
			}
			return mean / math.Sqrt(variance/n)
		case Proportions:
			a, b := events(r, size, s.Base), events(r, size, s.Base+effect)
			return (b - a) / math.Sqrt((a+b)*(1-(a+b)/2)/n)
		}
		x, y, sums := normals(r, size, 0), normals(r, size, 0), [3]float64{}
		for i := range x {
			y[i] = effect*x[i] + math.Sqrt(1-effect*effect)*y[i]
			sums = [3]float64{sums[0] + x[i] - y[i], sums[1] + (x[i]-y[i])*(x[i]-y[i]), sums[2] + x[i]*y[i]}
		}
		switch s.Statistic {
		case Difference:
			return sums[0] / math.Sqrt(2*n)
		case Squares:
			return sums[1] / (2 * n)
		case Product:
			return sums[2]
		}
		return stat.Correlation(x, y, nil)
	}
}

func TestComputedPowerMatchesSimulated(t *testing.T) {
	for i, c := range []struct {
		Study
		effect float64
		n      int64
	}{
		{Study{}, 0.8, 15}, {Study{Alpha: 0.2}, -1.5, 2}, {Study{Design: OneSample}, 1, 4},
		{Study{Design: Proportions, Base: 0.3}, 0.1, 300}, {Study{Design: Correlation}, -0.3, 80},
		{Study{Design: Rho, Statistic: Difference}, -0.5, 10}, {Study{Design: Rho, Statistic: Difference}, 0.5, 10},
		{Study{Design: Rho, Statistic: Squares}, 0.5, 20}, {Study{Design: Rho, Statistic: Squares}, -0.7, 3},
		{Study{Design: Rho, Statistic: Product}, 0.4, 30}, {Study{Design: Rho, Statistic: Product}, -0.9, 1},
	} {
		plan, err := c.Power(c.effect, c.n)
		if err != nil {
			t.Fatal(err)
		}
		got, err := Simulation{Runs: 40_000, Seed: uint64(i), Alpha: c.Alpha}.Power(t.Context(), statistic(plan.Study, 0, c.n), statistic(plan.Study, c.effect, c.n), Both)
		if err != nil || math.Abs(got.Value-plan.Power) > 3.5*got.Error || got.Error > 0.01 {
			t.Errorf("%+v: simulated %+v, %v", plan, got, err)
		}
	}
}

func shifted(mean float64) Draw { return func(r *rand.Rand) float64 { return mean + r.NormFloat64() } }

func upperTail(z float64) float64 { return math.Erfc(z/math.Sqrt2) / 2 }

// Over many seeds the estimates centre on the truth, and spread as their errors say.
func TestTheErrorIsHonest(t *testing.T) {
	for tails, shift := range map[Tails]float64{Both: 2, Upper: 1, Lower: -2.5} {
		want := upperTail(-special.TQuantile(0.05, math.Inf(1)) - math.Abs(shift))
		if tails == Both {
			want = normalBeyond(-special.TQuantile(0.025, math.Inf(1)), shift, 1)
		}
		var scores []float64
		for seed := range uint64(300) {
			got, err := Simulation{Runs: 2000, Seed: seed}.Power(t.Context(), shifted(0), shifted(shift), tails)
			if err != nil {
				t.Fatal(err)
			}
			scores = append(scores, (got.Value-want)/got.Error)
		}
		if mean, sd := stat.MeanStdDev(scores, nil); math.Abs(mean) > 0.2 || math.Abs(sd-1) > 0.15 {
			t.Errorf("tails %d: the errors in their own units have mean %v and sd %v", tails, mean, sd)
		}
	}
}

func TestADiscreteStatisticHoldsItsLevel(t *testing.T) {
	heads := func(r *rand.Rand) float64 { return math.Round(10 * events(r, 10, 0.5)) }
	got, err := Simulation{}.Power(t.Context(), heads, heads, Both)
	if want := 22.0 / 1024; err != nil || math.Abs(got.Value-want) > 3.5*got.Error { // 0, 1, 9 or 10 heads
		t.Errorf("got %+v, %v, want %v", got, err, want)
	}
}

func TestRejections(t *testing.T) {
	got, err := Simulation{Alpha: upperTail(2)}.Rejections(t.Context(), func(r *rand.Rand) float64 { return upperTail(3 + r.NormFloat64()) })
	if want := upperTail(-1); err != nil || math.Abs(got.Value-want) > 3.5*got.Error || math.Abs(got.Error-0.00116) > 1e-5 {
		t.Errorf("got %+v, %v, want %v", got, err, want)
	}
}

// zTests are one-sided, and every two have this correlation: a positive regression dependence.
func zTests(nulls, effects int, correlation float64) Family {
	return Family{nulls, effects, func(r *rand.Rand, nulls, effects []float64) {
		common := math.Sqrt(correlation) * r.NormFloat64()
		for shift, p := range [][]float64{nulls, effects} {
			for i := range p {
				p[i] = upperTail(2.5*float64(shift) + common + math.Sqrt(1-correlation)*r.NormFloat64())
			}
		}
	}}
}

func TestCorrectionsHoldTheirRates(t *testing.T) {
	const tests, alpha = 20, 0.05
	for _, correlation := range []float64{0, 0.3, 0.8} {
		for _, nulls := range []int{20, 16, 5} {
			found := map[adjust.Method]Rates{}
			for _, method := range adjust.Methods() {
				rates, err := Simulation{Runs: 20_000, Seed: uint64(nulls)}.Rates(t.Context(), zTests(nulls, tests-nulls, correlation), method.Adjust)
				if found[method] = rates; err != nil {
					t.Fatal(err)
				}
				rate, bound := rates.FDR, alpha*float64(nulls)/tests
				if method.FamilyWise() {
					rate = rates.FWER
				}
				if method == adjust.Holm || method == adjust.Hochberg {
					bound = alpha
				}
				// Under independence, Benjamini and Hochberg's bound is met exactly.
				if excess := (rate.Value - bound) / rate.Error; excess > 3 || method == adjust.BH && correlation == 0 && excess < -3 {
					t.Errorf("%s with %d nulls at correlation %v: the rate is %+v, and its bound %v", method, nulls, correlation, rate, bound)
				}
			}
			for i, method := range adjust.Methods()[1:4] {
				if weaker := adjust.Methods()[i]; found[method].TrueRejections.Value < found[weaker].TrueRejections.Value {
					t.Errorf("%s finds less than %s in the same experiments", method, weaker)
				}
			}
		}
	}
}

func TestRatesWithoutCorrection(t *testing.T) {
	rates, err := Simulation{Runs: 20_000}.Rates(t.Context(), zTests(10, 4, 0), nil)
	if err != nil {
		t.Fatal(err)
	}
	power := upperTail(-special.TQuantile(0.05, math.Inf(1)) - 2.5)
	for want, got := range map[float64]Estimate{0.5: rates.FalseRejections, 9.5: rates.Kept, 4 * power: rates.TrueRejections, 4 - 4*power: rates.Missed, 1 - math.Pow(0.95, 10): rates.FWER} {
		if math.Abs(got.Value-want) > 3.5*got.Error || got.Error > 0.01 {
			t.Errorf("got %+v, want %v", got, want)
		}
	}
	if rows := rates.Table().Rows; rows[0][1] != rates.FalseRejections.Value || rows[1][2] != rates.Missed.Value {
		t.Errorf("the table is %v", rows)
	}
}

func TestOnlyTheSeedMatters(t *testing.T) {
	type results struct {
		power Estimate
		rates Rates
	}
	run := func(threads int, seed uint64) (r results) {
		ctx, s := occam.WithThreads(t.Context(), threads), Simulation{Runs: 3001, Seed: seed}
		r.power, _ = s.Power(ctx, shifted(0), shifted(2), Both)
		r.rates, _ = s.Rates(ctx, zTests(5, 5, 0.5), adjust.BH.Adjust)
		return r
	}
	if want := run(1, 1); run(2, 1) != want || run(8, 1) != want || run(1, 2) == want {
		t.Error("the results depend on the threads, or not on the seed")
	}
}

func TestSimulationRefuses(t *testing.T) {
	ctx, s := t.Context(), Simulation{Runs: 1000}
	stopped, stop := context.WithCancel(ctx)
	stop()
	errorOf := func(_ any, err error) error { return err }
	for want, err := range map[string]error{
		"Runs is 1,":                     errorOf(Simulation{Runs: 1}.Rejections(ctx, shifted(0))),
		"needs at least 400":             errorOf(Simulation{Runs: 100}.Power(ctx, shifted(0), shifted(1), Both)),
		"alternative: run 1: the draw":   errorOf(s.Power(ctx, shifted(0), shifted(math.NaN()), Both)),
		"must lie between 0 and 1":       errorOf(s.Rejections(ctx, shifted(0))),
		"at least one hypothesis":        errorOf(s.Rates(ctx, Family{}, nil)),
		"a p-value drawn is NaN":         errorOf(s.Rates(ctx, zTests(1, 1, math.NaN()), nil)),
		"returned 1 p-values for 2":      errorOf(s.Rates(ctx, zTests(1, 1, 0), func(p []float64) ([]float64, error) { return p[:1], nil })),
		"run 1: the correction has died": errorOf(s.Rates(ctx, zTests(1, 1, 0), func([]float64) ([]float64, error) { return nil, errors.New("the correction has died") })),
		"context canceled":               errorOf(s.Rejections(stopped, shifted(0))),
	} {
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
