package table

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"gonum.org/v1/gonum/mat"
)

// A Row gives cells by column name. A cell is a number of any type, a string
// or bool for a level, a [time.Time], or a pointer to one of those. Nil, NaN,
// the empty string and the zero time are missing.
type Row map[string]any

// FromRows makes a table whose columns are in the order of their names. A row
// that lacks a name has that cell missing.
func FromRows(rows ...Row) (*Table, error) {
	names := map[string]bool{}
	for _, row := range rows {
		for name := range row {
			names[name] = true
		}
	}
	var columns []Column
	for _, name := range slices.Sorted(maps.Keys(names)) {
		column, err := columnOf(name, len(rows), func(row int) reflect.Value { return reflect.ValueOf(rows[row][name]) })
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return New(columns...)
}

// Row returns a row whose cells are float64, string, bool, [time.Time] or, if missing, nil.
func (t *Table) Row(i int) Row {
	row := make(Row, len(t.columns))
	for _, c := range t.columns {
		switch {
		case c.Missing(i):
			row[c.Name] = nil
		case c.Kind == Times:
			row[c.Name] = c.time(i)
		default:
			row[c.Name] = c.Cell(i)
		}
	}
	return row
}

// FromStructs makes a column of each exported field, whose values are as in a
// [Row]. The tag `table:"name"` renames a field, and `table:"-"` leaves it out.
func FromStructs[T any](rows []T) (*Table, error) {
	structure := reflect.TypeFor[T]()
	if structure.Kind() != reflect.Struct {
		return nil, fmt.Errorf("%v is not a struct", structure)
	}
	var columns []Column
	slice := reflect.ValueOf(rows)
	for field := range structure.Fields() {
		name := cmp.Or(field.Tag.Get("table"), field.Name)
		if !field.IsExported() || name == "-" {
			continue
		}
		column, err := columnOf(name, len(rows), func(row int) reflect.Value { return slice.Index(row).Field(field.Index[0]) })
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return New(columns...)
}

// FromMatrix copies a matrix, with a name for each of its columns.
func FromMatrix(names []string, m mat.Matrix) (*Table, error) {
	if _, width := m.Dims(); width != len(names) {
		return nil, fmt.Errorf("there are %d names for %d columns", len(names), width)
	}
	columns := make([]Column, len(names))
	for j, name := range names {
		columns[j] = NumberColumn(name, mat.Col(nil, j, m))
	}
	return New(columns...)
}

func columnOf(name string, rows int, cell func(row int) reflect.Value) (Column, error) {
	var labels []string
	var times []time.Time
	numbers, kind := slices.Repeat([]float64{math.NaN()}, rows), Kind("")
	for row := range rows {
		value, found := cell(row), Numbers
		for value.Kind() == reflect.Pointer || value.Kind() == reflect.Interface {
			value = value.Elem()
		}
		switch {
		case !value.IsValid(), value.CanFloat() && math.IsNaN(value.Float()), value.Kind() == reflect.String && value.Len() == 0:
			continue
		case value.CanFloat():
			numbers[row] = value.Float()
		case value.CanInt():
			numbers[row] = float64(value.Int())
		case value.CanUint():
			numbers[row] = float64(value.Uint())
		case value.Kind() == reflect.String:
			found, labels = Levels, placed(labels, rows, row, value.String())
		case value.Kind() == reflect.Bool:
			found, labels = Levels, placed(labels, rows, row, strconv.FormatBool(value.Bool()))
		case value.Type() == reflect.TypeFor[time.Time]():
			found, times = Times, placed(times, rows, row, value.Interface().(time.Time))
		default:
			return Column{}, fmt.Errorf("column %q: a %v is not a number, level or time", name, value.Type())
		}
		if kind = cmp.Or(kind, found); kind != found {
			return Column{}, fmt.Errorf("column %q holds %s, but row %d is %v", name, kind, row+1, value)
		}
	}
	switch kind {
	case Levels:
		return LevelColumn(name, labels), nil
	case Times:
		return TimeColumn(name, times), nil
	}
	return NumberColumn(name, numbers), nil
}

// placed sets a cell, making the column first if it is nil.
func placed[T any](cells []T, rows, row int, value T) []T {
	if cells == nil {
		cells = make([]T, rows)
	}
	cells[row] = value
	return cells
}

// AddRows gives any rows, as one table, to the AddTable of some statistics.
func AddRows(addTable func(context.Context, Source) error, rows ...Row) error {
	t, err := FromRows(rows...)
	if err != nil || len(rows) == 0 {
		return err
	}
	return addTable(context.Background(), t)
}
