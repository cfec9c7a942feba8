// Package cli is the command line: flags in, a result out, and no statistics.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/spell"
)

// The exit statuses.
const (
	done        = 0
	badData     = 1
	badUsage    = 2
	interrupted = 130
)

// An app is one run of the program.
type app struct {
	args           []string
	stdin          io.Reader
	stdout, stderr io.Writer
	threads        int
	engine         Engine // nil to fit here
	// started says that the arguments were understood, so an error is no longer one of usage.
	started  bool
	progress *progress
	// writing is held while a file is being written, so that an interrupt waits for its cleaning up.
	writing sync.Mutex
}

// Main runs the process's command line, and returns its exit status. The engine may be nil.
func Main(engine Engine) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	// Memory that is never touched costs nothing, and spares a small heap a collection every 4 MB.
	defer runtime.KeepAlive(make([]byte, 8<<20))
	return Run(ctx, engine, os.Args[1:], os.Stdin, os.Stdout, os.Stderr)
}

// Run runs a command line until it is done or ctx ends, and returns its exit status.
func Run(ctx context.Context, engine Engine, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	a := &app{engine: engine, args: args, stdin: stdin, stdout: stdout, stderr: stderr, progress: newProgress(stderr)}
	defer a.progress.stop()
	status := make(chan int, 1)
	go func() { status <- a.execute(ctx) }()
	select {
	case s := <-status:
		return s
	case <-ctx.Done():
	}
	// A long factorisation or a blocked write does not watch ctx, and need not be waited for.
	select {
	case <-status:
	case <-time.After(200 * time.Millisecond):
		for wait := 0; wait < 500 && !a.writing.TryLock(); wait++ {
			time.Sleep(10 * time.Millisecond)
		}
	}
	return interrupted
}

func (a *app) execute(ctx context.Context) int {
	command, err := a.root().ExecuteContextC(ctx)
	a.progress.stop()
	switch {
	case ctx.Err() != nil:
		return interrupted
	case err == nil, errors.Is(err, syscall.EPIPE):
		return done
	}
	message := spell.Terminal(err.Error())
	if !a.started {
		message = spell.Terminal(strings.Join(strings.Fields(err.Error()), " ")) + fmt.Sprintf("\nRun '%s --help' for usage.", command.CommandPath())
	}
	fmt.Fprintln(a.stderr, "occam:", message)
	if _, ok := errors.AsType[*occam.SettingError](err); ok || !a.started {
		return badUsage
	}
	return badData
}

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "occam",
		Short: "Bayesian model selection: which explanation does a table support?",
		Example: `  occam regress crime.csv --target y --save crime.occam --report crime.html
  occam predict crime.occam new.csv > predicted.csv`,
		Version:       version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetArgs(append([]string{}, a.args...))
	root.SetOut(a.stdout)
	root.SetErr(a.stderr)
	root.SetFlagErrorFunc(suggestFlag)
	root.PersistentFlags().IntVar(&a.threads, "threads", 0, "use at most `N` cores (default all); results do not depend on it")
	for _, group := range []struct {
		title    string
		commands []*cobra.Command
	}{
		{"Explain a column:", []*cobra.Command{a.regress(), a.classify(), a.segment(), a.gp(), a.dist(), a.evidence()}},
		{"Weigh a claim:", []*cobra.Command{a.test(), a.adjust(), a.power(), a.bayes(), a.prior()}},
		{"Find structure:", []*cobra.Command{a.cluster(), a.reduce(), a.graph()}},
		{"Follow a series:", []*cobra.Command{a.forecast(), a.changes()}},
		{"Use a saved fit:", []*cobra.Command{a.predict(), a.query(), a.show(), a.merge()}},
	} {
		root.AddCommand(group.commands...)
		if a.engine == nil { // an engine keeps too few to need groups
			root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
			for _, command := range group.commands {
				command.GroupID = group.title
			}
		}
	}
	if a.engine != nil {
		a.engine.Adapt(root)
	}
	return root
}

const maxThreads = 1024

// action wraps a command's work with what all commands share.
func (a *app) action(out *output, work func(ctx context.Context, args []string) error) func(*cobra.Command, []string) error {
	return func(command *cobra.Command, args []string) (err error) {
		if a.started = true; a.engine != nil {
			if args, err = a.engine.Expand(command.Context(), args); err != nil {
				return err
			}
		}
		if a.threads < 0 || a.threads > maxThreads {
			return occam.BadSetting("--threads is %d, but must be from 1 to %d", a.threads, maxThreads)
		}
		if err := out.check(command, args); err != nil {
			return err
		}
		return work(occam.WithProgress(occam.WithThreads(command.Context(), a.threads), a.progress.report), args)
	}
}

// version returns that of the module, which for a build from a checkout names its commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" {
		return info.Main.Version
	}
	return "(devel)"
}
