package hypothesis

import (
	"math"
	"sort"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
)

// A discrete is a distribution with one peak, on the whole numbers from least to most.
type discrete struct {
	family.Distribution
	least, mode, most float64
}

func binomial(n, p float64) discrete {
	return discrete{summedBinomial{family.Binomial{N: n, P: p}}, 0, min(n, math.Floor((n+1)*p)), n}
}

// A summedBinomial adds up its tails from the end nearer the mean, which takes
// some √N terms. The incomplete beta function would lose a digit for each of N's.
type summedBinomial struct{ family.Binomial }

func (d summedBinomial) LogTails(x float64) (lower, upper float64) {
	if x < d.N*d.P {
		lower = logRun(d.LogDensity(x), x, d.N, (1-d.P)/d.P)
		return lower, special.LogComplement(lower)
	}
	upper = logRun(d.LogDensity(x+1), d.N-x-1, d.N, d.P/(1-d.P))
	return special.LogComplement(upper), upper
}

// logRun returns the log probability of k or fewer of n, given that of k and the odds against each.
func logRun(logFirst, k, n, odds float64) float64 {
	sum := 1.0
	for term := 1.0; k > 0 && term > 1e-17*sum; k-- {
		term *= odds * k / (n - k + 1)
		sum += term
	}
	return min(0, logFirst+math.Log(sum))
}

// hypergeometric counts those of so many events that fall among n trials, and not among the rest.
func hypergeometric(events, n, rest float64) discrete {
	least, most := max(0, events-rest), min(events, n)
	mode := math.Floor((events + 1) * (n + 1) / (n + rest + 2))
	return discrete{family.Hypergeometric{K: events, N: n + rest, Draws: n}, least, max(least, min(mode, most)), most}
}

// tail returns the mass at k and beyond, in the direction of a step of 1 or −1.
func (d discrete) tail(k, step float64) float64 {
	if step < 0 {
		lower, _ := d.LogTails(k)
		return math.Exp(lower)
	}
	_, upper := d.LogTails(k - 1)
	return math.Exp(upper)
}

// pValue is exact. Two-sided, it sums the outcomes that are no likelier than k,
// and finds by bisection where those start on the other side of the peak.
func (d discrete) pValue(k float64, alternative Alternative) float64 {
	switch alternative {
	case Less:
		return d.tail(k, -1)
	case Greater:
		return d.tail(k, 1)
	}
	const tie = 1e-9 // outcomes that are equally likely must not be parted by rounding
	bar := d.LogDensity(k) + tie
	if d.LogDensity(d.mode) <= bar {
		return 1
	}
	step, room := 1.0, d.most-d.mode
	if k > d.mode {
		step, room = -1, d.mode-d.least
	}
	likelier := sort.Search(int(room), func(i int) bool { return d.LogDensity(d.mode+step*float64(i+1)) <= bar })
	return min(1, d.tail(k, -step)+d.tail(d.mode+step*float64(likelier+1), step))
}
