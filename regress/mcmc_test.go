package regress

import (
	"context"
	"math"
	"slices"
	"testing"
)

func TestChainsCrossBetweenFewTermsAndNearlyAll(t *testing.T) {
	data := simulate(3, 14, 20)
	data = data.with("y", func(row int) float64 { return math.Sin(float64(row * row)) })
	l := Linear{Target: "y", Search: Exact}
	exact := must(l.Fit(t.Context(), data.table()))
	l.Search = MCMC
	sampled := must(l.Fit(t.Context(), data.table()))
	for _, term := range exact.Terms {
		near(t, term.Name, sampled.Inclusion(term.Name), term.Inclusion, 0.025)
	}
	near(t, "the best probability", sampled.Models[0].Probability, exact.Models[0].Probability, 0.1*exact.Models[0].Probability)

	chains := must(must(newProblem(exact.stats)).runChains(t.Context(), &findings{Inclusion: make([]float64, 20)}))
	if tilt := chains[0].tilt; slices.Max(tilt) < 1 || tilt[0] != 0 {
		t.Errorf("the tilt %.2g fills no valley", tilt)
	}
}

func TestAScreenBoundsTheGainOfAMoveAndChangesNoInclusion(t *testing.T) {
	for _, family := range []Family{Logistic, Poisson} {
		src := simulate(2, 150, 8).as(family, 1).table()
		stats := must(Linear{Target: "y", Family: family}.Gather(t.Context(), src))
		p := must(newProblem(stats))
		l := must(newLaplace(t.Context(), p, must(p.load(t.Context(), stats.rows.Plan, src))))
		must(l.search(t.Context(), func(context.Context) (*findings, error) {
			s := newState(p)
			s.set([]int{0, 1, 4})
			for a := range 8 {
				for b := range 8 {
					move := slices.Compact([]int{a, b})
					gain, margin, ok := s.roughGain(move...)
					if exact := s.after(move...) - s.logPosterior; !ok || exact > gain+margin || margin < 1.5 && math.Abs(exact-gain) > 0.1 {
						t.Errorf("%s, %v: the gain is %v, but was screened as %v + %v", family, move, exact, gain, margin)
					}
				}
			}
			c, exact := newChain(p, p.alikePairs(), 1), must(p.search(t.Context()))
			c.screener = c.cursor.(screener)
			c.run(t.Context(), 3000, func() {})
			for term, want := range exact.Inclusion {
				near(t, p.Terms[term].Name, c.last[term].ratio(), want, 0.02)
			}
			return nil, nil
		}))
	}
}
