package regress

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

const separation = "separation"

// separation warns of terms for which the likelihood rises without end.
func (l *laplace) separation(ctx context.Context, response string) []occam.Warning {
	var names []string
	for t, term := range l.Terms {
		if slices.ContainsFunc(term.Columns, func(j int) bool { return l.separates([]int{j}) }) || l.Indicators(t) && len(term.Columns) > 1 && l.separates(term.Columns) {
			names = append(names, term.Name)
		}
	}
	which := fmt.Sprintf("%s %s", phrase.And(phrase.Quoted(slices.Compact(names))), phrase.Agree(len(names), "predicts", "each predict"))
	if names == nil {
		if !l.separatesJointly(ctx) {
			return nil
		}
		which = "Together the terms predict"
	}
	return []occam.Warning{occam.Warn(separation, "%s %q perfectly in some rows, so maximum likelihood would give an infinite slope. "+
		"The estimates are finite, but how large they are rests on the prior.", which, response)}
}

// separates reports whether the sum of some unstandardised columns does so. For the
// logit no event lies on one side of any other row; counts above 0 all lie at one end.
func (l *laplace) separates(columns []int) bool {
	low, high := [2]float64{math.Inf(1), math.Inf(1)}, [2]float64{math.Inf(-1), math.Inf(-1)} // of rows without and with events
	var sums []float64
	for _, b := range l.data.Blocks {
		sums = append(sums[:0], make([]float64, len(b.Y))...)
		for _, j := range columns {
			simd.AddScaled(sums, sums, b.Column(j), l.Scales[j]/l.Scales[columns[0]])
		}
		for i, x := range sums {
			side := int(min(1, b.Y[i]))
			low[side], high[side] = min(low[side], x), max(high[side], x)
		}
		slack := 1e-9 * (max(high[0], high[1]) - min(low[0], low[1]))
		if high[0] > low[1]+slack && high[1] > low[0]+slack || l.data.Link == glm.Log && high[1] > low[1]+slack {
			return false
		}
	}
	return !math.IsInf(low[0], 1)
}

// separatesJointly reports whether some combination of the columns puts every event on one side.
func (l *laplace) separatesJointly(ctx context.Context) bool {
	if l.data.Link != glm.Logit || !l.long() {
		return false
	}
	columns := l.allColumns()
	misplacesOver := func(most float64, beta []float64) bool {
		for rows := range l.data.Fitted(columns, beta) {
			for i, y := range rows.Y {
				if rows.Eta[i] > 0 != (y == 1) {
					most--
				}
			}
			if most < 0 {
				break
			}
		}
		return most < 0
	}
	// The prior holds back only a few rows; with almost none, they cross over if they can.
	if misplacesOver(2*math.Sqrt(l.n), l.full.Beta) {
		return false
	}
	faint := l.precision.Clone()
	simd.Scale(faint.Data, faint.Data, 1e-6)
	mode, err := l.data.NewSolver(parallel.Threads(ctx)).Normal(ctx, columns, faint, 0, l.full.Beta)
	return err == nil && !misplacesOver(0, mode.Beta)
}

const fewEvents = "few-events"

// fewEvents warns if the rarer class has so few rows that the g-prior's large slopes can fit its luck.
func (l *laplace) fewEvents(best scored) []occam.Warning {
	const leastPerCoefficient = 5
	slopes := len(l.ColumnsOf(best.Terms))
	rarer := math.Round(l.n / (1 + math.Exp(math.Abs(l.null.Beta[0]))))
	if l.settings.Family != Logistic || l.settings.Prior != G || slopes == 0 || rarer >= float64(leastPerCoefficient*(slopes+1)) {
		return nil
	}
	return []occam.Warning{occam.Warn(fewEvents, "The rarer class has %s for the best model's %s, so high inclusions and predicted probabilities may be too certain. "+
		"Give fewer terms with --features, or predict with --prior ridge.", phrase.Count(int(rarer), "row"), phrase.Count(slopes, "slope"))}
}
