package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// A posterior is the ensemble conditioned on the rows.
type posterior struct {
	// inverse returns α and the diagonal of K⁻¹ under the best kernel.
	inverse func(context.Context) (slopes, error)
	predict predictor
	mean    float64 // of the target
	// Predictions are Student's t of these degrees of freedom, with variances this many times the ensemble's.
	degrees, inflation float64
}

// at returns the centres and the scales of the target's distribution in new rows.
func (p *posterior) at(x points) (centres, scales []float64) {
	centres, scales = make([]float64, x.len()), make([]float64, x.len())
	p.predict(x, centres, scales)
	for i := range centres {
		centres[i], scales[i] = centres[i]+p.mean, math.Sqrt(p.inflation*max(scales[i], 0))
	}
	return centres, scales
}

func (p *posterior) sdPerScale() float64 { return 1 / math.Sqrt(1-2/p.degrees) }

// Prepare implements [table.Preparer]. It factors the covariance of the fit's own rows on
// the threads of ctx, which takes as long as a step of fitting. Otherwise the first prediction does.
func (f *Fit) Prepare(ctx context.Context, p table.Predictor, _ table.Source) (table.Predictor, error) {
	_, err := f.conditioned(ctx)
	return p, err
}

func (f *Fit) conditioned(ctx context.Context) (*posterior, error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.posterior != nil {
		return f.posterior, nil
	}
	p := &posterior{mean: f.data.target.mean, degrees: math.Inf(1), inflation: 1}
	if n := float64(f.Rows); !f.found.Fixed { // the target's mean and the kernel's size were learnt from these rows
		p.degrees, p.inflation = n, (n+1)/(n-1)
	}
	each := make([]predictor, len(f.ensemble))
	for i, m := range f.ensemble {
		s := newSolver(f.data)
		s.chain.predicts = true
		_, err := s.factor(ctx, m.kernel)
		if err == nil {
			each[i], err = s.predictor(ctx)
		}
		if err != nil {
			return nil, fmt.Errorf("the kernel cannot predict: %w", err)
		}
		if s.chain.predicts = false; i == 0 {
			p.inverse = func(ctx context.Context) (slopes, error) {
				f.mutex.Lock() // a route has buffers
				defer f.mutex.Unlock()
				return s.slopes(ctx, nil)
			}
		}
	}
	p.predict = averaged(f.ensemble, each)
	f.posterior = p
	return p, nil
}

// Predict returns the distribution of the target in a new row with its noise, averaged over the kernels
// and their values. Under [Process.Fixed] it is normal.
func (f *Fit) Predict(row table.Row) (family.StudentT, error) {
	answer, err := table.PredictRow(f, row)
	if err != nil {
		return family.StudentT{}, err
	}
	mean, _ := answer["mean"].(float64)
	sd, _ := answer["sd"].(float64)
	return family.StudentT{Centre: mean, Scale: sd / f.posterior.sdPerScale(), DF: f.posterior.degrees}, nil
}

// Inputs implements [table.Predictor].
func (f *Fit) Inputs() []table.Field { return schemaOf(f.data.features) }

// Outputs are the mean, sd, lower and upper of the predictive distribution.
func (f *Fit) Outputs() (fields []table.Field) {
	for _, name := range []string{"mean", "sd", "lower", "upper"} {
		fields = append(fields, table.Field{Name: name, Kind: table.Numbers})
	}
	return fields
}

// PredictionWarnings are those of the fit's warnings that put its predictions in doubt.
func (f *Fit) PredictionWarnings() []occam.Warning {
	return slices.DeleteFunc(slices.Clone(f.found.Warnings), func(w occam.Warning) bool { return w.Code != poorFit && w.Code != fewRows })
}

// reachOf returns how many scales of Student's t an interval of this mass reaches on each side.
func reachOf(level, degrees float64) float64 { return -special.TQuantile((1-level)/2, degrees) }

// PredictBatch implements [table.Predictor].
func (f *Fit) PredictBatch(batch *table.Batch, level float64) (columns []table.Column, omissions table.Omissions, err error) {
	level = cmp.Or(level, f.found.Level)
	if err := occam.CheckLevel(level); err != nil {
		return nil, nil, err
	}
	p, err := f.conditioned(context.Background())
	if err != nil {
		return nil, nil, err
	}
	for _, field := range f.Outputs() {
		columns = append(columns, table.NumberColumn(field.Name, slices.Repeat([]float64{math.NaN()}, batch.Rows)))
	}
	x, rows, omissions := f.pointsOf(batch)
	means, scales := p.at(x.pick(rows))
	z, sd := reachOf(level, p.degrees), p.sdPerScale()
	for i, row := range rows {
		mean, scale := means[i], scales[i]
		if !special.Finite(math.Abs(mean) + max(z, sd)*scale) {
			omissions.Add(table.Omission{Cause: "its values are too far from those fitted", Rows: 1})
			continue
		}
		for j, v := range [...]float64{mean, sd * scale, mean - z*scale, mean + z*scale} {
			columns[j].Values[row] = v
		}
	}
	return columns, omissions, nil
}

// pointsOf returns a batch's features, and the rows that have them all.
func (f *Fit) pointsOf(batch *table.Batch) (x points, rows []int, omissions table.Omissions) {
	for j, feature := range f.data.features {
		values := batch.Columns[j].Values
		if feature.isTime() {
			values = slices.Clone(values)
			inDays(values, values)
		} else if feature.Levels != nil {
			values = numbered(batch.Columns[j], f.levels[j])
		}
		x = append(x, values)
	}
	for row := range batch.Rows {
		switch j := slices.IndexFunc(x, func(values []float64) bool { return math.IsNaN(values[row]) }); {
		case j < 0:
			rows = append(rows, row)
		case batch.Columns[j].Missing(row):
			omissions.Add(table.Omission{Cause: f.data.features[j].Name + " is missing", Rows: 1})
		default:
			omissions.Add(table.Omission{Cause: f.data.features[j].Name + " has a level that the fit has not seen", Example: batch.Columns[j].Text(row), Rows: 1})
		}
	}
	return x, rows, omissions
}

// finder returns a function that gives a label's place in the feature's levels, or −1.
func (f feature) finder(rule table.Case) (func(label string) int, error) {
	counts := map[string]float64{}
	for _, level := range f.Levels {
		counts[level] = 1
	}
	sets, err := table.Selection{Case: rule}.LevelSets(map[string]map[string]float64{f.Name: counts})
	if err != nil {
		return nil, err
	}
	places := slices.Repeat([]int{-1}, 1+len(f.Levels))
	for i, level := range f.Levels {
		places[1+sets[f.Name].Find(level)] = i
	}
	return func(label string) int { return places[1+sets[f.Name].Find(label)] }, nil
}
