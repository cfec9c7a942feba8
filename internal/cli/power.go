package cli

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/power"
)

func (a *app) power() *cobra.Command {
	command := &cobra.Command{
		Use:   "power t|one-sample|proportions|correlation|rho",
		Short: "How large a sample? Power, size and least detectable effect",
		Long: `Given two of --effect, --n and --power, finds the third for a two-sided test.

  t            two groups of n; the effect is their difference in standard deviations
  one-sample   n values or paired differences; the effect is in standard deviations
  proportions  two groups of n; the effect is the second share minus --base
  correlation  n pairs; the effect is their correlation
  rho          the same for standard normal pairs, exactly, by a --statistic`,
		Example: `  occam power t --effect 0.5 --power 0.8
  occam power proportions --base 0.1 --n 5000 --power 0.8
  occam power rho --statistic squares --effect 0.3 --n 100 --report power.html`,
		Args: needs(1, false, "one test: t, one-sample, proportions, correlation or rho"),
	}
	for _, design := range power.Designs() {
		command.ValidArgs = append(command.ValidArgs, string(design))
	}
	var study power.Study
	flags := command.Flags()
	effect := flags.Float64("effect", 0, "the `SIZE` of the effect to detect")
	n := flags.Int64("n", 0, "the `NUMBER` of observations in each group, or of pairs")
	target := flags.Float64("power", 0, "the `CHANCE` of detecting the effect, such as 0.8")
	flags.Float64Var(&study.Base, "base", 0, "for proportions, the first group's `SHARE`")
	choice(command, &study.Statistic, "statistic", "for rho (default product)", power.Difference, power.Squares, power.Product)
	out := a.modelFlags(command, occam.DefaultLevel, false)
	flags.Lookup("table").Usage = "write the table of this `NAME` as CSV (default summary)"
	checkAlpha := alphaFlag(command, &study.Alpha, "the test's significance `LEVEL`")

	solve := func() (power.Plan, error) {
		switch given := [3]bool{flags.Changed("effect"), flags.Changed("n"), flags.Changed("power")}; given {
		case [3]bool{true, true, false}:
			return study.Power(*effect, *n)
		case [3]bool{true, false, true}:
			return study.SampleSize(*effect, *target)
		case [3]bool{false, true, true}:
			return study.LeastEffect(*n, *target)
		}
		return power.Plan{}, occam.BadSetting("give exactly two of --effect, --n and --power; the third is the answer")
	}
	command.RunE = a.action(out, func(ctx context.Context, args []string) error {
		study.Design, out.table = power.Design(args[0]), cmp.Or(out.table, "summary")
		plan, err := solve()
		if err = cmp.Or(checkAlpha(), err); err != nil {
			return err
		}
		return out.show(ctx, plan.Result())
	})
	return command
}
