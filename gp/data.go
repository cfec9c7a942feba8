package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A feature describes a column. Its values are numbers, days since 1970, or positions in Levels.
type feature struct {
	table.Field
	Levels []string `json:"levels,omitempty"`
	// Two rows lie √2·spread apart in root mean square. For levels, mean is the commonest.
	mean, spread float64
	low, high    float64
	// spacing is a short gap between neighbouring values: the step, if they are even.
	spacing float64
}

func (f feature) isTime() bool  { return f.Kind == table.Times }
func (f feature) span() float64 { return f.high - f.low }

func eachFeature(features []feature, value func(feature) float64) []float64 {
	values := make([]float64, len(features))
	for j, f := range features {
		values[j] = value(f)
	}
	return values
}

func schemaOf(features []feature) (schema table.Schema) {
	for _, f := range features {
		schema = append(schema, f.Field)
	}
	return schema
}

// data are the rows, in order along the feature if there is only one.
type data struct {
	features []feature
	target   feature
	x        points
	y        []float64
	memory   float64           // the limit, in bytes
	identity occam.Fingerprint // of the target
}

// Ranges stay within this factor of 1, so that variances and their products are ordinary numbers.
const maxRange = 1e60

// newData measures the columns, which it may reorder. The features must vary.
func newData(ctx context.Context, features []feature, target feature, x points, y []float64, memory float64) (*data, error) {
	d := &data{features: features, target: target, x: x, y: y, memory: memory}
	sorted, faults := true, make([]error, 1+len(features))
	err := parallel.For(ctx, len(faults)+1, func(_, i int) {
		switch i {
		case 0:
			faults[0] = d.target.measure(y)
		case len(faults):
			d.identity.Add(y...)
		default:
			if len(features) == 1 && !slices.IsSorted(x[0]) {
				sorted = false
				return
			}
			f := &features[i-1]
			faults[i], f.spacing = f.measure(x[i-1]), spacingOf(x[i-1], len(features) == 1)
		}
	})
	if !sorted {
		order := sortedPlaces(d.len(), func(a, b int) int { return cmp.Compare(x[0][a], x[0][b]) })
		return newData(ctx, features, target, x.pick(order), index.Pick(y, order), memory)
	}
	return d, cmp.Or(err, cmp.Or(faults...))
}

var errConstant = errors.New("has one value in every row, so there is nothing to explain")

func (f *feature) measure(values []float64) error {
	n := float64(len(values))
	f.low, f.high = simd.Min(values), simd.Max(values)
	switch span := f.span(); {
	case span == 0:
		return fmt.Errorf("%.80q %w", f.Name, errConstant)
	case !(1/maxRange < span && span < maxRange):
		return fmt.Errorf("%.80q runs from %g to %g, but its range must be between %g and %g; change its unit", f.Name, f.low, f.high, 1/maxRange, maxRange)
	case f.Levels != nil:
		shares := make([]float64, len(f.Levels))
		for _, level := range values {
			shares[int(level)] += 1 / n
		}
		f.mean, f.spread = float64(slices.Index(shares, simd.Max(shares))), math.Sqrt((1-simd.Dot(shares, shares))/2)
		return nil
	}
	f.mean = values[0] + simd.SumAbout(values, values[0])/n
	squares, centred := 0.0, make([]float64, stripSize)
	for block := range slices.Chunk(values, stripSize) {
		simd.Affine(centred[:len(block)], block, f.mean, 1, 0)
		squares += simd.Dot(centred[:len(block)], centred)
	}
	f.spread = math.Sqrt(squares / n)
	return nil
}

// spacingOf returns the lowest decile of the gaps between distinct values, of a few thousand gaps at most.
// Uneven rows can show cycles well below their usual gap.
func spacingOf(values []float64, sorted bool) float64 {
	if !sorted {
		values = slices.Sorted(slices.Values(values))
	}
	var gaps []float64
	for i, stride := 1, 1+len(values)/4096; i < len(values); i += stride {
		for i < len(values)-1 && values[i] == values[i-1] {
			i++
		}
		if values[i] > values[i-1] {
			gaps = append(gaps, values[i]-values[i-1])
		}
	}
	span := values[len(values)-1] - values[0]
	if slices.Sort(gaps); len(gaps) == 0 {
		return span
	}
	return max(gaps[len(gaps)/10], span*1e-9)
}

func (d *data) len() int { return len(d.y) }

// isSeries reports whether the rows lie along one line.
func (d *data) isSeries() bool { return len(d.features) == 1 && d.features[0].Levels == nil }

func (d *data) variance() float64 { return d.target.spread * d.target.spread }

// centred returns some rows of the target less its mean, in a buffer that it grows if need be.
func (d *data) centred(buffer []float64, from, to int) []float64 {
	buffer = bulk.Resized(buffer, to-from)
	simd.Affine(buffer, d.y[from:to], d.target.mean, 1, 0)
	return buffer
}

// sortedPlaces returns the numbers below n sorted by a comparison, and where it ties in order.
func sortedPlaces(n int, compare func(a, b int) int) []int {
	order := index.UpTo[int](n)
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(compare(a, b), a-b) })
	return order
}

// sample returns some of the rows, with the measures of the whole. It draws one from
// each band of the target, so the draw does not depend on the order of rows or columns.
func (d *data) sample(size int, seed uint64) *data {
	if size >= d.len() {
		return d
	}
	columns := sortedPlaces(len(d.features), func(a, b int) int { return cmp.Compare(d.features[a].Name, d.features[b].Name) })
	order := sortedPlaces(d.len(), func(a, b int) int {
		order := cmp.Compare(d.y[a], d.y[b])
		for i := 0; order == 0 && i < len(columns); i++ {
			order = cmp.Compare(d.x[columns[i]][a], d.x[columns[i]][b])
		}
		return order
	})
	rows, random := make([]int, size), rand.New(rand.NewPCG(seed, uint64(size)))
	for i := range rows {
		from, to := int64(i)*int64(d.len())/int64(size), int64(i+1)*int64(d.len())/int64(size)
		rows[i] = order[from+random.Int64N(to-from)]
	}
	slices.Sort(rows)
	return &data{features: d.features, target: d.target, x: d.x.pick(rows), y: index.Pick(d.y, rows), memory: d.memory}
}

// ladder returns ever larger samples that end with all rows. Each is far cheaper than the next, whose fit it starts.
func (d *data) ladder(stateSpace bool, seed uint64) []*data {
	least, ratio := 400, 3
	if stateSpace {
		least, ratio = 1000, 8
	}
	rungs := []*data{d}
	for 2*rungs[0].len() > 3*least {
		size := rungs[0].len() / ratio
		if 2*size < ratio*least {
			size = least
		}
		rungs = slices.Insert(rungs, 0, rungs[0].sample(size, seed))
	}
	return rungs
}
