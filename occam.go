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
)

// A Model is a fitted model. It never changes, and many goroutines may use it.
// It may also be a [Merger], a [Plotter], and a Predictor of package table.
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

// A Plotter is a model with plots that take too long to make for every [Result].
type Plotter interface {
	Model
	Plots(ctx context.Context, level float64) ([]Plot, error)
}

// A MergeError says which of the models passed to Merge differs from the receiver, and how.
type MergeError struct {
	Index int
	Err   error
}

func (e *MergeError) Error() string { return e.Err.Error() }
func (e *MergeError) Unwrap() error { return e.Err }
