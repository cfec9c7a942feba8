package parquet

import (
	"fmt"
	"math"
	"slices"
	"unicode/utf8"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

var errBadIndex = damaged("a value is not in its dictionary")

// scratch is the memory that a worker's builders share.
type scratch struct {
	decompressor
	integers []int32
	// recoded maps a dictionary's indices to a batch's codes plus 2. Between uses it is all 0.
	recoded []int32
}

func (s *scratch) read(r *runs, from, n int) []int32 {
	s.integers = bulk.Resized(s.integers, n)
	r.read(s.integers, from)
	return s.integers
}

// A builder decodes pieces of pages into one column of a batch.
type builder struct {
	*reading
	start  int64 // the batch's first row in the file
	pieces []piece
	done   int // pieces
	filled int // rows
	err    error

	values []float64
	codes  []int32
	labels []string
	coded  map[string]int32 // by stored bytes
}

func (b *builder) begin(c *cursor, start int64, rows int) (err error) {
	b.reading, b.start, b.done, b.filled = c.reading, start, 0, 0
	if b.asLabels {
		if b.coded == nil {
			b.coded = map[string]int32{}
		}
		clear(b.coded)
		b.coded[""], b.codes, b.labels = -1, bulk.Resized(b.codes, rows), b.labels[:0]
	} else {
		b.values = bulk.Resized(b.values, rows)
	}
	b.pieces, err = c.deal(b.pieces[:0], rows)
	return err
}

// fill decodes the remaining pieces in order. Unless told to wait, it stops at a page that is being loaded.
func (b *builder) fill(s *scratch, wait bool) {
	for ; b.done < len(b.pieces) && b.err == nil; b.done++ {
		piece := b.pieces[b.done]
		if !wait && piece.page.loading.Load() {
			return
		}
		if b.err = piece.page.load(&s.decompressor); b.err == nil {
			b.err = b.add(s, piece)
		}
		piece.page.release()
	}
}

func (b *builder) add(s *scratch, piece piece) (err error) {
	p, at := piece.page, b.filled
	b.filled += piece.rows
	from, n := piece.from, piece.rows // of the values
	if p.present != nil {
		from = p.present.rank(piece.from)
		n = p.present.rank(piece.from+piece.rows) - from
	}
	switch {
	case n == 0:
	case p.dictionary != nil && b.asLabels:
		err = b.recode(s, b.codes[at:at+n], s.read(&p.indices, from, n), p.dictionary)
	case p.dictionary != nil:
		err = gather(b.values[at:at+n], s.read(&p.indices, from, n), p.dictionary.entries)
	case b.asLabels:
		for i := range n {
			b.codes[at+i] = b.code(p.values.at(from + i))
		}
	default:
		p.values.toNumbers(b.values[at:at+n], from, b.numbers)
	}
	switch {
	case n == piece.rows:
	case b.asLabels:
		spread(b.codes[at:b.filled], n, s.read(&p.present.levels, piece.from, piece.rows), b.depth, -1)
	default:
		spread(b.values[at:b.filled], n, s.read(&p.present.levels, piece.from, piece.rows), b.depth, math.NaN())
	}
	return err
}

func gather(dst []float64, indices []int32, entries []float64) error {
	for i, index := range indices[:len(dst)] {
		if uint(index) >= uint(len(entries)) {
			return errBadIndex
		}
		dst[i] = entries[index]
	}
	return nil
}

// recode turns indices into the batch's codes, in time that does not grow with the dictionary.
func (b *builder) recode(s *scratch, dst, indices []int32, dictionary *page) error {
	if slices.ContainsFunc(indices, func(index int32) bool { return uint(index) >= uint(dictionary.count) }) {
		return errBadIndex
	}
	s.recoded = bulk.Resized(s.recoded, dictionary.count)
	for i, index := range indices {
		if s.recoded[index] == 0 {
			s.recoded[index] = b.code(dictionary.values.at(int(index))) + 2
		}
		dst[i] = s.recoded[index] - 2
	}
	for _, index := range indices {
		s.recoded[index] = 0
	}
	return nil
}

func (b *builder) code(raw []byte) int32 {
	code, seen := b.coded[string(raw)]
	if !seen {
		code, b.labels = int32(len(b.labels)), append(b.labels, b.label(raw))
		if key := b.labels[code]; key == string(raw) {
			b.coded[key] = code // spares text a second copy
		} else {
			b.coded[string(raw)] = code
		}
	}
	return code
}

// column checks the cells and returns them as the kind that was asked for.
func (b *builder) column() (table.Column, error) {
	if b.err != nil {
		return table.Column{}, b.fault(b.err)
	}
	c := table.Column{Name: b.name, Kind: b.kind, Values: b.values}
	if b.asLabels {
		c.Kind, c.Codes, c.Labels = table.Levels, b.codes, b.labels
	}
	if row, problem := firstInvalid(c); problem != "" {
		return c, b.faultAt(b.start+int64(row), problem)
	}
	c, err := c.As(b.want)
	if err != nil {
		return c, fmt.Errorf("%s: %w", b.file.name, err)
	}
	return c, nil
}

func firstInvalid(c table.Column) (row int, problem string) {
	for code, label := range c.Labels {
		if !utf8.ValidString(label) {
			return slices.Index(c.Codes, int32(code)), fmt.Sprintf("the text %.80q is not valid UTF-8", label)
		}
	}
	if !special.Finite(simd.Sum(c.Values)) && max(simd.Max(c.Values), -simd.Min(c.Values)) > math.MaxFloat64 {
		return slices.IndexFunc(c.Values, func(v float64) bool { return math.IsInf(v, 0) }), "the number is infinite; correct it, or make it null"
	}
	return 0, ""
}
