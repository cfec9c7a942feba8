package changes

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A view is a series as some models see it: on one scale, and perhaps without its outliers or with shocks.
type view struct {
	n int
	// kept are the rows that are no outliers, or nil for all; the rest of the fields count only those.
	kept []int
	// logOutliers is the log probability of which rows are outliers or shocks, and of the outliers' values.
	logOutliers float64

	// z is the cells' middles, from their median, in units of the farthest; rounding is their variance.
	z, rounding []float64
	logWidths   float64
	// The jitter is half the mean square of z's steps, in a quiet stretch and in a usual one.
	quietJitter, usualJitter float64
	// prewhitened is the AR(1) coefficient of the series, if z holds its innovations.
	prewhitened float64
	// shocks are the rows whose step from the one before is an outlier, unless they start a segment.
	// logShock is each row's log density as a shock, or 0.
	shocks   []int
	logShock []float64

	counts              []float64
	mean, logFactorials float64
}

// newView standardises the cells of the kept rows.
func newView(c cells, kept []int) *view {
	v := &view{kept: kept}
	z, widths := v.pick(c.middles), v.pick(c.widths)
	v.n, v.z, v.rounding = len(z), z, widths
	centre := roughQuantile(z, 0.5)
	reach := max(simd.Max(z)-centre, centre-simd.Min(z), simd.Max(widths))
	simd.Affine(z, z, centre, 1/reach, 0)
	simd.Scale(widths, widths, 1/reach)
	logs := make([]float64, v.n)
	simd.Log(logs, widths)
	v.logWidths = simd.Sum(logs)
	simd.Mul(v.rounding, widths, widths)
	simd.Scale(v.rounding, v.rounding, 1.0/12)

	v.measureJitter()
	return v
}

func (v *view) measureJitter() {
	squares := make([]float64, v.n-1)
	simd.Sub(squares, v.z[1:], v.z)
	simd.Mul(squares, squares, squares)
	simd.AddScaled(squares, v.rounding[1:], squares, 0.5)
	jitters, most := make([]float64, max(len(squares)/16, 1)), math.Inf(1)
	if len(jitters) < 4 { // too few blocks for one to be free of changes
		most = 25 * roughQuantile(squares, 0.5)
	}
	length := float64(len(squares)) / float64(len(jitters))
	for i := range jitters {
		block := squares[int(float64(i)*length):min(int(float64(i+1)*length), len(squares))]
		for _, square := range block {
			jitters[i] += min(square, most) / float64(len(block))
		}
	}
	// Below the floor, rounding would swamp a segment's sum of squares.
	floor := 1e-14 * float64(v.n)
	v.quietJitter, v.usualJitter = max(quantile(jitters, 0.25), floor), max(quantile(jitters, 0.5), floor)
}

// setCounts gives the view its whole numbers.
func (v *view) setCounts(values []float64) {
	v.counts = v.pick(values)
	v.mean = max(simd.Sum(v.counts), 0.5) / float64(v.n)
	for _, y := range v.counts {
		v.logFactorials += special.LogGamma(y + 1)
	}
}

// row returns the series' row for one of the view's.
func (v *view) row(i int) int {
	if v.kept == nil {
		return i
	}
	return v.kept[i]
}

// bounds returns the view's bounds of the segments that start at these rows of the series.
func (v *view) bounds(starts []int) []int {
	bounds := []int{0}
	for _, start := range starts {
		if v.kept != nil {
			start, _ = slices.BinarySearch(v.kept, start)
		}
		bounds = append(bounds, start)
	}
	return slices.Compact(append(bounds, v.n))
}

// starts is the inverse of bounds.
func (v *view) starts(bounds []int) (starts []int) {
	for _, bound := range bounds[1 : len(bounds)-1] {
		starts = append(starts, v.row(bound))
	}
	return starts
}

// pick copies the values of the view's rows.
func (v *view) pick(values []float64) []float64 {
	if v.kept == nil {
		return slices.Clone(values)
	}
	return index.Pick(values, v.kept)
}

// quantile sorts its values.
func quantile(values []float64, p float64) float64 {
	slices.Sort(values)
	at := p * float64(len(values)-1)
	return (values[int(at)] + values[int(math.Ceil(at))]) / 2
}

// roughQuantile reads at most a few thousand evenly spaced values, and leaves them as they are.
func roughQuantile(values []float64, p float64) float64 {
	var sample []float64
	for i := 0; i < len(values); i += len(values)/4096 | 1 {
		sample = append(sample, values[i])
	}
	return quantile(sample, p)
}
