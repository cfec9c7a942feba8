package classify_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/occam/occam/classify"
	"github.com/occam/occam/table"
)

// normals are classes of x0, x1 and x2 with known distributions.
type normals []*distmv.Normal

func newNormals(shift float64, correlations ...float64) (classes normals) {
	for class, c := range correlations {
		normal, _ := distmv.NewNormal([]float64{shift * float64(class), 0, 0}, mat.NewSymDense(3, []float64{1, c, 0, c, 1, 0, 0, 0, 1}), rand.NewPCG(1, uint64(class)))
		classes = append(classes, normal)
	}
	return classes
}

func (n normals) cells(_ *rand.Rand, class int) table.Row {
	x := n[class].Rand(nil)
	return table.Row{"x0": x[0], "x1": x[1], "x2": x[2]}
}

func (n normals) logDensity(class int, row table.Row) float64 {
	var present []int
	var x []float64
	for j := range 3 {
		if value, ok := row[fmt.Sprint("x", j)].(float64); ok {
			present, x = append(present, j), append(x, value)
		}
	}
	marginal, _ := n[class].MarginalNormal(present, nil)
	return marginal.LogProb(x)
}

func TestJointModelsFindTheTrueProbabilities(t *testing.T) {
	for model, truth := range map[classify.Model]normals{
		classify.Linear: newNormals(0.5, 0.8, 0.8, 0.8), classify.Logistic: newNormals(0.5, 0.8, 0.8, 0.8), classify.Quadratic: newNormals(0.5, 0.5, -0.5, 0),
	} {
		fit, fresh := fitTo(t, classify.Classifier{Model: model}, draw(1, 30_000, 3, truth.cells)), draw(2, 60, 3, truth.cells)
		agree(t, string(model), probabilities(fit, fresh), byBayesRule(3, fresh, truth.logDensity), 0.03)
		for i, row := range fresh {
			row[fmt.Sprint("x", i%3)] = nil
		}
		agree(t, string(model)+" with gaps", probabilities(fit, fresh), byBayesRule(3, fresh, truth.logDensity), 0.06)
	}
}

func TestGapsDoNotNarrowAClass(t *testing.T) {
	truth := newNormals(1, 0, 0)
	rows := draw(1, 10_000, 2, func(r *rand.Rand, class int) table.Row {
		row := truth.cells(r, class)
		if class == 0 && r.IntN(5) > 0 {
			row["x2"] = nil
		}
		return row
	})
	fresh := draw(2, 40, 2, truth.cells)
	agree(t, "quadratic", probabilities(fitTo(t, variants["quadratic"], rows), fresh), byBayesRule(2, fresh, truth.logDensity), 0.05)
}

func TestAutoKeepsTheRightModelAndKnowsItsScore(t *testing.T) {
	for name, c := range map[string]struct {
		truth normals
		right []classify.Model
	}{
		"shared covariance": {newNormals(1, 0.9, 0.9), []classify.Model{classify.Linear, classify.Logistic, classify.Quadratic}},
		"own covariances":   {newNormals(0, 0.9, -0.9), []classify.Model{classify.Quadratic}},
	} {
		fit := fitTo(t, classify.Classifier{}, draw(1, 4000, 2, c.truth.cells))
		best, last := fit.Models[0], fit.Models[3]
		if fit.Model != best.Model || !slices.Contains(c.right, fit.Model) || best.LogScore-last.LogScore < 10*last.Error {
			t.Errorf("%s: got %+v", name, fit.Models)
		}
		if score := logScore(fit, draw(2, 4000, 2, c.truth.cells)); math.Abs(score-best.LogScore) > 0.03 {
			t.Errorf("%s: new rows score %v, but cross-validation gave %v", name, score, best.LogScore)
		}
	}
}

// Five copies of a text make naive Bayes five times too sure, and leave it the only model.
func TestCalibrationMendsOverconfidence(t *testing.T) {
	copies := []string{"a", "b", "c", "d", "e"}
	cells := func(r *rand.Rand, class int) table.Row {
		row, note := table.Row{}, wordy(r, class)["note"].(string)[:7]
		for _, name := range copies {
			row[name] = note
		}
		return row
	}
	rows, fresh := draw(1, 3000, 3, cells), draw(2, 3000, 3, cells)
	once := logScore(fitTo(t, classify.Classifier{Model: classify.Naive, Text: copies[:1], Ignore: copies[1:]}, rows), fresh)
	fit := fitTo(t, classify.Classifier{Text: copies}, rows)
	if score := logScore(fit, fresh); score < once-0.02 || fit.Models[0].Uncalibrated > once-0.05 {
		t.Errorf("calibrated copies score %v and one copy %v; cross-validation gave %+v", score, once, fit.Models)
	}
}

func TestAutoFindsNothingInNoise(t *testing.T) {
	noise := func(r *rand.Rand, _ int) table.Row {
		row := table.Row{}
		for j := range 100 {
			row[fmt.Sprint("x", j)] = r.NormFloat64()
		}
		return row
	}
	fit := fitTo(t, classify.Classifier{}, draw(1, 60, 2, noise))
	if score, answer := logScore(fit, draw(2, 400, 2, noise)), fit.Result(0).Answer; score < -0.75 || answer[:16] != "No model clearly" {
		t.Errorf("log score %v: %s", score, answer)
	}
}

func TestALongTableIsFittedWholeThoughOnlySomeIsTested(t *testing.T) {
	const n = 300_000
	r, x, y := rand.New(rand.NewPCG(1, 1)), make([]float64, n), slices.Repeat([]string{"common"}, n)
	for i := range x {
		x[i] = r.NormFloat64()
	}
	x[7], y[7], x[8], y[8] = 30, "rare", 31, "rare"
	src := must(table.New(table.NumberColumn("x", x), table.LevelColumn("y", y)))
	for _, model := range []classify.Model{classify.Auto, classify.Linear, classify.Quadratic} {
		if p := must(must(classify.Classifier{Target: "y", Model: model}.Fit(t.Context(), src)).Predict(table.Row{"x": 30.5})); p.Class != "rare" {
			t.Errorf("%s: got %v", model, p)
		}
	}
}
