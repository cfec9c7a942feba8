package regress

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// A Coefficient is averaged over the models, in the units of the data. It is
// named "(intercept)", COLUMN or COLUMN=LEVEL.
type Coefficient struct {
	Name     string
	Mean, SD float64
	occam.Interval
}

// lowerTail prepares the intervals of this mass; 0 means the level of the settings.
func (p *posterior) lowerTail(level float64) family.Tail {
	return p.shape.Tail((1 - cmp.Or(level, p.settings.Level)) / 2)
}

func interval(m family.TMixture, lower family.Tail) occam.Interval {
	return occam.Interval{Lower: m.QuantileAt(lower), Upper: m.QuantileAt(lower.Opposite())}
}

// Coefficients returns the intercept and the slopes, with intervals of this
// mass; 0 means the level of the settings. Averaging pulls weak terms towards
// 0, so they serve prediction; for one term's effect see [Fit.Effects].
func (f *Fit) Coefficients(level float64) []Coefficient {
	p, s := f.posterior, new(scratch)
	lower, unit := p.lowerTail(level), p.Scales[p.y]
	describe := func(name string, m family.TMixture, mean, variance, offset float64) Coefficient {
		m.Transform(0, unit, offset)
		return Coefficient{name, mean*unit + offset, math.Sqrt(variance) * unit, interval(m, lower)}
	}
	zero := p.Zero()
	m, mean, variance := p.response(&zero, 0, s)
	coefficients := []Coefficient{describe("(intercept)", m, mean, variance, p.Means[p.y])}
	for _, c := range p.Coefficients {
		m, mean, variance := p.slope(&c.Combination, f.found.Inclusion[c.Term], s)
		coefficients = append(coefficients, describe(c.Name, m, mean, variance, 0))
	}
	return coefficients
}

// An Effect is the least-squares slope of a term adjusted for all others, with its t interval.
type Effect struct {
	Name     string
	Estimate float64
	occam.Interval
}

type effect struct {
	name string
	family.StudentT
}

// Effects returns those that the settings asked for, with intervals of this
// mass; 0 means the level of the settings.
func (f *Fit) Effects(level float64) (effects []Effect) {
	tail := (1 - cmp.Or(level, f.stats.settings.Level)) / 2
	for _, e := range f.effects {
		effects = append(effects, Effect{e.name, e.Centre, occam.Interval{Lower: e.Quantile(tail), Upper: e.Quantile(1 - tail)}})
	}
	return effects
}

func (p *problem) effects() (effects []effect, err error) {
	for _, name := range p.settings.Effects {
		more, err := p.effectsOf(name)
		if err != nil {
			return nil, fmt.Errorf("--effect %.80q: %w", name, err)
		}
		effects = append(effects, more...)
	}
	return effects, nil
}

func (p *problem) effectsOf(name string) (effects []effect, err error) {
	var names []string
	for _, term := range p.Terms {
		names = append(names, term.Name)
	}
	t := slices.Index(names, name)
	switch {
	case slices.Contains(p.Constant, name):
		return nil, fmt.Errorf("it is constant")
	case t < 0:
		return nil, occam.BadSetting("there is no such term; %s", phrase.Suggest(name, names))
	case p.y > design.MaxColumns:
		return nil, fmt.Errorf("adjusting for all %s takes more rows; give fewer with --features", phrase.Count(p.y, "column"))
	}
	// The term's columns go last, so that it is they that are found aliased if the others span them.
	var columns []int
	for _, other := range p.Terms {
		if other.Name != name {
			columns = append(columns, other.Columns...)
		}
	}
	others, columns := len(columns), append(columns, p.Terms[t].Columns...)
	slopes, aliased := p.solve(columns, nil)
	df := p.n - 1 - float64(len(columns)-len(aliased))
	switch {
	case df < 1:
		return nil, fmt.Errorf("adjusting for all %s takes more rows; give fewer with --features", phrase.Count(p.y, "column"))
	case len(aliased) > 0 && slices.Max(aliased) >= others:
		return nil, fmt.Errorf("the other terms determine it, so its own effect cannot be told from theirs; leave some out with --ignore")
	}
	for _, c := range p.Coefficients {
		if p.Terms[c.Term].Name != name {
			continue
		}
		weights := make([]float64, len(columns))
		for i, j := range c.Columns {
			if at := slices.Index(columns, j); at >= 0 {
				weights[at] = c.Weights[i] * p.Scales[p.y]
			}
		}
		scale := math.Sqrt(slopes.Covariance.Quadratic(weights) * slopes.rss / df)
		effects = append(effects, effect{c.Name, family.StudentT{Centre: simd.Dot(weights, slopes.Mean), Scale: scale, DF: df}})
	}
	return effects, nil
}
