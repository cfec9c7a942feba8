package regress

import (
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// laplace is the fitter for the logistic and Poisson families. A subset's slopes
// have the prior N(0, m(XᵀW₀X)⁻¹), with the information of one row or one event
// under the intercept-only fit, and its evidence is Laplace's at the mode.
type laplace struct {
	*problem
	data    *glm.Data
	solvers sync.Pool // of one thread each
	null    glm.Mode
	// saturated is the log likelihood of fitting every row, and events is m.
	saturated, events float64
	precision         linalg.Matrix
	diagonal          []float64 // of the precision
	// full is the mode with all columns, if there are rows enough. The posterior's
	// quadratic there is a bordered matrix, from which any subset's mode is predicted.
	full      *glm.Mode
	quadratic linalg.Matrix
	// modes are those of the subsets that are listed or averaged, by their terms.
	modes sync.Map
	// shrunk has the posterior of each model given to shrink, by its terms.
	shrunk map[string]normal
}

func newLaplace(ctx context.Context, p *problem, data *glm.Data) (*laplace, error) {
	l := &laplace{problem: p, data: data, saturated: data.Saturated(), events: p.n, shrunk: map[string]normal{}}
	l.solvers.New = func() any { return data.NewSolver(1) }
	solver := data.NewSolver(parallel.Threads(ctx))
	var err error
	if l.null, err = solver.Normal(ctx, nil, linalg.Matrix{}, 0, []float64{data.NullIntercept()}); err != nil {
		return nil, fmt.Errorf("the intercept-only model: %w", err)
	}
	if data.Link == glm.Log {
		l.events = math.Exp(l.null.LogDet)
	}
	if p.wide() && p.settings.Prior.shrinks() {
		return l, nil
	}
	if err := l.setPrecision(ctx, solver); err != nil {
		return nil, err
	}
	if !p.score.Allows(p.y) {
		return l, nil
	}
	return l, l.setFull(ctx, solver)
}

func (l *laplace) allColumns() []int { return index.UpTo[int](l.y) }

// nullStart returns the intercept-only mode with k slopes of 0.
func (l *laplace) nullStart(k int) []float64 { return append(make([]float64, k), l.null.Beta[0]) }

func (l *laplace) setPrecision(ctx context.Context, solver *glm.Solver) error {
	// Without an exposure all rows weigh the same, and XᵀW₀X is a multiple of the correlations.
	information, scale := l.square(l.allColumns()), math.Exp(l.null.LogDet)/l.n
	if l.settings.Exposure != "" {
		at, err := solver.At(ctx, l.allColumns(), l.nullStart(l.y))
		if err != nil {
			return err
		}
		information, scale = linalg.Unpack(at.Information, l.y+1), 1
		information.Sweep(l.y, l.y+1, 0) // which centres with the weights
	}
	l.precision = information.Square(l.allColumns())
	simd.Scale(l.precision.Data, l.precision.Data, scale/l.events)
	for j := range l.y {
		l.diagonal = append(l.diagonal, l.precision.At(j, j))
	}
	return nil
}

func (l *laplace) setFull(ctx context.Context, solver *glm.Solver) error {
	columns, precision := l.allColumns(), l.precision.Clone()
	if _, aliased := l.solve(columns, nil); aliased != nil {
		for j := range columns {
			precision.Row(j)[j] *= 1 + 1e-4
		}
	}
	null := l.nullStart(l.y)
	full, err := solver.Normal(ctx, columns, precision, l.null.Log, solver.Sketch(ctx, columns, precision, null), null)
	if err != nil {
		return fmt.Errorf("the model with all terms: %w", err)
	}
	// With A the posterior's precision: A, bordered by Aβ and βᵀAβ.
	k := l.y + 1
	l.full, l.quadratic = &full, linalg.New(k+1, k+1)
	for i := range k {
		copy(l.quadratic.Row(i), full.Covariance.Row(i))
		l.quadratic.Row(i)[k], l.quadratic.Row(k)[i] = -full.Beta[i], -full.Beta[i]
	}
	if _, ok := l.quadratic.SweepAll(k); !ok {
		l.full = nil
	}
	simd.Scale(l.quadratic.Data, l.quadratic.Data, -1)
	return nil
}

// long reports whether there are rows enough for the quadratic to be trusted.
func (l *laplace) long() bool { return l.full != nil && float64(2*l.y) < l.n }

// A guess is what the quadratic predicts for a subset.
type guess struct {
	columns               []int
	precision, covariance linalg.Matrix // of the prior
	starts                [][]float64
	// logPrior is the prior's constant, and logFactor the predicted log Bayes factor, or +Inf.
	logPrior, logFactor float64
}

// prior is guess without the quadratic.
func (l *laplace) prior(terms []int) (guess, bool) {
	g := guess{columns: l.ColumnsOf(terms), logFactor: math.Inf(1)}
	k := len(g.columns)
	if !l.score.Allows(k) {
		return g, false
	}
	g.precision = l.precision.Square(g.columns)
	swept := g.precision.Clone()
	logDet, ok := swept.SweepAll(k)
	g.logPrior, g.covariance, g.starts = logDet/2, swept.Inverse(k), [][]float64{l.nullStart(k)}
	// A column keeps 1/(precision·covariance) of its variance given the others, so few subsets need the test of rank.
	for i := 0; ok && i < k; i++ {
		if g.precision.At(i, i)*g.covariance.At(i, i) > 1e4 {
			return g, l.square(g.columns).Sweep(0, k, linalg.Aliased) == nil
		}
	}
	return g, ok
}

// guess reports false for an impossible subset.
func (l *laplace) guess(terms []int) (guess, bool) {
	g, ok := l.prior(terms)
	if !ok || !l.long() {
		return g, ok
	}
	k := len(g.columns)
	m := l.quadratic.Square(append(slices.Clip(g.columns), l.y, l.y+1))
	if logDet, ok := m.SweepAll(k + 1); ok {
		g.starts = [][]float64{m.Row(k + 1)[:k+1], g.starts[0]}
		g.logFactor = l.logFactor(g.logPrior, glm.Mode{Log: l.full.Log - m.At(k+1, k+1)/2, LogDet: logDet})
	}
	return g, true
}

func (l *laplace) logFactor(logPrior float64, mode glm.Mode) float64 {
	return logPrior + mode.Log - l.null.Log - (mode.LogDet-l.null.LogDet)/2
}

// climb returns a subset's mode, which must not be changed.
func (l *laplace) climb(ctx context.Context, g guess, tolerance float64) (glm.Mode, error) {
	switch {
	case len(g.columns) == 0:
		return l.null, nil
	case len(g.columns) == l.y && l.full != nil:
		return *l.full, nil
	}
	solver := l.solvers.Get().(*glm.Solver)
	defer l.solvers.Put(solver)
	solver.Tolerance = tolerance
	return solver.Normal(ctx, g.columns, g.precision, l.null.Log, g.starts...)
}

func (l *laplace) inModel(terms []int, err error) error {
	return fmt.Errorf("the model %.200q: %w", l.modelName(terms), err)
}

// fitEach visits the mode of each of so many possible sets of terms, in parallel.
func (l *laplace) fitEach(ctx context.Context, count int, terms func(i int) []int, visit func(i int, g guess, mode glm.Mode)) error {
	next := 0
	return parallel.Ordered(ctx, func(int) (parallel.Work, error) {
		i := next
		if next++; i == count {
			return nil, nil
		}
		return func() (_ func() error, err error) {
			g, ok := l.guess(terms(i))
			mode, known := l.modes.Load(keyOf(terms(i)))
			if !ok {
				err = glm.ErrNoMode
			} else if !known {
				mode, err = l.climb(ctx, g, glm.Precise)
			}
			if err != nil {
				return nil, l.inModel(terms(i), err)
			}
			l.modes.Store(keyOf(terms(i)), mode)
			visit(i, g, mode.(glm.Mode).Clone())
			return nil, nil
		}, nil
	})
}

func (l *laplace) weigh(ctx context.Context, models []*scored) error {
	return l.fitEach(ctx, len(models), func(i int) []int { return models[i].Terms }, func(i int, g guess, mode glm.Mode) {
		models[i].LogEvidence = l.logFactor(g.logPrior, mode)
		l.setFit(models[i], mode)
	})
}

func (l *laplace) setFit(model *scored, mode glm.Mode) {
	model.LogRatio = mode.LogLikelihood - l.null.LogLikelihood
	model.RSS = floored(1 - model.LogRatio/max(l.saturated-l.null.LogLikelihood, 1e-12))
}

func (l *laplace) normalAt(columns []int, mode glm.Mode) normal {
	return normal{Columns: append(slices.Clip(columns), l.y), Mean: mode.Beta, Covariance: mode.Covariance}
}

func (l *laplace) componentsOf(ctx context.Context, subsets []weighted, _ bool) ([]*component, error) {
	all := make([]*component, len(subsets))
	return all, l.fitEach(ctx, len(all), func(i int) []int { return subsets[i].Terms }, func(i int, g guess, mode glm.Mode) {
		all[i] = normalComponent(weightedNormal{subsets[i].Weight, l.normalAt(g.columns, mode)})
	})
}

func (l *laplace) unpenalised(ctx context.Context, columns []int) (normal, float64, error) {
	start := l.nullStart(len(columns))
	if l.full != nil && len(columns) == l.y {
		start = l.full.Beta
	}
	mode, err := l.data.NewSolver(parallel.Threads(ctx)).Jeffreys(ctx, columns, start)
	if err != nil {
		err = fmt.Errorf("the model with all terms: %w", err)
	}
	return l.normalAt(columns, mode), math.Inf(1), err
}

// keptNormals is how many subsets' posteriors are kept for the shape of the average.
const keptNormals = 256

func (l *laplace) keep(ctx context.Context, found *findings) error {
	switch prior := l.settings.Prior; {
	case prior == Jeffreys:
		n, _, err := l.unpenalised(ctx, l.ColumnsOf(found.Models[0].Terms))
		found.Normals = []weightedNormal{{1, n}}
		return err
	case prior.shrinks():
		for _, subset := range found.subsets() {
			found.Normals = append(found.Normals, weightedNormal{subset.Weight, l.shrunk[keyOf(subset.Terms)]})
		}
		return nil
	}
	if all := found.Sample; all != nil {
		weights := make([]float64, len(all))
		for i, subset := range all {
			weights[i] = subset.Weight
		}
		resample(weights, keptNormals, 0)
		found.Sample = weightedSubsets(weights, func(i int) []int { return all[i].Terms })
	}
	components, err := l.componentsOf(ctx, found.subsets(), false)
	for i := 0; i < len(components) && err == nil; i++ {
		found.Normals = append(found.Normals, weightedNormal{components[i].weight, components[i].normal})
	}
	return err
}
