package marginal

import (
	"context"
	"math"
	"slices"
)

// priorShare of the draws from a guide still come from the prior. That bounds their weights, however poor the guide is.
const priorShare = 0.1

// guide returns a mixture that covers the posterior generously. It has the frames of the
// scout's last temperature, wider ones from earlier, and those of any smooth peaks, which
// tempering can pass by if they are narrow and stand out only late.
func (p *pilot) guide(ctx context.Context) (*proposal, error) {
	climbs, err := p.climb(ctx)
	if err != nil {
		return nil, err
	}
	peaks, _, _ := peaksOf(climbs) // the posterior need have none
	if peaks == nil && slices.ContainsFunc(climbs, p.onSpike) {
		return nil, errCollapsed
	}
	var guide mixture
	var total float64
	add := func(m mixture, weight, widening float64) {
		for _, f := range m {
			f.axes, f.inverse, f.logWeight = f.axes.Clone(), f.inverse.Clone(), f.logWeight+math.Log(weight)
			for axis := range f.centre {
				f.stretch(axis, widening)
			}
			guide, total = append(guide, f), total+math.Exp(f.logWeight)
		}
	}
	last := len(p.stages) - 1
	add(p.stages[last].proposal.mixture, 0.5, 1)
	add(p.stages[max(last-1, 0)].proposal.mixture, 0.2, 1)
	add(p.stages[last/2].proposal.mixture, 0.1, 1)
	add(peaks, 0.2, 1)
	// A peak that the scout missed has nothing else to cover its tails.
	add(peaks, 0.04, 5)
	add(peaks, 0.02, 40)
	for k := range guide {
		guide[k].logWeight -= math.Log(total)
	}
	return newProposal(guide), nil
}

// onSpike reports whether an ascent rose far above all particles without losing mass, as on a spike
// of infinite evidence. The likelihood must have risen too, or it is only the neck of a prior's funnel.
func (p *pilot) onSpike(a *ascent) bool {
	best, top := p.summits[len(p.summits)-1], particle{u: a.centre}
	a.space.evaluate(&top, nil, 1)
	return !a.converged && a.height > best.log(1)+10 && top.fit > best.fit+10 && a.logMass() > p.log-8
}

// logGuided returns the log density of the guided draws, given that of the prior.
func (s *space) logGuided(u []float64, logPrior float64) float64 {
	logGuide := s.guide.logDensity(s.shares, u, s.offset)
	if logGuide < logPrior {
		return logPrior + math.Log(priorShare+(1-priorShare)*math.Exp(logGuide-logPrior))
	}
	return logGuide + math.Log(priorShare*math.Exp(logPrior-logGuide)+1-priorShare)
}
