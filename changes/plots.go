package changes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

const (
	// mostDrawn is how many series are drawn: those likeliest to have changed.
	mostDrawn = 8
	// mostBins is how finely a series is drawn.
	mostBins = 600
)

func (f *Fit) plots(level float64) (plots []occam.Plot) {
	drawn := slices.SortedStableFunc(slices.Values(f.Series), func(a, b *Series) int { return cmp.Compare(a.None, b.None) })
	for _, s := range drawn[:min(len(drawn), mostDrawn)] {
		for _, plot := range []occam.Plot{f.seriesPlot(s, level), f.probabilityPlot(s)} {
			if plot.X, plot.Dates, plot.Wide = cmp.Or(f.settings.Time, "row"), f.spelling.Dates(), true; s.Name != "" {
				plot.Title += ": " + s.Name
			}
			plots = append(plots, plot)
		}
	}
	return plots
}

// binRows is the number of rows that are drawn as one.
func (s *Series) binRows() int { return max((len(s.Times)+mostBins-1)/mostBins, 1) }

func (f *Fit) seriesPlot(s *Series, level float64) occam.Plot {
	x := f.spelling.Local
	plot := occam.Plot{Title: "The series and its segments", Y: f.settings.Value,
		Caption: fmt.Sprintf("Each segment's mean, with its %s interval. Beneath is the probability of a change; the dashed line marks 1.", phrase.Level(level))}
	values := occam.Layer{Mark: occam.Points, Tone: occam.Muted}
	outliers := occam.Layer{Mark: occam.Points, Tone: occam.Contrast, Name: "outliers"}
	width := s.binRows()
	if width > 4 {
		values.Mark = occam.Line
		plot.Caption += fmt.Sprintf(" The grey line joins the least and the greatest of every %s.", phrase.Count(width, "row"))
	} else {
		width = 1
	}
	for from := 0; from < len(s.Values); from += width {
		bin := s.Values[from:min(from+width, len(s.Values))]
		low, high := from+slices.Index(bin, simd.Min(bin)), from+slices.Index(bin, simd.Max(bin))
		for _, row := range slices.Compact([]int{min(low, high), max(low, high)}) {
			values.Add(x(s.Times[row]), s.Values[row])
			if _, found := slices.BinarySearch(s.Outliers, s.Times[row]); found {
				outliers.Add(x(s.Times[row]), s.Values[row])
			}
		}
	}
	means, band := occam.Layer{Mark: occam.Line}, occam.Layer{Mark: occam.Band}
	for _, segment := range s.Segments {
		interval := segment.Interval(level)
		for _, time := range []float64{segment.Start, segment.End} {
			means.Add(x(time), segment.Mean)
			band.AddBand(x(time), interval.Lower, interval.Upper)
		}
	}
	// The probabilities go in a strip under the values.
	drawn := slices.Concat(values.Y, means.Y)
	low, high := simd.Min(drawn), simd.Max(drawn)
	height := cmp.Or(high/5-low/5, 1)
	strip := f.probabilityPlot(s).Layers
	for i := range strip {
		for j, p := range strip[i].Y {
			strip[i].Y[j] = low - height*(1.25-min(p, 1))
		}
	}
	if plot.Layers = append(strip, values, band, means); outliers.X != nil {
		plot.Layers = append(plot.Layers, outliers)
	}
	return plot
}

func (f *Fit) probabilityPlot(s *Series) occam.Plot {
	plot := occam.Plot{Title: "Probability of a change", Y: "probability", Caption: "The probability that a new segment starts at each row."}
	x, first, last := f.spelling.Local, s.Segments[0].Start, s.Segments[len(s.Segments)-1].End
	spikes := s.Changes
	if width := s.binRows(); s.Probabilities != nil {
		spikes = nil
		for from := 0; from < len(s.Times); from += width {
			bin := s.Probabilities[from:min(from+width, len(s.Times))]
			spikes = append(spikes, Change{s.Times[from+slices.Index(bin, simd.Max(bin))], simd.Sum(bin)})
		}
		if width > 1 {
			plot.Y, plot.Caption = "expected changes", fmt.Sprintf("The probability that a new segment starts at each row, added up over every %s.", phrase.Count(width, "row"))
		}
	}
	line := occam.Layer{Mark: occam.Line, Tone: occam.Group(2)}
	line.Add(x(first), 0)
	for _, spike := range slices.SortedFunc(slices.Values(spikes), func(a, b Change) int { return cmp.Compare(a.Time, b.Time) }) {
		for _, height := range []float64{0, spike.Probability, 0} {
			line.Add(x(spike.Time), height)
		}
	}
	line.Add(x(last), 0)
	plot.Layers = []occam.Layer{{Mark: occam.Guide, X: []float64{x(first), x(last)}, Y: []float64{1, 1}}, line}
	return plot
}
