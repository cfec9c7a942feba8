package classify

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/markov"
	"github.com/occam/occam/internal/phrase"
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

// An event is a row of a log. Its state is one word, and it or the class is empty if missing.
type event struct {
	id           int
	state, class string
}

// A logReader numbers the ids of an event log as it meets them.
type logReader struct {
	ids labels
	// nameless counts the events without an id, which it passes over.
	nameless int64
}

// read visits the events in order. It takes the columns of the id, the state and, if there is a third, the class.
func (r *logReader) read(ctx context.Context, src table.Source, columns []string, visit func(event) error) error {
	fields := make([]table.Field, len(columns))
	for i, name := range columns {
		fields[i] = table.Field{Name: name, Kind: table.Levels}
	}
	request, err := requestFor(src, fields)
	if err != nil {
		return err
	}
	return src.Scan(ctx, request, func(batch *table.Batch) (func() error, error) {
		states := make([]string, 1+len(batch.Columns[1].Labels))
		for code, state := range batch.Columns[1].Labels {
			states[1+code] = strings.Join(strings.Fields(state), "_")
		}
		return func() error { return r.readBatch(batch, states, visit) }, nil
	})
}

func (r *logReader) readBatch(batch *table.Batch, states []string, visit func(event) error) error {
	ids := batch.Columns[0]
	numbers := make([]int, len(ids.Labels)) // from 1, once met
	for row, code := range ids.Codes {
		if code < 0 {
			r.nameless++
			continue
		}
		if numbers[code] == 0 {
			numbers[code] = 1 + r.ids.number(ids.Labels[code])
		}
		e := event{id: numbers[code] - 1, state: states[1+batch.Columns[1].Codes[row]]}
		if len(batch.Columns) > 2 {
			e.class = batch.Columns[2].Text(row)
		}
		if err := visit(e); err != nil {
			return fmt.Errorf("%s: in the %s %.80q, %w", batch.Where(row), ids.Name, ids.Labels[code], err)
		}
	}
	return nil
}

// A trail is how far a sequence of a log has come.
type trail struct {
	history markov.History
	class   int // from 1, once known
	// states are all so far while the class is not known, and then those that the sample wants.
	states []byte
}

// mostSampledBytes is how much of a sequence in a log is cross-validated.
const mostSampledBytes = 1 << 14

// A logCounter counts the transitions of a log as they come, in memory that grows with the ids but not the events.
type logCounter struct {
	*Stats
	trails []trail
	// The states of about most sequences are sampled: those whose key is under the bar.
	most int
	bar  uint64
}

// sampled spreads the keys of successive ids evenly, by the golden ratio.
func (c *logCounter) sampled(id int) bool { return uint64(id+1)*0x9e3779b97f4a7c15 <= c.bar }

func (c *logCounter) add(e event) error {
	if e.id == len(c.trails) {
		c.trails = append(c.trails, trail{})
		c.thin()
	}
	t := &c.trails[e.id]
	switch {
	case e.class == "":
	case t.class == 0:
		if err := c.start(e); err != nil {
			return err
		}
	case c.classes.Names[t.class-1] != e.class:
		return fmt.Errorf("there are both the classes %.80q and %.80q, but --id must name sequences of one class", c.classes.Names[t.class-1], e.class)
	}
	if e.state == "" {
		return nil
	}
	if t.class > 0 {
		c.features[0].Chains.Step(&t.history, t.class-1, e.state)
	}
	if t.class == 0 || c.sampled(e.id) && len(t.states) < mostSampledBytes {
		t.states = append(append(t.states, e.state...), ' ')
	}
	return nil
}

// start counts a sequence whose class has become known, with the states that were waiting for that.
func (c *logCounter) start(e event) error {
	if c.classes.refuses(e.class, maxClasses) {
		return c.tooManyClasses()
	}
	t, class := &c.trails[e.id], c.classNumber(e.class)
	t.class = 1 + class
	c.counts[class]++
	c.rows++
	for state := range strings.FieldsSeq(string(t.states)) {
		c.features[0].Chains.Step(&t.history, class, state)
	}
	if !c.sampled(e.id) {
		t.states = nil
	}
	return nil
}

