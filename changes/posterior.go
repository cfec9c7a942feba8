package changes

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
)

// A posterior is the mixture of the parts that have weight.
type posterior struct {
	parts  []*part
	shares []float64
	counts []tally // of each part
	// probabilities are of a change before each row.
	probabilities []float64
	changes       tally
}

// leftOut is the share of the weight, of the lightest parts, that is not mixed in.
const leftOut = 5e-4

// mix filters the heaviest parts in both directions.
func (s *search) mix(ctx context.Context, parts []*part, rows int) (*posterior, error) {
	shares := make([]float64, len(parts))
	for i, p := range parts {
		shares[i] = p.logWeight
	}
	roughTotal := toShares(shares, shares)
	for light := shares[len(parts)-1]; light <= leftOut; light += shares[len(parts)-1] {
		parts = parts[:len(parts)-1]
	}
	slices.SortStableFunc(parts, func(a, b *part) int { return a.position - b.position }) // so that a model is tabulated once
	post := &posterior{parts: parts, probabilities: make([]float64, rows)}
	next, total := 0, math.Inf(-1)
	err := parallel.Ordered(ctx, func(worker int) (parallel.Work, error) {
		if next == len(parts) {
			return nil, nil
		}
		p := parts[next]
		next++
		return func() (func() error, error) {
			forward, err := smooth(ctx, s.scorer(worker, p, s.mesh), p.rate.logOdds(), grainFor(rows, p.changed*math.Exp(p.logWeight-roughTotal)))
			if err != nil {
				return nil, err
			}
			p.weigh(forward)
			p.starts = p.view.starts(forward.bounds())
			return func() error {
				shares := []float64{total, p.logWeight}
				total = toShares(shares, shares)
				simd.Scale(post.probabilities, post.probabilities, shares[0])
				for i := 1; i < forward.n; i++ {
					if width := forward.width(i); width > 0 {
						// It stands for a block of rows, and for any outliers just before, which could be in either segment.
						rows := post.probabilities[p.view.row(i-width/2-1)+1 : p.view.row(i-width/2+width-1)+1]
						simd.Affine(rows, rows, 0, 1, shares[1]*forward.probability(i)/float64(len(rows)))
					}
				}
				post.counts = append(post.counts, forward.changes())
				occam.ReportProgress(ctx, "summing over changes", float64(len(post.counts))/float64(len(parts)))
				return nil
			}, nil
		}, nil
	})
	if err != nil {
		return nil, err
	}
	for i, p := range parts {
		post.shares = append(post.shares, math.Exp(p.logWeight-total))
		post.changes.add(post.counts[i], post.shares[i])
	}
	post.changes.normalise()
	return post, nil
}

// grainFor spends less on a part that holds little of the probability of a change, since its error counts for less.
func grainFor(rows int, share float64) int {
	if rows <= mostUnpooled && share > 0.02 {
		return rows
	}
	return max(int(fineGrain*math.Cbrt(share)+0.5), roughGrain)
}

// smooth runs a filter backward and then forward, and returns the latter.
func smooth(ctx context.Context, s *scorer, logOdds float64, grain int) (*filter, error) {
	backward := &filter{scorer: s, logOdds: logOdds, grain: grain, backward: true}
	if err := backward.run(ctx); err != nil {
		return nil, err
	}
	forward := &filter{scorer: s, logOdds: logOdds, grain: grain, beyond: backward.totals}
	return forward, forward.run(ctx)
}

// likeliest returns the most probable part, given the number of changes.
func (p *posterior) likeliest(changes int) *part {
	best := 0
	for i := range p.parts {
		if p.shares[i]*p.counts[i].of(changes) > p.shares[best]*p.counts[best].of(changes) {
			best = i
		}
	}
	return p.parts[best]
}

// ranking ranks the groups of the parts.
func (p *posterior) ranking(of occam.Data) (occam.Ranking, error) {
	var groups []*group
	var evidences []occam.Evidence
	var priors []float64
	for _, part := range p.parts {
		i := slices.Index(groups, part.group)
		if i < 0 {
			method := occam.Variational // a lower bound, for its rounding or its choice of outliers
			if part.group.discrete && part.view == part.group.whole {
				method = occam.Exact
			}
			i, groups, priors = len(groups), append(groups, part.group), append(priors, part.group.weight)
			evidences = append(evidences, occam.Evidence{Model: part.group.name, Log: math.Inf(-1), Method: method, Of: of})
		}
		logs := []float64{evidences[i].Log, part.logWeight - math.Log(part.group.weight)}
		evidences[i].Log = toShares(logs, logs)
	}
	return occam.CompareWithPriors(evidences, priors)
}
