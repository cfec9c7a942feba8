package cli

import (
	"context"
	"strings"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/prior"
)

func (a *app) prior() *cobra.Command {
	command := &cobra.Command{
		Use:   "prior {FAMILY | --logpdf FORMULA --support LOW:HIGH --param NAME=LOW:HIGH...}",
		Short: "What is the Jeffreys prior? Derive it, and change its parameters",
		Long: `Gives the Jeffreys prior, the root of the determinant of the Fisher information,
and says whether it is proper: in closed form for a named family, and by automatic
differentiation for any log density in x.

FAMILY is one of:
  ` + strings.Join(family.Names(), "\n  "),
		ValidArgs: family.Names(),
		Example: `  occam prior normal --at mu=0,sigma=2
  occam prior bernoulli --as 'p = 1/(1+exp(-eta))' --density 1 --at eta=1.5
  occam prior --logpdf 'log(rate) - rate*x' --support 0:inf --param rate=0:inf --at rate=2`,
		Args: cobra.MaximumNArgs(1),
	}
	var settings prior.Jeffreys
	var known, at assignments
	var logDensity, support string
	var discrete bool
	var parameters []string
	flags := command.Flags()
	flags.Var(&at, "at", "the point, such as mu=0,sigma=1 (default a typical one)")
	flags.Var(&known, "known", "values that are not to be estimated, such as sigma=2")
	flags.StringArrayVar(&settings.As, "as", nil, "change a parameter, as `'OLD = FORMULA'` in new ones; may be repeated")
	flags.StringVar(&settings.Density, "density", "", "the `FORMULA` of another prior over the old parameters, to change alike")
	flags.Float64SliceVar(&settings.Data, "data", nil, "check that the posterior given these `NUMBERS` is proper")
	flags.Lookup("data").DefValue = ""
	flags.StringVar(&logDensity, "logpdf", "", "the log density, as a `FORMULA` in x and the parameters")
	flags.StringVar(&support, "support", "", "the range of x, as `LOW:HIGH`")
	flags.BoolVar(&discrete, "discrete", false, "x is a whole number, and the support includes its ends")
	flags.StringArrayVar(&parameters, "param", nil, "a parameter and its range, as `NAME=LOW:HIGH`; may be repeated")
	command.MarkFlagsRequiredTogether("logpdf", "support", "param")
	out := a.resultFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, args []string) (err error) {
		switch {
		case len(args) == 1 && (flags.Changed("logpdf") || discrete):
			return occam.BadSetting("--logpdf and --discrete describe a family of your own, so they do not go with %.80q", args[0])
		case len(args) == 1:
			settings.Model = prior.Named{Name: args[0], Known: known.values}
		case flags.Changed("logpdf"):
			if settings.Model, err = prior.ParseFormula(logDensity, support, discrete, parameters, known.values); err != nil {
				return err
			}
		}
		settings.At = at.values
		derived, err := settings.Derive(ctx)
		if err != nil {
			return err
		}
		result := derived.Result()
		if out.report != "" {
			if result.Plots, err = derived.Plots(ctx); err != nil {
				return err
			}
		}
		return out.show(ctx, result)
	})
	return command
}
