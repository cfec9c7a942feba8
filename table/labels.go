package table

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/occam/occam"
)

// LeaveOutLabels removes the optional columns in which no label repeats. It
// reads only until each has shown a repeat, or more than [MaxLevels] labels.
// It refuses a column of measurements with their unit, like 72.5 kg.
func (c *Choice) LeaveOutLabels(ctx context.Context, src Source) error {
	var request Request
	var seen []map[string]bool // nil once the column is sure to stay
	for _, field := range c.Fields {
		if field.Kind != Levels || c.categorical[field.Name] {
			continue
		}
		if request.Fields, seen = append(request.Fields, field), append(seen, nil); c.Optional[field.Name] {
			seen[len(seen)-1] = map[string]bool{}
		}
	}
	if len(seen) == 0 {
		return nil
	}
	settled := errors.New("settled")
	err := src.Scan(occam.WithThreads(ctx, 1), request, func(batch *Batch) (func() error, error) {
		return func() error {
			open := func(labels map[string]bool) bool { return labels != nil && len(labels) <= MaxLevels }
			for i, column := range batch.Columns {
				if areMeasurements(column.Labels) {
					return fmt.Errorf("column %.80q holds numbers with a unit, like %.80q; remove the unit, or name the column in --categorical or --ignore", column.Name, column.Labels[0])
				}
				for row := 0; row < batch.Rows && open(seen[i]); row++ {
					if label := column.Text(row); seen[i][label] {
						seen[i] = nil
					} else if label != "" {
						seen[i][label] = true
					}
				}
			}
			if slices.ContainsFunc(seen, open) {
				return nil
			}
			return settled
		}, nil
	})
	if err != nil && !errors.Is(err, settled) {
		return err
	}
	var distinct []string
	for i, labels := range seen {
		if len(labels) > 1 {
			distinct = append(distinct, request.Fields[i].Name)
		}
	}
	c.LeaveOut(distinct, "labels", "labels that never repeat")
	return nil
}

// withUnit is compiled on first use, since its classes of letters would slow every start.
var withUnit = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+−]?\d[\d.,]*\s?([\pL°][\pL°²³/.]{0,9})$`)
})

// areMeasurements reports whether labels are numbers with a unit or two, and more of them than doses or grades would be.
func areMeasurements(labels []string) bool {
	const mostLevels, mostUnits = 12, 2
	if len(labels) <= mostLevels {
		return false
	}
	units := map[string]bool{}
	for _, label := range labels[:min(len(labels), 100)] {
		match := withUnit().FindStringSubmatch(label)
		if match == nil {
			return false
		}
		units[strings.ToLower(match[1])] = true
	}
	return len(units) <= mostUnits
}
