package segment

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A feature is a column, or one level of one, that a rule may cut.
type feature struct {
	values []float64
	order  []int // of the rows, by value
	// spell gives the condition of being above or below a cut between two neighbouring values.
	spell func(above bool, low, high float64) condition
}

// A condition reads like "age < 30" or "sex is male".
type condition struct{ name, relation, value string }

// spellConditions joins them, and writes two bounds on one column as a range.
func spellConditions(conditions []condition) string {
	var spelled []string
	for i, c := range conditions {
		find := func(relation string) int {
			return slices.IndexFunc(conditions, func(other condition) bool { return other.name == c.name && other.relation == relation })
		}
		switch lower, upper := find(">"), find("<"); {
		case lower < 0 || upper < 0:
			spelled = append(spelled, c.name+" "+c.relation+" "+c.value)
		case i == min(lower, upper):
			spelled = append(spelled, conditions[lower].value+" < "+c.name+" < "+conditions[upper].value)
		}
	}
	return phrase.And(spelled)
}

// features lists what can be said about these rows.
func (p *problem) features(r rows) (features []feature) {
	add := func(values []float64, spell func(bool, float64, float64) condition) {
		order := index.UpTo[int](len(values))
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(values[a], values[b]) })
		features = append(features, feature{values, order, spell})
	}
	for t, term := range p.design.Terms {
		if !p.design.Indicators(t) {
			if j := slices.Index(p.columns, term.Columns[0]); j >= 0 {
				add(r.x.Row(j), func(above bool, low, high float64) condition { return p.spellCut(j, above, low, high) })
			}
			continue
		}
		names, others := p.design.Levels[term.Name].Names, make([]float64, len(r.y))
		addLevel := func(level int, values []float64) {
			add(values, func(above bool, _, _ float64) condition {
				if above {
					return condition{term.Name, "is", names[level]}
				} else if len(names) == 2 {
					return condition{term.Name, "is", names[1-level]}
				}
				return condition{term.Name, "is not", names[level]}
			})
		}
		whole := len(term.Columns) == len(names)-1
		for i, column := range term.Columns {
			j := slices.Index(p.columns, column)
			if whole = whole && j >= 0; j < 0 {
				continue
			}
			offset, unit := p.columnScale(j)
			values := make([]float64, len(r.y))
			for row, v := range r.x.Row(j) {
				values[row] = math.Round(offset + unit*v)
			}
			simd.Sub(others, others, values)
			addLevel(i+1, values)
		}
		if whole {
			addLevel(0, others)
		}
	}
	return features
}

func (p *problem) spellCut(j int, above bool, low, high float64) condition {
	_, unit := p.columnScale(j)
	relation := "<"
	if above {
		relation = ">"
	}
	return condition{p.columnName(j), relation, p.spellValue(j, (low+high)/2, unit*max((high-low)/2, 0.05))}
}

// spellValue spells a standardised value of a column, to a resolution in its own unit.
func (p *problem) spellValue(j int, v, resolution float64) string {
	offset, unit := p.columnScale(j)
	if v = offset + unit*v; !p.isTime(j) {
		if math.Abs(v) < resolution/2 {
			return "0"
		}
		return phrase.Rounded(v, resolution)
	}
	if resolution > 0.4 {
		v = math.Round(v)
	}
	return table.Column{Kind: table.Times, Values: []float64{math.Round(v * table.SecondsPerDay)}}.Text(0)
}

func (p *problem) isTime(j int) bool {
	return slices.Contains(p.stats.Plan.Inputs, table.Field{Name: p.columnName(j), Kind: table.Times})
}

// A rule says in a few conditions where a segment's rows are.
type rule struct {
	Where string `json:"where"`
	// Covers is the share of the segment that meets them.
	Covers float64 `json:"covers"`
	// Inside is the segment's share of the rows that meet them, and Outside of the rest.
	Inside  float64 `json:"inside"`
	Outside float64 `json:"outside"`
}

// who finds up to three conditions, each in turn the one that explains most of
// the variance of the rows' shares in a segment. It is nil if none says much.
func who(features []feature, shares []float64) (found *rule) {
	n, total := float64(len(shares)), simd.Sum(shares)
	explains := func(rows, held float64) float64 {
		excess := held - rows*total/n
		return math.Copysign(excess*excess, excess) / (rows * (1 - rows/n)) / (total * (1 - total/n))
	}
	inside := slices.Repeat([]float64{1}, len(shares))
	// A condition must beat what trying every cut of every feature would find by chance.
	worthwhile, explained := max(0.05, (10+2*math.Log(float64(len(features))))/n), 0.0
	var conditions []condition
	for range 3 {
		var best struct {
			feature
			above                bool
			low, high, explained float64
		}
		allRows, allHeld := simd.Sum(inside), simd.Dot(inside, shares)
		for _, f := range features {
			var rows, held, last float64
			for _, row := range f.order {
				if inside[row] == 0 {
					continue
				}
				// Equal values differ by rounding once they have been whitened and back.
				if rows > 0 && f.values[row] > last+1e-9 {
					below, above := explains(rows, held), explains(allRows-rows, allHeld-held)
					if max(below, above) > best.explained {
						best.feature, best.above, best.low, best.high, best.explained = f, above > below, last, f.values[row], max(below, above)
					}
				}
				rows, held, last = rows+1, held+shares[row], f.values[row]
			}
		}
		if best.explained < explained+worthwhile {
			break
		}
		for row, v := range best.values {
			inside[row] *= indicator(v > best.low == best.above)
		}
		next := best.spell(best.above, best.low, best.high)
		conditions = slices.DeleteFunc(conditions, func(looser condition) bool {
			return looser.name == next.name && looser.relation == next.relation && next.relation != "is not"
		})
		explained, conditions = best.explained, append(conditions, next)
		rows, held := simd.Sum(inside), simd.Dot(inside, shares)
		found = &rule{spellConditions(conditions), min(1, held/total), min(1, held/rows), max(0, min(1, (total-held)/(n-rows)))}
	}
	return found
}
