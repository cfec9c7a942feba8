package changes

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// stats are the sufficient statistics of some rows. They add, and each law says what they mean.
type stats [5]float64

// columns hold many stats, or as many of their fields as a law uses.
type columns [][]float64

func (c columns) at(i int) (s stats) {
	for j, column := range c {
		s[j] = column[i]
	}
	return s
}

func (c columns) push(s stats) {
	for j := range c {
		c[j] = append(c[j], s[j])
	}
}

// resized returns columns of this shape in the same memory, with whatever it held.
func (c columns) resized(fields, n int) columns {
	c = slices.Grow(c[:0], len(stats{}))[:fields]
	for j := range c {
		c[j] = slices.Grow(c[j][:0], n)[:n]
	}
	return c
}

func (s *stats) add(other stats) {
	for j := range s {
		s[j] += other[j]
	}
}

// A law gives the evidence of a segment, whose own parameters have a conjugate prior.
type law interface {
	// fields returns how many fields of stats are used.
	fields() int
	// settled sets the statistics of each row, as they are deep in a segment.
	settled(dst columns)
	// score sets dst[i] to the log evidence of the statistics c.at(i) + offset, less their share of constant.
	score(dst []float64, c columns, offset stats, work *scratch)
	// constant is the part of the log evidence that is the same for all partitions.
	constant() float64
	// worth returns how many independent rows would fix the mean as well as a segment's do.
	worth(segment stats, rows int) float64
}

// An opener is a law that treats the opening of a segment, its first few rows, differently.
type opener interface {
	openingRows() int
	// opening sets dst[i] to the statistics of the first i+1 rows of a segment that begins at start.
	opening(dst []stats, start int)
}

// scratch is room for the steps of a score.
type scratch [4][]float64

func (s *scratch) resize(n int) {
	for i := range s {
		s[i] = slices.Grow(s[i][:0], n)[:n]
	}
}

// stirlingFrom is where [simd.Stirling] needs no correction.
const stirlingFrom = 8

func stirlingError(x float64) float64 { return special.LogGamma(x) - simd.Stirling(x, math.Log(x)) }

var stirlingErrorOfHalves = func() (table [2 * stirlingFrom]float64) {
	for i := 1; i < len(table); i++ {
		table[i] = stirlingError(float64(i) / 2)
	}
	return table
}()

// addLogGammaOver adds sign·ln[Γ(x)/b^(x−½)] to dst, given the logarithms of x/b.
func addLogGammaOver(dst, x, logs []float64, sign float64) {
	simd.AddStirling(dst, dst, x, logs, sign)
	var last, ofLast float64 // a run of zeros asks for the same one again and again
	for i, v := range x {
		if v >= stirlingFrom {
			continue
		}
		if halves := int(2 * v); float64(halves) == 2*v {
			last, ofLast = v, stirlingErrorOfHalves[halves]
		} else if v != last {
			last, ofLast = v, stirlingError(v)
		}
		dst[i] += sign * ofLast
	}
}

// addLogGamma adds sign·ln Γ(x) to dst. It overwrites the last vector.
func (s *scratch) addLogGamma(dst, x []float64, sign float64) {
	simd.Log(s[3], x)
	addLogGammaOver(dst, x, s[3], sign)
}

const halfLog2Pi = 0.918938533204672741780329736406

// A scorer applies one law to the segments of one series. It is reused from law to law.
type scorer struct {
	law
	opener  opener
	n, span int // the rows of the series, and of an opening
	rows    columns
	// heads are the statistics of the opening that begins at each row, and brief the scores
	// of the segments that end within it, span−1 for each row. Only tabulate sets them.
	heads columns
	brief []float64

	steps []stats
	batch columns
	work  scratch
}

func (s *scorer) use(l law, n int) {
	s.law, s.n, s.span = l, n, 1
	if s.opener, _ = l.(opener); s.opener != nil {
		s.span = s.opener.openingRows()
	}
	s.rows, s.steps = s.rows.resized(l.fields(), n), make([]stats, s.span)
	l.settled(s.rows)
}

func (s *scorer) opening(dst []stats, start int) {
	if s.opener != nil {
		s.opener.opening(dst, start)
	} else if len(dst) > 0 {
		dst[0] = s.rows.at(start)
	}
}

func (s *scorer) tabulate() {
	s.heads = s.heads.resized(len(s.rows), 0)
	s.brief = slices.Grow(s.brief[:0], s.n*(s.span-1))[:s.n*(s.span-1)]
	const chunk = 64
	for first := 0; first < s.n; first += chunk {
		s.batch = s.batch.resized(len(s.rows), 0)
		for start := first; start < min(first+chunk, s.n); start++ {
			s.opening(s.steps[:min(s.span, s.n-start)], start)
			s.heads.push(s.steps[s.span-1]) // past the end these are stale, and never read
			for _, step := range s.steps[:s.span-1] {
				s.batch.push(step)
			}
		}
		s.score(s.brief[first*(s.span-1):][:len(s.batch[0])], s.batch, stats{}, &s.work)
	}
}

// segment returns the statistics of the rows from start up to end.
func (s *scorer) segment(start, end int) stats {
	length := min(s.span, end-start)
	s.opening(s.steps[:length], start)
	total := s.steps[length-1]
	for j, column := range s.rows {
		total[j] += simd.Sum(column[start+length : end])
	}
	return total
}

// partition returns the score of the segments between these bounds.
func (s *scorer) partition(bounds ...int) float64 {
	s.batch = s.batch.resized(len(s.rows), 0)
	for i := range len(bounds) - 1 {
		s.batch.push(s.segment(bounds[i], bounds[i+1]))
	}
	return simd.Sum(s.scoreBatch())
}

func (s *scorer) scoreBatch() []float64 {
	scores := make([]float64, len(s.batch[0]))
	s.score(scores, s.batch, stats{}, &s.work)
	return scores
}

// cuts returns the score of the rows from start up to end when they are cut in two before row start+1+i.
// The scorer must have been tabulated.
func (s *scorer) cuts(start, end int) []float64 {
	count := end - start - 1
	s.batch = s.batch.resized(len(s.rows), 0)
	s.opening(s.steps[:min(s.span, count)], start)
	var sum stats
	for i := range count {
		if i < s.span {
			sum = s.steps[i]
		} else {
			sum.add(s.rows.at(start + i))
		}
		s.batch.push(sum)
	}
	scores := s.scoreBatch()

	s.batch, sum = s.batch.resized(len(s.rows), 0), stats{}
	for cut := end - 1; cut > start; cut-- {
		if cut+s.span < end {
			sum.add(s.rows.at(cut + s.span))
		}
		after := s.heads.at(cut)
		if after.add(sum); cut+s.span > end {
			after = s.segment(cut, end)
		}
		s.batch.push(after)
	}
	after := s.scoreBatch()
	slices.Reverse(after)
	simd.Add(scores, scores, after)
	return scores
}

// toShares turns log weights into shares of their total, and returns the total's logarithm.
func toShares(dst, logs []float64) float64 {
	top := simd.Max(logs)
	simd.Affine(dst, logs, top, 1, 0)
	simd.Exp(dst, dst)
	total := simd.Sum(dst)
	simd.Scale(dst, dst, 1/total)
	return top + math.Log(total)
}
