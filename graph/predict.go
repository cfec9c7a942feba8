package graph

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/occam/occam"
	"github.com/occam/occam/graph/internal/dag"
	"github.com/occam/occam/graph/internal/infer"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A predictor infers one node from whichever others a row has.
type predictor struct {
	*Network
	target int
	// blankets has each node's parents, children and children's other parents.
	blankets dag.Graph
	// inputs are the nodes that the table has, and column says where each node is among them, or has −1.
	inputs, column []int
	// classes are the target's levels, less the one for gaps.
	classes []int
	absent  []string
	workers sync.Pool
}

// ForTarget returns a predictor of one variable from the others that a table
// has. What a row lacks is summed or integrated out. It implements [table.Targeter].
func (n *Network) ForTarget(target string, schema table.Schema) (table.Predictor, error) {
	found, err := n.schema.FindFor("--target", target)
	if err != nil {
		return nil, err
	}
	p := &predictor{Network: n, target: found[0], blankets: n.model.Graph.Blankets(), column: slices.Repeat([]int{-1}, len(n.schema))}
	for node, field := range n.schema {
		at, err := schema.Find(field.Name)
		switch isOther := err == nil && schema[at].Name != field.Name && slices.Contains(n.Names(), schema[at].Name); {
		case node == p.target:
		case err == nil && !isOther:
			p.column[node], p.inputs = len(p.inputs), append(p.inputs, node)
		case slices.Contains(p.blankets[p.target], node):
			p.absent = append(p.absent, field.Name)
		}
	}
	if len(p.inputs) == 0 {
		return nil, fmt.Errorf("the table has none of the network's other columns: %s", listSome(phrase.Quoted(slices.Delete(n.Names(), p.target, p.target+1)), 6, "column"))
	}
	for i, level := range n.variables[p.target].Levels {
		if level != GapLevel || len(n.variables[p.target].Levels) == 1 {
			p.classes = append(p.classes, i)
		}
	}
	return p, nil
}

// PredictionWarnings names the target's neighbours that the table lacks.
func (p *predictor) PredictionWarnings() []occam.Warning {
	if len(p.absent) == 0 {
		return nil
	}
	return []occam.Warning{occam.Warn("absent", "The table lacks %s, which would say more about %.80q; the predictions do without.",
		listSome(phrase.Quoted(p.absent), 8, "column"), p.schema[p.target].Name)}
}

func (p *predictor) Inputs() []table.Field { return index.Pick(p.schema, p.inputs) }

// Classes implements [decide.Classifier].
func (p *predictor) Classes() []string { return index.Pick(p.variables[p.target].Levels, p.classes) }

func (p *predictor) Outputs() (fields []table.Field) {
	names := []string{"mean", "sd", "lower", "upper"}
	if p.classes != nil {
		fields, names = []table.Field{{Name: "decision", Kind: table.Levels}}, nil
		for _, class := range p.Classes() {
			names = append(names, "p_"+class)
		}
	}
	for _, name := range names {
		fields = append(fields, table.Field{Name: name, Kind: table.Numbers})
	}
	return fields
}

func (p *predictor) PredictBatch(batch *table.Batch, level float64) ([]table.Column, table.Omissions, error) {
	if level == 0 {
		level = p.level
	}
	if err := occam.CheckLevel(level); err != nil {
		return nil, nil, err
	}
	var outputs []table.Column
	for _, field := range p.Outputs() {
		if field.Kind == table.Levels {
			outputs = append(outputs, table.Column{Field: field, Codes: slices.Repeat([]int32{-1}, batch.Rows), Labels: p.Classes()})
		} else {
			outputs = append(outputs, table.NumberColumn(field.Name, slices.Repeat([]float64{math.NaN()}, batch.Rows)))
		}
	}
	w, ok := p.workers.Get().(*worker)
	if !ok {
		w = &worker{predictor: p, plans: map[string]*infer.Plan{}, values: make([]float64, len(p.schema)), isHidden: make([]bool, len(p.schema))}
	}
	defer p.workers.Put(w)
	w.open(batch)
	var omissions table.Omissions
	var belief Belief
	tail := normalShape.Tail((1 - level) / 2)
	for row := range batch.Rows {
		a, omission, err := w.infer(row)
		switch {
		case err != nil:
			return nil, nil, fmt.Errorf("%s: %w", batch.Where(row), err)
		case omission.Rows > 0:
			omissions.Add(omission)
		case p.classes != nil:
			p.decide(outputs, row, a.Weights)
		default:
			belief.setNumber(p.variables[p.target], a)
			outputs[0].Values[row], outputs[1].Values[row] = belief.Mean, belief.SD
			outputs[2].Values[row], outputs[3].Values[row] = belief.quantileAt(tail), belief.quantileAt(tail.Opposite())
		}
	}
	return outputs, omissions, nil
}

