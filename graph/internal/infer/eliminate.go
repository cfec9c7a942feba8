package infer

import (
	"context"
	"slices"

	"github.com/occam/occam/graph/internal/dag"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A step multiplies factors and sums out one node, or none.
type step struct {
	inputs []*factor
	output *factor
	// strides has the inputs' for each node of the output, and inner for the one summed out.
	strides [][]int
	inner   []int
	terms   []float64 // one for each of its levels
	places  []int
	digits  []int
}

// compile turns an order of elimination into steps, of which the last gives the table of the kept nodes.
func (p *Plan) compile(order, kept []int, observed []bool) {
	n, turn := p.network, make(map[int]int, len(order))
	for i, node := range order {
		turn[node] = i
	}
	buckets := make([][]*factor, len(order)+1)
	drop := func(f *factor) {
		first := len(order)
		for _, node := range f.nodes {
			if i, ok := turn[node]; ok {
				first = min(first, i)
			}
		}
		buckets[first] = append(buckets[first], f)
	}
	for _, f := range p.factors {
		drop(f)
	}
	for i := range buckets {
		s, summed, levels, nodes := step{inputs: buckets[i]}, -1, 1, kept
		if i < len(order) {
			summed, levels, nodes = order[i], n.Nodes[order[i]].Levels, nil
			for _, f := range s.inputs {
				nodes = append(nodes, f.nodes...)
			}
			slices.Sort(nodes)
			nodes = dag.Toggle(nil, slices.Compact(nodes), summed)
		}
		s.output = n.newFactor(nodes, observed, -1)
		s.output.logs = make([]float64, int(n.combinations(nodes)))
		for _, node := range s.output.nodes {
			s.strides = append(s.strides, s.stridesOf(node))
		}
		s.inner, s.terms, s.places, s.digits = s.stridesOf(summed), make([]float64, levels), make([]int, len(s.inputs)), make([]int, len(nodes))
		if p.steps = append(p.steps, s); i < len(order) {
			drop(s.output)
		}
	}
}

func (s *step) stridesOf(node int) []int {
	strides := make([]int, len(s.inputs))
	for i, f := range s.inputs {
		strides[i] = f.stride(node)
	}
	return strides
}

// Run answers for the values of the observed nodes: a number, or the index of a
// level. The answer's memory is reused by the next call.
func (p *Plan) Run(ctx context.Context, values []float64) (Answer, error) {
	for _, f := range p.factors {
		f.offset = 0
		for i, node := range f.observed {
			f.offset += int(values[node]) * f.observedStrides[i]
		}
	}
	for _, b := range p.blocks {
		if err := b.integrate(ctx, p.network, values); err != nil {
			return Answer{}, err
		}
	}
	for i := range p.steps {
		if err := p.steps[i].run(ctx, p.network); err != nil {
			return Answer{}, err
		}
	}
	weights := p.steps[len(p.steps)-1].output.logs
	answer := Answer{LogEvidence: special.LogSumExp(weights), Weights: weights}
	// Dividing by the sum keeps it 1 even where the logs are too large to have any decimals.
	simd.Affine(weights, weights, simd.Max(weights), 1, 0)
	simd.Exp(weights, weights)
	simd.Scale(weights, weights, 1/simd.Sum(weights))
	if p.asked != nil {
		answer.Means, answer.Variances = p.asked.means, p.asked.variances
	}
	return answer, nil
}

// watchEvery is how many cells pass between looks at the context, less 1.
const watchEvery = 1<<12 - 1

func (s *step) run(ctx context.Context, n *Network) error {
	for i, f := range s.inputs {
		s.places[i] = f.offset
	}
	for cell := range s.output.logs {
		if cell&watchEvery == watchEvery && ctx.Err() != nil {
			return ctx.Err()
		}
		clear(s.terms)
		for i, f := range s.inputs {
			for level := range s.terms {
				s.terms[level] += f.logs[s.places[i]+level*s.inner[i]]
			}
		}
		if s.output.logs[cell] = s.terms[0]; len(s.terms) > 1 {
			s.output.logs[cell] = special.LogSumExp(s.terms)
		}
		for k, node := range s.output.nodes {
			move := 1
			if s.digits[k]++; s.digits[k] == n.Nodes[node].Levels {
				move, s.digits[k] = 1-s.digits[k], 0
			}
			for i, stride := range s.strides[k] {
				s.places[i] += move * stride
			}
			if s.digits[k] > 0 {
				break
			}
		}
	}
	return nil
}
