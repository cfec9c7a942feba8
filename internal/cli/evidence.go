package cli

import (
	"context"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/custom"
	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/marginal"
	"github.com/occam/occam/table"
)

func (a *app) evidence() *cobra.Command {
	command := &cobra.Command{
		Use:   "evidence FILE... --model 'NAME: STATEMENT; ...'",
		Short: "Which of my own models? Rank models that you write, by their evidence",
		Long: `Finds the evidence of each model, and the posterior of its parameters.

A model is a name and statements. COLUMN ~ FAMILY(...) is a likelihood, any other
NAME ~ FAMILY(...) is the prior of a parameter, and NAME = FORMULA names a part.
Priors must be proper. The families are

  normal(mu, sigma)   student(df, loc, scale)   cauchy(loc, scale)   uniform(lo, hi)
  lognormal(mu, sigma)   exponential(rate)   gamma(shape, rate)   beta(a, b)
  weibull(shape, scale)   inverse-gaussian(mu, lambda)
  bernoulli(p)   binomial(p, n)   categorical(p1, ...)   poisson(rate)   geometric(p)
  negative-binomial(r, p)   hypergeometric(K, N, n)`,
		Example: `  occam evidence decay.csv \
    --model 'decay: y ~ normal(a*exp(-b*t), s); a ~ normal(0, 10); b ~ exponential(1); s ~ lognormal(0, 1)' \
    --model 'level: y ~ normal(a, s); a ~ normal(0, 10); s ~ lognormal(0, 1)'
  occam evidence decay.csv --model @decay.txt --model @level.txt --method laplace`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	settings, flags := custom.Comparison{Method: custom.Auto}, command.Flags()
	flags.StringArrayVar(&settings.Models, "model", nil, "a model's `TEXT`, or @FILE to read it from; repeat it for each")
	choice(command, &settings.Method, "method", "how to integrate", custom.Auto, custom.SMC, custom.Laplace, custom.Quadrature)
	flags.Float64Var(&settings.Tolerance, "tolerance", marginal.DefaultTolerance, "the greatest standard `ERROR` that smc may leave in a log evidence")
	flags.Uint64Var(&settings.Seed, "seed", 1, "the `N` that starts the random streams")
	flags.StringArrayVar(&settings.Baseline, "baseline", nil, "count this `[COLUMN=]LEVEL` as 0, or as the first class; may be repeated")
	choice(command, &settings.Case, "case", "whether Male and male are one level or two", table.FoldCase, table.KeepCase)
	out := a.modelFlags(command, occam.DefaultLevel, false)
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) (err error) {
		for i, text := range settings.Models {
			if path, inFile := strings.CutPrefix(text, "@"); inFile {
				if err := out.check(command, []string{path}); err != nil {
					return err
				}
				if settings.Models[i], err = readModel(path); err != nil {
					return fmt.Errorf("--model: %w", err)
				}
			}
		}
		fit, err := fitFiles(ctx, reading, paths, settings.Check, settings.Fit)
		if err != nil {
			return err
		}
		return out.show(ctx, fit.Result(out.level))
	})
	return command
}

// readModel reads no more of a file than it takes to see that it is too long.
func readModel(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, formula.MaxLength+1))
	return string(text), err
}
