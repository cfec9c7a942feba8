package graph

import (
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// A Separation says whether a graph makes two variables independent given some others.
type Separation struct {
	X, Y  string
	Given []string
	// Independent says that the given variables block every path between the two.
	Independent bool
	// Path is otherwise a shortest one that is open, like "tub -> either <- lung".
	Path string
}

// Independent answers by d-separation, from the graph alone. A given variable
// may come with a value, as in "smoke=yes", which makes no difference.
func (n *Network) Independent(x, y string, given ...string) (*Separation, error) {
	pair, err := n.schema.FindFor("--independent", x, y)
	if err != nil {
		return nil, err
	}
	s := &Separation{X: n.schema[pair[0]].Name, Y: n.schema[pair[1]].Name}
	if s.X == s.Y {
		return nil, occam.BadSetting("--independent needs two variables, but has %.80q twice", s.X)
	}
	var known []int
	for _, item := range given {
		node, _, err := n.cutItem(item + "=")
		if err != nil {
			return nil, fmt.Errorf("--given: %w", err)
		}
		if slices.Contains(pair, node) {
			return nil, occam.BadSetting("%.80q is in both --independent and --given", n.schema[node].Name)
		}
		known, s.Given = append(known, node), append(s.Given, n.schema[node].Name)
	}
	path := n.model.Graph.OpenPath(pair[0], pair[1], known)
	for i, node := range path {
		if i > 0 && n.model.Graph.Has(path[i-1], node) {
			s.Path += " -> "
		} else if i > 0 {
			s.Path += " <- "
		}
		s.Path += n.schema[node].Name
	}
	s.Independent = path == nil
	return s, nil
}

// Result describes the separation.
func (s *Separation) Result() occam.Result {
	pair := phrase.And([]string{s.X, s.Y})
	result := occam.Result{Command: "query", Summary: []occam.Fact{{Name: "independent", Value: s.Independent}},
		Answer: fmt.Sprintf("%s are independent%s: the graph has no open path between them.", pair, givenClause(s.Given)),
		Tables: []occam.Table{{Name: "answer", Title: "d-separation", Columns: []string{"x", "y", "independent", "path"},
			Rows: [][]any{{s.X, s.Y, s.Independent, nil}}}}}
	if !s.Independent {
		result.Answer = fmt.Sprintf("%s may depend on each other%s: the path %s is open.", pair, givenClause(s.Given), s.Path)
		result.Tables[0].Rows[0][3] = s.Path
	}
	return result
}

func givenClause(given []string) string {
	if len(given) == 0 {
		return ""
	}
	return ", given " + listSome(given, 6, "observation")
}
