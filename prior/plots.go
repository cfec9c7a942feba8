package prior

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

const (
	plotSteps         = 80
	plottedParameters = 3
)

// Plots show the prior along each of the first parameters, in the old ones and then in the new.
// Without a change, the second view is in the logarithm or log-odds of a bounded parameter.
func (p *Prior) Plots(ctx context.Context) (plots []occam.Plot, err error) {
	m, axes, branches := p.change.model, p.axes, p.branches
	same, err := newChange(m, nil, p.change.density)
	if err != nil {
		return nil, err
	}
	windows := make([]Range, len(axes))
	for i, a := range axes {
		windows[i] = a.window()
	}
	for i, a := range axes[:min(len(axes), plottedParameters)] {
		old := p.plot(ctx, same, p.image.theta, i, windows[i])
		plots = append(plots, old)
		if branches != nil {
			plots = append(plots, p.plot(ctx, p.change, p.At, i, branches[i].within(windows, p.At[i])))
		} else if !a.endless() {
			plots = append(plots, a.unbounded(old))
		}
	}
	return slices.DeleteFunc(plots, func(plot occam.Plot) bool { return len(plot.Layers[0].X) < 2 }), ctx.Err()
}

// window returns the part of the axis that is worth showing.
func (a axis) window() Range {
	switch span := a.Upper - a.Lower; {
	case special.Finite(span):
		return Range{a.Lower + span/100, a.Upper - span/100}
	case special.Finite(a.Lower):
		return Range{a.Lower + (a.centre-a.Lower)/4, a.Lower + 3*(a.centre-a.Lower)}
	case special.Finite(a.Upper):
		return Range{a.Upper - 3*(a.Upper-a.centre), a.Upper - (a.Upper-a.centre)/4}
	}
	return Range{a.centre - 3*a.width, a.centre + 3*a.width}
}

// within returns the stretch around a point whose images lie in the old parameters' windows.
func (b branch) within(windows []Range, point float64) Range {
	r := Range{point, point}
	for k, place := range b.places {
		shown := math.Abs(place-point) < 10*(1+math.Abs(point))
		for i, window := range windows {
			shown = shown && window.holds(b.thetas[k][i])
		}
		if shown {
			r = Range{min(r.Lower, place), max(r.Upper, place)}
		}
	}
	return r
}

// plot draws the priors along one of a change's new parameters. Its layers are
// the Jeffreys prior, the other prior and the point.
func (p *Prior) plot(ctx context.Context, c *change, through []float64, i int, window Range) occam.Plot {
	name, point := c.newNames[i], slices.Clone(through)
	jeffreys, other := occam.Layer{Mark: occam.Line}, occam.Layer{Mark: occam.Line, Tone: occam.Contrast}
	for step := 0; step <= plotSteps && ctx.Err() == nil && window.Lower < window.Upper; step++ {
		// The steps are shorter at the ends, where priors are steep.
		point[i] = window.Lower + (window.Upper-window.Lower)*(1-math.Cos(math.Pi*float64(step)/plotSteps))/2
		im := c.at(point)
		info, err := c.newInformation(im)
		if height := math.Exp(info.logRoot - p.logNormaliser()); err == nil && special.Finite(height) {
			jeffreys.Add(point[i], height)
		}
		if height := im.other * math.Exp(im.logDet); err == nil && c.density != "" && special.Finite(height) {
			other.Add(point[i], height)
		}
	}
	plot := occam.Plot{Title: "The prior in " + name, X: name, Y: "density", Caption: "Blue is the Jeffreys prior"}
	if math.IsNaN(p.mass.log) {
		plot.Caption += ", as √det I without a normaliser"
	}
	if c.density != "" {
		plot.Caption += ", and orange is the other prior"
	}
	if plot.Caption += "."; len(point) > 1 {
		plot.Caption += fmt.Sprintf(" This is a slice at %s, not a marginal.",
			spellPoint(slices.Delete(slices.Clone(c.newNames), i, i+1), slices.Delete(point, i, i+1)))
	}
	marker := occam.Layer{Mark: occam.Guide, Tone: occam.Muted}
	if window.Lower <= through[i] && through[i] <= window.Upper {
		marker.X, plot.Caption = []float64{through[i]}, plot.Caption+" The upright dashed line marks the point."
	}
	plot.Layers = []occam.Layer{jeffreys, other, marker}
	if len(jeffreys.X) > 0 { // shows the zero, so that a flat prior looks flat
		plot.Layers = append(plot.Layers, occam.Layer{Mark: occam.Guide, Tone: occam.Muted, X: []float64{jeffreys.X[0], slices.Max(jeffreys.X)}, Y: []float64{0, 0}})
	}
	return plot
}

// unbounded redraws a plot along the axis's t.
func (a axis) unbounded(plot occam.Plot) occam.Plot {
	from, to := a.Name, fmt.Sprintf("(%s − %s)", spellEnd(a.Upper), a.Name)
	if a.Lower != 0 {
		from = fmt.Sprintf("(%s − %s)", a.Name, spellEnd(a.Lower))
	}
	switch {
	case !special.Finite(a.Lower):
		plot.X = "−log" + to
	case !special.Finite(a.Upper):
		plot.X = "log(" + strings.Trim(from, "()") + ")"
	default:
		plot.X = "log(" + from + "/" + to + ")"
	}
	plot.Title, plot.Layers = "The prior in "+plot.X, slices.Clone(plot.Layers)
	for k := range plot.Layers {
		layer := &plot.Layers[k]
		layer.X, layer.Y = slices.Clone(layer.X), slices.Clone(layer.Y)
		for i, theta := range layer.X {
			layer.X[i] = a.place(theta)
			if _, logSlope := a.at(layer.X[i]); i < len(layer.Y) {
				layer.Y[i] *= math.Exp(logSlope)
			}
		}
	}
	return plot
}
