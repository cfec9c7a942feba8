// Package parallel spreads work over goroutines without letting the schedule
// reach the result: tasks are fixed by the caller and combined in their order.
package parallel

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
)

type threadsKey struct{}

// WithThreads bounds the goroutines of the work done under the returned context.
func WithThreads(ctx context.Context, n int) context.Context {
	return context.WithValue(ctx, threadsKey{}, n)
}

// Threads returns how many goroutines share the work under ctx.
func Threads(ctx context.Context) int {
	if n, _ := ctx.Value(threadsKey{}).(int); n > 0 {
		return n
	}
	return runtime.GOMAXPROCS(0)
}

// For calls task(worker, i) for each i below n, and stops early if ctx ends.
// Calls with the same worker, a number below Threads(ctx), never overlap.
func For(ctx context.Context, n int, task func(worker, i int)) error {
	var next atomic.Int64
	spawn(min(n, Threads(ctx)), func(worker int) {
		for i := int(next.Add(1)) - 1; i < n && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
			task(worker, i)
		}
	})
	return ctx.Err()
}

// Work is the concurrent part of a task. It returns the part that must run in
// order, or nil if there is none.
type Work func() (commit func() error, err error)

// Ordered runs a stream of tasks. Each worker takes its turn at next, which
// returns nil at the end of the stream, does that work concurrently, and then
// commits it after all earlier tasks. A worker holds one task at a time, so
// its buffers are free again when it next calls next. The error returned is
// that of the earliest task to fail; nothing after it is committed.
func Ordered(ctx context.Context, next func(worker int) (Work, error)) error {
	var (
		taking sync.Mutex
		taken  int
		ended  atomic.Bool
		turn   = turns{changed: sync.NewCond(new(sync.Mutex))}
		first  error // guarded by turn
	)
	take := func(worker int) (ticket int, work Work, err error) {
		taking.Lock()
		defer taking.Unlock()
		if ended.Load() {
			return 0, nil, nil
		}
		if err = ctx.Err(); err == nil {
			work, err = next(worker)
		}
		if work == nil || err != nil {
			ended.Store(true)
		}
		taken++
		return taken - 1, work, err
	}
	spawn(Threads(ctx), func(worker int) {
		for {
			ticket, work, err := take(worker)
			if work == nil && err == nil {
				return
			}
			var commit func() error
			if err == nil {
				commit, err = work()
			}
			turn.await(ticket)
			if first == nil && err == nil && commit != nil {
				err = commit()
			}
			if first == nil && err != nil {
				first = err
				ended.Store(true)
			}
			turn.pass()
		}
	})
	return first
}

// turns lets the holders of tickets 0, 1, 2… proceed one after another.
type turns struct {
	changed *sync.Cond
	current atomic.Int64
}

func (t *turns) await(ticket int) {
	// Most waits are far shorter than it takes to park and wake a thread.
	for range 2000 {
		if t.current.Load() == int64(ticket) {
			return
		}
		runtime.Gosched()
	}
	t.changed.L.Lock()
	for t.current.Load() != int64(ticket) {
		t.changed.Wait()
	}
	t.changed.L.Unlock()
}

func (t *turns) pass() {
	t.changed.L.Lock()
	t.current.Add(1)
	t.changed.L.Unlock()
	t.changed.Broadcast()
}

// spawn runs n workers, the first on the calling goroutine, and waits for them.
func spawn(n int, run func(worker int)) {
	var group sync.WaitGroup
	for worker := 1; worker < n; worker++ {
		group.Go(func() { run(worker) })
	}
	run(0)
	group.Wait()
}
