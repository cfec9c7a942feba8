package graph

import (
	"cmp"
	"context"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/graph/internal/dag"
	"github.com/occam/occam/graph/internal/search"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
)

// A Fit is a network that was learned from a table. It never changes, and many goroutines may use it.
type Fit struct {
	*Network
	// Evidence is that of the graph, without any prior over graphs.
	Evidence          occam.Evidence
	Rows, RowsSkipped int64
	// Edges are those of the graph, by child and then parent in the table's order.
	Edges []Edge
	// Others are the pairs that the graph does not join but that have a
	// probability of [Plausible] or more, the most probable first.
	Others   []Edge
	Warnings []occam.Warning

	found findings
}

// Plausible is the least probability of an edge in [Fit.Others].
const Plausible = 0.05

// An Edge joins two columns.
type Edge struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Directed says that every equivalent graph that keeps to the constraints has this arrow.
	Directed bool `json:"directed,omitempty"`
	// Probability is that of an edge either way, over all graphs, and Forward that of this arrow.
	// Both are 0 if there was no search.
	Probability float64 `json:"probability"`
	Forward     float64 `json:"forward"`
	// LogBF compares the graph with itself less this edge.
	LogBF float64 `json:"log_bayes_factor,omitempty"`
}

// findings are what a fit has beyond its network.
type findings struct {
	Rows        int64   `json:"rows"`
	Skipped     int64   `json:"rows_skipped"`
	Hash        uint64  `json:"hash,string"`
	LogEvidence float64 `json:"log_evidence"`
	// Given says that the graph is the user's. Search is then empty if there was none.
	Given  bool   `json:"given,omitempty"`
	Search Search `json:"search,omitempty"`
	// Best is the log evidence of the best graph that the search found.
	Best        float64 `json:"best_log_evidence"`
	Constrained bool    `json:"constrained,omitempty"`
	// MaxParents is the search's cap, or 0 if it had none.
	MaxParents int             `json:"max_parents,omitempty"`
	Sampled    bool            `json:"sampled,omitempty"`
	Error      float64         `json:"probability_error,omitempty"`
	Edges      []Edge          `json:"edges"`
	Others     []Edge          `json:"other_edges,omitempty"`
	Warnings   []occam.Warning `json:"warnings,omitempty"`
}

// widestComparison is the most columns for which a given structure is compared with all others unasked.
const widestComparison = 100

func (l Learner) learn(ctx context.Context, d *data) (*Fit, error) {
	g, err := l.fixedGraph(d)
	if err != nil {
		return nil, err
	}
	p, err := l.problem(d, g)
	if err != nil {
		return nil, err
	}
	f := findings{Rows: d.rows, Skipped: d.skipped, Hash: d.hash, Given: l.Structure != nil, Warnings: d.warnings,
		Constrained: len(l.Require)+len(l.Forbid) > 0}
	var found *search.Found
	if !f.Given || len(g) <= widestComparison || cmp.Or(l.Search, Auto) != Auto {
		guarded, warnings := d.guard(*p)
		if found, err = l.search(ctx, guarded); err != nil {
			return nil, err
		}
		f.Warnings = append(f.Warnings, warnings...)
		if f.record(found); !f.Given {
			g = found.Graph
		}
		f.Best = p.LogEvidence(found.Graph) + d.logJacobian()
	}
	d.table.AllowThin()
	f.LogEvidence = p.LogEvidence(g) + d.logJacobian()
	order := slices.DeleteFunc(slices.Clone(d.place), func(place int) bool { return place < 0 })
	f.listEdges(d, order, g, p, found)
	variables, err := d.parameters(ctx, order, g)
	if err != nil {
		return nil, err
	}
	return newFit(newNetwork(variables, d.score, l.Case, cmp.Or(l.Level, occam.DefaultLevel)), f), nil
}

func (l Learner) problem(d *data, fixed dag.Graph) (p *search.Problem, err error) {
	p = &search.Problem{Table: d.table, Required: make(dag.Graph, len(fixed)), Seed: cmp.Or(l.Seed, 1),
		MaxParents: min(cmp.Or(l.MaxParents, search.MaxParents), len(fixed)-1)}
	if l.Structure != nil {
		return p, nil
	}
	if p.Required = fixed; fixed.MostParents() > p.MaxParents {
		return nil, occam.BadSetting("--require gives a column %d parents, but --max-parents is %d", fixed.MostParents(), p.MaxParents)
	}
	if math.IsInf(p.LogEvidence(fixed), -1) {
		d.table.AllowThin()
	}
	p.Forbidden, err = l.forbidden(d, fixed)
	return p, err
}

func (l Learner) search(ctx context.Context, p *search.Problem) (*search.Found, error) {
	switch columns := p.Table.Columns(); {
	case l.Search == Heuristic:
		return p.Heuristic(ctx)
	case l.Search != Exact:
		return p.Best(ctx)
	case columns > search.MaxExact:
		return nil, occam.BadSetting("--search exact takes up to %d columns, but there are %d; choose some with --features, or leave out --search", search.MaxExact, columns)
	}
	return p.Exact(ctx)
}

// doubtfulError is the standard error of an edge's probability that earns a warning.
const doubtfulError = 0.1

