package regress

import (
	"context"
	"fmt"
	"math"
	"sync/atomic"

	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

const (
	chainCount    = 16
	promisedError = 0.01
	// The chains' spread is itself uncertain by a fifth, so they aim well under the promise while that is cheap.
	wantedError, wantedErrorIfDear = 0.007, 0.009
	dearWork, mostWork             = 5e9, 3e11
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
		worst := found.estimateInclusion(p, chains, counted > 0)
		work, jumps, tilt, periods := 0.0, append(chains[0].jumps, jumpsBetween(chains)...), nextTilt(chains), p.periods(found.Inclusion)
		for _, c := range chains {
			work, c.jumps, c.periods = work+c.cursor.spent(), jumps, periods
			c.setTilt(tilt)
		}
		if run == 1 {
			sweeps, spent = 4*sweeps, work
			continue
		}
		wanted := wantedError
		if work > dearWork {
			wanted = wantedErrorIfDear
		}
		needed := 1.3*float64(counted+sweeps)*math.Pow(found.InclusionError/wanted, 2) - float64(sweeps)
		affordable := float64(sweeps) * (mostWork - work) / (work - spent)
		switch exhausted := affordable < float64(sweeps); {
		case found.InclusionError < wanted, exhausted && found.InclusionError < promisedError:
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
