package classify

import (
	"cmp"
	"context"
	"math"
	"sync"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A scorer gives each class a log probability, up to a constant. Its columns are those of
// all the features, though any that it does not use may be empty.
type scorer interface {
	uses(feature int) bool
	// score sets scores[class][row].
	score(scores [][]float64, columns []table.Column)
	scoreRow(scores []float64, row Row, s *scratch)
	// weigh visits each feature's part in the log odds of one class against another, row by row.
	weigh(columns []table.Column, of, against []int32, visit func(feature int, weights []float64))
}

// A term adds one feature's log likelihood under each class, or nothing where the cell is missing.
type term interface {
	addColumn(scores [][]float64, column table.Column)
}

// A cellTerm is any but a [curve], whose cells are scored in [bundles].
type cellTerm interface {
	term
	addCell(scores []float64, x float64, label string, s *scratch)
}

// scratch is the memory for scoring one row.
type scratch struct {
	values, row, drawn, numbers []float64
	factor                      linalg.Cholesky
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// naive is a product of independent terms.
type naive struct {
	logPriors []float64
	parts     []part
	// The parts in use are among these two.
	curves bundles
	others []placedTerm
}

// A part is a feature's term, if it has one, and what the evidence says of it.
type part struct {
	term
	verdict
	used bool
}

// A placedTerm has its place among the features, and among the numbers or the labels of a [Row].
type placedTerm struct {
	cellTerm
	feature, cell int
	isNumber      bool
}

// fitNaive takes statistics whose classes are in order, and the levels of each feature that has any.
func fitNaive(ctx context.Context, s *Stats, levels []*levelFinder) (*naive, error) {
	n := &naive{logPriors: logPriors(s.counts, s.settings.Estimator != ML), parts: make([]part, len(s.features))}
	failures, spread := make([]error, len(s.features)), ctx
	if len(s.features)*len(s.counts) < 256 && s.settings.Estimator != KDE {
		spread = parallel.WithThreads(ctx, 1)
	}
	err := parallel.For(spread, len(s.features), func(_, i int) {
		f, p := s.features[i], &n.parts[i]
		p.term, p.verdict, failures[i] = f.fit(ctx, &s.settings, len(s.counts), levels[i])
		// A feature that the data cannot judge stays, and so do words and sequences, which are smoothed instead.
		p.used = p.term != nil && (s.settings.NoSelect || f.hasTokens() || p.logFactor > -1e-9)
	})
	if err := cmp.Or(err, cmp.Or(failures...)); err != nil {
		return nil, err
	}
	for i, cell := range s.cells() {
		if !n.parts[i].used {
			continue
		}
		switch t := n.parts[i].term.(type) {
		case *curve:
			n.curves.add(member{curve: t, feature: i, cell: cell})
		case cellTerm:
			n.others = append(n.others, placedTerm{t, i, cell, s.features[i].Numbers != nil})
		}
	}
	return n, nil
}

func logPriors(counts []float64, bayes bool) []float64 {
	added := 0.5
	if !bayes {
		added = never
	}
	logs := make([]float64, len(counts))
	simd.Affine(logs, counts, -added, 1/(simd.Sum(counts)+added*float64(len(counts))), 0)
	simd.Log(logs, logs)
	return logs
}

func (n *naive) uses(feature int) bool { return n.parts[feature].used }

func (n *naive) score(scores [][]float64, columns []table.Column) {
	for class, log := range n.logPriors {
		fill(scores[class], log)
	}
	n.curves.addColumns(scores, columns)
	for _, t := range n.others {
		t.addColumn(scores, columns[t.feature])
	}
}

func (n *naive) scoreRow(scores []float64, row Row, s *scratch) {
	copy(scores, n.logPriors)
	n.curves.addRow(scores, row.Numbers, s)
	for _, t := range n.others {
		if t.isNumber {
			t.addCell(scores, row.Numbers[t.cell], "", s)
		} else {
			t.addCell(scores, nan, row.Labels[t.cell], s)
		}
	}
}

func (n *naive) weigh(columns []table.Column, of, against []int32, visit func(int, []float64)) {
	scores, weights := newScores(len(n.logPriors), len(of)), make([]float64, len(of))
	for i, p := range n.parts {
		if !p.used {
			continue
		}
		p.addColumn(scores, columns[i])
		for row := range weights {
			weights[row] = scores[of[row]][row] - scores[against[row]][row]
		}
		visit(i, weights)
		for _, class := range scores {
			clear(class)
		}
	}
}

func fill(dst []float64, value float64) {
	for i := range dst {
		dst[i] = value
	}
}

// newScores returns zeros for each class and row.
func newScores(classes, rows int) [][]float64 { return rowsOf(linalg.New(classes, rows)) }

func rowsOf(m linalg.Matrix) [][]float64 {
	rows := make([][]float64, m.Rows)
	for i := range rows {
		rows[i] = m.Row(i)
	}
	return rows
}

// softmax turns one row's scores into probabilities.
func softmax(scores []float64) {
	peak, sum := math.Inf(-1), 0.0
	for _, score := range scores {
		if score > peak {
			peak = score
		}
	}
	for class := range scores {
		scores[class] -= peak
	}
	simd.Exp(scores, scores)
	for _, p := range scores {
		sum += p
	}
	for class := range scores {
		scores[class] /= sum
	}
}
