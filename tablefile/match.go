package tablefile

import (
	"fmt"
	"slices"
	"strings"

	"github.com/occam/occam/table"
)

// matchColumns takes the table's columns from the first part and finds them in
// each. A row index counts only if all parts have one.
func matchColumns(parts []part) (table.Schema, error) {
	unnamed := func(field table.Field) bool { return field.Name == "" }
	schema := slices.Clone(parts[0].fields)
	if slices.ContainsFunc(parts, func(p part) bool { return !slices.ContainsFunc(p.fields, unnamed) }) {
		schema = slices.DeleteFunc(schema, unnamed)
	}
	for i := range parts {
		if err := parts[i].match(schema, parts[0].name); err != nil {
			return nil, err
		}
	}
	for i := range schema {
		schema[i].Kind, _ = kindOf(parts, i)
	}
	return schema, nil
}

// match finds the schema's columns by name: exactly, else ignoring case.
func (p *part) match(schema table.Schema, first string) error {
	const remedy = "files that are read as one table need the same columns"
	p.columns = slices.Repeat([]int{-1}, len(schema))
	taken := make([]bool, len(p.fields))
	for _, key := range []func(string) string{strings.Clone, strings.ToLower} {
		free := map[string]int{}
		for own, field := range p.fields {
			if !taken[own] {
				free[key(field.Name)] = own
			}
		}
		for i, field := range schema {
			if p.columns[i] >= 0 {
				continue
			}
			if own, found := free[key(field.Name)]; found && !taken[own] {
				p.columns[i], taken[own] = own, true
			}
		}
	}
	if i := slices.Index(p.columns, -1); i >= 0 {
		return fmt.Errorf("%s lacks the column %.80q of %s; %s", p.name, schema[i].Name, first, remedy)
	}
	for own, field := range p.fields {
		if !taken[own] && field.Name != "" {
			return fmt.Errorf("%s has a column %.80q, which %s lacks; %s", p.name, field.Name, first, remedy)
		}
	}
	return nil
}

// kindOf returns the kind that a Parquet part states for a column, or else what
// the text shows. If it is shallow, there is little to go by.
func kindOf(parts []part, column int) (kind table.Kind, shallow bool) {
	var all evidence
	for i := range parts {
		p := &parts[i]
		if p.text == nil {
			return p.fields[p.columns[column]].Kind, false
		}
		all.merge(&p.evidence[p.columns[column]])
	}
	return all.kind(), all.shallow()
}
