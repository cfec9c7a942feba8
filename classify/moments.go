package classify

import (
	"math"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/simd"
)

// A spread is a weight, a mean, and the sum of squares about that mean.
type spread struct {
	N       float64 `json:"count"`
	Mean    float64 `json:"mean"`
	Squares float64 `json:"squares"`
}

// spreadOf gives equal values exactly their mean and no squares. It overwrites scratch, which may be x.
func spreadOf(x, scratch []float64) spread {
	n := float64(len(x))
	mean := x[0] + simd.SumAbout(x, x[0])/n
	scratch = scratch[:len(x)]
	simd.Affine(scratch, x, mean, 1, 0)
	return spread{n, mean, simd.Dot(scratch, scratch)}
}

func (s *spread) merge(other spread) {
	if other.N > s.N {
		*s, other = other, *s
	}
	if other.N > 0 {
		gap, share := other.Mean-s.Mean, other.N/(s.N+other.N)
		*s = spread{s.N + other.N, s.Mean + gap*share, s.Squares + other.Squares + gap*gap*share*s.N}
	}
}

// moments are the sufficient statistics of every continuous family at once.
type moments struct {
	spread
	// Logs and Inverses, the sum of 1/x, mean something only while all the column's values are positive.
	Logs     spread  `json:"logs,omitzero"`
	Inverses float64 `json:"inverses,omitzero"`
}

func (m *moments) merge(other moments) {
	m.spread.merge(other.spread)
	m.Logs.merge(other.Logs)
	m.Inverses += other.Inverses
}

// times multiplies the weight of every value.
func (m moments) times(factor float64) moments {
	m.N, m.Squares, m.Inverses = m.N*factor, m.Squares*factor, m.Inverses*factor
	m.Logs.N, m.Logs.Squares = m.Logs.N*factor, m.Logs.Squares*factor
	return m
}

// blurred returns the moments, to first order, after adding noise of this variance to every value.
func (m moments) blurred(variance float64) moments {
	if m.Squares += m.N * variance; m.Logs.N > 0 {
		relative := min(variance/m.Mean/m.Mean, 1)
		m.Logs.Mean, m.Logs.Squares, m.Inverses = m.Logs.Mean-relative/2, m.Logs.Squares+m.N*relative, m.Inverses+m.N*relative/m.Mean
	}
	return m
}

// mostTallied bounds the whole numbers that are counted one by one.
const mostTallied = 255

// numberStats are those of a column of numbers or times.
type numberStats struct {
	Classes   []moments `json:"classes"`
	Low       float64   `json:"low"`
	High      float64   `json:"high"`
	Fractions bool      `json:"fractions,omitzero"`
	// Tallies count each value in each class, while all are whole numbers from 0 to mostTallied.
	Tallies [][]float64 `json:"tallies,omitempty"`
	// Sketches are kept for kernel densities.
	Sketches []sketch `json:"sketches,omitempty"`

	// plain says that only the normal family is wanted.
	plain, kernels bool
}

func (s *numberStats) empty() bool { return s.Low > s.High }

// positive reports whether the logarithms and inverses are kept.
func (s *numberStats) positive() bool { return !s.plain && s.Low >= 1/family.Largest }

func (s *numberStats) tallied() bool {
	return !s.plain && !s.Fractions && s.Low >= 0 && s.High <= mostTallied
}

// grow makes room for so many classes.
func (s *numberStats) grow(classes int) {
	s.Classes = grown(s.Classes, classes)
	if s.kernels {
		s.Sketches = grown(s.Sketches, classes)
	}
	if s.tallied() {
		s.Tallies = grown(s.Tallies, classes)
	}
}

// grown pads a list with zeros to at least this length.
func grown[T any](list []T, length int) []T {
	if len(list) >= length {
		return list
	}
	return append(list, make([]T, length-len(list))...)
}

// widen takes in a range of values, and drops the statistics that it makes meaningless.
func (s *numberStats) widen(low, high float64, fractions bool) {
	if low >= s.Low && high <= s.High && (s.Fractions || !fractions) {
		return
	}
	wasPositive := s.positive()
	s.Low, s.High, s.Fractions = min(s.Low, low), max(s.High, high), s.Fractions || fractions
	if !s.tallied() {
		s.Tallies = nil
	}
	if wasPositive && !s.positive() {
		for c, m := range s.Classes {
			s.Classes[c] = moments{spread: m.spread}
		}
	}
}

func isFraction(x float64) bool { return x != math.Trunc(x) }

func (s *numberStats) addValue(class int, x float64) {
	s.widen(x, x, isFraction(x))
	one := moments{N: 1, Mean: x}
	if s.positive() {
		one.Logs, one.Inverses = spread{N: 1, Mean: math.Log(x)}, 1/x
	}
	s.Classes[class].merge(one)
	s.tally(class, x)
}

// addValues takes a class's values, none missing and all within the range. It overwrites them and scratch.
func (s *numberStats) addValues(class int, x, scratch []float64) {
	s.tally(class, x...)
	scratch = scratch[:len(x)]
	more := moments{spread: spreadOf(x, scratch)}
	if s.positive() {
		simd.Affine(scratch, x, 0, 0, 1)
		simd.Div(scratch, scratch, x)
		simd.Log(x, x)
		more.Inverses, more.Logs = simd.Sum(scratch), spreadOf(x, x)
	}
	s.Classes[class].merge(more)
}

