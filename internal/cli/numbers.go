package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/formula"
)

// resultFlags is modelFlags for a command that has neither a model to save nor intervals.
func (a *app) resultFlags(command *cobra.Command) *output {
	o := a.modelFlags(command, occam.DefaultLevel, false)
	_ = command.Flags().MarkHidden("level") // the flag exists
	return o
}

// assignments is a flag like a=1,b=1/6,c=5%, which may be repeated.
type assignments struct {
	names  []string // in the order given
	values map[string]float64
}

func (a *assignments) String() string { return "" }
func (a *assignments) Type() string   { return "NAME=VALUE" }

func (a *assignments) Set(text string) error {
	if a.values == nil {
		a.values = map[string]float64{}
	}
	for item := range strings.SplitSeq(text, ",") {
		name, number, ok := strings.Cut(item, "=")
		if name = strings.TrimSpace(name); !ok || name == "" {
			return errors.New("it needs the form NAME=VALUE")
		}
		if _, twice := a.values[name]; twice {
			return fmt.Errorf("%.80q is given twice", name)
		}
		number, percent := strings.CutSuffix(strings.TrimSpace(number), "%")
		value, err := formula.Value(number)
		if err != nil {
			return err
		}
		if percent {
			value /= 100
		}
		a.names, a.values[name] = append(a.names, name), value
	}
	return nil
}

// A wholeNumber is a flag that reads 1e6, and reads 010 as ten.
type wholeNumber int64

func (w *wholeNumber) String() string { return strconv.FormatInt(int64(*w), 10) }
func (w *wholeNumber) Type() string   { return "N" }

func (w *wholeNumber) Set(text string) error {
	value, err := formula.Value(text)
	if err != nil || value != math.Round(value) || math.Abs(value) > 1e18 {
		return errors.New("it must be a whole number, of at most 1e18")
	}
	*w = wholeNumber(value)
	return nil
}
