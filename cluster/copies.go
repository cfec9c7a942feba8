package cluster

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// pileShare is that of the rows from which copies of one row drag a cluster.
const pileShare = 0.15

// blankCopies empties the rows at a spike if they are all the same, as those of idle customers are.
// A cluster of just them would be a point, so they would join the nearest and drag it to where no row is.
func (in *input) blankCopies(all []table.Column) {
	for _, column := range all {
		if len(firstDistinct(column.Values, fewValues+1)) <= fewValues {
			continue
		}
		for _, spike := range findSpikes(column.Values, pileShare) {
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

// skipRepeats keeps one of the rows that have the same numbers, if most occur more than once and
// rounding cannot be why. Each copy would count as fresh evidence, and every chance clump as a cluster.
func (in *input) skipRepeats() {
	if len(in.numbers) < 2 || in.repeated() < 0.25 {
		return
	}
	var distinct []int32
	var ranks []uint64
	var counts []int
	places, seen := map[uint64]int{}, map[uint64]float64{}
	for _, row := range in.used {
		// Of copies that differ in their levels each is as likely to be kept, by a hash that their order does not change.
		hash := in.hashOf(row)
		whole := hash
		for _, column := range in.levels {
			whole = mixed(whole, float64(column[row]))
		}
		seen[whole]++
		rank := mixed(mixed(mixed(whole, seen[whole]), 0), 0)
		at, known := places[hash]
		if !known || !in.hasNumber(row) {
			places[hash], distinct, ranks, counts = len(distinct), append(distinct, row), append(ranks, rank), append(counts, 1)
		} else if counts[at]++; rank < ranks[at] {
			distinct[at], ranks[at] = row, rank
		}
	}
	singles := len(slices.DeleteFunc(counts, func(count int) bool { return count > 1 }))
	if 2*singles >= len(in.used) {
		return
	}
	// Chance makes few ties if the possible rows far outnumber the pairs, and leaves some rows single unless it fills them all.
	if m, possible := float64(len(distinct)), in.possibleRows(distinct); possible < 10*m*m && (possible < 10*m || singles > 0) {
		return
	}
	in.warn("repeats", "Most rows occur more than once, as after a join. Skipped the %s, which would feign clusters, so each different row counts once.",
		phrase.Count(len(in.used)-len(distinct), "repeat"))
	slices.Sort(distinct)
	for _, row := range in.used {
		if _, kept := slices.BinarySearch(distinct, row); !kept {
			in.blank(row)
		}
	}
	in.used = distinct
}

// possibleRows returns roughly how many different rows the finer columns allow, judging by these.
func (in *input) possibleRows(distinct []int32) float64 {
	possible := 1.0
	for _, column := range in.numbers {
		switch count := len(slices.Compact(slices.Sorted(slices.Values(present(index.Pick(column, distinct)))))); {
		case count <= fewValues:
		case 2*count > len(distinct): // most of its values have not been seen
			possible *= 9 * float64(count)
		default:
			possible *= float64(count)
		}
	}
	return possible
}

// repeated estimates the share of the rows that have the same numbers as another.
func (in *input) repeated() float64 {
	const sampled, slots = 100, 1 << 14
	picked, counts := em.Sample(len(in.used), sampled, 1), map[uint64]int{}
	var wanted [slots]bool // which spares most rows the map
	for _, i := range picked {
		wanted[in.hashOf(in.used[i])>>32%slots] = true
	}
	for _, row := range in.used {
		if h := in.hashOf(row); wanted[h>>32%slots] {
			counts[h]++
		}
	}
	var twins float64
	for _, i := range picked {
		if row := in.used[i]; counts[in.hashOf(row)] > 1 && in.hasNumber(row) {
			twins++
		}
	}
	return twins / float64(len(picked))
}

func (r *rows) hashOf(row int32) (hash uint64) {
	for _, column := range r.numbers {
		hash = mixed(hash, column[row])
	}
	return hash
}

// blank takes a row's numbers out of the columns' means and spreads.
func (r *rows) blank(row int32) {
	for _, column := range r.numbers {
		column[row] = math.NaN()
	}
}

func (r *rows) hasNumber(row int32) bool {
	return slices.ContainsFunc(r.numbers, func(column []float64) bool { return !math.IsNaN(column[row]) })
}

// mixed adds a number to the hash of a row.
func mixed(hash uint64, v float64) uint64 {
	return (hash ^ hash>>29 ^ math.Float64bits(v)) * 0x9e3779b97f4a7c15
}
