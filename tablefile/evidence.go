package tablefile

import (
	"bytes"
	"cmp"
	"math"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// evidence is what a column's cells show about how to read it.
type evidence struct {
	numbers, times, words int
	word                  string // the first of the words
	varied                bool   // whether any other differs from it

	point, comma markEvidence
	refuted      orders // those in which some cell is no date
	dotted       bool   // whether there are dates like 03.04.2024
}

// markEvidence is about one of the two decimal marks.
type markEvidence struct {
	proofs   int  // cells that are numbers only with this mark
	grouped  bool // whether the other mark groups the digits of one of those
	doubtful bool // whether this mark is in a cell like 1.234, which either reads
}

func (e *evidence) of(mark byte) *markEvidence {
	if mark == '.' {
		return &e.point
	}
	return &e.comma
}

func (e *evidence) blank() bool { return e.numbers+e.times+e.words == 0 }

// shallow reports whether the cells, if any, are all one word, which says little about those to come.
func (e *evidence) shallow() bool { return e.numbers+e.times == 0 && !e.varied }

// add takes a trimmed cell that is not missing.
func (e *evidence) add(cell []byte) {
	if e.addNumber(cell) {
		return
	}
	if stamp, ok := parseStamp(cell); ok {
		if _, fitting := stamp.read(anyOrder); fitting != 0 {
			e.merge(&evidence{times: 1, refuted: anyOrder &^ fitting, dotted: stamp.dotted})
			return
		}
	}
	if e.words++; e.words == 1 {
		e.word = string(cell)
	}
	e.varied = e.varied || e.word != string(cell)
}

func (e *evidence) addNumber(cell []byte) bool {
	n, mark := parseEither(cell, '.')
	if !n.valid() {
		return false
	}
	switch e.numbers++; {
	case n.doubtful():
		e.of(otherMark(mark)).doubtful = true
	case n.marked && n.groups == 0 && mayGroup(cell, mark) && parseNumber(cell, otherMark(mark)).valid():
		e.of(mark).doubtful = true
	case n.marked || n.groups > 0:
		e.of(mark).merge(markEvidence{proofs: 1, grouped: n.groups > 0})
	}
	return true
}

// parseEither reads a cell with the first decimal mark, or else the other, and says which.
func parseEither(cell []byte, first byte) (n number, mark byte) {
	if n = parseNumber(cell, first); n.valid() || bytes.IndexByte(cell, '.')+bytes.IndexByte(cell, ',') == -2 {
		return n, first
	}
	return parseNumber(cell, otherMark(first)), otherMark(first)
}

// mayGroup reports whether three digits follow a mark.
func mayGroup(cell []byte, mark byte) bool {
	return countDigits(cell[bytes.IndexByte(cell, mark)+1:]) == 3
}

func isNumber(cell []byte) bool {
	n, _ := parseEither(cell, '.')
	return n.valid()
}

func isTime(cell []byte) bool {
	_, ok := parseStamp(cell)
	return ok
}

func isValue(label string) bool { return isNumber([]byte(label)) || isTime([]byte(label)) }

// merge adds the evidence of later cells. Dates that no order shares with the earlier ones are strays, and refute nothing.
func (e *evidence) merge(later *evidence) {
	e.varied = e.varied || later.varied || e.words > 0 && later.words > 0 && e.word != later.word
	e.word = cmp.Or(e.word, later.word)
	e.numbers, e.times, e.words = e.numbers+later.numbers, e.times+later.times, e.words+later.words
	e.point.merge(later.point)
	e.comma.merge(later.comma)
	if e.dotted = e.dotted || later.dotted; e.refuted|later.refuted != anyOrder {
		e.refuted |= later.refuted
	}
}

func (m *markEvidence) merge(later markEvidence) {
	*m = markEvidence{m.proofs + later.proofs, m.grouped || later.grouped, m.doubtful || later.doubtful}
}

// kind goes by the majority. One word among values counts once however often it
// recurs, since it is likelier to stand for a missing value than to be a level.
func (e *evidence) kind() table.Kind {
	words := e.words
	if !e.varied {
		words = min(words, 1)
	}
	switch {
	case words > e.numbers+e.times:
		return table.Levels
	case e.times > e.numbers:
		return table.Times
	}
	return table.Numbers
}

// gather returns the evidence of an aligned block, for each column.
func (t *textFile) gather(b *block) []evidence {
	all := make([]evidence, len(t.names))
	for _, r := range b.records {
		for i, place := range t.places {
			cell := b.cells[int(r.first)+place]
			switch content := b.content(cell); {
			case t.missing.has(content):
			case !math.IsNaN(t.storedNumber(b, cell)):
				all[i].numbers++
			default:
				all[i].add(content)
			}
		}
	}
	return all
}

// storedNumber returns a workbook's cell if that holds a number and not text, and else NaN.
func (t *textFile) storedNumber(b *block, cell simd.Span) float64 {
	if !t.sheet || b.quoted(cell) {
		return math.NaN()
	}
	return simd.Decimal(b.text[cell.Start:cell.End], '.')
}
