package regress

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A Fit is a ranking of linear models and their average. It never changes,
// and many goroutines may use it.
type Fit struct {
	// Models are the most probable, each with its log Bayes factor against the
	// intercept-only model, which is named "1".
	Models occam.Ranking
	Terms  []Term
	Family Family
	// Search is Exact or MCMC, or empty if only the full model was fitted.
	Search Search
	// Rows counts the rows used, and RowsSkipped those left out for a missing value.
	Rows, RowsSkipped int64
	Warnings          []occam.Warning

	stats     *Stats
	found     *findings
	posterior *posterior
	residuals *residuals // of a sample of the rows; never saved
}

// A Term is a column, or a formula's product, with the posterior probability that it matters.
type Term struct {
	Name      string
	Inclusion float64
	// Adjusted is the inclusion that allows for overdispersed Poisson counts; otherwise it is the same.
	Adjusted float64
}

var (
	_ occam.Merger    = (*Fit)(nil)
	_ table.Predictor = (*Fit)(nil)
)

// fit keeps s, which must not change afterwards. Outside the gaussian family it needs the table again.
func (s *Stats) fit(ctx context.Context, src table.Source) (*Fit, error) {
	p, err := newProblem(s)
	if err != nil {
		return nil, err
	}
	var found *findings
	if s.settings = p.settings; p.gaussian() {
		found, err = p.find(ctx)
	} else if src == nil {
		err = errNoStatistics(p.settings.Family)
	} else {
		found, err = p.findGeneralised(ctx, s.rows.Plan, src)
	}
	if err != nil {
		return nil, err
	}
	found.Warnings = slices.Concat(s.leftOut, s.rows.Warnings(p.Design), found.Warnings, p.exactFit(found.Models[0]))
	return newFit(s, p, found, parallel.Threads(ctx)), nil
}

// find estimates the effects, which may fail quickly, and then searches.
func (p *problem) find(ctx context.Context) (*findings, error) {
	effects, err := p.effects(ctx)
	if err != nil {
		return nil, err
	}
	found, err := p.search(ctx)
	if err != nil {
		return nil, err
	}
	found.Effects = effects
	return found, p.fitter.keep(ctx, found)
}

func newFit(s *Stats, p *problem, found *findings, threads int) *Fit {
	f := &Fit{Family: p.settings.Family, Search: found.Search, Rows: s.rows.Fingerprint.Rows, RowsSkipped: s.rows.Skipped,
		Warnings: slices.Clone(found.Warnings), stats: s, found: found, posterior: newPosterior(p, found, threads)}
	data := occam.Data{Response: s.rows.Plan.Response(), Measure: occam.Density, Fingerprint: *cmp.Or(found.Fingerprint, &s.rows.Fingerprint)}
	for i, model := range found.Models {
		if i < s.settings.Top || p.Models != nil {
			f.Models = append(f.Models, occam.Ranked{Name: model.Name, Evidence: p.evidence(model, data, found.Dispersion), Probability: model.Probability})
		}
	}
	p.PredictWithout(func(term int) bool { return found.Inclusion[term] < 1e-12 })
	// Formulas may hold a product both about its means and about zero.
	places := map[string]int{}
	for t, term := range p.Terms {
		if _, ok := places[term.Name]; !ok {
			places[term.Name], f.Terms = len(f.Terms), append(f.Terms, Term{Name: term.Name})
		}
		sum, adjusted := &f.Terms[places[term.Name]], found.Inclusion[t]
		if found.Adjusted != nil {
			adjusted = found.Adjusted[t]
		}
		sum.Inclusion, sum.Adjusted = min(1, sum.Inclusion+found.Inclusion[t]), min(1, sum.Adjusted+adjusted)
	}
	return f
}

// exactFit warns if the best model leaves no noise.
func (p *problem) exactFit(best scored) []occam.Warning {
	switch crowded := best.Penalties != nil && float64(p.y) >= p.n-1; {
	case !p.gaussian():
	case crowded && float64(len(p.ColumnsOf(best.Terms))) > p.n/2 && p.fullComponent(best).rss < 1e-4:
		return []occam.Warning{occam.Warn(noNoise, "With more columns than rows the evidence can be highest with no noise, as it is here, "+
			"so intervals may be far too narrow. The default --prior jzs pays for choosing among so many.")}
	case best.RSS == leastRSS:
		return []occam.Warning{occam.Warn("exact-fit", "The fit of %s is exact, so the target is probably computed from %s; leave out what gives it away with --ignore.",
			best.Name, phrase.Agree(len(best.Terms), "that term", "those terms"))}
	}
	return nil
}

const noNoise = "no-noise"

func (f *Fit) warnsOf(code string) bool {
	return slices.ContainsFunc(f.found.Warnings, func(w occam.Warning) bool { return w.Code == code })
}

// Inclusion returns the probability that a term matters, or NaN if there is no such term.
func (f *Fit) Inclusion(term string) float64 {
	if i := slices.IndexFunc(f.Terms, func(t Term) bool { return t.Name == term }); i >= 0 {
		return f.Terms[i].Inclusion
	}
	return math.NaN()
}

// Stats returns a copy of a gaussian fit's statistics, to which more rows can be added.
func (f *Fit) Stats() *Stats { return f.stats.clone() }

// Merge implements [occam.Merger]. The search and what is shown follow f's settings.
func (f *Fit) Merge(ctx context.Context, others ...occam.Model) (occam.Model, error) {
	all := f.Stats()
	for i, model := range others {
		other, ok := model.(*Fit)
		if !ok {
			return nil, &occam.MergeError{Index: i, Err: fmt.Errorf("the kinds of model differ: %s and %s", f.Kind(), model.Kind())}
		}
		if err := all.Merge(other.stats); err != nil {
			return nil, &occam.MergeError{Index: i, Err: err}
		}
	}
	merged, err := all.fit(ctx, nil)
	if err != nil {
		return nil, err
	}
	return merged, nil
}
