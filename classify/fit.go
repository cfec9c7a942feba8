package classify

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A Fit is a fitted classifier. It never changes, and many goroutines may use it.
type Fit struct {
	// Model is the one that predicts, and so never Auto.
	Model Model
	// Models are those that Auto compared, the best first.
	Models []Score
	// Features are in the order of the table. Their evidence is that of naive Bayes, whatever the model.
	Features []Feature
	// Rows have a class, and RowsSkipped have none.
	Rows, RowsSkipped int64
	Warnings          []occam.Warning

	// stats have their classes in the order of classes.
	stats   *Stats
	classes []string
	target  *levelFinder
	levels  []*levelFinder
	naive   *naive
	findings

	scorer scorer
	// inputs are the features that the scorer uses, and numbers counts those of a [Row].
	inputs  []int
	numbers int
}

// findings are what a fit has beyond naive Bayes's statistics.
type findings struct {
	joint       *joint
	calibration *calibration
	check       *check
	fences      []fence
	// passed warns of the models and values that were left out.
	passed []occam.Warning
}

// A Feature says how a column depends on the class, taken alone.
type Feature struct {
	table.Field
	// Family is its distribution within a class, or "empty" or "constant".
	Family string
	// LogBF is the evidence that it depends on the class. It is NaN where there is none to give.
	LogBF float64
	// Used says whether the model reads it.
	Used bool
}

// Fit returns naive Bayes for the rows so far. More may be added afterwards.
func (s *Stats) Fit(ctx context.Context) (*Fit, error) { return s.fit(ctx, (*Stats).copy) }

