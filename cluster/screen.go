package cluster

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// findStrays returns the rows that are too few to be a cluster of any form and too far
// out to join one. Kept, they would collapse every mixture that set them apart.
func (in *input) findStrays() map[int]bool {
	strays := map[int]bool{}
	var names []string
	for j, column := range in.numbers {
		low, high := bulkRange(present(column), plan{form: Diagonal}.tooFew(len(column), len(in.numbers)))
		if low <= simd.Min(column) && simd.Max(column) <= high {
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
		in.warn("strays", "Skipped %s far beyond all others in %s, too few to be a cluster: %s %s, not counting the header. Look for a slip or a code for missing.",
			phrase.Count(len(strays), "row"), quotedList(names), phrase.Agree(len(strays), "row", "rows"), phrase.And(shortList(places)))
	}
	return strays
}

// blankCopies empties the rows at a spike if they are all the same, as those of idle customers are.
// A cluster of just them would be a point, so they would join the nearest and drag it to where no row is.
func (in *input) blankCopies(all []table.Column) {
	for _, column := range all {
		if len(firstDistinct(column.Values, fewValues+1)) <= fewValues {
			continue
		}
		for _, spike := range findSpikes(column.Values) {
			if !areCopies(column.Values, spike, all) {
				continue
			}
			before, first := in.copies, slices.Index(column.Values, spike)
			where := column.Name + "=" + column.Text(first)
			for row, v := range column.Values {
				if v != spike {
					continue
				}
				in.copies++
				for _, c := range all {
					if c.Kind == table.Levels {
						c.Codes[row] = -1
					} else {
						c.Values[row] = math.NaN()
					}
				}
			}
			in.warn(copiesCode, "Skipped the %s with %s, which are all copies of row %d. They are a kind of their own, but have no spread to fit.",
				phrase.Count(in.copies-before, "row"), where, first+1)
		}
	}
}

// copiesCode is that of a warning which the answer repeats.
const copiesCode = "copies"

// repeated estimates the share of the rows that have the same numbers as another.
func (in *input) repeated() float64 {
	hash := func(row int32) (h uint64) {
		for _, column := range in.numbers {
			h = mixed(h, column[row])
		}
		return h
	}
	const sampled, slots = 100, 1 << 14
	picked, counts := em.Sample(len(in.used), sampled, 1), map[uint64]int{}
	var wanted [slots]bool // which spares most rows the map
	for _, i := range picked {
		wanted[hash(in.used[i])>>32%slots] = true
	}
	for _, row := range in.used {
		if h := hash(row); wanted[h>>32%slots] {
			counts[h]++
		}
	}
	var twins float64
	for _, i := range picked {
		if row := in.used[i]; counts[hash(row)] > 1 && in.hasNumber(row) {
			twins++
		}
	}
	return twins / float64(len(picked))
}

func (r *rows) hasNumber(row int32) bool {
	return slices.ContainsFunc(r.numbers, func(column []float64) bool { return !math.IsNaN(column[row]) })
}

// mixed adds a number to the hash of a row.
func mixed(hash uint64, v float64) uint64 {
	return (hash ^ hash>>29 ^ math.Float64bits(v)) * 0x9e3779b97f4a7c15
}

// shortList cuts a list down to what a message can hold.
func shortList(items []string) []string {
	const most = 8
	if len(items) <= most {
		return items
	}
	return append(items[:most-1:most-1], fmt.Sprint(len(items)-most+1, " more"))
}

func quotedList(names []string) string { return phrase.And(shortList(phrase.Quoted(names))) }

// bulkRange returns the range of the values without those, at most few and 1 in
// 20 at each end, that lie beyond a gap many times as wide as the rest span.
func bulkRange(values []float64, few int) (low, high float64) {
	const gap = 10
	few = min(few, len(values)/20)
	lowest, highest := extremes(values, few+1, -1), extremes(values, few+1, 1)
	low, high = lowest[0], highest[0]
	for i := 1; i <= few; i++ {
		if rest := highest[i] - lowest[few]; highest[i-1]-highest[i] > gap*rest && highest[few] > lowest[few] {
			high = highest[i]
		}
		if rest := highest[few] - lowest[i]; lowest[i]-lowest[i-1] > gap*rest && highest[few] > lowest[few] {
			low = lowest[i]
		}
	}
	return low, high
}

// extremes returns the count values that are furthest in the direction of sign, the furthest first.
func extremes(values []float64, count int, sign float64) []float64 {
	kept := slices.Repeat([]float64{math.Inf(-1)}, count)
	for _, v := range values {
		if v *= sign; v > kept[count-1] {
			i := count - 1
			for ; i > 0 && kept[i-1] < v; i-- {
				kept[i] = kept[i-1]
			}
			kept[i] = v
		}
	}
	simd.Scale(kept, kept, sign)
	return kept
}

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
