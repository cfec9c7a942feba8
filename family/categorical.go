package family

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

// Categorical is class i+1 with probability P[i]. The probabilities sum to 1.
type Categorical struct{ P []float64 }

func classes(k int) Support { return Support{1, float64(k), true, false, 1} }

// LogDensity implements [Distribution].
func (d Categorical) LogDensity(x float64) float64 {
	if !classes(len(d.P)).Holds(x) {
		return never()
	}
	return math.Log(d.P[int(x)-1])
}

// LogTails implements [Distribution].
func (d Categorical) LogTails(x float64) (lower, upper float64) {
	if math.IsNaN(x) {
		return x, x
	}
	split := int(min(max(x, 0), float64(len(d.P))))
	return math.Log(floats.Sum(d.P[:split])), math.Log(floats.Sum(d.P[split:]))
}

// Quantile implements [Distribution].
func (d Categorical) Quantile(p float64) float64 {
	for i, share := range d.P {
		if p -= share; p < 1e-15 {
			return float64(i + 1)
		}
	}
	return float64(len(d.P))
}

// Sample implements [Distribution].
func (d Categorical) Sample(r *rand.Rand) float64 { return d.Quantile(1 - r.Float64()) }

// CategoricalStats count classes, which are numbered from 1. The zero value
// has seen nothing, and an update allocates only for a class higher than any before.
type CategoricalStats struct {
	// Counts holds the weight of class i+1 at i.
	Counts []float64 `json:"counts"`
	// LogOrders is the total of the log multinomial coefficients.
	LogOrders float64 `json:"log_orders,omitempty"`
	seen
}

// Add counts one observation of each of these classes.
func (s *CategoricalStats) Add(classes ...int) {
	for _, class := range classes {
		s.AddWeighted(class, 1)
	}
}

// AddWeighted counts a class with a weight of 0 or more.
func (s *CategoricalStats) AddWeighted(class int, weight float64) {
	if s.admit(class >= 1, weight, float64(class)) {
		s.widen(class)[class-1] += weight
	}
}

// AddCounts counts one multinomial observation: how often each class came up, in an unknown order.
func (s *CategoricalStats) AddCounts(counts ...float64) {
	if s.admit(allCounts(counts), 1, counts...) {
		for i := range s.widen(len(counts)) {
			s.Counts[i] += counts[i]
		}
		s.LogOrders += logOrders(counts)
	}
}

// Merge counts the observations of other.
func (s *CategoricalStats) Merge(other CategoricalStats) {
	s.join(other.seen)
	floats.Add(s.widen(len(other.Counts)), other.Counts)
	s.LogOrders += other.LogOrders
}

// Decay multiplies the weight of every observation so far by a factor between 0 and 1.
func (s *CategoricalStats) Decay(factor float64) {
	if s.fade(factor) {
		floats.Scale(factor, s.Counts)
		s.LogOrders *= factor
	}
}

// widen returns the counts of the first k classes.
func (s *CategoricalStats) widen(k int) []float64 {
	if k > len(s.Counts) {
		s.Counts = append(s.Counts, make([]float64, k-len(s.Counts))...)
	}
	return s.Counts[:k]
}

// CategoricalPrior is the conjugate Dirichlet on the classes' probabilities: class i+1 seen Alpha[i] times.
type CategoricalPrior struct{ Alpha []float64 }

// JeffreysCategorical returns the prior Dirichlet(½, …, ½) on k classes, which is also the multinomial's.
func JeffreysCategorical(k int) CategoricalPrior {
	return CategoricalPrior{slices.Repeat([]float64{0.5}, k)}
}

// Parameter returns the distribution of the probabilities.
func (p CategoricalPrior) Parameter() Dirichlet { return Dirichlet(p) }

// Proper reports whether the prior integrates to 1.
func (p CategoricalPrior) Proper() bool {
	return len(p.Alpha) > 0 && slices.Min(p.Alpha) > 0 && floats.Sum(p.Alpha) <= math.MaxFloat64
}

// Update returns the posterior, which is the prior for further data.
func (p CategoricalPrior) Update(s CategoricalStats) (CategoricalPrior, error) {
	if len(s.Counts) > len(p.Alpha) {
		return p, fmt.Errorf("class %d is %w of %v", len(s.Counts), ErrSupport, classes(len(p.Alpha)))
	}
	post := CategoricalPrior{slices.Clone(p.Alpha)}
	floats.Add(post.Alpha[:len(s.Counts)], s.Counts)
	return post, s.verdict(post.Proper())
}

// logNormaliser returns ln ΠΓ(αᵢ)/Γ(Σα), or 0 if the prior is improper.
func (p CategoricalPrior) logNormaliser() (log float64) {
	if !p.Proper() {
		return 0
	}
	for i, before := 1, p.Alpha[0]; i < len(p.Alpha); i++ {
		log, before = log+special.LogBeta(before, p.Alpha[i]), before+p.Alpha[i]
	}
	return log
}

// Evidence returns the probability that the prior gave to the data.
func (p CategoricalPrior) Evidence(s CategoricalStats) (occam.Evidence, error) {
	post, err := p.Update(s)
	return s.evidence(p, occam.Mass, s.LogOrders+post.logNormaliser()-p.logNormaliser(), err)
}

// Predictive returns the distribution of the next class, under a proper prior.
func (p CategoricalPrior) Predictive() Categorical { return Categorical{Dirichlet(p).Mean()} }

// Sample draws a distribution from a proper prior.
func (p CategoricalPrior) Sample(r *rand.Rand) Categorical {
	return Categorical{Dirichlet(p).Sample(r)}
}

// Virtual reads the prior as an experiment, whose observations are single draws.
func (p CategoricalPrior) Virtual() *Virtual {
	if len(p.Alpha) > 0 && slices.Min(p.Alpha) == slices.Max(p.Alpha) {
		return &Virtual{floats.Sum(p.Alpha), fmt.Sprintf("%g draws of each of the %d classes", p.Alpha[0], len(p.Alpha))}
	}
	return &Virtual{floats.Sum(p.Alpha), fmt.Sprintf("the counts %g", p.Alpha)}
}

func categoricalPosterior(k int, s *Summary, power float64) (*Posterior, error) {
	var stats CategoricalStats
	for i, class := range s.state.Tally.X {
		stats.AddWeighted(int(class), power*s.state.Tally.Weight[i])
	}
	evidence, err := JeffreysCategorical(k).Evidence(stats)
	post, _ := JeffreysCategorical(k).Update(stats)
	p := &Posterior{Predictive: post.Predictive(), logIntegral: evidence.Log,
		sample: func(r *rand.Rand) []float64 { return post.Sample(r).P[:k-1] }}
	for i := range k - 1 {
		p.Parameters = append(p.Parameters, post.Parameter().Share(i))
	}
	for _, count := range stats.Counts {
		if count > 0 {
			p.LogPeak += count * math.Log(count/s.Count())
		}
	}
	return p, err
}

func defineCategorical(known Known) definition {
	k := int(known["k"])
	def := defineMultinomial(Known{"k": known["k"], "n": 1})
	def.support, def.joint = classes(k), nil
	def.at = func(theta []float64) Distribution { return Categorical{withLast(theta)} }
	def.natural.statistics = numbered("[x = %d]", k-1)
	def.natural.t = func(dst, x []float64) {
		if clear(dst); classes(k - 1).Holds(x[0]) {
			dst[int(x[0])-1] = 1
		}
	}
	def.closed = func(s *Summary, _ Distribution, power float64) (*Posterior, error) {
		return categoricalPosterior(k, s, power)
	}
	return def
}
