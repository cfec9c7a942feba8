package family

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"gonum.org/v1/gonum/floats"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

// Hypergeometric is the distribution of the marked items among Draws taken,
// without replacement, from N of which K are marked.
type Hypergeometric struct{ K, N, Draws float64 }

// LogDensity implements [Distribution]. It is a ratio of binomial probabilities, at any p.
func (d Hypergeometric) LogDensity(x float64) float64 {
	odds := math.Log((d.Draws + 0.5) / (d.N - d.Draws + 0.5))
	return binomialLogDensity(x, d.K, odds) + binomialLogDensity(d.Draws-x, d.N-d.K, odds) - binomialLogDensity(d.Draws, d.N, odds)
}

// LogTails implements [Distribution].
func (d Hypergeometric) LogTails(x float64) (lower, upper float64) {
	if x = math.Floor(x); x < d.Draws*d.K/d.N {
		return fromLower(d.logBelow(x))
	}
	return fromUpper(Hypergeometric{d.N - d.K, d.N, d.Draws}.logBelow(d.Draws - x - 1))
}

// logBelow sums the probabilities from x down, for an x below the mean.
func (d Hypergeometric) logBelow(x float64) float64 {
	first, sum := d.LogDensity(x), 1.0
	for term := 1.0; term > 1e-17*sum && first > never(); x-- {
		term *= x * (d.N - d.K - d.Draws + x) / ((d.K - x + 1) * (d.Draws - x + 1))
		sum += term
	}
	return first + math.Log(sum)
}

// Quantile implements [Distribution].
func (d Hypergeometric) Quantile(p float64) float64 {
	return max(countQuantile(d, p, min(d.K, d.Draws)), d.Draws+d.K-d.N)
}

// Sample implements [Distribution].
func (d Hypergeometric) Sample(r *rand.Rand) float64 { return d.Quantile(r.Float64()) }

// largestUrn bounds N in a posterior, which sums over K.
const largestUrn = 1_000_000

// urnPosterior sums over K. A whole number has no Jeffreys prior, so K has the
// one that it would if each item were marked with a Beta(½, ½) probability.
func urnPosterior(size, draws float64, s *Summary, power float64) (*Posterior, error) {
	if size > largestUrn {
		return nil, occam.BadSetting("--known N is %v, but hypergeometric is fitted only up to %s; use binomial, which is then as good", size, phrase.Whole(largestUrn))
	}
	least, most := s.state.High, size-draws+s.state.Low
	if least > most {
		return nil, fmt.Errorf("%v and %v together are %w: no K allows both", s.state.Low, s.state.High, ErrSupport)
	}
	values := s.state.Tally.distinct()
	logLikelihood := func(k float64) float64 { return power * values.sum(Hypergeometric{k, size, draws}.LogDensity) }
	// The likelihood is log-concave, so bisection finds its peak and where it has fallen away.
	first := func(from, to float64, holds func(k float64) bool) float64 {
		return from + float64(sort.Search(int(to-from), func(i int) bool { return holds(from + float64(i)) }))
	}
	best := first(least, most, func(k float64) bool { return logLikelihood(k+1) <= logLikelihood(k) })
	peak := logLikelihood(best)
	from := first(least, best, func(k float64) bool { return logLikelihood(k) > peak-40 })
	to := first(best, most, func(k float64) bool { return logLikelihood(k) < peak-40 })
	var logs []float64
	for k := from; k <= to; k++ {
		logs = append(logs, logLikelihood(k)+BetaBinomial{size, 0.5, 0.5}.LogDensity(k))
	}
	logIntegral, marked := special.LogSumExp(logs), wholeMarginal{from, softmax(logs)}
	return &Posterior{Parameters: []Marginal{marked}, Predictive: marked.predictive(size, draws), LogPeak: peak, logIntegral: logIntegral,
		sample: func(r *rand.Rand) []float64 { return []float64{marked.Quantile(1 - r.Float64())} }}, nil
}

// A wholeMarginal gives shares to the whole numbers from one on.
type wholeMarginal struct {
	from   float64
	shares []float64
}

func (m wholeMarginal) Quantile(p float64) float64 {
	return m.from - 1 + Categorical{m.shares}.Quantile(p)
}

func (m wholeMarginal) Mean() float64 {
	mean := m.from
	for i, share := range m.shares {
		mean += float64(i) * share
	}
	return mean
}

// predictive averages over K. Where it has many values, runs of them stand together at their mean.
func (m wholeMarginal) predictive(size, draws float64) Average {
	average := Average{Whole: true}
	for run := range slices.Chunk(m.shares, len(m.shares)/500+1) {
		if weight := floats.Sum(run); weight > 0 {
			average.Add(Hypergeometric{m.from + math.Round(wholeMarginal{0, run}.Mean()/weight), size, draws}, weight)
		}
		m.from += float64(len(run))
	}
	return average
}

func defineHypergeometric(known Known) definition {
	size, draws := known["N"], known["n"]
	def := definition{
		parameters: []Parameter{{"K", 0, size, true}},
		support:    counts(draws),
		at:         func(theta []float64) Distribution { return Hypergeometric{theta[0], size, draws} },
		closed: func(s *Summary, _ Distribution, power float64) (*Posterior, error) {
			return urnPosterior(size, draws, s, power)
		},
		jeffreys: Jeffreys{Proper: true},
	}
	if draws > size {
		def.fault = occam.BadSetting("--known n is %v, but no more than N = %v items can be drawn", draws, size)
	}
	return def
}
