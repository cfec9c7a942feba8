package hypothesis

import (
	"math"
	"sort"

	"github.com/occam/occam/internal/special"
)

// A discrete is a distribution with one peak on the whole numbers from 0 or more.
type discrete struct {
	least, mode, most float64
	logMass           func(k float64) float64
	// ratio returns P(k+1)/P(k).
	ratio func(k float64) float64
}

func binomial(n, p float64) discrete {
	return discrete{0, min(n, math.Floor((n+1)*p)), n,
		func(k float64) float64 { return logBinomial(k, n, p, 1-p) },
		func(k float64) float64 { return (n - k) * p / ((k + 1) * (1 - p)) }}
}

// hypergeometric counts those of so many events that fall among n trials, and not among the rest.
func hypergeometric(events, n, rest float64) discrete {
	total := n + rest
	p, q := events/total, (total-events)/total
	least, most := max(0, events-rest), min(events, n)
	return discrete{least, min(most, max(least, math.Floor((events+1)*(n+1)/(total+2)))), most,
		func(k float64) float64 {
			return logBinomial(k, n, p, q) + logBinomial(events-k, rest, p, q) - logBinomial(events, total, p, q)
		},
		func(k float64) float64 { return (n - k) * (events - k) / ((k + 1) * (rest - events + k + 1)) }}
}

// logBinomial returns ln P(k) in Loader's form, whose terms stay small however many the trials.
func logBinomial(k, n, p, q float64) float64 {
	return factorialExcess(n) - factorialExcess(k) - factorialExcess(n-k) - special.Deviance(k, n*p) - special.Deviance(n-k, n*q)
}

// factorialExcess returns ln x! − x ln x + x.
func factorialExcess(x float64) float64 {
	if x == 0 {
		return 0
	}
	return special.LogGammaExcess(x) + math.Log(x)
}

// tail returns the mass at k and beyond, in the direction of a step of 1 or −1.
// It sums away from the peak, so its time grows only as the standard deviation.
func (d discrete) tail(k, step float64) float64 {
	switch {
	case k < d.least || k > d.most:
		return 0
	case (k-d.mode)*step < 0:
		return 1 - d.tail(k-step, -step)
	}
	sum, term := 0.0, 1.0
	for at := k; term > 1e-17*sum && d.least <= at && at <= d.most; at += step {
		if sum += term; step > 0 {
			term *= d.ratio(at)
		} else {
			term /= d.ratio(at - 1)
		}
	}
	return min(1, math.Exp(d.logMass(k)+math.Log(sum)))
}

// pValue is exact. Two-sided, it sums the outcomes that are no likelier than k.
func (d discrete) pValue(k float64, alternative Alternative) float64 {
	switch {
	case d.least == d.most:
		return 1
	case alternative == Less:
		return d.tail(k, -1)
	case alternative == Greater:
		return d.tail(k, 1)
	}
	const tie = 1e-9 // outcomes that are equally likely must not be parted by rounding
	bar := d.logMass(k) + tie
	if d.logMass(d.mode) <= bar {
		return 1
	}
	step, room := 1.0, d.most-d.mode
	if k > d.mode {
		step, room = -1, d.mode-d.least
	}
	likelier := sort.Search(int(room), func(i int) bool { return d.logMass(d.mode+step*float64(i+1)) <= bar })
	return min(1, d.tail(k, -step)+d.tail(d.mode+step*float64(likelier+1), step))
}
