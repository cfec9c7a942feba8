package classify

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A joint model sees the features together. It has Planes, or else Bowls.
type joint struct {
	Model   Model    `json:"model"`
	Encoder *encoder `json:"columns"`
	Planes  *planes  `json:"planes,omitempty"`
	Bowls   *bowls   `json:"bowls,omitempty"`
	// Prior is how many rows the prior on covariances is worth, or for Logistic the prior sd of a slope.
	Prior float64 `json:"prior"`

	logPriors []float64
	used      map[int]bool
}

// A boundary scores the classes at points in an encoder's columns.
type boundary interface {
	// score takes a row of x for each column, and overwrites scores.
	score(scores [][]float64, x linalg.Matrix)
	scorePoint(scores, x []float64, s *scratch)
	// scoreGap integrates a point's missing numbers out.
	scoreGap(scores []float64, g *gap, s *scratch)
	// split sets each column's part in the log odds of one class against another.
	split(parts, x []float64, of, against int32)
}

func (j *joint) boundary() boundary {
	if j.Planes != nil {
		return j.Planes
	}
	return j.Bowls
}

// link ties the model to a fit's classes.
func (j *joint) link(f *Fit) *joint {
	j.logPriors, j.used = f.naive.logPriors, map[int]bool{}
	for _, feature := range j.Encoder.owners {
		j.used[feature] = true
	}
	return j
}

func (j *joint) uses(feature int) bool { return j.used[feature] }

func (j *joint) score(scores [][]float64, columns []table.Column) {
	x := j.Encoder.encode(columns, len(scores[0]))
	j.boundary().score(scores, x)
	s, one := new(scratch), make([]float64, len(scores))
	j.Encoder.eachGap(x, func(row int, g *gap) {
		j.scoreGap(one, g, s)
		for class, score := range one {
			scores[class][row] = score
		}
	})
}

func (j *joint) scoreGap(scores []float64, g *gap, s *scratch) {
	if len(g.missing) == len(j.Encoder.Numbers) && simd.Dot(g.row, g.row) == 0 { // nothing is known
		copy(scores, j.logPriors)
	} else {
		j.boundary().scoreGap(scores, g, s)
	}
}

func (j *joint) scoreRow(scores []float64, row Row, s *scratch) {
	s.row = grown(s.row, j.Encoder.width())
	if x := s.row[:j.Encoder.width()]; j.Encoder.encodeRow(x, row) {
		j.boundary().scorePoint(scores, x, s)
	} else {
		g := &gap{row: x}
		g.condition(j.Encoder)
		j.scoreGap(scores, g, s)
	}
}

// weigh gives a missing number no weight, though its mean has a part in those of the others.
func (j *joint) weigh(columns []table.Column, of, against []int32, visit func(int, []float64)) {
	e := j.Encoder
	points := e.filled(e.encode(columns, len(of))).Transposed()
	parts := linalg.New(len(of), e.width())
	for row := range of {
		j.boundary().split(parts.Row(row), points.Row(row), of[row], against[row])
	}
	parts, weights := parts.Transposed(), make([]float64, len(of))
	for column, feature := range e.owners {
		simd.Add(weights, weights, parts.Row(column))
		if column+1 < len(e.owners) && e.owners[column+1] == feature {
			continue
		}
		for row, value := range columns[feature].Values {
			if math.IsNaN(value) {
				weights[row] = 0
			}
		}
		visit(feature, weights)
		clear(weights)
	}
}

// planes make each class's score linear: a row has its slopes and, last, its intercept.
type planes struct{ linalg.Matrix }

func (p *planes) score(scores [][]float64, x linalg.Matrix) {
	for class, sums := range scores {
		fill(sums, p.At(class, x.Rows))
		x.AddRows(sums, p.Row(class)[:x.Rows])
	}
}

func (p *planes) scorePoint(scores, x []float64, _ *scratch) {
	for class := range scores {
		scores[class] = simd.Dot(x, p.Row(class)) + p.At(class, len(x))
	}
}

func (p *planes) split(parts, x []float64, of, against int32) {
	simd.Sub(parts, p.Row(int(of)), p.Row(int(against)))
	simd.Mul(parts, parts, x)
}

// A block is some rows to learn from, with their gaps filled.
type block struct {
	x       linalg.Matrix
	classes []int32
	// gappy has the numbers as they were, if there were gaps.
	gappy linalg.Matrix
}

