package special

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"testing"
)

type gammaRow struct{ A, B, X, Lower, Upper, Digamma, Trigamma, Excess float64 }

func gammaRows(t *testing.T, table string) []gammaRow {
	var tables map[string][]gammaRow
	text, err := os.ReadFile("testdata/gamma.json")
	if err = cmp.Or(err, json.Unmarshal(text, &tables)); err != nil || len(tables[table]) == 0 {
		t.Fatal("no reference values: ", err)
	}
	return tables[table]
}

func TestIncompleteGammaAgainstMpmath(t *testing.T) {
	for _, row := range gammaRows(t, "gamma") {
		lower, upper := LogIncompleteGamma(row.A, row.X)
		if !within(lower, row.Lower, 1e-12) || !within(upper, row.Upper, 1e-12) {
			t.Errorf("%+v: got %v and %v", row, lower, upper)
		}
		if row.Lower > -600 && row.Upper > -5 {
			if got := GammaQuantile(math.Exp(row.Lower), row.A); !within(got/row.X, 1, 1e-11) {
				t.Errorf("quantile %+v: got %v", row, got)
			}
		}
	}
}

func TestBetaQuantileAgainstMpmath(t *testing.T) {
	for _, row := range gammaRows(t, "beta") {
		if -600 < row.Lower && row.Lower < -0.01 {
			if got := BetaQuantile(math.Exp(row.Lower), row.A, row.B); !within(got/row.X, 1, 1e-11) {
				t.Errorf("%+v: got %v", row, got)
			}
		}
	}
	if low, high := BetaQuantile(0, 2, 3), BetaQuantile(1, 2, 3); low != 0 || high != 1 {
		t.Errorf("the ends are %v and %v", low, high)
	}
}

func TestSaddlepointMeetsTheContinuedFraction(t *testing.T) {
	for _, shapes := range [][2]float64{{1.1e6, 1.1e6}, {1.1e6, 5e9}, {3e7, 2e6}} {
		a, b := shapes[0], shapes[1]
		for _, z := range []float64{-7.9, -1, -2e-4, 0, 0.3, 3} {
			x := (a + z*math.Sqrt(a*b/(a+b))) / (a + b)
			got, _ := LogBetaTails(a, b, math.Log(x), math.Log1p(-x))
			if want := LogIncompleteBeta(a, b, math.Log(x), math.Log1p(-x)); !within(got, want, 1e-8) {
				t.Errorf("Beta(%v, %v) at %v sd: got %v, want %v", a, b, z, got, want)
			}
		}
	}
}

func TestPolygammaAgainstMpmath(t *testing.T) {
	for _, row := range gammaRows(t, "derivatives") {
		if !within(Digamma(row.X), row.Digamma, 1e-14) || !within(Trigamma(row.X)/row.Trigamma, 1, 1e-14) ||
			!within(TrigammaExcess(row.X)/row.Excess, 1, 1e-14) {
			t.Errorf("%+v: got %v, %v and %v", row, Digamma(row.X), Trigamma(row.X), TrigammaExcess(row.X))
		}
	}
}

func TestSolve(t *testing.T) {
	calls := 0
	cube := func(x float64) float64 { calls++; return x*x*x - 2 }
	if got := Solve(cube, 0, 10); !within(got, math.Cbrt(2), 1e-15) || calls > 16 {
		t.Errorf("got %v in %d calls", got, calls)
	}
	if got := Solve(math.Log, 0, 1e300); !within(got, 1, 1e-15) {
		t.Errorf("from an infinite end: got %v", got)
	}
	if got := Solve(func(x float64) float64 { return math.Copysign(1, x-0.3) }, 1, -1); !within(got, 0.3, 1e-15) {
		t.Errorf("at a step: got %v", got)
	}
	if got := Solve(cube, 2, 3); !math.IsNaN(got) {
		t.Errorf("without a root: got %v", got)
	}
	if got := SolveRising(cube, -1e6, 1e-3); !within(got, math.Cbrt(2), 1e-15) {
		t.Errorf("from afar: got %v", got)
	}
	if got := SolveRising(func(x float64) float64 { return math.Tanh(x) - 2 }, 0, 1); !math.IsInf(got, 1) {
		t.Errorf("never reached: got %v", got)
	}
}
