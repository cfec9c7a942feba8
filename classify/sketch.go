package classify

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/family"
)

// A sketch holds a class's values as weighted points: each value itself at first,
// and later the means of close neighbours. Closeness is relative to the quartiles, so units do not matter.
type sketch [][2]float64

// The two parts of a point.
const place, weight = 0, 1

const (
	// A sketch that outgrows mostPoints is condensed to half of that or fewer.
	mostPoints = 4096
	// finesse is how many points may lie between the quartiles.
	finesse = 128
)

func (s *sketch) add(values []float64) {
	for _, x := range values {
		*s = append(*s, [2]float64{x, 1})
	}
	s.bound()
}

func (s *sketch) merge(other sketch) {
	*s = append(*s, other...)
	s.bound()
}

func (s *sketch) bound() {
	if len(*s) <= mostPoints {
		return
	}
	if s.bin(); len(*s) <= mostPoints/2 {
		return
	}
	s.sort()
	width := (s.quantile(0.75) - s.quantile(0.25)) / finesse
	for s.condense(width); len(*s) > mostPoints/2; s.condense(width) {
		width = cmp.Or(2*width, ((*s)[len(*s)*3/4][place]-(*s)[len(*s)/4][place])/finesse)
	}
}

// bin joins the points that share a cell of a grid about the median. It does the most of condensing without a sort.
func (s *sketch) bin() {
	probes := s.probes()
	var cells [8 * finesse]struct{ weight, offsets float64 }
	width := (probes[len(probes)*3/4] - probes[len(probes)/4]) / finesse
	if !(width > 1/family.Largest) {
		return
	}
	start, perWidth := probes[len(probes)/2]-width*(float64(len(cells))+1)/2, 1/width
	kept := (*s)[:0]
	for _, point := range *s {
		offset := point[place] - start
		if at := offset * perWidth; at >= 0 && at < float64(len(cells)) {
			cell := &cells[int(at)]
			cell.weight, cell.offsets = cell.weight+point[weight], cell.offsets+offset*point[weight]
		} else {
			kept = append(kept, point)
		}
	}
	for _, cell := range cells {
		if cell.weight > 0 {
			kept = append(kept, [2]float64{start + cell.offsets/cell.weight, cell.weight})
		}
	}
	*s = kept
}

// probes returns, sorted, the places of points at equal steps of weight.
func (s sketch) probes() (places [64]float64) {
	step := s.total() / float64(len(places))
	found, left := 0, step/2
	for _, point := range s {
		for left -= point[weight]; left < 0 && found < len(places); left += step {
			places[found] = point[place]
			found++
		}
	}
	slices.Sort(places[:])
	return places
}

func (s sketch) total() (sum float64) {
	for _, point := range s {
		sum += point[weight]
	}
	return sum
}

func (s sketch) sort() {
	slices.SortFunc(s, func(a, b [2]float64) int { return cmp.Compare(a[place], b[place]) })
}

// condense joins the runs of a sorted sketch that span no more than width.
func (s *sketch) condense(width float64) {
	kept, start := (*s)[:0], math.Inf(-1)
	for _, point := range *s {
		if point[weight] == 0 {
			continue
		}
		if point[place]-start > width {
			kept, start = append(kept, point), point[place]
			continue
		}
		last := &kept[len(kept)-1]
		last[weight] += point[weight]
		last[place] += (point[place] - last[place]) * (point[weight] / last[weight])
	}
	*s = kept
}

// quantile needs a sorted sketch with a point.
func (s sketch) quantile(p float64) float64 {
	left := p * s.total()
	for _, point := range s {
		if left -= point[weight]; left < 0 {
			return point[place]
		}
	}
	return s[len(s)-1][place]
}

func (s sketch) valid() bool {
	return !slices.ContainsFunc(s, func(point [2]float64) bool {
		return math.Abs(point[place]) > family.Largest || !isWeight(point[weight])
	})
}
