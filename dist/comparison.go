// Package dist finds which distribution a column of numbers has. It ranks the
// families of package family, each under its Jeffreys prior, by fractional evidence.
package dist

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A Comparison holds the settings for a choice among families. Its zero value works.
type Comparison struct {
	// Column may be empty if the table has one column of numbers.
	Column string `json:"column"`
	// Families are the candidates: by default, all that have the known values they need.
	Families []string `json:"families,omitempty"`
	// Known gives values, such as a binomial's n, to each candidate that has one of that name.
	Known family.Known `json:"known,omitempty"`
	// Training is how many rows' worth of the likelihood makes the priors proper.
	Training float64 `json:"training"`
	// Prior, like "beta(2, 2)" or "gamma(2, 1)", replaces Jeffreys's for a single family.
	Prior string `json:"prior,omitempty"`
	// Level is the mass of intervals; 0.95 by default.
	Level float64 `json:"level"`
	// Seed picks the rows of a long column that check the fit; 1 by default.
	Seed uint64 `json:"seed,string"`
}

// DefaultTraining is one row more than a family of two parameters has.
const DefaultTraining = 3

// Fit reads a table once, in parallel, and ranks the families for its column.
func (c Comparison) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	s, err := c.Gather(ctx, src)
	if err != nil {
		return nil, err
	}
	return s.Fit(ctx)
}

// FitValues is [Comparison.Fit] for plain values, of which NaN is missing.
func (c Comparison) FitValues(ctx context.Context, values []float64) (*Fit, error) {
	t, err := table.New(table.NumberColumn(cmp.Or(c.Column, unnamed), values))
	if err != nil {
		return nil, err
	}
	return c.Fit(ctx, t)
}

const unnamed = "x"

// Check reports a fault in the settings that no table could mend.
func (c Comparison) Check() error {
	_, err := c.plan()
	return err
}

// A plan is checked settings, with what they name.
type plan struct {
	Comparison
	candidates []*family.Family
	// prior is nil for Jeffreys's.
	prior family.Distribution
}

func (c Comparison) plan() (p plan, err error) {
	c.Training, c.Level, c.Seed = cmp.Or(c.Training, DefaultTraining), cmp.Or(c.Level, occam.DefaultLevel), cmp.Or(c.Seed, 1)
	c.Known, c.Families = maps.Clone(c.Known), slices.Clone(c.Families)
	for i, name := range c.Families {
		c.Families[i] = strings.ToLower(strings.TrimSpace(name))
	}
	slices.Sort(c.Families)
	c.Families = slices.Compact(c.Families)
	if !(0 < c.Training && c.Training < math.Inf(1)) {
		return p, occam.BadSetting("--training is %v, but must be a positive number of rows, such as %d", c.Training, DefaultTraining)
	}
	p.Comparison = c
	if p.candidates, err = c.candidates(); err == nil && c.Prior != "" {
		p.prior, err = p.parsePrior()
	}
	return p, cmp.Or(err, occam.CheckLevel(c.Level))
}

func (c Comparison) candidates() (list []*family.Family, err error) {
	names, unused := c.Families, maps.Clone(c.Known)
	if len(names) == 0 {
		names = family.Names()
	}
	for _, name := range names {
		needs, may, err := family.Takes(name)
		if err != nil {
			return nil, occam.BadSetting("--families: %w", err)
		}
		known := maps.Clone(c.Known)
		maps.DeleteFunc(known, func(name string, _ float64) bool { return !slices.Contains(needs, name) && !slices.Contains(may, name) })
		lacks := slices.ContainsFunc(needs, func(name string) bool { _, given := known[name]; return !given })
		if lacks && len(c.Families) == 0 {
			continue
		}
		f, err := family.Lookup(name, known)
		switch {
		case err != nil:
			return nil, err
		case f.Support.Size == 1:
			list = append(list, f)
			maps.DeleteFunc(unused, func(name string, _ float64) bool { _, used := known[name]; return used })
		case len(c.Families) > 0:
			return nil, occam.BadSetting("--families has %s, whose observations are vectors, but a column holds single numbers", name)
		}
	}
	if len(unused) > 0 {
		return nil, occam.BadSetting("--known gives %s, which none of the families uses", phrase.And(phrase.Quoted(slices.Sorted(maps.Keys(unused)))))
	}
	return list, nil
}

func (p plan) parsePrior() (family.Distribution, error) {
	if len(p.Families) != 1 {
		return nil, occam.BadSetting("--prior is for a single family; name it with --families")
	}
	f := p.candidates[0]
	kind := f.Conjugate()
	if kind == "" {
		return nil, occam.BadSetting("--prior does not go with %s: bernoulli, binomial, geometric and negative-binomial "+
			"with a known r take a beta, and poisson and exponential a gamma", f.Name)
	}
	var theta []float64
	call, err := formula.Parse(strings.ToLower(p.Prior))
	if err == nil && call.Op == formula.Call && call.Name == kind && len(call.Args) == 2 {
		for _, argument := range call.Args {
			if value, err := formula.Value(argument.Text); err == nil {
				theta = append(theta, value)
			}
		}
	}
	priors, _ := family.Lookup(kind, nil) // it is in the catalogue
	if priors.Check(theta) != nil {
		return nil, occam.BadSetting("--prior is %.80q, but for %s must be %s(%s, %s) with two positive numbers, such as '%s(2, 1)'",
			p.Prior, f.Name, kind, priors.Parameters[0].Name, priors.Parameters[1].Name, kind)
	}
	return priors.At(theta), nil
}
