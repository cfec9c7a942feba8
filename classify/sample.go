package classify

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/table"
)

// A sample is a bounded, uniform choice among the rows that have a class: those whose random key is under a bar.
type sample struct {
	fields []table.Field
	kept   *table.Builder
	keys   []uint64
	bar    uint64
	most   int
	random *rand.PCG
	// The source has all the rows, and the request reads the statistics' fields from it.
	source  table.Source
	request table.Request
}

func newSample(s *Stats) *sample {
	fields := s.fields()
	most := min(max(1<<18/(len(fields)+256*len(s.settings.Text)), 200), 4000) // enough to draw
	if s.settings.Model != Naive {
		most = min(max(1<<25/len(fields), 2000), 1<<17)
	}
	return &sample{fields: fields, kept: table.NewBuilder(fields), bar: math.MaxUint64, most: most, random: rand.NewPCG(s.settings.Seed, 0)}
}

func (s *sample) whole() bool { return s.bar == math.MaxUint64 }

// offer takes columns of the features and, last, the target.
func (s *sample) offer(columns []table.Column) {
	old := len(s.keys)
	var rows []int32
	for row, class := range columns[len(columns)-1].Codes {
		if key := s.random.Uint64(); key <= s.bar && class >= 0 {
			rows, s.keys = append(rows, int32(row)), append(s.keys, key)
		}
	}
	if len(s.keys) > s.most {
		under := index.UpTo[int32](len(s.keys))
		for len(under) > s.most {
			s.bar /= 2
			under = slices.DeleteFunc(under, func(i int32) bool { return s.keys[i] > s.bar })
		}
		stay, _ := slices.BinarySearch(under, int32(old))
		kept := pick(s.kept.Columns, under[:stay])
		s.keys, s.kept = index.Pick(s.keys, under), table.NewBuilder(s.fields)
		s.kept.Append(kept)
		for i, at := range under[stay:] {
			rows[i] = rows[int(at)-old]
		}
		rows = rows[:len(under)-stay]
	}
	s.kept.Append(pick(columns, rows))
}

// pick copies some rows of columns, with just the labels that those use.
func pick(columns []table.Column, rows []int32) []table.Column {
	picked := make([]table.Column, len(columns))
	for i, from := range columns {
		to := table.Column{Field: from.Field}
		if from.Kind != table.Levels {
			to.Values = index.Pick(from.Values, rows)
		} else {
			to.Codes = index.Pick(from.Codes, rows)
			numbers := make([]int32, len(from.Labels)+1) // from 1, once met
			for at, code := range to.Codes {
				if numbers[code+1] == 0 && code >= 0 {
					to.Labels = append(to.Labels, from.Labels[code])
					numbers[code+1] = int32(len(to.Labels))
				}
				to.Codes[at] = numbers[code+1] - 1
			}
		}
		picked[i] = to
	}
	return picked
}

// examples are rows in memory, with their classes as a fit numbers them.
type examples struct {
	columns []table.Column
	classes []int32
}

func (e examples) pick(rows []int32) examples {
	return examples{pick(e.columns, rows), index.Pick(e.classes, rows)}
}

// evenly returns at most so many of the rows, evenly spaced.
func (e examples) evenly(most int) examples { return e.evenlyFrom(0, most) }

// evenlyFrom starts a share of one step from the first row.
func (e examples) evenlyFrom(share float64, most int) examples {
	if len(e.classes) <= most {
		return e
	}
	return e.pick(evenRows(share, len(e.classes), most))
}

func evenRows(share float64, all, most int) []int32 {
	rows := make([]int32, min(all, most))
	for i := range rows {
		rows[i] = int32((float64(i) + share) * float64(all) / float64(len(rows)))
	}
	return rows
}

// training is a sample as examples. If it is not all the rows, the source has them.
type training struct {
	examples
	source  table.Source
	request table.Request
}

func (f *Fit) label(s *sample) training {
	t := training{examples: f.examplesOf(s.kept.Columns)}
	if !s.whole() {
		t.source, t.request = s.source, s.request
	}
	return t
}

// examplesOf takes columns of the features and the target, and drops the rows without a class.
func (f *Fit) examplesOf(columns []table.Column) examples {
	last := len(columns) - 1
	e := examples{columns[:last], f.target.levelsOf(columns[last])}
	var rows []int32
	for row, class := range e.classes {
		if class >= 0 {
			rows = append(rows, int32(row))
		}
	}
	if len(rows) < len(e.classes) {
		return e.pick(rows)
	}
	return e
}

// levelsOf returns the level of each row, or −1.
func (f *levelFinder) levelsOf(column table.Column) []int32 {
	byCode, levels := make([]int32, len(column.Labels)+1), make([]int32, len(column.Codes))
	byCode[0] = -1
	for code, label := range column.Labels {
		byCode[code+1] = int32(f.find(label))
	}
	for row, code := range column.Codes {
		levels[row] = byCode[code+1]
	}
	return levels
}
