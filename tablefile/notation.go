package tablefile

import (
	"errors"
	"math"

	"github.com/occam/occam/table"
)

// A notation says how one file spells one column's numbers and times.
type notation struct {
	mark byte
	// groups says that the other mark is known to group digits, so that 1,234 is a thousand and more.
	groups bool
	// either says that each mark is a decimal mark wherever it can be.
	either bool
	orders orders
	// blank says that no cell has been seen, and shaky that only cells like 1.234 have.
	blank, shaky bool
	// oneWord says that so far there is only one word, which may yet turn out to be a stray among values.
	oneWord bool
}

// notations decides how to read each of a file's columns.
func (t *textFile) notations(columns []evidence) []notation {
	var file evidence
	for i := range columns {
		if columns[i].kind() == table.Numbers {
			file.merge(&columns[i])
		}
	}
	notations := make([]notation, len(columns))
	for i := range columns {
		own, n := &columns[i], notation{mark: t.mark, groups: true}
		if t.mark == 0 {
			n = decimalNotation(own, &file, t.layout.separator == ';')
		}
		switch n.blank, n.orders = own.blank(), anyOrder&^own.refuted; {
		case t.order != 0:
			n.orders = t.order
		case own.dotted && n.orders&dmy != 0:
			n.orders = dmy
		}
		notations[i] = n
	}
	return notations
}

// decimalNotation goes by a column's own cells, else by the file's other columns
// if they agree, else by custom: a point, or between semicolons a lone comma too.
func decimalNotation(own, file *evidence, semicolons bool) notation {
	proven := own.point.proofs+own.comma.proofs > 0
	n := notation{mark: '.', shaky: !proven && (own.point.doubtful || own.comma.doubtful)}
	witness := own
	if !proven {
		witness = file
	}
	point, comma := witness.point.proofs, witness.comma.proofs
	if !proven && (point > 0) == (comma > 0) {
		if semicolons && own.comma.doubtful {
			n.mark, n.either = ',', own.point.doubtful
		}
		return n
	}
	if comma > point {
		n.mark = ','
	}
	n.either = semicolons && point > 0 && comma > 0
	// To read a lone mark against custom takes a cell like 1.234,5, or the column's own word for it.
	n.groups = file.of(n.mark).grouped || !semicolons && (proven || n.mark == '.')
	return n
}

// The reasons why a cell gives no value. Each follows the cell in a message.
var (
	errNotNumber      = errors.New("is not a number; correct it, list it in --missing, or name the column in --categorical or --ignore")
	errInfinite       = errors.New("is infinite; correct it, or list it in --missing")
	errOtherMark      = errors.New("does not have the decimal mark of the other numbers; correct it, or set --decimal point or --decimal comma")
	errAmbiguousMark  = errors.New("may have decimals or thousands; say which mark is the decimal one with --decimal point or --decimal comma")
	errNotTime        = errors.New("is not a date; correct it, list it in --missing, or name the column in --categorical or --ignore")
	errOtherOrder     = errors.New("does not have day, month and year in the order of the other dates; correct it, or set --dates dmy, mdy or ymd")
	errAmbiguousOrder = errors.New("can be read as more than one date; give the order of day, month and year with --dates dmy, mdy or ymd")
)

// revisable reports whether more evidence could remove this reason.
func (n *notation) revisable(reason error) bool {
	return reason != errInfinite && (n.blank || reason != errNotNumber && reason != errNotTime)
}

// number reads a trimmed cell that is not missing.
func (n *notation) number(cell []byte) (float64, error) {
	read, mark := parseEither(cell, n.mark)
	if n.either && read.doubtful() && !n.groups {
		read = parseNumber(cell, otherMark(mark))
	}
	switch {
	case !read.valid():
		return 0, errNotNumber
	case math.IsInf(read.value, 0):
		return 0, errInfinite
	case mark != n.mark && !n.either:
		return 0, errOtherMark
	case read.doubtful() && !n.groups:
		return 0, errAmbiguousMark
	}
	return read.value, nil
}

// time reads a trimmed cell that is not missing.
func (n *notation) time(cell []byte) (float64, error) {
	stamp, ok := parseStamp(cell)
	if !ok {
		return 0, errNotTime
	}
	seconds, fitting := stamp.read(n.orders)
	if !math.IsNaN(seconds) {
		return seconds, nil
	}
	if fitting != 0 {
		return 0, errAmbiguousOrder
	}
	if _, fitting = stamp.read(anyOrder); fitting != 0 {
		return 0, errOtherOrder
	}
	return 0, errNotTime
}
