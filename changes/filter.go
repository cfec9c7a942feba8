package changes

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
)

// A filter sums over all partitions by the recursion
//
//	total[t] = odds · Σ total[s] · evidence(rows s to t),
//
// or by its mirror image. Each s is a candidate for the far end of the segment in hand. Dropping
// the improbable ones is not enough for linear time, since while nothing changes all are alike.
// But then old neighbours also predict alike, so they are pooled: their weights add and their
// statistics are averaged, which is exact to first order, and O(log n) pools remain.
type filter struct {
	*scorer
	logOdds float64 // of a change at any one row
	// grain is how many times older than wide a pool must be.
	grain    int
	backward bool
	// beyond, if set, holds the other direction's totals, and has the changes counted.
	beyond []float64
	// busy, if set, gets the bounds that stand out.
	busy map[int]bool

	pools      []pool
	stats      columns   // of each pool's segment, less pending
	base       []float64 // each pool's log weight, less its segment's score
	pending    stats
	logs, part []float64 // each candidate's log weight and share: the pools, then the brief segments

	// totals[i] is for a bound i rows from where the filter began, and likeliest[i] is the bound before it.
	totals    []float64
	likeliest []int32
	recent    []tally // of the changes up to each of the last bounds, in a ring
}

// A pool is a run of candidates, from first to last, of which best weighed most.
type pool struct {
	first, last, best int
	changes           tally
}

const (
	// The grains for ranking models, and for the answer.
	roughGrain, fineGrain = 4, 20
	// mostUnpooled is the longest series whose answer pools nothing.
	mostUnpooled = 500
	// hopeless is how far a log weight must fall to be dropped. A weight recovers only by what its rivals pay for further changes.
	hopeless = 100
	// poolEvery is the number of rows between rounds of pooling.
	poolEvery = 16
)

// run fills the totals. The last of them is the sum over all partitions of odds^changes · evidence.
func (f *filter) run(ctx context.Context) error {
	f.totals, f.likeliest = make([]float64, f.n+1), make([]int32, f.n+1)
	f.stats, f.recent = f.stats.resized(len(f.rows), 0), make([]tally, f.span+1)
	f.recent[0] = tally{shares: []float64{1}}
	for i, weighed := 1, 0; i <= f.n && (i%4096 != 0 || ctx.Err() == nil); i++ {
		if f.advance(i); f.width(i) == 0 {
			f.totals[i] = math.Inf(-1)
			continue
		}
		offset := f.pending // what the statistics of all the pools' segments lack
		if f.backward {
			offset.add(f.heads.at(f.n - i))
		}
		if f.weigh(i, offset); f.beyond != nil {
			f.count(i)
		}
		if weighed++; weighed%poolEvery == 0 && i < f.n {
			f.pool(i, offset)
		}
	}
	return ctx.Err()
}

// width returns how many bounds are stood for by the one i rows from where the filter began.
func (f *filter) width(i int) int {
	if f.backward {
		i = f.n - i
	}
	return int(f.widths[i])
}

// logOddsAt returns those of a change at the bounds that one stands for.
func (f *filter) logOddsAt(i int) float64 {
	if f.width(i) > 1 {
		return f.logOdds + logBlockRows
	}
	return f.logOdds
}

// advance takes in a row, and admits the candidate whose opening it completes.
func (f *filter) advance(i int) {
	far, row := i-f.span, i-1
	if f.backward {
		row = f.n - far
	}
	for j := 0; far > 0 && j < len(f.rows); j++ {
		f.pending[j] += f.rows[j][row]
	}
	if far < 0 || f.width(far) == 0 {
		return
	}
	for j := range f.stats {
		own := -f.pending[j]
		if !f.backward {
			own += f.heads[j][far]
		}
		f.stats[j] = append(f.stats[j], own)
	}
	f.base = append(f.base, f.totals[far])
	f.pools = append(f.pools, pool{far, far, far, f.recent[far%len(f.recent)]})
}

