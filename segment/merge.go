package segment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/parallel"
)

// A pool is groups that are fitted as one.
type pool struct {
	part
	groups []int
	rows   float64
	// moments are those of a linear pool's columns and target.
	moments *family.Moments
	// fitted counts the rows of a logistic pool's last full fit.
	fitted float64
}

// logPAgainst tests two pools. Among many small groups some show almost no noise by
// luck, and Welch's rule then credits them with the degrees of freedom of a large
// pool. So once either is merged, those are at most what equal noise would give.
func (p *pool) logPAgainst(other *pool) float64 {
	if len(p.groups)+len(other.groups) == 2 {
		return compare(&p.part, &other.part).LogP
	}
	return compareWithin(&p.part, &other.part, welch(&p.part, &other.part, other.rows/(p.rows+other.rows))).LogP
}

// A merger joins pools until all can be told apart.
type merger struct {
	alpha float64
	join  func(ctx context.Context, pools ...*pool) (*pool, error)
	live  []*candidate
	lanes *lanes
	// logFactorials go up to the number of groups.
	logFactorials []float64
}

// A candidate is a pool with the one most like it among those that it cannot be
// told apart from. Each pair is covered by the later of its two to have searched.
// Once the partner is gone, logP is still a ceiling on those that remain.
type candidate struct {
	*pool
	partner *candidate
	logP    float64
	slot    int // in live, or −1 once merged
}

// mergeAlike merges the pair with the largest p-value, among those that cannot be told apart, until there is none.
func mergeAlike(ctx context.Context, pools []*pool, alpha float64, join func(context.Context, ...*pool) (*pool, error)) ([]*pool, error) {
	m := newMerger(pools, alpha)
	m.join = join
	screens := make([]screen, parallel.Threads(ctx))
	err := parallel.For(ctx, len(pools), func(worker, i int) {
		m.search(m.live[i], i, &screens[worker])
		occam.ReportProgress(ctx, "comparing groups", math.Pow(float64(i)/float64(len(pools)), 2))
	})
	for ; err == nil; err = cmp.Or(err, ctx.Err()) {
		c := slices.MaxFunc(m.live, func(a, b *candidate) int { return cmp.Compare(a.logP, b.logP) })
		if c.partner == nil {
			break
		}
		if c.partner.slot >= 0 && c.logP > m.threshold(c.pool, c.partner.pool) {
			occam.ReportProgress(ctx, "merging groups", 1-float64(len(m.live))/float64(len(pools)))
			if c, err = m.merge(ctx, c, c.partner); err != nil {
				return nil, err
			}
		}
		m.search(c, len(m.live), &screens[0])
	}
	merged := make([]*pool, len(m.live))
	for i, c := range m.live {
		merged[i] = c.pool
	}
	return merged, err
}

func newMerger(pools []*pool, alpha float64) *merger {
	m := &merger{alpha: alpha, lanes: newLanes(len(pools[0].Beta), len(pools)), logFactorials: []float64{0}}
	for _, p := range pools {
		m.add(p)
		for range p.groups {
			m.logFactorials = append(m.logFactorials, logFactorial(len(m.logFactorials)))
		}
	}
	return m
}

func (m *merger) add(p *pool) *candidate {
	c := &candidate{pool: p, slot: len(m.live)}
	m.live = append(m.live, c)
	m.lanes.set(c.slot, &p.part)
	return c
}

func (m *merger) merge(ctx context.Context, a, b *candidate) (*candidate, error) {
	joined, err := m.join(ctx, a.pool, b.pool)
	if err != nil {
		return nil, err
	}
	for _, gone := range []*candidate{a, b} {
		last := m.live[len(m.live)-1]
		m.lanes.move(gone.slot, last.slot)
		m.live[gone.slot], last.slot = last, gone.slot
		m.live = m.live[:len(m.live)-1]
		*gone = candidate{slot: -1}
	}
	return m.add(joined), nil
}

// threshold returns the log p-value at or under which two pools are told apart:
// alpha over the number of pairs, and over the ways to have split their groups
// in two. Merging sorts groups by their noise as well as by their laws, so
// without the second factor many groups of one law would always end as several.
func (m *merger) threshold(a, b *pool) float64 {
	i, j, k := len(a.groups), len(b.groups), len(m.live)
	tries := float64(k*(k-1)/2) * float64((i+j)/2) / (1 + indicator(i == j))
	return math.Log(m.alpha/tries) - (m.logFactorials[i+j] - m.logFactorials[i] - m.logFactorials[j])
}

// search finds c's partner among the first so many pools.
func (m *merger) search(c *candidate, among int, s *screen) {
	c.partner, c.logP = nil, math.Inf(-1)
	s.each(m.lanes, c.slot, among, func(slot int, ceiling float64) float64 {
		other := m.live[slot]
		if threshold := m.threshold(c.pool, other.pool); ceiling > threshold {
			if logP := c.logPAgainst(other.pool); logP > max(threshold, c.logP) {
				c.partner, c.logP = other, logP
			}
		}
		return c.logP
	})
}
