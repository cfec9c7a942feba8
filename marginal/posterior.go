package marginal

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
)

// A Posterior is what an [Estimator] finds.
type Posterior struct {
	// Log is the log evidence. Error is its standard error for [SMC], and for the others an estimate of how far off it is.
	Log, Error float64
	Method     occam.Method
	// Draws are equally weighted values of the parameters, in random order.
	Draws [][]float64

	means     []float64
	quantiles []func(p float64) float64
}

// Mean returns the mean of parameter i, or NaN if its tails are too heavy for the mean to be found.
func (p *Posterior) Mean(i int) float64 { return p.means[i] }

// Quantile returns the value that parameter i is below with this probability.
func (p *Posterior) Quantile(i int, probability float64) float64 { return p.quantiles[i](probability) }

// keep records equally weighted particles as the draws.
func (p *Posterior) keep(m Model, particles []particle, r *rand.Rand) {
	d := len(m.Parameters)
	p.Draws = slices.Collect(slices.Chunk(make([]float64, len(particles)*d), d))
	for draw, i := range r.Perm(len(particles)) {
		for j, u := range particles[i].u {
			p.Draws[draw][j] = m.Parameters[j].value(u)
		}
	}
}

// summariseDraws takes the means and quantiles from the draws.
func (p *Posterior) summariseDraws() {
	var sorter index.Sorter
	for i := range p.Draws[0] {
		values := make([]float64, len(p.Draws))
		for j, theta := range p.Draws {
			values[j] = theta[i]
		}
		sorter.SortValues(values)
		p.means = append(p.means, meanOfSorted(values))
		p.quantiles = append(p.quantiles, func(probability float64) float64 {
			at := min(max(probability*float64(len(values))-0.5, 0), float64(len(values)-1))
			below := values[int(at)]
			return below + (at-math.Floor(at))*(values[int(math.Ceil(at))]-below)
		})
	}
}

// meanOfSorted is NaN if Hill's estimate of the tails' index is near 1, at which the mean ceases to exist.
func meanOfSorted(values []float64) float64 {
	median, tail := values[len(values)/2], make([]float64, len(values)/50+1)
	var mean, hill float64
	for _, v := range values {
		mean += (v - median) / float64(len(values))
	}
	// The greatest distances from the median are at the two ends.
	low, high := 0, len(values)-1
	for i := range slices.Backward(tail) {
		if tail[i] = max(median-values[low], values[high]-median); tail[i] == values[high]-median {
			high--
		} else {
			low++
		}
	}
	for _, size := range tail {
		hill += math.Log(size/tail[0]) / float64(len(tail))
	}
	// A small, distant mode lifts the estimate too, but unlike a heavy tail it ends abruptly.
	if hill > 0.75 && tail[len(tail)*9/10] > 2*tail[len(tail)*6/10] {
		return math.NaN()
	}
	return median + mean
}
