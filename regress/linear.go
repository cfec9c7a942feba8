// Package regress answers the question "which predictors matter?". It ranks
// the subsets of a table's columns by their evidence, and averages over them.
package regress

import (
	"cmp"
	"context"
	"fmt"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A Prior is a prior on the slopes.
type Prior string

// The first three are Zellner's, slopes ~ N(0, gσ²(XᵀX)⁻¹), and rank subsets;
// G is the only such prior for the families without a σ². The rest fit the full model.
const (
	JZS      Prior = "jzs"      // g ~ InvGamma(½, n/2)
	HyperG   Prior = "hyper-g"  // p(g) = ½(1+g)^(−3/2)
	G        Prior = "g"        // g = n
	Ridge    Prior = "ridge"    // one precision, at the evidence's maximum
	ARD      Prior = "ard"      // a precision for each column, at the evidence's maximum
	Jeffreys Prior = "jeffreys" // √det(XᵀWX)
)

func (p Prior) shrinks() bool  { return p == Ridge || p == ARD }
func (p Prior) fitsFull() bool { return p.shrinks() || p == Jeffreys }

// A Family is the distribution of the target about its linear predictor.
type Family string

// The families.
const (
	Gaussian Family = "gaussian"
	Logistic Family = "logistic"
	Poisson  Family = "poisson"
	// QuasiPoisson is Poisson with its log likelihood divided by the counts' dispersion.
	QuasiPoisson Family = "quasipoisson"
)

func (f Family) counts() bool { return f == Poisson || f == QuasiPoisson }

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

// Linear holds the settings of a linear or generalised linear regression. Only
// Target, or else Formulas, must be set.
type Linear struct {
	Target string `json:"target,omitempty"`
	table.Selection
	// Formulas, like "y ~ a + log(b)", are ranked in place of all subsets, at equal prior odds.
	Formulas []string `json:"formulas,omitempty"`
	// Keep names terms that are in every subset.
	Keep []string `json:"keep,omitempty"`
	// Effects names terms to estimate adjusted for all others, without selection.
	Effects []string `json:"effects,omitempty"`

	// Family is by default Logistic for a target with two values, and else Gaussian.
	Family Family `json:"family,omitempty"`
	// Event is the value of a logistic target whose probability is modelled; by default the later.
	Event string `json:"event,omitempty"`
	// Exposure names the column, such as time at risk, that a Poisson mean is proportional to.
	Exposure string `json:"exposure,omitempty"`

	Prior      Prior      `json:"prior,omitempty"` // JZS by default, or G where that does not apply
	ModelPrior ModelPrior `json:"model_prior"`     // BetaBinomial by default
	Search     Search     `json:"search"`          // Auto by default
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

// Fit ranks the models of a table. A gaussian fit reads it once and keeps only
// statistics; the other families hold its rows in memory.
func (l Linear) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	src = l.recorded(src)
	stats, sample, err := l.gather(ctx, src)
	if err != nil {
		return nil, err
	}
	fit, err := stats.fit(ctx, src)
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
	l.ModelPrior, l.Search = cmp.Or(l.ModelPrior, BetaBinomial), cmp.Or(l.Search, Auto)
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
	case l.Prior.fitsFull() && len(l.Keep) > 0:
		conflict = occam.BadSetting("--prior %s fits the full model, so it does not go with --keep", l.Prior)
	case (l.Prior == ARD || l.Prior == Jeffreys) && len(l.Formulas) > 1:
		conflict = occam.BadSetting("--prior %s cannot rank formulas; give one, or another --prior", l.Prior)
	case l.Exposure != "" && !l.Family.counts():
		conflict = occam.BadSetting("--exposure needs --family poisson or quasipoisson")
	}
	return l, cmp.Or(occam.OneOf("--family", l.Family, Gaussian, Logistic, Poisson, QuasiPoisson), occam.OneOf("--prior", l.Prior, JZS, HyperG, G, Ridge, ARD, Jeffreys),
		occam.OneOf("--model-prior", l.ModelPrior, BetaBinomial, Uniform), occam.OneOf("--search", l.Search, Auto, Exact, MCMC), conflict, occam.CheckLevel(l.Level))
}

// forTarget settles what depends on the target: its levels, if it has any, or else its first three values.
func (l Linear) forTarget(name string, levels []string, values []float64) (Linear, error) {
	twoValued := len(levels) == 2 || len(values) == 2
	if twoValued {
		l.Family = cmp.Or(l.Family, Logistic)
	}
	if l.Family = cmp.Or(l.Family, Gaussian); l.Family == Gaussian {
		l.Prior = cmp.Or(l.Prior, JZS)
	}
	switch l.Prior = cmp.Or(l.Prior, G); {
	case l.Family != Logistic && levels != nil:
		return l, fmt.Errorf("the target %q holds levels, but --family %s needs numbers", name, l.Family)
	case l.Family == Logistic && !twoValued:
		return l, fmt.Errorf("--family logistic needs a target with two values, but %q has more, such as %v", name, values)
	case l.Family != Logistic && l.Event != "":
		return l, occam.BadSetting("--event is for a logistic regression, but this one is %s", l.Family)
	case l.Family != Gaussian && (l.Prior == JZS || l.Prior == HyperG):
		return l, occam.BadSetting("--prior %s is for --family gaussian; a %s regression takes g, jeffreys, ridge or ard", l.Prior, l.Family)
	}
	return l, nil
}
