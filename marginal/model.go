package marginal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/occam/occam"
)

// A Model is a prior and a likelihood. Its evidence is the integral of their
// product. Many goroutines call its functions at once, and they must not keep theta.
type Model struct {
	Parameters []Parameter
	// Prior is normalised, and Draw sets theta to a draw from it. Leave both out
	// to integrate the Likelihood alone, as any log density; the search for its
	// mass then starts within some tens of 0, or of the parameters' bounds.
	Prior      Density
	Draw       func(theta []float64, r *rand.Rand)
	Likelihood Density

	// guide, if set, takes most of the prior's place as the start of tempering.
	guide *proposal
}

// A Density is a function of the parameters. Where it is −Inf or NaN, the model has no mass.
type Density struct {
	Log func(theta []float64) float64
	// Gradient is optional. It returns Log, and sets dst to its derivatives.
	Gradient func(dst, theta []float64) float64
}

// An Estimator finds a model's evidence and posterior: [SMC], [Laplace] or [Quadrature].
type Estimator interface {
	Estimate(ctx context.Context, m Model) (*Posterior, error)
}

// MaxParameters is the most parameters that a [Model] may have.
const MaxParameters = 200

// ErrNoMass is wrapped by the error for a model whose likelihood was 0 at nearly all draws from its prior.
var ErrNoMass = errors.New("the data are impossible at all, or nearly all, draws from the prior")

func (m Model) check() error {
	switch {
	case m.Likelihood.Log == nil:
		return occam.BadSetting("the model has no Likelihood.Log")
	case (m.Prior.Log == nil) != (m.Draw == nil):
		return occam.BadSetting("the model needs both Prior.Log and Draw, or neither")
	case len(m.Parameters) > MaxParameters:
		return occam.BadSetting("there are %d parameters, and the limit is %d", len(m.Parameters), MaxParameters)
	}
	for i, p := range m.Parameters {
		if lower, upper := p.bounds(); !(lower < upper) {
			return occam.BadSetting("%s is to lie between %v and %v, which leaves it no room", m.name(i), lower, upper)
		}
	}
	return nil
}

func (m Model) name(i int) string { return cmp.Or(m.Parameters[i].Name, fmt.Sprint("parameter ", i+1)) }

// estimate deals with what needs no estimator: a faulty model, and one without parameters.
func estimate(m Model, by func() (*Posterior, error)) (*Posterior, error) {
	if err := m.check(); err != nil {
		return nil, err
	}
	if len(m.Parameters) > 0 {
		return by()
	}
	log := m.Likelihood.Log(nil)
	if !(log < math.Inf(1)) {
		return nil, fmt.Errorf("the log likelihood is %v", log)
	}
	return &Posterior{Log: log, Method: occam.Exact, Draws: [][]float64{{}}}, nil
}

// stream returns the random numbers of the task that the path names.
func stream(seed uint64, path ...int) *rand.Rand {
	r := rand.NewPCG(seed, 0x9e3779b97f4a7c15)
	for _, step := range path {
		r.Seed(r.Uint64()+uint64(step), r.Uint64()^uint64(step))
	}
	r.Seed(r.Uint64(), r.Uint64()) // or neighbouring tasks would start from neighbouring states
	return rand.New(r)
}
