package em

import "github.com/occam/occam"

// TracePlot draws the trace of a mixture's run, whose objective is a bound if it is variational.
func TracePlot(trace []float64, variational bool) occam.Plot {
	line, objective := occam.Layer{Mark: occam.Line}, "log likelihood"
	for step, value := range trace {
		line.Add(float64(step+1), value)
	}
	if variational {
		objective = "bound"
	}
	return occam.Plot{Title: "The climb of the best mixture", X: "step", Y: objective, Layers: []occam.Layer{line},
		Caption: "It never falls, and ends level. The climb may have started from another mixture, or from a fit to a sample."}
}
