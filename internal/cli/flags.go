package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

// choice adds a flag whose values are few, and has the shell complete them.
func choice[T ~string](command *cobra.Command, value *T, name, usage string, values ...T) {
	var names []string
	for _, v := range values {
		names = append(names, string(v))
	}
	command.Flags().Var(&word[T]{value, strings.Join(names, "|")}, name, usage)
	_ = command.RegisterFlagCompletionFunc(name, cobra.FixedCompletions(names, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// A word is a flag of any string type. The library checks its value.
type word[T ~string] struct {
	value   *T
	choices string
}

func (w *word[T]) String() string     { return string(*w.value) }
func (w *word[T]) Set(s string) error { *w.value = T(s); return nil }
func (w *word[T]) Type() string       { return w.choices }

// fileFlags adds the flags that say how files are read.
func (a *app) fileFlags(command *cobra.Command) *tablefile.Options {
	o, flags := &tablefile.Options{Stdin: a.stdin}, command.Flags()
	flags.StringVar(&o.Sheet, "sheet", "", "the workbook's sheet, by `NAME` (default the first)")
	flags.StringVar(&o.Encoding, "encoding", "", "the `NAME` of the text's encoding, such as windows-1252 (default UTF-8)")
	flags.StringVar(&o.Separator, "separator", "", "the `CHARACTER` between cells, or tab (default detected)")
	flags.StringSliceVar(&o.Missing, "missing", nil, "the `WORDS` for a missing value (default NA,N/A,#N/A,NaN,null,?)")
	choice(command, &o.Decimal, "decimal", "the decimal mark (default detected)", "point", "comma")
	choice(command, &o.Dates, "dates", "the order in a date like 03/04/2024 (default detected)", "dmy", "mdy", "ymd")
	choice(command, &o.Totals, "totals", "what to do with a last row of totals", "drop", "keep")
	return o
}

// selectionFlags adds the flags that choose features and order levels.
func selectionFlags(command *cobra.Command, s *table.Selection) {
	flags := command.Flags()
	flags.StringSliceVar(&s.Features, "features", nil, "use only these `COLUMNS`")
	flags.StringSliceVar(&s.Ignore, "ignore", nil, "leave out these `COLUMNS`")
	flags.StringSliceVar(&s.Categorical, "categorical", nil, "read these `COLUMNS` as levels")
	flags.StringArrayVar(&s.Baseline, "baseline", nil, "compare levels with this `[COLUMN=]LEVEL`; may be repeated")
	choice(command, &s.Case, "case", "whether Male and male are one level or two", table.FoldCase, table.KeepCase)
}

// needs returns a check that a command has its arguments, which are so many or, if more is set, at least that.
func needs(count int, more bool, what string) cobra.PositionalArgs {
	return func(command *cobra.Command, args []string) error {
		if len(args) < count || len(args) > count && !more {
			return fmt.Errorf("%s needs %s", command.Name(), what)
		}
		return nil
	}
}

func suggestFlag(command *cobra.Command, err error) error {
	unknown, ok := errors.AsType[*pflag.NotExistError](err)
	if !ok || unknown.GetSpecifiedShortnames() != "" {
		return err
	}
	var names []string
	command.Flags().VisitAll(func(flag *pflag.Flag) { names = append(names, "--"+flag.Name) })
	return fmt.Errorf("%w; %s", err, phrase.Suggest("--"+unknown.GetSpecifiedName(), names))
}
