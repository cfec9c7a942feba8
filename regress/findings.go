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
	Sample   []weighted      `json:"sample,omitempty"`
	Average  *average        `json:"average,omitempty"`
	Warnings []occam.Warning `json:"warnings,omitempty"`
}

// scored is a model with its place in the posterior.
type scored struct {
	Name        string  `json:"name"`
	Terms       []int   `json:"terms"`
	Impossible  bool    `json:"impossible,omitempty"`
	LogEvidence float64 `json:"log_evidence"`
	Probability float64 `json:"probability"`
	// RSS is 1 − R² of least squares, or 0 if there are too few rows for that.
	RSS float64 `json:"rss"`
	// Penalties are the ratios of prior to noise precision: one for ridge, and
	// for ard one for each column of the terms, with 0 for a column left out.
	Penalties []float64 `json:"penalties,omitempty"`

	logPosterior float64
}

type weighted struct {
	Terms  []int   `json:"terms"`
	Weight float64 `json:"weight"`
}

func (p *problem) search(ctx context.Context) (*findings, error) {
	if p.Models != nil || p.settings.Prior.shrinks() {
		return p.compare(ctx)
	}
	if _, err := p.possible(p.kept); err != nil {
		return nil, fmt.Errorf("no model can hold all of --keep: %w", err)
	}
	e := newEnumeration(p)
	search := e.run
	switch {
	case p.settings.Search == Exact && !e.feasible():
		return nil, occam.BadSetting("--search exact can take %d of these terms, but there are %s; use --search mcmc, --keep or --features",
			mostHeadTerms+len(e.tail), phrase.Whole(len(p.free)))
	case p.settings.Search == MCMC && len(p.free) > 0, p.settings.Search == Auto && !e.quick():
		search = p.sample
	}
	found, err := search(ctx)
	if err != nil {
		return nil, err
	}
	return found, p.solveEach(ctx, len(found.Models), func(i int) []int { return found.Models[i].Terms }, func(i int, s solution) {
		model := &found.Models[i]
		model.Name = p.modelName(model.Terms)
		p.weigh(model, s)
	})
}

// weigh sets a model's evidence under a g-prior.
func (p *problem) weigh(model *scored, s solution) {
	model.RSS, model.LogEvidence = s.rss, p.score.ExactLogFactor(len(s.Columns), s.rss)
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
	var logs []float64
	var impossible error
	for i := range found.Models {
		model := &found.Models[i]
		if p.settings.Prior.shrinks() {
			if err := p.shrink(ctx, model); err != nil {
				return nil, err
			}
		} else if s, why := p.possible(model.Terms); why != nil {
			impossible = fmt.Errorf("%q cannot be fitted: %w", model.Name, why)
			found.Warnings = append(found.Warnings, occam.Warn("impossible", "The model %v.", impossible))
			model.Impossible = true
		} else {
			p.weigh(model, s)
		}
		model.logPosterior = model.logEvidence()
		logs = append(logs, model.logPosterior)
	}
	logTotal := special.LogSumExp(logs)
	if math.IsInf(logTotal, -1) {
		return nil, fmt.Errorf("--formula %w", impossible)
	}
	slices.SortStableFunc(found.Models, func(a, b scored) int { return cmp.Compare(b.logPosterior, a.logPosterior) })
	for i, model := range found.Models {
		found.Models[i].Probability = math.Exp(model.logPosterior - logTotal)
		for _, t := range model.Terms {
			found.Inclusion[t] += found.Models[i].Probability
		}
	}
	return found, ctx.Err()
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
