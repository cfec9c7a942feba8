package changes

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
)

// noiseless is the law of segments that each repeat one of the series' values, other than the last
// segment's, like a price or a setting. Its one statistic is the log evidence itself.
type noiseless struct {
	values   []float64
	distinct float64
}

const (
	noiselessModel = "noiseless"
	impossible     = -10 * hopeless // finite, so that sums can be undone
)

// addNoiseless ends the catalogue with the law if the values come in runs, of four rows or more on average.
func (c *catalogue) addNoiseless(values []float64, weight float64) {
	runs := slices.Compact(slices.Clone(values))
	if 4*len(runs) > len(values) {
		return
	}
	slices.Sort(runs)
	v := &view{n: len(values)}
	c.add(group{name: noiselessModel, weight: weight, discrete: true, whole: v}, v, false, noiseless{values, float64(len(slices.Compact(runs)))})
}

func (noiseless) fields() int                     { return 1 }
func (noiseless) openingRows() int                { return 1 }
func (noiseless) constant() float64               { return 0 }
func (noiseless) worth(_ stats, rows int) float64 { return float64(rows) }

func (l noiseless) opening(dst []stats, start int) {
	for i := range dst {
		if dst[i] = (stats{-math.Log(l.distinct - float64(min(start, 1)))}); start > 0 && l.values[start] == l.values[start-1] {
			dst[i] = stats{impossible}
		}
	}
}

func (l noiseless) settled(dst columns, from int) {
	for i := range dst[0] {
		if dst[0][i] = 0; l.values[from+i] != l.values[max(from+i-1, 0)] {
			dst[0][i] = impossible
		}
	}
}

func (noiseless) score(dst []float64, c columns, offset stats, _ *scratch) {
	simd.Affine(dst, c[0], 0, 1, offset[0])
}
