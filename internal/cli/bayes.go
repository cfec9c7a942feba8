package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam/bayes"
)

func (a *app) bayes() *cobra.Command {
	command := &cobra.Command{
		Use:   "bayes --rate NAME=P... --successes S --trials N",
		Short: "Which hypothesis? Weigh success rates against a record of trials",
		Long: `Applies Bayes' rule to hypotheses about a success rate. If the subject was picked
as the best of many on earlier trials, --best-of and --screen work out the prior
that this implies.`,
		Example: `  occam bayes --rate oracle=0.9 --rate guesser=0.5 --prior oracle=0.0001 --successes 10 --trials 10
  occam bayes --rate loaded=1/3 --rate fair=1/6 --successes 9 --trials 30 --best-of 20 --screen 12`,
		Args: needs(0, false, "only flags, such as --rate oracle=0.9"),
	}
	var settings bayes.Comparison
	var rates, priors assignments
	var successes, trials int64
	flags := command.Flags()
	flags.Var(&rates, "rate", "a hypothesis and its chance of success, as `NAME=P`; repeat it for each")
	flags.Var(&priors, "prior", "a hypothesis's probability, as `NAME=P`; those without one share what is left")
	flags.Var((*wholeNumber)(&successes), "successes", "the number `S` of trials that succeeded")
	flags.Var((*wholeNumber)(&trials), "trials", "the number `N` of trials")
	flags.Var((*wholeNumber)(&settings.BestOf), "best-of", "the subject was the best of `M` draws from the priors")
	flags.Var((*wholeNumber)(&settings.Screen), "screen", "the number `K` of earlier trials on which it was the best")
	for _, name := range []string{"rate", "successes", "trials"} {
		_ = command.MarkFlagRequired(name) // the flag exists
	}
	out := a.resultFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, _ []string) error {
		for _, name := range rates.names {
			settings.Hypotheses = append(settings.Hypotheses, bayes.Hypothesis{Name: name, Rate: rates.values[name]})
		}
		settings.Priors = priors.values
		posterior, err := settings.Update(ctx, successes, trials)
		if err != nil {
			return err
		}
		return out.show(ctx, posterior.Result())
	})
	return command
}
