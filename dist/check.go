package dist

import (
	"math"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/phrase"
)

// Evidence only compares, so the best family is also held against the data.
const (
	// A family that is right has a Kolmogorov distance above these, over √n, about
	// one time in a thousand. Each parameter that is fitted brings it closer.
	unfittedLimit, fittedLimit, twiceFittedLimit = 1.95, 1.6, 1.3
	// surprise is the chance below which the least or greatest value is an outlier.
	surprise = 1e-4
)

func (f *Fit) check() {
	best, s := f.ranked[0], f.stats
	limit := fittedLimit
	if len(best.Parameters) >= 2 && !f.whole() {
		limit = twiceFittedLimit
	} else if len(best.Parameters) == 0 || s.prior != nil {
		limit = unfittedLimit
	}
	if f.gap == nil {
		f.gap = f.widestGap(best.posterior.Typical)
	}
	if f.gap.width() > limit/math.Sqrt(min(float64(len(f.values)), s.summary.Count())) {
		f.fitsBadly = true
		f.warn("poor-fit", "Even the best family, %s, fits badly: %.0f%% of the values are at most %.10g, where it expects %.0f%%. "+
			"The column may mix groups, or be cut off or heaped; --report draws it.", best.Name, 100*f.gap.Observed, f.gap.At, 100*f.gap.Expected)
	}
	low, high := s.summary.Range()
	for i, x := range []float64{low, high} {
		if tail := exactly(f.predictive.of, x, f.whole()); math.Exp(tail[below+i])*s.summary.Count() < surprise {
			f.fitsBadly = true
			f.warn("outliers", "The value %.10g is further %s than the fit expects of any of %s. Check it; predict scores every row.",
				x, []string{"down", "up"}[i], phrase.Count(f.Rows, "row"))
		}
	}
}

// A gap is a value, and the shares of a sample and of a distribution that are at most that.
type gap struct {
	At       float64 `json:"at"`
	Observed float64 `json:"observed"`
	Expected float64 `json:"expected"`
}

func (g gap) width() float64 { return math.Abs(g.Observed - g.Expected) }

// widestGap returns where the sample's distribution function is furthest from d's.
func (f *Fit) widestGap(d family.Distribution) *gap {
	n, widest := float64(len(f.values)), new(gap)
	compare := func(x float64, count int) {
		lower, _ := d.LogTails(x)
		if here := (gap{x, float64(count) / n, math.Exp(lower)}); here.width() > widest.width() {
			*widest = here
		}
	}
	for i, x := range f.values {
		before := math.Nextafter(x, math.Inf(-1))
		if f.whole() {
			before = x - 1
		}
		if i == 0 || f.values[i-1] != x {
			compare(before, i)
		}
		if i == len(f.values)-1 || f.values[i+1] != x {
			compare(x, i+1)
		}
	}
	return widest
}
