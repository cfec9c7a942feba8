package hypothesis

import (
	"fmt"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// An Allocation compares the sizes of the groups with the intended ratio.
type Allocation struct {
	Groups []string
	// Sizes count observations or units, with or without a value.
	Sizes []float64
	// Intended are shares, which sum to 1.
	Intended []float64
	// PValue is exact for two groups, and from χ² for more.
	PValue float64
}

// Broken reports whether the sizes are too far from the ratio for chance. The
// bar is strict, since a false alarm discredits a whole experiment.
func (a *Allocation) Broken() bool { return a != nil && a.PValue < 0.001 }

func (f *Fit) checkSplit(s *study) error {
	if len(s.Split) == 0 {
		return nil
	}
	if len(s.Split) != len(s.groups) {
		return occam.BadSetting("--split has %s, but %q has the %d groups %s; give one for each, in that order",
			phrase.Count(len(s.Split), "part"), s.By, len(s.groups), phrase.And(phrase.Quoted(s.groups)))
	}
	a := &Allocation{Groups: s.groups, Sizes: make([]float64, len(s.groups)), Intended: make([]float64, len(s.groups))}
	for id, size := range s.sizes {
		if size > 0 {
			a.Sizes[s.groupOf[id]] += size
		}
	}
	n, parts := simd.Sum(a.Sizes), simd.Sum(s.Split)
	if n > maxCount {
		return errTooMany
	}
	var statistic float64
	var sizes []string
	for i, size := range a.Sizes {
		a.Intended[i] = s.Split[i] / parts
		statistic += square(size-n*a.Intended[i]) / (n * a.Intended[i])
		sizes = append(sizes, fmt.Sprintf("%.80q has %s for an expected %s", a.Groups[i], phrase.Whole(int64(size)), phrase.Whole(int64(n*a.Intended[i]+0.5))))
	}
	if a.PValue = chiSquareTail(statistic, float64(len(a.Sizes)-1)); len(a.Sizes) == 2 && a.Intended[0] < 1 {
		a.PValue = binomial(n, a.Intended[0]).pValue(a.Sizes[0], TwoSided)
	}
	if f.Allocation = a; a.Broken() {
		f.Warnings = append(f.Warnings, occam.Warn("split", "Sample ratio mismatch: the groups' sizes do not fit --split (%s): %s. "+
			"Find the fault in the assignment or the logging before trusting any comparison.", spellP(a.PValue), phrase.And(sizes)))
	}
	return nil
}

func (a *Allocation) table() occam.Table {
	t := occam.Table{Name: "split", Title: "Allocation", Columns: []string{"name", "n", "share", "intended"}}
	for i, size := range a.Sizes {
		t.Rows = append(t.Rows, []any{a.Groups[i], int64(size), size / simd.Sum(a.Sizes), a.Intended[i]})
	}
	return t
}
