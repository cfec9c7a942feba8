package changes

import (
	"cmp"
	"fmt"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// residuals pool the segments' correlations with time, since a trend cut into steps slopes
// the same way in each, and the third and fourth moments of their standardised values.
type residuals struct{ rows, slopes, cubes, fourths float64 }

func (r *residuals) add(segment []float64) {
	n, squares := float64(len(segment)), simd.Dot(segment, segment)
	if squares == 0 {
		return
	}
	r.rows += n
	for i, v := range segment {
		z := v / math.Sqrt(squares/n)
		r.slopes += z * (float64(i) - (n-1)/2) / math.Sqrt((n*n-1)/12)
		r.cubes, r.fourths = r.cubes+z*z*z, r.fourths+z*z*z*z
	}
}

func (r residuals) drift() bool { return math.Abs(r.slopes) > max(4*math.Sqrt(r.rows), 0.25*r.rows) }

// wild reports a skewness or an excess kurtosis that matters, and is 4 standard errors from 0.
func (r residuals) wild() bool {
	return math.Abs(r.cubes/r.rows) > max(0.5, 4*math.Sqrt(6/r.rows)) || r.fourths/r.rows-3 > max(1, 4*math.Sqrt(24/r.rows))
}

// fewRows is the length below which the priors show in the probability of a change.
const fewRows = 40

// doubts gives a warning for each kind of trouble, naming the series that have it.
func (f *Fit) doubts() (warnings []occam.Warning) {
	for _, trouble := range []struct {
		code, message string
		has           func(*Series) bool
	}{
		{"drift", "The values of %s rise or fall gradually, which is not a step: a trend shows as no change or as a staircase. " +
			"To find where a trend bends, give the differences between rows.", func(s *Series) bool { return s.Drifts }},
		{"wild-noise", "The noise of %s is skewed or has heavy tails, so the exact row of a change is less sure than stated.",
			func(s *Series) bool { return s.wild }},
		{"short", fmt.Sprintf("With fewer than %d values of %%s, steps are hard to tell from noise, and their probability rests partly on the priors.", fewRows),
			func(s *Series) bool {
				return len(s.Values) < fewRows && s.Model != constantModel && s.Model != noiselessModel
			}},
	} {
		var names []string
		for _, s := range f.Series {
			if trouble.has(s) {
				names = append(names, cmp.Or(s.Name, f.settings.Value))
			}
		}
		if len(names) > 0 {
			warnings = append(warnings, occam.Warn(trouble.code, trouble.message, few(phrase.Quoted(names))))
		}
	}
	return warnings
}
