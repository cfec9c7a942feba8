package gp

import (
	"context"
	"math"

	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// A filter is the chain for one Matérn part and noise, a row at a time, with its three states in registers.
type filter struct {
	*data
	coupling    [3]float64
	rate, total float64 // total is the variance of a row
}

// A memory is the upper triangle of the chain's S, and then its f.
type memory [9]float64

// filtered runs stretches of the rows side by side. A filter forgets where it began, so each starts
// from nothing a little early. One that has not caught up with the stretch before it is run again from there.
func (d *data) filtered(ctx context.Context, p part, noise float64) (v innovations, err error) {
	const size, lead = 1 << 16, 1 << 11
	f := filter{data: d, rate: rateOf(p), total: p.get(keyVariance) + noise}
	simd.Scale(f.coupling[:1+matern12-p.shape], []float64{1, 1, 2.0 / 3}, p.get(keyVariance))
	var reached memory
	next := 0
	err = parallel.Ordered(ctx, func(int) (parallel.Work, error) {
		from, to := next, min(next+size, d.len())
		if next = to; from == to {
			return nil, nil
		}
		return func() (func() error, error) {
			start, _, _ := f.run(memory{}, max(0, from-lead), from)
			end, own, err := f.run(start, from, to)
			return func() error {
				if !f.alike(start, reached) {
					end, own, err = f.run(reached, from, to)
				}
				reached, v = end, v.plus(own)
				return err
			}, nil
		}, nil
	})
	return v, err
}

// alike reports whether two memories differ only by rounding.
func (f *filter) alike(a, b memory) bool {
	for i := range a {
		scale := f.total
		if i >= 6 {
			scale = math.Sqrt(scale)
		}
		if !(math.Abs(a[i]-b[i]) <= 1e-14*scale) {
			return false
		}
	}
	return true
}

func (f *filter) run(m memory, from, to int) (_ memory, v innovations, _ error) {
	const block = 1024
	var steps, decays, pivots, squares [block]float64
	for ; from < to; from += block {
		n, times := min(block, to-from), f.x[0][from:]
		steps[0] = times[0] - f.x[0][max(0, from-1)]
		simd.Sub(steps[1:n], times[1:], times)
		if simd.Scale(steps[:n], steps[:], f.rate); simd.Max(steps[:n]) > 200 {
			for i, step := range steps[:n] {
				steps[i] = min(step, 200)
			}
		}
		simd.Scale(decays[:n], steps[:], -1)
		simd.Exp(decays[:n], decays[:])
		simd.Affine(squares[:n], f.y[from:], f.target.mean, 1, 0)
		if f.coupling[2] == 0 {
			f.twoStates(&m, steps[:n], decays[:], pivots[:], squares[:])
		} else {
			f.threeStates(&m, steps[:n], decays[:], pivots[:], squares[:])
		}
		simd.Mul(squares[:n], squares[:], squares[:])
		simd.Div(squares[:n], squares[:], pivots[:])
		fourths := simd.Dot(squares[:n], squares[:])
		if !(simd.Min(pivots[:n]) > leastPivot*f.total && fourths < math.Inf(1)) {
			return m, v, errSingular
		}
		simd.Log(pivots[:n], pivots[:])
		v = v.plus(innovations{n, simd.Sum(pivots[:n]), simd.Sum(squares[:n]), fourths})
	}
	return m, v, nil
}

// threeStates turns y into the errors of prediction, and sets pivots to their variances.
func (f *filter) threeStates(m *memory, steps, decays, pivots, y []float64) {
	s00, s01, s02, s11, s12, s22, f0, f1, f2 := m[0], m[1], m[2], m[3], m[4], m[5], m[6], m[7], m[8]
	for i, step := range steps {
		a := decays[i] // Φ has a on its diagonal, and b and c above
		b := a * step
		c := b * step / 2
		t00, t01, t02 := a*s00+b*s01+c*s02, a*s01+b*s11+c*s12, a*s02+b*s12+c*s22
		t11, t12 := a*s11+b*s12, a*s12+b*s22
		s00, s01, s02 = a*t00+b*t01+c*t02, a*t01+b*t02, a*t02
		s11, s12, s22 = a*t11+b*t12, a*t12, a*a*s22
		f0, f1, f2 = a*f0+b*f1+c*f2, a*f1+b*f2, a*f2

		pivot, e := f.total-s00, y[i]-f0
		precision, z0, z1, z2 := 1/pivot, f.coupling[0]-s00, f.coupling[1]-s01, f.coupling[2]-s02
		g0, g1, g2 := z0*precision, z1*precision, z2*precision
		s00, s01, s02, s11, s12, s22 = s00+g0*z0, s01+g0*z1, s02+g0*z2, s11+g1*z1, s12+g1*z2, s22+g2*z2
		f0, f1, f2 = f0+g0*e, f1+g1*e, f2+g2*e
		pivots[i], y[i] = pivot, e
	}
	*m = memory{s00, s01, s02, s11, s12, s22, f0, f1, f2}
}

// twoStates is threeStates when the last stays 0. Each row waits for the division of the one before,
// so that row's update is held back, and moved on by itself while the division runs.
func (f *filter) twoStates(m *memory, steps, decays, pivots, y []float64) {
	s00, s01, s11, f0, f1 := m[0], m[1], m[3], m[6], m[7]
	var z0, z1, precision, e float64
	decays, pivots, y = decays[:len(steps)], pivots[:len(steps)], y[:len(steps)]
	for i, step := range steps {
		a := decays[i]
		b := a * step
		z0, z1 = a*z0+b*z1, a*z1
		s01, s00 = a*s01+b*s11, a*(a*s00+b*s01)
		s00, s01, s11 = s00+b*s01+z0*z0*precision, a*s01+z0*z1*precision, a*a*s11+z1*z1*precision
		f0, f1 = a*f0+b*f1+z0*e*precision, a*f1+z1*e*precision

		pivot := f.total - s00
		z0, z1, precision, e = f.coupling[0]-s00, f.coupling[1]-s01, 1/pivot, y[i]-f0
		pivots[i], y[i] = pivot, e
	}
	*m = memory{0: s00 + z0*z0*precision, 1: s01 + z0*z1*precision, 3: s11 + z1*z1*precision, 6: f0 + z0*e*precision, 7: f1 + z1*e*precision}
}
