package changes

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/bulk"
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
		c[j] = bulk.Resized(c[j], n)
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
	// settled sets the statistics of the rows from this one on, as they are deep in a segment.
	settled(dst columns, from int)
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
		s[i] = bulk.Resized(s[i], n)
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

// toShares turns log weights into shares of their total, and returns the total's logarithm.
func toShares(dst, logs []float64) float64 {
	top := simd.Max(logs)
	simd.Affine(dst, logs, top, 1, 0)
	simd.Exp(dst, dst)
	total := simd.Sum(dst)
	simd.Scale(dst, dst, 1/total)
	return top + math.Log(total)
}
