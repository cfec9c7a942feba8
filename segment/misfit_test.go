package segment

import (
	"strings"
	"testing"
)

func TestSaysWhenSegmentsOnlyPatchSkewedNoise(t *testing.T) {
	skewed, apart := newWorld(1, 1), newWorld(2, 1)
	skewed.add(600, "", func(x []float64) float64 { return 2*x[0] + skewed.ExpFloat64() })
	if answer := skewed.fit(t, Multimodel{MaxK: 3}).answer(); !strings.Contains(answer, "skewed noise") {
		t.Error(answer)
	}
	apart.add(200, "", apart.line(0, 2, 1)).add(200, "", apart.line(5, 2, 1))
	if fit := apart.fit(t, Multimodel{MaxK: 2}); len(fit.Segments) != 2 || len(fit.Warnings) > 0 {
		t.Error(fit.answer(), fit.Warnings)
	}
}

func TestWarnsOfASlipThatIsNotSampled(t *testing.T) {
	w := newWorld(3, 1)
	w.add(60_000, "", w.line(0, 1, 1))
	if fit := w.fit(t, Multimodel{MaxK: 1}); len(fit.Warnings) > 0 {
		t.Error(fit.Warnings)
	}
	w.y[7] = 999_999
	if fit := w.fit(t, Multimodel{MaxK: 1}); !warns(fit.Warnings, misfitCode) || !strings.Contains(fit.Warnings[0].Message, "60,000 rows") {
		t.Error(fit.Warnings)
	}
}
