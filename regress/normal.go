package regress

import (
	"maps"
	"math"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A normal is the mean and covariance of the slopes of some columns; those of the others are 0.
// Outside the gaussian family it ends with the intercept, in the response's place.
type normal struct {
	Columns    []int         `json:"columns"`
	Mean       []float64     `json:"mean"`
	Covariance linalg.Matrix `json:"covariance"`
	// If there is a Basis B, the covariance is Diagonal·I + B·Covariance·Bᵀ.
	Basis    linalg.Matrix `json:"basis,omitzero"`
	Diagonal float64       `json:"diagonal,omitzero"`
	// For the design's anchor a: its mean, its variance, and its covariance with each slope.
	anchorMean, anchorVariance float64
	withAnchor                 []float64
}

// scratch is the memory that one goroutine needs to evaluate a posterior.
type scratch struct {
	own       family.Combination
	projected []float64
	parts     []family.TPart
}

// anchor prepares for rows that are centred only once the anchor is subtracted.
func (n *normal) anchor(anchor []float64) {
	if anchor == nil {
		return
	}
	a := make([]float64, len(n.Columns))
	for i, j := range n.Columns {
		a[i] = anchor[j]
	}
	n.withAnchor = make([]float64, len(a))
	if n.Basis.Data == nil {
		n.Covariance.AddRows(n.withAnchor, a)
	} else {
		projected, spread := make([]float64, n.Basis.Columns), make([]float64, n.Basis.Columns)
		n.Basis.AddRows(projected, a)
		n.Covariance.AddRows(spread, projected)
		for i := range a {
			n.withAnchor[i] = n.Diagonal*a[i] + simd.Dot(spread, n.Basis.Row(i))
		}
	}
	n.anchorMean, n.anchorVariance = simd.Dot(a, n.Mean), simd.Dot(a, n.withAnchor)
}

// along returns the mean and variance of a combination of slopes, less the
// anchor if it is a row. Its columns, like the normal's, must be in order.
func (n *normal) along(x *family.Combination, isRow bool, s *scratch) (mean, variance float64) {
	k := len(n.Columns)
	if len(x.Columns) > 0 && (k == 0 || n.Columns[k-1] != k-1 || x.Columns[len(x.Columns)-1] >= k) {
		s.own.Columns, s.own.Weights = s.own.Columns[:0], s.own.Weights[:0]
		for i, j := range x.Columns {
			if at, ok := slices.BinarySearch(n.Columns, j); ok {
				s.own.Add(at, x.Weights[i])
			}
		}
		x = &s.own
	}
	mean = x.Dot(n.Mean)
	switch {
	case n.Basis.Data != nil:
		s.projected = append(s.projected[:0], make([]float64, n.Basis.Columns)...)
		for i, at := range x.Columns {
			simd.AddScaled(s.projected, s.projected, n.Basis.Row(at), x.Weights[i])
		}
		variance = n.Diagonal*simd.Dot(x.Weights, x.Weights) + n.Covariance.Quadratic(s.projected)
	case len(x.Columns) == k:
		variance = n.Covariance.Quadratic(x.Weights)
	default:
		for i, at := range x.Columns {
			variance += x.Weights[i] * x.Dot(n.Covariance.Row(at))
		}
	}
	if isRow && n.withAnchor != nil {
		mean, variance = mean-n.anchorMean, variance-2*x.Dot(n.withAnchor)+n.anchorVariance
	}
	return mean, max(0, variance)
}

// An average is the posterior moments of the slopes, and the mean of σ², over some subsets.
type average struct {
	normal
	Noise  float64 `json:"noise"`
	weight float64
}

// A pool merges averages, a few at a time.
type pool struct{ parts []*average }

func (p *pool) add(part *average) {
	if part == nil || !(part.weight > 0) {
		return
	}
	if p.parts = append(p.parts, part); len(p.parts) == 16 {
		p.parts = []*average{p.total()}
	}
}

// total returns the average of the parts, with its columns in order, or nil if there are none.
func (p *pool) total() *average {
	if len(p.parts) == 0 {
		return nil
	}
	all, place := new(average), map[int]int{}
	for _, part := range p.parts {
		all.weight += part.weight
		for _, j := range part.Columns {
			place[j] = 0
		}
	}
	all.Columns = slices.Sorted(maps.Keys(place))
	for i, j := range all.Columns {
		place[j] = i
	}
	// The covariance is that of the parts' means, plus the mean of their covariances.
	k := len(all.Columns)
	means, places := linalg.New(len(p.parts), k), make([][]int, len(p.parts))
	all.Mean = make([]float64, k)
	for n, part := range p.parts {
		for i, j := range part.Columns {
			places[n], means.Row(n)[place[j]] = append(places[n], place[j]), part.Mean[i]
		}
		simd.AddScaled(all.Mean, all.Mean, means.Row(n), part.weight/all.weight)
		all.Noise += part.Noise * part.weight / all.weight
	}
	for n, part := range p.parts {
		simd.Sub(means.Row(n), means.Row(n), all.Mean)
		simd.Scale(means.Row(n), means.Row(n), math.Sqrt(part.weight/all.weight))
	}
	all.Covariance = means.Transposed().Gram()
	for n, part := range p.parts {
		share := part.weight / all.weight
		for i, a := range places[n] {
			from, to := part.Covariance.Row(i), all.Covariance.Row(a)
			for j, b := range places[n] {
				to[b] += share * from[j]
			}
		}
	}
	return all
}
