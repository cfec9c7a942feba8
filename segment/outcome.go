package segment

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// An outcome is one row's predictive distribution, in standard units. One goroutine may use it.
type outcome struct {
	*Fit
	tail float64 // the probability beyond each end of an interval
	// reaches are the segments' quantiles of t at that tail, once they are needed.
	reaches []float64
	shares  []share
	// scratch and answer are reused from row to row.
	scratch, answer []float64
}

// A share is the part in a prediction of a segment, or of a lump of its noise: its weight,
// the mean and variance of its law there, and its noise. The segment has the weight whole.
type share struct {
	segment                              int
	whole, weight, mean, variance, noise float64
}

func (f *Fit) newOutcome(level float64) *outcome {
	return &outcome{Fit: f, tail: (1 - level) / 2, reaches: make([]float64, len(f.Segments))}
}

// weights sets the gate's probability of each expert at x.
func (f *Fit) weights(dst, x []float64) []float64 {
	dst = dst[:0]
	for i := range f.found.Segments {
		dst = append(dst, simd.Dot(x, f.found.Segments[i].Odds))
	}
	simd.Affine(dst, dst, simd.Max(dst), 1, 0)
	simd.Exp(dst, dst)
	simd.Scale(dst, dst, 1/simd.Sum(dst))
	return dst
}

// mix predicts by all experts, or else says why it cannot.
func (o *outcome) mix(x []float64) (cause string) {
	o.shares, o.answer = o.shares[:0], o.weights(o.answer, x)
	for segment, weight := range o.answer {
		if !(weight < 1e-14) {
			cause = cmp.Or(cause, o.add(x, segment, weight))
		}
	}
	return cause
}

// single predicts by one segment.
func (o *outcome) single(x []float64, segment int) (cause string) {
	o.shares = o.shares[:0]
	return o.add(x, segment, 1)
}

func (o *outcome) add(x []float64, segment int, weight float64) (cause string) {
	o.scratch = append(o.scratch[:0], x...)
	l := &o.found.Segments[segment].law
	mean, variance, known := l.at(o.scratch)
	if l.Lumps == nil {
		o.shares = append(o.shares, share{segment, weight, weight, mean, variance, l.Noise})
	}
	for _, lump := range l.Lumps {
		o.shares = append(o.shares, share{segment, weight, weight * lump.Share, mean + lump.Shift, variance, lump.Noise})
	}
	if !known {
		return "its segment has seen no row like it"
	} else if !(weight+mean*mean+variance < 1e200) {
		return "its values are too far from those fitted"
	}
	return ""
}

// values returns the numbers among the outputs.
func (o *outcome) values() []float64 {
	if o.problem.logistic() {
		var baseline, event float64
		for _, s := range o.shares {
			no, yes := special.LogisticMeans(s.mean, math.Sqrt(s.variance), &o.scratch)
			baseline, event = baseline+s.weight*no, event+s.weight*yes
		}
		o.answer = append(o.answer[:0], min(1, baseline), min(1, event))
	} else {
		offset, unit := o.problem.targetScale()
		mean, sd := o.moments()
		o.answer = append(o.answer[:0], offset+unit*mean, unit*sd, offset+unit*o.end(-1), offset+unit*o.end(1))
	}
	likeliest := slices.MaxFunc(o.shares, func(a, b share) int { return cmp.Compare(a.whole, b.whole) })
	o.answer = append(o.answer, float64(likeliest.segment+1), likeliest.whole)
	return o.answer
}

func (o *outcome) student(s share) family.StudentT {
	return family.StudentT{Centre: s.mean, Scale: math.Sqrt(s.variance + s.noise), DF: o.found.Segments[s.segment].predictiveDF()}
}

// moments gives an sd of NaN where so few rows were fitted that it is infinite.
func (o *outcome) moments() (mean, sd float64) {
	var variance float64
	for _, s := range o.shares {
		mean += s.weight * s.mean
	}
	for _, s := range o.shares {
		variance += s.weight * (o.student(s).Variance() + (s.mean-mean)*(s.mean-mean))
	}
	if math.IsInf(variance, 1) {
		return mean, math.NaN()
	}
	return mean, math.Sqrt(variance)
}

// end returns the lower end of the interval for a side of −1, and the upper for 1. It lies between the segments' own.
func (o *outcome) end(side float64) float64 {
	low, high := math.Inf(1), math.Inf(-1)
	for _, s := range o.shares {
		t := o.student(s)
		if o.reaches[s.segment] == 0 {
			o.reaches[s.segment] = -special.TQuantile(o.tail, t.DF)
		}
		own := t.Centre + side*t.Scale*o.reaches[s.segment]
		low, high = min(low, own), max(high, own)
	}
	if low == high {
		return low
	}
	tables := o.tables()
	excess := func(y float64) (beyond float64) {
		for _, s := range o.shares {
			t := o.student(s)
			cdf, _ := tables[s.segment].At(side * (t.Centre - y) / t.Scale)
			beyond += s.weight * cdf
		}
		return beyond - o.tail
	}
	if root := special.Solve(excess, low, high); !math.IsNaN(root) {
		return root
	}
	// The root is at an end, to within the tables' error.
	if math.Abs(excess(low)) < math.Abs(excess(high)) {
		return low
	}
	return high
}
