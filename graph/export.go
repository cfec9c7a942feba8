package graph

import (
	"bufio"
	"fmt"
	"io"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/graph/internal/bif"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/spell"
)

// maxBIF is the most bytes that are read as BIF.
const maxBIF = 1 << 30

// ReadBIF reads a network of levels in the Bayesian Interchange Format.
func ReadBIF(r io.Reader) (*Network, error) {
	var text strings.Builder
	if size, err := io.Copy(&text, io.LimitReader(r, maxBIF+1)); err != nil {
		return nil, err
	} else if size > maxBIF {
		return nil, fmt.Errorf("it is over the limit of %d GiB", maxBIF>>30)
	}
	parsed, err := bif.Parse(text.String())
	if err != nil {
		return nil, err
	}
	var variables []*variable
	for _, v := range parsed {
		variables = append(variables, &variable{Name: v.Name, Levels: v.Levels, Parents: v.Parents, given: v.Table})
	}
	if err := checkAcyclic(variables); err != nil {
		return nil, err
	}
	return newNetwork(variables, "", "", occam.DefaultLevel), nil
}

// CheckBIF says why the network cannot be written as BIF, if it cannot.
func (n *Network) CheckBIF() error {
	var cells float64
	for _, v := range n.variables {
		switch cells += n.combinations(v) * float64(len(v.Levels)); {
		case !v.hasLevels():
			return occam.BadSetting("BIF holds only levels, but %.80q has numbers; use --save, or name such columns in --categorical", v.Name)
		case v.Name == "":
			return occam.BadSetting("BIF needs a name for every column; name the row index, or leave it out")
		case cells > bif.MaxCells:
			return fmt.Errorf("with %.80q the tables pass BIF's limit of %s probabilities; use --save", v.Name, phrase.Whole(bif.MaxCells))
		}
	}
	return nil
}

// WriteBIF writes the probabilities in full precision, laid out as R's bnlearn
// does. Names and levels that other readers would take for syntax are respelled,
// and [ReadBIF] restores them.
func (n *Network) WriteBIF(w io.Writer) error {
	if err := n.CheckBIF(); err != nil {
		return err
	}
	var variables []bif.Variable
	for _, v := range n.variables {
		variables = append(variables, bif.Variable{Name: v.Name, Levels: v.Levels, Parents: v.Parents, Table: n.probabilities(v)})
	}
	return bif.Write(w, variables)
}

// dotLabel spells text so that Graphviz shows it as it is: it reads backslashes and ampersands in labels.
var dotLabel = strings.NewReplacer(`\`, `\\`, `"`, `\"`, "&", "&amp;")

// WriteDOT writes the graph for Graphviz. Edges that are not directed have no
// head, and those that are in doubt are dashed and labelled with their probability.
func (f *Fit) WriteDOT(w io.Writer) error {
	out, ids := bufio.NewWriter(w), map[string]int{}
	out.WriteString("digraph {\n  node [shape=box, style=rounded];\n")
	for i, name := range f.Names() {
		ids[name] = i
		fmt.Fprintf(out, "  n%d [label=\"%s\"];\n", i, dotLabel.Replace(spell.Terminal(name)))
	}
	for _, edge := range f.Edges {
		var attributes []string
		if !edge.Directed {
			attributes = append(attributes, "dir=none")
		}
		if f.found.Search != "" && edge.Probability < sure {
			attributes = append(attributes, "style=dashed", fmt.Sprintf(`label="%.2f"`, edge.Probability))
		}
		if fmt.Fprintf(out, "  n%d -> n%d", ids[edge.From], ids[edge.To]); attributes != nil {
			fmt.Fprintf(out, " [%s]", strings.Join(attributes, ", "))
		}
		out.WriteString(";\n")
	}
	out.WriteString("}\n")
	return out.Flush() // a writer keeps its first error
}
