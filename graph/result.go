package graph

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

const notCauses = "Arrows are not causes: they say which columns are independent given which others."

// Result implements [occam.Model]. A graph has no intervals, so the level does not matter.
func (f *Fit) Result(float64) occam.Result {
	found := f.found
	result := occam.Result{Command: "graph", Answer: f.answer(), Warnings: f.Warnings, Plots: f.plots(), Summary: []occam.Fact{
		{Name: "rows", Value: found.Rows}, {Name: "rows_skipped", Value: found.Skipped},
		{Name: "columns", Value: len(f.variables)}, {Name: "edges", Value: len(f.Edges)}, {Name: "score", Value: string(f.score)},
		{Name: "log_evidence", Value: found.LogEvidence}, {Name: "method", Value: string(occam.Exact)},
		{Name: "search", Value: string(cmp.Or(found.Search, "none"))}}}
	add := func(name string, value any, applies bool) {
		if applies {
			result.Summary = append(result.Summary, occam.Fact{Name: name, Value: value})
		}
	}
	add("best_log_evidence", found.Best, found.Given && found.Search != "")
	add("max_parents", found.MaxParents, found.MaxParents > 0)
	add("probability_error", found.Error, found.Sampled)

	edges := edgeTable("edges", "Edges", f.Edges)
	edges.AddColumn("directed", func(row int) any { return f.Edges[row].Directed })
	f.addProbabilities(&edges, f.Edges)
	edges.AddColumn("log_bayes_factor", func(row int) any { return f.Edges[row].LogBF })
	if result.Tables = []occam.Table{edges}; len(f.Others) > 0 {
		others := edgeTable("other_edges", "Plausible edges that the graph lacks", f.Others)
		f.addProbabilities(&others, f.Others)
		result.Tables = append(result.Tables, others)
	}
	result.Notes = []string{"An edge that is not directed points the other way in an equivalent graph. Its probability is that " +
		"of joining the two columns either way, over all graphs, and forward is that of the arrow shown."}
	if result.Plots == nil {
		result.Notes = append(result.Notes, "The graph is too large for a report to draw; --dot writes it for Graphviz.")
	}
	if f.score != BGe && found.Search != "" {
		result.Notes = append(result.Notes, "Between levels, edges with a probability near 90% are real somewhat less often than that.")
	}
	if f.hasNumbers() && f.score != BGe {
		result.Notes = append(result.Notes, "An arrow between levels and numbers always points to the numbers: the model has no other kind.")
	}
	return result
}

func edgeTable(name, title string, edges []Edge) occam.Table {
	t := occam.Table{Name: name, Title: title, Columns: []string{"from", "to"}}
	for _, edge := range edges {
		t.Rows = append(t.Rows, []any{edge.From, edge.To})
	}
	return t
}

func (f *Fit) addProbabilities(t *occam.Table, edges []Edge) {
	known := func(p float64) any {
		if f.found.Search == "" {
			return nil
		}
		return p
	}
	t.AddColumn("probability", func(row int) any { return known(edges[row].Probability) })
	t.AddColumn("forward", func(row int) any { return known(edges[row].Forward) })
}

// sure is the probability from which an edge counts as settled.
const sure = 0.95

func (f *Fit) answer() string {
	found := f.found
	subject := "The best graph"
	switch {
	case found.Given:
		subject = "The given graph"
	case found.Search == Heuristic:
		subject += " found"
	case found.MaxParents > 0:
		subject += " with at most " + phrase.Count(found.MaxParents, "parent") + " for each column"
	}
	if found.Constrained {
		subject += ", within the constraints,"
	}
	text := fmt.Sprintf("%s has %s among %s", subject, phrase.Count(len(f.Edges), "edge"), phrase.Count(len(f.variables), "column"))
	var spelled []string
	settled := 0
	for _, edge := range f.Edges {
		if spelled = append(spelled, edge.spell()); edge.Probability >= sure {
			settled++
		}
	}
	if 0 < len(spelled) && len(spelled) <= 8 {
		text += ": " + phrase.And(spelled)
	}
	text += "."
	if loss := found.Best - found.LogEvidence; found.Given && found.Search != "" && loss > 0.01 {
		text += fmt.Sprintf(" The data favour the best graph over it %s.", phrase.Odds(loss))
	} else if found.Given && found.Search != "" {
		text += " The search found none better."
	}
	if len(f.Edges) == 1 && found.Search != "" {
		text += fmt.Sprintf(" Over all graphs, that edge has probability %s.", phrase.Percent(f.Edges[0].Probability))
	} else if len(f.Edges) > 1 && found.Search != "" {
		text += fmt.Sprintf(" Over all graphs, %d of its edges %s a probability of %s or more.", settled, phrase.Agree(settled, "has", "have"), phrase.Percent(sure))
	}
	if found.Skipped > found.Rows {
		text += fmt.Sprintf(" This rests on just the %s of %s rows that have no gap.", phrase.Whole(found.Rows), phrase.Whole(found.Rows+found.Skipped))
	}
	if len(f.Edges) == 0 {
		return text
	}
	return text + " " + notCauses
}

