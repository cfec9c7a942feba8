package classify

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/markov"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/words"
	"github.com/occam/occam/table"
)

// A feature is a column with its statistics in each class. It has one of the four kinds of those.
type feature struct {
	table.Field
	Numbers *numberStats  `json:"numbers,omitempty"`
	Levels  *levelStats   `json:"levels,omitempty"`
	Words   *words.Stats  `json:"words,omitempty"`
	Chains  *markov.Stats `json:"chains,omitempty"`
}

// maxLevels is the most labels that a feature may have.
const maxLevels = 200_000

// newFeature returns the statistics of no rows.
func (c *Classifier) newFeature(field table.Field) feature {
	f := feature{Field: field}
	switch {
	case field.Name == c.Sequence && c.Sequence != "":
		f.Kind, f.Chains = table.Levels, c.newChains()
	case slices.Contains(c.Text, field.Name):
		f.Kind, f.Words = table.Levels, new(words.Stats)
	case field.Kind == table.Levels:
		f.Levels = new(levelStats)
	default:
		kernels := c.Estimator == KDE
		f.Numbers = &numberStats{Low: family.Largest, High: -family.Largest, kernels: kernels, plain: c.NoSelect || kernels || field.Kind == table.Times}
	}
	return f
}

// grow makes room for so many classes.
func (f feature) grow(classes int) {
	if f.Numbers != nil {
		f.Numbers.grow(classes)
	} else if f.Levels != nil {
		f.Levels.Counts = grown(f.Levels.Counts, classes)
	}
}

// empty reports whether a column of numbers or levels has had nothing but gaps.
func (f feature) empty() bool {
	return f.Numbers != nil && f.Numbers.empty() || f.Levels != nil && len(f.Levels.Names) == 0
}

func (f feature) addCell(class int, x float64, label string) {
	switch {
	case f.Numbers != nil && !math.IsNaN(x):
		f.Numbers.addValue(class, x)
	case label == "":
	case f.Levels != nil:
		f.Levels.add(class, f.Levels.number(label), 1)
	case f.hasTokens():
		f.addTokens(class, label)
	}
}

func (f feature) addTokens(class int, cells ...string) {
	if f.Words != nil {
		f.Words.Add(class, cells...)
		return
	}
	for _, cell := range cells {
		f.Chains.Add(class, cell)
	}
}

// addColumn leaves texts and sequences alone.
func (f feature) addColumn(column table.Column, g *groups) {
	if f.Numbers != nil {
		f.Numbers.addColumn(column.Values, g)
	} else if f.Levels != nil {
		f.Levels.addColumn(column, g.classes)
	}
}

// hasTokens reports whether the cells are texts or sequences.
func (f feature) hasTokens() bool { return f.Words != nil || f.Chains != nil }

// merge counts other's class i as class classOf[i].
func (f feature) merge(other feature, classOf []int) {
	switch {
	case other.empty():
	case f.Numbers != nil:
		f.Numbers.merge(other.Numbers, classOf)
	case f.Levels != nil:
		f.Levels.merge(other.Levels, classOf)
	case f.Words != nil:
		f.Words.Merge(other.Words, classOf)
	default:
		f.Chains.Merge(other.Chains, classOf)
	}
}

func (f feature) decay(factor float64) {
	switch {
	case f.Numbers != nil:
		f.Numbers.decay(factor)
	case f.Levels != nil:
		for _, counts := range f.Levels.Counts {
			simd.Scale(counts, counts, factor)
		}
	case f.Words != nil:
		f.Words.Decay(factor)
	default:
		f.Chains.Decay(factor)
	}
}

func (f feature) tooLarge(x float64) error {
	return fmt.Errorf("%q holds %v, but no value may be beyond ±%v; use larger units", f.Name, x, family.Largest)
}

func (f feature) tooManyLevels() error {
	return fmt.Errorf("%q has more than %s levels; leave it out with --ignore, or count its words with --text", f.Name, phrase.Whole(maxLevels))
}

// Why a feature has no part in any model.
const (
	isEmpty    = "empty"
	isConstant = "constant"
)

// fit returns the feature's part in a naive model, or nil and the reason as the verdict's family.
func (f feature) fit(ctx context.Context, c *Classifier, classes int, levels *levelFinder) (t term, v verdict, err error) {
	switch {
	case f.Words != nil:
		t, v = fitWords(ctx, f.Words, c, classes)
	case f.Chains != nil:
		t, v = fitChains(f.Chains, c, classes)
	case f.empty() || f.Numbers != nil && pool(f.Numbers.Classes).N < float64(classes)*faint:
		v.family = isEmpty
	case f.Levels != nil && len(levels.Names) == 1 || f.Numbers != nil && f.Numbers.Low == f.Numbers.High:
		v.family = isConstant
	case f.Levels != nil:
		t, v = f.Levels.fit(levels, c.Estimator)
	case f.Numbers.High-f.Numbers.Low < 1/family.Largest:
		err = fmt.Errorf("the values of %q differ by less than %v; use smaller units", f.Name, 1/family.Largest)
	case pool(f.Numbers.Classes).Squares < 1e-290: // all that differed have decayed away
		v.family = isConstant
	default:
		t, v = f.Numbers.fit(c.Estimator)
	}
	return t, v, err
}
