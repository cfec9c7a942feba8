package special

import (
	"math"
	"testing"
)

func TestNoncentralTWithoutShiftIsStudents(t *testing.T) {
	for _, df := range []float64{1, 2, 7.5, 100, 1e4, 1e9} {
		for _, x := range []float64{1e-8, 0.5, 1.41, 1.42, 4, 14, 15, 36, 1e3, 1e100} {
			if got, want := NoncentralTSurvival(x, df, 0), math.Exp(TLogSurvival(x, df)); want > 1e-300 && !(math.Abs(got-want) <= 1e-9*want) {
				t.Errorf("t %v, df %v: got %v, want %v", x, df, got, want)
			}
		}
	}
}

// With two degrees S² is exponential, and P(|T| ≤ t) = t/√(t²+2)·exp(−shift²/(t²+2)).
func TestNoncentralTWithTwoDegrees(t *testing.T) {
	for _, x := range []float64{0.01, 1.99, 2.01, 30, 1e4, 1e15, 1e60} {
		for _, shift := range []float64{0.01, 1, 8, 38, 50, x / 3, 2 * x, 1e9} {
			got := NoncentralTSurvival(x, 2, shift) + NoncentralTSurvival(x, 2, -shift)
			if want := -math.Expm1(-math.Log1p(2/(x*x))/2 - shift*shift/(x*x+2)); !(math.Abs(got-want) <= 1e-10*want) {
				t.Errorf("t %v, shift %v: got %v, want %v", x, shift, got, want)
			}
		}
	}
}

func TestLogMeanOverGamma(t *testing.T) {
	for _, shape := range []float64{0.5, 3, 1e4, 1e12} {
		got := LogMeanOverGamma(shape, func(ratio float64) float64 { return -5 * ratio })
		if want := -shape * math.Log1p(5/shape); !(math.Abs(got-want) < 1e-10) {
			t.Errorf("shape %v: got %v, want %v", shape, got, want)
		}
	}
}
