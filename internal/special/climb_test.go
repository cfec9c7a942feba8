package special

import (
	"math"
	"testing"
)

func TestClimb(t *testing.T) {
	for name, c := range map[string]struct {
		f    func(float64) float64
		want float64
	}{
		"parabola":  {func(x float64) float64 { return -(x - 7) * (x - 7) }, 7},
		"lopsided":  {func(x float64) float64 { return 0.01*x - math.Exp(x) }, math.Log(0.01)},
		"corner":    {func(x float64) float64 { return min(x-0.3, 30*(0.3-x)) }, 0.3},
		"cliff":     {func(x float64) float64 { return x + math.Log(max(0, 2.5-x)) }, 1.5},
		"near end":  {func(x float64) float64 { return -math.Cosh(x - 19.5) }, 19.5},
		"upper end": {func(x float64) float64 { return x }, 20},
		"lower end": {func(x float64) float64 { return -x }, -20},
		"flat":      {func(float64) float64 { return 1 }, 0},
	} {
		calls := 0
		at, value := Climb(func(x float64) float64 { calls++; return c.f(x) }, 0, 1, -20, 20, 1e-4)
		if math.Abs(at-c.want) > 2e-4 || value != c.f(at) || calls > 45 {
			t.Errorf("%s: %v at %v after %d calls, want the peak at %v", name, value, at, calls, c.want)
		}
	}
}
