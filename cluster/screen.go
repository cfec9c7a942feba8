package cluster

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/stray"
	"github.com/occam/occam/table"
)

// findStrays returns the rows that are too few to be a cluster of any form and too far
// out to join one. Kept, they would collapse every mixture that set them apart.
func (in *input) findStrays() map[int]bool {
	strays := map[int]bool{}
	var names []string
	for j, column := range in.numbers {
		var ends stray.Ends
		ends.Add(column)
		low, high, count := ends.Bulk(plan{form: Diagonal}.tooFew(len(column), len(in.numbers)))
		if count == 0 {
			continue
		}
		names = append(names, in.Numbers[j].Name)
		for row, v := range column {
			if v < low || v > high {
				strays[row] = true
			}
		}
	}
	if len(strays) > 0 {
		var places []string
		for _, row := range slices.Sorted(maps.Keys(strays)) {
			places = append(places, fmt.Sprint(row+1))
		}
		in.warn(stray.Code, "Skipped %s far beyond all others in %s, too few to be a cluster: %s %s, not counting the header. Look for a slip or a code for missing.",
			phrase.Count(len(strays), "row"), quotedList(names), phrase.Agree(len(strays), "row", "rows"), phrase.And(places))
	}
	return strays
}

func quotedList(names []string) string { return phrase.And(phrase.Quoted(names)) }

// leaveOutAliases removes the numbers that are linear in earlier ones, in which every cluster would be flat.
func (in *input) leaveOutAliases() {
	d := len(in.numbers)
	if d < 2 || d > mostDense {
		return
	}
	sums := slices.Clone(in.numbers[0])
	for _, column := range in.numbers[1:] {
		simd.Add(sums, sums, column)
	}
	complete := slices.DeleteFunc(slices.Clone(in.used), func(row int32) bool { return math.IsNaN(sums[row]) })
	if len(complete) < 2*d+2 {
		return // so few rows are linearly related by chance
	}
	packed := make([]float64, linalg.PackedSize(d+1))
	simd.AddGram(packed, d+1, len(complete), func(piece []float64, j, start int) {
		for i, row := range complete[start:][:len(piece)] {
			if piece[i] = 1; j > 0 {
				piece[i] = in.numbers[j-1][row]
			}
		}
	})
	var names []string
	for _, pivot := range slices.Backward(linalg.Unpack(packed, d+1).Sweep(0, d+1, 10*linalg.Aliased*float64(len(complete)))) {
		names = slices.Insert(names, 0, in.Numbers[pivot-1].Name)
		in.Numbers, in.numbers = slices.Delete(in.Numbers, pivot-1, pivot), slices.Delete(in.numbers, pivot-1, pivot)
	}
	if len(names) > 0 {
		in.warnings = append(in.warnings, table.LeftOut(names, "aliased", "a copy or linear combination of earlier columns"))
	}
}
