package table

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// A Schema lists a table's fields, in its order. Their names differ, and only
// a row index has an empty one.
type Schema []Field

// Names returns the fields' names.
func (s Schema) Names() []string {
	names := make([]string, len(s))
	for i, field := range s {
		names[i] = field.Name
	}
	return names
}

// Find returns where the column of this name is: spelled exactly so, else
// ignoring case. If there is none, the error suggests the nearest.
func (s Schema) Find(name string) (int, error) { return findName(s.Names(), name, "column") }

// FindAll is [Schema.Find] for many names, in time that does not grow with their product.
func (s Schema) FindAll(names []string) ([]int, error) {
	exact := make(map[string]int, len(s))
	for i, field := range s {
		exact[field.Name] = i
	}
	found := make([]int, len(names))
	for n, name := range names {
		i, ok := exact[name]
		if !ok {
			var err error
			if i, err = s.Find(name); err != nil {
				return nil, err
			}
		}
		found[n] = i
	}
	return found, nil
}

// FindFor is [Schema.FindAll] for the value of a flag, which its error names.
func (s Schema) FindFor(flag string, names ...string) ([]int, error) {
	if len(names) == 0 {
		return nil, nil
	}
	found, err := s.FindAll(names)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", flag, err)
	}
	return found, nil
}

// Match returns the fields that a model needs, with their names as the schema spells them.
func (s Schema) Match(fields []Field) ([]Field, error) {
	found, err := s.FindAll(Schema(fields).Names())
	if err != nil {
		// The fault is the table's, so this does not wrap the SettingError.
		return nil, fmt.Errorf("the model needs a column that the table lacks: %v", err)
	}
	fields = slices.Clone(fields)
	for i := range fields {
		fields[i].Name = s[found[i]].Name
	}
	return fields, nil
}

// findName matches a name exactly, else ignoring case.
func findName(names []string, name, what string) (int, error) {
	if i := slices.Index(names, name); i >= 0 {
		return i, nil
	}
	var alike []string
	found, key := -1, fold(strings.TrimSpace(name))
	for i, candidate := range names {
		if fold(candidate) == key {
			found, alike = i, append(alike, candidate)
		}
	}
	switch len(alike) {
	case 0:
		return -1, occam.BadSetting("there is no %s %q; %s", what, name, phrase.Suggest(name, names))
	case 1:
		return found, nil
	}
	return -1, occam.BadSetting("the %s %q could be %s; spell it exactly", what, name, phrase.Or(phrase.Quoted(alike)))
}

// fold removes the differences of letter case, and of how accents are encoded.
func fold(text string) string { return norm.NFC.String(cases.Fold().String(text)) }
