package forecast

import (
	"cmp"
	"fmt"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

const (
	mostFans = 12
	// mostDrawn bounds the steps of a fan, each of which takes five quantiles.
	mostDrawn = 400
	mostPast  = 2000
	// mostWide is how many series may each have the width of the page.
	mostWide = 3
)

// pastSteps is how much history leads into a series' fan.
func pastSteps(s *Series) int { return min(max(5*s.Horizon(), 3*int(s.Period()), 96), mostPast) }

func (f *Fit) plots(level float64) (plots []occam.Plot) {
	for _, s := range f.Series[:min(len(f.Series), mostFans)] {
		plots = append(plots, f.fan(s, level))
	}
	if s := f.Series[0]; len(f.Series) == 1 && len(s.misfit.correlations) > 0 {
		plots = append(plots, f.errorPlot(s, level), correlationPlot(s, level))
	}
	if len(f.Series) > mostFans {
		plots[mostFans-1].Caption += fmt.Sprintf(" Only the first %d series are drawn.", mostFans)
	}
	return plots
}

func (f *Fit) fan(s *Series, level float64) occam.Plot {
	m, spelling := f.settings, s.calendar.Spelling
	plot := occam.Plot{Title: "Forecast of " + m.Value, X: cmp.Or(m.Time, "row"), Y: m.Value, Dates: spelling.Dates(), Wide: len(f.Series) <= mostWide}
	if m.By != "" {
		plot.Title += ": " + s.Name
	}
	past := occam.Layer{Mark: occam.Line, Tone: occam.Muted, Name: "observed"}
	for i, v := range s.past {
		if !math.IsNaN(v) {
			past.Add(spelling.Local(s.calendar.Time(i-len(s.past))), v)
		}
	}
	spikes := occam.Layer{Mark: occam.Points, Tone: occam.Contrast, Name: "left out"}
	for _, step := range s.leaps.spikes {
		if i := len(s.past) + step; i >= 0 {
			spikes.Add(spelling.Local(s.calendar.Time(step)), s.past[i])
		}
	}
	inner := min(0.5, level/1.5)
	wide, narrow, centre := occam.Layer{Mark: occam.Band}, occam.Layer{Mark: occam.Band}, occam.Layer{Mark: occam.Line, Name: "forecast"}
	if n := len(past.X); n > 0 { // the fan opens from the last value
		x, y := past.X[n-1], past.Y[n-1]
		wide.AddBand(x, y, y)
		narrow.AddBand(x, y, y)
		centre.Add(x, y)
		plot.Layers = []occam.Layer{past}
	}
	for step := 1; step <= m.Horizon; step += (m.Horizon-1)/mostDrawn + 1 {
		x, p := spelling.Local(s.Time(step)), s.At(step)
		outside, inside := p.Interval(level), p.Interval(inner)
		wide.AddBand(x, outside.Lower, outside.Upper)
		narrow.AddBand(x, inside.Lower, inside.Upper)
		if s.mixture.Whole {
			centre.Add(x, p.Mean())
		} else {
			centre.Add(x, p.Quantile(0.5))
		}
	}
	plot.Layers = append(plot.Layers, wide, narrow, centre)
	if len(spikes.X) > 0 {
		plot.Layers = append(plot.Layers, spikes)
	}
	line := "median"
	if s.mixture.Whole {
		line = "mean"
	}
	plot.Caption = fmt.Sprintf("The %s, with the %s and %s intervals.", line, phrase.Percent(inner), phrase.Level(level))
	return plot
}

// normalLimits are dashed lines that hold a normal variable of this sd with some probability.
func normalLimits(level, sd float64) occam.Layer {
	reach := sd * math.Sqrt2 * math.Erfinv(level)
	return occam.Layer{Mark: occam.Guide, Tone: occam.Muted, Y: []float64{-reach, reach}}
}

func (f *Fit) errorPlot(s *Series, level float64) occam.Plot {
	dots, spelling := occam.Layer{Mark: occam.Points}, s.calendar.Spelling
	for i, step := range s.misfit.steps {
		dots.Add(spelling.Local(s.calendar.Time(step)), s.misfit.errors[i])
	}
	return occam.Plot{Title: "Each value predicted from those before", X: cmp.Or(f.settings.Time, "row"), Y: "error, in standard deviations", Dates: spelling.Dates(),
		Caption: "If the best model is right, these show no pattern, and about " + phrase.Level(level) + " lie between the dashed lines.",
		Layers:  []occam.Layer{dots, normalLimits(level, 1)}}
}

func correlationPlot(s *Series, level float64) occam.Plot {
	spikes := occam.Layer{Mark: occam.Line}
	for i, r := range s.misfit.correlations {
		for _, height := range []float64{0, r, 0} {
			spikes.Add(float64(i+1), height)
		}
	}
	return occam.Plot{Title: "Autocorrelation of those errors", X: "lag", Y: "correlation",
		Caption: "By chance alone, " + phrase.Level(level) + " stay between the dashed lines.",
		Layers:  []occam.Layer{spikes, normalLimits(level, 1/math.Sqrt(float64(s.Rows-1)))}}
}