// decide writes a row's likeliest class and the probability of each.
func (p *predictor) decide(outputs []table.Column, row int, weights []float64) {
	best, total := 0, 0.0
	for i, level := range p.classes {
		if total += weights[level]; weights[level] > weights[p.classes[best]] {
			best = i
		}
	}
	for i := 0; i < len(p.classes) && total > 0; i++ {
		outputs[0].Codes[row], outputs[1+i].Values[row] = int32(best), weights[p.classes[i]]/total
	}
}

// A worker keeps a plan for each pattern of gaps around the target that it meets.
type worker struct {
	*predictor
	plans map[string]*infer.Plan
	cells float64 // in the plans
	batch *table.Batch
	// levels has, for each input, the level of a gap and then that of each label.
	levels   [][]int
	values   []float64
	hidden   []int
	isHidden []bool
	key      []byte
}

const unobserved, unknownLevel = -2, -1

func (w *worker) open(batch *table.Batch) {
	w.batch, w.levels = batch, make([][]int, len(w.inputs))
	for i, node := range w.inputs {
		if v := w.variables[node]; v.hasLevels() {
			if w.levels[i] = []int{v.finder()(GapLevel)}; w.levels[i][0] < 0 {
				w.levels[i][0] = unobserved
			}
			for _, label := range batch.Columns[i].Labels {
				w.levels[i] = append(w.levels[i], v.finder()(label))
			}
		}
	}
}

func (w *worker) lacks(node, row int) bool {
	i := w.column[node]
	if i < 0 {
		return true
	}
	if w.levels[i] != nil {
		return w.levels[i][w.batch.Columns[i].Codes[row]+1] == unobserved
	}
	return math.IsNaN(w.batch.Columns[i].Values[row])
}

// plan finds the gaps that other gaps link to the target. The nodes around those screen it from all the rest.
func (w *worker) plan(row int) (*infer.Plan, error) {
	const mostPlans, mostCells = 1 << 12, 1 << 22
	for _, node := range w.hidden {
		w.isHidden[node] = false
	}
	w.hidden, w.isHidden[w.target], w.key = append(w.hidden[:0], w.target), true, w.key[:0]
	for i := 0; i < len(w.hidden); i++ {
		for _, node := range w.blankets[w.hidden[i]] {
			if !w.isHidden[node] && w.lacks(node, row) {
				w.hidden, w.isHidden[node], w.key = append(w.hidden, node), true, binary.AppendUvarint(w.key, uint64(node))
			}
		}
	}
	if plan := w.plans[string(w.key)]; plan != nil {
		return plan, nil
	}
	observed := make([]bool, len(w.isHidden))
	for node, isHidden := range w.isHidden {
		observed[node] = !isHidden
	}
	plan, err := w.model.Plan(w.target, observed, false)
	if err != nil {
		return nil, err
	}
	if w.cells += plan.Cells; len(w.plans) >= mostPlans || w.cells > mostCells {
		w.plans, w.cells = map[string]*infer.Plan{}, plan.Cells
	}
	w.plans[string(w.key)] = plan
	return plan, nil
}

// infer answers a row, or else counts it as omitted.
func (w *worker) infer(row int) (none infer.Answer, _ table.Omission, _ error) {
	plan, err := w.plan(row)
	if _, tooLarge := errors.AsType[*infer.TooLargeError](err); tooLarge {
		return none, table.Omission{Cause: "there are too many gaps around the target for an exact answer", Rows: 1}, nil
	}
	for _, node := range plan.Reads {
		i, v := w.column[node], w.variables[node]
		column := &w.batch.Columns[i]
		if !v.hasLevels() {
			if w.values[node] = (column.Values[row] - v.Mean) / v.SD; math.Abs(w.values[node]) > farthest {
				return none, table.Omission{Cause: v.Name + " is too far from all that the model has seen", Example: fmt.Sprint(column.Values[row]), Rows: 1}, nil
			}
		} else if w.values[node] = float64(w.levels[i][column.Codes[row]+1]); w.values[node] == unknownLevel {
			return none, table.Omission{Cause: v.Name + " has a level that the model has not seen", Example: column.Text(row), Rows: 1}, nil
		}
	}
	a, err := plan.Run(context.Background(), w.values)
	if math.IsInf(a.LogEvidence, -1) {
		return none, table.Omission{Cause: "the network gives probability 0 to such values", Rows: 1}, nil
	}
	return a, table.Omission{}, err
}
