package regress

import (
	"context"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

const (
	chainCount    = 16
	promisedError = 0.01
	// The chains' spread is itself uncertain by a fifth, so they aim well under the promise.
	wantedError = 0.007
	mostWork    = 3e11
)

// runChains has independent chains from scattered starts make longer and longer
// runs until they agree. The last two count, and those before are the burn-in.
func (p *problem) runChains(ctx context.Context, found *findings) ([]*chain, error) {
	chains, pairs := make([]*chain, chainCount), p.alikePairs()
	// With many terms a sweep is dear, and each term is tried amid more changes of the others.
	sweeps := max(16, min(64, 100_000/len(p.free)))
	for run, counted, spent := 1, 0, 0.0; ; run++ {
		var done atomic.Int64
		stage := fmt.Sprintf("sampling subsets, run %d", run)
		err := parallel.For(ctx, chainCount, func(_, i int) {
			if chains[i] == nil {
				chains[i] = newChain(p, pairs, i)
			}
			chains[i].run(ctx, sweeps, func() { occam.ReportProgress(ctx, stage, float64(done.Add(1))/float64(chainCount*sweeps)) })
		})
		if err != nil {
			return nil, err
		}
		work, jumps, tilt := 0.0, append(chains[0].jumps, jumpsBetween(chains)...), nextTilt(chains)
		for _, c := range chains {
			work, c.jumps = work+c.cursor.spent(), jumps
			c.setTilt(tilt)
		}
		if run == 1 {
			sweeps, spent = 4*sweeps, work
			continue
		}
		worst := found.estimateInclusion(p, chains, counted > 0)
		needed := 1.3*float64(counted+sweeps)*math.Pow(found.InclusionError/wantedError, 2) - float64(sweeps)
		affordable := float64(sweeps) * (mostWork - work) / (work - spent)
		switch exhausted := affordable < float64(sweeps); {
		case found.InclusionError < wantedError, exhausted && found.InclusionError < promisedError:
			return chains, nil
		case exhausted:
			return nil, fmt.Errorf("the search over subsets did not settle: the inclusion of %q is still uncertain by %.2g; "+
				"give fewer terms with --features or --keep, or use --prior ridge", p.Terms[worst].Name, found.InclusionError)
		}
		sweeps, counted, spent = max(sweeps, int(min(needed, affordable, 4*float64(sweeps)))), sweeps, work
	}
}

// sample explores the subsets by MCMC.
func (p *problem) sample(ctx context.Context) (*findings, error) {
	found := &findings{Search: MCMC, Inclusion: make([]float64, len(p.Terms))}
	chains, err := p.runChains(ctx, found)
	if err != nil {
		return nil, err
	}
	visited := tally(chains)
	found.Models = p.bestNear(ctx, visited, found.Inclusion)
	var recaptured bool
	if found.logTotal, recaptured = visited.logTotal(); !recaptured {
		found.Warnings = append(found.Warnings, occam.Warn("diffuse",
			"So many subsets fit about as well that no two chains met; the probabilities of single models are upper bounds. Inclusion probabilities are not affected."))
	}
	return found, p.averageVisits(ctx, found, visited)
}

// estimateInclusion pools the chains' last runs, or their last two, and returns the term that they disagree on most.
func (f *findings) estimateInclusion(p *problem, chains []*chain, twoRuns bool) (worst int) {
	f.InclusionError = 0
	in, all := make([]float64, len(chains)), make([]float64, len(chains))
	for _, t := range p.free {
		for i, c := range chains {
			if in[i], all[i] = c.last[t].in, c.last[t].all; twoRuns {
				in[i], all[i] = in[i]+c.earlier[t].in, all[i]+c.earlier[t].all
			}
		}
		// The error of a ratio of sums is that of the mean of these residuals.
		mean := simd.Sum(in) / simd.Sum(all)
		simd.AddScaled(in, in, all, -mean)
		sd := stat.StdDev(in, nil) / stat.Mean(all, nil)
		if f.Inclusion[t] = min(1, max(0, mean)); sd/math.Sqrt(chainCount) > f.InclusionError {
			f.InclusionError, worst = sd/math.Sqrt(chainCount), t
		}
	}
	return worst
}

// visits are the distinct subsets of free terms that the chains were seen in.
type visits struct {
	models []scored
	// counts are the weights of the visits by the first and the second half of the chains, and totals their sums.
	counts [][2]float64
	totals [2]float64
	// draws is the number of visits by either half.
	draws float64
}

func keyOf(terms []int) string {
	var key []byte
	for _, t := range terms {
		key = binary.AppendUvarint(key, uint64(t))
	}
	return string(key)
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

// averageSample takes the moments of the slopes from the sample of subsets.
func (p *problem) averageSample(ctx context.Context, found *findings) error {
	components, err := p.fitter.componentsOf(ctx, found.Sample, false)
	if err != nil {
		return err
	}
	var all pool
	for _, c := range components {
		all.parts = append(all.parts, c.moments(p.varianceScale()))
	}
	found.Average = all.total()
	return nil
}
