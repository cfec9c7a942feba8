package family

import (
	"encoding/json"
	"errors"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// Moments are the sufficient statistics of a multivariate normal: the count,
// the mean, and the scatter Σ(x−x̄)(x−x̄)ᵀ. The zero value has seen no rows.
// Where rows differ in length, the shorter ones count as ending in zeros, so
// an indicator column can join when its level first occurs.
type Moments struct {
	count float64
	// The mean is origin + offset. The origin is one of the rows, so the offset
	// is as small as the spread and keeps its digits far from zero.
	origin, offset []float64
	// The scatter is a packed lower triangle. Until the rows number half the
	// columns that is nil, and it is rootᵀ·root, which takes less room.
	scatter []float64
	root    linalg.Matrix
	scratch []float64
}

// Count returns the number of rows, or their weight after [Moments.Decay].
func (m *Moments) Count() float64 { return m.count }

// Dim returns the number of columns.
func (m *Moments) Dim() int { return len(m.origin) }

// Mean returns the mean of column i.
func (m *Moments) Mean(i int) float64 { return m.origin[i] + m.offset[i] }

// Squares returns the diagonal of the scatter: each column's Σ(x−x̄)².
func (m *Moments) Squares() []float64 {
	squares := make([]float64, m.Dim())
	for i := range m.root.Rows {
		simd.MulAdd(squares, squares, m.root.Row(i), m.root.Row(i))
	}
	for i := 0; i < len(squares) && m.scatter != nil; i++ {
		squares[i] = m.scatter[linalg.PackedIndex(i, i)]
	}
	return squares
}

// Scatter returns a copy of the scatter matrix, row by row.
func (m *Moments) Scatter() []float64 {
	if m.scatter == nil {
		return m.root.Transposed().Gram().Data
	}
	return linalg.Unpack(m.scatter, m.Dim()).Data
}

// Root returns, row by row, a matrix R with few rows whose RᵀR is the scatter.
// It is nil unless the data have far more columns than rows.
func (m *Moments) Root() []float64 { return slices.Clone(m.root.Data) }

// Clone returns an independent copy.
func (m *Moments) Clone() *Moments {
	return &Moments{m.count, slices.Clone(m.origin), slices.Clone(m.offset), slices.Clone(m.scatter), m.root.Clone(), nil}
}

// Add counts one row. It allocates only while the rows are fewer than half the columns.
func (m *Moments) Add(row ...float64) {
	m.widen(len(row))
	if m.count == 0 {
		clear(m.origin[copy(m.origin, row):])
		clear(m.offset)
		m.count, m.scatter, m.root = 1, nil, linalg.New(0, m.Dim())
		return
	}
	m.scratch = slices.Grow(m.scratch[:0], m.Dim())[:m.Dim()]
	clear(m.scratch[copy(m.scratch, row):])
	simd.Sub(m.scratch, m.scratch, m.origin)
	m.join(&Moments{count: 1}, m.scratch)
}

// Merge counts the rows of other.
func (m *Moments) Merge(other *Moments) {
	if other.Dim() < m.Dim() || other == m {
		other = other.Clone()
		other.widen(m.Dim())
	}
	if m.count == 0 {
		*m = *other.Clone()
		return
	}
	if m.widen(other.Dim()); other.count == 0 {
		return
	}
	apart := make([]float64, m.Dim())
	simd.Sub(apart, other.origin, m.origin)
	simd.Add(apart, apart, other.offset)
	m.join(other, apart)
}

// join counts the rows of other, whose mean is apart from m's origin. It overwrites apart.
func (m *Moments) join(other *Moments, apart []float64) {
	d, total := m.Dim(), m.count+other.count
	simd.Sub(apart, apart, m.offset)
	simd.AddScaled(m.offset, m.offset, apart, other.count/total)
	// The scatters add, with n₁n₂/(n₁+n₂)·ΔΔᵀ for the distance between the means.
	weight := m.count * other.count / total
	m.count = total
	if m.scatter == nil && other.scatter == nil && keepsRoot(m.root.Rows+other.root.Rows+1, d) {
		simd.Scale(apart, apart, math.Sqrt(weight))
		m.root.Data = append(append(m.root.Data, other.root.Data...), apart...)
		m.root.Rows += other.root.Rows + 1
		return
	}
	if m.scatter == nil {
		m.scatter = make([]float64, linalg.PackedSize(d))
		addSquare(m.scatter, m.root)
		m.root = linalg.Matrix{}
	}
	addSquare(m.scatter, other.root)
	simd.Add(m.scatter[:len(other.scatter)], m.scatter, other.scatter)
	addOuter(m.scatter, apart, weight)
}

func keepsRoot(rows, columns int) bool { return 2*rows < columns }

// addSquare adds rootᵀ·root to a packed triangle.
func addSquare(packed []float64, root linalg.Matrix) {
	if root.Rows > 0 {
		t := root.Transposed()
		simd.AddGram(packed, t.Rows, t.Columns, func(piece []float64, i, start int) { copy(piece, t.Row(i)[start:]) })
	}
}

// addOuter adds weight·vvᵀ to a packed triangle.
func addOuter(packed, v []float64, weight float64) {
	for i := range v {
		row := packed[linalg.PackedSize(i):][:i+1]
		simd.AddScaled(row, row, v, weight*v[i])
	}
}

// widen appends columns of zeros until there are d.
func (m *Moments) widen(d int) {
	more := d - m.Dim()
	if more <= 0 {
		return
	}
	m.origin, m.offset = append(m.origin, make([]float64, more)...), append(m.offset, make([]float64, more)...)
	if m.scatter != nil {
		m.scatter = append(m.scatter, make([]float64, linalg.PackedSize(d)-len(m.scatter))...)
		return
	}
	wider := linalg.New(m.root.Rows, d)
	for i := range wider.Rows {
		copy(wider.Row(i), m.root.Row(i))
	}
	m.root = wider
}

// Decay multiplies the weight of every row so far by a factor between 0 and 1.
func (m *Moments) Decay(factor float64) {
	m.count *= factor
	simd.Scale(m.scatter, m.scatter, factor)
	simd.Scale(m.root.Data, m.root.Data, math.Sqrt(factor))
}

// A Combination of columns is Constant + Σ Weights[i]·(column Columns[i]).
type Combination struct {
	Constant float64
	Columns  []int
	Weights  []float64
}

// Add includes one more column.
func (c *Combination) Add(column int, weight float64) {
	c.Columns, c.Weights = append(c.Columns, column), append(c.Weights, weight)
}

// Dot returns the combination of the elements of row, without the constant.
func (c *Combination) Dot(row []float64) (sum float64) {
	for i, column := range c.Columns {
		sum += c.Weights[i] * row[column]
	}
	return sum
}

// Map returns the moments that these combinations of the columns would have had.
func (m *Moments) Map(to []Combination) *Moments {
	d := len(to)
	mapped := &Moments{count: m.count, origin: make([]float64, d), offset: make([]float64, d)}
	for i := range to {
		mapped.origin[i], mapped.offset[i] = to[i].Constant+to[i].Dot(m.origin), to[i].Dot(m.offset)
	}
	if m.scatter == nil {
		mapped.root = linalg.New(m.root.Rows, d)
		for r := range m.root.Rows {
			for i := range to {
				mapped.root.Row(r)[i] = to[i].Dot(m.root.Row(r))
			}
		}
		return mapped
	}
	mapped.scatter = make([]float64, linalg.PackedSize(d))
	with := make([]float64, m.Dim()) // the scatter of combination i with each column
	for i := range to {
		clear(with)
		for n, a := range to[i].Columns {
			weight := to[i].Weights[n]
			simd.AddScaled(with[:a], with, m.scatter[linalg.PackedSize(a):], weight)
			for b := a; b < len(with); b++ {
				with[b] += weight * m.scatter[linalg.PackedSize(b)+a]
			}
		}
		row := mapped.scatter[linalg.PackedSize(i):][:i+1]
		for j := range row {
			row[j] = to[j].Dot(with)
		}
	}
	return mapped
}

type savedMoments struct {
	Count   float64   `json:"count"`
	Origin  []float64 `json:"origin"`
	Offset  []float64 `json:"offset"`
	Scatter []float64 `json:"scatter,omitempty"`
	Root    []float64 `json:"root,omitempty"`
}

// MarshalJSON saves the statistics and no row: the origin moves to the mean,
// and a root becomes triangular.
func (m *Moments) MarshalJSON() ([]byte, error) {
	saved := m.Clone()
	for i := range saved.origin {
		saved.origin[i] = m.Mean(i)
		saved.offset[i] = m.origin[i] - saved.origin[i] + m.offset[i]
	}
	saved.root.Triangulate()
	return json.Marshal(savedMoments{saved.count, saved.origin, saved.offset, saved.scatter, saved.root.Data})
}

// UnmarshalJSON restores what MarshalJSON saved.
func (m *Moments) UnmarshalJSON(data []byte) error {
	var saved savedMoments
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	d := len(saved.Origin)
	*m = Moments{count: saved.Count, origin: saved.Origin, offset: saved.Offset, scatter: saved.Scatter}
	if m.scatter == nil && d > 0 {
		m.root = linalg.Matrix{Rows: len(saved.Root) / d, Columns: d, Data: saved.Root}
	}
	if m.count < 0 || len(m.offset) != d || m.root.Rows*d != len(saved.Root) ||
		m.scatter != nil && len(m.scatter) != linalg.PackedSize(d) || simd.Min(m.Squares()) < 0 {
		return errors.New("the moments are not those of any table")
	}
	return nil
}
