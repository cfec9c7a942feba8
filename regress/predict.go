package regress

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

// Predict returns the distribution of the target in a new row, noise included, averaged over the models.
func (f *Fit) Predict(row table.Row) (prediction Distribution, err error) {
	t, err := table.FromRows(row)
	if err != nil {
		return nil, err
	}
	request, err := table.RequestFor(f, t.Schema())
	if err != nil {
		return nil, err
	}
	predict := func(batch *table.Batch) (func() error, error) {
		if omissions := f.each(batch, func(_ int, o *outcome) { prediction = o.distribution(f.Family) }); len(omissions) > 0 {
			return nil, fmt.Errorf("there is no prediction because %s", omissions[0].Cause)
		}
		return nil, nil
	}
	if len(request.Fields) == 0 {
		_, err = predict(&table.Batch{Rows: 1})
	} else {
		err = t.Scan(context.Background(), request, predict)
	}
	return prediction, err
}

// An outcome is a row's prediction, in the field for its family.
type outcome struct {
	mean, variance float64
	mixture        family.TMixture
	odds           odds
	counts         *counts
}

func (o *outcome) distribution(f Family) Distribution {
	switch f {
	case Gaussian:
		return o.mixture
	case Logistic:
		return o.odds
	}
	return o.counts
}

// each visits the rows that can be predicted, with an outcome that lasts until the next visit.
func (f *Fit) each(batch *table.Batch, visit func(row int, o *outcome)) table.Omissions {
	p, s, x, o := f.posterior, new(scratch), new(family.Combination), new(outcome)
	rows := p.Read(batch)
	defer rows.Release()
	exposures, dispersion := slices.Repeat([]float64{1}, batch.Rows), 1.0
	if f.Family == QuasiPoisson {
		dispersion = max(1, f.found.Dispersion)
	}
	if name := p.settings.Exposure; name != "" {
		exposures = batch.Columns[slices.IndexFunc(f.Inputs(), func(input table.Field) bool { return input.Name == name })].Values
	}
	centre := math.NaN() // of the linear predictor, if it needs skewing
	if p.settings.Prior != Jeffreys && f.warnsOf(separation) {
		centre = p.meanSlopes()[p.y]
	}
	for row, exposure := range exposures {
		if !rows.At(row, x) {
			continue
		}
		if !(exposure >= 0) {
			rows.Omissions.Add(table.Omission{Cause: p.settings.Exposure + " is missing or negative", Rows: 1})
			continue
		}
		o.mixture, o.mean, o.variance = p.response(x, 1, s)
		o.mixture.Transform(0, p.unit, p.offset)
		o.mean, o.variance = o.mean*p.unit+p.offset, o.variance*p.unit*p.unit
		finite := o.mixture.Parts[0].Scale < math.Inf(1) && math.Abs(o.mean) < math.Inf(1)
		if !math.IsNaN(centre) {
			f.skew(&o.mixture, centre)
		}
		if finite && f.Family == Logistic {
			o.odds = oddsOf(o.mixture, s)
		} else if finite && f.Family.counts() {
			o.counts = countsOf(o.mixture, math.Log(exposure), dispersion)
			o.mean, o.variance, finite = o.counts.mean, o.counts.variance, o.counts.variance < math.Inf(1)
		}
		if finite {
			visit(row, o)
		} else {
			rows.Omissions.Add(table.Omission{Cause: "its values are too far from those fitted", Rows: 1})
		}
	}
	return rows.Omissions
}

// Inputs implements [table.Predictor].
func (f *Fit) Inputs() []table.Field {
	inputs, exposure := f.posterior.Inputs(), table.Field{Name: f.stats.settings.Exposure, Kind: table.Numbers}
	if exposure.Name != "" && !slices.Contains(inputs, exposure) {
		inputs = append(inputs, exposure)
	}
	return inputs
}

// PredictionWarnings are those of the fit's warnings that put its predictions in doubt.
func (f *Fit) PredictionWarnings() []occam.Warning {
	return slices.DeleteFunc(slices.Clone(f.Warnings), func(w occam.Warning) bool {
		return !slices.Contains([]string{overdispersion, separation, fewEvents, noNoise}, w.Code)
	})
}

// Classes returns the baseline and the event of a logistic regression, and otherwise nothing.
func (f *Fit) Classes() []string { return slices.Clone(f.posterior.classes) }

// Outputs are the mean, sd, lower and upper of the predictive distribution; or,
// for a logistic regression, the likelier class as the decision, and p_CLASS for each.
func (f *Fit) Outputs() (fields []table.Field) {
	names := []string{"mean", "sd", "lower", "upper"}
	if classes := f.posterior.classes; classes != nil {
		fields, names = []table.Field{{Name: "decision", Kind: table.Levels}}, []string{"p_" + classes[0], "p_" + classes[1]}
	}
	for _, name := range names {
		fields = append(fields, table.Field{Name: name, Kind: table.Numbers})
	}
	return fields
}

// PredictBatch implements [table.Predictor].
func (f *Fit) PredictBatch(batch *table.Batch, level float64) (columns []table.Column, omissions table.Omissions, err error) {
	level = cmp.Or(level, f.stats.settings.Level)
	if err := occam.CheckLevel(level); err != nil {
		return nil, nil, err
	}
	for _, field := range f.Outputs() {
		if field.Kind == table.Levels {
			columns = append(columns, table.Column{Field: field, Codes: slices.Repeat([]int32{-1}, batch.Rows), Labels: f.Classes()})
		} else {
			columns = append(columns, table.NumberColumn(field.Name, slices.Repeat([]float64{math.NaN()}, batch.Rows)))
		}
	}
	lower, tail, z := f.posterior.lowerTail(level), (1-level)/2, special.TQuantile((1-level)/2, math.Inf(1))
	omissions = f.each(batch, func(row int, o *outcome) {
		var bounds occam.Interval
		switch f.Family {
		case Logistic:
			columns[0].Codes[row], columns[1].Values[row], columns[2].Values[row] = int32(o.odds.Quantile(0.5)), o.odds[0], o.odds[1]
			return
		case Gaussian:
			bounds = interval(o.mixture, lower)
		default:
			bounds = occam.Interval{Lower: o.counts.quantileNear(tail, z), Upper: o.counts.quantileNear(1-tail, -z)}
		}
		if columns[0].Values[row], columns[2].Values[row], columns[3].Values[row] = o.mean, bounds.Lower, bounds.Upper; o.variance < math.Inf(1) {
			columns[1].Values[row] = math.Sqrt(o.variance)
		}
	})
	return columns, omissions, nil
}
