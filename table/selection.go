package table

import (
	"errors"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// A Selection says which columns are features, and how levels are read. The
// zero value takes every column but a row index and identifiers.
type Selection struct {
	// Features, if given, are the only columns used; Ignore are never used.
	Features []string `json:"features,omitempty"`
	Ignore   []string `json:"ignore,omitempty"`
	// Categorical are columns of numbers or times to read as levels.
	Categorical []string `json:"categorical,omitempty"`
	// Baseline are levels to compare against, each as LEVEL or COLUMN=LEVEL.
	Baseline []string `json:"baseline,omitempty"`
	// Case settles labels that differ only in letter case.
	Case Case `json:"case,omitempty"`
}

// Read returns the schema with the categorical columns as levels.
func (s Selection) Read(schema Schema) (Schema, error) {
	if s.Case != "" && s.Case != FoldCase && s.Case != KeepCase {
		return nil, occam.BadSetting("--case is %q, but must be fold or keep", s.Case)
	}
	categorical, err := schema.FindFor("--categorical", s.Categorical...)
	schema = slices.Clone(schema)
	for _, i := range categorical {
		schema[i].Kind = Levels
	}
	return schema, err
}

// A Choice is the features of a table, in its order.
type Choice struct {
	Fields []Field
	// Optional holds the names of those that nobody asked for.
	Optional map[string]bool
	// Warnings name the columns left out.
	Warnings []occam.Warning
	// categorical holds the names of those that may be levels whatever they look like.
	categorical map[string]bool
}

// Choose picks the features for a target, by their names alone. The wanted
// columns are among them in any case. Both are positions in the schema.
func (s Selection) Choose(schema Schema, target int, wanted []int) (*Choice, error) {
	schema, err := s.Read(schema)
	if err != nil {
		return nil, err
	}
	features, featuresErr := schema.FindFor("--features", s.Features...)
	ignore, ignoreErr := schema.FindFor("--ignore", s.Ignore...)
	if err := errors.Join(featuresErr, ignoreErr); err != nil {
		return nil, err
	}
	asked, ignored := make([]bool, len(schema)), make([]bool, len(schema))
	for _, i := range slices.Concat(features, wanted) {
		if asked[i] = true; i == target {
			return nil, occam.BadSetting("%q is the target, so it cannot also be a feature", schema[i].Name)
		}
	}
	for _, i := range ignore {
		if ignored[i] = true; i == target || slices.Contains(wanted, i) {
			return nil, occam.BadSetting("--ignore names %q, which another flag asks for", schema[i].Name)
		}
	}
	categorical, _ := schema.FindAll(s.Categorical)
	choice := &Choice{Optional: map[string]bool{}, categorical: map[string]bool{}}
	for _, i := range slices.Concat(categorical, wanted) {
		choice.categorical[schema[i].Name] = true
	}
	var identifiers []string
	for i, field := range schema {
		switch {
		case i == target || ignored[i] || len(features) > 0 && !asked[i]:
		case asked[i] || slices.Contains(categorical, i):
			choice.Fields = append(choice.Fields, field)
		case isIdentifier(field.Name):
			identifiers = append(identifiers, field.Name)
		default:
			choice.Fields, choice.Optional[field.Name] = append(choice.Fields, field), true
		}
	}
	choice.LeaveOut(identifiers, "identifier", "an identifier or row index; name it in --features to use it")
	return choice, nil
}

func isIdentifier(name string) bool {
	name = strings.ToLower(name)
	return name == "" || name == "id" || strings.HasSuffix(name, "_id") ||
		strings.HasPrefix(name, "unnamed: 0") || strings.HasPrefix(name, "__index_level_") // what pandas calls its index
}

// LeaveOut removes columns, with a warning that says what they were left out as.
func (c *Choice) LeaveOut(names []string, code, as string) {
	if len(names) == 0 {
		return
	}
	gone := map[string]bool{}
	for _, name := range names {
		gone[name] = true
	}
	c.Fields = slices.DeleteFunc(c.Fields, func(f Field) bool { return gone[f.Name] })
	c.Warnings = append(c.Warnings, LeftOut(names, code, as))
}

// LeftOut warns that columns were left out, and says as what.
func LeftOut(names []string, code, as string) occam.Warning {
	quoted := phrase.Quoted(names)
	if i := slices.Index(names, ""); i >= 0 {
		quoted[i] = "the unnamed column"
	}
	return occam.Warn(code, "Left out %s, %s %s.", phrase.And(quoted), phrase.Agree(len(names), "as", "each as"), as)
}
