package regress

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam/table"
)

func TestSeparationIsFiniteAndNamed(t *testing.T) {
	data := simulate(1, 80, 3, 3)
	x, g := data.terms, data.columns[3]
	coin := data.as(Logistic, 1).y
	indicator := map[bool]float64{true: 1}
	for want, c := range map[string]struct {
		family Family
		y      func(row int) float64
	}{
		`"x1" predicts`:   {Logistic, func(row int) float64 { return indicator[x[1][0][row] > 1] }},
		`"g0" predicts`:   {Logistic, func(row int) float64 { return coin[row] * indicator[g.Text(row) != "L00"] }},
		`"g0" predicts "`: {Poisson, func(row int) float64 { return float64(row%4) * indicator[g.Text(row) != "L02"] }},
		"Together":        {Logistic, func(row int) float64 { return indicator[x[0][0][row]+1 > x[1][0][row]] }},
	} {
		for _, prior := range []Prior{G, Jeffreys, Ridge, ARD} {
			fit := must(Linear{Target: "y", Family: c.family, Prior: prior}.Fit(t.Context(), data.with("y", c.y).table()))
			if all := fmt.Sprint(fit.Coefficients(0), fit.Models); !strings.Contains(fmt.Sprint(fit.Warnings), want) || strings.Contains(all, "NaN") || strings.Contains(all, "Inf") {
				t.Errorf("%s, %s: %v, %s", want, prior, fit.Warnings, all)
			}
		}
	}
}

func TestAGroupWithoutEventsIsPredictedToHaveFew(t *testing.T) {
	data := simulate(1, 2000, 0).with("closed", func(row int) float64 { return float64(row / 1980) })
	for f, y := range map[Family]func(row int) float64{
		Poisson:  func(row int) float64 { return float64((1 + row%5) * (1 - row/1980)) },
		Logistic: func(row int) float64 { return float64(row % 2 * (1 - row/1980)) },
	} {
		fit := must(Linear{Target: "y", Family: f}.Fit(t.Context(), data.with("y", y).table()))
		// The group's exact posterior, under the prior that the slope has, with the other group's rate known.
		centre, information := math.Log(3), 1.0
		if f == Logistic {
			centre, information = 0, 0.25
		}
		var mass, want float64
		for eta := -200.0; eta < 5; eta += 0.01 {
			mean, likelihood := math.Exp(eta), math.Exp(-20*math.Exp(eta))
			if f == Logistic {
				mean, likelihood = mean/(1+mean), math.Pow(1+mean, -20)
			}
			weight := likelihood * math.Exp(-(eta-centre)*(eta-centre)*information*0.01*0.99/2)
			mass, want = mass+weight, want+weight*mean
		}
		got, _ := must(fit.Predict(table.Row{"closed": 1})).MeanAndVariance()
		near(t, string(f), got, want/mass, 0.2*want/mass)
	}
}

func TestFewEventsAndSmallSlopesAreOwnedUpTo(t *testing.T) {
	for rows, want := range map[int]bool{18: true, 300: false} {
		data := simulate(1, rows, 6)
		data = data.with("y", func(row int) float64 {
			return max(0, math.Copysign(1, data.terms[0][0][row]+math.Sin(float64(row*row))/2))
		})
		fit := must(Linear{Target: "y"}.Fit(t.Context(), data.table()))
		if slices.Contains(codes(fit.PredictionWarnings()), fewEvents) != want || !want && !strings.Contains(fmt.Sprint(fit.Result(0).Notes), "only a large slope") {
			t.Error(rows, fit.Warnings, fit.Result(0).Notes)
		}
	}
}
