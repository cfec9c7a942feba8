// Package cluster finds how many groups the rows of a table fall into, and who
// is in each. It ranks mixtures by their evidence: within a cluster the columns
// of numbers are jointly normal or Student's t, and those of levels independent
// (latent classes). Missing cells are integrated out.
package cluster

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// A Form says what shapes the clusters may have in the columns of numbers.
type Form string

// The forms.
const (
	Full      Form = "full"      // each cluster has its own covariance matrix
	Tied      Form = "tied"      // all share one
	Diagonal  Form = "diagonal"  // each has its own variances, and no correlations
	Spherical Form = "spherical" // each has one variance, in standardised columns
	Heavy     Form = "heavy"     // as Full, but Student's t in place of the normal, so that outliers need no cluster of their own
)

// Forms returns all the forms.
func Forms() []Form { return []Form{Full, Tied, Diagonal, Spherical, Heavy} }

// dense reports whether the form has correlations.
func (f Form) dense() bool { return f != Diagonal && f != Spherical }

// free reports whether each cluster has a whole matrix of its own.
func (f Form) free() bool { return f == Full || f == Heavy }

// A Method is a way to fit and to score a mixture.
type Method string

// The methods.
const (
	// Variational ranks by a lower bound on the evidence.
	Variational Method = "variational"
	// EM maximises the likelihood, and ranks by BIC.
	EM Method = "em"
)

// The limits.
const (
	// DefaultMaxK is the most clusters tried unless more are asked for, and MaxClusters the most that may be.
	DefaultMaxK = 9
	MaxClusters = 100
	// The forms with correlations are tried on up to usualDense columns of numbers, or if asked for, on mostDense.
	usualDense = 100
	mostDense  = 1000
)

// A Mixture says which mixtures to rank. The zero value tries 1 to 9 clusters in every form, by variational Bayes.
type Mixture struct {
	table.Selection
	// MinK and MaxK bound the number of clusters. They default to 1, and to the larger of MinK and [DefaultMaxK].
	MinK int `json:"min_k"`
	MaxK int `json:"max_k"`
	// Covariance lists the forms to try. Of those that coincide, the first gives the name.
	Covariance []Form `json:"covariance,omitempty"`
	Method     Method `json:"method"`
	// Seed starts the random streams; 0 means 1.
	Seed uint64 `json:"seed,string"`
}

func (m Mixture) withDefaults() Mixture {
	m.MinK = cmp.Or(m.MinK, 1)
	m.MaxK, m.Method, m.Seed = cmp.Or(m.MaxK, max(m.MinK, DefaultMaxK)), cmp.Or(m.Method, Variational), cmp.Or(m.Seed, 1)
	return m
}

// Check reports what is wrong with the settings, whatever the data.
func (m Mixture) Check() error {
	m = m.withDefaults()
	if m.MinK < 1 || m.MaxK < m.MinK || m.MaxK > MaxClusters {
		return occam.BadSetting("--k is %d:%d, but must be a rising range within 1:%d", m.MinK, m.MaxK, MaxClusters)
	}
	if m.Method != Variational && m.Method != EM {
		return occam.BadSetting("--method is %q, but must be variational or em", m.Method)
	}
	for _, form := range m.Covariance {
		if !slices.Contains(Forms(), form) {
			return occam.BadSetting("--covariance has %q, but takes full, tied, diagonal, spherical and heavy", form)
		}
	}
	return nil
}

// Fit reads the rows into memory, ranks the mixtures and describes the best.
func (m Mixture) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	if err := m.Check(); err != nil {
		return nil, err
	}
	m = m.withDefaults()
	in, err := table.UntilSettled(func() (*input, error) { return read(ctx, m, src) })
	if err != nil {
		return nil, err
	}
	forms, err := m.forms(in)
	if err != nil {
		return nil, err
	}
	s := newSearch(m, forms, in)
	if err := s.run(ctx); err != nil {
		return nil, err
	}
	return newFit(ctx, m, in, s)
}

// forms returns those that are to be tried on this input.
func (m Mixture) forms(in *input) ([]Form, error) {
	switch d := len(in.Numbers); {
	case d > mostDense && slices.ContainsFunc(m.Covariance, Form.dense):
		return nil, occam.BadSetting("the forms with correlations take at most %d columns of numbers, and there are %d; pass --covariance diagonal,spherical", mostDense, d)
	case len(m.Covariance) > 0:
		return m.Covariance, nil
	case d > usualDense:
		in.warn("wide", "With %d columns of numbers the forms with correlations were not tried, so correlated columns may show as extra clusters. "+
			"Cluster the scores of occam reduce, or pass --covariance full,tied.", d)
		return []Form{Diagonal, Spherical}, nil
	}
	return Forms(), nil
}
