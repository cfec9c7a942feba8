package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A penalisedFit climbs to the mode under independent normal priors, each time from the last.
type penalisedFit struct {
	*laplace
	solver  *glm.Solver
	columns []int
	mode    glm.Mode
}

// at returns the log Bayes factor with these precisions.
func (f *penalisedFit) at(ctx context.Context, precisions []float64) (logFactor float64, err error) {
	precision, logPrior := linalg.New(len(precisions), len(precisions)), 0.0
	for i, alpha := range precisions {
		precision.Row(i)[i], logPrior = alpha, logPrior+math.Log(alpha)/2
	}
	occam.ReportProgress(ctx, "maximising the evidence", -1)
	mode, err := f.solver.Normal(ctx, f.columns, precision, f.null.Log, f.mode.Beta, f.nullStart(len(precisions)))
	if err == nil {
		f.mode = mode
	}
	return f.logFactor(logPrior, mode), err
}

// nullInformation is that of any standardised column under the intercept-only fit.
func (l *laplace) nullInformation() float64 { return math.Exp(l.null.LogDet) / l.n }

func (l *laplace) shrink(ctx context.Context, model *scored) (err error) {
	columns := l.ColumnsOf(model.Terms)
	f := &penalisedFit{l, l.data.NewSolver(parallel.Threads(ctx)), columns, glm.Mode{Beta: l.nullStart(len(columns))}}
	var posterior normal
	if len(columns) > 0 && l.settings.Prior == Ridge {
		posterior, err = f.ridge(ctx, model)
	} else if len(columns) > 0 {
		posterior, err = f.ard(ctx, model)
	}
	if err != nil {
		return fmt.Errorf("--prior %s: %w", l.settings.Prior, err)
	}
	if model.LogEvidence < 1e-7 {
		model.Terms, model.Penalties, model.LogEvidence = nil, nil, 0
		f.mode, posterior = l.null, l.normalAt(nil, l.null)
	}
	l.setFit(model, f.mode)
	l.shrunk[keyOf(model.Terms)] = posterior
	return nil
}

func (f *penalisedFit) ridge(ctx context.Context, model *scored) (normal, error) {
	columns := f.columns
	var basis linalg.Matrix
	if float64(len(columns)) > f.n {
		basis = f.rotate(ctx)
	}
	var failure error
	logEvidence := func(logPrecision float64) float64 {
		log, err := f.at(ctx, slices.Repeat([]float64{f.nullInformation() * math.Exp(logPrecision)}, len(f.columns)))
		if failure = cmp.Or(failure, err); err != nil {
			return math.Inf(-1)
		}
		return log
	}
	logPrecision, _ := special.Maximise(logEvidence, math.Log(1e-4/f.events), math.Log(1e4*float64(len(columns))), 12, 1e-3)
	model.LogEvidence, model.Penalties = logEvidence(logPrecision), []float64{f.nullInformation() * math.Exp(logPrecision)}
	if basis.Data == nil || failure != nil {
		return f.normalAt(columns, f.mode), failure
	}
	// Across the rows' span the posterior is the prior.
	n := f.normalAt(columns, glm.Mode{Beta: make([]float64, len(columns)+1), Covariance: f.mode.Covariance})
	n.Basis, n.Diagonal = basis, 1/model.Penalties[0]
	for i := range n.Mean {
		n.Mean[i] = simd.Dot(basis.Row(i), f.mode.Beta)
	}
	for i := range n.Covariance.Rows {
		n.Covariance.Row(i)[i] -= n.Diagonal
	}
	return n, nil
}

// rotate replaces columns that outnumber the rows by coordinates in the rows'
// span, which a spherical prior does not notice. It returns the orthonormal basis, intercept last.
func (f *penalisedFit) rotate(ctx context.Context) linalg.Matrix {
	d := len(f.columns)
	blocks, span := glm.Rotate(f.data.Blocks, f.columns)
	rotated := &glm.Data{Link: f.data.Link, Weight: f.data.Weight, Blocks: blocks}
	f.solver, f.columns, f.mode.Beta = rotated.NewSolver(parallel.Threads(ctx)), index.UpTo[int](span.Rows), f.nullStart(span.Rows)
	basis := linalg.New(d+1, span.Rows+1)
	for i := range span.Rows {
		for j, v := range span.Row(i) {
			basis.Row(j)[i] = v
		}
	}
	basis.Row(d)[span.Rows] = 1
	return basis
}

// mostARDColumns is how many columns ard starts from; beyond that, the most correlated.
const mostARDColumns = 500

// ard iterates MacKay's α = γ/β², where γ = 1 − α·Σ is how far the data determine a slope.
// A column is dropped once that is slight and its evidence would still gain from a larger α.
func (f *penalisedFit) ard(ctx context.Context, model *scored) (normal, error) {
	if len(f.columns) > mostARDColumns {
		slices.SortStableFunc(f.columns, func(a, b int) int { return cmp.Compare(math.Abs(f.problem.at(b, f.y)), math.Abs(f.problem.at(a, f.y))) })
		f.columns, f.mode.Beta = f.columns[:mostARDColumns], f.nullStart(mostARDColumns)
		slices.Sort(f.columns)
	}
	precisions := slices.Repeat([]float64{f.nullInformation() * float64(len(f.columns)) / f.n}, len(f.columns))
	for range 5000 {
		var err error
		if model.LogEvidence, err = f.at(ctx, precisions); err != nil {
			return normal{}, err
		}
		var columns []int
		var next, start []float64
		var change float64
		for i, j := range f.columns {
			alpha, beta := precisions[i], f.mode.Beta[i]
			gamma := 1 - alpha*f.mode.Covariance.At(i, i)
			updated := max(gamma/(beta*beta), f.nullInformation()*1e-4/f.events)
			if gamma < 0.02 && updated*(1-gamma) >= alpha || !(updated < f.nullInformation()*mostPenalty) {
				change = 1
				continue
			}
			change = max(change, gamma*math.Abs(math.Log(updated/alpha)))
			columns, next, start = append(columns, j), append(next, updated), append(start, beta)
		}
		if change < 1e-4 {
			penalties := make([]float64, f.y)
			for i, j := range f.columns {
				penalties[j] = precisions[i]
			}
			f.setPenalties(model, penalties)
			return f.normalAt(f.columns, f.mode), nil
		}
		f.columns, precisions, f.mode.Beta = columns, next, append(start, f.mode.Beta[len(f.columns)])
	}
	return normal{}, errors.New("it did not converge; give fewer terms with --features, or use --prior ridge")
}
