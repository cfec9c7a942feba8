package graph

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A reading chooses a table's columns, and reads it until that choice stands.
type reading struct {
	Learner
	*table.Choice
	schema table.Schema
	// named holds the columns that arrows need.
	named map[string]bool
	count []table.Field
	// recast says that a Dirichlet score turned the numbers into levels.
	recast bool
}

func (l Learner) read(ctx context.Context, src table.Source) (*data, error) {
	r, err := l.choose(ctx, src)
	if err != nil {
		return nil, err
	}
	for {
		if len(r.Fields) == 0 {
			return nil, r.tooFewColumns()
		}
		// In the order of their names, so that the table's own order cannot matter.
		fields := slices.SortedFunc(slices.Values(r.Fields), func(a, b table.Field) int { return strings.Compare(a.Name, b.Name) })
		t, err := newTally(ctx, src, fields, r.count, l.Gaps == AsLevel)
		if crowded, ok := errors.AsType[*tooManyLevels](err); ok && r.recast {
			return nil, r.notLevels(crowded.column)
		} else if ok && r.Optional[crowded.column] {
			r.leaveOutRare([]string{crowded.column})
			continue
		} else if err != nil {
			return nil, err
		}
		if r.leaveOutBlanks(t) {
			continue
		}
		if t.used < 2 {
			return nil, tooFewRows(t)
		}
		if d, again, err := r.describe(t); !again {
			return d, err
		}
	}
}

func (l Learner) choose(ctx context.Context, src table.Source) (*reading, error) {
	r := &reading{Learner: l, schema: src.Schema(), named: map[string]bool{}}
	arrows, flag := l.fixed()
	wanted, err := r.schema.FindFor(flag, ends(arrows)...)
	if err != nil {
		return nil, err
	}
	for _, i := range wanted {
		r.named[r.schema[i].Name] = true
	}
	if l.Count != "" {
		found, err := r.schema.FindFor("--count", l.Count)
		if err != nil {
			return nil, err
		}
		r.count = []table.Field{{Name: r.schema[found[0]].Name, Kind: table.Numbers}}
		if r.named[r.count[0].Name] {
			return nil, occam.BadSetting("%s names %.80q, which holds the counts", flag, l.Count)
		}
		l.Ignore = append(slices.Clip(l.Ignore), l.Count)
	}
	if r.Choice, err = l.Choose(r.schema, -1, wanted); err != nil {
		return nil, err
	}
	if l.Count == "" { // in a table of counts, labels need not repeat
		if err := r.LeaveOutLabels(ctx, src); err != nil {
			return nil, err
		}
	}
	times := r.namesOf(table.Times)
	if i := slices.IndexFunc(times, func(name string) bool { return !r.Optional[name] }); i >= 0 {
		return nil, occam.BadSetting("column %.80q holds times, which a network cannot model; read them as levels with --categorical", times[i])
	}
	r.LeaveOut(times, "times", "times; name it in --categorical to use it")
	if r.recast = len(r.namesOf(table.Levels)) == 0 && (l.Score == BDeu || l.Score == Jeffreys); r.recast {
		for i := range r.Fields {
			r.Fields[i].Kind = table.Levels
		}
	}
	switch numbers := r.namesOf(table.Numbers); {
	case len(r.Fields) > maxColumns:
		return nil, fmt.Errorf("there are %s columns, and the limit is %s; choose some with --features", phrase.Whole(len(r.Fields)), phrase.Whole(maxColumns))
	case l.Score == BGe && len(numbers) == 0 && len(r.Fields) > 0:
		return nil, occam.BadSetting("--score bge is for numbers, but all columns hold levels, such as %.80q; use bdeu or jeffreys", r.Fields[0].Name)
	case l.Count != "" && len(numbers) > 0:
		return nil, occam.BadSetting("--count is for tables of levels, but %.80q holds numbers; name it in --categorical or --ignore", numbers[0])
	}
	return r, nil
}

func (r *reading) namesOf(kind table.Kind) (names []string) {
	for _, field := range r.Fields {
		if field.Kind == kind {
			names = append(names, field.Name)
		}
	}
	return names
}

// leaveOutBlanks drops the optional columns that have nothing in them, and reports whether there were any.
func (r *reading) leaveOutBlanks(t *tally) bool {
	var empty []string
	for _, c := range t.columns {
		if t.used == 0 && c.gaps > 0 && c.gaps == t.skipped && r.Optional[c.Name] {
			empty = append(empty, c.Name)
		}
	}
	r.LeaveOut(empty, "empty", "empty")
	return len(empty) > 0
}

func (r *reading) leaveOutRare(names []string) {
	r.LeaveOut(names, "rare-levels", "having too many levels for the rows; name it in --features to use it")
}

// checkWhole refuses numbers that were read as levels, if they do not look like codes.
func (r *reading) checkWhole(c tallied) error {
	fractional := func(label string) bool {
		value, err := strconv.ParseFloat(label, 64)
		return err == nil && value != float64(int64(value))
	}
	if r.recast && slices.ContainsFunc(c.labels, fractional) {
		return r.notLevels(c.Name)
	}
	return nil
}

func (r *reading) notLevels(column string) error {
	return occam.BadSetting("--score %s is for levels, but %.80q holds measurements; use --score bge, or name columns in --categorical", r.Score, column)
}

func (r *reading) tooFewColumns() error {
	var message strings.Builder
	message.WriteString("a graph needs a column that varies, but there is none.")
	for _, warning := range r.Warnings {
		message.WriteString(" " + warning.Message)
	}
	return errors.New(strings.TrimSuffix(message.String(), "."))
}

func tooFewRows(t *tally) error {
	if t.skipped > 0 {
		return fmt.Errorf("a graph needs 2 complete rows, but there are too few: %s", t.describeGaps())
	}
	return fmt.Errorf("a graph needs 2 rows, but there are too few: %d", t.used)
}