// thin halves the sample if it has grown too large.
func (c *logCounter) thin() {
	if float64(len(c.trails))*float64(c.bar)/math.MaxUint64 <= float64(c.most) {
		return
	}
	c.bar /= 2
	for id := range c.trails {
		if t := &c.trails[id]; t.class > 0 && !c.sampled(id) {
			t.states = nil
		}
	}
}

// scanLog is scan for an event log.
func (s *Stats) scanLog(ctx context.Context, src table.Source, rows *sample) error {
	var reader logReader
	c, settings := &logCounter{Stats: s}, &s.settings
	if rows != nil {
		c.most, c.bar = rows.most, math.MaxUint64
	}
	if err := reader.read(ctx, src, []string{settings.ID, settings.Sequence, settings.Target}, c.add); err != nil {
		return err
	}
	if reader.nameless > 0 {
		s.leftOut = append(slices.Clip(s.leftOut), occam.Warn("no-id", "Skipped %s in which %q is missing.", phrase.Count(reader.nameless, "event"), settings.ID))
	}
	var sequences, classes []string
	for id, t := range c.trails {
		if t.class == 0 {
			s.skipped++
		} else if c.sampled(id) {
			sequences, classes = append(sequences, string(t.states)), append(classes, s.classes.Names[t.class-1])
		}
	}
	if rows != nil {
		rows.offer([]table.Column{table.LevelColumn(settings.Sequence, sequences), table.LevelColumn(settings.Target, classes)})
	}
	return nil
}

// joinEvents returns the ids of a log, and a table with the sequence of each.
func (c *Classifier) joinEvents(ctx context.Context, src table.Source) (labels, *table.Table, error) {
	var states [][]byte
	ids, err := table.UntilSettled(func() (labels, error) {
		var reader logReader
		states = nil
		err := reader.read(ctx, src, []string{c.ID, c.Sequence}, func(e event) error {
			states = grown(states, e.id+1)
			states[e.id] = append(append(states[e.id], e.state...), ' ')
			return nil
		})
		return reader.ids, err
	})
	if err != nil {
		return labels{}, nil, err
	}
	sequences := make([]string, len(states))
	for id := range states {
		sequences[id], states[id] = string(states[id]), nil
	}
	joined, err := table.New(table.LevelColumn(c.Sequence, sequences))
	return ids, joined, err
}

// Prepare implements [table.Preparer]. If the model was fitted to an event log and the
// source has its column of ids, every event gets the answer for its whole sequence.
// [table.Predict] calls it, but cannot if the fit is wrapped, as it is to decide by losses.
func (f *Fit) Prepare(ctx context.Context, p table.Predictor, src table.Source) (table.Predictor, error) {
	c := &f.stats.settings
	if _, err := src.Schema().Find(c.ID); c.ID == "" || err != nil {
		return p, nil
	}
	ids, joined, err := c.joinEvents(ctx, src)
	if err != nil {
		return nil, err
	}
	answers, _, err := table.Predict(ctx, p, joined, 0)
	if err != nil {
		return nil, err
	}
	e := &eventPredictor{Predictor: p, id: c.ID, ids: ids}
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

func (e *eventPredictor) PredictBatch(batch *table.Batch, _ float64) (_ []table.Column, omissions table.Omissions, _ error) {
	rows := make([]int32, batch.Rows)
	for row := range rows {
		id, known := e.ids.index[batch.Columns[0].Text(row)]
		if !known {
			id = len(e.ids.Names)
			omissions.Add(table.Omission{Cause: e.id + " is missing", Rows: 1})
		}
		rows[row] = int32(id)
	}
	return pick(e.answers, rows), omissions, nil
}
