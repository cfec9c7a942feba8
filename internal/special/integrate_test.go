package special

import (
	"math"
	"testing"
)

func TestIntegrateAdaptsToKinksAndJumps(t *testing.T) {
	f := func(dst []float64, u float64) {
		dst[0], dst[1], dst[2], dst[3] = math.Exp(u), 1e-200*math.Abs(u-0.3), math.Copysign(1, u-0.9999), 0
	}
	sums := []Integral{{Value: 1, Size: 1}, {}, {}, {}}
	Integrate(sums, []Panel{{f, 0, 0.5}, {f, 0.5, 1}}, 1e-11)
	for i, want := range []float64{math.E, 0.29e-200, -0.9998, 0} {
		if got := sums[i]; !(math.Abs(got.Value-want) <= 1e-10*math.Abs(want) && got.Doubt() <= 1e-11) {
			t.Errorf("integral %d is %+v, not %v", i, got, want)
		}
	}
}

func TestIntegrateDoubtsWhatDiverges(t *testing.T) {
	sums := make([]Integral, 1)
	Integrate(sums, []Panel{{func(dst []float64, u float64) { dst[0] = 1 / (u + 1e-300) }, 0, 1}}, 1e-10)
	if !(sums[0].Doubt() > 1e-3) {
		t.Errorf("1/u integrates to %+v", sums[0])
	}
}
