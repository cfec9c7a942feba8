package regress

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

// A fitter is what a family adds to the searches, which all families share.
type fitter interface {
	// enumerator plans to score every subset.
	enumerator() enumerator
	newCursor() cursor
	// weigh sets the evidence of models that are possible.
	weigh(ctx context.Context, models []*scored) error
	// componentsOf returns the posteriors of subsets. Only if skewed is set may each have several shrinkages.
	componentsOf(ctx context.Context, subsets []weighted, skewed bool) ([]*component, error)
	// shrink sets the penalties that maximise a model's evidence, and that evidence.
	shrink(ctx context.Context, model *scored) error
	// unpenalised returns the posterior under the Jeffreys prior, with its scale
	// matrix as the covariance, and its degrees of freedom.
	unpenalised(ctx context.Context, columns []int) (normal, float64, error)
	// keep adds to the findings what the statistics could not give again.
	keep(ctx context.Context, found *findings) error
}

// An enumerator can take so many terms; it is quick if it needs a few seconds at most.
type enumerator struct {
	run       func(context.Context) (*findings, error)
	mostTerms int
	quick     bool
}

func (p *problem) search(ctx context.Context) (*findings, error) {
	if p.Models != nil || p.settings.Prior.fitsFull() {
		return p.compare(ctx)
	}
	if _, err := p.possible(p.kept); err != nil {
		return nil, fmt.Errorf("no model can hold all of --keep: %w", err)
	}
	e := p.fitter.enumerator()
	search := e.run
	switch feasible := len(p.free) <= e.mostTerms; {
	case p.settings.Search == Exact && !feasible:
		return nil, occam.BadSetting("--search exact can take %d of these terms, but there are %s; use --search mcmc, --keep or --features",
			e.mostTerms, phrase.Whole(len(p.free)))
	case p.settings.Search == MCMC && len(p.free) > 0, p.settings.Search == Auto && !(feasible && e.quick):
		search = p.sample
	}
	found, err := search(ctx)
	if err != nil {
		return nil, err
	}
	for _, t := range p.kept {
		found.Inclusion[t] = 1
	}
	var models []*scored
	for i := range found.Models {
		found.Models[i].Name, models = p.modelName(found.Models[i].Terms), append(models, &found.Models[i])
	}
	if err := p.fitter.weigh(ctx, models); err != nil {
		return nil, err
	}
	for _, t := range p.free {
		if found.Inclusion[t] > 0 {
			continue
		}
		if _, why := p.possible(append(slices.Clip(p.kept), t)); why != nil {
			found.Warnings = append(found.Warnings, occam.Warn("impossible", "%q could not be tested: in any model with it, %v.", p.Terms[t].Name, why))
		}
	}
	if p.tapered() {
		found.Warnings = append(found.Warnings, p.taperWarning())
	}
	found.rank(p)
	return found, nil
}

// rank turns the listed subsets' log posteriors into probabilities.
func (f *findings) rank(p *problem) {
	logs := make([]float64, len(f.Models))
	for i := range f.Models {
		model := &f.Models[i]
		if !p.gaussian() { // the search may only have estimated the evidence
			model.logPosterior = model.LogEvidence + p.logPrior[len(model.Terms)-len(p.kept)]
		}
		logs[i] = model.logPosterior
	}
	logTotal := max(f.logTotal, special.LogSumExp(logs))
	for i, log := range logs {
		f.Models[i].Probability = min(1, math.Exp(log-logTotal))
	}
	slices.SortStableFunc(f.Models, func(a, b scored) int { return cmp.Compare(b.logPosterior, a.logPosterior) })
}

// compare ranks the formulas, or else just the full model.
func (p *problem) compare(ctx context.Context) (*findings, error) {
	found := &findings{Inclusion: make([]float64, len(p.Terms))}
	for _, m := range p.Models {
		found.Search, found.Models = Exact, append(found.Models, scored{Name: m.Name, Terms: slices.Sorted(slices.Values(m.Terms))})
	}
	if p.Models == nil {
		found.Models = []scored{{Name: p.modelName(p.free), Terms: p.free}}
	}
	if err := p.weighAll(ctx, found); err != nil {
		return nil, err
	}
	slices.SortStableFunc(found.Models, func(a, b scored) int { return cmp.Compare(b.logEvidence(), a.logEvidence()) })
	var logs []float64
	for _, model := range found.Models {
		logs = append(logs, model.logEvidence())
	}
	logTotal := special.LogSumExp(logs)
	for i, model := range found.Models {
		found.Models[i].Probability = math.Exp(logs[i] - logTotal)
		for _, t := range model.Terms {
			found.Inclusion[t] += found.Models[i].Probability
		}
	}
	return found, ctx.Err()
}

// weighAll sets the evidence of listed models, and warns of those that are impossible unless all are.
func (p *problem) weighAll(ctx context.Context, found *findings) error {
	var possible []*scored
	var impossible error
	for i := range found.Models {
		model := &found.Models[i]
		if p.settings.Prior.shrinks() {
			if err := p.shrink(ctx, model); err != nil {
				return err
			}
		} else if _, why := p.possible(model.Terms); why != nil {
			impossible, model.Impossible = fmt.Errorf("%.200q cannot be fitted: %w", model.Name, why), true
			found.Warnings = append(found.Warnings, occam.Warn("impossible", "The model %v.", impossible))
		} else {
			possible = append(possible, model)
		}
	}
	if impossible != nil && possible == nil {
		return fmt.Errorf("the model %w", impossible)
	}
	return p.fitter.weigh(ctx, possible)
}

func (p *problem) shrink(ctx context.Context, model *scored) error {
	occam.ReportProgress(ctx, "maximising the evidence", -1)
	if err := p.fitter.shrink(ctx, model); err != nil {
		return err
	}
	if p.Models == nil {
		model.Name = p.modelName(model.Terms)
	}
	return nil
}

// setPenalties takes one for every column, 0 for those left out, and keeps the terms that have any.
func (p *problem) setPenalties(model *scored, penalties []float64) {
	model.Terms = slices.DeleteFunc(slices.Clone(model.Terms), func(term int) bool {
		return !slices.ContainsFunc(p.Terms[term].Columns, func(j int) bool { return penalties[j] > 0 })
	})
	for _, j := range p.ColumnsOf(model.Terms) {
		model.Penalties = append(model.Penalties, penalties[j])
	}
}

// averageSample takes the moments of the slopes from the sample of subsets.
func (p *problem) averageSample(ctx context.Context, found *findings) error {
	components, err := p.fitter.componentsOf(ctx, found.Sample, false)
	if err != nil {
		return err
	}
	var all pool
	for _, c := range components {
		all.parts = append(all.parts, c.moments(p.varianceScale()))
	}
	found.Average = all.total()
	return nil
}
