// Package custom compares models that are written in a small language, such as
//
//	decay: y ~ normal(a*exp(-b*t), s); a ~ normal(0, 10); b ~ exponential(1); s ~ lognormal(0, 1)
//
// A statement about a column is a likelihood, and one about any other name is
// the prior of a parameter. Each model is compiled to vector operations over the
// rows, and given to an estimator of package marginal, which also takes Go functions.
package custom

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/marginal"
	"github.com/occam/occam/table"
)

// A Method is a way to find the evidence.
type Method string

// The methods. Auto is SMC, the one that assumes nothing about the posterior's shape.
const (
	Auto       Method = "auto"
	SMC        Method = "smc"
	Laplace    Method = "laplace"
	Quadrature Method = "quadrature"
)

// A Comparison holds the settings. Only Models must be given.
type Comparison struct {
	// Models are texts, each a name, a colon and statements.
	Models []string
	Method Method
	// Tolerance is the greatest standard error that SMC may leave; 0.1 by default.
	Tolerance float64
	Seed      uint64
	// Baseline and Case say how levels are ordered and matched, as in [table.Selection].
	Baseline []string
	Case     table.Case
}

// A Fit ranks the models at equal prior odds. It never changes.
type Fit struct {
	Models occam.Ranking
	// Failed names the models whose evidence could not be found. The warnings say why.
	Failed []string
	// Rows counts the rows used, and RowsSkipped those left out for a missing value.
	Rows, RowsSkipped int64
	Warnings          []occam.Warning

	fitted map[string]*fitted
	data   *data
	seed   uint64
}

// A fitted model has no posterior if the data rule it out.
type fitted struct {
	*program
	posterior *marginal.Posterior
	bestFit   float64
}

// A Parameter summarises the posterior of one. Its Mean is NaN if the tails are too heavy for one.
type Parameter struct {
	Name         string
	Mean, Median float64
	occam.Interval
}

// Check finds the faults in the settings, and in the models' syntax, that need no data to find.
func (c Comparison) Check() error {
	_, _, err := c.prepare()
	return err
}

func (c Comparison) prepare() (scripts []*script, by marginal.Estimator, err error) {
	switch c.Method {
	case "", Auto, SMC:
		smc := marginal.SMC{Tolerance: c.Tolerance, Seed: c.Seed}
		by, err = smc, smc.Check()
	case Laplace:
		by = marginal.Laplace{Seed: c.Seed}
	case Quadrature:
		by = marginal.Quadrature{Tolerance: 1e-6}
	default:
		err = occam.BadSetting("--method is %.80q, but must be auto, smc, laplace or quadrature", c.Method)
	}
	if len(c.Models) == 0 {
		err = occam.BadSetting("there is no --model; give one like 'level: y ~ normal(m, 1); m ~ normal(0, 10)'")
	}
	if err != nil {
		return nil, nil, err
	}
	for i, text := range c.Models {
		s, err := parse(text, fmt.Sprint("model ", i+1))
		if err != nil {
			return nil, nil, err
		}
		if slices.ContainsFunc(scripts, func(other *script) bool { return other.name == s.name }) {
			return nil, nil, occam.BadSetting("two models are named %.80q", s.name)
		}
		scripts = append(scripts, s)
	}
	return scripts, by, nil
}

// Fit finds each model's evidence and posterior. It holds the columns that they use in memory.
func (c Comparison) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	scripts, by, err := c.prepare()
	if err != nil {
		return nil, err
	}
	var programs []*program
	d, err := table.UntilSettled(func() (*data, error) {
		if programs, err = c.compileAll(scripts, src.Schema()); err != nil {
			return nil, err
		}
		return readData(ctx, src, fieldsOf(programs), table.Selection{Baseline: c.Baseline, Case: c.Case})
	})
	if err != nil {
		return nil, err
	}
	f := &Fit{Rows: int64(d.rows()), RowsSkipped: int64(d.skipped), Warnings: d.warnings, fitted: map[string]*fitted{}, data: d, seed: c.Seed}
	evidences, err := f.comparable(programs)
	if err != nil {
		return nil, err
	}
	if evidences, err = f.weigh(ctx, src, programs, evidences, by); err != nil {
		return nil, err
	}
	if f.Models, err = occam.Compare(evidences...); err != nil {
		return nil, err
	}
	f.Warnings = append(f.Warnings, f.fitted[f.Models[0].Name].misfits(d, c.Seed)...)
	return f, ctx.Err()
}

// weigh returns the evidences that could be found, completed. One model's failure spoils no other's.
func (f *Fit) weigh(ctx context.Context, src table.Source, programs []*program, evidences []occam.Evidence, by marginal.Estimator) (found []occam.Evidence, _ error) {
	var reasons []string
	var failures []error
	for i, p := range programs {
		m, e := &fitted{program: p, bestFit: math.NaN()}, evidences[i]
		f.fitted[p.name] = m
		if reason := m.ruledOut(ctx, src, f.data); reason != "" {
			e.Log, e.Method, reasons = math.Inf(-1), occam.Exact, append(reasons, reason)
			f.Warnings = append(f.Warnings, occam.Warn("ruled-out", "The data rule out a model: %s.", reason))
		} else if err := f.estimate(ctx, src, m, by); err == nil {
			e.Log, e.Method, e.Error = m.posterior.Log, m.posterior.Method, m.posterior.Error
		} else {
			f.Failed, failures = append(f.Failed, p.name), append(failures, fmt.Errorf("model %.80q: %w", p.name, err))
			f.Warnings = append(f.Warnings, occam.Warn("model-failed", "Left out %v.", failures[len(failures)-1]))
			continue
		}
		found = append(found, e)
	}
	switch {
	case len(reasons) < len(found):
		return found, ctx.Err()
	case len(failures) > 0:
		return nil, failures[0]
	}
	return nil, fmt.Errorf("the data rule out every model: %s", strings.Join(reasons, "; "))
}

