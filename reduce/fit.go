package reduce

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// A Fit is a ranking of the numbers of dimensions, and the dimensions kept. It
// never changes, and many goroutines may use it.
type Fit struct {
	// Models are named like "k=2".
	Models occam.Ranking
	// Columns are those used.
	Columns []string
	// Components are the dimensions kept, so there are k of them.
	Components []Component
	// Uniqueness is the share of each column's variance that factors leave. It is nil for PCA.
	Uniqueness []float64
	// Rows counts the rows used, and RowsSkipped those with no value in any column used.
	Rows, RowsSkipped int64
	Warnings          []occam.Warning

	stats     *Stats // whose rows have no patterns if those were not saved
	found     *findings
	inference *inference
}

// A Component is a factor or a principal component.
type Component struct {
	Name string
	// Variance is what it accounts for, in standardised columns unless they are
	// PCA's raw ones, and Share is that over the total.
	Variance, Share float64
	// Loadings are a factor's correlations with the columns, or a unit eigenvector.
	Loadings []float64
}

var (
	_ occam.Merger    = (*Fit)(nil)
	_ table.Predictor = (*Fit)(nil)
)

// fit keeps s, which must not change afterwards.
func (s *Stats) fit(ctx context.Context) (*Fit, error) {
	p, err := newProblem(s)
	if err != nil {
		return nil, err
	}
	r, err := p.rank(ctx)
	if err != nil {
		return nil, err
	}
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return newFit(s, p.findings(r))
}

func newFit(s *Stats, found *findings) (_ *Fit, err error) {
	f := &Fit{Columns: slices.Clone(found.Columns), Rows: found.Rows, RowsSkipped: found.Skipped, Warnings: slices.Clone(found.Warnings), stats: s, found: found}
	prefix, loadings := "F", found.Loadings.Clone()
	evidence := occam.Evidence{Method: occam.BIC, Of: occam.Data{Response: strings.Join(slices.Sorted(slices.Values(f.Columns)), ", "),
		Measure: occam.Density, Fingerprint: occam.Fingerprint{Rows: found.Rows, Hash: s.rows.Cells.Hash}}}
	if s.settings.Model == PCA {
		prefix, evidence.Method, evidence.Reference = "PC", occam.Laplace, "the prior on PCA's mean and noise"
		scaleRows(loadings, func(i int) float64 { return math.Sqrt(max(0, found.Variances[i]-found.Noise[0])) })
	} else {
		f.Uniqueness = slices.Clone(found.Noise)
	}
	f.inference = newInference(loadings, found.Noise)
	for i, variance := range found.Variances {
		f.Components = append(f.Components, Component{prefix + strconv.Itoa(i+1), variance * f.unit() * f.unit(), variance / found.Total, slices.Clone(found.Loadings.Row(i))})
	}
	var evidences []occam.Evidence
	for _, c := range found.Candidates {
		evidence.Model, evidence.Log = "k="+strconv.Itoa(c.K), c.logEvidence()
		evidences = append(evidences, evidence)
	}
	if f.Models, err = occam.Compare(evidences...); err != nil {
		return nil, err
	}
	return f, nil
}

// unit turns a scaled length along a dimension into the one that is shown.
func (f *Fit) unit() float64 {
	if f.stats.settings.raw() {
		return f.found.Scale[0]
	}
	return 1
}

var errNotSaved = errors.New("a reduce fit of rows with missing cells is saved without its statistics, because they would amount to those rows; " +
	"give all the files to one occam reduce instead")

// Stats returns a copy of the statistics, to which more rows can be added. It
// fails for a restored fit whose statistics were not saved: see [Fit.MarshalJSON].
func (f *Fit) Stats() (*Stats, error) {
	if f.stats.rows.List == nil {
		return nil, errNotSaved
	}
	return f.stats.clone(), nil
}

// Merge implements [occam.Merger]. The rotation follows f's settings.
func (f *Fit) Merge(ctx context.Context, others ...occam.Model) (occam.Model, error) {
	if len(others) == 0 {
		return f, nil
	}
	all := f.stats.clone()
	for i, model := range others {
		var err error
		if other, ok := model.(*Fit); !ok {
			err = fmt.Errorf("the kinds of model differ: %s and %s", f.Kind(), model.Kind())
		} else if f.stats.rows.List == nil || other.stats.rows.List == nil {
			err = errNotSaved
		} else {
			err = all.Merge(other.stats)
		}
		if err != nil {
			return nil, &occam.MergeError{Index: i, Err: err}
		}
	}
	merged, err := all.fit(ctx)
	if err != nil {
		return nil, err
	}
	return merged, nil
}
