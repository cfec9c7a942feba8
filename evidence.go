package occam

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/special"
)

// A Method is the way an evidence was computed.
type Method string

// The methods.
const (
	Exact       Method = "exact"
	Quadrature  Method = "quadrature"
	Fractional  Method = "fractional"
	Laplace     Method = "laplace"
	Variational Method = "variational"
	BIC         Method = "bic"
	MonteCarlo  Method = "monte-carlo"
)

// A Measure tells a probability from a density, which has units.
type Measure string

// The measures.
const (
	Mass    Measure = "mass"
	Density Measure = "density"
)

// A Fingerprint identifies the values of a response, in whatever order they
// come. It is a sum of hashes, so those of two tables add.
type Fingerprint struct {
	Rows int64  `json:"rows"`
	Hash uint64 `json:"hash,string"`
}

// Add counts more values.
func (f *Fingerprint) Add(values ...float64) {
	var sum uint64
	for _, v := range values {
		h := math.Float64bits(v+0) + 0x9e3779b97f4a7c15 // adding 0 turns −0 into 0
		h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
		h = (h ^ h>>27) * 0x94d049bb133111eb
		sum += h ^ h>>31
	}
	f.Merge(Fingerprint{int64(len(values)), sum})
}

// Merge counts the values of other.
func (f *Fingerprint) Merge(other Fingerprint) {
	f.Rows += other.Rows
	f.Hash += other.Hash
}

// Data is what an evidence is the evidence of.
type Data struct {
	Response string
	Measure  Measure
	Fingerprint
}

// Evidence is the probability that a model gave to the data before seeing them.
type Evidence struct {
	Model string
	// Log is the natural logarithm of the evidence; −Inf rules the model out.
	Log    float64
	Method Method
	// Error is the standard error of Log, for [MonteCarlo].
	Error float64
	Of    Data
	// Reference is empty if Log is absolute. Otherwise Log is known only up to
	// a constant, that of an improper prior or of the model that it is a Bayes
	// factor against, and Reference names that constant.
	Reference string
}

// Ranked is a model's place in a [Ranking].
type Ranked struct {
	// Name is the model's name.
	Name        string
	Evidence    Evidence
	Probability float64
}

// A Ranking lists models, the most probable first.
type Ranking []Ranked

// ErrIncomparable is wrapped by the error for evidences that cannot be compared.
var ErrIncomparable = errors.New("the evidences cannot be compared")

// Compare ranks models at equal prior odds. It refuses evidences of different
// rows or responses, of a mass and a density, or with different references.
func Compare(evidences ...Evidence) (Ranking, error) {
	return CompareWithPriors(evidences, slices.Repeat([]float64{1}, len(evidences)))
}

// CompareWithPriors is [Compare] with a prior weight for each model. The
// weights need not sum to 1.
func CompareWithPriors(evidences []Evidence, priors []float64) (Ranking, error) {
	if len(priors) != len(evidences) {
		return nil, BadSetting("there are %d priors for %d models", len(priors), len(evidences))
	}
	logWeights, order := make([]float64, len(evidences)), make([]int, len(evidences))
	for i, e := range evidences {
		if difference := e.differenceFrom(evidences[0]); difference != "" {
			return nil, fmt.Errorf("%w: %q and %q %s", ErrIncomparable, evidences[0].Model, e.Model, difference)
		}
		if !(e.Log < math.Inf(1)) {
			return nil, fmt.Errorf("the log evidence of %q is %v", e.Model, e.Log)
		}
		if !(0 <= priors[i] && priors[i] < math.Inf(1)) {
			return nil, BadSetting("the prior of %q is %v", e.Model, priors[i])
		}
		logWeights[i], order[i] = e.Log+math.Log(priors[i]), i
	}
	logTotal := special.LogSumExp(logWeights)
	if math.IsInf(logTotal, -1) {
		return nil, errors.New("no model gives the data any probability")
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(logWeights[b], logWeights[a]) })
	ranking := make(Ranking, len(order))
	for place, i := range order {
		ranking[place] = Ranked{evidences[i].Model, evidences[i], math.Exp(logWeights[i] - logTotal)}
	}
	return ranking, nil
}

// differenceFrom says why e cannot be compared with first, or nothing if it can.
func (e Evidence) differenceFrom(first Evidence) string {
	switch a, b := first.Of, e.Of; {
	case a.Response != b.Response:
		return fmt.Sprintf("explain different responses, %s and %s", a.Response, b.Response)
	case a.Rows != b.Rows:
		return fmt.Sprintf("explain different rows, %d and %d of them", a.Rows, b.Rows)
	case a.Hash != b.Hash:
		return "explain different rows"
	case a.Measure != b.Measure:
		return fmt.Sprintf("give a %s and a %s", a.Measure, b.Measure)
	case first.Reference != e.Reference:
		return fmt.Sprintf("do not share their constant: one is relative to %s, the other to %s",
			cmp.Or(first.Reference, "nothing"), cmp.Or(e.Reference, "nothing"))
	}
	return ""
}
