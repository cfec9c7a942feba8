// Package dag holds directed acyclic graphs: their orders, their equivalence classes and d-separation.
package dag

import "slices"

// A Graph lists the parents of each node.
type Graph [][]int

// Clone returns an independent copy.
func (g Graph) Clone() Graph {
	clone := make(Graph, len(g))
	for node, parents := range g {
		clone[node] = slices.Clone(parents)
	}
	return clone
}

// Arrows yields each parent with its child.
func (g Graph) Arrows(yield func(from, to int) bool) {
	for to, parents := range g {
		for _, from := range parents {
			if !yield(from, to) {
				return
			}
		}
	}
}

// Has reports whether there is such an arrow.
func (g Graph) Has(from, to int) bool { return slices.Contains(g[to], from) }

// MostParents returns the most parents that any node has.
func (g Graph) MostParents() (most int) {
	for _, parents := range g {
		most = max(most, len(parents))
	}
	return most
}

// Reversed lists the children of each node, in order.
func (g Graph) Reversed() Graph {
	children := make(Graph, len(g))
	for from, to := range g.Arrows {
		children[from] = append(children[from], to)
	}
	return children
}

// Toggle appends to dst a sorted set of nodes, with one more or, if it is there, without it.
func Toggle(dst, set []int, node int) []int {
	at, found := slices.BinarySearch(set, node)
	if dst = append(dst, set[:at]...); found {
		return append(dst, set[at+1:]...)
	}
	return append(append(dst, node), set[at:]...)
}

// Order returns the nodes with parents before children. If there is no such
// order it returns a cycle, along its arrows and back to its start.
func (g Graph) Order() (order, cycle []int) {
	children, waiting := g.Reversed(), make([]int, len(g))
	for node, parents := range g {
		if waiting[node] = len(parents); len(parents) == 0 {
			order = append(order, node)
		}
	}
	for i := 0; i < len(order); i++ {
		for _, child := range children[order[i]] {
			if waiting[child]--; waiting[child] == 0 {
				order = append(order, child)
			}
		}
	}
	if len(order) == len(g) {
		return order, nil
	}
	// Each node that is left has a parent that is left, so going up must come round.
	node, place := slices.IndexFunc(waiting, func(n int) bool { return n > 0 }), map[int]int{}
	for place[node] == 0 {
		cycle = append(cycle, node)
		place[node] = len(cycle)
		node = g[node][slices.IndexFunc(g[node], func(parent int) bool { return waiting[parent] > 0 })]
	}
	cycle = append(cycle[place[node]-1:], node)
	slices.Reverse(cycle)
	return nil, cycle
}

// Ancestors marks these nodes and all from which a path leads to them.
func (g Graph) Ancestors(nodes ...int) []bool {
	marked := make([]bool, len(g))
	g.Mark(marked, nodes...)
	return marked
}

// Mark is [Graph.Ancestors] in place. It does not go beyond a node that is already marked.
func (g Graph) Mark(marked []bool, nodes ...int) {
	for _, node := range nodes {
		if !marked[node] {
			marked[node] = true
			g.Mark(marked, g[node]...)
		}
	}
}

// OpenPath returns a shortest path from x to y that the given nodes leave
// open, or nil if they d-separate the two.
func (g Graph) OpenPath(x, y int, given []int) []int {
	type step struct {
		node, previous int
		descending     bool
	}
	children, opened, isGiven := g.Reversed(), g.Ancestors(given...), make([]bool, len(g))
	for _, node := range given {
		isGiven[node] = true
	}
	steps, seen := []step{{x, -1, false}}, map[step]bool{}
	for i := 0; i < len(steps); i++ {
		here := steps[i]
		if here.node == y {
			var path []int
			for ; i >= 0; i = steps[i].previous {
				path = append(path, steps[i].node)
			}
			slices.Reverse(path)
			return path
		}
		follow := func(nodes []int, descending bool) {
			for _, node := range nodes {
				if key := (step{node, 0, descending}); !seen[key] {
					seen[key], steps = true, append(steps, step{node, i, descending})
				}
			}
		}
		if here.descending && opened[here.node] || !here.descending && !isGiven[here.node] {
			follow(g[here.node], false)
		}
		if !isGiven[here.node] {
			follow(children[here.node], true)
		}
	}
	return nil
}

// Blankets lists, for each node, its parents, its children and their other parents.
func (g Graph) Blankets() Graph {
	blankets := g.Clone()
	for parent, child := range g.Arrows {
		blankets[parent] = append(append(blankets[parent], child), g[child]...)
	}
	for node, others := range blankets {
		slices.Sort(others)
		blankets[node] = slices.DeleteFunc(slices.Compact(others), func(other int) bool { return other == node })
	}
	return blankets
}
