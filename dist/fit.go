package dist

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
)

// A Fit ranks families for a column. It never changes, and many goroutines may use it.
type Fit struct {
	Models            occam.Ranking
	Rows, RowsSkipped int64
	// Fraction is the share b of the likelihood that trained the priors; 0 under a prior of one's own.
	Fraction float64
	Warnings []occam.Warning

	stats *Stats
	// ranked is in the order of Models.
	ranked []*candidate
	// values is the sample, in order.
	values     []float64
	gap        *gap
	fitsBadly  bool
	predictive *tabulated
}

// A candidate has a posterior and an evidence, or the error that put it out of the running.
type candidate struct {
	*family.Family
	posterior *family.Posterior
	evidence  occam.Evidence
	err       error
}

// Fit ranks the families for the rows so far. More may be added afterwards.
func (s *Stats) Fit(ctx context.Context) (*Fit, error) { return s.fit(ctx, nil) }

// fit measures the gap unless it is known.
func (s *Stats) fit(ctx context.Context, known *gap) (*Fit, error) {
	if err := s.checkRows(); err != nil {
		return nil, err
	}
	f := &Fit{stats: s.clone(), Rows: s.summary.Data().Rows, RowsSkipped: s.skipped, values: s.sample.sorted(), gap: known}
	if s.skipped > 0 {
		f.warn("rows-skipped", "%s with no %s %s skipped.", phrase.Count(s.skipped, "row"), s.name(), phrase.Agree(s.skipped, "was", "were"))
	}
	for _, member := range s.candidates {
		f.ranked = append(f.ranked, &candidate{Family: member})
	}
	occam.ReportProgress(ctx, "fitting the families", -1)
	if err := f.weigh(ctx); err != nil {
		return nil, err
	}
	if err := f.rank(); err != nil {
		return nil, err
	}
	f.predictive = tabulate(f.Predictive(), f.ranked[0].posterior.Typical, f.whole())
	f.check()
	return f, nil
}

func (f *Fit) warn(code, format string, args ...any) {
	f.Warnings = append(f.Warnings, occam.Warn(code, format, args...))
}

func (f *Fit) whole() bool { return f.Models[0].Evidence.Of.Measure == occam.Mass }

func (s *Stats) constant() bool {
	low, high := s.summary.Range()
	return low == high
}

func (s *Stats) checkRows() error {
	low, high := s.summary.Range()
	switch n := s.summary.Count(); {
	case n == 0:
		return fmt.Errorf("the column %q has no values", s.name())
	case s.prior != nil:
		return nil
	case n <= s.Training:
		return fmt.Errorf("the column %q has %s, but needs more than the %v of --training; add rows, lower --training, or give one family a --prior",
			s.name(), phrase.Count(s.summary.Data().Rows, "value"), s.Training)
	case s.constant() && len(s.Families) == 0:
		return fmt.Errorf("the column %q is always %v, so it cannot tell the families apart; to fit one of a single parameter, name it with --families", s.name(), low)
	case low < high && high-low < 1/family.Largest:
		return fmt.Errorf("the values of %q differ by less than %v; use smaller units", s.name(), 1/family.Largest)
	}
	return nil
}

// weigh gives each candidate its evidence, or its error.
func (f *Fit) weigh(ctx context.Context) error {
	s := f.stats
	if c := f.ranked[0]; s.prior != nil {
		if c.posterior, c.err = c.UpdatePrior(s.summary, s.prior); c.err == nil {
			c.evidence = c.posterior.Evidence()
		}
		return nil
	}
	f.Fraction = s.Training / s.summary.Count()
	// Zeros say next to nothing about a negative binomial's r, so its training
	// must be counted in the other rows; and all candidates have to share the fraction.
	var sparse *candidate
	others := s.summary.Count() - s.summary.Zeros()
	if i := slices.IndexFunc(f.ranked, func(c *candidate) bool {
		return c.Name == "negative-binomial" && len(c.Parameters) > 0 && c.Parameters[0].Name == "r" && c.Admits(s.summary) == nil
	}); i >= 0 && others <= s.Training {
		f.ranked[i].err = fmt.Errorf("it needs more values that are not 0 than the %v of --training, and there %s %.0f",
			s.Training, phrase.Agree(int(others), "is", "are"), others)
	} else if i >= 0 && others < s.summary.Count() {
		sparse, f.Fraction = f.ranked[i], s.Training/others
	}
	if err := f.train(ctx); err != nil || sparse == nil || sparse.err == nil {
		return err
	}
	f.Fraction = s.Training / s.summary.Count() // it dropped out after all
	return f.train(ctx)
}

