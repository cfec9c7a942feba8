package infer

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
)

// A block is the families of numbers that hidden numbers link. For each
// combination of its hidden levels it is jointly normal, so integrating those
// numbers out leaves a factor over the levels.
type block struct {
	families []linear
	hidden   []int
	factor   *factor
	// asked is the place in hidden of the node whose mean and variance are kept, or −1.
	asked            int
	means, variances []float64

	precision    linalg.Matrix
	cholesky     linalg.Cholesky
	centre, unit []float64
}

// A linear is the family of a number.
type linear struct {
	node    int
	factors []int
	// numbers are the parents and then the node, and places where each is among the hidden, or −1.
	numbers, places []int
	line            *Line
}

// weight returns that of number i in the residual.
func (l *linear) weight(i int) float64 {
	if i == len(l.line.Slopes) {
		return 1
	}
	return -l.line.Slopes[i]
}

// blocks groups those of the families that are numbers.
func (n *Network) blocks(families []int, observed []bool) (blocks []*block) {
	leader := map[int]int{}
	var find func(node int) int
	find = func(node int) int {
		if next, ok := leader[node]; ok {
			leader[node] = find(next)
			return leader[node]
		}
		return node
	}
	// A hidden number is the name of its own family, and joins that of each child.
	var all []linear
	for _, node := range families {
		if n.Nodes[node].Levels == 0 {
			factors, numbers := n.divide(node)
			for _, parent := range numbers {
				if a, b := find(parent), find(node); !observed[parent] && a != b {
					leader[a] = b
				}
			}
			all = append(all, linear{node: node, factors: factors, numbers: append(numbers, node)})
		}
	}
	blockOf, place := map[int]*block{}, map[int]int{}
	for _, l := range all {
		b := blockOf[find(l.node)]
		if b == nil {
			b = new(block)
			blockOf[find(l.node)], blocks = b, append(blocks, b)
		}
		if b.families = append(b.families, l); !observed[l.node] {
			b.hidden = append(b.hidden, l.node)
			place[l.node] = len(b.hidden)
		}
	}
	for _, b := range blocks {
		var levels []int
		for i, l := range b.families {
			levels = append(levels, l.factors...)
			for _, number := range l.numbers {
				b.families[i].places = append(b.families[i].places, place[number]-1)
			}
		}
		slices.Sort(levels)
		levels = slices.DeleteFunc(slices.Compact(levels), func(node int) bool { return observed[node] })
		b.factor = n.newFactor(levels, observed, -1)
	}
	return blocks
}

// integrate fills the block's factor. It writes over the values of hidden levels.
func (b *block) integrate(ctx context.Context, n *Network, values []float64) error {
	if h := len(b.hidden); b.centre == nil {
		b.precision, b.centre, b.unit = linalg.New(h, h), make([]float64, h), make([]float64, h)
	}
	b.means, b.variances = b.means[:0], b.variances[:0]
	for cell := range b.factor.logs {
		if cell&63 == 63 && ctx.Err() != nil {
			return ctx.Err()
		}
		for i, node := range b.factor.nodes {
			values[node] = float64(cell / b.factor.strides[i] % n.Nodes[node].Levels)
		}
		for i := range b.families {
			l, combination := &b.families[i], 0
			for _, parent := range l.factors {
				combination = combination*n.Nodes[parent].Levels + int(values[parent])
			}
			l.line = n.Nodes[l.node].Lines[combination]
		}
		if !b.condition(values) {
			return errors.New("the network's numbers are too nearly collinear to condition on")
		}
		// The integral of a normal kernel is its peak times √((2π)ʰ/det).
		log := float64(len(b.hidden)-len(b.families)) * math.Log(2*math.Pi)
		if len(b.hidden) > 0 {
			log -= b.cholesky.LogDet()
		}
		for i := range b.families {
			l := &b.families[i]
			residual := l.residual(values, b.centre)
			log -= math.Log(l.line.Variance) + residual*residual/l.line.Variance
		}
		if b.factor.logs[cell] = log / 2; b.asked >= 0 {
			clear(b.unit)
			b.unit[b.asked] = 1
			b.cholesky.Solve(b.unit)
			b.means, b.variances = append(b.means, b.centre[b.asked]), append(b.variances, b.unit[b.asked])
		}
	}
	return nil
}

// residual takes the hidden numbers at these values, or at 0 if there are none.
func (l *linear) residual(values, hidden []float64) float64 {
	residual := -l.line.Intercept
	for i, number := range l.numbers {
		if l.places[i] < 0 {
			residual += l.weight(i) * values[number]
		} else if hidden != nil {
			residual += l.weight(i) * hidden[l.places[i]]
		}
	}
	return residual
}

// condition finds the mean of the hidden numbers, and factors their precision.
func (b *block) condition(values []float64) bool {
	if len(b.hidden) == 0 {
		return true
	}
	clear(b.precision.Data)
	clear(b.centre)
	for f := range b.families {
		l := &b.families[f]
		known := l.residual(values, nil)
		for i, row := range l.places {
			if row < 0 {
				continue
			}
			weight := l.weight(i) / l.line.Variance
			b.centre[row] -= weight * known
			for j, column := range l.places {
				if column >= 0 {
					b.precision.Row(row)[column] += weight * l.weight(j)
				}
			}
		}
	}
	if !b.cholesky.Factor(b.precision) {
		return false
	}
	b.cholesky.Solve(b.centre)
	return true
}
