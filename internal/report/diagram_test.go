package report

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/occam/occam"
)

func TestDiagramsGoDownwardsWithoutOverlaps(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	shapes := map[string]func(node int) []int{
		"tree":   func(node int) []int { return []int{(node - 1) / 2} },
		"star":   func(int) []int { return []int{0} },
		"apart":  func(int) []int { return nil },
		"random": func(node int) []int { return random.Perm(node)[:min(node, random.IntN(4))] },
	}
	for shape, parents := range shapes {
		for _, size := range []int{5, 40} {
			d := new(diagram)
			for node := range size {
				d.nodes = append(d.nodes, &spot{node: node, width: 36 + 60*random.Float64()})
				if node > 0 {
					for _, parent := range parents(node) {
						d.edges = append(d.edges, edge{from: parent, to: node})
					}
				}
			}
			width, height := d.arrange()
			spots := d.nodes
			for _, e := range d.edges {
				if spots = append(spots, e.route[1:len(e.route)-1]...); d.nodes[e.from].y >= d.nodes[e.to].y {
					t.Errorf("%s of %d: the edge from %d to %d does not go down", shape, size, e.from, e.to)
				}
			}
			for i, a := range spots {
				if a.x-a.width/2 < 0 || a.x+a.width/2 > width || a.y > height || width > 2*layerWidth {
					t.Errorf("%s of %d: %+v is outside %v by %v", shape, size, a, width, height)
				}
				for _, b := range spots[:i] {
					if a.y == b.y && math.Abs(a.x-b.x) < (a.width+b.width)/2+laneGap-1e-6 {
						t.Errorf("%s of %d: %+v overlaps %+v", shape, size, a, b)
					}
				}
			}
		}
	}
}

func TestADiagramDropsEdgesThatItCannotDraw(t *testing.T) {
	f := newFigure(occam.Plot{Nodes: []string{"a", "b"}, Layers: []occam.Layer{{Mark: occam.Arrows, X: []float64{0, 1, 1, 7, math.NaN()}, Y: []float64{1, 0, 1, 0, 0}}}})
	if svg := fmt.Sprint(f.Shapes); strings.Count(svg, "<path") != 2 || strings.Contains(svg, "NaN") {
		t.Errorf("the shapes are %s", svg)
	}
}
