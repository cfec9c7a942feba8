package regress

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/stat/combin"
)

func TestOnlyTermsThatOutnumberTheRowsAndTheEnumerationAreTapered(t *testing.T) {
	for _, c := range []struct{ rows, terms, level int }{{50, 50, 50}, {12, 36, 36}, {40, 41, 6}, {60, 300, 6}} {
		p := must(newProblem(must(Linear{Target: "y"}.Gather(t.Context(), simulate(1, c.rows, c.terms).table()))))
		for size, log := range p.logPrior {
			want := -math.Log(float64(c.terms+1)) - float64(max(0, size-c.level))*math.Ln2
			near(t, "the log prior of a size", log+combin.LogGeneralizedBinomial(float64(c.terms), float64(size)), want, 1e-8)
		}
	}
}

func TestAWideTableKeepsItsSignalAndFitsNoNoise(t *testing.T) {
	data, random := simulate(1, 40, 120), rand.New(rand.NewPCG(1, 1))
	for _, slope := range []float64{0, 2} {
		data = data.with("y", func(row int) float64 {
			return slope*(data.terms[3][0][row]-data.terms[7][0][row]) + random.NormFloat64()
		})
		fit := must(Linear{Target: "y"}.Fit(t.Context(), data.table()))
		var size float64
		for j, term := range fit.Terms {
			if size += term.Inclusion; (term.Inclusion > 0.9) != (slope > 0 && (j == 3 || j == 7)) {
				t.Errorf("with slopes of %v, %s has the inclusion %v", slope, term.Name, term.Inclusion)
			}
		}
		if size > 6 || !slices.Contains(codes(fit.Warnings), "wide") {
			t.Errorf("with slopes of %v, %v terms are expected, and the warnings are %v", slope, size, fit.Warnings)
		}
	}
}

func TestTermsThatAreSeldomTriedKeepTheirInclusion(t *testing.T) {
	stats := must(Linear{Target: "y"}.Gather(t.Context(), simulate(2, 60, 10).table()))
	p := must(newProblem(stats))
	c := newChain(p, nil, 0)
	c.periods = []int{1, 16, 2, 5, 1, 3, 16, 7, 1, 4}
	c.run(t.Context(), 30_000, func() {})
	for term, want := range must(p.search(t.Context())).Inclusion {
		near(t, p.Terms[term].Name, c.last[term].ratio(), want, 0.01)
	}
}
