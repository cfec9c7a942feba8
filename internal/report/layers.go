package report

import (
	"cmp"
	"math"
	"slices"
)

// A layout places a connected graph in layers, with every edge going down, after Sugiyama, Tagawa and Toda (1981).
type layout struct {
	layers [][]*spot
	width  float64
}

// A spot is a node, or the place where a long edge passes through a layer.
type spot struct {
	node         int // or −1
	layer        int
	x, y, width  float64
	above, below []*spot
}

// The room between the spots of a layer, and the most that its nodes may take.
const (
	nodeGap    = 16
	laneGap    = 11
	layerWidth = 800
)

// A link joins two spots, of which the first goes above.
type link struct{ from, to *spot }

// newLayout takes nodes in an order that all links go forward in. It returns the spots along each link.
func newLayout(nodes []*spot, links []link) (*layout, [][]*spot) {
	l := new(layout)
	l.assignLayers(nodes, links)
	routes := make([][]*spot, len(links))
	for i, link := range links {
		routes[i] = []*spot{link.from}
		for last := link.from; last != link.to; last = last.below[len(last.below)-1] {
			next := link.to
			if last.layer+1 < next.layer {
				next = &spot{node: -1, layer: last.layer + 1}
			}
			last.below, next.above, routes[i] = append(last.below, next), append(next.above, last), append(routes[i], next)
		}
	}
	l.order(nodes)
	l.position()
	return l, routes
}

// assignLayers keeps edges short, and moves down the nodes that a layer has no room for.
func (l *layout) assignLayers(nodes []*spot, links []link) {
	parents, children := map[*spot][]*spot{}, map[*spot][]*spot{}
	for _, link := range links {
		parents[link.to], children[link.from] = append(parents[link.to], link.from), append(children[link.from], link.to)
	}
	sink := func(s *spot) {
		for _, parent := range parents[s] {
			s.layer = max(s.layer, parent.layer+1)
		}
	}
	for _, s := range nodes {
		sink(s)
	}
	for _, s := range slices.Backward(nodes) {
		if len(children[s]) >= max(len(parents[s]), 1) {
			s.layer = slices.MinFunc(children[s], byLayer).layer - 1
		}
	}
	// Nodes with many children get their place first, since they would take those down with them.
	nodes = slices.SortedStableFunc(slices.Values(nodes), func(a, b *spot) int { return cmp.Or(byLayer(a, b), len(children[b])-len(children[a])) })
	taken, top := map[int]float64{}, nodes[0].layer
	for _, s := range nodes {
		s.layer -= top
		for sink(s); taken[s.layer]+s.width > layerWidth; s.layer++ {
		}
		taken[s.layer] += s.width + nodeGap
	}
	l.layers = make([][]*spot, slices.MaxFunc(nodes, byLayer).layer+1)
}

func byLayer(a, b *spot) int { return a.layer - b.layer }
func byX(a, b *spot) int     { return cmp.Compare(a.x, b.x) }

// order untangles the layers from several starts, and keeps the order with the fewest crossings.
// Meanwhile x is a spot's place in its layer.
func (l *layout) order(nodes []*spot) {
	const starts, sweeps = 8, 12
	var best [][]*spot
	fewest := math.MaxInt
	for start := range min(starts, len(nodes)) {
		l.layers = make([][]*spot, len(l.layers))
		l.explore(nodes[start*len(nodes)/min(starts, len(nodes))], map[*spot]bool{})
		for sweep := range sweeps {
			l.sweep(sweep%2 == 0)
			if count := l.crossings(); count < fewest {
				best, fewest = nil, count
				for _, layer := range l.layers {
					best = append(best, slices.Clone(layer))
				}
			}
		}
	}
	l.layers = best
}

// explore adds spots to their layers depth first, which leaves a tree almost untangled.
func (l *layout) explore(s *spot, seen map[*spot]bool) {
	if !seen[s] {
		seen[s], s.x, l.layers[s.layer] = true, float64(len(l.layers[s.layer])), append(l.layers[s.layer], s)
		for _, next := range slices.Concat(s.below, s.above) {
			l.explore(next, seen)
		}
	}
}

// sweep sorts each layer by the mean place of its neighbours in the last one, and then swaps the pairs that gain by it.
func (l *layout) sweep(down bool) {
	layers := slices.Clone(l.layers)
	if !down {
		slices.Reverse(layers)
	}
	for i, layer := range layers[1:] {
		for _, s := range layer {
			neighbours := s.below
			if s.x *= float64(len(layers[i])) / float64(len(layer)); down {
				neighbours = s.above
			}
			for k, other := range neighbours {
				s.x += (other.x - s.x) / float64(k+1)
			}
		}
		slices.SortStableFunc(layer, byX)
		for place, s := range layer {
			s.x = float64(place)
		}
	}
	for range 4 {
		for _, layer := range layers {
			for i := 1; i < len(layer); i++ {
				if a, b := layer[i-1], layer[i]; crossed(b.above, a.above)+crossed(b.below, a.below) < crossed(a.above, b.above)+crossed(a.below, b.below) {
					layer[i-1], layer[i], a.x, b.x = b, a, b.x, a.x
				}
			}
		}
	}
}

// crossed counts the crossings between the edges of a spot and those of one to its right.
func crossed(left, right []*spot) (count int) {
	for _, a := range left {
		for _, b := range right {
			if a.x > b.x {
				count++
			}
		}
	}
	return count
}

func (l *layout) crossings() (count int) {
	for _, layer := range l.layers {
		for i, right := range layer {
			for _, left := range layer[:i] {
				count += crossed(left.below, right.below)
			}
		}
	}
	return count
}

// position draws each spot towards its neighbours, layer after layer, and then measures the whole.
func (l *layout) position() {
	for _, layer := range l.layers {
		for _, s := range layer {
			s.x = 0
		}
	}
	for range 60 {
		for _, layer := range l.layers {
			settle(layer)
		}
	}
	left, right := math.Inf(1), math.Inf(-1)
	for _, s := range slices.Concat(l.layers...) {
		left, right = min(left, s.x-s.width/2), max(right, s.x+s.width/2)
	}
	for _, s := range slices.Concat(l.layers...) {
		s.x -= left
	}
	l.width = right - left
}

// settle minimises the squared slant of a layer's edges, keeping its order and
// its gaps. Less the room before each spot, that is an isotonic regression.
func settle(layer []*spot) {
	type pool struct {
		sum, weight float64
		first       int
	}
	var pools []pool
	before := make([]float64, len(layer))
	for i, s := range layer {
		if i > 0 {
			before[i] = before[i-1] + (layer[i-1].width+s.width)/2 + laneGap
			if s.node >= 0 && layer[i-1].node >= 0 {
				before[i] += nodeGap - laneGap
			}
		}
		p := pool{1e-3 * (s.x - before[i]), 1e-3, i}
		for _, other := range slices.Concat(s.above, s.below) {
			weight := 1.0
			if s.node < 0 && other.node < 0 {
				weight = 6 // a long edge should be straight
			}
			p.sum, p.weight = p.sum+weight*(other.x-before[i]), p.weight+weight
		}
		for len(pools) > 0 && pools[len(pools)-1].sum/pools[len(pools)-1].weight > p.sum/p.weight {
			last := pools[len(pools)-1]
			p, pools = pool{last.sum + p.sum, last.weight + p.weight, last.first}, pools[:len(pools)-1]
		}
		pools = append(pools, p)
	}
	for _, p := range pools {
		for i := p.first; i < len(layer); i++ {
			layer[i].x = p.sum/p.weight + before[i]
		}
	}
}
