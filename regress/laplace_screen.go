package regress

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A neighbourhood is the posterior's quadratic at a chain's current mode, in all
// columns. At the cost of a few dot products it tells which moves are not worth a fit.
type neighbourhood struct {
	ready            bool // unless the cursor has moved
	tangent          glm.Tangent
	prior, posterior sweptPair
}

// A sweptPair is what a precision, swept on the columns in use, holds for one or two columns.
type sweptPair struct {
	covariance linalg.Matrix // of the columns in use
	// For a column in use, cross is minus its unit vector; for another, its precision with each of them.
	cross, solved [2][]float64
	// block starts as the precision among the columns that are not in use.
	block [3]float64 // first, between, second
}

func (p *sweptPair) reset(covariance linalg.Matrix) {
	p.covariance = covariance
	for i := range 2 {
		p.cross[i], p.solved[i] = bulk.Resized(p.cross[i], covariance.Rows), bulk.Resized(p.solved[i], covariance.Rows)
	}
}

// sweep finishes the block of so many columns, and returns its pivots.
func (p *sweptPair) sweep(count int) (pivots [2]float64) {
	for i := range count {
		clear(p.solved[i])
		p.covariance.AddRows(p.solved[i], p.cross[i])
		for j := range i + 1 {
			p.block[i+j] -= simd.Dot(p.solved[i], p.cross[j])
		}
	}
	return [2]float64{p.block[0], p.block[2] - p.block[1]*p.block[1]/p.block[0]}
}

// screen takes one Newton step from the current mode, for one or two terms of one column each.
func (c *laplaceCursor) screen(in []bool, changed ...int) (gain, margin float64, ok bool) {
	if c.solver == nil || len(changed) > 2 || slices.ContainsFunc(changed, func(t int) bool { return len(c.Terms[t].Columns) > 1 }) {
		return 0, 0, false
	}
	c.setNeighbourhood()
	prior, posterior, k := &c.near.prior, &c.near.posterior, len(c.current.columns)-1
	prior.block, posterior.block = [3]float64{}, [3]float64{}
	var pulls [2]float64 // the slope of a column in use, and the gradient along another
	for i, t := range changed {
		j, first := c.Terms[t].Columns[0], c.Terms[changed[0]].Columns[0]
		if place, inUse := slices.BinarySearch(c.current.columns, j); inUse {
			clear(prior.cross[i])
			clear(posterior.cross[i])
			prior.cross[i][place], posterior.cross[i][place], pulls[i] = -1, -1, c.current.Beta[place]
			continue
		}
		for place, other := range c.current.columns[:k] {
			prior.cross[i][place] = c.precision.At(other, j) // the few rows in use stay in the cache
		}
		gradient, information, withFirst := c.near.tangent.Along(j, first, posterior.cross[i])
		simd.Add(posterior.cross[i][:k], posterior.cross[i], prior.cross[i])
		pulls[i], prior.block[2*i], posterior.block[2*i] = gradient-simd.Dot(prior.cross[i], c.current.Beta), c.diagonal[j], c.diagonal[j]+information
		if i == 1 && !in[changed[0]] {
			prior.block[1], posterior.block[1] = c.precision.At(first, j), c.precision.At(first, j)+withFirst
		}
		c.work += float64(k+4) * (10 + c.n/8)
	}
	c.work += float64(len(changed) * (100 + k*(20+k/2)))

	// The pivot of a column in use is negative, so that its slope counts as a loss.
	before, after := prior.sweep(len(changed)), posterior.sweep(len(changed))
	pulls[1] -= pulls[0] * posterior.block[1] / after[0]
	margin, ok = 1, true
	for i, t := range changed {
		j, step := c.Terms[t].Columns[0], pulls[i]*pulls[i]/after[i]/2
		gain, margin = gain+step+math.Log(before[i]/after[i])/2, margin+math.Abs(step)/2
		ok = ok && (in[t] || before[i] > 1e-6*c.diagonal[j])
	}
	return gain, margin, ok && special.Finite(gain)
}

func (c *laplaceCursor) setNeighbourhood() {
	if c.near.ready {
		return
	}
	c.catchUp()
	c.near.prior.reset(c.current.prior)
	c.near.posterior.reset(c.current.Covariance)
	c.near.tangent.MoveTo(c.current.columns[:c.current.prior.Rows], c.current.Beta)
	c.near.ready = true
}
