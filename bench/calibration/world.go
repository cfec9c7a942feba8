package main

import (
	"crypto/sha256"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/table"
)

// A condition is one way for data to be difficult.
type condition string

const (
	usual  condition = "usual"
	small  condition = "small sample"
	skewed condition = "skew"
	heavy  condition = "heavy tails"
	gaps   condition = "gaps"
)

var conditions = []condition{usual, small, skewed, heavy, gaps}

// A world draws the truth and the data of one trial.
type world struct {
	*rand.Rand
	condition condition
}

func newWorld(c condition, seed uint64, study string, run int) *world {
	return &world{rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, c, seed, study, run)))), c}
}

// rows picks the size of a sample.
func (w *world) rows(ordinary, few int) int {
	if w.condition == small {
		return few
	}
	return ordinary
}

// noise has mean 0 and variance 1. It is normal, or exponential for skew, or Student's with 3 degrees for heavy tails.
func (w *world) noise() float64 {
	switch w.condition {
	case skewed:
		return w.ExpFloat64() - 1
	case heavy:
		z := w.NormFloat64()
		return w.NormFloat64() / math.Sqrt(z*z+2*w.ExpFloat64())
	}
	return w.NormFloat64()
}

// between is uniform.
func (w *world) between(low, high float64) float64 { return low + (high-low)*w.Float64() }

// chance is true with probability p.
func (w *world) chance(p float64) bool { return w.Float64() < p }

// pick draws a position with these probabilities.
func (w *world) pick(probabilities ...float64) int {
	u := w.Float64()
	for i, p := range probabilities {
		if u -= p; u < 0 {
			return i
		}
	}
	return len(probabilities) - 1
}

// draw returns f(0), f(1) and so on.
func draw[T any](n int, f func(i int) T) []T {
	values := make([]T, n)
	for i := range values {
		values[i] = f(i)
	}
	return values
}

// observe makes a table, and under gaps leaves a random tenth of its cells missing.
func (w *world) observe(columns ...table.Column) *table.Table {
	columns = slices.Clone(columns)
	for j := range columns {
		c := &columns[j]
		c.Values, c.Codes = slices.Clone(c.Values), slices.Clone(c.Codes)
		for i := range c.Len() {
			switch missing := w.condition == gaps && w.chance(0.1); {
			case missing && c.Kind == table.Levels:
				c.Codes[i] = -1
			case missing:
				c.Values[i] = math.NaN()
			}
		}
	}
	return whole(columns...)
}

// whole makes a table without gaps.
func whole(columns ...table.Column) *table.Table {
	t, err := table.New(columns...)
	if err != nil {
		panic(err)
	}
	return t
}
