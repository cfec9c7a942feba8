// Package infer answers questions of a Bayesian network exactly: by variable
// elimination in log space over levels, and by conditioning over numbers.
package infer

import "github.com/occam/occam/graph/internal/dag"

// A Network has a distribution for each node given its parents. Levels have only levels as parents.
type Network struct {
	Graph dag.Graph
	Nodes []Node
}

// A Node is a variable of levels or of numbers. Combinations of its parents' levels count with the last running fastest.
type Node struct {
	// Levels is 0 for numbers.
	Levels int
	// LogTable returns the log probabilities of the levels, for each combination in turn.
	LogTable func() []float64
	// Lines has one for each combination.
	Lines []*Line
}

// A Line is a normal distribution whose mean is linear in the parents that are numbers.
type Line struct {
	Intercept float64
	Slopes    []float64
	Variance  float64
}

// divide returns the parents of a node that have levels, and those that are numbers.
func (n *Network) divide(node int) (factors, numbers []int) {
	for _, parent := range n.Graph[node] {
		if n.Nodes[parent].Levels > 0 {
			factors = append(factors, parent)
		} else {
			numbers = append(numbers, parent)
		}
	}
	return factors, numbers
}

func (n *Network) combinations(nodes []int) float64 {
	product := 1.0
	for _, node := range nodes {
		product *= float64(n.Nodes[node].Levels)
	}
	return product
}

// An Answer is the distribution of the node asked about.
type Answer struct {
	// LogEvidence is the log probability, or density, of the observations that were used. If it is −Inf there is no more.
	LogEvidence float64
	// Weights are the probabilities of the levels or, for a number, of the normal parts of a mixture.
	Weights          []float64
	Means, Variances []float64
}
