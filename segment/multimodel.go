// Package segment answers the question "how many different laws are there, and
// who follows which?". It fits a mixture of linear or logistic regressions
// under a gate, or one regression for each group, and merges the parts until
// they can be told apart.
package segment

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/stray"
	"github.com/occam/occam/table"
)

// A Gate says how a row's features bear on which expert it follows.
type Gate string

// The gates.
const (
	Softmax Gate = "softmax" // the log odds between experts are linear in the features
	None    Gate = "none"    // every row has the same chances
)

// A Method is the way a mixture is fitted and scored.
type Method string

// The methods.
const (
	Variational Method = "variational" // by variational Bayes, scored by its bound on the evidence
	EM          Method = "em"          // by maximum likelihood, scored by BIC
)

// A Family is the distribution of the target about a law.
type Family string

// The families.
const (
	Gaussian Family = "gaussian"
	Logistic Family = "logistic"
)

// Multimodel holds the settings of a fit. Only Target must be set.
type Multimodel struct {
	Target string `json:"target"`
	table.Selection
	// By names a column whose groups each get a regression, in place of a mixture.
	By string `json:"by,omitempty"`

	// MinK and MaxK bound the number of experts: by default 1, and 5 or MinK if that is more.
	MinK   int    `json:"min_k,omitempty"`
	MaxK   int    `json:"max_k,omitempty"`
	Gate   Gate   `json:"gate,omitempty"`   // Softmax by default
	Method Method `json:"method,omitempty"` // Variational by default

	// Family is by default Logistic for a target with two values, and else Gaussian.
	Family Family `json:"family,omitempty"`
	// Event is the value of a logistic target whose probability is modelled; by default the later.
	Event string `json:"event,omitempty"`
	// Alpha is the chance allowed of telling apart parts that follow one law; 0.05 by default.
	Alpha float64 `json:"alpha"`
	// Level is the mass of intervals; 0.95 by default.
	Level float64 `json:"level"`
	// Seed starts the random streams of a mixture's search; 1 by default.
	Seed uint64 `json:"seed,string"`
}

// DefaultMaxK is the most experts tried unless MaxK is set.
const DefaultMaxK = 5

// The limits on a fit.
const (
	MaxExperts      = 20
	maxGroups       = 50_000
	maxCoefficients = 300        // of one law, counting each level
	maxGroupCells   = 50_000_000 // groups × coefficients²
	maxCells        = 2e8        // rows × coefficients, where the rows are held in memory
)

// Check reports a fault in the settings that no table could mend.
func (m Multimodel) Check() error {
	_, err := m.withDefaults()
	return err
}

func (m Multimodel) withDefaults() (Multimodel, error) {
	m.Alpha, m.Level, m.Seed = cmp.Or(m.Alpha, occam.DefaultAlpha), cmp.Or(m.Level, occam.DefaultLevel), cmp.Or(m.Seed, 1)
	for _, list := range []*[]string{&m.Features, &m.Ignore, &m.Categorical, &m.Baseline} {
		*list = append([]string(nil), *list...)
	}
	if m.By == "" {
		m.MinK, m.MaxK = cmp.Or(m.MinK, 1), cmp.Or(m.MaxK, max(DefaultMaxK, m.MinK))
		m.Gate, m.Method = cmp.Or(m.Gate, Softmax), cmp.Or(m.Method, Variational)
	}
	var conflict error
	switch {
	case m.Target == "":
		conflict = occam.BadSetting("name the column to explain with --target")
	case m.By != "" && (m.MinK != 0 || m.MaxK != 0 || m.Gate != "" || m.Method != ""):
		conflict = occam.BadSetting("--by fits one regression for each group and no mixture, so it does not go with --k, --gate or --method")
	case m.By == "" && !(1 <= m.MinK && m.MinK <= m.MaxK && m.MaxK <= MaxExperts):
		conflict = occam.BadSetting("--k is %d:%d, but must be a rising range within 1:%d", m.MinK, m.MaxK, MaxExperts)
	}
	return m, cmp.Or(occam.OneOf("--gate", m.Gate, Softmax, None), occam.OneOf("--method", m.Method, Variational, EM),
		occam.OneOf("--family", m.Family, Gaussian, Logistic), conflict, occam.CheckAlpha(m.Alpha), occam.CheckLevel(m.Level))
}

// Fit finds the segments of a table, which it reads twice, or again if it has stray values. Linear groups keep
// only statistics; mixtures and logistic groups hold the rows in memory.
func (m Multimodel) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	m, err := m.withDefaults()
	if err != nil {
		return nil, err
	}
	return table.UntilSettled(func() (*Fit, error) {
		src := &stray.Source{Source: src}
		p, err := m.survey(ctx, src)
		if err != nil {
			return nil, err
		}
		find := p.findExperts
		if m.By != "" {
			find = p.findGroups
		}
		found, shown, err := find(ctx, src)
		if err != nil {
			return nil, err
		}
		found.Warnings = slices.Concat(p.warnings, found.Warnings, misfits(p, found.Segments, shown))
		return newFit(p, found, shown)
	})
}
