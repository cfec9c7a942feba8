package bayes_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam"
	"github.com/occam/occam/bayes"
)

func Example() {
	posterior, err := bayes.Comparison{
		Hypotheses: []bayes.Hypothesis{{Name: "oracle", Rate: 0.9}, {Name: "guesser", Rate: 0.5}},
		Priors:     map[string]float64{"oracle": 0.0001},
		BestOf:     100, Screen: 100,
	}.Update(context.Background(), 10, 10)
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, belief := range posterior.Beliefs {
		fmt.Printf("%s: %.5f, then %.3f\n", belief.Name, belief.Prior, belief.Probability)
	}
	// Output:
	// oracle: 0.00995, then 0.782
	// guesser: 0.99005, then 0.218
}

// comparison names the hypotheses by their index.
func comparison(rates, priors []float64, bestOf, screen int64) bayes.Comparison {
	c := bayes.Comparison{Priors: map[string]float64{}, BestOf: bestOf, Screen: screen}
	for i, rate := range rates {
		c.Hypotheses = append(c.Hypotheses, bayes.Hypothesis{Name: strconv.Itoa(i), Rate: rate})
	}
	for i, prior := range priors {
		c.Priors[strconv.Itoa(i)] = prior
	}
	return c
}

func update(t testing.TB, c bayes.Comparison, successes, trials int64) *bayes.Posterior {
	t.Helper()
	p, err := c.Update(t.Context(), successes, trials)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestSelectionAgainstMpmath(t *testing.T) {
	var cases []struct {
		Rates, Priors, LogPriors []float64
		BestOf, Screen           int64
	}
	if text, err := os.ReadFile("testdata/selection.json"); err != nil || json.Unmarshal(text, &cases) != nil {
		t.Fatal("cannot read the reference values", err)
	}
	for _, c := range cases {
		for _, b := range update(t, comparison(c.Rates, c.Priors, c.BestOf, c.Screen), 0, 0).Beliefs {
			i, _ := strconv.Atoi(b.Name)
			if want := c.LogPriors[i]; !(math.Abs(b.LogPrior-want) < 1e-9*max(1, -want)) {
				t.Errorf("%+v: hypothesis %d has the log prior %v", c, i, b.LogPrior)
			}
		}
	}
}

// On very many trials the better kind always wins if it is among the candidates.
func TestALongScreenFindsTheBestCandidate(t *testing.T) {
	p := update(t, comparison([]float64{0.51, 0.5}, []float64{1e-3}, 500, 1e9), 0, 0)
	if got, want := p.Beliefs[0].Prior, math.Pow(1-1e-3, 500); math.Abs(got/want-1) > 1e-6 {
		t.Errorf("the worse kind wins with probability %v, not %v", got, want)
	}
}

func TestSelectionAmongEqualRatesChangesNothing(t *testing.T) {
	for _, b := range update(t, comparison([]float64{0.3, 0.3}, []float64{0.2}, 1e12, 1e6), 0, 0).Beliefs {
		if math.Abs(b.Prior-b.BaseRate) > 1e-12 {
			t.Errorf("%v became %v", b.BaseRate, b.Prior)
		}
	}
}

func TestARecordRevivesAPriorThatUnderflowed(t *testing.T) {
	best := update(t, comparison([]float64{0.9, 0.5}, nil, 1e6, 5000), 50000, 100000).Beliefs[0]
	if best.Rate != 0.5 || best.Prior != 0 || best.Probability != 1 {
		t.Errorf("the best is %+v", best)
	}
}

func TestUpdatingTwiceIsUpdatingOnce(t *testing.T) {
	c := comparison([]float64{0.8, 0.5, 0.3}, []float64{0.2}, 0, 0)
	whole := update(t, c, 13, 20)
	for _, b := range update(t, c, 4, 9).Beliefs {
		c.Priors[b.Name] = b.Probability
	}
	for i, b := range update(t, c, 9, 11).Beliefs {
		want := whole.Beliefs[i]
		if math.Abs(b.Probability-want.Probability) > 1e-13 || math.Abs(b.Evidence.Log-distuv.Binomial{N: 11, P: b.Rate}.LogProb(9)) > 1e-12 {
			t.Errorf("in two steps %+v, in one %+v", b, want)
		}
	}
}

func TestThreadsDoNotMatter(t *testing.T) {
	c := comparison([]float64{0.501, 0.5}, nil, 1000, 1e6)
	want := update(t, c, 7, 10)
	for _, threads := range []int{1, 2, 8} {
		if got, _ := c.Update(occam.WithThreads(t.Context(), threads), 7, 10); !reflect.DeepEqual(got, want) {
			t.Errorf("%d threads give %+v, not %+v", threads, got, want)
		}
	}
}

func TestThePlotPassesThroughPriorAndPosterior(t *testing.T) {
	for _, rates := range [][]float64{{0.9, 0.5}, {1, 0.5}, {0, 0.7}} {
		p := update(t, comparison(rates, []float64{0.01}, 0, 0), 8, 10)
		curve, best := p.Result().Plots[0].Layers[1], p.Beliefs[0]
		at := int(math.Round(10 / curve.X[1]))
		if !(math.Abs(curve.Y[0]-best.Prior) < 1e-12 && math.Abs(curve.Y[at]-best.Probability) < 1e-12) {
			t.Errorf("rates %v: the curve goes from %v to %v for %+v", rates, curve.Y[0], curve.Y[at], best)
		}
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	two := []float64{0.9, 0.5}
	for want, c := range map[string]bayes.Comparison{
		"two hypotheses":         {},
		`--rate of "0" is NaN`:   comparison([]float64{math.NaN(), 0.5}, nil, 0, 0),
		"more than 1":            comparison(two, []float64{0.7, 0.6}, 0, 0),
		"adds to 0.9, not 1":     comparison(two, []float64{0.7, 0.2}, 0, 0),
		`--prior of "0" is -0.1`: comparison(two, []float64{-0.1}, 0, 0),
		"has no --rate":          comparison(two, []float64{0.1, 0.1, 0.8}, 0, 0),
		"needs --screen":         comparison(two, nil, 5, 0),
		"needs --best-of":        comparison(two, nil, 0, 5),
		"--screen is":            comparison(two, nil, 5, 1e9+1),
	} {
		_, err := c.Update(t.Context(), 1, 2)
		if _, ok := errors.AsType[*occam.SettingError](err); !ok || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, without %q", err, want)
		}
	}
}

func BenchmarkSelection(b *testing.B) {
	for b.Loop() {
		update(b, comparison([]float64{0.501, 0.5}, []float64{1e-4}, 1e6, 1e6), 10, 10)
	}
}
