package dist

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/simd"
)

// sampleSize is how many rows check a fit and draw it. The evidence uses all.
const sampleSize = 2000

// A sample keeps the rows with the least of exponential random keys, which is
// a uniform sample that merges, and a weighted one when keys are stretched.
type sample struct {
	// Rows hold a key and a value.
	Rows [][2]float64 `json:"rows"`
	// Cut is the key from which rows have been dropped, or 0 if none has.
	Cut float64 `json:"cut,omitempty"`
}

func (s sample) clone() sample { return sample{slices.Clone(s.Rows), s.Cut} }

func (s *sample) cut() float64 { return cmp.Or(s.Cut, math.Inf(1)) }

// offer draws the wait for each key below the cut, and never looks at the other rows.
func (s *sample) offer(values []float64, seed, stream uint64) {
	var random rand.PCG
	random.Seed(seed, stream)
	uniform := func() float64 { return (float64(random.Uint64()>>12) + 0.5) / (1 << 52) }
	for i := 0.0; ; i++ {
		if i += math.Floor(-math.Log(uniform()) / s.cut()); i >= float64(len(values)) {
			return
		}
		key := -math.Log1p(uniform() * math.Expm1(-s.cut()))
		if s.Rows = append(s.Rows, [2]float64{key, values[int(i)]}); len(s.Rows) >= 2*sampleSize {
			s.trim()
		}
	}
}

func (s *sample) trim() {
	s.Rows = slices.DeleteFunc(s.Rows, func(row [2]float64) bool { return row[0] >= s.cut() })
	if len(s.Rows) > sampleSize {
		slices.SortFunc(s.Rows, func(a, b [2]float64) int { return cmp.Compare(a[0], b[0]) })
		s.Rows, s.Cut = s.Rows[:sampleSize], s.Rows[sampleSize][0]
	}
}

func (s *sample) merge(other sample) {
	if s.Rows = append(s.Rows, other.Rows...); other.cut() < s.cut() {
		s.Cut = other.Cut
	}
	s.trim()
}

func (s *sample) decay(factor float64) {
	const largest = 1e300
	for i := range s.Rows {
		s.Rows[i][0] = min(s.Rows[i][0]/factor, largest)
	}
	s.Cut = min(s.Cut/factor, largest)
}

// sorted returns the sampled values in order.
func (s sample) sorted() []float64 {
	s = s.clone()
	s.trim()
	values := make([]float64, len(s.Rows))
	for i, row := range s.Rows {
		values[i] = row[1]
	}
	slices.Sort(values)
	return values
}

// blurred returns a sample of the same shape without the rows' own values. Runs
// of neighbours keep just their mean, through which a line goes from low to high.
func (s sample) blurred(low, high float64, whole bool) sample {
	values := s.sorted()
	s = s.clone()
	s.trim()
	slices.SortFunc(s.Rows, func(a, b [2]float64) int { return cmp.Compare(a[1], b[1]) })
	n, runs := len(values), max(len(values)/family.Common, 1)
	if n < 2 {
		return s
	}
	ranks, means := []float64{0}, []float64{values[0]}
	for r := range runs {
		from, to := r*n/runs, (r+1)*n/runs
		mean := values[from] + simd.SumAbout(values[from:to], values[from])/float64(to-from)
		ranks, means = append(ranks, float64(from+to-1)/2), append(means, mean)
	}
	ranks, means = append(ranks, float64(n-1)), append(means, values[n-1])
	if s.Cut > 0 { // the ends are not the column's own, which are known anyway
		means[0], means[runs+1] = means[1], means[runs]
	}
	for i := range s.Rows {
		first, _ := slices.BinarySearch(values, values[i])
		if last := first + family.Common - 1; last < n && values[last] == values[i] {
			continue
		}
		k, _ := slices.BinarySearch(ranks[1:], float64(i))
		x := means[k] + (means[k+1]-means[k])*(float64(i)-ranks[k])/(ranks[k+1]-ranks[k])
		if whole {
			x = math.Round(x)
		}
		s.Rows[i][1] = min(max(x, low), high)
	}
	return s
}
