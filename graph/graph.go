// Package graph learns Bayesian networks, which say what depends on what, and
// answers questions of them exactly.
//
// A [Learner] finds the graph of the highest evidence and the probability of
// each edge over all graphs. Its [Fit] is a [Network], as is a file opened by
// [ReadBIF]: see [Network.Query], [Network.Independent] and [Network.ForTarget].
package graph

import (
	"cmp"
	"context"
	"errors"

	"github.com/occam/occam"
	"github.com/occam/occam/graph/internal/search"
	"github.com/occam/occam/table"
)

// A Score is the prior on a network's parameters.
type Score string

// The scores. In a table of both kinds, numbers always have BGe within each
// combination of their parents' levels, and the score chooses the prior for levels.
const (
	BDeu     Score = "bdeu"     // Dirichlet, with an equivalent sample size of 1
	Jeffreys Score = "jeffreys" // Dirichlet(½)
	BGe      Score = "bge"      // normal-Wishart, on standardised columns
)

// A Search is the way that graphs are explored.
type Search string

// The searches.
const (
	Auto      Search = "auto"      // exact where that is quick
	Exact     Search = "exact"     // dynamic programming
	Heuristic Search = "heuristic" // local search among orders, then MCMC
)

// Gaps says what becomes of a missing level. A row that lacks a number is always skipped.
type Gaps string

// The treatments of gaps.
const (
	SkipRows Gaps = "skip"
	AsLevel  Gaps = "level" // named [GapLevel]
)

// GapLevel is the name of the level that stands for gaps.
const GapLevel = "(missing)"

// maxColumns is the most columns of a network that is learned.
const maxColumns = 2000

// A Learner holds the settings of a fit. The zero value searches all graphs on all columns.
type Learner struct {
	table.Selection
	// Score defaults to BDeu if any column has levels, and otherwise to BGe.
	// With BDeu or Jeffreys, a table of whole numbers alone is read as levels.
	Score Score
	// Structure, unless nil, is the graph to fit in place of the best one.
	Structure []Arrow
	// Require and Forbid bound the graphs that are searched. In Forbid, * is any column.
	Require, Forbid []Arrow
	// MaxParents caps the parents of each column; 0 leaves that to the search.
	MaxParents int
	Search     Search
	Gaps       Gaps
	// Count names a column that says how often each row of levels occurs.
	Count string
	// Seed starts the random streams of a heuristic search; 0 means 1.
	Seed uint64
	// Level is the mass of the intervals of answers; 0 means [occam.DefaultLevel].
	Level float64
}

// Check finds what is wrong with the settings, whatever the table.
func (l Learner) Check() error {
	switch {
	case l.MaxParents < 0 || l.MaxParents > search.MaxParents:
		return occam.BadSetting("--max-parents is %d, but must be from 1 to %d", l.MaxParents, search.MaxParents)
	case l.Structure != nil && len(l.Require)+len(l.Forbid) > 0:
		return occam.BadSetting("--structure gives the whole graph, so it does not go with --require or --forbid")
	}
	return errors.Join(
		occam.OneOf("--score", l.Score, BDeu, Jeffreys, BGe),
		occam.OneOf("--search", l.Search, Auto, Exact, Heuristic),
		occam.OneOf("--gaps", l.Gaps, SkipRows, AsLevel),
		occam.CheckLevel(cmp.Or(l.Level, occam.DefaultLevel)))
}

// Fit reads a table once, finds its graph, and fits each column given its parents.
func (l Learner) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	if err := l.Check(); err != nil {
		return nil, err
	}
	d, err := table.UntilSettled(func() (*data, error) { return l.read(ctx, src) })
	if err != nil {
		return nil, err
	}
	return l.learn(ctx, d)
}
