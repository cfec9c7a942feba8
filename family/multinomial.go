package family

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

// Multinomial is the distribution of how often each class comes up in N draws from Categorical{P}.
type Multinomial struct {
	N float64
	P []float64
}

// LogDensity implements [Joint].
func (d Multinomial) LogDensity(x []float64) float64 {
	if len(x) != len(d.P) || !allCounts(x) || floats.Sum(x) != d.N {
		return never()
	}
	log := logFactorialExcess(d.N)
	for i, count := range x {
		log -= logFactorialExcess(count) + special.Deviance(count, d.N*d.P[i])
	}
	return log
}

// Sample implements [Joint].
func (d Multinomial) Sample(r *rand.Rand) []float64 {
	x, left := make([]float64, len(d.P)), d.N
	for i, p := range d.P {
		x[i] = Binomial{left, p / floats.Sum(d.P[i:])}.Sample(r)
		if left -= x[i]; left == 0 {
			break
		}
	}
	return x
}

func allCounts(x []float64) bool {
	return !slices.ContainsFunc(x, func(v float64) bool { return !isCount(v) })
}

// logOrders returns the log multinomial coefficient.
func logOrders(counts []float64) float64 {
	var total, log float64
	for _, count := range counts {
		total, log = total+count, log+special.LogGamma(count+1)
	}
	return special.LogGamma(total+1) - log
}

// MultinomialStats are the categorical's, filled by [CategoricalStats.AddCounts]. Their prior is a [CategoricalPrior].
type MultinomialStats = CategoricalStats

// DirichletMultinomial is a multinomial whose probabilities are Dirichlet{Alpha}.
type DirichletMultinomial struct {
	N     float64
	Alpha []float64
}

// PredictiveCounts returns the distribution of the counts in n more draws, under a proper prior.
func (p CategoricalPrior) PredictiveCounts(n float64) DirichletMultinomial {
	return DirichletMultinomial{n, p.Alpha}
}

// LogDensity implements [Joint]. Each count is beta-binomial, given those before it.
func (d DirichletMultinomial) LogDensity(x []float64) (log float64) {
	if len(x) != len(d.Alpha) || !allCounts(x) || floats.Sum(x) != d.N {
		return never()
	}
	for i, draws, before := 1, x[0], d.Alpha[0]; i < len(x); i++ {
		draws += x[i]
		log, before = log+BetaBinomial{draws, d.Alpha[i], before}.LogDensity(x[i]), before+d.Alpha[i]
	}
	return log
}

// Sample implements [Joint].
func (d DirichletMultinomial) Sample(r *rand.Rand) []float64 {
	return Multinomial{d.N, Dirichlet{d.Alpha}.Sample(r)}.Sample(r)
}

// withLast appends the probability that is left for the last class.
func withLast(p []float64) []float64 { return append(slices.Clip(p), 1-floats.Sum(p)) }

// softmaxForm has the log-odds of each of the first k−1 classes against the last.
func softmaxForm(k int, n float64) *naturalForm {
	return &naturalForm{
		parameters: each(unbounded, numbered("log(p%d/"+numbered("p%d", k)[k-1]+")", k-1)...), statistics: numbered("x%d", k-1),
		t: func(dst, x []float64) { copy(dst, x) },
		a: func(eta []Dual) (a Dual) {
			for _, e := range eta {
				a = hyperdual.Add(a, softplus(hyperdual.Sub(e, a)))
			}
			return hyperdual.Scale(n, a)
		},
		of: func(p []float64) (eta []float64) {
			last := withLast(p)[k-1]
			for _, share := range p {
				eta = append(eta, math.Log(share/last))
			}
			return eta
		},
		inverse: func(eta []float64) []float64 { return softmax(append(slices.Clone(eta), 0))[:k-1] },
	}
}

func defineMultinomial(known Known) definition {
	k, n := int(known["k"]), known["n"]
	jeffreys, logDraws := JeffreysCategorical(k), float64(k-1)*math.Log(n)
	return definition{
		parameters: each(chance, numbered("p%d", k-1)...),
		support:    Support{0, n, true, false, k},
		joint:      func(theta []float64) Joint { return Multinomial{n, withLast(theta)} },
		check: func(theta []float64) error {
			if sum := floats.Sum(theta); sum >= 1 {
				return occam.BadSetting("p1 to p%d sum to %v, but must leave some probability for the last class", k-1, sum)
			}
			return nil
		},
		fisher: func(theta []float64) (*mat.SymDense, float64) {
			p, logDet := withLast(theta), logDraws
			for _, share := range p {
				logDet -= math.Log(share)
			}
			return diagonalPlus(k-1, func(i int) float64 { return n/p[i] + n/p[k-1] }, n/p[k-1]), logDet
		},
		jeffreys: Jeffreys{"Dirichlet(" + strings.Repeat("1/2, ", k-1) + "1/2)", true, logDraws/2 + jeffreys.logNormaliser(), jeffreys.Virtual()},
		natural:  softmaxForm(k, n),
	}
}
