package segment

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// conclude merges the best mixture's experts until they can be told apart or the
// evidence would fall, and describes them. Back takes coefficients out of the whitened columns.
func (s *search) conclude(ctx context.Context, back linalg.Matrix, shown *picture) (*findings, error) {
	best := s.best()
	if best == nil {
		return nil, s.failure()
	}
	found, first := new(findings), best
	if m := best.run.Fit; best.Occupied < m.k {
		// Without its empty experts it may be the best fit of that many.
		best = s.better(best, s.refit(ctx, m, m.occupied(), nil))
	}
	for {
		doubt, err := best.run.Fit.uncertainty()
		if err != nil {
			return nil, err
		}
		pairs, alike, err := doubt.pairs()
		if err != nil {
			return nil, err
		} else if found.Pairs == nil {
			found.Pairs = pairs
		}
		if unmerged := best; alike != nil {
			if best = s.better(best, s.refit(ctx, doubt.mixture, doubt.occupied(), alike)); best != unmerged {
				continue
			}
		}
		families := doubt.kin()
		if best.Laws = len(families); alike != nil {
			home := func(i int) string {
				return segmentName(slices.IndexFunc(families, func(family []int) bool { return slices.Contains(family, doubt.occupied()[alike[i]]) }))
			}
			if home(0) != home(1) {
				found.Warnings = append(found.Warnings, occam.Warn(alikeCode, "The coefficients of segments %s and %s cannot be told apart, but merging them lowers the evidence: "+
					"they may differ only in noise, or stand in for outliers or a curve.", home(0), home(1)))
			}
		}
		found.Models = s.scores(best)
		found.Warnings = append(s.doubts(first), found.Warnings...)
		found.Segments = doubt.describe(families, back, shown)
		for _, objective := range best.trace {
			shown.trace = append(shown.trace, objective+s.all.jacobian())
		}
		return found, ctx.Err()
	}
}

// pairs tests those of the occupied experts, and returns the places of the most alike if it cannot be told apart.
func (u *uncertainty) pairs() (pairs []pair, alike []int, err error) {
	held := u.occupied()
	parts, indexes := make([]part, len(held)), allPairs(len(held))
	for i, c := range held {
		if parts[i], err = partOf(u.lawOf(c)); err != nil {
			return nil, nil, err
		}
	}
	highest := math.Log(u.settings.Alpha / float64(len(indexes)))
	for _, at := range indexes {
		test := compare(&parts[at[0]], &parts[at[1]])
		if pairs = append(pairs, pair{segmentName(at[0]), segmentName(at[1]), test}); test.LogP > highest {
			highest, alike = test.LogP, at[:]
		}
	}
	return pairs, alike, nil
}

// better returns the smaller mixture unless that lowers the evidence, and lists it if it is the best of its size.
func (s *search) better(larger, smaller *attempt) *attempt {
	if !smaller.Converged {
		return larger
	}
	if i := smaller.K - s.tried[0].K; i >= 0 && (s.tried[i].Occupied == 0 || smaller.LogEvidence > s.tried[i].LogEvidence) {
		s.tried[i] = smaller
	}
	if smaller.LogEvidence < larger.LogEvidence {
		return larger
	}
	return smaller
}

// refit keeps just the held experts, and gives the rows of two of them, if any are named, to one.
func (s *search) refit(ctx context.Context, from *mixture, held, two []int) *attempt {
	m := s.all.newMixture(len(held) - len(two)/2)
	m.heavy = from.heavy
	for i, c := range held {
		if two != nil && i == two[1] {
			i = two[0]
		} else if two != nil && i > two[1] {
			i--
		}
		simd.Add(m.shares.Row(i), m.shares.Row(i), from.shares.Row(c))
	}
	if err := m.learn(ctx); err != nil {
		return &attempt{err: err}
	}
	run, err := em.Climb(ctx, s.loop, m)
	if err != nil {
		return &attempt{err: err}
	}
	return s.assess(ctx, run)
}

