package marginal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam"
)

// A Problem is a function to integrate over all real values of its
// coordinates. It must be smooth and have one peak, which may be narrow, skewed
// or far from the start. Give a bounded parameter as its log or log-odds.
type Problem struct {
	// LogDensity need not be normalised, and must not keep or change u. Where
	// it cannot be computed it returns NaN, which ends the range and counts towards the error.
	LogDensity func(u []float64) float64
	// Start is a point near the peak, and Width a guess at its width along each
	// coordinate: 1 if nil. Good guesses only save time.
	Start, Width []float64
}

// MaxDimensions is the most coordinates that quadrature takes: each multiplies its time by about 30.
const MaxDimensions = 4

// ErrDiverges is the error for an integral that is infinite, or that could not be pinned down.
var ErrDiverges = errors.New("the integral does not converge")

// Quadrature is deterministic. It nests one trapezoid rule for each
// coordinate, and centres and scales each afresh at every node of those outside
// it, so that a curved ridge costs little more than a round peak. The zero value works.
type Quadrature struct {
	// Tolerance is the relative error to aim at; 1e-8 by default. An integral
	// that stays in doubt by over 1e-3 is [ErrDiverges].
	Tolerance float64
}

const worstError = 1e-3

// An Integral is the result of quadrature. It never changes.
type Integral struct {
	// Log is the logarithm of the integral, and Error an estimate of its absolute error.
	Log, Error float64

	problem Problem
	rule    Quadrature
	outer   line
	first   *Margin
}

// Integrate returns ln ∫ exp(LogDensity(u)) du, and the distribution that it normalises.
func (q Quadrature) Integrate(ctx context.Context, p Problem) (*Integral, error) {
	if len(p.Start) > MaxDimensions {
		return nil, fmt.Errorf("quadrature takes at most %d parameters, not %d", MaxDimensions, len(p.Start))
	}
	q.Tolerance = cmp.Or(q.Tolerance, 1e-8)
	p.Start, p.Width = slices.Clone(p.Start), slices.Clone(p.widths())
	w := p.walk(ctx)
	outer := w.integrate(0, p.guesses(), q.Tolerance, math.Inf(-1))
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if w.budget < 0 || math.IsNaN(outer.log) || math.IsInf(outer.log, 0) || !(outer.doubt <= worstError) {
		return nil, ErrDiverges
	}
	return &Integral{outer.log, outer.doubt, p, q, outer, newMargin(outer)}, nil
}

func (p Problem) widths() []float64 {
	if p.Width == nil {
		return slices.Repeat([]float64{1}, len(p.Start))
	}
	return p.Width
}

func (p Problem) guesses() (peaks [MaxDimensions]peak) {
	for i, width := range p.widths() {
		peaks[i] = peak{at: p.Start[i], width: width}
	}
	return peaks
}

func (p Problem) walk(ctx context.Context) *walk {
	return &walk{ctx, p.LogDensity, slices.Clone(p.Start), 2000 << (5 * len(p.Start))}
}

// Nodes yields points and their weights, which sum to 1: the mean of a smooth
// function is its weighted sum. The point is reused from one call to the next.
func (in *Integral) Nodes(yield func(u []float64, weight float64) bool) {
	u := make([]float64, len(in.problem.Start))
	var visit func(l *line, axis int, weight float64) bool
	visit = func(l *line, axis int, weight float64) bool {
		if axis == len(u) {
			return yield(u, weight)
		}
		for _, n := range l.nodes {
			u[axis] = l.place(n.t)
			if share := weight * l.share(n); share > 0 && !visit(n.inner, axis+1, share) {
				return false
			}
		}
		return true
	}
	visit(&in.outer, 0, 1)
}

// Middle returns the heaviest node: a point near the peak.
func (in *Integral) Middle() []float64 {
	start := make([]float64, len(in.problem.Start))
	for axis, l := 0, &in.outer; axis < len(start); axis++ {
		best := l.highest()
		start[axis], l = l.place(best.t), best.inner
	}
	return start
}

// Margin returns the distribution of coordinate i. For any but the first, it
// integrates again with that coordinate outermost.
func (in *Integral) Margin(ctx context.Context, i int) (*Margin, error) {
	if i == 0 {
		return in.first, nil
	}
	swapped := func(v []float64) []float64 {
		v[0], v[i] = v[i], v[0]
		return v
	}
	start := in.Middle()
	u := make([]float64, len(start))
	again, err := in.rule.Integrate(ctx, Problem{func(v []float64) float64 {
		copy(u, v)
		return in.problem.LogDensity(swapped(u))
	}, swapped(start), swapped(slices.Clone(in.problem.Width))})
	if err != nil {
		return nil, err
	}
	if math.Abs(again.Log-in.Log) > 10*worstError+1e-12*math.Abs(in.Log) {
		return nil, ErrDiverges
	}
	return again.first, nil
}

// Sample draws a point: each coordinate from its distribution given those before it.
func (in *Integral) Sample(r *rand.Rand) []float64 {
	w := in.problem.walk(context.Background())
	for axis, margin := 0, in.first; axis < len(w.u); axis++ {
		if axis > 0 {
			margin = newMargin(w.integrate(axis, in.problem.guesses(), in.rule.Tolerance, math.Inf(-1)))
		}
		w.u[axis] = margin.Quantile(r.Float64())
	}
	return w.u
}

// Estimate implements [Estimator], for a model with one smooth peak and up to [MaxDimensions] parameters.
func (q Quadrature) Estimate(ctx context.Context, m Model) (*Posterior, error) {
	return estimate(m, func() (*Posterior, error) {
		peaks, _, err := findPeaks(ctx, m, 0)
		if err != nil {
			return nil, err
		}
		if len(peaks) > 1 {
			return nil, fmt.Errorf("%w, but has %d of them; use --method smc", ErrNoPeak, len(peaks))
		}
		s := newSpace(m)
		problem := Problem{LogDensity: s.logDensity, Start: peaks[0].centre}
		for i := range m.Parameters {
			problem.Width = append(problem.Width, peaks[0].width(i))
		}
		integral, err := q.Integrate(ctx, problem)
		if err != nil {
			return nil, err
		}
		posterior := &Posterior{Log: integral.Log, Error: integral.Error, Method: occam.Quadrature}
		for i, p := range m.Parameters {
			margin, err := integral.Margin(ctx, i)
			if err != nil {
				return nil, err
			}
			posterior.means = append(posterior.means, margin.Mean(p.value))
			posterior.quantiles = append(posterior.quantiles, func(probability float64) float64 { return p.value(margin.Quantile(probability)) })
		}
		var draws []particle
		owed := 0.5
		for u, weight := range integral.Nodes {
			for owed += weight * laplaceDraws; owed >= 1; owed-- {
				draws = append(draws, particle{u: slices.Clone(u)})
			}
		}
		posterior.keep(m, draws, stream(0, forDraws))
		return posterior, nil
	})
}