func (f *filter) weigh(i int, offset stats) {
	f.logs = bulk.Resized(f.logs, len(f.pools))
	f.score(f.logs, f.stats, offset, &f.work)
	simd.Add(f.logs, f.logs, f.base)
	for length := 1; length < f.span && length <= i; length++ {
		start := i - length
		if f.backward {
			start = f.n - i
		}
		log := f.totals[i-length]
		if f.width(i-length) > 0 {
			log += f.brief[start*(f.span-1)+length-1]
		}
		f.logs = append(f.logs, log)
	}
	f.part = bulk.Resized(f.part, len(f.logs))
	if f.totals[i] = toShares(f.part, f.logs); i < f.n {
		f.totals[i] += f.logOddsAt(i)
	}
	if !f.backward {
		far, _ := f.candidate(i, max(slices.Index(f.part, simd.Max(f.part)), 0))
		f.likeliest[i] = int32(far)
	}
}

// candidate returns the bound that a candidate stands for, and the changes up to it.
func (f *filter) candidate(i, c int) (int, tally) {
	if c < len(f.pools) {
		return f.pools[c].best, f.pools[c].changes
	}
	far := i - 1 - (c - len(f.pools))
	return far, f.recent[far%len(f.recent)]
}

// probability returns that of a change at the bounds that i stands for, given the other direction's totals.
func (f *filter) probability(i int) float64 {
	return min(math.Exp(f.totals[i]+f.beyond[f.n-i]-f.logOddsAt(i)-f.beyond[f.n]), 1)
}

// count tallies the changes up to bound i, by way of the segments that have any probability to speak of.
func (f *filter) count(i int) {
	least := 0.0
	if i < f.n {
		least = 1e-6 / float64(f.n*len(f.part)) / f.probability(i)
	}
	var sum tally
	for c, share := range f.part {
		if share > least {
			_, changes := f.candidate(i, c)
			sum.add(changes, share)
		}
	}
	if sum.normalise(); sum.shares == nil {
		sum = f.recent[(i-1)%len(f.recent)]
	} else if i < f.n {
		sum.fewest++
	}
	f.recent[i%len(f.recent)] = sum
}

// changes returns the posterior of the number of changes.
func (f *filter) changes() tally { return f.recent[f.n%len(f.recent)] }

// alike reports whether two pools may be joined. The error goes as their weight times their width
// over their age, and a light one may yet grow heavy. The candidate without a change stays apart.
func (f *filter) alike(older, newer, i int) bool {
	first, last, grain := f.pools[older].first, f.pools[newer].last, float64(f.grain)
	heaviness := 4 * grain * grain * (f.part[older] + f.part[newer])
	return first > 0 && float64(last-first+1)*grain*max(heaviness, 1) <= float64(i-f.span-last)
}

// pool drops the hopeless candidates and joins old neighbours.
func (f *filter) pool(i int, offset stats) {
	if f.busy != nil {
		f.noteBusy()
	}
	floor, kept := f.totals[i]-f.logOddsAt(i)-hopeless, 0
	for c, next := range f.pools {
		if f.logs[c] < floor {
			continue
		}
		if k := kept - 1; k >= 0 && f.alike(k, c, i) {
			weight := f.part[k] + f.part[c]
			share := f.part[c] / weight
			for _, column := range f.stats {
				column[k] += share * (column[c] - column[k])
			}
			joined := &f.pools[k]
			if joined.last = next.last; share > 0.5 {
				joined.best = next.best
			}
			if f.beyond != nil {
				joined.changes = joined.changes.blend(next.changes, share)
			}
			f.logs[k], f.part[k] = f.logs[k]+math.Log(weight/f.part[k]), weight
			continue
		}
		f.pools[kept], f.logs[kept], f.part[kept] = next, f.logs[c], f.part[c]
		for _, column := range f.stats {
			column[kept] = column[c]
		}
		kept++
	}
	f.pools, f.base, f.stats = f.pools[:kept], f.base[:kept], f.stats.resized(len(f.stats), kept)
	f.score(f.base, f.stats, offset, &f.work)
	simd.Sub(f.base, f.logs, f.base)
	for j, column := range f.stats {
		simd.Affine(column, column, 0, 1, f.pending[j])
	}
	f.pending = stats{}
}

// bounds traces a probable partition back from the end. Unless changes are hopeless it has one, since that says more.
func (f *filter) bounds() []int {
	at, top := 0, math.Inf(-1)
	for c, log := range f.logs {
		if far, _ := f.candidate(f.n, c); far > 0 && log > top {
			at, top = far, log
		}
	}
	bounds := []int{f.n, at}
	for ; at > 0; bounds = append(bounds, at) {
		at = int(f.likeliest[at])
	}
	slices.Reverse(bounds)
	return bounds
}