func (f *Fit) train(ctx context.Context) error {
	err := parallel.For(ctx, len(f.ranked), func(_, i int) {
		c := f.ranked[i]
		if c.err == nil && c.posterior == nil {
			c.posterior, c.err = c.Update(ctx, f.stats.summary)
		}
		if c.err != nil {
			return
		}
		if c.evidence, c.err = c.posterior.Fractional(ctx, f.Fraction); c.err != nil {
			c.err = fmt.Errorf("after the training fraction %w; a larger --training may mend that", c.err)
		}
	})
	return cmp.Or(err, ctx.Err())
}

// rank orders the candidates that have an evidence, and accounts for the rest.
func (f *Fit) rank() (err error) {
	s := f.stats
	var evidences []occam.Evidence
	var reasons []string
	for _, c := range f.ranked {
		_, badSetting := errors.AsType[*occam.SettingError](c.err)
		switch asked := len(s.Families) > 0; {
		case c.err == nil:
			c.evidence.Of.Response = s.name()
			evidences = append(evidences, c.evidence)
			continue
		case badSetting && asked:
			return c.err
		case s.constant() && s.prior == nil:
			low, _ := s.summary.Range()
			return fmt.Errorf("the column %q is always %v, which %s cannot fit: %w", s.name(), low, c.Name, c.err)
		case !errors.Is(c.err, family.ErrSupport):
			f.warn("diverges", "Left out %s: %v.", c.Name, c.err)
		case asked || len(c.Known) > 0:
			f.warn("outside-support", "Left out %s: %v.", c.Name, c.err)
		default:
			continue
		}
		reasons = append(reasons, fmt.Sprintf("for %s, %v", c.Name, c.err))
	}
	if len(evidences) == 0 {
		return fmt.Errorf("no family can be fitted to %q: %s", s.name(), strings.Join(reasons, "; "))
	}
	if f.Models, err = occam.Compare(evidences...); err != nil {
		return err
	}
	all := f.ranked
	f.ranked = nil
	for _, m := range f.Models {
		f.ranked = append(f.ranked, all[slices.IndexFunc(all, func(c *candidate) bool { return c.Name == m.Name })])
	}
	return nil
}

// Posterior returns that of a family in the ranking, or nil.
func (f *Fit) Posterior(name string) *family.Posterior {
	for _, c := range f.ranked {
		if c.Name == name {
			return c.posterior
		}
	}
	return nil
}

// A Parameter summarises the posterior of one parameter of one family. Its Mean may be infinite.
type Parameter struct {
	Model, Name  string
	Mean, Median float64
	occam.Interval
}

// Parameters lists those of every family, the most probable first, with
// intervals of this mass; 0 means the level it was fitted with.
func (f *Fit) Parameters(level float64) (list []Parameter) {
	tail := (1 - cmp.Or(level, f.stats.Level)) / 2
	for _, c := range f.ranked {
		for i, m := range c.posterior.Parameters {
			list = append(list, Parameter{c.Name, c.Parameters[i].Name, m.Mean(), m.Quantile(0.5), occam.Interval{Lower: m.Quantile(tail), Upper: m.Quantile(1 - tail)}})
		}
	}
	return list
}

// Predictive returns the distribution of one more value, averaged over the
// parameters and over the families that have a probability of 1e-9 or more.
func (f *Fit) Predictive() family.Distribution {
	average := family.Average{Whole: f.whole()}
	for i, m := range f.Models {
		if m.Probability >= 1e-9 {
			average.Add(f.ranked[i].posterior.Predictive, m.Probability)
		}
	}
	return average
}
