package cluster

import (
	"context"
	"math"
	"slices"
)

// firstStarts are many while more clusters still pay off, and fewer where each is costly.
func (s *search) firstStarts(c *candidate) []start {
	lead, fewer := s.best(), s.relative(c.k-1, c.form)
	first := slices.IndexFunc(s.candidates, func(other *candidate) bool { return other.k == c.k })
	alive := func(other *candidate) bool {
		return c.k-2 <= other.k && other.k < c.k && other.score > lead.score-margin && s.occupied(other.parts) >= c.k-2
	}
	fresh, grown, reformed := 4, 4, 3
	switch {
	case c.k == 1:
		fresh = 1
	case fewer == nil && c.k == s.MinK:
		fresh = 16
	case lead.run != nil && fewer != nil && !slices.ContainsFunc(s.candidates, alive):
		// Two sizes in a row have lost in every form.
		starts := s.reformed(c, 1)
		if starts == nil {
			starts = append(s.fresh(c, 1), s.x.split(fewer, heaviest(fewer)[0]))
		}
		if s.Method == Variational && s.x.effort() < costlyCells {
			starts = append(starts, padded(fewer))
		}
		return starts
	case c.k > lead.k+2:
		fresh, grown = 1, 1
	case s.x.effort() >= costlyCells && s.candidates[first] != c: // the first form has searched for the rest
		fresh, grown, reformed = 1, 1, 2
	}
	return slices.Concat(s.fresh(c, fresh), s.grown(c, grown), s.reformed(c, reformed))
}

// relative returns the parts of the candidate that has k clusters and this
// form, or one that coincides with it, if there are any.
func (s *search) relative(k int, form Form) []part {
	for _, c := range s.candidates {
		if c.k == k && (c.form == form || k == 1 && form == Tied && c.form == Full) {
			return c.parts
		}
	}
	return nil
}

// fresh returns starts that owe nothing to other candidates.
func (s *search) fresh(c *candidate, count int) (starts []start) {
	for i := range count {
		whole := s.wholes[0]
		if c.form.dense() {
			whole = s.wholes[i%len(s.wholes)]
		}
		starts = append(starts, s.x.seeded(whole, c.k, 4))
	}
	return starts
}

// grown returns starts from the fit with one cluster fewer: so many splits, and a sprout.
func (s *search) grown(c *candidate, splits int) (starts []start) {
	parts := s.relative(c.k-1, c.form)
	if parts == nil {
		return nil
	}
	order := heaviest(parts)[:s.occupied(parts)]
	for i := range splits {
		starts = append(starts, s.x.split(parts, order[i%len(order)]))
	}
	if starts = append(starts, s.x.sprout(parts)); s.Method == Variational {
		starts = append(starts, padded(parts))
	}
	return starts
}

// worthwhileSplits returns starts from the fit with one cluster fewer, for each cluster
// whose own rows are about as well explained by two. That costs far less than trying them all.
func (s *search) worthwhileSplits(ctx context.Context, c *candidate) (starts []start) {
	parts := s.relative(c.k-1, c.form)
	for i, members := range s.x.members(parts) {
		if len(members) < 2*(s.x.d+2) {
			continue
		}
		one, two := &candidate{plan: c.plan, score: math.Inf(-1)}, &candidate{plan: c.plan, score: math.Inf(-1)}
		one.k, two.k = 1, 2
		local := search{Mixture: s.Mixture, candidates: []*candidate{one, two}, x: s.in.pack(members)}
		own := []part{parts[i]}
		if local.race(ctx, one, []start{given(own)}) != nil || local.race(ctx, two, []start{local.x.split(own, 0), local.x.sprout(own)}) != nil {
			return nil // ctx has ended, as the next race will find
		}
		if two.run != nil && two.score > one.score-margin && local.occupied(two.parts) == 2 {
			divided := slices.Concat(parts[:i], two.parts, parts[i+1:])
			divided[i].Weight *= parts[i].Weight
			divided[i+1].Weight *= parts[i].Weight
			starts = append(starts, given(divided))
		}
	}
	return starts
}

// reformed returns starts from the best few other forms with as many clusters.
func (s *search) reformed(c *candidate, count int) (starts []start) {
	for _, other := range s.ranked() {
		if other.k == c.k && other != c && other.run != nil && len(starts) < count && c.k > 1 {
			starts = append(starts, given(other.parts))
		}
	}
	return starts
}

// shrunk returns starts from the fit with one cluster more, without each of its smallest few.
func (s *search) shrunk(c *candidate, count int) (starts []start) {
	parts := s.relative(c.k+1, c.form)
	for _, i := range slices.Backward(heaviest(parts)) {
		if len(starts) < count && c.k > 1 {
			starts = append(starts, pruned(parts, i))
		}
	}
	return starts
}

// thinned returns a start from the fit with one cluster more, without the one that overlaps the others most, if any does much.
func (s *search) thinned(c *candidate) []start {
	parts, least, vaguest := s.relative(c.k+1, c.form), 0.8, -1
	if parts == nil {
		return nil
	}
	for i, m := range s.x.survey(parts) {
		if m.Certainty < least {
			least, vaguest = m.Certainty, i
		}
	}
	if vaguest < 0 {
		return nil
	}
	return []start{pruned(parts, vaguest)}
}
