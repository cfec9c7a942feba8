package cluster

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/table"
)

// fewValues is the most that a column of numbers can have and still be read well as levels.
const fewValues = 12

// A factor is a column of levels.
type factor struct {
	Name   string   `json:"name"`
	Levels []string `json:"levels"`
	// Values are those of the levels, in a column of numbers. If there is one level more, it stands for all other values.
	Values []float64 `json:"values,omitempty"`
}

// factorOf makes levels of some values of a column of numbers, and perhaps one of all others.
func factorOf(name string, values []float64, others bool) factor {
	slices.Sort(values)
	f := factor{Name: name, Values: values}
	for i := range values {
		f.Levels = append(f.Levels, table.NumberColumn("", values).Text(i))
	}
	if others {
		f.Levels = append(f.Levels, "other")
	}
	return f
}

// hasOthers reports whether the last level stands for all values but the factor's own.
func (f factor) hasOthers() bool { return f.Values != nil && len(f.Levels) > len(f.Values) }

// code returns the level of each cell, or −1 if it is missing or unknown.
func (f factor) code(column table.Column, set *table.LevelSet) []int32 {
	codes := make([]int32, column.Len())
	for row, v := range column.Values {
		if codes[row] = int32(slices.Index(f.Values, v)); codes[row] < 0 && f.hasOthers() && !math.IsNaN(v) {
			codes[row] = int32(len(f.Values))
		}
	}
	levels := []int32{-1}
	for _, label := range column.Labels {
		level := set.Find(label)
		if level >= 0 && f.Levels[level] != set.Names[level] { // a set made from saved levels may be in another order
			level = slices.Index(f.Levels, set.Names[level])
		}
		levels = append(levels, int32(level))
	}
	for row, code := range column.Codes {
		codes[row] = levels[code+1]
	}
	return codes
}

// others returns a copy of a column in which the factor's own values are missing.
func (f factor) others(values []float64) []float64 {
	values = slices.Clone(values)
	for row, v := range values {
		if slices.Contains(f.Values, v) {
			values[row] = math.NaN()
		}
	}
	return values
}

// spikeShare is that of the rows from which one value bends a cluster towards itself.
const spikeShare = 0.02

// findSpikes returns the values that a column holds far more often than any
// others, as spending does 0. A cluster of their rows would be flat.
func findSpikes(column []float64, leastShare float64) (spikes []float64) {
	const mostSpikes, leastRows, contrast = 3, 10, 5
	type run struct {
		value float64
		rows  int
	}
	var runs []run
	values := sortedSample(present(column))
	for i, v := range values {
		if i == 0 || v != values[i-1] {
			runs = append(runs, run{value: v})
		}
		runs[len(runs)-1].rows++
	}
	slices.SortStableFunc(runs, func(a, b run) int { return cmp.Compare(b.rows, a.rows) })
	runs = append(runs, run{}) // the sample may have no other value
	count := 0
	for i, r := range runs[:min(mostSpikes, len(runs)-1)] {
		if r.rows >= leastRows && float64(r.rows) >= leastShare*float64(len(values)) && r.rows >= contrast*runs[i+1].rows {
			count = i + 1
		}
	}
	if count == len(runs)-1 && count > 1 {
		return nil
	}
	for _, r := range runs[:count] {
		spikes = append(spikes, r.value)
	}
	return spikes
}

// fallApart reports whether the values beside the spikes form two runs that are further
// apart than either is long. As levels they would lose their order, and those clusters with it.
func fallApart(distinct, spikes []float64) bool {
	rest := slices.DeleteFunc(slices.Sorted(slices.Values(distinct)), func(v float64) bool { return slices.Contains(spikes, v) })
	const leastRun = 3 // a cluster on fewer values is nearly flat
	for i := leastRun; i <= len(rest)-leastRun; i++ {
		if rest[i]-rest[i-1] > max(rest[i-1]-rest[0], rest[len(rest)-1]-rest[i]) {
			return true
		}
	}
	return false
}

// areCopies reports whether the rows that have a value are the same in every column.
func areCopies(values []float64, value float64, all []table.Column) bool {
	first := slices.Index(values, value)
	for row, v := range values {
		if v == value && slices.ContainsFunc(all, func(c table.Column) bool {
			if c.Kind == table.Levels {
				return c.Codes[row] != c.Codes[first]
			}
			return cmp.Compare(c.Values[row], c.Values[first]) != 0
		}) {
			return false
		}
	}
	return true
}

// sortedSample returns up to a few thousand of the values, at random.
func sortedSample(values []float64) []float64 {
	const most = 2000
	sample := index.Pick(values, em.Sample(len(values), most, 1))
	slices.Sort(sample)
	return sample
}

// firstDistinct returns up to limit different values.
func firstDistinct(values []float64, limit int) (distinct []float64) {
	for _, v := range values {
		if !math.IsNaN(v) && !slices.Contains(distinct, v) {
			if distinct = append(distinct, v); len(distinct) == limit {
				break
			}
		}
	}
	return distinct
}
