package family

import (
	"encoding/json"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
)

// A Summary holds what the families of the catalogue need to know about a
// column of numbers, all at once and in a size that does not grow with it. The
// zero value serves every family; [SummaryFor] saves the time of those not wanted.
type Summary struct{ state summaryState }

// parts are the statistics that only some families use.
type parts uint8

const (
	logParts parts = 1 << iota
	ratioParts
	reciprocalParts
	complementParts
	// tallyParts is the tally of fractions. Whole numbers are always tallied.
	tallyParts
	allParts = 1<<iota - 1
)

type summaryState struct {
	Skips     parts   `json:"skips"`
	Low       float64 `json:"low"`
	High      float64 `json:"high"`
	Zeros     float64 `json:"zeros"`
	Fractions bool    `json:"fractions"`
	seen
	// Each of these is meaningful only while all values are in its domain.
	Plain       centred `json:"plain"`       // x, with squared deviances
	Logs        centred `json:"logs"`        // ln x, with squared deviances
	Ratios      centred `json:"ratios"`      // x, with relative deviances
	Reciprocals centred `json:"reciprocals"` // x, with reciprocal deviances
	Complements centred `json:"complements"` // 1 − x, with relative deviances
	Tally       tally   `json:"tally"`
}

// Largest bounds the size of the values in a [Summary], so that sums of squares stay finite.
const Largest = 1e140

// SummaryFor returns an empty summary that serves these families.
func SummaryFor(families ...*Family) *Summary {
	s := &Summary{summaryState{Skips: allParts}}
	for _, f := range families {
		s.state.Skips &^= f.def.needs
	}
	return s
}

// Count returns the number of values, or their total weight.
func (s *Summary) Count() float64 { return s.state.Plain.N }

// Zeros returns the part of the count whose value is 0.
func (s *Summary) Zeros() float64 { return s.state.Zeros }

// Range returns the least and the greatest value.
func (s *Summary) Range() (low, high float64) { return s.state.Low, s.state.High }

// Mean returns the mean value.
func (s *Summary) Mean() float64 { return s.state.Plain.mean() }

// Squares returns Σ(x−x̄)².
func (s *Summary) Squares() float64 { return s.state.Plain.Spread }

// Whole reports whether all values are whole numbers. A continuous family then
// gives each the probability of its rounding interval, and so can be compared with one of counts.
func (s *Summary) Whole() bool { return !s.state.Fractions }

// Data says what an evidence from this summary is the evidence of.
func (s *Summary) Data() occam.Data {
	if s.Whole() {
		return occam.Data{Measure: occam.Mass, Fingerprint: s.state.Data}
	}
	return occam.Data{Measure: occam.Density, Fingerprint: s.state.Data}
}

// Clone returns an independent copy.
func (s *Summary) Clone() *Summary {
	c := *s
	c.state.Tally.X, c.state.Tally.Weight = slices.Clone(s.state.Tally.X), slices.Clone(s.state.Tally.Weight)
	return &c
}

// AddWeighted counts a value with a weight of 0 or more. NaN, or a value
// beyond [Largest], makes a later Update fail.
func (s *Summary) AddWeighted(x, weight float64) {
	if !s.state.admit(math.Abs(x) <= Largest, weight, x) {
		return
	}
	one := centred{N: weight, Origin: x}
	more := summaryState{Low: x, High: x, Fractions: x != math.Trunc(x), Plain: one, Ratios: one, Reciprocals: one,
		Complements: centred{N: weight, Origin: 1 - x}, Logs: centred{N: weight, Origin: ln(x)}}
	if x == 0 {
		more.Zeros = weight
	}
	if s.state.absorb(&more); s.state.tallies() {
		s.state.Tally.add(x, weight)
		s.state.Tally.bound()
	}
}

// Add counts values. Many at once go through the vector kernels.
func (s *Summary) Add(values ...float64) {
	const few, chunk = 32, 2048
	if len(values) < few || math.IsNaN(simd.Sum(values)) || max(simd.Max(values), -simd.Min(values)) > Largest {
		for _, x := range values {
			s.AddWeighted(x, 1)
		}
		return
	}
	s.state.Data.Add(values...)
	scratch := make([]float64, 2*min(len(values), chunk))
	for x := range slices.Chunk(values, chunk) {
		more := s.state.summarise(x, scratch[:len(x)], scratch[len(x):2*len(x)])
		s.state.absorb(&more)
	}
	if s.state.tallies() {
		s.state.Tally.addAll(values, simd.Min(values), simd.Max(values), s.Whole())
	}
}

// Merge counts the values of other. The result serves the families that both did.
func (s *Summary) Merge(other *Summary) {
	more := other.state
	s.state.join(more.seen)
	if s.state.absorb(&more); s.state.tallies() {
		s.state.Tally.merge(more.Tally)
	}
}

// Decay multiplies the weight of every value so far by a factor between 0 and 1.
func (s *Summary) Decay(factor float64) {
	if st := &s.state; st.fade(factor) {
		for _, c := range st.all() {
			c.scale(factor)
		}
		st.Zeros *= factor
		simd.Scale(st.Tally.Weight, st.Tally.Weight, factor)
	}
}

func (s *summaryState) all() [5]*centred {
	return [...]*centred{&s.Plain, &s.Logs, &s.Ratios, &s.Reciprocals, &s.Complements}
}

func (s *summaryState) tallies() bool { return !s.Fractions || s.keeps(tallyParts) }

