package custom

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// compiled returns a model of the column y, whose arguments are the parameters t0, t1 and so on.
func compiled(t *testing.T, name string, arguments int) *program {
	t.Helper()
	var names []string
	var priors string
	for i := range arguments {
		names, priors = append(names, fmt.Sprint("t", i)), priors+fmt.Sprintf("; t%d ~ normal(0, 1)", i)
	}
	s, err := parse(fmt.Sprintf("y ~ %s(%s)%s", name, strings.Join(names, ", "), priors), name)
	if err != nil {
		t.Fatal(err)
	}
	p, err := compile(s, table.Schema{{Name: "y", Kind: table.Numbers}})
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestEveryFamilyOfNumbersHasALaw(t *testing.T) {
	for _, name := range family.Names() {
		needs, _, _ := family.Takes(name)
		known := family.Known{}
		for _, need := range needs {
			known[need] = 3
		}
		if f, err := family.Lookup(name, known); err != nil || f.Support.Size == 1 && laws()[name].log == "" && name != "categorical" {
			t.Errorf("%s has no law: %v", name, err)
		}
	}
}

func TestFormulasAreTheCataloguesDensities(t *testing.T) {
	members := map[string][][]float64{
		"bernoulli": {{0.3}}, "binomial": {{0.3, 20}, {0.9, 2}, {1e-5, 1e6}}, "categorical": {{0.2, 0.5}, {0.6}}, "poisson": {{0.4}, {1e7}},
		"geometric": {{0.2}}, "negative-binomial": {{2.5, 0.3}, {1e4, 0.999}}, "hypergeometric": {{7, 30, 12}},
		"normal": {{-3, 0.2}}, "lognormal": {{1, 2}}, "exponential": {{4}}, "gamma": {{0.4, 3}, {1e4, 2}}, "beta": {{0.7, 5}},
		"inverse-gaussian": {{2, 5}}, "weibull": {{1.7, 30}}, "uniform": {{-1, 4}}, "cauchy": {{2, 3}}, "student": {{3, 1, 2}, {1e15, 1, 2}},
	}
	for name := range laws() {
		if members[name] == nil {
			t.Errorf("%s is not tested", name)
		}
		for _, theta := range members[name] {
			p, r := compiled(t, name, len(theta)), random(1)
			l, y, want := p.responses[0].law, make([]float64, 300), 0.0
			for i := range y {
				y[i] = l.at(theta).Sample(r)
				want += l.at(theta).LogDensity(y[i])
			}
			slices.Sort(y)
			likelihood, gradient := p.model(&data{columns: map[string][]float64{"y": y}, origins: make([]int, len(y))}).Likelihood, make([]float64, len(theta))
			if got := likelihood.Gradient(gradient, theta); !(math.Abs(got-want) < 1e-5 && math.Abs(likelihood.Log(theta)-want) < 1e-5) {
				t.Errorf("%s: got %v, want %v", l.spell(theta), got, want)
			}
			for i, a := range l.arguments {
				at := func(value float64) float64 { return likelihood.Log(slices.Replace(slices.Clone(theta), i, i+1, value)) }
				step := 1e-6 * theta[i]
				slope := (at(theta[i]+step) - at(theta[i]-step)) / (2 * step)
				if !a.Whole && !(math.Abs((slope-gradient[i])*theta[i]) < 1e-2*math.Abs(slope*theta[i])+1e-2) {
					t.Errorf("%s: the slope in %s is %v, want %v", l.spell(theta), a.Name, gradient[i], slope)
				}
				for _, outside := range []float64{a.Low - 0.5, a.High + 0.5} {
					if special.Finite(at(outside)) {
						t.Errorf("%s: the likelihood is not 0 where %s is %v", l.spell(theta), a.Name, outside)
					}
				}
			}
		}
	}
	for _, name := range family.Names() {
		if _, err := lawOf(name, 1); members[name] == nil && !strings.Contains(fmt.Sprint(err), "several numbers") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCertainEventsHaveAProbabilityOfOne(t *testing.T) {
	for _, c := range []struct {
		name  string
		theta []float64
		y     float64
	}{{"bernoulli", []float64{1}, 1}, {"bernoulli", []float64{0}, 0}, {"poisson", []float64{0}, 0}, {"geometric", []float64{1}, 0}} {
		m := compiled(t, c.name, 1).model(&data{columns: map[string][]float64{"y": {c.y}}, origins: []int{0}})
		if got := m.Likelihood.Log(c.theta); !(math.Abs(got) < 1e-14) {
			t.Errorf("%v: got %v", c, got)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add("m: y ~ negative-binomial(r, logistic(mu)) # why\n mu = a*`x 1`^2; a ~ student(3, 0, r); r ~ gamma(2, 1/3)")
	f.Add("y ~ categorical(a, 0.2); a ~ uniform(0, k/9); k ~ binomial(0.5, 4)")
	f.Fuzz(func(t *testing.T, text string) {
		s, err := parse(text, "model")
		if err != nil {
			return
		}
		if p, err := compile(s, table.Schema{{Name: "y", Kind: table.Numbers}, {Name: "x 1", Kind: table.Numbers}}); err == nil {
			m := p.model(&data{columns: map[string][]float64{"y": {1, 2}, "x 1": {0, 3}}, origins: []int{0, 1}})
			m.Likelihood.Log(make([]float64, len(m.Parameters)))
		} else if !strings.HasPrefix(err.Error(), "model ") {
			t.Errorf("the error names no model: %v", err)
		}
	})
}
