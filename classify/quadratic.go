package classify

import (
	"context"
	"math"
	"sync"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// bowls give each class a multivariate t, in the Rank directions in which rows differ.
type bowls struct {
	Rank    int    `json:"rank"`
	Classes []bowl `json:"classes"`
}

type bowl struct {
	LogPrior float64   `json:"log_prior"`
	Mean     []float64 `json:"mean"`
	DF       float64   `json:"df"`
	// Scale is DF times the t's scale matrix, as a packed triangle.
	Scale []float64 `json:"scale"`

	// The score is constant − power·ln(1 + |root·x − shift|²), and rootᵀroot is precision.
	root, precision linalg.Matrix
	shift           []float64
	constant, power float64
}

// leastBowlPrior, in rows' worth of the shared covariance, gives a singular class some thickness.
const leastBowlPrior = 0.1

// fitBowls shrinks each class's covariance towards a multiple of the shared one.
func (j *joint) fitBowls(ctx context.Context, s *scatters, means, shared linalg.Matrix, factor *linalg.Cholesky, rank int) error {
	classes, d, rank := means.Rows, means.Columns, max(rank, 1)
	within, values, dfs := make([]linalg.Matrix, classes), make([][]float64, classes), make([]float64, classes)
	err := parallel.For(ctx, classes, func(_, class int) {
		within[class], dfs[class] = linalg.Unpack(s.products[class], d), max(s.counts[class]-1, 0)
		within[class].AddAtB(-1, s.sums.Slice(class, class+1), means.Slice(class, class+1))
		whitened := within[class].Clone()
		factor.SolveLowerColumns(whitened)
		whitened = whitened.Transposed()
		factor.SolveLowerColumns(whitened)
		values[class] = linalg.NewEigen(whitened).Values()[:rank]
	})
	if err != nil {
		return err
	}
	prior := bestWishart(values, dfs, leastBowlPrior)
	j.Bowls, j.Prior = &bowls{rank, make([]bowl, classes)}, prior.rows
	for class, logPrior := range logPriors(s.counts, true) {
		b := bowl{LogPrior: logPrior, Mean: means.Row(class), DF: prior.rows + dfs[class]}
		for i := range d {
			b.Scale = append(b.Scale, plus(within[class].Row(i)[:i+1], shared.Row(i)[:i+1], prior.scale)...)
		}
		simd.Scale(b.Scale, b.Scale, 1+1/max(s.counts[class], 1))
		j.Bowls.Classes[class] = b
	}
	if !j.Bowls.prepare(d) {
		return errNoCovariance
	}
	return nil
}

// prepare reports whether each class has a proper distribution in so many columns.
func (b *bowls) prepare(d int) bool {
	rank := float64(b.Rank)
	for class := range b.Classes {
		c := &b.Classes[class]
		if len(c.Mean) != d || len(c.Scale) != linalg.PackedSize(d) || !(c.DF > 0 && isWeight(c.DF) && isWeight(-c.LogPrior)) {
			return false
		}
		factor, ok := linalg.Unpack(c.Scale, d).Cholesky()
		if !ok {
			return false
		}
		c.root, c.precision, c.shift = factor.InverseLower(), factor.Inverse(), append([]float64(nil), c.Mean...)
		if factor.SolveLower(c.shift); !moderate(c.root.Data) || !moderate(c.Mean) {
			return false
		}
		c.power = (c.DF + rank) / 2
		c.constant = c.LogPrior + special.LogGamma(c.power) - special.LogGamma(c.DF/2) - factor.LogDet()/2
	}
	return 1 <= b.Rank && b.Rank <= d
}

// moderate reports whether products of a few such values stay finite.
func moderate(x []float64) bool {
	return max(simd.Max(x), -simd.Min(x)) < 1e30 && !math.IsNaN(simd.Sum(x))
}

var panelPool = sync.Pool{New: func() any { return new(simd.Panel) }}

func (b *bowls) score(scores [][]float64, x linalg.Matrix) {
	panel, s := panelPool.Get().(*simd.Panel), stripPool.Get().(*strip)
	defer panelPool.Put(panel)
	defer stripPool.Put(s)
	for from := 0; from < x.Columns; from += stripRows {
		n := min(stripRows, x.Columns-from)
		panel.Resize(x.Rows, n)
		for j := range x.Rows {
			copy(panel.Column(j), x.Row(j)[from:])
		}
		for class, c := range b.Classes {
			z := s.z[:n]
			panel.SquaredDistances(z, c.root.Data, c.shift)
			simd.Affine(z, z, 0, 1, 1)
			simd.Log(z, z)
			simd.Affine(scores[class][from:from+n], z, 0, -c.power, c.constant)
		}
	}
}

func (b *bowls) scorePoint(scores, x []float64, s *scratch) {
	s.values = grown(s.values, len(x))
	gap := s.values[:len(x)]
	for class := range b.Classes {
		c := &b.Classes[class]
		simd.Sub(gap, x, c.Mean)
		scores[class] = c.constant - c.power*math.Log(1+max(c.precision.Quadratic(gap), 0))
	}
}

// scoreGap uses the marginal t of the other columns. With d = x − mean and v = (P·d)ₘ, its squared
// distance is dᵀP·d − vᵀPₘₘ⁻¹v wherever the missing ones are put, and its scale has the determinant |Pₘₘ|/|P|.
func (b *bowls) scoreGap(scores []float64, g *gap, s *scratch) {
	s.values = grown(s.values, len(g.row)+len(g.missing))
	d, v := s.values[:len(g.row)], s.values[len(g.row):][:len(g.missing)]
	for class := range b.Classes {
		c := &b.Classes[class]
		simd.Sub(d, g.row, c.Mean)
		distance, power, constant := c.precision.Quadratic(d), c.power, c.constant
		if s.factor.Factor(c.precision.Square(g.missing)) {
			for a, j := range g.missing {
				v[a] = simd.Dot(c.precision.Row(j), d)
			}
			s.factor.SolveLower(v)
			distance, power = distance-simd.Dot(v, v), (c.DF+float64(max(b.Rank-len(v), 0)))/2
			constant += special.LogGamma(power) - special.LogGamma(c.power) - s.factor.LogDet()/2
		}
		scores[class] = constant - power*math.Log(1+max(distance, 0))
	}
}

// split shares each class's loss by the columns' terms in its squared distance.
func (b *bowls) split(parts, x []float64, of, against int32) {
	gap, terms := make([]float64, len(x)), make([]float64, len(x))
	add := func(c *bowl, sign float64) {
		simd.Sub(gap, x, c.Mean)
		clear(terms)
		c.precision.AddRows(terms, gap)
		simd.Mul(terms, terms, gap)
		if distance := simd.Sum(terms); distance > 0 {
			simd.AddScaled(parts, parts, terms, -sign*c.power*math.Log1p(distance)/distance)
		}
	}
	add(&b.Classes[of], 1)
	add(&b.Classes[against], -1)
}
