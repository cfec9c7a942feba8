package regress

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/special"
)

const overdispersion = "overdispersion"

// A dispersion is the variance of counts over their mean, estimated with so many degrees of freedom.
type dispersion struct{ ratio, df float64 }

// dispersionOf is Pearson's χ² per degree of freedom about a fit, with each
// row weighted by its precision, 1/(2 + 1/μ): a mean near 0 says next to nothing.
func (l *laplace) dispersionOf(fit normal) dispersion {
	var squares, weights, means, weightedMeans float64
	for rows := range l.data.Fitted(fit.Columns[:len(fit.Columns)-1], fit.Mean) {
		for i, mu := range rows.Mean {
			weight, residual := mu/(2*mu+1), rows.Y[i]-mu
			squares, weights = squares+residual*residual/(2*mu+1), weights+weight
			means, weightedMeans = means+mu, weightedMeans+mu*weight
		}
	}
	// The coefficients take their degrees of freedom from the rows with large means.
	left := weights - float64(len(fit.Columns))*weightedMeans/means
	if !(left > 0.25) {
		return dispersion{1, 0}
	}
	return dispersion{squares / left, 2 * left}
}

// The levels at which a dispersion is said to be there, and at which a tempered likelihood allows for its growing with the mean.
const certainly, probably = 0.002, 0.1

// isOver reports whether the ratio is above 1.2, and significantly above 1 at this level.
func (d dispersion) isOver(level float64) bool {
	if d.ratio <= 1.2 {
		return false
	}
	_, logTail := special.LogIncompleteGamma(d.df/2, d.ratio*d.df/2)
	return logTail < math.Log(level)
}

// cautious returns the ratio to temper by: larger, since it is an estimate, as t's 99% interval is than the normal's.
func (d dispersion) cautious() float64 {
	if d.ratio <= 1 {
		return 1
	}
	return d.ratio * math.Pow(special.TQuantile(0.005, max(d.df, 3))/special.TQuantile(0.005, math.Inf(1)), 2)
}

// temper returns what to divide the log likelihood by. The variance of counts often grows faster than
// their mean, and the rows with large means set the slopes, so those vary by more than the dispersion says.
func (l *laplace) temper(ctx context.Context, d dispersion) (float64, error) {
	if l.full == nil || !d.isOver(probably) {
		return d.cautious(), nil
	}
	ratio, df, err := l.data.NewSolver(parallel.Threads(ctx)).Inflation(ctx, l.allColumns(), l.full.Beta)
	return max(d.cautious(), dispersion{ratio, min(df, d.df)}.cautious()), err
}

// findTempered searches with the log likelihood divided by a dispersion.
func (l *laplace) findTempered(ctx context.Context, dispersion float64) (*findings, error) {
	tempered, err := newLaplace(ctx, l.problem, &glm.Data{Link: glm.Log, Blocks: l.data.Blocks, Weight: 1 / dispersion})
	if err != nil {
		return nil, err
	}
	return tempered.search(ctx, l.find)
}

// estimateDispersion uses all the columns, so that no choice among them can
// shrink it. With too few rows for that, it uses the terms that stand out even
// against the dispersion about a constant.
func (l *laplace) estimateDispersion(ctx context.Context) (dispersion, error) {
	if l.full != nil {
		if d := l.dispersionOf(l.normalAt(l.allColumns(), *l.full)); d.df >= 1.5 {
			return d, nil
		}
	}
	found, err := l.findTempered(ctx, l.dispersionOf(l.normalAt(nil, l.null)).cautious())
	if err != nil {
		return dispersion{}, err
	}
	best := slices.MaxFunc(found.Normals, func(a, b weightedNormal) int { return cmp.Compare(a.Weight, b.Weight) }).normal
	if l.settings.Prior == G { // the tempered prior is the same, but it weighs more
		mode, err := l.data.NewSolver(1).Normal(ctx, best.Columns[:len(best.Columns)-1], l.precision.Square(best.Columns[:len(best.Columns)-1]), 0, best.Mean)
		best.Mean = mode.Beta
		if err != nil {
			return dispersion{}, err
		}
	}
	return l.dispersionOf(best), nil
}

// findCounts searches, and does so with a tempered likelihood if the counts vary more than Poisson's do.
func (l *laplace) findCounts(ctx context.Context) (*findings, error) {
	d, err := l.estimateDispersion(ctx)
	if err != nil {
		return nil, err
	}
	plain := l.settings.Family == Poisson
	if plain && !d.isOver(certainly) {
		return l.search(ctx, l.find)
	}
	temper, err := l.temper(ctx, d)
	if err != nil {
		return nil, err
	}
	var found *findings
	if plain {
		found, err = l.findPlain(ctx, d, temper)
	} else {
		found, err = l.findTempered(ctx, temper)
	}
	if err != nil {
		return nil, err
	}
	found.Dispersion = max(1, d.ratio)
	return found, nil
}

// findPlain searches with Poisson's own likelihood, and adds what allows for a dispersion.
func (l *laplace) findPlain(ctx context.Context, d dispersion, temper float64) (*findings, error) {
	found, err := l.search(ctx, l.find)
	if err != nil {
		return nil, err
	}
	for i := range found.Effects {
		found.Effects[i].Scale *= math.Sqrt(temper)
	}
	tempered, err := l.findTempered(ctx, temper)
	if err != nil {
		return nil, err
	}
	found.Adjusted, found.Warnings = tempered.Inclusion, append(found.Warnings, occam.Warn(overdispersion,
		"The counts vary %.3g times as much as Poisson counts do, so models, coefficients and predictions are too certain. "+
			"The answer, adjusted_inclusion and effects allow for it; --family quasipoisson does so throughout.", d.ratio))
	return found, nil
}
