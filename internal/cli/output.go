package cli

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/report"
	"github.com/occam/occam/internal/spell"
	"github.com/occam/occam/internal/wholefile"
	"github.com/occam/occam/modelfile"
)

// An output says where and how a command's answer is written.
type output struct {
	*app
	format, table      string
	file, report, save string
	level              float64
	// replacesModels lets --save name one of the arguments, as a running total does.
	replacesModels bool
	// alsoReads is a flag that names another input.
	alsoReads *string
	// alsoWrites are the flags that name other outputs.
	alsoWrites []string
}

func (a *app) outputFlags(command *cobra.Command, format string, level float64) *output {
	o, flags := &output{app: a, format: format}, command.Flags()
	flags.SortFlags = false
	levelUsage := "the probability `MASS` of intervals"
	if level == 0 {
		levelUsage += " (default the model's)"
	}
	flags.Float64Var(&o.level, "level", level, levelUsage)
	choice(command, &o.format, "format", "the form of the answer", "text", "json", "csv")
	flags.StringVar(&o.file, "output", "", "write the answer to `FILE`, not to standard output")
	flags.StringVar(&o.report, "report", "", "write an HTML page with plots to `FILE`")
	return o
}

// modelFlags is outputFlags for a command whose answer is a result with several tables.
func (a *app) modelFlags(command *cobra.Command, level float64, saves bool) *output {
	o := a.outputFlags(command, "text", level)
	command.Flags().StringVar(&o.table, "table", "", "write the table of this `NAME` as CSV (default the first)")
	if saves {
		command.Flags().StringVar(&o.save, "save", "", "save the model to `FILE`, for predict, show and merge")
	}
	return o
}

// check finds what would spoil the output, before the work is done.
func (o *output) check(command *cobra.Command, inputs []string) error {
	if o.table != "" && !command.Flags().Changed("format") {
		o.format = "csv"
	}
	switch {
	case !slices.Contains([]string{"text", "json", "csv"}, o.format):
		return occam.BadSetting("--format is %.80q, but must be text, json or csv", o.format)
	case o.table != "" && o.format != "csv":
		return occam.BadSetting("--table picks the table for --format csv, so it does not go with --format %s", o.format)
	case command.Flags().Changed("level") && occam.CheckLevel(o.level) != nil:
		return occam.CheckLevel(o.level)
	}
	if o.alsoReads != nil && *o.alsoReads != "" {
		inputs = append(slices.Clip(inputs), *o.alsoReads)
	}
	targets := [][2]string{{"--save", o.save}, {"--report", o.report}, {"--output", o.file}}
	for _, name := range o.alsoWrites {
		targets = append(targets, [2]string{"--" + name, command.Flag(name).Value.String()})
	}
	var written []string
	for _, target := range targets {
		flag, path := target[0], target[1]
		same := func(other string) bool { return sameFile(path, other) || other == "-" && o.readsFrom(path) }
		switch {
		case path == "":
			continue
		case path == "-":
			return occam.BadSetting("%s needs the name of a file", flag)
		case slices.ContainsFunc(inputs, same) && !(flag == "--save" && o.replacesModels):
			return occam.BadSetting("%s would overwrite %s, which is an input; choose another name", flag, path)
		case slices.ContainsFunc(written, same):
			return occam.BadSetting("%s would overwrite %s, which another flag writes; choose another name", flag, path)
		}
		if err := wholefile.Check(path); err != nil {
			return fmt.Errorf("%s: %w", flag, err)
		}
		written = append(written, path)
	}
	return nil
}

func sameFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	if errA == nil && errB == nil {
		return infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
	}
	a, errA = filepath.Abs(a)
	b, errB = filepath.Abs(b)
	return errA == nil && errB == nil && a == b
}

// readsFrom reports whether standard input is redirected from this file.
func (a *app) readsFrom(path string) bool {
	stdin, ok := a.stdin.(*os.File)
	if !ok {
		return false
	}
	in, inErr := stdin.Stat()
	file, fileErr := os.Stat(path)
	return inErr == nil && fileErr == nil && in.Mode().IsRegular() && os.SameFile(in, file)
}

// writeFile writes a file whole or not at all; for the empty path it does nothing.
func (o *output) writeFile(ctx context.Context, path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	o.writing.Lock()
	defer o.writing.Unlock()
	return wholefile.Write(ctx, path, write)
}

// writeAnswer writes to --output, or else to standard output.
func (o *output) writeAnswer(ctx context.Context, write func(w io.Writer, width int) error) error {
	if o.file != "" {
		return o.writeFile(ctx, o.file, func(w io.Writer) error { return write(w, 0) })
	}
	width := terminalWidth(o.stdout)
	if width > 0 {
		o.progress.stop()
	}
	buffered := bufio.NewWriter(o.stdout)
	if err := write(buffered, width); err != nil {
		return err
	}
	return buffered.Flush()
}

func (o *output) writeReport(ctx context.Context, result occam.Result) error {
	return o.writeFile(ctx, o.report, func(w io.Writer) error {
		return report.HTML(w, result, report.Provenance{Command: append([]string{"occam"}, o.args...), Version: version()})
	})
}

// deliver saves a model and shows it. Files come first, so that a closed pipe cannot lose them.
func (o *output) deliver(ctx context.Context, model occam.Model) error {
	if err := o.writeFile(ctx, o.save, func(w io.Writer) error { return modelfile.Write(w, model) }); err != nil {
		return err
	}
	occam.ReportProgress(ctx, "computing intervals", -1)
	result := model.Result(o.level)
	if plotter, ok := model.(occam.Plotter); ok && o.report != "" {
		plots, err := plotter.Plots(ctx, o.level)
		if err != nil {
			return err
		}
		result.Plots = append(result.Plots, plots...)
	}
	return o.show(ctx, result)
}

// show writes a result in every form that was asked for.
func (o *output) show(ctx context.Context, result occam.Result) error {
	if err := o.writeReport(ctx, result); err != nil {
		return err
	}
	o.progress.stop()
	defer o.warn(result.Warnings)
	return o.writeAnswer(ctx, func(w io.Writer, width int) error {
		switch o.format {
		case "json":
			return report.JSON(w, result)
		case "csv":
			return report.CSV(w, result, o.table)
		}
		return report.Text(w, result, width)
	})
}

func (a *app) warn(warnings []occam.Warning) {
	a.progress.stop()
	for _, warning := range warnings {
		fmt.Fprintln(a.stderr, "warning:", spell.Terminal(warning.Message))
	}
}

// terminalWidth returns 0 if w is not a terminal.
func terminalWidth(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}
