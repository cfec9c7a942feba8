package table

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"github.com/occam/occam"
)

// MaxLevels is the most levels that a feature may have.
const MaxLevels = 5000

// A Case says whether labels that differ only in letter case, in spacing or
// by a final full stop are one level. Unless it is set they are an error, except
// that spellings of yes, no, true and false fold.
type Case string

// The cases.
const (
	FoldCase Case = "fold"
	KeepCase Case = "keep"
)

// A LevelSet gives the labels of a column their levels.
type LevelSet struct {
	// Names start with the baseline, and are otherwise in order of code point.
	Names []string
	index map[string]int
	rule  Case
}

// Find returns the level of a label, or −1.
func (l *LevelSet) Find(label string) int {
	if i, ok := l.index[l.rule.key(label)]; ok {
		return i
	}
	return -1
}

// key is the same for all spellings of a level.
func (c Case) key(label string) string {
	label = tidy(label)
	switch loosened := loosen(label); {
	case c == KeepCase:
		return label
	case c == FoldCase || slices.Contains([]string{"yes", "no", "true", "false"}, loosened):
		return loosened
	}
	return width.Fold.String(label)
}

// loosen removes what may be a slip of typing: letter case, character width,
// invisible characters, the kind and number of spaces, and a final full stop.
func loosen(label string) string {
	visible := strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) || unicode.IsSpace(r) {
			return r
		}
		return -1
	}, fold(width.Fold.String(label)))
	return strings.TrimSuffix(strings.Join(strings.Fields(visible), " "), ".")
}

// tidy composes accents, and drops the ".0" that whole numbers gain in a column with gaps.
func tidy(label string) string {
	whole, zeros, _ := strings.Cut(label, ".")
	if digits := strings.TrimPrefix(whole, "-"); digits != "" && zeros != "" && strings.Trim(digits, "0123456789") == "" && strings.Trim(zeros, "0") == "" {
		return whole
	}
	return norm.NFC.String(label)
}

// LevelSets orders the levels of columns, given how often each label occurs in
// each. A level with several spellings is named by the most frequent.
func (s Selection) LevelSets(counts map[string]map[string]float64) (map[string]*LevelSet, error) {
	columns := slices.Sorted(maps.Keys(counts))
	sets := make(map[string]*LevelSet, len(counts))
	for _, column := range columns {
		names, err := s.Case.levels(counts[column])
		if err != nil {
			return nil, fmt.Errorf("column %q %w", column, err)
		}
		sets[column] = &LevelSet{Names: names, rule: s.Case}
	}
	for _, baseline := range s.Baseline {
		if err := setBaseline(sets, columns, baseline); err != nil {
			return nil, fmt.Errorf("--baseline %.80q: %w", baseline, err)
		}
	}
	for _, set := range sets {
		set.index = make(map[string]int, len(set.Names))
		for i, name := range set.Names {
			set.index[s.Case.key(name)] = i
		}
	}
	return sets, nil
}

func (c Case) levels(counts map[string]float64) ([]string, error) {
	labels := slices.SortedFunc(maps.Keys(counts), func(a, b string) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	var names []string
	byKey, byLoosened, sortKey := map[string]string{}, map[string]string{}, tidy
	for _, label := range labels {
		name, key := tidy(label), c.key(label)
		if first, known := byKey[key]; known {
			if first != name {
				sortKey = c.key // the spelling that happens to be commoner must not decide the order
			}
			continue
		}
		if other, clash := byLoosened[loosen(name)]; clash && c != KeepCase {
			return nil, fmt.Errorf("has both %.80q and %.80q; pass --case fold if they are one level, or --case keep if they are two", other, name)
		}
		names, byKey[key], byLoosened[loosen(name)] = append(names, name), name, name
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Compare(sortKey(a), sortKey(b)) })
	for _, usual := range []string{"baseline", "placebo", "control"} {
		moveFirst(names, slices.IndexFunc(names, func(name string) bool { return strings.EqualFold(name, usual) }))
	}
	return names, nil
}

// setBaseline reads COLUMN=LEVEL, or else a LEVEL of any columns that have it.
func setBaseline(sets map[string]*LevelSet, columns []string, baseline string) error {
	for at, c := range baseline {
		if c != '=' {
			continue
		}
		if i, err := findName(columns, baseline[:at], "column"); err == nil {
			columns, baseline = columns[i:i+1], baseline[at+1:]
			break
		}
	}
	found, problem := false, occam.BadSetting("no column of levels has it; numbers become levels with --categorical, and a target's value is chosen by --event")
	for _, column := range columns {
		names := sets[column].Names
		i, err := FindLevel(names, baseline)
		if moveFirst(names, i); err == nil {
			found = true
		} else if len(columns) == 1 && !strings.Contains(baseline, "=") {
			problem = fmt.Errorf("in %q %w", column, err)
		}
	}
	if found {
		return nil
	}
	return problem
}

// FindLevel returns where a label is among the names of levels: spelled so, or else ignoring case.
func FindLevel(names []string, label string) (int, error) {
	tidied := make([]string, len(names))
	for i, name := range names {
		tidied[i] = tidy(name)
	}
	return findName(tidied, tidy(label), "level")
}

func moveFirst(names []string, i int) {
	if i > 0 {
		name := names[i]
		copy(names[1:], names[:i])
		names[0] = name
	}
}
