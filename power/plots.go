package power

import (
	"math"

	"github.com/occam/occam"
)

// A curve is drawn in so many steps, until the power is nearly full.
const (
	curveSteps = 100
	fullPower  = 0.995
)

func (p Plan) againstEffect() occam.Plot {
	low, high := p.effects()
	reach := min(high-low, 10)
	if full, err := p.LeastEffect(p.N, fullPower); err == nil {
		reach = full.Effect
	}
	reach = min(1.2*max(reach, math.Abs(p.Effect)), math.MaxFloat64)
	low, high = max(low, -reach), min(high, reach)
	line, curve := occam.Layer{Mark: occam.Line}, p.curve(p.N)
	for step := range curveSteps + 1 {
		share := float64(step) / curveSteps
		effect := min(max(low*(1-share)+high*share, low), high)
		line.Add(effect, curve(effect))
	}
	axis := "correlation"
	switch p.Design {
	case T, OneSample:
		axis = "effect, in standard deviations"
	case Proportions:
		axis = "change in share"
	}
	return p.plot("Power against the effect", axis, "With "+p.size(), line, p.Effect)
}

func (p Plan) againstSize() occam.Plot {
	high := max(2*p.N, 20)
	if full, err := p.SampleSize(p.Effect, fullPower); err == nil {
		high = max(min(full.N, 20*p.N), p.N+p.N/5, 10)
	}
	line, low, last := occam.Layer{Mark: occam.Line}, p.leastN(), int64(0)
	for step := range int64(curveSteps + 1) {
		if n := low + (min(high, maxN)-low)*step/curveSteps; n > last {
			line.Add(float64(n), p.curve(n)(p.Effect))
			last = n
		}
	}
	axis := "n"
	if p.Design == T || p.Design == Proportions {
		axis = "n in each group"
	}
	return p.plot("Power against the sample's size", axis, "For "+p.effect(), line, float64(p.N))
}

func (p Plan) plot(title, axis, given string, line occam.Layer, at float64) occam.Plot {
	return occam.Plot{Title: title, X: axis, Y: "power",
		Caption: given + ". The orange point is this plan, and the dashed lines are alpha and certainty.",
		Layers: []occam.Layer{{Mark: occam.Guide, Tone: occam.Muted, Y: []float64{p.Alpha, 1}}, line,
			{Mark: occam.Points, Tone: occam.Contrast, X: []float64{at}, Y: []float64{p.Power}}}}
}
