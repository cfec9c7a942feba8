package marginal

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// probe is the step of finite differences, in standard deviations.
const probe = 0.01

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

// logMass is that of the normal curve where the ascent ended.
func (a *ascent) logMass() float64 {
	return a.height + a.logVolume + float64(len(a.centre))/2*math.Log(2*math.Pi)
}
