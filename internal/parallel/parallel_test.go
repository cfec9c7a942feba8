package parallel

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"testing"
)

func TestForVisitsEachIndexOnce(t *testing.T) {
	for _, threads := range []int{1, 3, 16} {
		visits := make([]int, 1000)
		err := For(WithThreads(t.Context(), threads), len(visits), func(worker, i int) {
			if worker < threads {
				visits[i]++
			}
		})
		if err != nil || slices.Min(visits) != 1 || slices.Max(visits) != 1 {
			t.Errorf("%d threads: visits from %d to %d, error %v", threads, slices.Min(visits), slices.Max(visits), err)
		}
	}
}

// stream yields n tasks of uneven length; those in failing return an error.
func stream(n int, committed *[]int, failing ...int) func(int) (Work, error) {
	taken := 0
	return func(int) (Work, error) {
		i := taken
		if taken++; i == n {
			return nil, nil
		}
		return func() (func() error, error) {
			for range i * 7919 % 50 {
				runtime.Gosched()
			}
			if slices.Contains(failing, i) {
				return nil, fmt.Errorf("task %d", i)
			}
			return func() error { *committed = append(*committed, i); return nil }, nil
		}, nil
	}
}

func TestOrderedCommitsInOrder(t *testing.T) {
	var committed []int
	err := Ordered(WithThreads(t.Context(), 8), stream(500, &committed))
	if err != nil || len(committed) != 500 || !slices.IsSorted(committed) {
		t.Errorf("committed %v, error %v", committed, err)
	}
}

func TestOrderedReportsTheEarliestFailure(t *testing.T) {
	var committed []int
	err := Ordered(WithThreads(t.Context(), 8), stream(500, &committed, 41, 42, 43))
	if err == nil || err.Error() != "task 41" || len(committed) != 41 {
		t.Errorf("committed %d tasks, error %v", len(committed), err)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	var committed []int
	if err := Ordered(ctx, stream(5, &committed)); !errors.Is(err, context.Canceled) || committed != nil {
		t.Errorf("Ordered committed %v, error %v", committed, err)
	}
	if err := For(ctx, 5, func(_, _ int) { t.Error("a task ran") }); !errors.Is(err, context.Canceled) {
		t.Errorf("For: %v", err)
	}
}
