// Package regress answers the question "which predictors matter?". It ranks
// the subsets of a table's columns by their evidence, and averages over them.
package regress

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A Prior is a prior on the slopes.
type Prior string

// The first three are Zellner's: slopes ~ N(0, gσ²(XᵀX)⁻¹) in every subset.
// The last two fit the full model, on standardised columns.
const (
	JZS    Prior = "jzs"     // g ~ InvGamma(½, n/2)
	HyperG Prior = "hyper-g" // p(g) = ½(1+g)^(−3/2)
	G      Prior = "g"       // g = n
	Ridge  Prior = "ridge"   // one precision, at the evidence's maximum
	ARD    Prior = "ard"     // a precision for each column, at the evidence's maximum
)

func (p Prior) shrinks() bool { return p == Ridge || p == ARD }

// A ModelPrior is a prior on subsets.
type ModelPrior string

// The model priors.
const (
	BetaBinomial ModelPrior = "beta-binomial" // every number of terms is as likely
	Uniform      ModelPrior = "uniform"       // every subset is as likely
)

// A Search is a way to explore the subsets.
type Search string

// The searches.
const (
	Auto  Search = "auto" // Exact where that is quick, else MCMC
	Exact Search = "exact"
	MCMC  Search = "mcmc"
)

// Linear holds the settings of a regression with normal noise. Only Target,
// or else Formulas, must be set.
type Linear struct {
	Target string `json:"target,omitempty"`
	table.Selection
	// Formulas, like "y ~ a + log(b)", are ranked in place of all subsets, at equal prior odds.
	Formulas []string `json:"formulas,omitempty"`
	// Keep names terms that are in every subset.
	Keep []string `json:"keep,omitempty"`
	// Effects names terms to estimate adjusted for all others, without selection.
	Effects []string `json:"effects,omitempty"`
	// TwoValued allows a target with only two values, for which normal noise is a poor model.
	TwoValued bool `json:"two_valued,omitempty"`

	Prior      Prior      `json:"prior"`       // JZS by default
	ModelPrior ModelPrior `json:"model_prior"` // BetaBinomial by default
	Search     Search     `json:"search"`      // Auto by default
	// Top is how many of the most probable subsets to list.
	Top int `json:"top"`
	// Level is the mass of intervals; 0.95 by default.
	Level float64 `json:"level"`
	// Seed starts the random streams of MCMC; 1 by default.
	Seed uint64 `json:"seed,string"`
}

// DefaultTop is how many subsets are listed unless Top is set.
const DefaultTop = 10

const maxTop = 100_000

// Fit reads a table once, in parallel, and ranks its models.
func (l Linear) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	stats, sample, err := l.gather(ctx, src)
	if err != nil {
		return nil, err
	}
	fit, err := stats.fit(ctx)
	if err != nil {
		return nil, err
	}
	fit.check(sample)
	return fit, nil
}

// Check reports a fault in the settings that no table could mend.
func (l Linear) Check() error {
	_, err := l.withDefaults()
	return err
}

func (l Linear) withDefaults() (Linear, error) {
	l.Prior, l.ModelPrior, l.Search = cmp.Or(l.Prior, JZS), cmp.Or(l.ModelPrior, BetaBinomial), cmp.Or(l.Search, Auto)
	l.Top, l.Level, l.Seed = cmp.Or(l.Top, DefaultTop), cmp.Or(l.Level, occam.DefaultLevel), cmp.Or(l.Seed, 1)
	for _, list := range []*[]string{&l.Formulas, &l.Keep, &l.Effects, &l.Features, &l.Ignore, &l.Categorical, &l.Baseline} {
		*list = append([]string(nil), *list...)
	}
	var conflict error
	switch formulas := len(l.Formulas) > 0; {
	case l.Target == "" && !formulas:
		conflict = occam.BadSetting("name the column to explain with --target")
	case l.Top < 0 || l.Top > maxTop:
		conflict = occam.BadSetting("--top is %d, but must be from 1 to %s", l.Top, phrase.Whole(maxTop))
	case formulas && len(l.Features)+len(l.Ignore)+len(l.Keep) > 0:
		conflict = occam.BadSetting("--formula names its own terms, so it does not go with --features, --ignore or --keep")
	case l.Prior.shrinks() && len(l.Keep) > 0:
		conflict = occam.BadSetting("--prior %s fits the full model, so it does not go with --keep", l.Prior)
	case l.Prior == ARD && len(l.Formulas) > 1:
		conflict = occam.BadSetting("--prior ard always favours more terms, so it cannot rank formulas; give one, or another --prior")
	}
	return l, cmp.Or(conflict, occam.CheckLevel(l.Level), oneOf("--prior", l.Prior, JZS, HyperG, G, Ridge, ARD),
		oneOf("--model-prior", l.ModelPrior, BetaBinomial, Uniform), oneOf("--search", l.Search, Auto, Exact, MCMC))
}

func oneOf[T ~string](flag string, value T, allowed ...T) error {
	if slices.Contains(allowed, value) {
		return nil
	}
	var names []string
	for _, name := range allowed {
		names = append(names, string(name))
	}
	return occam.BadSetting("%s is %.80q, but must be %s", flag, string(value), phrase.Or(names))
}
