package classify

import (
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
	addCell(scores []float64, x float64, label string, s *scratch)
}

// scratch is the memory for scoring one row.
type scratch struct {
	// Each score is still to lose powers·ln(bases), which run over the classes again and again.
	bases, powers      []float64
	used               int
	values, row, drawn []float64
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) reserve(classes int) (bases, powers []float64) {
	from := s.used
	if s.used += classes; s.used > len(s.bases) {
		s.bases, s.powers = grown(s.bases, s.used), grown(s.powers, s.used)
	}
	return s.bases[from:s.used], s.powers[from:s.used]
}

func (s *scratch) settle(scores []float64) {
	logs := s.bases[:s.used]
	simd.Log(logs, logs)
	for class := range scores {
		var sum float64
		for i := class; i < len(logs); i += len(scores) {
			sum += s.powers[i] * logs[i]
		}
		scores[class] -= sum
	}
	s.used = 0
}

// naive is a product of independent terms.
type naive struct {
	logPriors []float64
	parts     []part
}

// A part is a feature's term, if it has one, and what the evidence says of it.
type part struct {
	term
	verdict
	isNumber, used bool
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
		p.term, p.verdict, failures[i] = f.fit(&s.settings, len(s.counts), levels[i])
		// A feature that the data cannot judge stays, and so do words and sequences, which are smoothed instead.
		p.isNumber, p.used = f.Numbers != nil, p.term != nil && (s.settings.NoSelect || f.hasTokens() || p.logFactor > -1e-9)
	})
	for _, failure := range failures {
		if failure != nil {
			return nil, failure
		}
	}
	return n, err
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
	var curves []*curve
	var values [][]float64
	for i, p := range n.parts {
		if c, isCurve := p.term.(*curve); p.used && isCurve {
			curves, values = append(curves, c), append(values, columns[i].Values)
		} else if p.used {
			p.addColumn(scores, columns[i])
		}
	}
	addCurves(scores, curves, values)
}

func (n *naive) scoreRow(scores []float64, row Row, s *scratch) {
	copy(scores, n.logPriors)
	for i := range n.parts {
		p := &n.parts[i]
		if x, label := row.cell(p.isNumber); p.used {
			p.addCell(scores, x, label, s)
		}
	}
	s.settle(scores)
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
