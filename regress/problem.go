package regress

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/internal/zellner"
)

// leastRSS is the floor on 1 − R², below which a fit counts as exact.
const leastRSS = 1e-12

// A problem is a regression in standard units: its columns and its response,
// which is column y, have mean 0 and a sum of squares of 1. So an rss is 1 − R².
type problem struct {
	*design.Design
	settings Linear
	// classes are the baseline and the event of a logistic target, and event is the latter as a response.
	classes []string
	event   float64
	// fitter is nil in a fit that was restored without its rows.
	fitter fitter
	n      float64
	y      int
	// The correlations are gram or, for a table far wider than long, byColumn·byColumnᵀ.
	gram, byColumn, root linalg.Matrix
	// dense returns the problem with its gram, unless that would be large.
	dense      func() *problem
	kept, free []int     // terms
	logPrior   []float64 // of a subset, by its number of free terms
	score      *zellner.Score
}

func newProblem(s *Stats) (*problem, error) {
	if err := s.rows.EnoughRows(); err != nil {
		return nil, err
	}
	d, err := s.rows.Design(s.settings.Selection)
	if err != nil {
		return nil, err
	}
	p := &problem{Design: d, n: s.rows.Count(), y: d.Columns()}
	if err := p.readTarget(s); err != nil {
		return nil, err
	}
	if root := d.Moments.Root(); len(root) > 0 {
		p.root = linalg.Matrix{Rows: len(root) / (p.y + 1), Columns: p.y + 1, Data: root}
		p.byColumn = p.root.Transposed()
	} else {
		p.gram = linalg.Matrix{Rows: p.y + 1, Columns: p.y + 1, Data: d.Moments.Scatter()}
	}
	for t, term := range d.Terms {
		if slices.Contains(s.settings.Keep, term.Name) {
			p.kept = append(p.kept, t)
		} else {
			p.free = append(p.free, t)
		}
	}
	if p.logPrior = s.settings.ModelPrior.logBySize(len(p.free)); p.tapered() {
		p.taper()
	}
	p.score = zellner.NewScore(zellner.JZS, p.n, p.y)
	if prior := p.settings.Prior; prior == G || prior == HyperG {
		p.score = zellner.NewScore(zellner.Prior(prior), p.n, p.y)
	}
	if p.gaussian() {
		p.fitter, p.dense = gaussian{p}, sync.OnceValue(p.withGram)
	}
	return p, nil
}

// readTarget settles the family, and for a logistic one the event.
func (p *problem) readTarget(s *Stats) (err error) {
	name, values := s.rows.Plan.Response(), slices.Sorted(slices.Values(s.rows.Responses))
	var levels []string
	if s.rows.Plan.ResponseHasLevels() {
		levels, values = p.Levels[name].Names, []float64{0, 1}
	}
	if p.settings, err = s.settings.forTarget(name, levels, values); err != nil || p.settings.Family != Logistic {
		return err
	}
	p.classes, p.event, err = s.rows.Classes(p.Design, p.settings.Event)
	return err
}

func (p *problem) gaussian() bool { return p.settings.Family == Gaussian }

// logBySize returns the log prior of a subset of each size, out of so many terms.
func (m ModelPrior) logBySize(terms int) []float64 {
	logs := make([]float64, terms+1)
	for size := range logs {
		if logs[size] = -float64(terms) * math.Ln2; m == BetaBinomial {
			logs[size] = special.LogBeta(float64(size+1), float64(terms-size+1))
		}
	}
	return logs
}

func (p *problem) wide() bool { return p.gram.Data == nil }

func (p *problem) withGram() *problem {
	const mostColumns = 2000
	if !p.wide() || p.y > mostColumns {
		return p
	}
	dense := *p
	dense.gram, dense.byColumn, dense.root = p.byColumn.Gram(), linalg.Matrix{}, linalg.Matrix{}
	return &dense
}

func (p *problem) at(i, j int) float64 {
	if p.wide() {
		return simd.Dot(p.byColumn.Row(i), p.byColumn.Row(j))
	}
	return p.gram.At(i, j)
}

// row writes the correlations of column j with all columns.
func (p *problem) row(dst []float64, j int) {
	if p.wide() {
		clear(dst)
		p.root.AddRows(dst, p.byColumn.Row(j))
	} else {
		copy(dst, p.gram.Row(j))
	}
}

// square returns the correlations of these columns and, last, the response.
func (p *problem) square(columns []int) linalg.Matrix {
	columns = append(slices.Clip(columns), p.y)
	if p.wide() {
		return p.rootOf(columns).Gram()
	}
	return p.gram.Square(columns)
}

// rootOf returns a row for each of these columns of a wide table.
func (p *problem) rootOf(columns []int) linalg.Matrix {
	rows := linalg.New(len(columns), p.byColumn.Columns)
	for i, j := range columns {
		copy(rows.Row(i), p.byColumn.Row(j))
	}
	return rows
}

func floored(rss float64) float64 { return min(1, max(leastRSS, rss)) }

// subset returns these free terms with the kept ones, in order.
func (p *problem) subset(free []int) []int {
	terms := slices.Concat(p.kept, free)
	slices.Sort(terms)
	return terms
}

func (p *problem) termNames(terms []int) (names []string) {
	for _, t := range terms {
		names = append(names, p.Terms[t].Name)
	}
	return names
}

func (p *problem) modelName(terms []int) string {
	if len(terms) == 0 {
		return "1"
	}
	return strings.Join(p.termNames(terms), " + ")
}

func (p *problem) evidence(model scored, of occam.Data, dispersion float64) occam.Evidence {
	e := occam.Evidence{Model: model.Name, Log: model.logEvidence(), Method: occam.Quadrature, Of: of, Reference: fmt.Sprintf("the intercept-only %s model", p.settings.Family)}
	switch {
	case !p.gaussian():
		if e.Method, e.Of.Measure = occam.Laplace, occam.Mass; p.settings.Exposure != "" {
			e.Reference += " with the exposure " + p.settings.Exposure
		}
		if p.settings.Family == QuasiPoisson {
			e.Reference += fmt.Sprintf(" at the dispersion %v", dispersion)
		}
	case p.settings.Prior.shrinks():
		e.Method, e.Reference = occam.Exact, e.Reference+" at its best noise"
	case p.settings.Prior == G:
		e.Method = occam.Exact
	}
	return e
}
