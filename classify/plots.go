package classify

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// How much the plots show.
const (
	mostDrawnFeatures = 12
	mostCurves        = 8
	mostTiles         = 26
	curvePoints       = 160
)

func (f *Fit) plots() (plots []occam.Plot) {
	if len(f.classes) == 1 {
		return nil
	}
	if f.check != nil {
		plots = append(plots, f.confusionPlot(), f.calibrationPlot())
	}
	for _, i := range f.byEvidence() {
		if len(plots) >= 2+mostDrawnFeatures {
			break
		}
		switch t := f.naive.parts[i].term.(type) {
		case *levelTerm:
			plots = append(plots, f.levelsPlot(int(i), t))
		case *curve, *countTerm, kernelTerm:
			plots = append(plots, f.densityPlot(int(i)))
		}
	}
	return plots
}

// commonest returns where the greatest counts are, in their order.
func commonest(counts []float64, most int) []int32 {
	order := index.UpTo[int32](len(counts))
	slices.SortStableFunc(order, func(a, b int32) int { return cmp.Compare(counts[b], counts[a]) })
	return slices.Sorted(slices.Values(order[:min(most, len(order))]))
}

// only says that a plot leaves out the rarer ones of something.
func only(shown, all int, plural string) string {
	if shown == all {
		return ""
	}
	return fmt.Sprintf(" These are the %d commonest of %s %s.", shown, phrase.Whole(all), plural)
}

func (f *Fit) confusionPlot() occam.Plot {
	shown, t := commonest(f.stats.counts, mostTiles), f.check.tally(len(f.classes))
	names, tiles := index.Pick(f.classes, shown), occam.Layer{Mark: occam.Cells}
	for _, cell := range f.check.Confusion {
		row, hasRow := slices.BinarySearch(shown, cell.Truth)
		if column, hasColumn := slices.BinarySearch(shown, cell.Decision); hasRow && hasColumn {
			share := float64(cell.Rows) / t.rows[cell.Truth]
			if row != column {
				share = -share
			}
			tiles.AddCell(row, column, share, phrase.Whole(cell.Rows))
		}
	}
	return occam.Plot{Title: "Confusion matrix", X: "decision", Y: "truth", Rows: names, Columns: names, Layers: []occam.Layer{tiles},
		Caption: "The decisions on " + f.checkedRows() + ", shaded by their share of the true class." + only(len(shown), len(f.classes), "classes")}
}

func (f *Fit) calibrationPlot() occam.Plot {
	bars := []occam.Layer{{Mark: occam.Guide, Tone: occam.Muted, X: []float64{0, 1}, Y: []float64{0, 1}}}
	points := occam.Layer{Mark: occam.Points}
	for _, b := range f.check.Bins {
		x, share := b.Expected/b.Rows, family.Beta{A: b.Observed + 0.5, B: max(b.Rows-b.Observed, 0) + 0.5}
		y := b.Observed / b.Rows
		points.Add(x, y)
		bars = append(bars, occam.Layer{Mark: occam.Line, X: []float64{x, x}, Y: []float64{min(share.Quantile(0.025), y), max(share.Quantile(0.975), y)}})
	}
	plot := occam.Plot{Title: "Calibration", X: "probability of the decision", Y: "share that was right", Layers: append(bars, points),
		Caption: capital(f.checkedRows()) + " in bins of probability, with 95% intervals. Probabilities that can be trusted lie on the diagonal."}
	if len(f.classes) == 2 {
		plot.X, plot.Y = "probability of "+f.classes[1], "share that was "+f.classes[1]
	}
	return plot
}

func (f *Fit) featureCaption(i int) string {
	if f.Model == Naive && !f.Features[i].Used {
		return "The differences are no more than chance, so the model does not use this feature."
	}
	return "As naive Bayes fits it, alone."
}

func (f *Fit) levelsPlot(i int, t *levelTerm) occam.Plot {
	classes, levels := commonest(f.stats.counts, 12), commonest(sumOf(f.stats.features[i].Levels.byLevel(t.levelFinder)), 12)
	tiles := occam.Layer{Mark: occam.Cells}
	for row, class := range classes {
		for column, level := range levels {
			if logs := t.logs[level]; logs != nil {
				tiles.AddCell(row, column, math.Exp(logs[class]), fmt.Sprintf("%.0f%%", 100*math.Exp(logs[class])))
			}
		}
	}
	name := f.Features[i].Name
	return occam.Plot{Title: name + " in each class", X: name, Rows: index.Pick(f.classes, classes), Columns: index.Pick(t.Names, levels), Layers: []occam.Layer{tiles},
		Caption: f.featureCaption(i) + only(len(classes), len(f.classes), "classes") + only(len(levels), len(t.Names), "levels")}
}

func (f *Fit) densityPlot(i int) occam.Plot {
	feature, s, t := f.Features[i], f.stats.features[i].Numbers, f.naive.parts[i].term
	shown := commonest(f.stats.counts, mostCurves)
	plot := occam.Plot{Title: fmt.Sprintf("%s in each class (%s)", feature.Name, feature.Family), X: feature.Name, Y: "density",
		Dates: feature.Kind == table.Times, Caption: f.featureCaption(i) + only(len(shown), len(f.classes), "classes")}
	var x []float64
	if counts, ok := t.(*countTerm); ok {
		plot.Y = "probability"
		for value := int(s.Low); value < len(counts.logs); value++ {
			if counts.logs[value] != nil {
				x = append(x, float64(value))
			}
		}
	} else {
		x = s.span(shown)
	}
	densities := newScores(len(f.classes), len(x))
	t.addColumn(densities, table.NumberColumn("", x))
	if len(x) > 0 { // the vertical axis must start at 0
		plot.Layers = []occam.Layer{{Mark: occam.Line, Tone: occam.Muted, X: []float64{x[0], x[len(x)-1]}, Y: []float64{0, 0}}}
	}
	for tone, class := range shown {
		y := densities[class]
		simd.Exp(y, y)
		simd.Scale(y, y, unitOf(feature.Kind))
		plot.Layers = append(plot.Layers, occam.Layer{Mark: occam.Line, Tone: occam.Group(tone), Name: f.classes[class], X: x, Y: y})
		if len(x) <= 30 {
			plot.Layers = append(plot.Layers, occam.Layer{Mark: occam.Points, Tone: occam.Group(tone), X: x, Y: y})
		}
	}
	return plot
}

// span returns places across the bulk of these classes, closer together within each so that a narrow one shows.
func (s *numberStats) span(classes []int32) (x []float64) {
	margin := (s.High - s.Low) / 10
	least, most := s.Low-margin, s.High+margin
	if s.Low >= 0 {
		least = max(least, s.Low/2)
	}
	low, high := most, least
	lay := func(from, to float64, points int) {
		for i := range points {
			x = append(x, from+(to-from)*float64(i)/float64(points-1))
		}
	}
	mended := s.mended(0)
	withPooled(mended)
	for _, m := range index.Pick(mended, classes) {
		reach := 4 * math.Sqrt(m.Squares/m.N)
		from, to := max(m.Mean-reach, least), min(m.Mean+reach, most)
		lay(from, to, 25)
		low, high = min(low, from), max(high, to)
	}
	lay(low, high, curvePoints)
	slices.Sort(x)
	return x
}
