package power

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam"
)

// A Family is a set of hypotheses that are tested together.
type Family struct {
	// Nulls counts the null hypotheses that are true, and Effects those that are false.
	Nulls, Effects int
	// Draw makes one experiment from r alone, and sets the p-values of both
	// sorts. Many goroutines call it at once.
	Draw func(r *rand.Rand, nulls, effects []float64)
}

// A Correction returns adjusted p-values in the order of p, as the Adjust of a
// Method of package adjust does. Many goroutines call it at once.
type Correction func(p []float64) ([]float64, error)

// Rates say how a correction fares on a family.
type Rates struct {
	// These are the mean numbers of hypotheses in an experiment. The true nulls are
	// rejected falsely or kept, and the real effects are rejected truly or missed.
	FalseRejections, Kept, TrueRejections, Missed Estimate
	// FWER is the chance of any false rejection.
	FWER Estimate
	// FDR is the mean share of the rejections that are false, taken as 0 where there are none.
	FDR Estimate
}

// Rates estimates the true and false rejections when a family's hypotheses are
// rejected at adjusted p-values of at most alpha. A nil correction leaves them unadjusted.
func (s Simulation) Rates(ctx context.Context, family Family, correct Correction) (Rates, error) {
	s, err := s.checked()
	if err != nil {
		return Rates{}, err
	}
	if family.Nulls < 0 || family.Effects < 0 || family.Nulls+family.Effects == 0 || family.Draw == nil {
		return Rates{}, occam.BadSetting("the family needs a Draw, and at least one hypothesis among its Nulls and Effects")
	}
	wrong, right := make([]float64, s.Runs), make([]float64, s.Runs)
	err = s.repeat(ctx, 0, func(r *rand.Rand, run int) error {
		p, err := family.adjusted(r, correct)
		if err == nil {
			wrong[run], right[run] = countAtMost(p[:family.Nulls], s.Alpha), countAtMost(p[family.Nulls:], s.Alpha)
		}
		return err
	})
	if err != nil {
		return Rates{}, err
	}
	falseShares, spoilt := make([]float64, s.Runs), 0
	for run, count := range wrong {
		if count > 0 {
			falseShares[run], spoilt = count/(count+right[run]), spoilt+1
		}
	}
	rates := Rates{FalseRejections: mean(wrong), TrueRejections: mean(right), FWER: share(spoilt, s.Runs), FDR: mean(falseShares)}
	rates.Kept, rates.Missed = rates.FalseRejections.restOf(family.Nulls), rates.TrueRejections.restOf(family.Effects)
	return rates, nil
}

func (f Family) adjusted(r *rand.Rand, correct Correction) (p []float64, err error) {
	p = make([]float64, f.Nulls+f.Effects)
	f.Draw(r, p[:f.Nulls:f.Nulls], p[f.Nulls:])
	for _, value := range p {
		if !(0 <= value && value <= 1) {
			return nil, fmt.Errorf("a p-value drawn is %v, but must lie between 0 and 1", value)
		}
	}
	if correct == nil {
		return p, nil
	}
	adjusted, err := correct(p)
	if err == nil && len(adjusted) != len(p) {
		err = fmt.Errorf("the correction returned %d p-values for %d", len(adjusted), len(p))
	}
	return adjusted, err
}

func countAtMost(p []float64, alpha float64) (count float64) {
	for _, value := range p {
		if value <= alpha {
			count++
		}
	}
	return count
}

func mean(values []float64) Estimate {
	value, sd := stat.MeanStdDev(values, nil)
	return Estimate{value, sd / math.Sqrt(float64(len(values)))}
}

func (e Estimate) restOf(total int) Estimate { return Estimate{float64(total) - e.Value, e.Error} }

// Table lays out the mean numbers of hypotheses by what is true and what was decided.
func (r Rates) Table() occam.Table {
	return occam.Table{Name: "rejections", Title: "Hypotheses in a mean experiment", Columns: []string{"name", "rejected", "kept", "error"},
		Rows: [][]any{
			{"no effect", r.FalseRejections.Value, r.Kept.Value, r.Kept.Error},
			{"real effect", r.TrueRejections.Value, r.Missed.Value, r.Missed.Error},
		}}
}
