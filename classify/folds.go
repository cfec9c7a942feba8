package classify

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/simd"
)

// canonical sorts rows by class and then by standardised distance from the mean, so that the folds dealt
// from them depend neither on units nor on the order of rows or columns. A weighted sum of the cells breaks ties.
func (f *Fit) canonical(rows examples, e *encoder) examples {
	n := len(rows.classes)
	distances, ties, z := make([]float64, n), make([]float64, n), make([]float64, n)
	for _, number := range e.Numbers {
		simd.Affine(z, rows.columns[number.Feature].Values, number.Mean, 1/number.SD, 0)
		own := unitHash(f.Features[number.Feature].Name)
		for row, value := range z {
			if !math.IsNaN(value) {
				distances[row], ties[row] = distances[row]+value*value, ties[row]+own*value
			}
		}
	}
	for i, column := range rows.columns {
		hashes := make([]float64, 1+len(column.Labels))
		for code, label := range column.Labels {
			hashes[1+code] = unitHash(f.Features[i].Name + "=" + label)
		}
		for row, code := range column.Codes {
			ties[row] += hashes[1+code]
		}
	}
	order := index.UpTo[int32](n)
	slices.SortFunc(order, func(a, b int32) int {
		if rows.classes[a] != rows.classes[b] {
			return cmp.Compare(rows.classes[a], rows.classes[b])
		}
		return cmp.Or(cmp.Compare(float32(distances[a]), float32(distances[b])), cmp.Compare(ties[a], ties[b])) // rounding must not break a tie
	})
	return rows.pick(order)
}

// unitHash maps text to a number between 0 and 1.
func unitHash(text string) float64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return float64(h.Sum64()*0x9e3779b97f4a7c15>>11) / (1 << 53)
}

// deal splits sorted rows into folds that are held out in turn, and a last part that never
// is: the classes of a single row, which no model could predict without it.
func deal(rows examples, count int) (parts []examples) {
	hands, dealt, classes := make([][]int32, count+1), 0, rows.classes
	for row, class := range classes {
		if (row == 0 || classes[row-1] != class) && (row+1 == len(classes) || classes[row+1] != class) {
			hands[count] = append(hands[count], int32(row))
		} else {
			hands[dealt%count] = append(hands[dealt%count], int32(row))
			dealt++
		}
	}
	for i, hand := range hands {
		if len(hand) > 0 || i == count {
			parts = append(parts, rows.pick(hand))
		}
	}
	return parts
}
