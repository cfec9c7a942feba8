package regress

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/special"
)

// visits are the distinct subsets of free terms that the chains were seen in.
type visits struct {
	models []scored
	// counts are the weights of the visits by the first and the second half of the chains, and totals their sums.
	counts [][2]float64
	totals [2]float64
	// draws is the number of visits by either half.
	draws float64
}

func tally(chains []*chain) *visits {
	v, index := &visits{draws: float64(len(chains) / 2 * len(chains[0].visits))}, map[string]int{}
	for c, chain := range chains {
		half := 2 * c / len(chains)
		for _, seen := range chain.visits {
			model := seen.scored
			key := keyOf(model.Terms)
			if _, known := index[key]; !known {
				index[key], v.models, v.counts = len(v.models), append(v.models, model), append(v.counts, [2]float64{})
			}
			v.counts[index[key]][half] += seen.weight
			v.totals[half] += seen.weight
		}
	}
	return v
}

// logTotal estimates the posterior's normaliser by capture and recapture: the
// known mass of the subsets that half the chains saw, over the share of the other half's time spent in them.
func (v *visits) logTotal() (logTotal float64, recaptured bool) {
	var logs []float64
	var share float64
	for i, counts := range v.counts {
		for half, count := range counts {
			if count > 0 {
				logs, share = append(logs, v.models[i].logPosterior), share+counts[1-half]/v.totals[1-half]
			}
		}
	}
	return special.LogSumExp(logs) - math.Log(max(share, 1/v.draws)), share > 0
}

// bestNear returns the most probable subsets. Chains may never visit them, so it
// climbs from the best visited and the median subset until no leader has a better neighbour.
func (p *problem) bestNear(ctx context.Context, visited *visits, inclusion []float64) []scored {
	best, s := newLeaders(p.settings.Top), newState(p)
	offered, expanded := map[string]bool{}, map[string]bool{}
	offer := func(terms []int, logPosterior float64) {
		if key := keyOf(terms); !offered[key] {
			offered[key] = true
			best.offer(scored{Terms: terms, logPosterior: logPosterior})
		}
	}
	s.set(slices.DeleteFunc(slices.Clone(p.free), func(t int) bool { return inclusion[t] <= 0.5 }))
	offer(s.freeTerms(), s.logPosterior)
	for _, model := range visited.models {
		if model.logPosterior >= best.bar {
			offer(model.Terms, model.logPosterior)
		}
	}
	for ctx.Err() == nil {
		pending := slices.DeleteFunc(slices.Clone(best.sorted()), func(m scored) bool { return expanded[keyOf(m.Terms)] })
		if len(pending) == 0 {
			break
		}
		for _, model := range pending[:(len(pending)+7)/8] {
			expanded[keyOf(model.Terms)] = true
			s.set(model.Terms)
			for _, t := range p.free {
				if logPosterior := s.after(t); logPosterior >= best.bar {
					s.in[t] = !s.in[t]
					offer(s.freeTerms(), logPosterior)
					s.in[t] = !s.in[t]
				}
			}
		}
	}
	for i, model := range best.list {
		best.list[i].Terms = p.subset(model.Terms)
	}
	return best.list
}

// averageVisits thins the visits to the sample that stands for the posterior, and finds its moments.
func (p *problem) averageVisits(ctx context.Context, found *findings, visited *visits) error {
	weights, slopes := make([]float64, len(visited.counts)), 0.0
	for i, counts := range visited.counts {
		weights[i] = (counts[0] + counts[1]) / (visited.totals[0] + visited.totals[1])
		slopes += weights[i] * float64(len(p.ColumnsOf(p.subset(visited.models[i].Terms))))
	}
	drawEvenly(weights, 0, 1, sampleSize(int(slopes)), func(i int, weight float64) {
		found.Sample = append(found.Sample, weighted{p.subset(visited.models[i].Terms), weight})
	})
	return p.averageSample(ctx, found)
}
