package classify

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// maxReasons bounds the columns that an explanation adds.
const maxReasons = 100

// Explain implements [table.Explainer]. Its predictor adds the runner_up among the classes, and then pairs
// reason_N and weight_N: the features, words or transitions that moved the log odds of the likeliest class against
// that one most, either way, and by how much. The weights are from before any calibration.
func (f *Fit) Explain(reasons int) (table.Predictor, error) {
	if reasons < 1 || reasons > maxReasons {
		return nil, occam.BadSetting("--reasons is %d, but must be from 1 to %d", reasons, maxReasons)
	}
	if !slices.ContainsFunc(f.inputs, func(i int) bool { return f.tokensOf(i) != nil }) {
		reasons = min(reasons, len(f.inputs))
	}
	return explained{f, reasons}, nil
}

type explained struct {
	*Fit
	reasons int
}

func (e explained) Outputs() []table.Field {
	fields := append(e.Fit.Outputs(), table.Field{Name: "runner_up", Kind: table.Levels})
	for i := range e.reasons {
		fields = append(fields, table.Field{Name: fmt.Sprint("reason_", i+1), Kind: table.Levels}, table.Field{Name: fmt.Sprint("weight_", i+1), Kind: table.Numbers})
	}
	return fields
}

func (e explained) PredictBatch(batch *table.Batch, _ float64) ([]table.Column, table.Omissions, error) {
	inputs := e.placed(batch)
	probabilities := e.probabilities(inputs, batch.Rows)
	outputs := e.outputs(probabilities)
	first := outputs[0].Codes
	second := likeliest(probabilities, first)
	if slices.ContainsFunc(probabilities, func(p []float64) bool { return slices.Contains(p, 0) }) { // logarithms tell those apart
		scores := newScores(len(e.classes), batch.Rows)
		e.scorer.score(scores, inputs)
		for row, class := range likeliest(scores, first) {
			if probabilities[second[row]][row] == 0 {
				second[row] = class
			}
		}
	}
	fields := e.Outputs()[len(outputs):]
	outputs = append(outputs, table.Column{Field: fields[0], Codes: second, Labels: e.Classes()})

	top := make(reasons, e.reasons)
	for i := range top {
		top[i].names, top[i].weights = make([]string, batch.Rows), slices.Repeat([]float64{nan}, batch.Rows)
	}
	e.scorer.weigh(inputs, first, second, func(feature int, weights []float64) {
		name, model := e.Features[feature].Name, e.tokensOf(feature)
		for row, weight := range weights {
			if model == nil {
				top.offer(row, name, weight)
				continue
			}
			for _, clue := range model.Explain(inputs[feature].Text(row), int(first[row]), int(second[row]), len(top)) {
				top.offer(row, name+": "+clue.Name, clue.LogOdds)
			}
		}
	})
	for i, reason := range top {
		outputs = append(outputs, table.LevelColumn(fields[1+2*i].Name, reason.names), table.NumberColumn(fields[2+2*i].Name, reason.weights))
	}
	return outputs, nil, nil
}

// reasons hold each row's weightiest first. A place that is still free has the weight NaN.
type reasons []struct {
	names   []string
	weights []float64
}

func (r reasons) offer(row int, name string, weight float64) {
	if weight == 0 {
		return
	}
	at := len(r)
	for ; at > 0 && !(math.Abs(r[at-1].weights[row]) >= math.Abs(weight)); at-- {
		if at < len(r) {
			r[at].names[row], r[at].weights[row] = r[at-1].names[row], r[at-1].weights[row]
		}
	}
	if at < len(r) {
		r[at].names[row], r[at].weights[row] = name, weight
	}
}
