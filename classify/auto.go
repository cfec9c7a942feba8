package classify

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A Score is how well a model predicted rows that it had not seen.
type Score struct {
	Model Model `json:"model"`
	// LogScore is the mean log probability of a row's true class after calibration, and Uncalibrated that before.
	LogScore     float64 `json:"log_score"`
	Uncalibrated float64 `json:"uncalibrated"`
	// Error is the standard error of the difference between LogScore and the best model's.
	Error    float64 `json:"error"`
	Accuracy float64 `json:"accuracy"`
}

// A contest cross-validates models on the same folds.
type contest struct {
	*Fit
	encoder *encoder
	rows    int
	// parts are the folds and, last, the rows that are never held out; blocks are the same rows encoded.
	parts  []examples
	blocks []block
	// tests are the rows of each fold that are predicted, and truth their classes, one fold after another.
	tests []examples
	truth []int32
	logit *glm.MultinomialFit
}

// An entry is a model's held-out predictions.
type entry struct {
	Score
	calibration   *calibration
	probabilities [][]float64
	logs          []float64
}

// A contest takes as many rows as make about contestWork products in a pass over them, but
// no fewer than the least. Of those it predicts as many as have mostHeldOut probabilities.
const (
	contestWork       = 3e7
	leastRows         = 4000
	leastRowsPerClass = 20
	mostHeldOut       = 1 << 22
)

// newContest deals the folds, and returns the models that it can test: the one given, or for Auto all that are quick.
func (f *Fit) newContest(all examples, model Model) (*contest, []Model, error) {
	c := &contest{Fit: f, encoder: f.newEncoder()}
	size := f.sizeWith(c.encoder)
	sorted := f.canonical(all, c.encoder)
	rows := sorted.evenly(max(int(contestWork/(size.columns+4)/(size.classes+2)), leastRows, leastRowsPerClass*len(f.classes)))
	folds := 10
	if len(rows.classes) > 20_000 || min(size.rows, size.columns) > 500 {
		folds = 5
	}
	if c.parts = deal(rows, folds); len(c.parts) == 1 {
		return nil, nil, fmt.Errorf("no class of %q has two rows, so no model can be tested; name one with --model or, if it is a quantity, use regress", f.stats.settings.Target)
	}
	models := []Model{model}
	if model == Auto {
		models = append([]Model{Naive}, c.candidates(size)...)
	}
	encodes := slices.ContainsFunc(models, Model.isJoint)
	if c.rows = len(rows.classes); encodes {
		c.encoder.learnGaps(rows)
	}
	for i, part := range c.parts {
		if encodes {
			c.blocks = append(c.blocks, c.encoder.block(part))
		}
		if i < len(c.parts)-1 {
			c.tests = append(c.tests, part.evenlyFrom(float64(i)/float64(folds), mostHeldOut/len(f.classes)/folds))
			c.truth = append(c.truth, c.tests[i].classes...)
		}
	}
	return c, models, nil
}

// heldOutScore returns the log probability of the held-out rows under the fit's model, once calibrated.
func (f *Fit) heldOutScore(ctx context.Context, rows examples) (float64, error) {
	if f.Models != nil {
		return f.Models[0].LogScore * simd.Sum(f.check.tally(len(f.classes)).rows), nil
	}
	c, _, err := f.newContest(rows, f.Model)
	if err != nil {
		return 0, err
	}
	e := new(entry)
	if e.probabilities, err = c.heldOut(ctx, f.Model); err != nil {
		return 0, err
	}
	c.judge(e)
	return simd.Sum(e.logs), nil
}

// choose keeps the model that best predicts held-out rows, and calibrates it.
func (f *Fit) choose(ctx context.Context, t training) error {
	c, models, err := f.newContest(t.examples, Auto)
	if err != nil {
		return err
	}
	entries, err := c.run(ctx, models)
	if err != nil {
		return err
	}
	best := entries[0]
	f.calibration, f.check = best.calibration, newCheck(best.probabilities, c.truth)
	f.check.Folds = len(c.tests)
	switch {
	case best.Model == Logistic && int64(c.rows) == f.stats.rows:
		f.joint = f.logistic(c.encoder, c.logit)
	case best.Model != Naive:
		f.joint, err = f.train(ctx, best.Model, c.encoder, f.blocksOf(ctx, c.encoder, t), c.logit)
	}
	return err
}

// candidates returns the joint models that can be cross-validated in seconds, and warns of the others.
func (c *contest) candidates(s size) (models []Model) {
	if s.columns == 0 {
		return nil
	}
	rank := min(s.rows, s.columns)
	slow := map[Model]bool{Linear: rank > 1500, Quadratic: s.classes*math.Pow(s.columns, 3) > 3e8, Logistic: s.classes*s.columns*rank > 1e8 || s.classes > 300}
	var passed []string
	for _, m := range []Model{Linear, Logistic, Quadratic} {
		if slow[m] || s.admits(m) != nil {
			passed = append(passed, string(m))
		} else {
			models = append(models, m)
		}
	}
	if passed != nil {
		c.passed = append(c.passed, occam.Warn("too-large", "There are too many columns or classes to cross-validate the %s %s.",
			phrase.And(passed), phrase.Agree(len(passed), "model", "models")))
	}
	return models
}

// run returns the entries, the best first. A joint model that fails is left out.
func (c *contest) run(ctx context.Context, models []Model) (entries []*entry, err error) {
	for i, m := range models {
		occam.ReportProgress(ctx, "cross-validating", float64(i)/float64(len(models)))
		scores, err := c.heldOut(occam.WithProgress(ctx, func(occam.Progress) {}), m)
		if err != nil && (m == Naive || ctx.Err() != nil) {
			return nil, cmp.Or(ctx.Err(), err)
		} else if err != nil {
			c.passed = append(c.passed, occam.Warn("failed", "Left out the %s model: %v.", m, err))
		} else {
			entries = append(entries, &entry{Model: m, probabilities: scores})
		}
	}
	if err := parallel.For(ctx, len(entries), func(_, i int) { c.judge(entries[i]) }); err != nil {
		return nil, err
	}
	slices.SortStableFunc(entries, func(a, b *entry) int { return cmp.Compare(b.LogScore, a.LogScore) })
	gaps := make([]float64, len(c.truth))
	for _, e := range entries {
		simd.Sub(gaps, e.logs, entries[0].logs)
		s := spreadOf(gaps, gaps)
		e.Error = math.Sqrt(s.Squares / (s.N - 1) / s.N)
		c.Models = append(c.Models, e.Score)
	}
	return entries, nil
}

// judge calibrates an entry that still holds scores in place of probabilities.
func (c *contest) judge(e *entry) {
	n, scores := float64(len(c.truth)), e.probabilities
	e.calibration, e.logs = calibrate(scores, c.truth, c.naive.logPriors, float64(c.stats.rows)), make([]float64, len(c.truth))
	raw := make([][]float64, len(scores))
	for class := range raw {
		raw[class] = slices.Clone(scores[class])
	}
	special.Softmax(raw, e.logs)
	for row, class := range c.truth {
		e.Uncalibrated += (scores[class][row] - e.logs[row]) / n
	}
	e.calibration.apply(e.probabilities, c.naive.logPriors)
	logsOfTruth(e.logs, e.probabilities, c.truth)
	var right float64
	for row, class := range likeliest(e.probabilities, nil) {
		if class == c.truth[row] {
			right++
		}
	}
	e.LogScore, e.Accuracy = simd.Sum(e.logs)/n, right/n
}
