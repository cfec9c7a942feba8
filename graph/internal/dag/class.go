package dag

import "slices"

// A Class is the graphs that have the same edges and the same unshielded
// colliders, and so imply the same independences.
type Class struct {
	neighbours [][]int
	joined     map[[2]int]bool // both ways round
	directed   map[[2]int]bool
	open       [][2]int // edges without a direction, the lower node first
}

// Class returns the class of g, among the graphs that keep its fixed arrows.
func (g Graph) Class(fixed func(from, to int) bool) *Class {
	c := &Class{neighbours: g.Reversed(), joined: map[[2]int]bool{}, directed: map[[2]int]bool{}}
	for from, to := range g.Arrows {
		c.neighbours[to] = append(c.neighbours[to], from)
		c.joined[[2]int{from, to}], c.joined[[2]int{to, from}] = true, true
	}
	for from, to := range g.Arrows {
		if fixed(from, to) || slices.ContainsFunc(g[to], func(other int) bool { return c.apart(from, other) }) {
			c.directed[[2]int{from, to}] = true
		} else {
			c.open = append(c.open, [2]int{min(from, to), max(from, to)})
		}
	}
	slices.SortFunc(c.open, func(a, b [2]int) int { return slices.Compare(a[:], b[:]) })
	c.propagate()
	return c
}

// Directed reports whether every graph of the class has this arrow.
func (c *Class) Directed(from, to int) bool { return c.directed[[2]int{from, to}] }

// First narrows the class to one graph and returns it: each edge in turn that
// is still free points from its lower node.
func (c *Class) First() Graph {
	for len(c.open) > 0 {
		c.directed[c.open[0]], c.open = true, c.open[1:]
		c.propagate()
	}
	g := make(Graph, len(c.neighbours))
	for arrow := range c.directed {
		g[arrow[1]] = Toggle(nil, g[arrow[1]], arrow[0])
	}
	return g
}

func (c *Class) apart(a, b int) bool { return a != b && !c.joined[[2]int{a, b}] }

// propagate directs the edges that can point only one way.
func (c *Class) propagate() {
	for before := -1; before != len(c.open); {
		before = len(c.open)
		c.open = slices.DeleteFunc(c.open, func(edge [2]int) bool {
			for _, arrow := range [][2]int{edge, {edge[1], edge[0]}} {
				if c.forced(arrow[0], arrow[1]) {
					c.directed[arrow] = true
					return true
				}
			}
			return false
		})
	}
}

// forced reports whether b → a would make a cycle or a new collider, by the four rules of Meek (1995).
func (c *Class) forced(a, b int) bool {
	for _, x := range c.neighbours[a] {
		if c.Directed(x, a) && c.apart(x, b) || c.Directed(a, x) && c.Directed(x, b) {
			return true
		}
		if !c.Directed(x, b) {
			continue
		}
		for _, y := range c.neighbours[a] {
			bothFree := !c.Directed(x, a) && !c.Directed(y, a)
			if bothFree && c.Directed(y, b) && c.apart(x, y) || c.Directed(y, x) && c.apart(y, b) {
				return true
			}
		}
	}
	return false
}
