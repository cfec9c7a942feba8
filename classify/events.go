package classify

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// leftOutOfLog warns of the columns of an event log that have no role in it.
func leftOutOfLog(schema table.Schema, used []int, ignore []string) []occam.Warning {
	ignored, _ := schema.FindAll(ignore)
	var names []string
	for i, field := range schema {
		if !slices.Contains(used, i) && !slices.Contains(ignored, i) {
			names = append(names, field.Name)
		}
	}
	if names == nil {
		return nil
	}
	return []occam.Warning{table.LeftOut(names, "event-log", "no part of the sequences")}
}

// A journal is an event log with each id's states joined into a sequence.
type journal struct {
	ids       labels
	sequences [][]byte
	classes   []string
}

// readJournal takes the columns of the id, the state and, if there is a third, the class. It passes over rows without an id.
func readJournal(ctx context.Context, src table.Source, names ...string) (*journal, error) {
	fields := make([]table.Field, len(names))
	for i, name := range names {
		fields[i] = table.Field{Name: name, Kind: table.Levels}
	}
	request, err := requestFor(src, fields)
	if err != nil {
		return nil, err
	}
	j := new(journal)
	return j, src.Scan(ctx, request, func(batch *table.Batch) (func() error, error) {
		return func() error { return j.add(batch) }, nil
	})
}

func (j *journal) add(batch *table.Batch) error {
	ids, states := batch.Columns[0], batch.Columns[1]
	numbers, words := make([]int, len(ids.Labels)), make([]string, len(states.Labels)) // numbers are from 1, once met
	for code, state := range states.Labels {
		words[code] = strings.Join(strings.Fields(state), "_") + " "
	}
	for row, code := range ids.Codes {
		if code < 0 {
			continue
		}
		if numbers[code] == 0 {
			numbers[code] = 1 + j.ids.number(ids.Labels[code])
			j.sequences, j.classes = grown(j.sequences, numbers[code]), grown(j.classes, numbers[code])
		}
		id := numbers[code] - 1
		if state := states.Codes[row]; state >= 0 {
			j.sequences[id] = append(j.sequences[id], words[state]...)
		}
		if len(batch.Columns) == 2 || batch.Columns[2].Missing(row) {
			continue
		}
		class := batch.Columns[2].Text(row)
		if j.classes[id] != "" && j.classes[id] != class {
			return fmt.Errorf("%s: the %s %.80q has both the classes %.80q and %.80q, but --id must name sequences of one class",
				batch.Where(row), ids.Name, ids.Labels[code], j.classes[id], class)
		}
		j.classes[id] = class
	}
	return nil
}

func (j *journal) column(name string) table.Column {
	sequences := make([]string, len(j.sequences))
	for id, states := range j.sequences {
		sequences[id] = string(states)
	}
	return table.LevelColumn(name, sequences)
}

// joinEvents returns a table with a row for each sequence of an event log.
func (c *Classifier) joinEvents(ctx context.Context, src table.Source) (table.Source, error) {
	j, err := readJournal(ctx, src, c.ID, c.Sequence, c.Target)
	if err != nil {
		return nil, err
	}
	return table.New(j.column(c.Sequence), table.LevelColumn(c.Target, j.classes))
}

// Prepare implements [table.Preparer]. If the model was fitted to an event log and the
// source has its column of ids, every event gets the answer for its whole sequence.
func (f *Fit) Prepare(ctx context.Context, p table.Predictor, src table.Source) (table.Predictor, error) {
	c := &f.stats.settings
	if _, err := src.Schema().Find(c.ID); c.ID == "" || err != nil {
		return p, nil
	}
	j, err := table.UntilSettled(func() (*journal, error) { return readJournal(ctx, src, c.ID, c.Sequence) })
	if err != nil {
		return nil, err
	}
	joined, err := table.New(j.column(c.Sequence))
	if err != nil {
		return nil, err
	}
	answers, _, err := table.Predict(ctx, p, joined, 0)
	if err != nil {
		return nil, err
	}
	e := &eventPredictor{Predictor: p, id: c.ID, ids: j.ids}
	for _, field := range p.Outputs() {
		column, _ := answers.Column(field.Name) // it is among the outputs
		// A last, empty cell answers the events without an id.
		if field.Kind == table.Levels {
			column.Codes = append(column.Codes, -1)
		} else {
			column.Values = append(column.Values, nan)
		}
		e.answers = append(e.answers, column)
	}
	return e, nil
}

// An eventPredictor looks up the answer for each event's id.
type eventPredictor struct {
	table.Predictor
	id      string
	ids     labels
	answers []table.Column
}

func (e *eventPredictor) Inputs() []table.Field {
	return []table.Field{{Name: e.id, Kind: table.Levels}}
}

func (e *eventPredictor) PredictBatch(batch *table.Batch, _ float64) (_ []table.Column, gaps table.Gaps, _ error) {
	rows := make([]int32, batch.Rows)
	for row := range rows {
		id, known := e.ids.index[batch.Columns[0].Text(row)]
		if !known {
			id = len(e.ids.Names)
			gaps.Add(table.Gap{Cause: e.id + " is missing", Rows: 1})
		}
		rows[row] = int32(id)
	}
	return pick(e.answers, rows), gaps, nil
}
