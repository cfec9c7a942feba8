package infer

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam/occam/graph/internal/dag"
)

// The limits of a query: the cells of all its tables together, and its arithmetic steps.
const (
	MaxCells = 1 << 27
	maxWork  = 1 << 33
)

// A TooLargeError refuses a query before any of its tables is made.
type TooLargeError struct{ Cells, Work float64 }

func (e *TooLargeError) Error() string {
	if e.Cells > MaxCells {
		return fmt.Sprintf("an exact answer needs tables of at least %.3g cells, and the limit is %.3g", e.Cells, float64(MaxCells))
	}
	return fmt.Sprintf("an exact answer takes at least %.3g steps, and the limit is %.3g", e.Work, float64(maxWork))
}

// A Plan answers for one node given the same observed nodes, whatever their values. It is for one goroutine.
type Plan struct {
	network *Network
	factors []*factor
	blocks  []*block
	steps   []step
	asked   *block // if the node is a number
	// Reads lists the observed nodes whose values bear on the answer.
	Reads []int
	// Cells is the size of the tables that it has of its own.
	Cells float64
}

// A factor is a table of logs over some hidden levels.
type factor struct {
	nodes, strides []int
	logs           []float64
	// The observed nodes of a node's own table pick the part of it that starts at offset.
	observed, observedStrides []int
	offset                    int
	owner                     int // or −1
}

func (f *factor) stride(node int) int {
	if i := slices.Index(f.nodes, node); i >= 0 {
		return f.strides[i]
	}
	return 0
}

// newFactor lays out a table over these nodes, with the last running fastest.
func (n *Network) newFactor(nodes []int, observed []bool, owner int) *factor {
	f, stride := &factor{owner: owner}, 1
	for _, node := range slices.Backward(nodes) {
		if observed[node] {
			f.observed, f.observedStrides = append(f.observed, node), append(f.observedStrides, stride)
		} else {
			f.nodes, f.strides = append(f.nodes, node), append(f.strides, stride)
		}
		stride *= n.Nodes[node].Levels
	}
	return f
}

// Plan prepares to ask about a node that is not observed. Unless whole is set
// it leaves out the observations that do not bear on the answer.
func (n *Network) Plan(ask int, observed []bool, whole bool) (*Plan, error) {
	p, kept := &Plan{network: n}, []int{ask}
	var cells, work float64
	families := n.families(ask, observed, whole)
	for _, node := range families {
		family := append(slices.Clone(n.Graph[node]), node)
		if p.Reads = append(p.Reads, family...); n.Nodes[node].Levels > 0 {
			p.factors, cells = append(p.factors, n.newFactor(family, observed, node)), cells+n.combinations(family)
		}
	}
	slices.Sort(p.Reads)
	p.Reads = slices.DeleteFunc(slices.Compact(p.Reads), func(node int) bool { return !observed[node] })
	p.blocks = n.blocks(families, observed)
	for _, b := range p.blocks {
		size, hidden := n.combinations(b.factor.nodes), float64(len(b.hidden))
		p.factors, cells, work = append(p.factors, b.factor), cells+size, work+size*(hidden*hidden*hidden/8+float64(20*len(b.families)))
		if b.asked = slices.Index(b.hidden, ask); b.asked >= 0 {
			p.asked, kept, cells = b, slices.Clone(b.factor.nodes), cells+3*size
			slices.Reverse(kept)
		}
	}
	best := n.eliminate(p.factors, kept, true)
	if best.work > 1e4 {
		if other := n.eliminate(p.factors, kept, false); other.work < best.work {
			best = other
		}
	}
	if cells, work = cells+best.cells, work+best.work; cells > MaxCells || work > maxWork {
		return nil, &TooLargeError{cells, work}
	}
	for _, f := range p.factors {
		if f.owner >= 0 {
			f.logs = n.Nodes[f.owner].LogTable()
		} else {
			f.logs = make([]float64, int(n.combinations(f.nodes)))
		}
	}
	p.Cells = best.cells
	p.compile(best.order, kept, observed)
	return p, nil
}

// families returns the nodes whose distributions matter. Those that are not
// ancestors of the question sum to 1, and those that no hidden node links to it are a constant.
func (n *Network) families(ask int, observed []bool, whole bool) (families []int) {
	relevant := n.Graph.Ancestors(ask)
	for node, is := range observed {
		if is {
			n.Graph.Mark(relevant, node)
		}
	}
	if !whole {
		children, linked, reached := n.Graph.Reversed(), make([]bool, len(relevant)), make([]bool, len(relevant))
		var reach func(node int)
		reach = func(node int) {
			if observed[node] || reached[node] {
				return
			}
			reached[node] = true
			for _, family := range append(children[node], node) {
				if linked[family] = relevant[family]; linked[family] {
					reach(family)
					for _, parent := range n.Graph[family] {
						reach(parent)
					}
				}
			}
		}
		reach(ask)
		relevant = linked
	}
	for node, is := range relevant {
		if is {
			families = append(families, node)
		}
	}
	return families
}

// An elimination is an order in which to sum out nodes, with its cost.
type elimination struct {
	order       []int
	cells, work float64
}

// eliminate orders the nodes greedily: by the least weight of new links
// between neighbours if byFill is set, and otherwise by the smallest table.
func (n *Network) eliminate(factors []*factor, kept []int, byFill bool) (e elimination) {
	neighbours := map[int][]int{}
	link := func(nodes []int) {
		for _, a := range nodes {
			own := neighbours[a]
			for _, b := range nodes {
				if at, found := slices.BinarySearch(own, b); !found && a != b {
					own = slices.Insert(own, at, b)
				}
			}
			neighbours[a] = own
		}
	}
	for _, f := range factors {
		link(f.nodes)
	}
	left := slices.DeleteFunc(slices.Sorted(maps.Keys(neighbours)), func(node int) bool { return slices.Contains(kept, node) })
	costs := make([]float64, len(n.Nodes)) // 0 is not known
	for len(left) > 0 && e.cells <= MaxCells {
		best := 0
		for i, node := range left {
			if costs[node] == 0 {
				costs[node] = n.cost(neighbours, node, byFill)
			}
			if costs[node] < costs[left[best]] {
				best = i
			}
		}
		node := left[best]
		around, size := neighbours[node], n.combinations(neighbours[node])
		left, e.order = slices.Delete(left, best, best+1), append(e.order, node)
		e.cells, e.work = e.cells+size, e.work+4*size*float64(n.Nodes[node].Levels)
		link(around)
		for _, a := range around {
			neighbours[a], costs[a] = dag.Toggle(nil, neighbours[a], node), 0
			for i := 0; i < len(neighbours[a]) && byFill && len(around) > 1; i++ {
				costs[neighbours[a][i]] = 0
			}
		}
	}
	e.cells += n.combinations(kept)
	return e
}

func (n *Network) cost(neighbours map[int][]int, node int, byFill bool) float64 {
	around := neighbours[node]
	size := n.combinations(around)
	if size > MaxCells {
		return 1e30 * math.Log(min(size, math.MaxFloat64))
	}
	if !byFill {
		return size
	}
	fill := (1 + size) / (2 * MaxCells) // the size breaks ties
	for i, a := range around {
		for _, b := range around[:i] {
			if _, linked := slices.BinarySearch(neighbours[a], b); !linked {
				fill += float64(n.Nodes[a].Levels * n.Nodes[b].Levels)
			}
		}
	}
	return fill
}