func (s *numberStats) tally(class int, values ...float64) {
	if s.kernels {
		s.Sketches[class].add(values)
	}
	if s.tallied() {
		counts := grown(s.Tallies[class], int(s.High)+1)
		for _, x := range values {
			counts[int(x)]++
		}
		s.Tallies[class] = counts
	}
}

// addColumn gathers each class's values side by side, for the vector kernels.
func (s *numberStats) addColumn(values []float64, g *groups) {
	sorted := g.gather(values)
	low, high := simd.Min(sorted), simd.Max(sorted)
	if low > high {
		return
	}
	gaps := math.IsNaN(simd.Sum(sorted))
	s.widen(low, high, slices.ContainsFunc(sorted, func(x float64) bool { return isFraction(x) && !math.IsNaN(x) }))
	for class := range s.Classes {
		x := sorted[g.starts[class]:g.starts[class+1]]
		if gaps {
			x = slices.DeleteFunc(x, math.IsNaN)
		}
		if len(x) > 0 {
			s.addValues(class, x, g.scratch)
		}
	}
}

func (s *numberStats) merge(other *numberStats, classOf []int) {
	s.widen(other.Low, other.High, other.Fractions)
	for from, to := range classOf {
		more := other.Classes[from]
		if !s.positive() {
			more = moments{spread: more.spread}
		}
		if s.Classes[to].merge(more); s.kernels {
			s.Sketches[to].merge(other.Sketches[from])
		}
		if s.tallied() {
			s.Tallies[to] = plus(s.Tallies[to], other.Tallies[from], 1)
		}
	}
}

// plus adds a multiple of more to sum, which grows to its length.
func plus(sum, more []float64, multiple float64) []float64 {
	sum = grown(sum, len(more))
	simd.AddScaled(sum[:len(more)], sum, more, multiple)
	return sum
}

func (s *numberStats) decay(factor float64) {
	for c, m := range s.Classes {
		s.Classes[c] = m.times(factor)
	}
	for _, counts := range s.Tallies {
		simd.Scale(counts, counts, factor)
	}
	for _, points := range s.Sketches {
		for i := range points {
			points[i][weight] *= factor
		}
	}
}

func pool(classes []moments) (all moments) {
	for _, m := range classes {
		all.merge(m)
	}
	return all
}

// faint is the weight below which a class has, in effect, no values in a column.
const faint = 1e-9

// mended returns the classes' moments, each with some spread. A class whose
// values are all equal borrows one row's worth of the variance within classes or,
// if there is none, of a hundredth of that between them. Rounding adds its own variance.
func (s *numberStats) mended(rounding float64) []moments {
	all, mended := pool(s.Classes), slices.Clone(s.Classes)
	none := 1e-24 * all.Squares
	var within spread
	for _, m := range s.Classes {
		if m.Squares > none {
			within.N, within.Squares = within.N+max(m.N-1, m.N/2), within.Squares+m.Squares
		}
	}
	if within.N == 0 {
		within = spread{N: 100 * all.N, Squares: all.Squares}
	}
	for c, m := range mended {
		switch {
		case m.N < faint:
			mended[c] = moments{}
		case m.Squares <= none:
			mended[c] = m.blurred(max(within.Squares/within.N/max(m.N, 1), rounding))
		default:
			mended[c] = m.blurred(rounding)
		}
	}
	return mended
}

// valid reports whether some values could have given the statistics.
func (s *numberStats) valid(classes int) bool {
	within := func(x, low, high float64) bool {
		slack := 1e-9 * max(math.Abs(low), math.Abs(high))
		return low-slack <= x && x <= high+slack
	}
	badMoments := func(m moments) bool {
		width := s.High - s.Low
		if !isWeight(m.N) || m.N == 0 {
			return m.N != 0 || m.Squares != 0 || m.Logs.N != 0
		}
		return !within(m.Mean, s.Low, s.High) || !within(m.Squares, 0, m.N*width*width+1e-300) || !s.positive() && m != moments{spread: m.spread} ||
			s.positive() && !(within(m.Logs.N, m.N, m.N) && within(m.Logs.Mean, math.Log(s.Low), math.Log(s.High)) &&
				within(m.Logs.Squares, 0, 1e6*m.N) && within(m.Inverses, 0, m.N/s.Low))
	}
	for c, counts := range s.Tallies {
		if c >= len(s.Classes) || len(counts) > mostTallied+1 || !areWeights(counts) || math.Abs(simd.Sum(counts)-s.Classes[c].N) > 1e-6*s.Classes[c].N+faint {
			return false
		}
	}
	sized := func(length int, kept bool) bool { return kept && length == classes || !kept && length == 0 }
	return len(s.Classes) == classes && sized(len(s.Tallies), s.tallied()) && sized(len(s.Sketches), s.kernels) &&
		max(math.Abs(s.Low), math.Abs(s.High)) <= family.Largest && !slices.ContainsFunc(s.Classes, badMoments) &&
		!slices.ContainsFunc(s.Sketches, func(points sketch) bool { return !points.valid() })
}

// isWeight reports whether x could count rows.
func isWeight(x float64) bool { return 0 <= x && x <= 1e18 }

func areWeights(x []float64) bool { return isWeight(max(0, simd.Max(x))) && simd.Min(x) >= 0 }
