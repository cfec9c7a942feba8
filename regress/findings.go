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

// findings are what a search learns. They are saved, so that no search is repeated.
type findings struct {
	Search Search `json:"search,omitempty"`
	// Models are the most probable, in order.
	Models    []scored  `json:"models"`
	Inclusion []float64 `json:"inclusion"`
	// InclusionError is the largest standard error, after MCMC.
	InclusionError float64 `json:"inclusion_error,omitempty"`
	// Sample and Average stand for the posterior over subsets: the first gives
	// its shape, the second its moments. Without them, Models are all there is.
	Sample  []weighted `json:"sample,omitempty"`
	Average *average   `json:"average,omitempty"`
	// Normals are the posteriors of some models, where the statistics cannot give them again.
	Normals []weightedNormal `json:"normals,omitempty"`
	Effects []effect         `json:"effects,omitempty"`
	// Dispersion is the variance of counts over their mean, if that is taken to be above 1.
	// Adjusted is the inclusion that allows for it, where the family does not.
	Dispersion float64   `json:"dispersion,omitempty"`
	Adjusted   []float64 `json:"adjusted,omitempty"`
	// Fingerprint is that of a logistic target, as 0 and 1.
	Fingerprint *occam.Fingerprint `json:"fingerprint,omitempty"`
	Warnings    []occam.Warning    `json:"warnings,omitempty"`
}

// scored is a model with its place in the posterior.
type scored struct {
	Name        string  `json:"name"`
	Terms       []int   `json:"terms"`
	Impossible  bool    `json:"impossible,omitempty"`
	LogEvidence float64 `json:"log_evidence"`
	Probability float64 `json:"probability"`
	// RSS is the share of the variance or deviance that its best fit leaves, or 0
	// if there are too few rows for that, and LogRatio that fit's log likelihood ratio.
	RSS      float64 `json:"rss"`
	LogRatio float64 `json:"log_ratio"`
	// Penalties are the ratios of prior to noise precision: one for ridge, and
	// for ard one for each column of the terms, with 0 for a column left out.
	Penalties []float64 `json:"penalties,omitempty"`

	logPosterior float64
}

type weighted struct {
	Terms  []int   `json:"terms"`
	Weight float64 `json:"weight"`
}

type weightedNormal struct {
	Weight float64 `json:"weight"`
	normal
}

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
	// A search may only have estimated the evidence of a model without weight.
	slices.SortStableFunc(found.Models, func(a, b scored) int {
		if max(a.Probability, b.Probability) > 1e-100 {
			return 0
		}
		return cmp.Compare(b.LogEvidence+p.logPrior[len(b.Terms)-len(p.kept)], a.LogEvidence+p.logPrior[len(a.Terms)-len(p.kept)])
	})
	return found, nil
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

func (m scored) logEvidence() float64 {
	if m.Impossible {
		return math.Inf(-1)
	}
	return m.LogEvidence
}

// leaders keep the best of the subsets offered.
type leaders struct {
	room int
	list []scored
	// bar is a log posterior below which no subset can be among them.
	bar float64
}

// mappedModels is how many subsets the map of models shows, whatever Top is.
const mappedModels = 30

func newLeaders(top int) *leaders {
	return &leaders{room: max(top, mappedModels), bar: -math.MaxFloat64}
}

func (l *leaders) offer(models ...scored) {
	if l.list = append(l.list, models...); len(l.list) >= 2*l.room {
		l.sorted()
	}
}

func (l *leaders) sorted() []scored {
	slices.SortFunc(l.list, func(a, b scored) int {
		return cmp.Or(cmp.Compare(b.logPosterior, a.logPosterior), slices.Compare(a.Terms, b.Terms))
	})
	if len(l.list) >= l.room {
		l.list = l.list[:l.room]
		l.bar = l.list[l.room-1].logPosterior
	}
	return l.list
}

// sampleSize returns how many subsets, each of about k slopes, to solve for the shape of the posterior.
func sampleSize(k int) int {
	size := float64(k + 1)
	return int(max(8, min(4096, 1e7/(size*size), 2e9/(size*size*size))))
}

// drawEvenly is systematic sampling. Of draws evenly spaced points between 0
// and 1 it takes those between from and to, which weights share among them, and
// visits each index that gets any, with its share of all points.
func drawEvenly(weights []float64, from, to float64, draws int, visit func(i int, weight float64)) {
	pointsBelow := func(x float64) int { return min(draws, int(x*float64(draws)+0.5)) }
	taken, end := pointsBelow(from), pointsBelow(to)
	for i := 0; i < len(weights) && taken < end; i++ {
		from += weights[i]
		if reached := min(end, pointsBelow(from)); reached > taken {
			visit(i, float64(reached-taken)/float64(draws))
			taken = reached
		}
	}
}