func (s *Stats) fit(ctx context.Context, fill func(to, from *Stats, classOf []int)) (*Fit, error) {
	f, err := s.order(fill)
	if err == nil {
		err = f.fitNaive(ctx)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// order starts a fit, and fills it with statistics in which classes and levels have their final order.
func (s *Stats) order(fill func(to, from *Stats, classOf []int)) (*Fit, error) {
	if s.rows == 0 {
		return nil, fmt.Errorf("there is no row with a class in %q", s.settings.Target)
	}
	counts := map[string]map[string]float64{s.settings.Target: {}}
	for class, name := range s.classes.Names {
		counts[s.settings.Target][name] = s.counts[class]
	}
	for _, f := range s.features {
		if f.Levels != nil {
			counts[f.Name] = f.Levels.totals()
		}
	}
	sets, err := s.settings.LevelSets(counts)
	if err != nil {
		return nil, err
	}
	f := &Fit{Model: Naive, target: newLevelFinder(sets[s.settings.Target], s.classes.Names), levels: make([]*levelFinder, len(s.features))}
	for i, feature := range s.features {
		if feature.Levels != nil {
			f.levels[i] = newLevelFinder(sets[feature.Name], feature.Levels.Names)
		}
	}
	classOf := make([]int, len(s.counts))
	for class, name := range s.classes.Names {
		classOf[class] = f.target.find(name)
	}
	f.classes, f.stats = f.target.Names, s.empty(f.target.Names...)
	fill(f.stats, s, classOf)
	return f, nil
}

func (f *Fit) fitNaive(ctx context.Context) (err error) {
	if f.naive, err = fitNaive(ctx, f.stats, f.levels); err == nil {
		f.settle()
	}
	return err
}

// settle derives the rest of the fit from its statistics and findings.
func (f *Fit) settle() {
	if f.scorer, f.Model = f.naive, Naive; f.joint != nil {
		f.scorer, f.Model = f.joint, f.joint.Model
	}
	f.Features, f.inputs, f.numbers = make([]Feature, len(f.stats.features)), nil, f.stats.countNumbers()
	f.Rows, f.RowsSkipped = f.stats.rows, f.stats.skipped
	useless := map[string][]string{}
	for i, p := range f.naive.parts {
		feature := Feature{f.stats.features[i].Field, p.family, p.logFactor, f.scorer.uses(i)}
		if feature.Used {
			f.inputs = append(f.inputs, i)
		}
		if p.term == nil {
			feature.LogBF, useless[p.family] = nan, append(useless[p.family], feature.Name)
		}
		f.Features[i] = feature
	}
	f.Warnings = slices.Concat(f.stats.leftOut, f.passed)
	for _, reason := range []string{isEmpty, isConstant} {
		if useless[reason] != nil {
			f.Warnings = append(f.Warnings, table.LeftOut(useless[reason], reason, reason))
		}
	}
	f.warnOfClasses()
	f.warnOfOutliers()
}

// warnOfOutliers names the columns that are taken as normal, though one value makes most of their variance.
func (f *Fit) warnOfOutliers() {
	var names []string
	for i, feature := range f.Features {
		s := f.stats.features[i].Numbers
		if s == nil || !s.Fractions && s.High-s.Low <= mostTallied || f.Model == Naive && feature.Family != normal.name {
			continue
		}
		all := pool(s.Classes)
		reach := max(s.High-all.Mean, all.Mean-s.Low)
		if all.N >= 30 && reach*reach > 0.9*all.Squares && s.Low < s.High {
			names = append(names, feature.Name)
		}
	}
	if names != nil {
		f.Warnings = append(f.Warnings, occam.Warn("outlier", "One value makes over 90%% of the variance of %s, and may hide what the others tell. "+
			"If it stands for a gap, name it in --missing; if it is real, try --model naive --estimator kde.", phrase.And(phrase.Quoted(names))))
	}
}

// fewRows is how many it takes for calibrated probabilities to come true.
const fewRows = 50

func (f *Fit) warnOfClasses() {
	s := f.stats
	warn := func(code, format string, args ...any) {
		f.Warnings = append(f.Warnings, occam.Warn(code, format, args...))
	}
	if s.skipped > 0 {
		warn("skipped", "Skipped %s in which %q is missing.", phrase.Count(s.skipped, f.unit()), s.settings.Target)
	}
	if f.Models != nil && s.rows < fewRows {
		warn("few-rows", "With only %s to calibrate on, the probabilities are rough, and may be a little too sure.", phrase.Count(s.rows, f.unit()))
	}
	var lone []string
	for class, count := range s.counts {
		if count == 1 {
			lone = append(lone, f.classes[class])
		}
	}
	switch {
	case len(f.classes) == 1:
		warn("one-class", "%q has only the class %.80q, so every prediction is that until others are merged in.", s.settings.Target, f.classes[0])
	case len(lone) > max(10, len(f.classes)/2):
		warn("rare-classes", "Of the %s values of %q, %s occur once. If it is a quantity and not a class, use regress.",
			phrase.Whole(len(f.classes)), s.settings.Target, phrase.Whole(len(lone)))
	case len(lone) > 0:
		warn("rare-classes", "The %s %s %s only one %s, so %s spread is a guess.", phrase.Agree(len(lone), "class", "classes"),
			phrase.And(phrase.Quoted(lone)), phrase.Agree(len(lone), "has", "have"), f.unit(), phrase.Agree(len(lone), "its", "their"))
	}
}

// unit names what has a class.
func (f *Fit) unit() string {
	if f.stats.settings.ID != "" {
		return "sequence"
	}
	return "row"
}

// Classes returns the classes, in the order of their probabilities.
func (f *Fit) Classes() []string { return slices.Clone(f.classes) }

// Stats returns a copy of naive Bayes's statistics, to which more rows may be added.
func (f *Fit) Stats() *Stats {
	s := f.stats.clone()
	s.settings.Model = Naive
	return s
}

// Merge implements [occam.Merger], for fits that were asked to be Naive.
func (f *Fit) Merge(ctx context.Context, others ...occam.Model) (occam.Model, error) {
	if err := f.canMerge(); err != nil && len(others) == 0 {
		return nil, err
	}
	all := f.Stats()
	for i, model := range others {
		err := fmt.Errorf("the kind of model differs: %s and %s", Kind, model.Kind())
		if other, ok := model.(*Fit); ok {
			if err = cmp.Or(f.canMerge(), other.canMerge()); err == nil {
				err = all.Merge(other.stats)
			}
		}
		if err != nil {
			return nil, &occam.MergeError{Index: i, Err: err}
		}
	}
	merged, err := all.fit(ctx, (*Stats).take)
	if err != nil {
		return nil, err
	}
	return merged, nil
}

func (f *Fit) canMerge() error {
	if model := f.stats.settings.Model; model != Naive {
		return fmt.Errorf("a classifier fitted with --model %s does not merge; fit each part with --model naive", model)
	}
	return nil
}
