package marginal

import (
	"context"
	"math"

	"github.com/occam/occam/internal/special"
)

// priorShare of the draws from a guide still come from the prior. That bounds their weights, however poor the guide is.
const priorShare = 0.1

// guide returns a mixture that covers the posterior generously. It has the frames of the
// scout's last temperature, wider ones from earlier, and those of any smooth peaks, which
// tempering can pass by if they are narrow and stand out only late.
func (p *pilot) guide(ctx context.Context) (guide mixture, err error) {
	peaks, _, _ := climbFrom(ctx, p.model, p.summits, p.widths) // the posterior need have none
	last, total := len(p.stages)-1, 0.0
	for _, part := range []struct {
		mixture
		weight float64
	}{{p.stages[last].mixture, 0.5}, {peaks, 0.2}, {p.stages[max(last-1, 0)].mixture, 0.2}, {p.stages[last/2].mixture, 0.1}} {
		for _, f := range part.mixture {
			f.logWeight += math.Log(part.weight)
			guide, total = append(guide, f), total+math.Exp(f.logWeight)
		}
	}
	for k := range guide {
		guide[k].logWeight -= math.Log(total)
	}
	return guide, ctx.Err()
}

// logGuided returns the log density of the guided draws, given that of the prior.
func (s *space) logGuided(u []float64, logPrior float64) float64 {
	df, d := degrees(len(u)), float64(len(u))
	logGuide := s.guide.logParts(s.parts, u, s.offset) + special.LogGamma((df+d)/2) - special.LogGamma(df/2) - d/2*math.Log(df*math.Pi)
	return special.LogSumExp([]float64{math.Log(priorShare) + logPrior, math.Log(1-priorShare) + logGuide})
}
