package classify

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// Online is naive Bayes that many goroutines may teach and ask at once.
//
// Predictions come from an immutable [Fit], so learning never waits for them. That fit is renewed,
// by the caller who finds it due, once there is a new class, a hundredth of the rows' weight has changed,
// or any change is a second old. [Online.Fit] renews it at once.
type Online struct {
	mutex sync.Mutex // guards the next three
	stats *Stats
	// changed is the weight learned or forgotten since the last fit, and allowed how much of that may be.
	changed, allowed float64

	fitting sync.Mutex
	current atomic.Pointer[Fit]
	// due is when the fit must be renewed, as a time since start, or 0 if it is up to date.
	due   atomic.Int64
	start time.Time
}

const (
	staleShare = 0.01
	staleTime  = time.Second
	atOnce     = -1
)

// NewOnline returns a model of no rows, for tables with these columns.
func (c Classifier) NewOnline(schema table.Schema) (*Online, error) {
	s, err := c.NewStats(schema)
	if err != nil {
		return nil, err
	}
	return s.Online(), nil
}

// Online returns a model that goes on from a copy of the statistics.
func (s *Stats) Online() *Online {
	o := &Online{stats: s.clone(), start: time.Now()}
	o.due.Store(atOnce)
	return o
}

// update changes the statistics by some weight, and decides when that must show.
func (o *Online) update(change func() (weight float64, err error)) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	classes := len(o.stats.counts)
	weight, err := change()
	switch o.changed += weight; {
	case err != nil:
	case o.changed > o.allowed || len(o.stats.counts) > classes:
		o.due.Store(atOnce)
	case o.due.Load() == 0:
		o.due.Store(int64(time.Since(o.start) + staleTime))
	}
	return err
}

// Learn is [Stats.Learn].
func (o *Online) Learn(class string, row Row) error {
	return o.update(func() (float64, error) { return 1, o.stats.Learn(class, row) })
}

// Add is [Stats.Add].
func (o *Online) Add(rows ...table.Row) error {
	return o.update(func() (float64, error) { return float64(len(rows)), o.stats.Add(rows...) })
}

// Merge is [Stats.Merge].
func (o *Online) Merge(other *Stats) error {
	return o.update(func() (float64, error) { return simd.Sum(other.counts), o.stats.Merge(other) })
}

// Decay is [Stats.Decay].
func (o *Online) Decay(factor float64) error {
	return o.update(func() (float64, error) {
		before := simd.Sum(o.stats.counts)
		err := o.stats.Decay(factor)
		return before - simd.Sum(o.stats.counts), err
	})
}

// Stats returns a copy of the statistics, to save or to merge.
func (o *Online) Stats() *Stats {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	return o.stats.clone()
}

// Fit returns the fit of all that was learned before the call.
func (o *Online) Fit(ctx context.Context) (*Fit, error) {
	o.fitting.Lock()
	defer o.fitting.Unlock()
	return o.renew(ctx)
}

// renew holds up learning only while it copies the statistics.
func (o *Online) renew(ctx context.Context) (*Fit, error) {
	if o.due.Load() == 0 {
		return o.current.Load(), nil
	}
	o.mutex.Lock()
	f, err := o.order()
	o.changed, o.allowed = 0, staleShare*simd.Sum(o.stats.counts)
	o.due.Store(0)
	o.mutex.Unlock()
	if err == nil {
		err = f.fitNaive(ctx)
	}
	if err != nil {
		o.due.Store(atOnce)
		return nil, err
	}
	o.current.Store(f)
	return f, nil
}

// order keeps apart labels that differ only in letter case, unless the settings say
// otherwise. A table's are an error, but one such row must not stop a service for good.
func (o *Online) order() (*Fit, error) {
	f, err := o.stats.order((*Stats).copy)
	if err == nil || o.stats.settings.Case != "" {
		return f, err
	}
	kept := *o.stats
	kept.settings.Case = table.KeepCase
	kept.leftOut = append(slices.Clip(kept.leftOut), occam.Warn("case", "Kept both, though %v.", err))
	return kept.order((*Stats).copy)
}

// Recent returns the fit that predictions come from. While another goroutine renews that, it returns the one before.
func (o *Online) Recent() (*Fit, error) {
	f, due := o.current.Load(), o.due.Load()
	switch {
	case f == nil:
		o.fitting.Lock()
	case due == 0 || due > 0 && int64(time.Since(o.start)) < due || !o.fitting.TryLock():
		return f, nil
	}
	defer o.fitting.Unlock()
	return o.renew(context.Background())
}

// Predict is [Fit.Predict] of the recent fit.
func (o *Online) Predict(row table.Row) (Prediction, error) {
	f, err := o.Recent()
	if err != nil {
		return Prediction{}, err
	}
	return f.Predict(row)
}

// Score is [Fit.Score] of the recent fit. New classes may join at any time, so to
// name the probabilities, call Score and Classes on the one fit that [Online.Recent] returns.
func (o *Online) Score(row Row, buffer []float64) (class string, probabilities []float64, err error) {
	f, err := o.Recent()
	if err != nil {
		return "", nil, err
	}
	return f.Score(row, buffer)
}
