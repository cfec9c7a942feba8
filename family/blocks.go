package family

import (
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A Block is one column of numbers or, if it has Codes, Width columns that are
// zero but for one in each row.
type Block struct {
	// Values may be nil if there are Codes, and are then all 1.
	Values []float64
	// Codes say which column holds each row's value.
	Codes []int32
	Width int
}

// Blocks wider than this are summed by their codes, not as columns of mostly zeros.
const widestDense = 16

func (b Block) width() int { return max(1, b.Width) }

func (b Block) value(row int) float64 {
	if b.Values == nil {
		return 1
	}
	return b.Values[row]
}

// centre writes the rows of a column from start on, less origin + offset.
func (b Block) centre(dst []float64, column, start int, origin, offset float64) {
	if b.Codes == nil {
		simd.Affine(dst, b.Values[start:], origin, 1, -offset)
		return
	}
	for i, code := range b.Codes[start:][:len(dst)] {
		var hit int
		if code == int32(column) {
			hit = 1
		}
		dst[i] = float64(hit)
	}
	if b.Values != nil {
		simd.Mul(dst, dst, b.Values[start:])
	}
	simd.Affine(dst, dst, origin, 1, -offset)
}

// MomentsOf returns the moments of blocks that stand side by side, each with
// this many rows, none of them missing.
func MomentsOf(rows int, blocks ...Block) *Moments {
	m := new(Moments)
	m.Set(rows, blocks...)
	return m
}

// Set is [MomentsOf] in the memory that m already has.
func (m *Moments) Set(rows int, blocks ...Block) {
	spare := m.scatter[:0]
	if *m = (Moments{count: float64(rows), origin: m.origin[:0], offset: m.offset[:0]}); rows == 0 {
		return
	}
	var dense, sparse []placedBlock
	for _, b := range blocks {
		placed := placedBlock{b, m.Dim()}
		if m.appendMeans(b, rows); b.width() <= widestDense {
			dense = append(dense, placed)
		} else {
			sparse = append(sparse, placed)
		}
	}
	if keepsRoot(rows, m.Dim()) {
		byColumn := linalg.New(m.Dim(), rows)
		columns, fill := m.centred(append(dense, sparse...))
		for i, column := range columns {
			fill(byColumn.Row(column), i, 0)
		}
		if m.root = byColumn.Transposed(); rows == 1 {
			m.root = linalg.New(0, m.Dim())
		}
		return
	}
	columns, fill := m.centred(dense)
	size := linalg.PackedSize(len(columns))
	m.scatter = slices.Grow(spare, size)[:size]
	clear(m.scatter)
	simd.AddGram(m.scatter, len(columns), rows, fill)
	if len(sparse) > 0 {
		m.joinSparse(sparse, columns, fill, rows)
	}
}

// A placedBlock knows its first column.
type placedBlock struct {
	Block
	first int
}

func (m *Moments) appendMeans(b Block, rows int) {
	if b.Codes == nil {
		m.origin = append(m.origin, b.Values[0])
		m.offset = append(m.offset, simd.SumAbout(b.Values[:rows], b.Values[0])/float64(rows))
		return
	}
	sums := make([]float64, b.width())
	for row, code := range b.Codes[:rows] {
		sums[code] += b.value(row)
	}
	for _, sum := range sums {
		m.origin, m.offset = append(m.origin, 0), append(m.offset, sum/float64(rows))
	}
}

// centred lists the columns of blocks, with a function that writes the i-th of them about its mean.
func (m *Moments) centred(blocks []placedBlock) (columns []int, fill func(piece []float64, i, start int)) {
	var owners []*placedBlock
	for n := range blocks {
		for column := range blocks[n].width() {
			columns, owners = append(columns, blocks[n].first+column), append(owners, &blocks[n])
		}
	}
	return columns, func(piece []float64, i, start int) {
		column := columns[i]
		owners[i].centre(piece, column-owners[i].first, start, m.origin[column], m.offset[column])
	}
}

// joinSparse widens the scatter of the dense columns to all of them.
func (m *Moments) joinSparse(sparse []placedBlock, dense []int, fill func([]float64, int, int), rows int) {
	all, centred := make([]float64, linalg.PackedSize(m.Dim())), make([]float64, rows)
	for i, column := range dense {
		for j, other := range dense[:i+1] {
			all[linalg.PackedIndex(column, other)] = m.scatter[linalg.PackedIndex(i, j)]
		}
		fill(centred, i, 0)
		for _, b := range sparse {
			sums := make([]float64, b.Width)
			for row, code := range b.Codes[:rows] {
				sums[code] += b.value(row) * centred[row]
			}
			for code, sum := range sums {
				all[linalg.PackedIndex(column, b.first+code)] = sum
			}
		}
	}
	// Columns of mostly zeros lose nothing to Σab − n·ā·b̄.
	means := make([]float64, m.Dim())
	for n, a := range sparse {
		copy(means[a.first:][:a.Width], m.offset[a.first:])
		for _, b := range sparse[:n+1] {
			for row, code := range a.Codes[:rows] {
				all[linalg.PackedSize(a.first+int(code))+b.first+int(b.Codes[row])] += a.value(row) * b.value(row)
			}
		}
	}
	addOuter(all, means, -m.count)
	m.scatter = all
}
