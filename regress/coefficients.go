package regress

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
)

// A Coefficient is averaged over the models, in the units of the data, or of
// the log odds or log rate. It is named "(intercept)", COLUMN or COLUMN=LEVEL.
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
	p, scratches := f.posterior, make([]scratch, parallel.Threads(f.posterior.working))
	lower, coefficients := p.lowerTail(level), make([]Coefficient, 1+len(p.Coefficients))
	describe := func(name string, m family.TMixture, mean, variance, offset float64) Coefficient {
		m.Transform(0, p.unit, offset)
		return Coefficient{name, mean*p.unit + offset, math.Sqrt(variance) * p.unit, interval(m, lower)}
	}
	zero := p.Zero()
	m, mean, variance := p.response(&zero, 0, &scratches[0])
	coefficients[0] = describe("(intercept)", m, mean, variance, p.offset)
	parallel.For(p.working, len(p.Coefficients), func(worker, i int) {
		c := &p.Coefficients[i]
		m, mean, variance := p.slope(&c.Combination, f.found.Inclusion[c.Term], &scratches[worker])
		coefficients[1+i] = describe(c.Name, m, mean, variance, 0)
	})
	return coefficients
}

// An Effect is the slope of a term adjusted for all others, without selection:
// least squares with its t interval, or else the Jeffreys mode with its normal one.
type Effect struct {
	Name     string
	Estimate float64
	occam.Interval
}

type effect struct {
	Name   string  `json:"name"`
	Centre float64 `json:"centre"`
	Scale  float64 `json:"scale"`
	// InverseDF is 0 for a normal.
	InverseDF float64 `json:"inverse_df"`
}

// Effects returns those that the settings asked for, with intervals of this
// mass; 0 means the level of the settings.
func (f *Fit) Effects(level float64) (effects []Effect) {
	tail := (1 - cmp.Or(level, f.stats.settings.Level)) / 2
	for _, e := range f.found.Effects {
		t := family.StudentT{Centre: e.Centre, Scale: e.Scale, DF: 1 / e.InverseDF}
		effects = append(effects, Effect{e.Name, e.Centre, occam.Interval{Lower: t.Quantile(tail), Upper: t.Quantile(1 - tail)}})
	}
	return effects
}

func (p *problem) effects(ctx context.Context) (effects []effect, err error) {
	unit := 1.0
	if p.gaussian() {
		unit = p.Scales[p.y]
	}
	for _, name := range p.settings.Effects {
		var slopes normal
		var df float64
		columns, err := p.adjustment(name)
		if err == nil {
			slopes, df, err = p.fitter.unpenalised(ctx, columns)
		}
		if err != nil {
			return nil, fmt.Errorf("--effect %.80q: %w", name, err)
		}
		for _, c := range p.Coefficients {
			if p.Terms[c.Term].Name == name {
				mean, square := slopes.along(&c.Combination, false, new(scratch))
				effects = append(effects, effect{c.Name, mean * unit, math.Sqrt(square) * unit, 1 / df})
			}
		}
	}
	return effects, nil
}

// adjustment returns, in order, the columns of a term and enough others to span the rest.
func (p *problem) adjustment(name string) ([]int, error) {
	var names []string
	var columns []int
	for _, term := range p.Terms {
		if names = append(names, term.Name); term.Name != name {
			columns = append(columns, term.Columns...)
		}
	}
	t, tooMany := slices.Index(names, name), fmt.Errorf("adjusting for all %s takes more rows; give fewer with --features", phrase.Count(p.y, "column"))
	switch {
	case slices.Contains(p.Constant, name):
		return nil, errors.New("it is constant")
	case t < 0:
		return nil, occam.BadSetting("there is no such term; %s", phrase.Suggest(name, names))
	case p.y > design.MaxColumns:
		return nil, tooMany
	}
	// The term's columns go last, so that it is they that are found aliased if the others span them.
	others, columns := len(columns), append(columns, p.Terms[t].Columns...)
	_, aliased := p.solve(columns, nil)
	switch {
	case !p.score.Allows(len(columns) - len(aliased)):
		return nil, tooMany
	case len(aliased) > 0 && slices.Max(aliased) >= others:
		return nil, errors.New("the other terms determine it, so its own effect cannot be told from theirs; leave some out with --ignore")
	}
	for _, i := range slices.Backward(aliased) {
		columns = slices.Delete(columns, i, i+1)
	}
	slices.Sort(columns)
	return columns, nil
}
