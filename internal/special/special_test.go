package special

import (
	"cmp"
	"encoding/json"
	"math"
	"os"
	"testing"
)

func within(got, want, relative float64) bool {
	return got == want || math.Abs(got-want) <= relative*max(1, math.Abs(want))
}

func TestStudentAgainstMpmath(t *testing.T) {
	var rows []struct {
		Df, T       float64
		LogDensity  float64 `json:"log_density"`
		LogSurvival float64 `json:"log_survival"`
	}
	text, err := os.ReadFile("testdata/reference.json")
	if err = cmp.Or(err, json.Unmarshal(text, &rows)); err != nil || len(rows) == 0 {
		t.Fatal("no reference values: ", err)
	}
	for _, row := range rows {
		df := cmp.Or(row.Df, math.Inf(1))
		if got := TLogDensity(row.T, df); !within(got, row.LogDensity, 1e-13) {
			t.Errorf("density %+v: got %v", row, got)
		}
		if got := TLogSurvival(row.T, df); !within(got, row.LogSurvival, 1e-13) {
			t.Errorf("survival %+v: got %v", row, got)
		}
		if p := math.Exp(row.LogSurvival); p > 1e-300 {
			if got := TQuantile(p, df); !within(got, -row.T, 1e-11) {
				t.Errorf("quantile %+v: got %v", row, got)
			}
		}
	}
}

func TestStudentAtTheEnds(t *testing.T) {
	inf := math.Inf(1)
	for _, df := range []float64{3, inf} {
		got := []float64{TLogSurvival(-inf, df), TLogSurvival(0, df), TLogSurvival(inf, df), TQuantile(0, df), TQuantile(0.5, df), TQuantile(1, df)}
		for i, want := range []float64{0, -math.Ln2, -inf, -inf, 0, inf} {
			if !within(got[i], want, 1e-15) {
				t.Errorf("df %v: got %v", df, got)
			}
		}
	}
}

func TestIncompleteBetaIsABinomialTail(t *testing.T) {
	const n, p = 400, 0.3
	var terms []float64
	for k := float64(n); k > 0; k-- {
		terms = append(terms, LogGamma(n+1)-LogGamma(k+1)-LogGamma(n-k+1)+k*math.Log(p)+(n-k)*math.Log(1-p))
		if got, want := LogIncompleteBeta(k, n-k+1, math.Log(p), math.Log(1-p)), LogSumExp(terms); !within(got, want, 1e-11) {
			t.Fatalf("P(X ≥ %v): got %v, want %v", k, got, want)
		}
	}
}

func TestTTable(t *testing.T) {
	for _, df := range []float64{2, 2.7, 12, 1e6, math.Inf(1)} {
		table := NewTTable(df)
		for u := -9.0; u < 9; u += 0.0037 {
			x := math.Sinh(u)
			cdf, density := table.At(x)
			if !within(cdf, math.Exp(TLogSurvival(-x, df)), 1e-9) || !within(density, math.Exp(TLogDensity(x, df)), 1e-6) {
				t.Fatalf("df %v at %v: got %v and %v", df, x, cdf, density)
			}
		}
	}
}

func pointwise(f func(float64) float64) func(dst, u []float64) {
	return func(dst, u []float64) {
		for i := range u {
			dst[i] = f(u[i])
		}
	}
}

func TestLogIntegralAdaptsToAPoorStart(t *testing.T) {
	var rule Rule
	for _, a := range []float64{0.2, 1, 50, 1e4} {
		// With x = eᵘ this is Γ(a), and x has mean a.
		got, ok := rule.LogIntegral(pointwise(func(u float64) float64 { return a*u - math.Exp(u) }), -3, 2)
		var mean float64
		for i, u := range rule.Nodes {
			mean += rule.Weights[i] * math.Exp(min(u, 700))
		}
		if !ok || !within(got, LogGamma(a), 1e-11) || !within(mean, a, 1e-9) {
			t.Errorf("Γ(%v): got %v with mean %v, converged %v", a, got, mean, ok)
		}
	}
}

func TestLogIntegralRefusesWhatDiverges(t *testing.T) {
	for name, f := range map[string]func(float64) float64{
		"flat": func(float64) float64 { return 0 }, "rising": func(u float64) float64 { return u }, "NaN": math.Log,
	} {
		if got, ok := new(Rule).LogIntegral(pointwise(f), 0, 1); ok {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
