package main

import (
	"context"
	"slices"

	"github.com/occam/occam/bayes"
)

var _ = register(study{
	command: "bayes", truth: "the best of 20 guessers and experts", runs: 4000,
	conditions: []condition{usual, small},
	trial: func(ctx context.Context, w *world, r *record) error {
		const subjects, screen, shareOfExperts = 20, 10, 0.05
		guesser, expert := bayes.Hypothesis{Name: "guesser", Rate: 0.5}, bayes.Hypothesis{Name: "expert", Rate: w.between(0.6, 0.9)}
		score := func(h bayes.Hypothesis, trials int) (successes int) {
			for range trials {
				if w.chance(h.Rate) {
					successes++
				}
			}
			return successes
		}
		pool := draw(subjects, func(int) bayes.Hypothesis {
			return []bayes.Hypothesis{expert, guesser}[w.pick(shareOfExperts, 1-shareOfExperts)]
		})
		scores := draw(subjects, func(i int) int { return score(pool[i], screen) })
		best, trials := pool[slices.Index(scores, slices.Max(scores))], w.rows(30, 5)

		posterior, err := bayes.Comparison{
			Hypotheses: []bayes.Hypothesis{guesser, expert}, Priors: map[string]float64{expert.Name: shareOfExperts},
			BestOf: subjects, Screen: screen,
		}.Update(ctx, int64(score(best, trials)), int64(trials))
		if err != nil {
			return err
		}
		first := posterior.Beliefs[0]
		r.wins("true hypothesis", first.Name == best.Name)
		r.states("of a hypothesis", first.Probability, first.Name == best.Name)
		return nil
	},
})
