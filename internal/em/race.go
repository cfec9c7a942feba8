package em

import (
	"cmp"
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/parallel"
)

// Race climbs from several starts and returns the best run. All make a few
// steps, the better half as many again, and so on until one is left, which
// climbs to the end. If that fails, the next best takes its place. Race fails
// only if every start does, and then with the error of the first.
//
// Starts are made and advanced concurrently, each with a random stream of its
// own, so the result does not depend on threads. While several run, the context
// of their steps has one thread.
func Race[C Climber](ctx context.Context, loop Loop, starts int, seed uint64, start func(i int, random *rand.Rand) (C, error)) (*Run[C], error) {
	runs := make([]*Run[C], starts)
	err := parallel.For(ctx, starts, func(_, i int) {
		fit, err := start(i, rand.New(rand.NewPCG(seed, uint64(i))))
		runs[i] = &Run[C]{Fit: fit, ended: err != nil, err: err}
	})
	if err != nil {
		return nil, err
	}
	field, alone := slices.Clone(runs), parallel.WithThreads(ctx, 1)
	for size, steps := starts, 2*round; len(field) > 0; size, steps = (size+1)/2, 2*steps {
		if size = min(size, len(field)); size == 1 {
			field[0].advance(ctx, loop, math.MaxInt)
			if field[0].err == nil {
				return field[0], nil
			}
		} else {
			_ = parallel.For(ctx, size, func(_, i int) { field[i].advance(alone, loop, steps) })
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		field = slices.DeleteFunc(field, func(r *Run[C]) bool { return r.err != nil })
		slices.SortStableFunc(field, func(a, b *Run[C]) int { return cmp.Compare(b.Objective, a.Objective) })
	}
	if starts == 0 {
		return nil, errors.New("there is no start")
	}
	return nil, runs[0].err
}
