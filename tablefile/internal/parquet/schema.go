package parquet

import (
	"fmt"
	"unicode/utf8"

	"github.com/parquet-go/parquet-go/format"

	"github.com/occam/occam/internal/phrase"
)

// A column is a leaf of the schema, or a whole list or map.
type column struct {
	name string
	// leaf is its place among a row group's chunks.
	leaf int
	// depth counts the optional fields on its path: the definition level of a cell that is not null.
	depth int32
	cellType
}

// flatten turns the schema, a tree in depth-first order, into columns, and counts its leaves.
func flatten(elements []format.SchemaElement) (columns []column, leaves int, err error) {
	if len(elements) == 0 {
		return nil, 0, damaged("it has no schema")
	}
	w := schemaWalk{rest: elements[1:]}
	if err := w.children(elements[0], "", 0); err != nil {
		return nil, 0, err
	}
	if len(w.columns) > maxColumns {
		return nil, 0, fmt.Errorf("it has %s, and the limit is %s", phrase.Count(len(w.columns), "column"), phrase.Whole(maxColumns))
	}
	seen := make(map[string]bool, len(w.columns))
	for _, c := range w.columns {
		if seen[c.name] {
			return nil, 0, fmt.Errorf("two columns are named %.80q; rename one", c.name)
		}
		seen[c.name] = true
	}
	return w.columns, w.leaves, nil
}

type schemaWalk struct {
	rest    []format.SchemaElement
	columns []column
	leaves  int
}

func (w *schemaWalk) children(parent format.SchemaElement, prefix string, depth int32) error {
	for range parent.NumChildren.V {
		if len(w.rest) == 0 {
			return damaged("its schema ends early")
		}
		child := w.rest[0]
		w.rest = w.rest[1:]
		if err := w.field(child, prefix+child.Name, depth); err != nil {
			return err
		}
	}
	return nil
}

func (w *schemaWalk) field(e format.SchemaElement, name string, depth int32) error {
	switch {
	case len(name) > maxNameBytes: // which bounds the recursion too
		return fmt.Errorf("the name of column %.80q exceeds the limit of %s", name, phrase.Count(maxNameBytes, "byte"))
	case !utf8.ValidString(name):
		return damaged("the name of column %.80q is not UTF-8", name)
	case e.RepetitionType.V == format.Optional:
		depth++
	}
	first, c := len(w.columns), column{name: name, leaf: w.leaves, depth: depth}
	isLeaf := e.Type.Valid && e.NumChildren.V == 0
	if isLeaf {
		w.leaves++
	} else if err := w.children(e, name+".", depth); err != nil {
		return err
	}
	switch {
	case e.RepetitionType.V == format.Repeated || !isLeaf && (e.LogicalType.Value != nil || e.ConvertedType.Valid):
		c.cellType = unreadable("lists, maps or other nested values")
	case isLeaf:
		c.cellType = typeOf(e)
	default: // a struct, whose fields stand for it
		return nil
	}
	w.columns = append(w.columns[:first], c)
	return nil
}
