// Package bayes weighs hypotheses about a success rate against a record of
// trials, and allows for a subject that was picked as the best of many.
package bayes

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/phrase"
)

// The limits on a comparison.
const (
	maxTrials int64 = 1e15
	maxScreen int64 = 1e9
	// maxScreened bounds the hypotheses under selection, whose work grows with the square of their number.
	maxScreened = 100
)

// priorSlack forgives the rounding in priors that are meant to add to 1.
const priorSlack = 1e-9

// A Hypothesis says that each trial succeeds with this probability, independently.
type Hypothesis struct {
	Name string
	Rate float64
}

func (h Hypothesis) over(trials float64) family.Binomial {
	return family.Binomial{N: trials, P: h.Rate}
}

// A Comparison says what the subject may be, and how it came to be tested.
type Comparison struct {
	Hypotheses []Hypothesis
	// Priors holds probabilities by name. The hypotheses that it omits share what is left.
	Priors map[string]float64
	// BestOf and Screen say that the subject scored highest among BestOf
	// independent draws from the priors, on Screen earlier trials whose score is
	// unknown. Ties were broken at random. Zeros mean that there was no selection.
	BestOf, Screen int64
}

// A Belief is a hypothesis with its probability at each stage.
type Belief struct {
	Hypothesis
	// BaseRate is the probability before selection, and Prior that after it.
	BaseRate, Prior float64
	// LogPrior is exact even where Prior underflows.
	LogPrior float64
	// Evidence is the binomial probability of the record.
	Evidence    occam.Evidence
	Probability float64
}

// A Posterior is the belief after a record of trials.
type Posterior struct {
	// Beliefs has the most probable hypothesis first.
	Beliefs           []Belief
	Successes, Trials int64

	bestOf, screen int64
}

// Update applies Bayes' rule to so many successes in so many trials.
func (c Comparison) Update(ctx context.Context, successes, trials int64) (*Posterior, error) {
	if err := c.check(successes, trials); err != nil {
		return nil, err
	}
	baseRates, err := c.baseRates()
	if err != nil {
		return nil, err
	}
	logPriors, err := screening{c.Hypotheses, baseRates, float64(c.BestOf), float64(c.Screen)}.logWinners(ctx)
	if err != nil {
		return nil, err
	}
	record := occam.Data{Response: fmt.Sprintf("successes in %d trials", trials), Measure: occam.Mass}
	record.Add(float64(successes))
	beliefs, joints := map[string]Belief{}, make([]occam.Evidence, len(c.Hypotheses))
	for i, h := range c.Hypotheses {
		evidence := occam.Evidence{Model: h.Name, Log: h.over(float64(trials)).LogDensity(float64(successes)), Method: occam.Exact, Of: record}
		belief := Belief{Hypothesis: h, BaseRate: baseRates[i], Prior: baseRates[i], LogPrior: logPriors[i], Evidence: evidence}
		if c.BestOf > 1 {
			belief.Prior = math.Exp(logPriors[i])
		}
		beliefs[h.Name], joints[i] = belief, evidence
		joints[i].Log += logPriors[i] // as a weight, the prior could underflow
	}
	ranking, err := occam.Compare(joints...)
	if err != nil {
		return nil, fmt.Errorf("no hypothesis with a prior above 0 allows %s; add a --rate between 0 and 1", spellRecord(successes, trials))
	}
	p := &Posterior{Successes: successes, Trials: trials, bestOf: c.BestOf, screen: c.Screen}
	for _, ranked := range ranking {
		belief := beliefs[ranked.Name]
		belief.Probability = ranked.Probability
		p.Beliefs = append(p.Beliefs, belief)
	}
	return p, nil
}

func (c Comparison) check(successes, trials int64) error {
	switch {
	case len(c.Hypotheses) < 2:
		return occam.BadSetting("--rate is needed for two hypotheses or more, such as --rate oracle=0.9 --rate guesser=0.5")
	case trials < 0 || trials > maxTrials:
		return occam.BadSetting("--trials is %d, but must be from 0 to %s", trials, phrase.Whole(maxTrials))
	case successes < 0 || successes > trials:
		return occam.BadSetting("--successes is %d, but must be from 0 to --trials, which is %d", successes, trials)
	case c.BestOf < 0:
		return occam.BadSetting("--best-of is %d, but must be 1 or more", c.BestOf)
	case c.Screen < 0 || c.Screen > maxScreen:
		return occam.BadSetting("--screen is %d, but must be from 1 to %s", c.Screen, phrase.Whole(maxScreen))
	case c.BestOf > 1 && c.Screen == 0:
		return occam.BadSetting("--best-of needs --screen, the number of earlier trials on which the subject was the best")
	case c.BestOf == 0 && c.Screen > 0:
		return occam.BadSetting("--screen needs --best-of, the number of candidates that the subject was the best of")
	case c.BestOf > 1 && len(c.Hypotheses) > maxScreened:
		return occam.BadSetting("--best-of takes at most %d hypotheses, but --rate gives %d", maxScreened, len(c.Hypotheses))
	}
	seen := map[string]bool{}
	for _, h := range c.Hypotheses {
		switch {
		case h.Name == "":
			return occam.BadSetting("--rate needs a name for each hypothesis, such as oracle=0.9")
		case seen[h.Name]:
			return occam.BadSetting("--rate names %.80q twice", h.Name)
		case !(0 <= h.Rate && h.Rate <= 1):
			return occam.BadSetting("--rate of %.80q is %v, but must be from 0 to 1", h.Name, h.Rate)
		}
		seen[h.Name] = true
	}
	return nil
}

// baseRates returns each hypothesis's probability before any selection.
func (c Comparison) baseRates() ([]float64, error) {
	names := make([]string, len(c.Hypotheses))
	for i, h := range c.Hypotheses {
		names[i] = h.Name
	}
	var total float64
	for _, name := range slices.Sorted(maps.Keys(c.Priors)) {
		switch prior := c.Priors[name]; {
		case !slices.Contains(names, name):
			return nil, occam.BadSetting("--prior names %.80q, which has no --rate; %s", name, phrase.Suggest(name, names))
		case !(0 <= prior && prior <= 1):
			return nil, occam.BadSetting("--prior of %.80q is %v, but must be from 0 to 1", name, prior)
		default:
			total += prior
		}
	}
	sharing := len(names) - len(c.Priors)
	switch {
	case total > 1+priorSlack:
		return nil, occam.BadSetting("--prior adds to %.10g, which is more than 1", total)
	case sharing == 0 && total < 1-priorSlack:
		return nil, occam.BadSetting("--prior adds to %.10g, not 1; omit one, and that hypothesis gets what is left", total)
	}
	rates := make([]float64, len(names))
	for i, name := range names {
		if prior, given := c.Priors[name]; given {
			rates[i] = prior
		} else if total < 1-1e-15 { // what rounding leaves of 0.1 + 0.2 + 0.7 is no prior
			rates[i] = (1 - total) / float64(sharing)
		}
	}
	return rates, nil
}
