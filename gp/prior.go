package gp

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

const (
	// allFeatures marks a parameter that is not of one feature. Such a length scales all of a part's together.
	allFeatures   = -1
	maxParameters = 250
	// leastNoise is the least variance of noise, as a share of the target's. Below it the likelihood drowns in rounding.
	leastNoise = 1e-9
)

// A parameter is the log of a value that is fitted. Its prior is normal, and set by the spreads of the columns.
type parameter struct {
	part    int
	key     string
	feature int

	centre, sd, low, high float64
	// share is how far it moves when the log of every term's variance moves by 1.
	share float64
}

func (p parameter) get(k *kernel) float64 {
	return math.Log(k.parts[p.part].values[p.key][max(p.feature, 0)])
}

// set moves the parameter as near to a value as its bounds allow.
func (p parameter) set(k *kernel, log float64) {
	list, value := k.parts[p.part].values[p.key], math.Exp(min(max(log, p.low), p.high))
	if p.feature != allFeatures {
		list[p.feature] = value
		return
	}
	for j, first := 0, list[0]; j < len(list); j++ {
		list[j] = list[j] / first * value
	}
}

func logPrior(k *kernel, parameters []parameter) (sum float64) {
	for _, p := range parameters {
		z := (p.get(k) - p.centre) / p.sd
		sum -= z*z/2 + math.Log(p.sd*math.Sqrt(2*math.Pi))
	}
	return sum
}

// countParameters returns at least the number that would be fitted.
func countParameters(k *kernel) (count int) {
	for _, p := range k.parts {
		if count += len(p.keys()); p.apart {
			count += len(p.values[keyLength]) - 1
		}
	}
	return count
}

// parameters returns what is fitted in a kernel that has all its values.
func (d *data) parameters(k *kernel) []parameter {
	list := d.variances(k)
	for i, p := range k.parts {
		add := func(key string, feature int, centre, sd, low, high float64) {
			list = append(list, parameter{i, key, feature, math.Log(centre), sd, math.Log(low), math.Log(high), 0})
		}
		switch {
		case p.decays() && p.apart:
			for j, f := range d.features {
				centre := 2 * f.spread * math.Sqrt(float64(len(d.features)))
				add(keyLength, j, centre, 2.5, min(f.spacing, f.spread)/4, 1e5*centre)
			}
		case p.decays():
			centre, least := d.reach(p.values[keyLength]), math.Inf(1)
			for j, f := range d.features {
				least = min(least, min(f.spacing, f.spread)/4*p.get(keyLength)/p.values[keyLength][j])
			}
			add(keyLength, allFeatures, centre, 2, least, 1e4*centre)
		case p.shape == periodic:
			shortest, span := d.periods(p)
			add(keyLength, allFeatures, 1.5, 1, 0.1, 100)
			add(keyPeriod, allFeatures, math.Sqrt(shortest*span), max(1, math.Log(span/shortest)/3), shortest/100, 100*span)
		}
		if p.shape == rq {
			add(keyAlpha, allFeatures, 1, 1.5, 1e-3, 1e4)
		}
	}
	slices.SortStableFunc(list, func(a, b parameter) int { return a.part - b.part })
	return list
}

// reach returns the first of some lengths when all are scaled to span the features' spread.
func (d *data) reach(lengths []float64) (reach float64) {
	for j, f := range d.features {
		reach = math.Hypot(reach, f.spread*(lengths[0]/lengths[j]))
	}
	return reach
}

// periods returns the shortest period that the rows could show, and their span.
func (d *data) periods(p part) (shortest, span float64) {
	shortest = math.Inf(1)
	for j, f := range d.features {
		if axis := p.axis(d.features); axis < 0 || axis == j {
			shortest, span = min(shortest, 2*f.spacing), math.Hypot(span, f.span())
		}
	}
	return shortest, span
}

// variances returns the variances that are fitted. A product has only one to
// tell, so these are as many as are independent, and the rest stay as they are.
// Their centres give each term the variance that is expected of it.
func (d *data) variances(k *kernel) (list []parameter) {
	uses := linalg.New(len(k.parts), len(k.terms))
	wanted := make([]float64, len(k.terms)) // the sum of each term's fitted logs
	for t, term := range k.terms {
		wanted[t] = math.Log(d.expected(k, term) / k.variance(term))
		for _, i := range term {
			uses.Row(i)[t] = 1
		}
	}
	order := sortedPlaces(len(k.parts), func(a, b int) int {
		return cmp.Or(cmp.Compare(simd.Sum(uses.Row(a)), simd.Sum(uses.Row(b))), cmp.Compare(k.parts[b].shape, k.parts[a].shape))
	})
	basis, free := linalg.New(0, len(k.terms)), linalg.New(0, len(k.terms))
	for _, i := range order {
		if basis.Extend(slices.Clone(uses.Row(i))); basis.Rows > free.Rows {
			free.Rows, free.Data = free.Rows+1, append(free.Data, uses.Row(i)...)
			list = append(list, parameter{part: i, key: keyVariance, feature: allFeatures})
		}
	}
	moves, shares := make([]float64, len(list)), make([]float64, len(list))
	for a := range list {
		moves[a], shares[a] = simd.Dot(free.Row(a), wanted), simd.Sum(free.Row(a))
	}
	normal, _ := free.Gram().Cholesky()
	normal.Solve(moves)
	normal.Solve(shares)
	for a := range list {
		p := &list[a]
		p.centre, p.share = p.get(k)+moves[a], shares[a]
		if p.sd, p.low, p.high = 2.5, p.centre-25, p.centre+14; k.parts[p.part].shape == noise {
			p.sd, p.low = 3, p.centre+math.Log(leastNoise/noiseShare)
		}
	}
	return list
}

// The prior medians of a term's variance, as shares of the target's.
const signalShare, noiseShare = 0.5, 0.05

// expected returns the prior median of the product of a term's variances.
func (d *data) expected(k *kernel, term []int) float64 {
	if k.has(term, noise) {
		return noiseShare * d.variance() / d.size(k, term)
	}
	return signalShare * d.variance() / d.size(k, term)
}

// size returns about what a term's variance is in an average row, for each unit of its parts' variances.
func (d *data) size(k *kernel, term []int) float64 {
	size := 1.0
	for _, p := range k.product(term) {
		if p.shape != linear {
			continue
		}
		root := 0.0
		for j, f := range d.features {
			distance := math.Hypot(f.spread, f.mean-p.values[keyOrigin][j])
			if f.Levels != nil {
				distance = 1
			}
			root = math.Hypot(root, distance/p.values[keyLength][j])
		}
		size *= root * root
	}
	return size
}
