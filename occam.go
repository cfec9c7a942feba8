// Package occam is the vocabulary of Bayesian model selection: the [Evidence]
// for a model, the [Ranking] that [Compare] makes of several, and the [Result]
// that a fitted [Model] shows.
//
// The models are in packages of their own, such as
// [github.com/occam/occam/regress]. They read a
// [github.com/occam/occam/table.Source], which is either data in
// memory or files opened by [github.com/occam/occam/tablefile].
//
// Messages name a setting by its command-line flag: --model-prior is the
// field ModelPrior.
package occam

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
)

// A Model is a fitted model. It never changes, and many goroutines may use it.
// It may also be a [Merger], and a Predictor of package table.
type Model interface {
	// Kind names the model in a saved file.
	Kind() string
	// MarshalJSON returns all that the kind's decoder needs to restore the model.
	json.Marshaler
	// Result describes the fit, with intervals of this mass; 0 means the level it was fitted with.
	Result(level float64) Result
}

// A Merger is a model that keeps sufficient statistics.
type Merger interface {
	Model
	// Merge returns the fit of this model's rows together with the others'.
	// If one of them does not belong, the error is a [*MergeError].
	Merge(ctx context.Context, others ...Model) (Model, error)
}

// A MergeError says which of the models passed to Merge differs from the receiver, and how.
type MergeError struct {
	Index int
	Err   error
}

func (e *MergeError) Error() string { return e.Err.Error() }
func (e *MergeError) Unwrap() error { return e.Err }

// A SettingError is a fault in what was asked for, not in the data.
type SettingError struct{ Err error }

func (e *SettingError) Error() string { return e.Err.Error() }
func (e *SettingError) Unwrap() error { return e.Err }

// BadSetting formats a [*SettingError].
func BadSetting(format string, args ...any) error {
	return &SettingError{fmt.Errorf(format, args...)}
}

// OneOf refuses a setting that is neither empty nor among those allowed.
func OneOf[T ~string](flag string, value T, allowed ...T) error {
	if value == "" || slices.Contains(allowed, value) {
		return nil
	}
	var names []string
	for _, name := range allowed {
		names = append(names, string(name))
	}
	return BadSetting("%s is %.80q, but must be %s", flag, string(value), phrase.Or(names))
}

// A Warning marks an answer as doubtful, or says what was left out of it.
type Warning struct {
	// Code is stable, for programs to test.
	Code string `json:"code"`
	// Message says what happened and what to do about it.
	Message string `json:"message"`
}

// Warn formats a [Warning].
func Warn(code, format string, args ...any) Warning {
	return Warning{code, fmt.Sprintf(format, args...)}
}

// An Interval is equal-tailed.
type Interval struct{ Lower, Upper float64 }

// DefaultLevel is the mass of an interval unless another is asked for.
const DefaultLevel = 0.95

// CheckLevel refuses an interval mass that is not between 0 and 1.
func CheckLevel(level float64) error {
	if !(0 < level && level < 1) {
		return BadSetting("--level is %v, but must lie between 0 and 1, such as 0.95", level)
	}
	return nil
}

// WithThreads bounds the cores used under the returned context; the default is
// GOMAXPROCS. Results do not depend on it.
func WithThreads(ctx context.Context, n int) context.Context { return parallel.WithThreads(ctx, n) }

// Progress says how far a stage of long work has come.
type Progress struct {
	Stage string
	// Done is a share from 0 to 1, or negative if the end is not known.
	Done float64
}

type progressKey struct{}

// WithProgress has report called as work under the returned context advances.
// It is called often and from many goroutines, so it must be quick and safe.
func WithProgress(ctx context.Context, report func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, report)
}

// ReportProgress calls the function given to [WithProgress], if there is one.
func ReportProgress(ctx context.Context, stage string, done float64) {
	if report, ok := ctx.Value(progressKey{}).(func(Progress)); ok {
		report(Progress{stage, done})
	}
}