// failure says why no number of experts could be fitted.
func (s *search) failure() error {
	a := s.tried[0]
	if a.err == nil {
		return fmt.Errorf("the fit of %s did not converge; try a smaller --k, or another --seed", phrase.Count(a.K, "expert"))
	}
	return fmt.Errorf("%s cannot be fitted to %s, because %w; try a smaller --k", phrase.Count(a.K, "expert"), phrase.Count(len(s.all.y), "row"), a.err)
}

// doubts warn of the numbers of experts that might have won.
func (s *search) doubts(best *attempt) (warnings []occam.Warning) {
	var unfinished []string
	for _, a := range s.tried {
		if a.Occupied > 0 && !a.Converged && a.LogEvidence > best.LogEvidence-3 {
			unfinished = append(unfinished, modelName(a.K))
		}
	}
	if unfinished != nil {
		warnings = append(warnings, occam.Warn("not-converged", "%s did not converge, and might have won; the segments are those of %s, which did. Try another --seed.",
			phrase.And(unfinished), modelName(best.K)))
	}
	if m := s.all.settings; best.Laws == m.MaxK && m.MinK < m.MaxK && m.MaxK > 2 && m.MaxK < MaxExperts {
		warnings = append(warnings, occam.Warn("most-experts", "The best number of experts is the largest tried; more may do better, as with --k 1:%d.", min(2*m.MaxK, MaxExperts)))
	}
	return warnings
}

// scores lists what came of each number of experts, in the data's units.
func (s *search) scores(best *attempt) (scores []score) {
	for _, a := range s.tried {
		if a != best && a.run != nil && a.Occupied > 1 {
			if doubt, err := a.run.Fit.uncertainty(); err == nil {
				a.Laws = len(doubt.kin())
			}
		}
		own := a.score
		if a.Occupied > 0 {
			own.LogEvidence, own.LogLikelihood = a.LogEvidence+s.all.jacobian(), (a.LogLikelihood+s.all.jacobian())*indicator(!s.all.bayesian())
		}
		scores = append(scores, own)
	}
	return scores
}

// jacobian turns a log density of the standardised target into one in its units.
func (p *problem) jacobian() float64 {
	_, unit := p.targetScale()
	return -p.n * math.Log(unit)
}

// describe makes a segment of each family, in the columns as they were read, and says which the rows shown are in.
func (u *uncertainty) describe(families [][]int, back linalg.Matrix, shown *picture) (segments []piece) {
	forth, picked := u.spread.Times(back), em.Sample(len(u.y), shownRows, u.settings.Seed)
	column := func(v []float64) linalg.Matrix { return linalg.Matrix{Rows: len(v), Columns: 1, Data: v} }
	shares, features := linalg.New(len(families), len(picked)), u.features(shown.rows)
	for i, family := range families {
		own := u.sharesOf(family)
		segment := piece{law: u.lawOf(family...), Rows: simd.Sum(own), Odds: back.Times(column(u.oddsOf(family))).Data}
		segment.Beta, segment.Covariance = back.Times(column(segment.Beta)).Data, back.Times(segment.Covariance).Times(back.Transposed())
		means := make([]float64, u.size())
		for j := range means {
			means[j] = simd.Dot(own, u.x.Row(j)) / segment.Rows
		}
		segment.Means = forth.Times(column(means)).Data
		segment.Means[u.size()-1] = simd.Dot(own, u.y) / segment.Rows
		for at, row := range picked {
			shares.Row(i)[at] = own[row]
		}
		if len(families) > 1 && u.settings.Gate == Softmax {
			segment.Who = who(features, shares.Row(i))
		}
		segments = append(segments, segment)
	}
	for _, own := range rowsOf(shares.Transposed()) {
		shown.segments = append(shown.segments, slices.Index(own, simd.Max(own)))
	}
	return segments
}
