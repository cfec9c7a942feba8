package cluster

import (
	"cmp"
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/simd"
)

// A start makes the mixture that a climb begins with, or nil if it cannot.
type start func(ctx context.Context, random *rand.Rand) []part

// given starts from a mixture as it is, whatever its form.
func given(parts []part) start {
	return func(context.Context, *rand.Rand) []part { return parts }
}

// whole returns the one part that describes all rows, with or without correlations.
func (x *data) whole(ctx context.Context, form Form) (part, error) {
	c := newClimber(plan{k: 1, form: form, method: EM}, x)
	round := part{Weight: 1, Mean: make([]float64, x.d), Covariance: slices.Repeat([]float64{1}, x.d), Shares: slices.Repeat([]float64{1}, x.allLevels)}
	err := c.startFrom(ctx, []part{round})
	c.unpack()
	p := c.parts[0]
	simd.Scale(p.Covariance, p.Covariance, 1/float64(x.n))
	c.kept.addIdentity(p.Covariance, 1e-6)
	x.smooth(p.Shares, levelPrior)
	p.Weight = 1
	return p, err
}

// towards returns a part moved some way to a row: its mean by a share of the
// way, or away if that is negative, and its levels by as much in log odds.
func (x *data) towards(p part, row int32, share float64) part {
	p.Mean, p.Shares = slices.Clone(p.Mean), slices.Clone(p.Shares)
	for j, column := range x.numbers {
		if !math.IsNaN(column[row]) {
			p.Mean[j] += share * (column[row] - p.Mean[j])
		}
	}
	x.eachFactor(func(f, from, _ int) {
		if level := x.levels[f][row]; level >= 0 {
			p.Shares[from+int(level)] *= math.Exp(2 * share)
		}
	})
	x.smooth(p.Shares, 0)
	return p
}

// collect returns one of the E step's results for every row, in the order of the blocks.
func (x *data) collect(parts []part, result func(w *workspace) []float64) []float64 {
	all := make([]float64, 0, x.n)
	terms, ok := termsOf(parts, &x.coding)
	if !ok {
		return all[:x.n]
	}
	x.each(terms, func(_ *block, w *workspace) bool {
		all = append(all, result(w)...)
		return true
	})
	return all
}

func logDensities(w *workspace) []float64 { return w.logDensity }

// members returns the rows for which each part is the likeliest.
func (x *data) members(parts []part) [][]int32 {
	members := make([][]int32, len(parts))
	if terms, ok := termsOf(parts, &x.coding); ok && len(parts) > 0 {
		x.each(terms, func(b *block, w *workspace) bool {
			for i, row := range b.order {
				own := likeliest(w.chances, i)
				members[own] = append(members[own], row)
			}
			return true
		})
	}
	return members
}

// draw picks a row with a chance in proportion to its weight.
func (x *data) draw(weights []float64, random *rand.Rand) int32 {
	left := random.Float64() * simd.Sum(weights)
	for i, weight := range weights {
		if left -= weight; left < 0 {
			return x.order[i]
		}
	}
	return x.order[random.IntN(x.n)]
}

// seeded starts as k-means++ does, in the metric of the whole's covariance:
// from k rows, each drawn by its squared distance from those before, and then with a few of Lloyd's steps.
func (x *data) seeded(whole part, k, steps int) start {
	return func(ctx context.Context, random *rand.Rand) []part {
		// Parts narrower than the whole divide the rows almost sharply.
		whole := whole
		whole.Covariance = slices.Clone(whole.Covariance)
		simd.Scale(whole.Covariance, whole.Covariance, 0.1)
		parts, nearest, distances := []part{}, slices.Repeat([]float64{math.Inf(-1)}, x.n), make([]float64, x.n)
		for {
			if parts = append(parts, x.towards(whole, x.draw(distances, random), 1)); len(parts) == k {
				break
			}
			simd.Larger(nearest, nearest, x.collect(parts[len(parts)-1:], logDensities))
			simd.Affine(distances, nearest, simd.Max(nearest), -1, 0)
		}
		c := newClimber(plan{k: k, form: Diagonal, method: EM}, x)
		for range steps {
			if c.startFrom(ctx, parts) != nil {
				return nil
			}
			c.unpack()
			for i, p := range c.parts {
				if c.counts[i] >= occupied {
					x.smooth(p.Shares, levelPrior)
					copy(parts[i].Mean, p.Mean)
					copy(parts[i].Shares, p.Shares)
				}
			}
		}
		return parts
	}
}

// split starts with the i-th part in two halves, which lie apart along the
// direction of one of its rows, or of its longest axis.
func (x *data) split(parts []part, i int) start {
	return func(_ context.Context, random *rand.Rand) []part {
		p := parts[i]
		p.Weight /= 2
		row := x.draw(x.collect(parts, func(w *workspace) []float64 { return w.chances[i] }), random)
		near, far := x.towards(p, row, 0.5), x.towards(p, row, -0.5)
		if s := p.shape(); s.dense() && random.IntN(4) > 0 {
			// By the power method, axis = Σ·normal, where normal has unit variance in the part.
			normal, axis := make([]float64, x.d), make([]float64, x.d)
			simd.Sub(axis, near.Mean, p.Mean)
			for range 1 + random.IntN(8) {
				copy(normal, axis)
				s.times(axis, p.Covariance, normal)
				simd.Scale(axis, axis, 1/math.Sqrt(simd.Dot(normal, axis)+1e-300))
			}
			const half = 0.8 // the mean of half a standard normal
			simd.AddScaled(near.Mean, p.Mean, axis, half)
			simd.AddScaled(far.Mean, p.Mean, axis, -half)
			near.Covariance = slices.Clone(p.Covariance)
			s.addOuter(near.Covariance, axis, -half*half)
			far.Covariance = near.Covariance
		}
		return append(slices.Replace(slices.Clone(parts), i, i+1, near), far)
	}
}

// sprout starts with a small new part on a row that the others explain badly.
func (x *data) sprout(parts []part) start {
	return func(_ context.Context, random *rand.Rand) []part {
		surprise := x.collect(parts, logDensities)
		simd.Affine(surprise, surprise, simd.Sum(surprise)/float64(x.n), -1, 0)
		for i, v := range surprise {
			surprise[i] = max(0, v*v*v)
		}
		p := x.towards(parts[heaviest(parts)[0]], x.draw(surprise, random), 1)
		p.Weight /= 4
		return append(slices.Clone(parts), p)
	}
}

// padded starts with an empty part added, which stays empty.
func padded(parts []part) start {
	empty := parts[0]
	empty.Weight = 0
	return given(append(slices.Clone(parts), empty))
}

// pruned starts without the i-th part.
func pruned(parts []part, i int) start { return given(slices.Delete(slices.Clone(parts), i, i+1)) }

// heaviest returns the indexes of the parts by falling weight.
func heaviest(parts []part) []int {
	order := index.UpTo[int](len(parts))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(parts[b].Weight, parts[a].Weight) })
	return order
}
