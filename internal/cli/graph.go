package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/graph"
	"github.com/occam/occam/modelfile"
)

func (a *app) graph() *cobra.Command {
	command := &cobra.Command{
		Use:   "graph FILE...",
		Short: "What depends on what? Find the Bayesian network of the highest evidence",
		Long: `Finds the Bayesian network that explains a table best, proven so for up to about 20
columns, and gives each edge its probability over all graphs. Columns may hold
levels, numbers or both. Arrows are not causes.`,
		Example: `  occam graph asia.csv --report asia.html --save asia.occam
  occam graph asia.csv --require 'S->L' --forbid '*->A' --dot asia.dot
  occam graph asia.csv --structure 'S->L, S->B->D' --bif asia.bif`,
		Args: needs(1, true, "a FILE to read, or - for standard input"),
	}
	settings := graph.Learner{Search: graph.Auto, Gaps: graph.SkipRows}
	flags := command.Flags()
	selectionFlags(command, &settings.Selection)
	choice(command, &settings.Score, "score", "the prior on parameters (default bdeu for levels, bge for numbers)", graph.BDeu, graph.Jeffreys, graph.BGe)
	flags.Var(arrows{&settings.Structure}, "structure", "fit this graph, like 'A->B, B->C', in place of the best one")
	flags.Var(arrows{&settings.Require}, "require", "keep these arrows in every graph")
	flags.Var(arrows{&settings.Forbid}, "forbid", "keep these arrows out of every graph; * is any column")
	flags.IntVar(&settings.MaxParents, "max-parents", 0, "give no column more than `N` parents")
	choice(command, &settings.Search, "search", "how to explore the graphs", graph.Auto, graph.Exact, graph.Heuristic)
	choice(command, &settings.Gaps, "gaps", "skip a row that lacks a level, or read the gap as a level", graph.SkipRows, graph.AsLevel)
	flags.StringVar(&settings.Count, "count", "", "the `COLUMN` of each row's frequency")
	flags.Uint64Var(&settings.Seed, "seed", 1, "the `N` that starts the search's random streams")
	dot := flags.String("dot", "", "write the graph to `FILE` for Graphviz")
	bif := flags.String("bif", "", "write a network of levels to `FILE` as BIF")
	out := a.modelFlags(command, occam.DefaultLevel, true)
	out.alsoWrites = []string{"dot", "bif"}
	flags.Lookup("save").Usage = "save the model to `FILE`, for query, predict and show"
	reading := a.fileFlags(command)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		settings.Level = out.level
		fit, err := fitFiles(ctx, reading, paths, settings.Check, settings.Fit)
		if err != nil {
			return err
		}
		if err := fit.CheckBIF(); err != nil && *bif != "" {
			return fmt.Errorf("--bif: %w", err)
		}
		if err := out.writeFile(ctx, *bif, fit.WriteBIF); err != nil {
			return err
		}
		if err := out.writeFile(ctx, *dot, fit.WriteDOT); err != nil {
			return err
		}
		return out.deliver(ctx, fit)
	})
	return command
}

// arrows is a flag that adds to a list each time it is given. Even an empty one makes the list not nil.
type arrows struct{ list *[]graph.Arrow }

func (arrows) Type() string   { return "ARROWS" }
func (arrows) String() string { return "" }

func (a arrows) Set(text string) error {
	more, err := graph.ParseArrows(text)
	*a.list = append(more[:0:0], append(*a.list, more...)...)
	return err
}

func (a *app) query() *cobra.Command {
	command := &cobra.Command{
		Use:   "query MODEL",
		Short: "What follows from a partial observation? Ask a Bayesian network",
		Long: `Gives the exact distribution of some variables given the values of others, or says
whether the graph makes two of them independent. MODEL is a file written by
graph --save, or a network in BIF whose name ends in .bif or .bif.gz.`,
		Example: `  occam query asia.occam --ask L --given S=yes,X=yes
  occam query chest-clinic.bif --independent tub,smoke --given either`,
		Args: needs(1, false, "one MODEL, a file written by graph --save or a .bif file"),
	}
	flags := command.Flags()
	ask := flags.StringSlice("ask", nil, "the `VARIABLES` to infer (default all that are not given)")
	given := flags.StringArray("given", nil, "the observations, as `A=a,B=b`; for --independent, the names alone")
	pair := flags.StringSlice("independent", nil, "say whether the graph separates these two variables, `X,Y`")
	command.MarkFlagsMutuallyExclusive("ask", "independent")
	out := a.modelFlags(command, 0, false)

	command.RunE = a.action(out, func(ctx context.Context, paths []string) error {
		if flags.Changed("independent") && len(*pair) != 2 {
			return occam.BadSetting("--independent needs two variables, like X,Y, but has %d", len(*pair))
		}
		model, err := load(ctx, paths[0])
		if errors.Is(err, modelfile.ErrNotModel) {
			return fmt.Errorf("%w, or if it is BIF give it a name that ends in .bif", err)
		} else if err != nil {
			return err
		}
		network, ok := graph.NetworkOf(model)
		if !ok {
			return fmt.Errorf("%s holds a %s, but query needs a network; make one with graph --save", paths[0], model.Kind())
		}
		if len(*pair) == 2 {
			names := strings.FieldsFunc(strings.Join(*given, ","), func(r rune) bool { return r == ',' })
			separation, err := network.Independent((*pair)[0], (*pair)[1], names...)
			if err != nil {
				return err
			}
			return out.show(ctx, separation.Result())
		}
		observed, err := network.ParseGiven(*given...)
		if err != nil {
			return err
		}
		answer, err := network.Query(ctx, observed, *ask...)
		if err != nil {
			return err
		}
		return out.show(ctx, answer.Result(out.level))
	})
	return command
}
