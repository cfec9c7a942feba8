package segment

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// linearGroups keep the moments of each group's columns and target.
type linearGroups struct {
	*problem
	moments []*family.Moments
}

func (g *linearGroups) add(r rows, ends []int32) func(int, []int) {
	// Fewer rows than this are quicker added one by one.
	const many = 16
	parts, blocks, from := make([]*family.Moments, len(ends)), make([]family.Block, g.size()), int32(0)
	for code, end := range ends {
		if end-from >= many {
			for j := range blocks {
				blocks[j].Values = r.column(j)[from:end]
			}
			parts[code] = family.MomentsOf(int(end-from), blocks...)
		}
		from = end
	}
	return func(_ int, groups []int) {
		values, row := make([]float64, g.size()), 0
		for code, end := range ends {
			for groups[code] >= len(g.moments) {
				g.moments = append(g.moments, new(family.Moments))
			}
			own := g.moments[groups[code]]
			if parts[code] != nil {
				own.Merge(parts[code])
				row = int(end)
			}
			for ; row < int(end); row++ {
				r.at(row, values)
				values[len(values)-1] = r.y[row]
				own.Add(values...)
			}
		}
	}
}

func (g *linearGroups) start(ctx context.Context, groupOf []int, groups int) ([]*pool, error) {
	pools := make([]*pool, groups)
	for i, moments := range g.moments {
		if at := groupOf[i]; pools[at] == nil {
			pools[at] = &pool{groups: []int{at}, moments: moments}
		} else {
			pools[at].moments.Merge(moments)
		}
	}
	return pools, parallel.For(ctx, groups, func(_, i int) { pools[i].leastSquares() })
}

func (g *linearGroups) join(_ context.Context, pools ...*pool) (*pool, error) {
	all := union(pools)
	all.moments = new(family.Moments)
	for _, one := range pools {
		all.moments.Merge(one.moments)
	}
	all.leastSquares()
	return all, nil
}

func (g *linearGroups) testable(p *pool) bool { return p.DF >= 1 }

func (g *linearGroups) means(p *pool) []float64 {
	return append(slices.Clone(p.Centre), p.Beta[len(p.Centre)])
}

func (g *linearGroups) logLikelihood(group, of *pool) float64 {
	squares, variance := group.departure(of)
	return -(group.rows*math.Log(variance) + squares/variance) / 2
}

func (g *linearGroups) misfit(group, of *pool) float64 {
	squares, variance := group.departure(of)
	return special.FLogSurvival(squares/variance/group.rows, group.rows, of.DF)
}

// departure returns the sum of p's squared residuals from another pool's law, and the variance that the law expects of each.
func (p *pool) departure(of *pool) (squares, variance float64) {
	last := len(p.Centre)
	x := append(make([]float64, 0, last+1), p.Centre...)[:last+1]
	mean, doubt, _ := of.at(x)
	for j := range last {
		doubt += simd.Dot(p.scatter.Row(j)[:last], of.Covariance.Row(j)) / p.rows
	}
	copy(x, of.Beta)
	x[last], mean = -1, mean-p.Beta[last]
	return max(0, p.scatter.Quadratic(x)) + p.rows*mean*mean, of.Noise + doubt
}

// leastSquares fits the last of the moments' columns to the others. DF is 0 if no row is left over for the noise.
func (p *pool) leastSquares() {
	m := p.moments
	last, n := m.Dim()-1, m.Count()
	scatter := linalg.Matrix{Rows: last + 1, Columns: last + 1, Data: m.Scatter()}
	p.rows, p.scatter = n, scatter
	swept, scales := scatter.Clone(), m.Squares()
	for j, square := range scales {
		if square > 0 {
			scales[j] = 1 / math.Sqrt(square)
		}
	}
	rescale := func() {
		for j, scale := range scales {
			simd.Mul(swept.Row(j), swept.Row(j), scales)
			simd.Scale(swept.Row(j), swept.Row(j), scale)
		}
	}
	rescale()
	aliased := swept.Sweep(0, last, linalg.Aliased)
	for _, a := range aliased {
		direction := make([]float64, last)
		for j := range a {
			if weight := swept.At(a, j); math.Abs(weight) > 1e-8 && !slices.Contains(aliased, j) {
				direction[j] = -weight * scales[j] / scales[a]
			}
		}
		direction[a] = 1
		p.Blind = append(p.Blind, direction)
	}
	for _, a := range aliased {
		scales[a] = 0
	}
	total, unexplained := scatter.At(last, last), swept.At(last, last)
	p.DF = n - float64(last+1-len(aliased))
	// A target that is constant in the group has no scale but the table's.
	p.Noise, p.Exact = (max(unexplained, leastNoise)*total+n*leastNoise*leastNoise)/max(1, p.DF), unexplained <= leastNoise
	rescale()
	p.Beta, p.Centre = make([]float64, last+1), make([]float64, last)
	p.Covariance, p.information = linalg.New(last+1, last+1), linalg.New(last+1, last+1)
	for j := range last {
		p.Centre[j], p.Beta[j] = m.Mean(j), swept.At(last, j)*total
		simd.Scale(p.Covariance.Row(j)[:last], swept.Row(j), -p.Noise)
		simd.Scale(p.information.Row(j)[:last], scatter.Row(j), 1/p.Noise)
	}
	p.Beta[last], p.Covariance.Row(last)[last], p.information.Row(last)[last] = m.Mean(last), p.Noise/n, n/p.Noise
}