func (f *findings) record(found *search.Found) {
	if f.Search, f.Sampled, f.Error = Heuristic, found.Sampled, found.Error; found.Exact {
		f.Search = Exact
	}
	if found.MaxParents < len(found.Graph)-1 {
		f.MaxParents = found.MaxParents
	}
	if f.Error > doubtfulError {
		f.Warnings = append(f.Warnings, occam.Warn("slow-mixing",
			"The chains disagree about some edges, whose probabilities have standard errors of up to %.2f; trust those that hold under another --seed.", f.Error))
	}
}

// logJacobian turns a density of standardised columns into one in their own units.
func (d *data) logJacobian() (log float64) {
	for _, v := range d.columns {
		if !v.hasLevels() {
			log -= float64(d.rows) * math.Log(v.SD)
		}
	}
	return log
}

// listEdges goes through the pairs of columns in the table's order.
func (f *findings) listEdges(d *data, order []int, g dag.Graph, p *search.Problem, found *search.Found) {
	class := p.Class(g)
	for _, to := range order {
		for _, from := range order {
			edge := Edge{From: d.columns[from].Name, To: d.columns[to].Name}
			var backward float64
			if found != nil {
				edge.Forward, backward = found.Arrows.At(from, to), found.Arrows.At(to, from)
				edge.Probability = min(edge.Forward+backward, 1)
			}
			likelier := edge.Forward > backward+1e-9 || edge.Forward >= backward-1e-9 && from < to
			switch {
			case g.Has(from, to):
				edge.Directed = class.Directed(from, to)
				edge.LogBF = d.table.Family(to, g[to]) - d.table.Family(to, dag.Toggle(nil, g[to], from))
				f.Edges = append(f.Edges, edge)
			case edge.Probability >= Plausible && likelier && !g.Has(to, from):
				f.Others = append(f.Others, edge)
			}
		}
	}
	slices.SortStableFunc(f.Others, func(a, b Edge) int { return cmp.Compare(b.Probability, a.Probability) })
}

// parameters gives each column the statistics of its family, and returns the columns in this order.
func (d *data) parameters(ctx context.Context, order []int, g dag.Graph) ([]*variable, error) {
	position := make([]int, len(order))
	for i, place := range order {
		position[place] = i
	}
	err := parallel.For(ctx, len(d.columns), func(_, child int) {
		v := d.columns[child]
		if v.Parents = index.Pick(position, g[child]); v.hasLevels() {
			v.Cells, v.Counts = d.table.Counts(child, g[child])
			return
		}
		numbers := slices.DeleteFunc(slices.Clone(g[child]), func(parent int) bool { return d.columns[parent].hasLevels() })
		if v.Lines = d.table.Regressions(child, g[child]); len(numbers) < len(g[child]) {
			v.Pooled = &d.table.Regressions(child, numbers)[0]
		}
	})
	return index.Pick(d.columns, order), err
}

// guard returns the problem to search, in which neither heavy tails nor a lack of rows makes edges.
func (d *data) guard(p search.Problem) (_ *search.Problem, warnings []occam.Warning) {
	if p.Sparse = d.table.Sparse(search.ArrowOdds(len(d.columns))); p.Sparse != nil {
		return &p, []occam.Warning{occam.Warn("wide", "With no more rows than columns, the graph of the highest evidence has edges that are there by chance. "+
			"So the probabilities, and a search that is not exact, use a stricter score; the log evidence and Bayes factors are still BGe's.")}
	}
	var heavy []int
	if p.Table, heavy = d.table.Robust(); heavy != nil {
		warnings = append(warnings, occam.Warn("heavy-tails", "%s %s heavy tails. The search allows for that, but log Bayes factors and intervals assume normal noise; logs may fit better.",
			listSome(phrase.Quoted(namesOf(index.Pick(d.columns, heavy))), 8, "column"), phrase.Agree(len(heavy), "has", "have")))
	}
	if d.score != BGe && d.rows < fewRowsOfLevels {
		warnings = append(warnings, occam.Warn("few-rows", "With only %s, the probabilities of edges between levels are somewhat too sure.", phrase.Count(d.rows, "row")))
	}
	return &p, warnings
}

// Below so many rows, probabilities come true less often than they say.
const (
	fewRowsOfLevels  = 100
	fewRowsOfNumbers = 50
)

func newFit(n *Network, f findings) *Fit {
	of := occam.Data{Response: strings.Join(slices.Sorted(slices.Values(n.Names())), ", "), Measure: occam.Mass, Rows: f.Rows, Hash: f.Hash}
	if n.hasNumbers() {
		of.Measure = occam.Density
	}
	var arrows []string
	for _, edge := range f.Edges {
		arrows = append(arrows, edge.From+"->"+edge.To)
	}
	return &Fit{Network: n, Rows: f.Rows, RowsSkipped: f.Skipped, Edges: f.Edges, Others: f.Others, Warnings: f.Warnings, found: f,
		Evidence: occam.Evidence{Model: cmp.Or(strings.Join(arrows, ", "), "no edges"), Log: f.LogEvidence, Method: occam.Exact, Of: of}}
}
