// Package classify answers the question "which class?". It fits naive Bayes to
// columns of numbers, counts, levels, text and sequences, and linear, quadratic
// and logistic models to numbers and levels, and can choose among them by cross-validation.
//
// [Classifier.Fit] reads a table. [Stats] gather naive Bayes row by row and merge,
// and an [Online] model predicts while it learns.
package classify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/markov"
	"github.com/occam/occam/table"
)

// A Model is a kind of classifier.
type Model string

// The models.
const (
	Auto      Model = "auto"      // the best of the others by cross-validation, calibrated
	Naive     Model = "naive"     // features are independent within a class
	Linear    Model = "linear"    // normal classes that share a covariance
	Quadratic Model = "quadratic" // normal classes with a covariance each
	Logistic  Model = "logistic"  // log odds that are linear in the features
)

func (m Model) isJoint() bool { return m == Linear || m == Quadratic || m == Logistic }

// An Estimator is the way that naive Bayes learns a feature's distribution in a class.
type Estimator string

// The estimators.
const (
	Bayes Estimator = "bayes" // posterior predictives under Jeffreys priors
	ML    Estimator = "ml"    // maximum likelihood
	KDE   Estimator = "kde"   // kernel densities for numbers, and otherwise Bayes
)

// Classifier holds the settings of a classification. Only Target must be set.
type Classifier struct {
	Target string `json:"target"`
	table.Selection
	// Model is by default Auto, or Naive for [Stats] and [Online].
	Model     Model     `json:"model"`
	Estimator Estimator `json:"estimator"` // Bayes by default
	// NoSelect has naive Bayes use every feature, take numbers as normal, and smooth by Dirichlet(½).
	NoSelect bool `json:"no_select,omitzero"`

	// Text names columns of prose, whose words are counted.
	Text []string `json:"text,omitempty"`
	// Sequence names a column of states separated by spaces, which follow a Markov chain in each class.
	Sequence string `json:"sequence,omitempty"`
	// ID makes the table an event log: each row has one state of the sequence that this column names.
	ID string `json:"id,omitempty"`
	// Order, as in new(2), fixes how many states the chain remembers. By default the evidence chooses.
	Order *int `json:"order,omitempty"`

	// Seed picks the rows of a long table that are cross-validated or drawn; 1 by default.
	Seed uint64 `json:"seed,string"`
}

// Check reports a fault in the settings that no table could mend.
func (c Classifier) Check() error {
	_, err := c.withDefaults()
	return err
}

func (c Classifier) withDefaults() (Classifier, error) {
	c.Model, c.Estimator, c.Seed = cmp.Or(c.Model, Auto), cmp.Or(c.Estimator, Bayes), cmp.Or(c.Seed, 1)
	for _, list := range []*[]string{&c.Text, &c.Features, &c.Ignore, &c.Categorical, &c.Baseline} {
		*list = append([]string(nil), *list...)
	}
	if c.Order != nil {
		c.Order = new(*c.Order)
	}
	var conflict error
	switch {
	case c.Target == "":
		conflict = occam.BadSetting("name the column of classes with --target")
	case c.Model.isJoint() && (c.Text != nil || c.Sequence != ""):
		conflict = occam.BadSetting("--text and --sequence need --model naive or auto, not %s", c.Model)
	case c.Model.isJoint() && c.Estimator != Bayes:
		conflict = occam.BadSetting("--estimator is for --model naive or auto, not %s", c.Model)
	case c.Sequence == "" && (c.ID != "" || c.Order != nil):
		conflict = occam.BadSetting("--id and --order need --sequence to name the column of states")
	case c.ID != "" && len(c.Text)+len(c.Features)+len(c.Categorical) > 0:
		conflict = occam.BadSetting("an event log is classified by its sequences alone, so --id does not go with --text, --features or --categorical")
	case c.Order != nil && (*c.Order < 0 || *c.Order > markov.MaxOrder):
		conflict = occam.BadSetting("--order is %d, but must be from 0 to %d", *c.Order, markov.MaxOrder)
	}
	return c, cmp.Or(occam.OneOf("--model", c.Model, Auto, Naive, Linear, Quadratic, Logistic),
		occam.OneOf("--estimator", c.Estimator, Bayes, ML, KDE), occam.OneOf("--case", c.Case, table.FoldCase, table.KeepCase), conflict)
}

