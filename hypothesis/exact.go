package hypothesis

import (
	"math"
	"sort"

	"github.com/occam/occam/family"
)

// A discrete is a distribution with one peak, on the whole numbers from least to most.
type discrete struct {
	family.Distribution
	least, mode, most float64
}

func binomial(n, p float64) discrete {
	return discrete{family.Binomial{N: n, P: p}, 0, min(n, math.Floor((n+1)*p)), n}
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
