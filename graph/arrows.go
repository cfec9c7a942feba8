package graph

import (
	"fmt"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/graph/internal/dag"
	"github.com/occam/occam/graph/internal/search"
	"github.com/occam/occam/table"
)

// An Arrow goes from a parent to its child.
type Arrow struct{ From, To string }

func (a Arrow) String() string { return fmt.Sprintf("%.80s -> %.80s", a.From, a.To) }

// anyColumn stands for every column in a forbidden arrow.
const anyColumn = "*"

// ParseArrows reads a list like "A->B, B->C->D". Commas, semicolons or line
// breaks part it, and a name that holds one of those, or ->, goes in backquotes.
// The result is never nil, so the empty text is the structure without arrows.
func ParseArrows(text string) ([]Arrow, error) {
	arrows, rest := []Arrow{}, text
	var chain []string
	for more := true; more; {
		var name string
		rest = strings.TrimLeft(rest, " \t\r")
		if quoted, ok := strings.CutPrefix(rest, "`"); ok {
			if name, rest, ok = strings.Cut(quoted, "`"); !ok {
				return nil, occam.BadSetting("a backquote is never closed in %.80q", text)
			}
			rest = strings.TrimLeft(rest, " \t\r")
		} else {
			end := 0
			for end < len(rest) && !strings.Contains(",;\n", rest[end:end+1]) && !strings.HasPrefix(rest[end:], "->") {
				end++
			}
			name, rest = strings.TrimSpace(rest[:end]), rest[end:]
		}
		chain = append(chain, name)
		if after, ok := strings.CutPrefix(rest, "->"); ok {
			rest = after
			continue
		}
		isBlank := len(chain) == 1 && name == ""
		if more = rest != ""; !isBlank && (len(chain) == 1 || slices.Contains(chain, "")) || more && !strings.Contains(",;\n", rest[:1]) {
			return nil, occam.BadSetting("%.80q is not an arrow; write them like 'A->B, B->C'", strings.Join(chain, "->"))
		}
		for i, to := range chain[1:] {
			arrows = append(arrows, Arrow{chain[i], to})
		}
		chain, rest = nil, rest[min(1, len(rest)):]
	}
	return arrows, nil
}

// fixed returns the arrows that the graph must have, and the flag that gives them.
func (l Learner) fixed() (arrows []Arrow, flag string) {
	if l.Structure != nil {
		return l.Structure, "--structure"
	}
	return l.Require, "--require"
}

// ends lists each arrow's parent and then its child.
func ends(arrows []Arrow) (names []string) {
	for _, arrow := range arrows {
		names = append(names, arrow.From, arrow.To)
	}
	return names
}

// fixedGraph returns the arrows that the graph must have, if a network can have them.
func (l Learner) fixedGraph(d *data) (dag.Graph, error) {
	arrows, flag := l.fixed()
	found, err := d.schema.FindFor(flag, ends(arrows)...)
	if err != nil {
		return nil, err
	}
	g := make(dag.Graph, len(d.columns))
	for pair := range slices.Chunk(found, 2) {
		from, to := d.place[pair[0]], d.place[pair[1]]
		switch {
		case from == to:
			return nil, occam.BadSetting("%s has a cycle: %.80q cannot be its own parent", flag, d.columns[to].Name)
		case !d.table.MayJoin(from, to):
			return nil, occam.BadSetting("%s has %s, but levels cannot have numbers as parents; turn the arrow, or name %.80q in --categorical",
				flag, d.arrow(from, to), d.columns[from].Name)
		case !g.Has(from, to):
			g[to] = dag.Toggle(nil, g[to], from)
		}
	}
	if _, cycle := g.Order(); cycle != nil {
		return nil, occam.BadSetting("%s has a cycle, %s; remove or turn one of its arrows", flag, spellCycle(cycle, func(i int) string { return d.columns[i].Name }))
	}
	for child, parents := range g {
		if len(parents) > search.MaxParents || !d.table.Fits(child, parents) {
			return nil, occam.BadSetting("%s gives %.80q more parents, or more combinations of their levels, than its table can hold; give it fewer", flag, d.columns[child].Name)
		}
	}
	return g, nil
}

func spellCycle(cycle []int, name func(int) string) string {
	var names []string
	for _, node := range cycle {
		names = append(names, fmt.Sprintf("%.80s", name(node)))
	}
	return strings.Join(names, " -> ")
}

// forbidden returns the arrows that no graph may have. A column that was left out has none anyway.
func (l Learner) forbidden(d *data, required dag.Graph) (map[[2]int]bool, error) {
	forbidden := map[[2]int]bool{}
	for _, arrow := range l.Forbid {
		from, err := d.matching(arrow.From)
		if err != nil {
			return nil, err
		}
		to, err := d.matching(arrow.To)
		if err != nil {
			return nil, err
		}
		for _, a := range from {
			for _, b := range to {
				// A required arrow is an exception to a wildcard.
				if forbidden[[2]int{a, b}] = !required.Has(a, b); required.Has(a, b) && !slices.Contains(ends([]Arrow{arrow}), anyColumn) {
					return nil, occam.BadSetting("--require and --forbid both have %s", d.arrow(a, b))
				}
			}
		}
	}
	return forbidden, nil
}

// matching returns the places of the columns that a name in --forbid stands for.
func (d *data) matching(name string) (places []int, _ error) {
	if name == anyColumn && !slices.ContainsFunc(d.schema, func(f table.Field) bool { return f.Name == anyColumn }) {
		for i := range d.columns {
			places = append(places, i)
		}
		return places, nil
	}
	found, err := d.schema.FindFor("--forbid", name)
	if err != nil || d.place[found[0]] < 0 {
		return nil, err
	}
	return []int{d.place[found[0]]}, nil
}

func (d *data) arrow(from, to int) Arrow { return Arrow{d.columns[from].Name, d.columns[to].Name} }