// keeps reports whether a part is wanted, and defined for the values so far.
func (s *summaryState) keeps(part parts) bool {
	return s.Skips&part == 0 && s.Low > 0 && (part != complementParts || s.High < 1)
}

// absorb merges all but the tally and the fingerprint.
func (s *summaryState) absorb(more *summaryState) {
	if s.Skips |= more.Skips; more.Plain.N == 0 {
		return
	}
	if s.Plain.N == 0 {
		s.Low, s.High = more.Low, more.High
	}
	s.Low, s.High = min(s.Low, more.Low), max(s.High, more.High)
	s.Zeros, s.Fractions = s.Zeros+more.Zeros, s.Fractions || more.Fractions
	s.Plain.merge(more.Plain, squared)
	part := func(p parts, ours *centred, theirs centred, deviance func(x, mean, gap float64) float64) {
		if s.keeps(p) {
			ours.merge(theirs, deviance)
		} else {
			*ours = centred{}
		}
	}
	part(logParts, &s.Logs, more.Logs, squared)
	part(ratioParts, &s.Ratios, more.Ratios, relative)
	part(reciprocalParts, &s.Reciprocals, more.Reciprocals, reciprocal)
	part(complementParts, &s.Complements, more.Complements, relative)
	if !s.tallies() {
		s.Tally = tally{}
	}
}

// summarise returns the statistics of a chunk, using two scratch slices of its length.
func (s *summaryState) summarise(x, a, b []float64) summaryState {
	more := summaryState{Skips: s.Skips, Low: simd.Min(x), High: simd.Max(x), Plain: squaresOf(x, a)}
	more.Fractions = s.Fractions || slices.ContainsFunc(x, func(v float64) bool { return v != math.Trunc(v) })
	if more.Low <= 0 && more.High >= 0 {
		for _, v := range x {
			if v == 0 {
				more.Zeros++
			}
		}
	}
	if more.keeps(reciprocalParts) {
		more.Reciprocals = more.Plain
		simd.Affine(a, x, more.Plain.Origin, 1, -more.Plain.Offset)
		simd.Scale(a, a, min(1/more.Plain.mean(), math.MaxFloat64))
		simd.Div(b, a, x)
		more.Reciprocals.Spread = min(simd.Dot(a, b), math.MaxFloat64)
	}
	if more.keeps(logParts) {
		simd.Log(a, x)
		more.Logs = squaresOf(a, b)
	}
	if more.keeps(ratioParts) {
		more.Ratios = ratiosOf(x, more.Plain, a)
	}
	if more.keeps(complementParts) {
		simd.Affine(b, x, 1, -1, 0)
		more.Complements = ratiosOf(b, squaresOf(b, a), a)
	}
	return more
}

func squaresOf(x, scratch []float64) centred {
	n := float64(len(x))
	c := centred{N: n, Origin: x[0] + simd.SumAbout(x, x[0])/n}
	c.Offset = simd.SumAbout(x, c.Origin) / n
	simd.Affine(scratch, x, c.Origin, 1, -c.Offset)
	c.Spread = simd.Dot(scratch, scratch)
	return c
}

// ratiosOf turns the squared deviances of x into relative ones, whose sum is −Σ ln(x/x̄).
func ratiosOf(x []float64, c centred, scratch []float64) centred {
	mean := c.mean()
	if c.Spread > 1e-4*c.N*mean*mean {
		simd.Log(scratch, x)
		c.Spread = -simd.SumAbout(scratch, math.Log(mean))
		return c
	}
	c.Spread = 0 // the values are so close that their logarithms would cancel
	for _, v := range x {
		c.Spread += relative(v, mean, -c.above(v))
	}
	return c
}

// statsOf returns the statistics of a family of counts, from the tally.
func statsOf[R rule](r R, s *Summary) Stats[R] {
	stats := Stats[R]{r, s.state.Plain, s.state.seen}
	t, mean := s.state.Tally.distinct(), stats.mean()
	stats.Spread = t.sum(func(x float64) float64 { return r.deviance(x, mean, -stats.above(x)) })
	stats.Base = t.sum(func(x float64) float64 {
		_, base, _ := r.read(x)
		return base
	})
	return stats
}

// MarshalJSON saves the summary. It may hold values of the column, unless it is [Summary.Pooled].
func (s *Summary) MarshalJSON() ([]byte, error) {
	saved := s.state
	saved.Tally = saved.Tally.distinct()
	return json.Marshal(saved)
}

// UnmarshalJSON restores what MarshalJSON saved.
func (s *Summary) UnmarshalJSON(data []byte) error {
	var saved summaryState
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	t, n := saved.Tally, saved.Plain.N
	valid := len(t.X) == len(t.Weight) && -Largest <= saved.Low && saved.Low <= saved.High && saved.High <= Largest && 0 <= saved.Zeros && saved.Zeros <= n*(1+1e-9)
	valid = valid && (saved.Fractions || saved.Low == math.Trunc(saved.Low) && saved.High == math.Trunc(saved.High))
	for _, c := range saved.all() {
		valid = valid && c.valid()
	}
	if valid && saved.tallies() && n > 0 {
		valid = simd.Min(t.X) >= saved.Low && simd.Max(t.X) <= saved.High && math.Abs(simd.Sum(t.Weight)-n) <= 1e-6*n
	}
	if !valid {
		return errStatistics
	}
	s.state = saved
	return nil
}
