package reduce

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/stray"
	"github.com/occam/occam/table"
)

// Stats are the sufficient statistics of an analysis, with its settings: the
// moments of the rows that share each pattern of missing cells. For complete
// rows their size is fixed. The moments of a pattern that few rows have amount
// to those rows, and nothing smaller is sufficient. One goroutine may
// use them at a time. The zero value has no columns, and takes on those of the first
// statistics merged into it, as the empty accumulator of a combiner must.
type Stats struct {
	settings Analysis
	columns  []string
	leftOut  []occam.Warning
	rows     patterns
}

// NewStats returns the statistics of no rows, for tables with these columns.
func (a Analysis) NewStats(schema table.Schema) (*Stats, error) {
	a, err := a.withDefaults()
	if err != nil {
		return nil, err
	}
	choice, err := table.Selection{Features: a.Features, Ignore: a.Ignore}.Choose(schema, -1, nil)
	if err != nil {
		return nil, err
	}
	var others []string
	for _, field := range choice.Fields {
		if field.Kind == table.Numbers {
			continue
		}
		if others = append(others, field.Name); !choice.Optional[field.Name] {
			return nil, fmt.Errorf("%q holds %s, but only numbers can be reduced; leave it out of --features", field.Name, field.Kind)
		}
	}
	if choice.LeaveOut(others, "not-numbers", "not holding numbers"); len(choice.Fields) == 0 {
		return nil, errors.New("there is no column of numbers to reduce")
	}
	return &Stats{a, table.Schema(choice.Fields).Names(), choice.Warnings, patterns{}}, nil
}

// Gather returns the statistics of a table. If a few values are plainly slips
// or codes, such as −999 among ages, it reads the table again with those as missing.
func (a Analysis) Gather(ctx context.Context, src table.Source) (*Stats, error) {
	return table.UntilSettled(func() (*Stats, error) {
		s, err := a.NewStats(src.Schema())
		if err != nil {
			return nil, err
		}
		screened := &stray.Source{Source: src}
		for again := true; again; again = screened.Blank() {
			rows, err := scan(ctx, screened, s.columns)
			if err != nil {
				return nil, err
			}
			s.rows = *rows
		}
		s.leftOut = append(s.leftOut, screened.Warnings...)
		return s, nil
	})
}

// StatsFor returns the empty statistics that [Analysis.Gather] would start from.
func (a Analysis) StatsFor(_ context.Context, src table.Source) (*Stats, error) {
	return a.NewStats(src.Schema())
}

func numberFields(names []string) []table.Field {
	fields := make([]table.Field, len(names))
	for j, name := range names {
		fields[j] = table.Field{Name: name, Kind: table.Numbers}
	}
	return fields
}

func scan(ctx context.Context, src table.Source, columns []string) (*patterns, error) {
	fields, err := src.Schema().Match(numberFields(columns))
	if err != nil {
		return nil, err
	}
	all := new(patterns)
	// Merging a batch takes about as long as a hundred of its rows.
	return all, src.Scan(ctx, table.Request{Fields: fields, MinRows: 1000}, func(batch *table.Batch) (func() error, error) {
		part, err := summarise(batch)
		return func() error { return all.take(part) }, err
	})
}

// Add counts rows. Each names all the columns; nil marks a missing cell.
func (s *Stats) Add(rows ...table.Row) error { return table.AddRows(s.AddTable, rows...) }

// AddTable counts the rows of a table, or after an error none of them.
func (s *Stats) AddTable(ctx context.Context, src table.Source) error {
	if s.columns == nil {
		return errors.New("the statistics have no columns; make them with NewStats")
	}
	more, err := table.UntilSettled(func() (*patterns, error) { return scan(ctx, src, s.columns) })
	if err != nil {
		return err
	}
	return s.rows.take(more)
}

// Merge counts the rows of other, which must have the same model and, in any order, the same columns.
func (s *Stats) Merge(other *Stats) error {
	if other.columns == nil {
		return nil
	} else if s.columns == nil {
		*s = *other.clone()
		return nil
	}
	places, err := s.placesIn(other)
	if err != nil {
		return err
	}
	if err := s.rows.take(other.rows.pick(places)); err != nil {
		return err
	}
	for _, warning := range other.leftOut {
		if !slices.Contains(s.leftOut, warning) {
			s.leftOut = append(slices.Clip(s.leftOut), warning)
		}
	}
	return nil
}

// placesIn returns where other keeps each of the columns, or what else differs.
func (s *Stats) placesIn(other *Stats) ([]int, error) {
	switch a, b := s.settings, other.settings; {
	case a.Model != b.Model:
		return nil, fmt.Errorf("--model differs: %s and %s", a.Model, b.Model)
	case a.Standardize != b.Standardize:
		return nil, fmt.Errorf("--standardize differs: %t and %t", a.Standardize, b.Standardize)
	case a.K != b.K:
		return nil, errors.New("--k differs")
	}
	theirs := make(map[string]int, len(other.columns))
	for j, name := range other.columns {
		theirs[name] = j
	}
	var places []int
	var unshared []string
	for _, name := range s.columns {
		if j, ok := theirs[name]; ok {
			places = append(places, j)
			delete(theirs, name)
		} else {
			unshared = append(unshared, name)
		}
	}
	for _, name := range other.columns {
		if _, ok := theirs[name]; ok {
			unshared = append(unshared, name)
		}
	}
	if unshared != nil {
		return nil, fmt.Errorf("the columns differ: only one has %s", phrase.And(phrase.Quoted(unshared)))
	}
	return places, nil
}

// Decay multiplies the weight of every row so far by a factor above 0 and at
// most 1, so that later rows count for more. The total weight takes the place of n.
func (s *Stats) Decay(factor float64) error {
	if !(0 < factor && factor <= 1) {
		return occam.BadSetting("the factor of decay is %v, but must be above 0 and at most 1", factor)
	}
	for _, p := range s.rows.List {
		p.Moments.Decay(factor)
	}
	return nil
}

// Fit ranks the numbers of dimensions of the rows so far. More may be added afterwards.
func (s *Stats) Fit(ctx context.Context) (*Fit, error) { return s.clone().fit(ctx) }

func (s *Stats) clone() *Stats {
	return &Stats{s.settings, s.columns, s.leftOut, *s.rows.pick(index.UpTo[int](len(s.columns)))}
}
