package search

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/occam/occam/graph/internal/score"
)

// A node is a column with its candidate parents. A set of them is a mask of their places in columns.
type node struct {
	columns           []int // the candidates and the column itself, in order
	self              int
	table             *score.Table
	most              int
	allowed, required uint64
	// present is the parents in the best graph so far.
	present  uint64
	families memo[float64]
	choices  memo[datedChoice]
	// peaks are the sets that ascents have ended at, the best first, and arrivals the same in the order that they were found.
	peaks, arrivals []choice
}

// A datedChoice has been compared with so many of the arrivals.
type datedChoice struct {
	choice
	arrivals int
}

// A choice is a set of parents and their log evidence.
type choice struct {
	parents uint64
	log     float64
}

func (n *node) clone() *node {
	c := *n
	c.families.slots, c.choices.slots, c.peaks = slices.Clone(n.families.slots), slices.Clone(n.choices.slots), slices.Clone(n.peaks)
	c.arrivals = slices.Clone(n.arrivals)
	return &c
}

// learn takes over the scores and peaks of a clone.
func (n *node) learn(clone *node) {
	n.families.reserve(clone.families.count)
	for parents, log := range clone.families.all {
		if _, known := n.families.get(parents); !known {
			n.families.put(parents, log)
		}
	}
	for _, peak := range clone.arrivals {
		n.remember(peak)
	}
}

// maskOf returns the set of some columns, which must be in order, if they are all the node's.
func (n *node) maskOf(columns []int) (mask uint64, ok bool) {
	if n == nil {
		return 0, false
	}
	place := 0
	for _, column := range columns {
		for place < len(n.columns) && n.columns[place] < column {
			place++
		}
		if place == len(n.columns) || n.columns[place] != column {
			return 0, false
		}
		mask |= 1 << place
	}
	return mask, true
}

func (n *node) appendColumns(dst []int, mask uint64) []int {
	for place := range members(mask) {
		dst = append(dst, n.columns[place])
	}
	return dst
}

// score returns the log evidence of a set of parents. Many goroutines may call it.
func (n *node) score(parents uint64) float64 {
	if log, known := n.families.get(parents); known {
		return log
	}
	if bits.OnesCount64(parents) > n.most {
		return math.Inf(-1)
	}
	places := make([]int, 0, 16)
	for place := range members(parents) {
		places = append(places, place)
	}
	return n.table.Family(n.self, places)
}

// family is score, and keeps the answer.
func (n *node) family(parents uint64) choice {
	log, known := n.families.get(parents)
	if !known {
		log = n.score(parents)
		n.families.put(parents, log)
	}
	return choice{parents, log}
}

// choose returns good parents from among some candidates: the best of the
// ascents from none, from the present ones, and from the best peak that is known.
func (n *node) choose(among uint64) choice {
	if s := n.choices.slot(among); s != nil {
		for known := &s.value; known.arrivals < len(n.arrivals); known.arrivals++ {
			if peak := n.arrivals[known.arrivals]; peak.parents&^among == 0 && peak.log > known.log+rounding(0) {
				known.choice = peak
			}
		}
		return s.value.choice
	}
	best := n.ascend(n.required, among)
	try := func(start uint64) {
		if start != best.parents && start != n.required {
			if other := n.ascend(start, among); other.log > best.log {
				best = other
			}
		}
	}
	try(n.present & among)
	if i := slices.IndexFunc(n.peaks, func(peak choice) bool { return peak.parents&^among == 0 }); i >= 0 && n.peaks[i].log > best.log {
		try(n.peaks[i].parents)
	}
	n.remember(best)
	n.choices.put(among, datedChoice{best, len(n.arrivals)})
	return best
}

// remember adds a peak, which will replace the earlier choices that it beats.
func (n *node) remember(peak choice) {
	if at, known := slices.BinarySearchFunc(n.peaks, peak, compareChoices); !known {
		n.peaks, n.arrivals = slices.Insert(n.peaks, at, peak), append(n.arrivals, peak)
	}
}

// compareChoices puts the best first.
func compareChoices(a, b choice) int {
	if a.log != b.log {
		return cmp.Compare(b.log, a.log)
	}
	return cmp.Compare(a.parents, b.parents)
}

// ascend adds or drops the parent that gains most, until none gains.
func (n *node) ascend(parents, among uint64) choice {
	for best := n.family(parents); ; parents = best.parents {
		for place := range members(among &^ n.required) {
			if next := n.family(parents ^ 1<<place); next.log > best.log+rounding(0) {
				best = next
			}
		}
		if best.parents == parents {
			return best
		}
	}
}
