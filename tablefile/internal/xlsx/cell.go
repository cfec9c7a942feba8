package xlsx

import (
	"bytes"
	"errors"
	"math"
	"strconv"

	"github.com/occam/occam/internal/simd"
)

var errUncalculated = errors.New("its formula has not been calculated; recalculate the workbook in a spreadsheet program and save it")

// A cell is a c element.
type cell struct {
	column    int // from 1
	style     int
	kind      []byte // the attribute t
	value     []byte
	hasValue  bool
	isFormula bool
}

// read replaces the cell with the current element, which by default is in the next column.
func (c *cell) read(x *scanner) {
	*c = cell{column: c.column + 1, kind: c.kind[:0], value: c.value[:0]}
	for name, value := range x.eachAttribute {
		switch string(name) {
		case "r":
			c.column = columnOf(value)
		case "s":
			c.style = wholeNumber(value)
		case "t":
			c.kind = append(c.kind, value...)
		}
	}
	for depth := x.depth(); x.child(depth); {
		switch string(x.name) {
		case "v":
			c.value, c.hasValue = x.appendText(c.value[:0]), true
		case "is":
			c.value, c.kind = appendRichText(c.value[:0], x), append(c.kind[:0], "inlineStr"...)
		case "f":
			c.isFormula = true
		}
	}
}

// appendCell appends a cell as CSV.
func (b *workbook) appendCell(dst []byte, c *cell) ([]byte, error) {
	kind, value := c.kind, bytes.TrimSpace(c.value)
	switch {
	case string(kind) == "inlineStr":
		return appendQuoted(dst, c.value)
	case string(kind) == "str" && c.hasValue:
		return appendQuoted(dst, decodeEscapes(c.value))
	case c.isFormula && (len(value) == 0 || b.stale && string(value) == "0"): // XlsxWriter stores 0 for every formula
		return dst, errUncalculated
	case len(value) == 0:
		return dst, nil
	}
	switch string(kind) {
	case "", "n":
		if number := simd.Decimal(value, '.'); !math.IsNaN(number) {
			return b.appendNumber(dst, value, number, b.display(c)), nil
		}
	case "s":
		i := wholeNumber(value)
		if i < 0 || i >= len(b.strings.ends) {
			return dst, damaged("there is no shared string %.80q", value)
		}
		value = b.strings.at(i)
	case "b":
		return strconv.AppendBool(dst, isTrue(string(value))), nil
	case "d":
		if dst, ok := appendISO(dst, string(value), b.display(c)); ok {
			return dst, nil
		}
	}
	return appendQuoted(dst, value) // also errors like #N/A, and numbers like INF
}

// display takes a style that is not defined for General, as spreadsheet programs do.
func (b *workbook) display(c *cell) display {
	if c.style < 0 || c.style >= len(b.styles) {
		return asNumber
	}
	return b.styles[c.style]
}

func (b *workbook) appendNumber(dst, stored []byte, number float64, shown display) []byte {
	if shown != asNumber && (shown != asDateOrClock || number >= 1) {
		if t, ok := serialTime(number, b.from1904); ok {
			return appendTime(dst, t, shown)
		}
	}
	if math.Abs(number) >= 1<<53 && !bytes.ContainsAny(stored, ".eE+") { // an identifier, whose last digits a float64 would lose
		return append(dst, stored...)
	}
	return strconv.AppendFloat(dst, number, 'f', -1, 64)
}
