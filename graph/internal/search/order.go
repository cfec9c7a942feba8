package search

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/graph/internal/dag"
)

// patience is how many kicks for each column may fail in a row, in each searcher.
const patience = 10 / searchers

// kicks bounds the length of a round's search, for so many columns.
func kicks(columns int) int { return min(24*columns, 3000+4*columns) }

// An order of the columns lets each choose its parents among the candidates
// before it, so no cycle can arise, and moving one column turns many arrows at once.
type order struct {
	*heuristic
	random *rand.Rand
	state  []placed
	ties   [][]tie
	// undo has the states that were overwritten since the last kick, and unsettled the columns that may gain by moving.
	undo      []change
	unsettled []int
	queued    []bool
}

// placed is where a column is, which of its candidates come before it, and its choice among those.
type placed struct {
	at     float64
	before uint64
	choice
}

type change struct {
	column int
	was    placed
}

// A tie links a column to another whose side it matters to be on. It has the
// other's bit among the column's candidates, and the column's among the other's; one may be 0.
type tie struct {
	other       int
	mine, yours uint64
}

func newOrder(h *heuristic, random *rand.Rand) *order {
	d := len(h.graph)
	o := &order{heuristic: h, random: random, state: make([]placed, d), ties: make([][]tie, d), queued: make([]bool, d)}
	columns, _ := h.graph.Order()
	for at, column := range columns {
		o.state[column].at = float64(at)
	}
	for column, n := range h.nodes {
		for place := range members(n.allowed) {
			other := n.columns[place]
			yours, mutual := h.nodes[other].maskOf([]int{column})
			if o.ties[column] = append(o.ties[column], tie{other, 1 << place, yours}); !mutual {
				o.ties[other] = append(o.ties[other], tie{column, 0, 1 << place})
			}
			if o.state[other].at < o.state[column].at {
				o.state[column].before |= 1 << place
			}
		}
		o.state[column].choice = n.choose(o.state[column].before)
	}
	return o
}

// scored counts the families that the nodes know, which measures work.
func (h *heuristic) scored() (families int) {
	for _, n := range h.nodes {
		families += n.families.count
	}
	return families
}

// improve is iterated local search: it scrambles a few linked columns, lets all
// settle, and goes back if that is a loss. It returns the graph that it ends with, and
// kicks no more once it has scored so many families.
func (o *order) improve(ctx context.Context, kicks, families int) dag.Graph {
	limit := o.scored() + families
	for _, column := range o.random.Perm(len(o.state)) {
		o.unsettle(column)
	}
	o.settle(ctx)
	for kick, lastGain := 0, 0; kick < min(kicks, lastGain+patience*len(o.state)) && o.scored() < limit && ctx.Err() == nil; kick++ {
		if kick%(16+len(o.state)/8) == 0 {
			o.respace()
		}
		o.undo = o.undo[:0]
		var gain float64
		for _, column := range o.cluster() {
			gain += o.move(column, true)
		}
		if gain += o.settle(ctx); gain < -1e-6 {
			for _, c := range slices.Backward(o.undo) {
				o.state[c.column] = c.was
			}
		} else if gain > 1e-6 {
			lastGain = kick
		}
	}
	g := make(dag.Graph, len(o.state))
	for column, n := range o.nodes {
		g[column] = n.appendColumns(nil, o.state[column].parents)
	}
	return g
}

func (o *order) compare(a, b int) int {
	if x, y := o.state[a].at, o.state[b].at; x < y {
		return -1
	} else if x > y {
		return 1
	}
	return a - b
}

// respace restores room between the columns.
func (o *order) respace() {
	columns := o.random.Perm(len(o.state))
	slices.SortFunc(columns, o.compare)
	for at, column := range columns {
		o.state[column].at = float64(at)
	}
}

// cluster returns a few columns that arrows link.
func (o *order) cluster() []int {
	columns, size := []int{o.random.IntN(len(o.state))}, 2+o.random.IntN(8)
	for try := 0; try < 12*size && len(columns) < size; try++ {
		column := columns[o.random.IntN(len(columns))]
		if len(o.ties[column]) == 0 {
			break
		}
		if t := o.ties[column][o.random.IntN(len(o.ties[column]))]; o.joined(column, t) && !slices.Contains(columns, t.other) {
			columns = append(columns, t.other)
		}
	}
	return columns
}

func (o *order) joined(column int, t tie) bool {
	return o.state[column].parents&t.mine|o.state[t.other].parents&t.yours != 0
}

func (o *order) unsettle(column int) {
	if !o.queued[column] {
		o.queued[column], o.unsettled = true, append(o.unsettled, column)
	}
}

// settle moves columns to their best places until none gains, and returns the gain.
func (o *order) settle(ctx context.Context) (gain float64) {
	for i := 0; i < len(o.unsettled) && ctx.Err() == nil; i++ {
		column := o.unsettled[i]
		gain += o.move(column, false)
		o.queued[column] = false
	}
	o.unsettled = o.unsettled[:0]
	return gain
}

// move puts a column in one of its best places among its ties, or in any, and returns the gain.
func (o *order) move(column int, anywhere bool) float64 {
	ties, n := o.ties[column], o.nodes[column]
	for i := 1; i < len(ties); i++ { // an insertion sort, since few have moved
		for j := i; j > 0 && o.compare(ties[j].other, ties[j-1].other) < 0; j-- {
			ties[j], ties[j-1] = ties[j-1], ties[j]
		}
	}
	// Slot i is just before tie i. Required arrows bound the slots.
	present, first, last := 0, 0, len(ties)
	for i, t := range ties {
		if o.compare(t.other, column) < 0 {
			present = i + 1
		}
		if n.required&t.mine != 0 {
			first = i + 1
		}
		if o.nodes[t.other].required&t.yours != 0 {
			last = min(last, i)
		}
	}
	slot := first + o.random.IntN(last-first+1)
	if !anywhere {
		slot = o.bestSlot(column, present, first, last)
	}
	low, high := -1.0, float64(len(o.state))
	if slot > 0 {
		low = o.state[ties[slot-1].other].at
		high = max(high, low+1)
	}
	if slot < len(ties) {
		if high = o.state[ties[slot].other].at; slot == 0 {
			low = min(low, high-1)
		}
	}
	at := low + (high-low)*(0.1+0.8*o.random.Float64())
	if !(low < at && at < high) {
		return 0
	}
	var gain float64
	var crossed uint64
	for _, t := range ties[min(slot, present):max(slot, present)] {
		crossed |= t.mine
		gain += o.update(t.other, o.state[t.other].at, t.yours)
	}
	if gain += o.update(column, at, crossed); anywhere || gain > 1e-6 {
		for _, t := range ties {
			if o.joined(column, t) {
				o.unsettle(t.other)
			}
		}
		o.unsettle(column)
	}
	return gain
}

// bestSlot tries each slot, outwards from the present one. Among equals it draws lots, and so wanders over plateaus.
func (o *order) bestSlot(column, present, first, last int) int {
	ties, own := o.ties[column], o.state[column]
	best, bestGain, equals := present, 0.0, 1
	for _, step := range []int{-1, 1} {
		before, ofOthers := own.before, 0.0
		for slot := present + step; first <= slot && slot <= last; slot += step {
			t := ties[min(slot, slot-step)]
			if other := &o.state[t.other]; t.yours != 0 {
				ofOthers += o.nodes[t.other].choose(other.before^t.yours).log - other.log
			}
			before ^= t.mine
			switch gain := ofOthers + o.nodes[column].choose(before).log - own.log; {
			case gain > bestGain+1e-7:
				best, bestGain, equals = slot, gain, 1
			case gain > bestGain-1e-7:
				if equals++; o.random.IntN(equals) == 0 {
					best = slot
				}
			}
		}
	}
	return best
}

// update places a column, with some candidates on its other side, and returns its gain.
func (o *order) update(column int, at float64, crossed uint64) float64 {
	was := o.state[column]
	o.undo = append(o.undo, change{column, was})
	o.state[column] = placed{at, was.before ^ crossed, o.nodes[column].choose(was.before ^ crossed)}
	return o.state[column].log - was.log
}