func (c Comparison) compileAll(scripts []*script, schema table.Schema) (programs []*program, err error) {
	for _, s := range scripts {
		p, err := compile(s, schema)
		switch {
		case err != nil:
			return nil, err
		case (c.Method == Laplace || c.Method == Quadrature) && p.hasWholeParameter():
			return nil, occam.BadSetting("model %.80q has a parameter that is a whole number, so it needs --method smc", p.name)
		case c.Method == Quadrature && len(p.priors) > marginal.MaxDimensions:
			return nil, occam.BadSetting("model %.80q has %d parameters, and --method quadrature takes at most %d", p.name, len(p.priors), marginal.MaxDimensions)
		}
		programs = append(programs, p)
	}
	return programs, nil
}

// fieldsOf returns the columns that any of the programs use, by name.
func fieldsOf(programs []*program) (fields []table.Field) {
	for _, p := range programs {
		fields = append(fields, p.columns...)
	}
	slices.SortFunc(fields, func(a, b table.Field) int { return cmp.Compare(a.Name, b.Name) })
	return slices.Compact(fields)
}

// comparable returns what each evidence will be of, and refuses before any work is done if they differ.
func (f *Fit) comparable(programs []*program) (evidences []occam.Evidence, err error) {
	for _, p := range programs {
		if err := p.checkLevels(f.data); err != nil {
			return nil, err
		}
		var of occam.Data
		var names, measures []string
		for _, t := range p.responses {
			names, measures = append(names, p.column(t).Name), append(measures, string(occam.Density))
			if of.Add(f.data.columns[p.column(t).Name]...); t.law.support.Whole {
				measures[len(measures)-1] = string(occam.Mass)
			}
		}
		of.Response, of.Measure, of.Rows = strings.Join(names, " with "), occam.Measure(strings.Join(measures, " with a ")), f.Rows
		evidences = append(evidences, occam.Evidence{Model: p.name, Of: of})
		if _, err := occam.Compare(evidences[0], evidences[len(evidences)-1]); err != nil && of.Response == evidences[0].Of.Response {
			return nil, fmt.Errorf("%w of %s; use families of whole numbers in all models, or in none", err, of.Response)
		} else if err != nil {
			return nil, err
		}
	}
	return evidences, nil
}

func (f *Fit) estimate(ctx context.Context, src table.Source, m *fitted, by marginal.Estimator) (err error) {
	model := m.model(f.data)
	if m.everPossible(ctx, model, f.data.rows(), f.seed) {
		m.posterior, err = by.Estimate(ctx, model)
	} else {
		err = cmp.Or(ctx.Err(), marginal.ErrNoMass)
	}
	if errors.Is(err, marginal.ErrNoMass) {
		return fmt.Errorf("%w%s", err, m.impossibleRow(ctx, src, f.data, f.seed))
	} else if err != nil {
		return err
	}
	m.bestFit = model.BestFit(ctx, m.posterior)
	f.Warnings = slices.Concat(f.Warnings, m.doubts(), m.undefinedShare(f.data, f.seed))
	return nil
}

// Parameters describes those of a model, with intervals of this mass; 0 means 0.95.
func (f *Fit) Parameters(model string, level float64) (estimates []Parameter) {
	m, tail := f.fitted[model], (1-cmp.Or(level, occam.DefaultLevel))/2
	if m == nil || m.posterior == nil {
		return nil
	}
	for i, t := range m.priors {
		quantile, mean := func(p float64) float64 { return t.round(m.posterior.Quantile(i, p)) }, m.posterior.Mean(i)
		if t.law.support.Whole {
			mean -= 0.5
		}
		estimates = append(estimates, Parameter{t.subject, mean, quantile(0.5), occam.Interval{Lower: quantile(tail), Upper: quantile(1 - tail)}})
	}
	return estimates
}

// Draws returns equally weighted draws from a model's posterior, by parameter. The same index is the same draw.
func (f *Fit) Draws(model string) map[string][]float64 {
	draws := map[string][]float64{}
	if m := f.fitted[model]; m != nil && m.posterior != nil {
		for _, theta := range m.posterior.Draws {
			for i, t := range m.priors {
				draws[t.subject] = append(draws[t.subject], t.round(theta[i]))
			}
		}
	}
	return draws
}

// round turns the continuous stand-in for a whole parameter back into it.
func (t *term) round(value float64) float64 {
	if t.law.support.Whole {
		return math.Floor(value)
	}
	return value
}

func random(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }
