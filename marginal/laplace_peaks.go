package marginal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sort"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// ErrNoPeak is wrapped by the error for a posterior that a normal curve does not describe.
var ErrNoPeak = errors.New("the posterior needs a smooth peak")

const (
	starts = 16
	// probe is the step of finite differences, in standard deviations.
	probe = 0.01
)

// findPeaks climbs from draws from the prior.
func findPeaks(ctx context.Context, m Model, seed uint64) (peaks mixture, log float64, err error) {
	p := newPilot(ctx, m, seed, 1)
	if err := p.populate(ctx, 500); err != nil {
		return nil, 0, err
	}
	climbs, err := p.climb(ctx)
	if err != nil {
		return nil, 0, err
	}
	return peaksOf(climbs)
}

// promising returns the best of the particles, and as many others.
func promising(particles []particle) []particle {
	chosen := slices.Clone(particles[:starts/2])
	best := make([]particle, 0, starts/2+1)
	for _, p := range particles[starts/2:] {
		at := sort.Search(len(best), func(i int) bool { return best[i].log(1) < p.log(1) })
		best = slices.Insert(best, at, p)[:min(len(best)+1, starts/2)]
	}
	return append(chosen, best...)
}

// climb ascends from each summit, and returns the highest first. From the last it
// follows the likelihood alone at first, in case that peaks where the prior hardly goes.
func (p *pilot) climb(ctx context.Context) ([]*ascent, error) {
	climbs := make([]*ascent, len(p.summits)+1)
	err := parallel.For(ctx, len(climbs), func(_, i int) {
		s, from := newSpace(p.model), p.summits[min(i, len(p.summits)-1)].u
		if s.fitOnly = i == len(p.summits); s.fitOnly {
			a := newAscent(s, from, p.widths)
			a.run(ctx)
			if s.fitOnly = false; a.converged {
				from = a.centre
			}
		}
		climbs[i] = newAscent(s, from, p.widths)
		climbs[i].run(ctx)
	})
	if err = cmp.Or(err, ctx.Err()); err != nil {
		return nil, err
	}
	slices.SortStableFunc(climbs, func(a, b *ascent) int { return cmp.Compare(b.height, a.height) })
	return climbs, nil
}

// logMass is that of the normal curve where the ascent ended.
func (a *ascent) logMass() float64 {
	return a.height + a.logVolume + float64(len(a.centre))/2*math.Log(2*math.Pi)
}

// peaksOf returns the normal curves at the distinct peaks, the heaviest first, and the log of their evidence.
func peaksOf(climbs []*ascent) (peaks mixture, log float64, err error) {
	scratch, logs := make([]float64, len(climbs[0].centre)), []float64{}
	for _, a := range climbs {
		switch {
		case slices.ContainsFunc(peaks, func(f frame) bool { return f.distance(a.centre, scratch) < 1 }):
		case a.converged:
			a.logWeight = a.logMass()
			peaks, logs = append(peaks, a.frame), append(logs, a.logWeight)
		case a.height >= climbs[0].height-1e-3 && !slices.ContainsFunc(climbs, func(b *ascent) bool { return b.converged && b.height > a.height-1e-3 }):
			return nil, 0, fmt.Errorf("%w, but its highest point is on an edge, a cusp or a plateau; use --method smc", ErrNoPeak)
		}
	}
	log = special.LogSumExp(logs)
	for k := range peaks {
		peaks[k].logWeight -= log
	}
	slices.SortStableFunc(peaks, func(a, b frame) int { return cmp.Compare(b.logWeight, a.logWeight) })
	return slices.DeleteFunc(peaks, func(f frame) bool { return f.logWeight < -20 }), log, nil
}

// BestFit returns the highest log likelihood that can be climbed to from the
// posterior's draws, within the prior's range. It is NaN if the climb finds no top.
func (m Model) BestFit(ctx context.Context, p *Posterior) float64 {
	if len(m.Parameters) == 0 {
		return p.Log
	}
	s, draws := newSpace(m), newParticles(min(len(p.Draws), 200), len(m.Parameters))
	s.fitOnly = true
	for i := range draws {
		for j, theta := range p.Draws[i] {
			draws[i].u[j] = m.Parameters[j].Free(theta)
		}
		s.evaluate(&draws[i], nil, 1)
	}
	best := slices.MaxFunc(draws, func(a, b particle) int { return cmp.Compare(a.fit, b.fit) })
	a := newAscent(s, best.u, quartileRanges(draws))
	// A top on an edge is never converged on, but is only a little above the draws.
	if a.run(ctx); !a.converged && !(a.height-best.fit < float64(10+3*len(m.Parameters))) {
		return math.NaN()
	}
	return a.height
}

func quartileRanges(particles []particle) []float64 {
	ranges, values := make([]float64, len(particles[0].u)), make([]float64, len(particles))
	for j := range ranges {
		for i, p := range particles {
			values[i] = p.u[j]
		}
		slices.Sort(values)
		ranges[j] = values[len(values)*3/4] - values[len(values)/4]
	}
	return ranges
}

// An ascent is Newton's method in a frame that it keeps fitting to the
// curvature, so that neither units nor correlations affect its differences.
type ascent struct {
	frame
	space     *space
	height    float64
	converged bool
}

func newAscent(s *space, start, widths []float64) *ascent {
	d := len(start)
	a := &ascent{centre: slices.Clone(start), axes: linalg.New(d, d), inverse: linalg.New(d, d), space: s}
	for i, width := range widths {
		a.axes.Row(i)[i], a.inverse.Row(i)[i] = 1, 1
		a.stretch(i, width)
	}
	a.height = a.space.logDensity(start)
	return a
}

func (a *ascent) run(ctx context.Context) {
	const mostSteps, mostFailures = 300, 12
	d := len(a.centre)
	for step, failures := 0, 0; step < mostSteps && failures < mostFailures && ctx.Err() == nil; step++ {
		slope, curvature := a.derivatives()
		var eigen mat.EigenSym
		if !special.Finite(simd.Sum(slope)+simd.Sum(curvature.Data)) || !eigen.Factorize(mat.NewSymDense(d, curvature.Data), true) {
			for i := range d {
				a.stretch(i, 0.1)
			}
			failures++
			continue
		}
		newton, settled := a.refit(&eigen, slope)
		// The gain that Newton's step promises must be negligible, or lost in the rounding of the height.
		promise, negligible := dot(newton, newton)/2, 1e-9+1e-14*math.Abs(a.height)
		moved := a.advance(newton)
		if a.converged = settled && (promise < negligible || !moved && promise < 1e-4); a.converged {
			return
		}
		if !moved {
			failures++
		}
	}
}

// refit turns and stretches the frame so that the curvature is 1 along each
// axis. It returns the slope in the new frame, and whether the old one already fitted.
func (a *ascent) refit(eigen *mat.EigenSym, slope []float64) (newton []float64, settled bool) {
	var vectors mat.Dense
	eigen.VectorsTo(&vectors)
	turn := linalg.Matrix{Rows: len(slope), Columns: len(slope), Data: vectors.RawMatrix().Data}.Transposed()
	a.axes, a.inverse, settled = turn.Times(a.axes), turn.Times(a.inverse), true
	for i, curvature := range eigen.Values(nil) {
		factor := min(1/math.Sqrt(math.Abs(curvature)), 10)
		a.stretch(i, factor)
		newton, settled = append(newton, factor*dot(turn.Row(i), slope)), settled && math.Abs(curvature-1) < 0.02
	}
	return newton, settled
}

// advance takes a step, halved until it gains height or doubled while it gains more, and reports whether it moved.
func (a *ascent) advance(step []float64) (moved bool) {
	from, u := slices.Clone(a.centre), make([]float64, len(step))
	gains := func() bool {
		a.place(u, from, step)
		height := a.space.logDensity(u)
		if !(height > a.height) {
			return false
		}
		a.height, moved = height, true
		copy(a.centre, u)
		return true
	}
	for gains() {
		simd.Scale(step, step, 2)
	}
	for i := 0; i < 40 && !moved; i++ {
		simd.Scale(step, step, 0.5)
		gains()
	}
	return moved
}

// derivatives returns the gradient and minus the Hessian along the frame's axes, by central differences.
func (a *ascent) derivatives() (slope []float64, curvature linalg.Matrix) {
	d := len(a.centre)
	slope, curvature = make([]float64, d), linalg.New(d, d)
	p := particle{u: make([]float64, d)}
	at := func(i, j int, first, second float64, gradient []float64) float64 {
		simd.AddScaled(p.u, a.centre, a.axes.Row(i), first*probe)
		simd.AddScaled(p.u, p.u, a.axes.Row(j), second*probe)
		a.space.evaluate(&p, gradient, 1)
		return p.log(1) - a.height
	}
	if !a.space.hasGradient() {
		for i := range d {
			slope[i] = (8*(at(i, i, 1, 0, nil)-at(i, i, -1, 0, nil)) - at(i, i, 1, 1, nil) + at(i, i, -1, -1, nil)) / (12 * probe)
			for j := i; j < d; j++ {
				curvature.Row(i)[j] = (at(i, j, 1, -1, nil) + at(i, j, -1, 1, nil) - at(i, j, 1, 1, nil) - at(i, j, -1, -1, nil)) / (4 * probe * probe)
			}
		}
		return slope, curvature
	}
	here, ahead, behind := make([]float64, d), make([]float64, d), make([]float64, d)
	at(0, 0, 0, 0, here)
	for i := range d {
		if slope[i] = dot(a.axes.Row(i), here); !special.Finite(at(i, i, 1, 0, ahead) + at(i, i, -1, 0, behind)) {
			slope[i] = math.NaN()
		}
		simd.Sub(behind, behind, ahead)
		for j := i; j < d; j++ {
			curvature.Row(i)[j] = dot(a.axes.Row(j), behind) / (2 * probe)
		}
	}
	return slope, curvature
}
