package prior_test

import (
	"context"
	"errors"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/integrate"

	"github.com/occam/occam"
	"github.com/occam/occam/prior"
)

const logistic = "p = 1/(1+exp(-eta))"

func TestLogOddsFarOut(t *testing.T) {
	for _, eta := range []float64{-600, -40, 0, 1.5, 19, 20, 25, 37, 40, 300} {
		p := derive(t, prior.Jeffreys{Model: model(t, coin), As: []string{logistic}, At: point{"eta": eta}, Density: "6*p*(1-p)"})
		root := 1 / (2 * math.Cosh(eta/2)) // of p(1−p)
		if !near(p.SqrtDet, root, 1e-7) || !near(p.Fisher.At(0, 0), root*root, 1e-7) || !near(p.Density, root/math.Pi, 1e-6) ||
			math.Abs(p.Transformed-6*math.Pow(root, 4)) > 1e-12*p.Transformed {
			t.Errorf("at %v: %v, %v, %v and %v", eta, p.SqrtDet, p.Fisher.At(0, 0), p.Density, p.Transformed)
		}
	}
}

func TestAChangedPriorStillIntegratesToOne(t *testing.T) {
	p := derive(t, prior.Jeffreys{Model: model(t, coin), As: []string{logistic}})
	var etas, densities []float64
	for eta := -50.0; eta <= 50; eta += 0.5 {
		log, err := p.LogDensity(eta)
		if err != nil {
			t.Fatal(err)
		}
		etas, densities = append(etas, eta), append(densities, math.Exp(log))
	}
	if total := integrate.Trapezoidal(etas, densities); !near(total, 1, 1e-7) {
		t.Errorf("it integrates to %v", total)
	}
}

// A change may turn back where the old parameter ends, since a half of it is one-to-one.
func TestChangesThatAreOneToOne(t *testing.T) {
	for as, want := range map[string]float64{"p = sin(a)^2": 2, "p = a^2": 2 / math.Sqrt(0.75), "p = 1 - a": 2, "p = a/(1+a)": 1 / 1.5 / math.Sqrt(0.5)} {
		p := derive(t, prior.Jeffreys{Model: model(t, coin), As: []string{as}, At: point{"a": 0.5}})
		if plots, err := p.Plots(t.Context()); err != nil || !near(p.SqrtDet, want, 1e-12) || len(p.Warnings) > 0 || len(plots) != 2 {
			t.Errorf("%s gives %v, %v and %d plots", as, p.SqrtDet, p.Warnings, len(plots))
		}
	}
}

func TestChangesOntoAnEndlessRangeAreWhole(t *testing.T) {
	for _, as := range []string{"r = exp(a)", "r = log(1+exp(a))", "r = 1/a", "r = a^2", "r = -log(a)", "r = 1/a^2", "r = a/(1-a)", "r = sqrt(a)"} {
		if warnings := derive(t, prior.Jeffreys{Model: model(t, exponential), As: []string{as}, At: point{"a": 0.5}}).Result().Warnings; len(warnings) > 0 {
			t.Errorf("%s: %v", as, warnings)
		}
	}
}

func TestChangesOfSeveralParameters(t *testing.T) {
	p := derive(t, prior.Jeffreys{Model: model(t, normal), As: []string{"m = -a/(2*b)", "s = sqrt(-1/(2*b))"}, At: point{"a": 0.25, "b": -0.125}})
	// In natural parameters the information is the covariance of x and x², here at m = 1 and s = 2.
	if !slices.Equal(p.Parameters, []string{"a", "b"}) || !near(p.Fisher.At(0, 0), 4, 1e-9) || !near(p.Fisher.At(0, 1), 8, 1e-9) ||
		!near(p.Fisher.At(1, 1), 48, 1e-9) || len(p.Result().Warnings) > 0 {
		t.Errorf("%v: %v, %v", p.Parameters, p.Fisher, p.Result().Warnings)
	}
	// A gamma's shape and mean are orthogonal.
	p = derive(t, prior.Jeffreys{Model: model(t, gamma), As: []string{"b = a/mean"}, At: point{"a": 3, "mean": 2}})
	if math.Abs(p.Fisher.At(0, 1)) > 1e-10 || !near(p.Fisher.At(1, 1), 0.75, 1e-9) || len(p.Result().Warnings) > 0 {
		t.Errorf("%v: %v, %v", p.Parameters, p.Fisher, p.Result().Warnings)
	}
}

func TestBadChangesAreRefused(t *testing.T) {
	for _, c := range []struct {
		as   []string
		at   point
		want string
	}{
		{[]string{"m = a^2"}, point{"a": 1, "s": 1}, "turns back near a = 0"},
		{[]string{"s = 2 + sin(a)"}, point{"a": 1, "m": 1}, "turns back near a = -1.570796"},
		{[]string{"m = a^3 - a"}, point{"a": 9, "s": 1}, "turns back near a = 0.57735"},
		{[]string{"m = a^3"}, point{"a": 0, "s": 1}, "singular"},
		{[]string{"m = a/3 + b/3", "s = exp(a + b)"}, point{"a": 0.1, "b": 0.7}, "singular"},
		{[]string{"m = a + b"}, nil, "in terms of 3"},
		{[]string{"m = 1"}, nil, "in terms of 1"},
		{[]string{"m = a", "m = b"}, nil, "already given"},
		{[]string{"v = s^2"}, nil, "must be an old parameter"},
		{[]string{"s"}, nil, "needs the form"},
		{[]string{"s = -v"}, point{"v": 1, "m": 0}, "s is -1"},
		{[]string{"s = sqrt(v)"}, point{"s": 1, "m": 0}, `--at names "s"`},
		{nil, point{"m": 0}, "value for s"},
	} {
		refuses(t, prior.Jeffreys{Model: model(t, normal), As: c.as, At: c.at}, nil, c.want)
	}
	refuses(t, prior.Jeffreys{Model: model(t, coin), Density: "p - 1"}, nil, "--density is -0.5")
	refuses(t, prior.Jeffreys{Model: model(t, coin), Density: "eta", As: []string{logistic}}, nil, "over the old parameters")
}

func TestWarnings(t *testing.T) {
	for code, j := range map[string]prior.Jeffreys{
		"partial-change":       {As: []string{"p = 0.25 + 0.5/(1+exp(-eta))"}},
		"density-unnormalised": {Density: "p"},
		"density-improper":     {Density: "1/(p*(1-p))"},
	} {
		j.Model = model(t, coin)
		if warnings := derive(t, j).Result().Warnings; !slices.EqualFunc(warnings, []string{code}, func(w occam.Warning, code string) bool { return w.Code == code }) {
			t.Errorf("%v, without just %s", warnings, code)
		}
	}
}

func TestDeriveStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (prior.Jeffreys{Model: model(t, normal), Data: []float64{1, 2}}).Derive(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}
