package special

import (
	"math"
	"testing"
)

func TestIncompleteBetaKeepsItsDigitsAtHugeCounts(t *testing.T) {
	for _, a := range []float64{29, 30, 1e3, 1e6, 1e9, 1e12} {
		// By symmetry I½(a, a) = ½.
		if got := LogIncompleteBeta(a, a, -math.Ln2, -math.Ln2); math.Abs(got+math.Ln2) > 1e-9 {
			t.Errorf("ln I½(%g, %g) is %v, want −ln 2", a, a, got)
		}
		// Student's t on 2a degrees is √(2a)·(x−½)/√(x(1−x)) for x ~ Beta(a, a).
		for _, z := range []float64{0.5, 3, 7} {
			x := 0.5 - z/math.Sqrt(8*a)
			want := TLogSurvival(math.Sqrt(2*a)*(0.5-x)/math.Sqrt(x*(1-x)), 2*a)
			if got := LogIncompleteBeta(a, a, math.Log(x), math.Log1p(-x)); math.Abs(got-want) > 1e-8 {
				t.Errorf("ln I(%g, %g) at %v is %v, want %v", a, a, x, got, want)
			}
		}
	}
}
