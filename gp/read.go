package gp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A reading is the complete rows of a table, and what was left out.
type reading struct {
	*data
	skipped  int64
	warnings []occam.Warning
}

// A loaded column has NaN in its gaps.
type loaded struct {
	feature
	values []float64
	gaps   int
}

func (c loaded) varies() bool {
	first := slices.IndexFunc(c.values, func(v float64) bool { return !math.IsNaN(v) })
	return first >= 0 && slices.ContainsFunc(c.values, func(v float64) bool { return v < c.values[first] || v > c.values[first] })
}

func (p Process) read(ctx context.Context, src table.Source) (*reading, error) {
	schema := src.Schema()
	at, err := schema.FindFor("--target", p.Target)
	if err != nil {
		return nil, err
	}
	choice, err := p.Choose(schema, at[0], nil)
	if err != nil {
		return nil, err
	}
	if err := choice.LeaveOutLabels(ctx, src); err != nil {
		return nil, err
	}
	columns, err := p.load(ctx, src, append([]table.Field{{Name: schema[at[0]].Name, Kind: table.Numbers}}, choice.Fields...))
	if err != nil {
		return nil, err
	}
	all, least := len(columns[0].values), 3
	if p.Fixed {
		least = 2
	}
	leaveOut := func(code string, idle func(loaded) bool) {
		var names []string
		features := slices.DeleteFunc(columns[1:], func(c loaded) bool {
			gone := idle(c)
			if gone {
				names = append(names, c.Name)
			}
			return gone
		})
		columns = columns[:1+len(features)]
		choice.LeaveOut(names, code, code)
	}
	leaveOut("empty", func(c loaded) bool { return c.gaps == all && choice.Optional[c.Name] })
	leaveOut("constant", func(c loaded) bool { return c.gaps < all && !c.varies() })
	gaps := dropGaps(columns)
	rows := len(columns[0].values)
	if rows < least && gaps != "" {
		return nil, fmt.Errorf("a Gaussian process needs %d complete rows, but %s; leave out columns with --ignore", least, gaps)
	} else if rows < least {
		return nil, fmt.Errorf("a Gaussian process needs %d rows, but the table has %d", least, rows)
	} else if gaps != "" {
		leaveOut("constant", func(c loaded) bool { return !c.varies() })
		choice.Warnings = append(choice.Warnings, occam.Warn("rows-skipped", "Rows with a gap were skipped for all models: %s.", gaps))
	}
	if len(columns) == 1 {
		return nil, errors.New("a Gaussian process needs a feature that varies, such as a time or a place; name one in --features")
	}
	var features []feature
	var x points
	for _, c := range columns[1:] {
		features, x = append(features, c.feature), append(x, c.values)
	}
	d, err := newData(ctx, features, columns[0].feature, x, columns[0].values, 1e9*cmp.Or(p.Memory, DefaultMemory))
	return &reading{d, int64(all - rows), choice.Warnings}, err
}

// load reads whole columns.
func (p Process) load(ctx context.Context, src table.Source, fields []table.Field) ([]loaded, error) {
	columns, labels := make([]loaded, len(fields)), make([]*table.Builder, len(fields))
	for j, field := range fields {
		columns[j].Field, labels[j] = field, table.NewBuilder(fields[j:j+1])
	}
	err := src.Scan(ctx, table.Request{Fields: fields}, func(batch *table.Batch) (func() error, error) {
		gaps := make([]int, len(fields))
		for j, c := range batch.Columns {
			gaps[j] = countGaps(c.Values)
		}
		return func() error {
			for j, part := range batch.Columns {
				c := &columns[j]
				if c.Kind == table.Levels {
					labels[j].Append(batch.Columns[j : j+1])
					continue
				}
				if need := len(c.values) + batch.Rows; need > cap(c.values) && c.values != nil { // memory costs little until it is touched
					c.values = append(bulk.Make[float64](max(4*need, 1<<23/len(fields)))[:0], c.values...)
				}
				c.values, c.gaps = append(c.values, part.Values...), c.gaps+gaps[j]
			}
			return nil
		}, nil
	})
	if err != nil {
		return nil, err
	}
	counts := map[string]map[string]float64{}
	for j, c := range columns {
		if c.isTime() {
			inDays(c.values, c.values)
		} else if whole := labels[j].Columns[0]; c.Kind == table.Levels {
			counts[c.Name] = map[string]float64{}
			for _, code := range whole.Codes {
				if code >= 0 {
					counts[c.Name][whole.Labels[code]]++
				}
			}
		}
	}
	sets, err := p.LevelSets(counts)
	for j := range columns {
		if c := &columns[j]; err == nil && c.Kind == table.Levels {
			c.Levels, c.values = sets[c.Name].Names, numbered(labels[j].Columns[0], sets[c.Name].Find)
			c.gaps = countGaps(c.values)
		}
	}
	return columns, err
}

func inDays(dst, seconds []float64) {
	for i, t := range seconds {
		dst[i] = t / table.SecondsPerDay
	}
}

// numbered returns the level of each cell, or NaN.
func numbered(c table.Column, find func(label string) int) []float64 {
	levels, values := slices.Repeat([]float64{math.NaN()}, 1+len(c.Labels)), make([]float64, len(c.Codes))
	for code, label := range c.Labels {
		if level := find(label); level >= 0 {
			levels[1+code] = float64(level)
		}
	}
	for i, code := range c.Codes {
		values[i] = levels[1+code]
	}
	return values
}

func countGaps(values []float64) (gaps int) {
	if math.IsNaN(simd.Sum(values)) {
		for _, v := range values {
			if math.IsNaN(v) {
				gaps++
			}
		}
	}
	return gaps
}

// dropGaps removes the rows with a gap, and describes them if there were any.
func dropGaps(columns []loaded) string {
	gappy := slices.DeleteFunc(slices.Clone(columns), func(c loaded) bool { return c.gaps == 0 })
	if len(gappy) == 0 {
		return ""
	}
	all := len(columns[0].values)
	var rows []int
	for i := range all {
		if !slices.ContainsFunc(gappy, func(c loaded) bool { return math.IsNaN(c.values[i]) }) {
			rows = append(rows, i)
		}
	}
	for j := range columns {
		columns[j].values = index.Pick(columns[j].values, rows)
	}
	slices.SortStableFunc(gappy, func(a, b loaded) int { return b.gaps - a.gaps })
	var costs []string
	for _, c := range gappy {
		costs = append(costs, fmt.Sprintf("%.80q in %s", c.Name, phrase.Whole(c.gaps)))
	}
	return fmt.Sprintf("%s of %s rows lack a value (%s)", phrase.Whole(all-len(rows)), phrase.Whole(all), firstOf(costs, "column"))
}

const mostNamed = 5

// firstOf lists a few items, and counts the rest.
func firstOf(items []string, noun string) string {
	if len(items) > mostNamed+1 {
		items = append(items[:mostNamed:mostNamed], phrase.Count(len(items)-mostNamed, "more "+noun))
	}
	return phrase.And(items)
}
