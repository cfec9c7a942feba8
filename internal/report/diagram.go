package report

import (
	"fmt"
	"html/template"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"

	"github.com/occam/occam"
)

// The measures of a diagram.
const (
	nodeHeight  = 24
	nodePadding = 7
	layerStep   = 66
	headLength  = 7
	partGap     = 28
)

// A diagram draws named nodes and the edges between them.
type diagram struct {
	nodes []*spot
	edges []edge
	svg   strings.Builder
}

type edge struct {
	from, to int
	head     bool
	tone     occam.Tone
	route    []*spot
}

func newDiagram(p occam.Plot) figure {
	d, letters := new(diagram), newTypesetter(0, 0)
	names := make([]string, len(p.Nodes))
	for i, name := range p.Nodes {
		names[i] = letters.fit(name, rowNameWidth)
		d.nodes = append(d.nodes, &spot{node: i, width: max(float64(letters.width(names[i]))+2*nodePadding, 1.5*nodeHeight)})
	}
	isNode := func(i float64) bool { return 0 <= i && i < float64(len(names)) }
	for _, layer := range p.Layers {
		for i := range min(len(layer.X), len(layer.Y)) {
			if isNode(layer.X[i]) && isNode(layer.Y[i]) {
				d.edges = append(d.edges, edge{from: int(layer.X[i]), to: int(layer.Y[i]), head: layer.Mark == occam.Arrows, tone: layer.Tone})
			}
		}
	}
	width, height := d.arrange()
	f := figure{Title: p.Title, Caption: p.Caption, Width: vg.Length(math.Ceil(width)), Height: vg.Length(height), FontSize: fontSize, Key: newKey(p.Layers), Wide: width > figureWidth}
	for _, e := range slices.Backward(d.edges) { // the first layer goes on top
		d.drawEdge(e)
	}
	for i, s := range d.nodes {
		fmt.Fprintf(&d.svg, `<rect x="%.1f" y="%.1f" width="%.1f" height="%d" rx="6" fill="#f5f6f8" stroke="#59636e"/>`+"\n", s.x-s.width/2, s.y-nodeHeight/2, s.width, nodeHeight)
		f.Labels = append(f.Labels, label{Text: names[i], Full: letters.full[names[i]], X: vg.Length(s.x), Y: vg.Length(s.y), Drop: 0.35 * fontSize, Anchor: "middle"})
	}
	f.Shapes = template.HTML(d.svg.String())
	return f
}

// parts returns the connected parts, the largest first, each with parents before children.
// An edge that would close a cycle is dropped.
func (d *diagram) parts() (parts [][]int) {
	part, place := make([]int, len(d.nodes)), make([]int, len(d.nodes))
	var order []int
	var visit func(node int)
	visit = func(node int) {
		if place[node] == 0 {
			place[node] = -1
			for _, e := range d.edges {
				if e.to == node {
					visit(e.from)
				}
			}
			order = append(order, node)
			place[node] = len(order)
		}
	}
	for node := range d.nodes {
		part[node] = node
		visit(node)
	}
	d.edges = slices.DeleteFunc(d.edges, func(e edge) bool { return place[e.from] >= place[e.to] })
	for _, e := range d.edges {
		kept, gone := part[e.from], part[e.to]
		for node := range part {
			if part[node] == gone {
				part[node] = kept
			}
		}
	}
	parts = make([][]int, len(d.nodes))
	for _, node := range order {
		parts[part[node]] = append(parts[part[node]], node)
	}
	slices.SortStableFunc(parts, func(a, b []int) int { return len(b) - len(a) })
	return slices.DeleteFunc(parts, func(nodes []int) bool { return nodes == nil })
}

// arrange lays out each part, and sets them in centred rows.
func (d *diagram) arrange() (width, height float64) {
	var layouts []*layout
	for _, part := range d.parts() {
		var nodes []*spot
		var links []link
		var own []*edge
		for _, node := range part {
			nodes = append(nodes, d.nodes[node])
		}
		for i, e := range d.edges {
			if slices.Contains(part, e.to) {
				links, own = append(links, link{d.nodes[e.from], d.nodes[e.to]}), append(own, &d.edges[i])
			}
		}
		l, routes := newLayout(nodes, links)
		for i, e := range own {
			e.route = routes[i]
		}
		layouts, width = append(layouts, l), max(width, l.width+2*figureMargin)
	}
	if width = max(width, figureWidth); len(d.nodes) > 20 {
		width = max(width, layerWidth)
	}
	for height = figureMargin; len(layouts) > 0; {
		count, taken, depth := 1, layouts[0].width, 0
		for ; count < len(layouts) && taken+partGap+layouts[count].width <= width-2*figureMargin; count++ {
			taken += partGap + layouts[count].width
		}
		left := (width - taken) / 2
		for _, l := range layouts[:count] {
			for _, s := range slices.Concat(l.layers...) {
				s.x, s.y = s.x+left, height+nodeHeight/2+float64(s.layer*layerStep)
			}
			left, depth = left+l.width+partGap, max(depth, len(l.layers)-1)
		}
		layouts, height = layouts[count:], height+float64(depth*layerStep+nodeHeight+partGap)
	}
	return width, height - partGap + figureMargin
}

// port returns where the edge to one of its neighbours meets a spot. They fan out along a node's side.
func (s *spot) port(neighbours []*spot, other *spot) float64 {
	place := slices.Index(slices.SortedStableFunc(slices.Values(neighbours), byX), other)
	step := min(12, max(s.width-12, 0)/float64(len(neighbours)))
	return s.x + step*(float64(place)-float64(len(neighbours)-1)/2)
}

// drawEdge goes straight down through each layer, and curves between them.
func (d *diagram) drawEdge(e edge) {
	var x, y float64
	d.svg.WriteString(`<path d="`)
	for i, to := range e.route[1:] {
		from, command := e.route[i], 'L'
		if i == 0 {
			command = 'M'
		}
		startX, startY := from.port(from.below, to), from.y+nodeHeight/2
		if x, y = to.port(to.above, from), to.y-nodeHeight/2; to.node >= 0 && e.head {
			y -= headLength
		}
		middle := (startY + y) / 2
		fmt.Fprintf(&d.svg, "%c%.1f %.1fC%.1f %.1f %.1f %.1f %.1f %.1f", command, startX, startY, startX, middle, x, middle, x, y)
	}
	colour := hex(e.tone)
	fmt.Fprintf(&d.svg, `" fill="none" stroke="%s" stroke-width="1.4"/>`+"\n", colour)
	if e.head {
		fmt.Fprintf(&d.svg, `<path d="M%.1f %.1fh7l-3.5 %dz" fill="%s"/>`+"\n", x-3.5, y, headLength, colour)
	}
}
