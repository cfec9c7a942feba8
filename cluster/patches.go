package cluster

import (
	"fmt"
	"math"

	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// warnOfPatches says of each group with several clusters what they may be
// patching, or else names the columns that are skewed even within clusters.
func (in *input) warnOfPatches(s *sample, groups []*group) {
	for _, g := range groups {
		if len(g.clusters) == 1 {
			continue
		}
		var names []string
		for _, i := range g.clusters {
			names = append(names, fmt.Sprint(i+1))
		}
		cause := "They may be groups that overlap, or only patch the shape of one group."
		switch skewed, heavy := in.misshapen(s, g); {
		case len(skewed) > len(heavy):
			cause = fmt.Sprintf("Together they are skewed in %s, so they may only be patching that skew; cluster logarithms to find out.", quotedList(skewed))
		case len(heavy) > 0:
			cause = fmt.Sprintf("Together they have heavy tails in %s, so they may only be the core and the outliers of one group.", quotedList(heavy))
		}
		in.warn("no-gap", "There is no clear gap between clusters %s. %s", phrase.And(names), cause)
	}
	if len(groups) == len(s.chances) && len(groups) > 1 {
		if skewed, _ := in.misshapen(s, groups...); len(skewed) > 0 {
			in.warn("skewed", "Even within the clusters, %s %s skewed, so some clusters may only be patching that skew; cluster logarithms to find out.",
				quotedList(skewed), phrase.Agree(len(skewed), "is", "are"))
		}
	}
}

// misshapen returns the columns that are clearly skewed within these groups, and the others that have heavy tails.
func (in *input) misshapen(s *sample, groups ...*group) (skewed, heavy []string) {
	for j, column := range in.numbers {
		var m moments
		for _, g := range groups {
			m.add(column, s.order, g.chances)
		}
		// One outlier can make a skewness, but cannot also put most rows on the other side of the mean.
		skewness, lean := m.cubes/m.rows, m.below/m.rows-0.5
		switch {
		case m.rows < 30:
		case math.Abs(skewness) > 0.6 && lean*math.Copysign(1, skewness) > 0.02+1/math.Sqrt(m.rows):
			skewed = append(skewed, in.Numbers[j].Name)
		case m.fourths/m.rows > 4:
			heavy = append(heavy, in.Numbers[j].Name)
		}
	}
	return skewed, heavy
}

// moments are weighted sums over values that are standardised within their groups, and the weight of those below 0.
type moments struct{ rows, cubes, fourths, below float64 }

func (m *moments) add(column []float64, order []int32, chances []float64) {
	var values, weights []float64
	for i, row := range order {
		if !math.IsNaN(column[row]) && chances[i] > 1e-6 {
			values, weights = append(values, column[row]), append(weights, chances[i])
		}
	}
	total, squares := simd.Sum(weights), make([]float64, len(values))
	simd.Affine(values, values, simd.Dot(values, weights)/total, 1, 0)
	simd.Mul(squares, values, values)
	sd := math.Sqrt(simd.Dot(squares, weights) / total)
	if !(sd > 0 && total > 3) {
		return
	}
	m.rows += total
	for i, v := range values {
		z := v / sd
		if m.cubes, m.fourths = m.cubes+weights[i]*z*z*z, m.fourths+weights[i]*z*z*z*z; z < 0 {
			m.below += weights[i]
		}
	}
}
