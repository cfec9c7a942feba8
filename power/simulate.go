package power

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sort"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
)

// A Simulation repeats an experiment, in parallel. Its results depend on the
// seed, and not on the number of threads.
type Simulation struct {
	// Runs counts the repetitions; 0 means [DefaultRuns].
	Runs int
	Seed uint64
	// Alpha is the level to test at; 0 means [occam.DefaultAlpha].
	Alpha float64
}

// DefaultRuns gives a share a standard error of 0.0016 at most.
const DefaultRuns = 100_000

const (
	maxRuns       = 100_000_000 // each keeps a few numbers in memory
	runsPerStream = 256
)

// An Estimate is a mean over runs, with its standard error.
type Estimate struct{ Value, Error float64 }

// A Draw makes one experiment's data from r alone, and returns their statistic
// or p-value. Many goroutines call it at once.
type Draw func(r *rand.Rand) float64

// Tails says which extremes of a statistic reject the null hypothesis.
type Tails int

// The tails.
const (
	Both Tails = iota // with half of alpha in each
	Lower
	Upper
)

// Power estimates the power of any statistic, from its draws under the null
// hypothesis and under the alternative. The critical values are quantiles of
// the former, and their uncertainty is in the standard error. A statistic that
// ties with a critical value does not reject, so a discrete one holds its level.
func (s Simulation) Power(ctx context.Context, null, alternative Draw, tails Tails) (Estimate, error) {
	s, err := s.checked()
	if err != nil {
		return Estimate{}, err
	}
	level := s.Alpha
	if tails == Both {
		level /= 2
	}
	// A draw rejects if fewer than this many null draws are as extreme.
	const leastExtremes = 10
	extremes := int(level * float64(s.Runs+1))
	switch {
	case tails < Both || tails > Upper:
		return Estimate{}, occam.BadSetting("the tails must be Both, Lower or Upper")
	case extremes < leastExtremes:
		return Estimate{}, occam.BadSetting("Runs is %d, but a critical value at alpha %v needs at least %.0f", s.Runs, s.Alpha, math.Ceil(leastExtremes/level))
	}
	nulls, err := s.sortedDraws(ctx, 0, null)
	if err != nil {
		return Estimate{}, fmt.Errorf("under the null hypothesis: %w", err)
	}
	draws, err := s.sortedDraws(ctx, 1, alternative)
	if err != nil {
		return Estimate{}, fmt.Errorf("under the alternative: %w", err)
	}
	var rejections int
	var variance float64
	for _, tail := range []Tails{Lower, Upper} {
		if tails == Both || tails == tail {
			// The rank of the true critical value is binomial; see how far two of its deviations move the power.
			sd := math.Sqrt(float64(extremes) * (1 - level))
			reach := int(math.Ceil(2 * sd))
			moved := tail.beyond(draws, nulls, extremes+reach) - tail.beyond(draws, nulls, extremes-reach)
			rejections += tail.beyond(draws, nulls, extremes)
			variance += math.Pow(float64(moved)/float64(2*reach)*sd/float64(s.Runs), 2)
		}
	}
	power := share(rejections, s.Runs)
	return Estimate{power.Value, math.Hypot(power.Error, math.Sqrt(variance))}, nil
}

// beyond counts the sorted draws past the null draw of this rank, counted from 1 at the tail's end.
func (tail Tails) beyond(draws, nulls []float64, rank int) int {
	rank = min(rank, len(nulls))
	if tail == Lower {
		return sort.SearchFloat64s(draws, nulls[rank-1])
	}
	return len(draws) - sort.Search(len(draws), func(i int) bool { return draws[i] > nulls[len(nulls)-rank] })
}

// Rejections estimates how often a test's p-value is at most alpha: its power
// or, if the data are drawn under the null hypothesis, its true level.
func (s Simulation) Rejections(ctx context.Context, pValue Draw) (Estimate, error) {
	s, err := s.checked()
	if err != nil {
		return Estimate{}, err
	}
	p, err := s.sortedDraws(ctx, 0, pValue)
	if err != nil {
		return Estimate{}, err
	}
	if p[0] < 0 || p[len(p)-1] > 1 {
		return Estimate{}, fmt.Errorf("the p-values drawn run from %v to %v, but must lie between 0 and 1", p[0], p[len(p)-1])
	}
	return share(sort.Search(len(p), func(i int) bool { return p[i] > s.Alpha }), s.Runs), nil
}

// share takes its error at the mean under Jeffreys's prior, so that none or all does not claim certainty.
func share(count, runs int) Estimate {
	n := float64(runs)
	p := (float64(count) + 0.5) / (n + 1)
	return Estimate{float64(count) / n, math.Sqrt(p * (1 - p) / n)}
}

func (s Simulation) checked() (Simulation, error) {
	s.Runs, s.Alpha = cmp.Or(s.Runs, DefaultRuns), cmp.Or(s.Alpha, occam.DefaultAlpha)
	if s.Runs < 2 || s.Runs > maxRuns {
		return s, occam.BadSetting("Runs is %d, but must be from 2 to %d", s.Runs, maxRuns)
	}
	return s, occam.CheckAlpha(s.Alpha)
}

func (s Simulation) sortedDraws(ctx context.Context, stage uint64, draw Draw) ([]float64, error) {
	values := make([]float64, s.Runs)
	err := s.repeat(ctx, stage, func(r *rand.Rand, run int) error {
		if values[run] = draw(r); math.IsNaN(values[run]) {
			return errors.New("the draw is NaN")
		}
		return nil
	})
	slices.Sort(values)
	return values, err
}

// repeat makes the runs, with a random stream for each block of them in each stage. Its error is the earliest run's.
func (s Simulation) repeat(ctx context.Context, stage uint64, once func(r *rand.Rand, run int) error) error {
	next := 0
	return parallel.Ordered(ctx, func(int) (parallel.Work, error) {
		start, end := next, min(next+runsPerStream, s.Runs)
		if next = end; start == end {
			return nil, nil
		}
		occam.ReportProgress(ctx, "simulating", float64(start)/float64(s.Runs))
		return func() (func() error, error) {
			var key [32]byte
			for i, word := range []uint64{s.Seed, stage, uint64(start)} {
				binary.LittleEndian.PutUint64(key[8*i:], word)
			}
			r := rand.New(rand.NewChaCha8(key))
			for run := start; run < end && ctx.Err() == nil; run++ {
				if err := once(r, run); err != nil {
					return nil, fmt.Errorf("run %d: %w", run+1, err)
				}
			}
			return nil, ctx.Err()
		}, nil
	})
}
