package dist

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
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
