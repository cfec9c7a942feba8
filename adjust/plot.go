package adjust

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// mostPoints is about the most p-values that a plot draws, and linearRanks the most that it spaces evenly.
const (
	mostPoints  = 400
	linearRanks = 100
)

// Plot draws the sorted p-values against the line that the method holds them
// to at this alpha. It leaves out what is not a p-value, and of very many draws
// a few hundred, among them the two on either side of the last rejection.
func (m Method) Plot(p []float64, alpha float64) occam.Plot {
	sorted := slices.DeleteFunc(slices.Clone(p), func(v float64) bool { return !(0 <= v && v <= 1) })
	slices.Sort(sorted)
	return m.plotSorted(sorted, alpha)
}

func (m Method) plotSorted(sorted []float64, alpha float64) occam.Plot {
	r := m.rule(len(sorted))
	rejections := r.rejections(sorted, alpha)
	plot := occam.Plot{Title: "The p-values against the correction", X: "rank", Y: "log10 of the p-value",
		Caption: fmt.Sprintf("The p-values from smallest to largest, blue if rejected and grey if not. The dashed orange line is the %s threshold at alpha %v. %s",
			m.Name(), alpha, r.reading())}
	place := func(rank int) float64 { return float64(rank) }
	if len(sorted) > linearRanks {
		plot.X, place = "log10 of the rank", func(rank int) float64 { return math.Log10(float64(rank)) }
	}
	ranks := drawnRanks(len(sorted), rejections)
	if len(ranks) < len(sorted) {
		plot.Caption += fmt.Sprintf(" Of the %s, %d are drawn.", phrase.Whole(len(sorted)), len(ranks))
	}
	// A p-value of 0 has no logarithm, so it goes a little below all else.
	floor := math.Log10(alpha / r.scale)
	if first := slices.IndexFunc(sorted, func(v float64) bool { return v > 0 }); first >= 0 {
		floor = min(floor, log10(sorted[first]))
	}
	if len(sorted) > 0 && sorted[0] == 0 {
		plot.Caption += " Zeros are drawn at the bottom."
	}
	line := occam.Layer{Mark: occam.Guide, Tone: occam.Contrast}
	rejected, kept := occam.Layer{Mark: occam.Points}, occam.Layer{Mark: occam.Points, Tone: occam.Muted}
	for _, rank := range ranks {
		points := &kept
		if rank <= rejections {
			points = &rejected
		}
		points.Add(place(rank), max(floor-1, log10(sorted[rank-1])))
		line.Add(place(rank), math.Log10(alpha/r.factor(rank)))
	}
	if len(ranks) == 1 {
		line.X = nil // level, across the plot
	}
	plot.Layers = []occam.Layer{kept, rejected, line}
	return plot
}

// log10 is right for subnormal numbers too.
func log10(p float64) float64 { return math.Log2(p) * (math.Ln2 / math.Ln10) }

// rejections counts those of the sorted p-values whose adjusted value is at most alpha.
func (r rule) rejections(sorted []float64, alpha float64) (count int) {
	for i, p := range sorted {
		if r.factor(i+1)*p <= alpha {
			count = i + 1
		} else if !r.stepsUp {
			break
		}
	}
	return count
}

func (r rule) reading() string {
	switch {
	case r.stepsUp:
		return "All are rejected up to the last that lies on or under it."
	case r.subtracts:
		return "They are rejected until one lies above it."
	}
	return "Those on or under it are rejected."
}

// drawnRanks returns all ranks of a few tests, and of many a geometric series.
func drawnRanks(tests, rejections int) []int {
	growth := 1.0
	if tests > mostPoints {
		growth = math.Pow(float64(tests), 1.0/mostPoints)
	}
	ranks := []int{rejections, rejections + 1, tests}
	for rank := 1; rank < tests; rank = max(rank+1, int(math.Round(float64(rank)*growth))) {
		ranks = append(ranks, rank)
	}
	slices.Sort(ranks)
	return slices.DeleteFunc(slices.Compact(ranks), func(rank int) bool { return rank < 1 || rank > tests })
}

// leastForHistogram p-values give each of the histogram's bins a few.
const leastForHistogram = 100

// histogram draws the outline of the sorted p-values' density.
func histogram(sorted []float64) occam.Plot {
	const bins = 20
	outline, start := occam.Layer{Mark: occam.Line}, 0
	outline.Add(0, 0)
	for bin := 1.0; bin <= bins; bin++ {
		end := len(sorted)
		if bin < bins {
			end, _ = slices.BinarySearch(sorted, bin/bins)
		}
		outline.Add((bin-1)/bins, float64(end-start))
		outline.Add(bin/bins, float64(end-start))
		start = end
	}
	outline.Add(1, 0)
	return occam.Plot{Title: "Are the p-values well behaved?", X: "p-value", Y: "tests",
		Caption: "With no real effects the histogram is level with the dashed line, and real ones add a peak near 0. " +
			"A hump elsewhere means that the tests are discrete, conservative or wrongly specified.",
		Layers: []occam.Layer{{Mark: occam.Guide, Tone: occam.Muted, Y: []float64{float64(len(sorted)) / bins}}, outline}}
}
