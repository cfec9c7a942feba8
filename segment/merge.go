package segment

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
)

// A pool is groups that are fitted as one.
type pool struct {
	part
	groups []int
	rows   float64
	// moments and scatter are those of a linear pool's columns and target.
	moments *family.Moments
	scatter linalg.Matrix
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

// threshold returns the log p-value at or under which two of k pools are told apart:
// alpha over the number of pairs, and over the ways to have split their groups
// in two. Merging sorts groups by their noise as well as by their laws, so
// without the second factor many groups of one law would always end as several.
func threshold(alpha float64, k int, a, b *pool) float64 {
	i, j := len(a.groups), len(b.groups)
	tries := float64(k) * float64(k-1) / 2 * float64((i+j)/2) / (1 + indicator(i == j))
	return math.Log(alpha/tries) - (logFactorial(i+j) - logFactorial(i) - logFactorial(j))
}

// A merger joins pools until all can be told apart.
type merger struct {
	alpha float64
	live  []*candidate
	lanes *lanes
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

// batchPools is how many pools are searched together while there are many more.
const batchPools = 256

// mergeAlike merges pools until all can be told apart. Among thousands, a near
// neighbour serves as well as the nearest, so batches are first thinned each by itself.
func (s *sorter) mergeAlike(ctx context.Context, pools []*pool) ([]*pool, error) {
	for thinning := true; thinning && len(pools) > 2*batchPools; {
		batches := slices.Collect(slices.Chunk(pools, batchPools))
		err := each(ctx, len(batches), func(ctx context.Context, i int) (err error) {
			batches[i], err = s.mergeDownTo(ctx, batches[i], batchPools/4)
			return err
		})
		if err != nil {
			return nil, err
		}
		left := slices.Concat(batches...)
		pools, thinning = left, 10*len(left) < 9*len(pools)
	}
	return s.mergeDownTo(ctx, pools, 1)
}

// mergeDownTo merges the pair with the largest p-value, among those that cannot be told apart, until there is none or so few pools are left.
func (s *sorter) mergeDownTo(ctx context.Context, pools []*pool, fewest int) ([]*pool, error) {
	m := &merger{alpha: s.alpha, lanes: newLanes(len(pools[0].Beta), len(pools))}
	for _, p := range pools {
		m.add(p)
	}
	screens := make([]screen, parallel.Threads(ctx))
	err := parallel.For(ctx, len(pools), func(worker, i int) { m.search(m.live[i], i, &screens[worker]) })
	for ; err == nil && len(m.live) > fewest; err = ctx.Err() {
		c := slices.MaxFunc(m.live, func(a, b *candidate) int { return cmp.Compare(a.logP, b.logP) })
		if c.partner == nil {
			break
		}
		if c.partner.slot >= 0 && c.logP > threshold(m.alpha, len(m.live), c.pool, c.partner.pool) {
			joined, err := s.join(ctx, c.pool, c.partner.pool)
			if err != nil {
				return nil, err
			}
			m.remove(c.partner)
			m.remove(c)
			c = m.add(joined)
		}
		m.search(c, len(m.live), &screens[0])
	}
	merged := make([]*pool, len(m.live))
	for i, c := range m.live {
		merged[i] = c.pool
	}
	return merged, err
}

func (m *merger) add(p *pool) *candidate {
	c := &candidate{pool: p, slot: len(m.live)}
	m.live = append(m.live, c)
	m.lanes.set(c.slot, &p.part)
	return c
}

func (m *merger) remove(c *candidate) {
	last := m.live[len(m.live)-1]
	m.lanes.move(c.slot, last.slot)
	m.live[c.slot], last.slot = last, c.slot
	m.live = m.live[:len(m.live)-1]
	*c = candidate{slot: -1}
}

// search finds c's partner among the first so many pools.
func (m *merger) search(c *candidate, among int, s *screen) {
	c.partner, c.logP = nil, math.Inf(-1)
	s.each(m.lanes, c.slot, among, func(slot int, ceiling float64) float64 {
		other := m.live[slot]
		if apart := threshold(m.alpha, len(m.live), c.pool, other.pool); ceiling > apart {
			if logP := c.logPAgainst(other.pool); logP > max(apart, c.logP) {
				c.partner, c.logP = other, logP
			}
		}
		return c.logP
	})
}