// blocks visit all the rows to learn from, in order.
type blocks func(visit func(block)) error

func (e *encoder) block(rows examples) block {
	b := block{x: e.encode(rows.columns, len(rows.classes)), classes: rows.classes}
	if e.hasGaps(b.x) {
		b.gappy = b.x.Slice(0, len(e.Numbers)).Clone()
		e.filled(b.x)
	}
	return b
}

// blocksOf reads the source again if the sample is not all of it.
func (f *Fit) blocksOf(ctx context.Context, e *encoder, t training) blocks {
	return func(visit func(block)) error {
		if t.source == nil {
			visit(e.block(t.examples))
			return nil
		}
		return t.source.Scan(ctx, t.request, func(batch *table.Batch) (func() error, error) {
			b := e.block(f.examplesOf(batch.Columns))
			return func() error { visit(b); return nil }, nil
		})
	}
}

// A size is that of a joint model's problem.
type size struct{ rows, columns, classes float64 }

func (f *Fit) sizeWith(e *encoder) size {
	return size{float64(f.stats.rows), float64(e.width()), float64(len(f.classes))}
}

// Limits on the joint models.
const (
	mostLinear         = 4000    // of the rows or the columns, whichever are fewer
	mostQuadraticCells = 1 << 24 // classes times columns squared
	mostHeldCells      = 1 << 28 // rows times columns and classes
	mostSlopes         = 1 << 24
	mostLogits         = 1000 // classes of a logistic model
)

// admits says why a model is beyond its limits, or returns nil.
func (s size) admits(m Model) error {
	held := s.rows * (s.columns + s.classes)
	tooLarge := map[Model]bool{
		Linear:    min(s.rows, s.columns) > mostLinear || s.columns > s.rows && held > mostHeldCells,
		Quadratic: s.classes*s.columns*s.columns > mostQuadraticCells,
		Logistic:  held > mostHeldCells || s.classes > mostLogits,
	}
	if tooLarge[m] || s.classes*s.columns > mostSlopes {
		return fmt.Errorf("%s, %s and %s classes are too many for the %s model; use fewer --features, or --model naive",
			phrase.Count(int64(s.rows), "row"), phrase.Count(int64(s.columns), "column"), phrase.Whole(int64(s.classes)), m)
	}
	return nil
}

func (f *Fit) fitJoint(ctx context.Context, m Model, t training) (err error) {
	e := f.newEncoder()
	if e.width() == 0 {
		return fmt.Errorf("no feature varies, so there is no %s model; check --features and --ignore", m)
	}
	if err := f.sizeWith(e).admits(m); err != nil {
		return err
	}
	e.learnGaps(t.examples)
	f.joint, err = f.train(ctx, m, e, f.blocksOf(ctx, e, t), nil)
	return err
}

// train fits a joint model. A logistic one climbs from start, which may be nil.
func (f *Fit) train(ctx context.Context, m Model, e *encoder, rows blocks, start *glm.MultinomialFit) (j *joint, err error) {
	j = &joint{Model: m, Encoder: e}
	if m != Logistic {
		occam.ReportProgress(ctx, "fitting the covariance", -1)
		err = j.fitNormal(ctx, f.sizeWith(e), rows)
		return j.link(f), err
	}
	var all []glm.Block
	if err := rows(func(b block) { all = append(all, b.forLogit()) }); err != nil {
		return nil, err
	}
	fit, err := f.newLogit(ctx, e, all).Tune(ctx, start)
	if err != nil {
		return nil, fmt.Errorf("the logistic model: %w", err)
	}
	return f.logistic(e, fit), nil
}

func (b block) forLogit() glm.Block {
	y := make([]float64, len(b.classes))
	for row, class := range b.classes {
		y[row] = float64(class)
	}
	return glm.Block{X: b.x, Y: y, Weights: slices.Repeat([]float64{1}, len(y))}
}

func (f *Fit) newLogit(ctx context.Context, e *encoder, all []glm.Block) *glm.Multinomial {
	return glm.NewMultinomial(all, index.UpTo[int](e.width()), len(f.classes), parallel.Threads(ctx))
}

func (f *Fit) logistic(e *encoder, fit *glm.MultinomialFit) *joint {
	return (&joint{Model: Logistic, Encoder: e, Planes: &planes{fit.Coefficients}, Prior: 1 / math.Sqrt(fit.Precision)}).link(f)
}
