package cli

import (
	"github.com/spf13/cobra"

	"github.com/occam/occam/table"
)

// seriesFlags adds those that say where a table's series are.
func seriesFlags(command *cobra.Command, value, time, by *string, letterCase *table.Case) {
	flags := command.Flags()
	flags.StringVar(value, "value", "", "the `COLUMN` of the series (default the only other one of numbers)")
	flags.StringVar(time, "time", "", "the `COLUMN` of dates or numbers that orders the rows (default their own order)")
	flags.StringVar(by, "by", "", "take each level of this `COLUMN` as a series of its own")
	choice(command, letterCase, "case", "whether Tea and tea are one series or two", table.FoldCase, table.KeepCase)
	flags.Uint64("seed", 1, "has no effect, since nothing is random")
	_ = flags.MarkHidden("seed") // the flag exists
}
