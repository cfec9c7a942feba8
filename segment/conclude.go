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
	found := &findings{Warnings: s.doubts(best)}
	if m := best.run.Fit; best.Occupied < m.k {
		// Without its empty experts it may be the best fit of that many.
		best = s.better(best, s.refit(ctx, m, m.occupied(), nil))
	}
	var parts []part
	for first := true; ; first = false {
		held := best.run.Fit.occupied()
		var err error
		if parts, err = best.run.Fit.parts(held); err != nil {
			return nil, err
		}
		pairs, alike := pairsOfExperts(parts, s.all.settings.Alpha)
		if first {
			found.Pairs = pairs
		}
		if alike == nil {
			break
		}
		unmerged := best
		if best = s.better(best, s.refit(ctx, best.run.Fit, held, alike)); best == unmerged {
			found.Warnings = append(found.Warnings, occam.Warn(alikeCode, "The coefficients of segments %s and %s cannot be told apart, but merging them lowers the evidence: "+
				"they may differ only in noise, or stand in for outliers or a curve.", segmentName(alike[0]), segmentName(alike[1])))
			break
		}
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	s.report(found, best, parts, back, shown)
	found.Warnings, shown.wild = append(found.Warnings, shifted(parts, found.Segments)...), best.run.Fit.wild()
	return found, nil
}

// pairsOfExperts tests every pair, and returns the most alike if it cannot be told apart.
func pairsOfExperts(parts []part, alpha float64) (pairs []pair, alike []int) {
	indexes := allPairs(len(parts))
	highest := math.Log(alpha / float64(len(indexes)))
	for _, at := range indexes {
		a, b := parts[at[0]], parts[at[1]]
		test := compare(&a, &b)
		if pairs = append(pairs, pair{segmentName(at[0]), segmentName(at[1]), test}); test.LogP > highest {
			highest, alike = test.LogP, at[:]
		}
	}
	return pairs, alike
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
	if m := s.all.settings; len(best.run.Fit.occupied()) == m.MaxK && m.MinK < m.MaxK && m.MaxK > 2 && m.MaxK < MaxExperts {
		warnings = append(warnings, occam.Warn("most-experts", "The best number of experts is the largest tried; more may do better, as with --k 1:%d.", min(2*m.MaxK, MaxExperts)))
	}
	return warnings
}

// report fills in the findings, in the columns as they were read.
func (s *search) report(found *findings, best *attempt, parts []part, back linalg.Matrix, shown *picture) {
	m := best.run.Fit
	_, unit := m.targetScale()
	jacobian := -m.n * math.Log(unit)
	for _, a := range s.tried {
		if a.Occupied > 0 {
			a.LogEvidence, a.LogLikelihood = a.LogEvidence+jacobian, (a.LogLikelihood+jacobian)*indicator(!m.bayesian())
		}
		found.Models = append(found.Models, a.score)
	}
	held, forth := m.occupied(), m.spread.Times(back)
	column := func(v []float64) linalg.Matrix { return linalg.Matrix{Rows: len(v), Columns: 1, Data: v} }
	odds, picked := m.gate.logOdds(), em.Sample(len(m.y), shownRows, m.settings.Seed)
	shares, features := linalg.New(len(held), len(picked)), m.features(shown.rows)
	for i, c := range held {
		segment := piece{law: parts[i].law, Rows: m.weight(c), Odds: back.Times(column(odds.Row(c))).Data}
		segment.Beta, segment.Covariance = back.Times(column(segment.Beta)).Data, back.Times(segment.Covariance).Times(back.Transposed())
		means := make([]float64, m.size())
		for j := range means {
			means[j] = simd.Dot(m.shares.Row(c), m.x.Row(j)) / segment.Rows
		}
		segment.Means = forth.Times(column(means)).Data
		segment.Means[m.size()-1] = simd.Dot(m.shares.Row(c), m.y) / segment.Rows
		for at, row := range picked {
			shares.Row(i)[at] = m.shares.At(c, int(row))
		}
		if len(held) > 1 && m.settings.Gate == Softmax {
			segment.Who = who(features, shares.Row(i))
		}
		found.Segments = append(found.Segments, segment)
	}
	for _, own := range rowsOf(shares.Transposed()) {
		shown.segments = append(shown.segments, slices.Index(own, simd.Max(own)))
	}
	for _, objective := range best.trace {
		shown.trace = append(shown.trace, objective+jacobian)
	}
}