func (e Edge) spell() string {
	if e.Directed {
		return fmt.Sprintf("%.40s → %.40s", e.From, e.To)
	}
	return fmt.Sprintf("%.40s – %.40s", e.From, e.To)
}

func (f *Fit) plots() []occam.Plot {
	const mostCells = 20
	drawing := f.drawing(f.Edges, f.found.Search != "")
	if f.found.Search == "" || len(f.schema) > mostCells || len(f.schema) < 3 {
		return drawing
	}
	names, cells := f.Names(), occam.Layer{Mark: occam.Cells}
	for _, edge := range slices.Concat(f.Edges, f.Others) {
		a, b, text := slices.Index(names, edge.From), slices.Index(names, edge.To), fmt.Sprintf("%.0f", 100*edge.Probability)
		cells.AddCell(a, b, edge.Probability, text)
		cells.AddCell(b, a, edge.Probability, text)
	}
	return append(drawing, occam.Plot{Title: "Probability of each edge", Rows: names, Columns: names, Layers: []occam.Layer{cells},
		Caption: "In percent, either way round and over all graphs. Pairs outside the graph are blank below " + phrase.Percent(Plausible) + "."})
}

// drawing returns the picture of the graph, unless it is too large to be read.
func (n *Network) drawing(edges []Edge, weighed bool) []occam.Plot {
	const mostNodes, mostEdges = 150, 400
	if len(n.schema) > mostNodes || len(edges) > mostEdges {
		return nil
	}
	plot := occam.Plot{Title: "The graph", Nodes: n.Names(), Caption: "An edge without a head can point either way. Arrows are not causes."}
	if n.score == "" {
		plot.Caption = ""
	}
	for _, edge := range edges {
		layer := occam.Layer{Mark: occam.Links}
		if edge.Directed {
			layer.Mark = occam.Arrows
		}
		switch {
		case !weighed:
		case edge.Probability >= sure:
			layer.Name = "probability 95% or more"
		case edge.Probability >= 0.5:
			layer.Name, layer.Tone = "50% to 95%", occam.Contrast
		default:
			layer.Name, layer.Tone = "under 50%", occam.Muted
		}
		layer.Add(float64(slices.Index(plot.Nodes, edge.From)), float64(slices.Index(plot.Nodes, edge.To)))
		plot.Layers = append(plot.Layers, layer)
	}
	slices.SortStableFunc(plot.Layers, func(a, b occam.Layer) int { return cmp.Compare(a.Tone, b.Tone) })
	return []occam.Plot{plot}
}

// Result implements [occam.Model], for a network that was not learned here.
func (n *Network) Result(float64) occam.Result {
	edges := n.edges()
	return occam.Result{Command: "graph", Plots: n.drawing(edges, false), Tables: []occam.Table{edgeTable("edges", "Edges", edges)},
		Answer:  fmt.Sprintf("The network has %s among %s.", phrase.Count(len(edges), "arrow"), phrase.Count(len(n.schema), "variable")),
		Summary: []occam.Fact{{Name: "columns", Value: len(n.schema)}, {Name: "edges", Value: len(edges)}}}
}

func (n *Network) edges() (edges []Edge) {
	for _, arrow := range n.Arrows() {
		edges = append(edges, Edge{From: arrow.From, To: arrow.To, Directed: true})
	}
	return edges
}
