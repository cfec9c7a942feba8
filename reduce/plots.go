package reduce

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
)

func (f *Fit) plots() []occam.Plot {
	plots := []occam.Plot{f.screePlot()}
	if len(f.Models) > 1 {
		plots = append(plots, f.evidencePlot())
	}
	if len(f.Components) > 0 {
		plots = append(plots, f.loadingsPlot())
	}
	return plots
}

func (f *Fit) screePlot() occam.Plot {
	line := occam.Layer{Mark: occam.Line, Tone: occam.Muted}
	kept, rest := occam.Layer{Name: "kept"}, occam.Layer{Tone: occam.Muted, Name: "noise"}
	for i, share := range f.found.Scree {
		if line.Add(float64(i+1), share); i < len(f.Components) {
			kept.Add(float64(i+1), share)
		} else {
			rest.Add(float64(i+1), share)
		}
	}
	matrix := "correlations"
	if f.stats.settings.raw() {
		matrix = "covariances"
	}
	layers := slices.DeleteFunc([]occam.Layer{line, rest, kept}, func(l occam.Layer) bool { return l.X == nil })
	return occam.Plot{Title: "Scree", Caption: "The largest eigenvalues of the " + matrix + ", as shares of their sum.", X: "dimension", Y: "share of variance", Layers: layers}
}

func (f *Fit) evidencePlot() occam.Plot {
	const reach = 10
	best := f.found.Candidates[0]
	line, top := occam.Layer{Mark: occam.Line}, occam.Layer{Tone: occam.Contrast, X: []float64{float64(best.K)}, Y: []float64{0}}
	for _, c := range slices.SortedFunc(slices.Values(f.found.Candidates), func(a, b candidate) int { return cmp.Compare(a.K, b.K) }) {
		if best.K-reach <= c.K && c.K <= best.K+reach {
			line.Add(float64(c.K), c.logEvidence()-best.logEvidence())
		}
	}
	return occam.Plot{Title: "Evidence", Caption: "The log evidence for each number of dimensions, less that of the best.", X: "k", Y: "log evidence",
		Layers: []occam.Layer{line, {X: line.X, Y: line.Y}, top}}
}

// loadingsPlot shows the columns with the largest loadings, grouped by the dimension on which they have them.
func (f *Fit) loadingsPlot() occam.Plot {
	const mostColumns, mostDimensions = 40, 12
	shown := f.Components[:min(len(f.Components), mostDimensions)]
	home, size := make([]int, len(f.Columns)), make([]float64, len(f.Columns))
	for i, c := range shown {
		for j, v := range c.Loadings {
			if math.Abs(v) > size[j] {
				home[j], size[j] = i, math.Abs(v)
			}
		}
	}
	order := index.UpTo[int](len(f.Columns))
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(size[b], size[a]) })
	order, full := order[:min(len(order), mostColumns)], 1.0
	if f.Uniqueness == nil { // the elements of a long unit vector are all small
		full = max(size[order[0]], 1e-9)
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(home[a], home[b]) })

	plot, cells := occam.Plot{Title: "Loadings", Caption: "Columns are grouped by the dimension on which they load most."}, occam.Layer{Mark: occam.Cells}
	if len(order) < len(f.Columns) || len(shown) < len(f.Components) {
		plot.Caption += fmt.Sprintf(" These are the %d that load most on the first %d.", len(order), len(shown))
	}
	for _, c := range shown {
		plot.Columns = append(plot.Columns, c.Name)
	}
	for row, j := range order {
		plot.Rows = append(plot.Rows, f.Columns[j])
		for i, c := range shown {
			cells.AddCell(row, i, c.Loadings[j]/full, fmt.Sprintf("%.2f", math.Round(100*c.Loadings[j])/100+0))
		}
	}
	plot.Layers = []occam.Layer{cells}
	return plot
}