// Fit classifies a table. Naive Bayes reads it once, in memory that does not grow with the rows. The other models
// read a long table twice, and the logistic model holds it in memory. Wild values cost those a second fit, without them.
func (c Classifier) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	c, err := c.withDefaults()
	if err != nil {
		return nil, err
	}
	f, rows, err := c.fit(ctx, src)
	if err != nil {
		return nil, err
	}
	return c.tame(ctx, src, f, rows)
}

// fit also returns a sample of the rows.
func (c Classifier) fit(ctx context.Context, src table.Source) (*Fit, training, error) {
	stats, rows, err := c.gather(ctx, src)
	if err != nil {
		return nil, training{}, err
	}
	f, err := stats.fit(ctx, (*Stats).take)
	if err != nil {
		return nil, training{}, err
	}
	if c.Model != Naive && len(f.classes) == 1 {
		return nil, training{}, fmt.Errorf("the target %q has only the class %.80q, so there is nothing to tell apart", stats.settings.Target, f.classes[0])
	}
	known := f.label(rows)
	switch {
	case c.Model == Auto:
		err = f.choose(ctx, known)
	case c.Model.isJoint():
		err = f.fitJoint(ctx, c.Model, known)
	}
	if err != nil {
		return nil, training{}, err
	}
	if f.settle(); f.check == nil {
		f.checkOn(known)
	}
	return f, known, ctx.Err()
}

// Gather returns the statistics of naive Bayes for a table, with the features that Fit would choose.
func (c Classifier) Gather(ctx context.Context, src table.Source) (*Stats, error) {
	c, err := c.forStats()
	if err != nil {
		return nil, err
	}
	s, _, err := c.gather(ctx, src)
	return s, err
}

func (c Classifier) forStats() (Classifier, error) {
	if c.Model = cmp.Or(c.Model, Naive); c.Model != Naive {
		return c, occam.BadSetting("--model is %s, but only naive Bayes learns from statistics", c.Model)
	}
	return c.withDefaults()
}

func (c Classifier) gather(ctx context.Context, src table.Source) (s *Stats, rows *sample, err error) {
	s, err = table.UntilSettled(func() (*Stats, error) {
		s, err := c.start(src.Schema(), func(choice *table.Choice) error { return choice.LeaveOutLabels(ctx, src) })
		if err != nil {
			return nil, err
		}
		rows = newSample(s)
		return s, s.scan(ctx, src, rows)
	})
	if err != nil {
		return nil, nil, err
	}
	return s, rows, nil
}

// start plans the statistics of checked settings. Narrow may leave out more of the features.
func (c Classifier) start(schema table.Schema, narrow func(*table.Choice) error) (*Stats, error) {
	var named []int
	var err error
	// find respells a column as the schema does.
	find := func(flag string, name *string) {
		if *name == "" || err != nil {
			return
		}
		var found []int
		if found, err = schema.FindFor(flag, *name); err == nil && slices.Contains(named, found[0]) {
			err = occam.BadSetting("%s names %q, which has another role already", flag, schema[found[0]].Name)
		} else if err == nil {
			*name, named = schema[found[0]].Name, append(named, found[0])
		}
	}
	c.Text = slices.Clone(c.Text)
	find("--target", &c.Target)
	find("--sequence", &c.Sequence)
	find("--id", &c.ID)
	for i := range c.Text {
		find("--text", &c.Text[i])
	}
	if err != nil {
		return nil, err
	}
	if c.ID != "" {
		return newStats(c, []table.Field{{Name: c.Sequence}}, leftOutOfLog(schema, named, c.Ignore)), nil
	}
	choice, err := c.Choose(schema, named[0], named[1:])
	if err == nil {
		err = narrow(choice)
	}
	if err != nil {
		return nil, err
	}
	for i, warning := range choice.Warnings {
		if warning.Code == "labels" {
			choice.Warnings[i].Message += " Prose or a list of states can be used with --text or --sequence."
		}
	}
	return newStats(c, choice.Fields, choice.Warnings), nil
}
