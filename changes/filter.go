package changes

import (
	"context"
	"math"
	"slices"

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
	for i := 1; i <= f.n; i++ {
		offset := f.advance(i)
		f.weigh(i, offset)
		if f.beyond != nil {
			f.count(i)
		}
		if i%poolEvery == 0 && i < f.n {
			f.pool(i, offset)
		}
		if i%4096 == 0 && ctx.Err() != nil {
			break
		}
	}
	return ctx.Err()
}

// advance takes in a row, and admits the candidate whose opening it completes.
// It returns what the statistics of all the pools' segments lack.
func (f *filter) advance(i int) (offset stats) {
	far := i - f.span
	if far < 0 {
		return offset
	}
	var own stats
	row := i - 1
	if f.backward {
		row, offset = f.n-far, f.heads.at(f.n-i)
	} else {
		own = f.heads.at(far)
	}
	if far > 0 {
		f.pending.add(f.rows.at(row))
	}
	for j := range own {
		own[j] -= f.pending[j]
	}
	f.stats.push(own)
	f.base = append(f.base, f.totals[far])
	f.pools = append(f.pools, pool{far, far, far, f.recent[far%len(f.recent)]})
	offset.add(f.pending)
	return offset
}

func (f *filter) weigh(i int, offset stats) {
	f.logs = slices.Grow(f.logs[:0], len(f.pools))[:len(f.pools)]
	f.score(f.logs, f.stats, offset, &f.work)
	simd.Add(f.logs, f.logs, f.base)
	for length := 1; length < f.span && length <= i; length++ {
		start := i - length
		if f.backward {
			start = f.n - i
		}
		f.logs = append(f.logs, f.totals[i-length]+f.brief[start*(f.span-1)+length-1])
	}
	f.part = slices.Grow(f.part[:0], len(f.logs))[:len(f.logs)]
	if f.totals[i] = toShares(f.part, f.logs); i < f.n {
		f.totals[i] += f.logOdds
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

// probability returns that of a change before row i, given the other direction's totals.
func (f *filter) probability(i int) float64 {
	return min(math.Exp(f.totals[i]+f.beyond[f.n-i]-f.logOdds-f.beyond[f.n]), 1)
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
	floor, kept := f.totals[i]-f.logOdds-hopeless, 0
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

// A tally is a distribution of a count: shares[i] is for fewest + i. Copies share their memory.
type tally struct {
	fewest int
	shares []float64
}

func (t *tally) add(other tally, weight float64) {
	if t.shares == nil {
		t.fewest = other.fewest
	}
	from, to := min(t.fewest, other.fewest), max(t.fewest+len(t.shares), other.fewest+len(other.shares))
	if to-from > len(t.shares) {
		wider := make([]float64, to-from)
		copy(wider[t.fewest-from:], t.shares)
		t.fewest, t.shares = from, wider
	}
	part := t.shares[other.fewest-from:][:len(other.shares)]
	simd.AddScaled(part, part, other.shares, weight)
}

// normalise makes the shares sum to 1, and trims their tails.
func (t *tally) normalise() {
	const negligible = 1e-10
	simd.Scale(t.shares, t.shares, 1/simd.Sum(t.shares))
	for len(t.shares) > 1 && t.shares[0] < negligible {
		t.fewest, t.shares = t.fewest+1, t.shares[1:]
	}
	for len(t.shares) > 1 && t.shares[len(t.shares)-1] < negligible {
		t.shares = t.shares[:len(t.shares)-1]
	}
}

// blend mixes in a share of another tally.
func (t tally) blend(other tally, share float64) (mixed tally) {
	mixed.add(t, 1-share)
	mixed.add(other, share)
	mixed.normalise()
	return mixed
}

func (t tally) of(count int) float64 {
	if i := count - t.fewest; 0 <= i && i < len(t.shares) {
		return t.shares[i]
	}
	return 0
}

func (t tally) mode() int { return t.fewest + slices.Index(t.shares, slices.Max(t.shares)) }
