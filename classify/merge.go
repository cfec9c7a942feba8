package classify

import (
	"fmt"
	"slices"

	"github.com/occam/occam/table"
)

// join counts the rows of other, whose features are given in the order of those of s.
func (s *Stats) join(other *Stats, features []feature) error {
	if s.classes.overflows(other.classes, maxClasses) {
		return s.tooManyClasses()
	}
	for i, f := range s.features {
		if theirs := features[i].Levels; f.Levels != nil && theirs != nil && f.Levels.overflows(theirs.labels, maxLevels) {
			return f.tooManyLevels()
		}
	}
	s.absorb(other, features, s.meet(other.classes.Names...))
	return nil
}

// overflows reports whether the names of both would be too many.
func (l *labels) overflows(other labels, most int) bool {
	count := len(l.Names)
	for i := 0; i < len(other.Names) && count+len(other.Names)-i > most; i++ {
		if _, known := l.index[other.Names[i]]; !known {
			count++
		}
	}
	return count > most
}

func (s *Stats) absorb(other *Stats, features []feature, classOf []int) {
	for from, to := range classOf {
		s.counts[to] += other.counts[from]
	}
	s.rows, s.skipped = s.rows+other.rows, s.skipped+other.skipped
	for i, f := range s.features {
		if f.Kind != features[i].Kind && f.empty() && !features[i].empty() { // the kind of an empty column was a guess
			f = s.settings.newFeature(table.Field{Name: f.Name, Kind: features[i].Kind})
			f.grow(len(s.counts))
			s.features[i] = f
		}
		f.merge(features[i], classOf)
	}
}

// take is absorb for statistics that are not needed again, whose words and transitions it moves.
func (s *Stats) take(other *Stats, classOf []int) {
	for i, f := range s.features {
		if f.Words != nil {
			f.Words.Take(other.features[i].Words, classOf)
		} else if f.Chains != nil {
			f.Chains.Take(other.features[i].Chains, classOf)
		}
	}
	s.absorb(other, other.features, classOf)
}

func (s *Stats) copy(other *Stats, classOf []int) { s.absorb(other, other.features, classOf) }

func (s *Stats) clone() *Stats {
	c := s.empty()
	c.copy(s, c.meet(s.classes.Names...))
	return c
}

// Merge counts the rows of other, which must have the same target, features and
// options. Classes, levels and words are united. After an error s is as it was.
func (s *Stats) Merge(other *Stats) error {
	switch {
	case other.isZero():
		return nil
	case s.isZero():
		*s = *other.clone()
		return nil
	case other == s:
		other = s.clone()
	}
	theirs := other.settings.modelFlags()
	for i, flag := range s.settings.modelFlags() {
		if flag != theirs[i] {
			return fmt.Errorf("%s differs: %s and %s", flag[0], flag[1], theirs[i][1])
		}
	}
	byName, matched := map[string]feature{}, make([]feature, len(s.features))
	for _, f := range other.features {
		byName[f.Name] = f
	}
	for i, f := range s.features {
		match, found := byName[f.Name]
		if !found {
			return errOnlyInOne(f.Name)
		}
		if match.Kind != f.Kind && !match.empty() && !f.empty() {
			return fmt.Errorf("the column %q holds %s in one and %s in the other", f.Name, f.Kind, match.Kind)
		}
		matched[i] = match
		delete(byName, f.Name)
	}
	for _, f := range other.features {
		if _, left := byName[f.Name]; left {
			return errOnlyInOne(f.Name)
		}
	}
	if err := s.join(other, matched); err != nil {
		return err
	}
	for _, warning := range other.leftOut {
		if !slices.Contains(s.leftOut, warning) {
			s.leftOut = append(slices.Clip(s.leftOut), warning)
		}
	}
	return nil
}

func errOnlyInOne(name string) error {
	return fmt.Errorf("the column %q is a feature of only one; fit both with the same --features", name)
}

// modelFlags spells the settings that decide what is fitted.
func (c Classifier) modelFlags() [][2]string {
	set := func(names ...string) string { return fmt.Sprintf("%q", slices.Sorted(slices.Values(names))) }
	order := "by evidence"
	if c.Order != nil {
		order = fmt.Sprint(*c.Order)
	}
	quoted := func(name string) string { return fmt.Sprintf("%q", name) }
	return [][2]string{
		{"--target", quoted(c.Target)}, {"--estimator", string(c.Estimator)}, {"--no-select", fmt.Sprint(c.NoSelect)},
		{"--text", set(c.Text...)}, {"--sequence", quoted(c.Sequence)}, {"--id", quoted(c.ID)}, {"--order", order},
		{"--baseline", set(c.Baseline...)}, {"--case", quoted(string(c.Case))},
	}
}
