package regress

import (
	"context"
	"fmt"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
)

// A solution is the slopes of one regression, with (XᵀX + Λ)⁻¹ as their covariance.
type solution struct {
	normal
	rss float64
}

// solve regresses the response on columns, with these penalties Λ added to the
// diagonal unless they are nil. It also returns where among the columns those
// are that earlier ones span; their slopes are 0.
func (p *problem) solve(columns []int, penalties []float64) (_ solution, aliased []int) {
	m, tolerance := p.square(columns), linalg.Aliased
	for i, penalty := range penalties {
		m.Row(i)[i], tolerance = m.At(i, i)+penalty, 0
	}
	aliased = m.Sweep(0, len(columns), tolerance)
	return solutionIn(m, columns, aliased), aliased
}

// solutionIn takes over a matrix that is swept on all but its last column.
func solutionIn(m linalg.Matrix, columns, aliased []int) solution {
	k := len(columns)
	for _, i := range aliased {
		clear(m.Row(i))
		for j := range k + 1 {
			m.Row(j)[i] = 0
		}
	}
	return solution{normal{Columns: columns, Mean: m.Row(k)[:k], Covariance: m.Inverse(k)}, floored(m.At(k, k))}
}

// possible solves a set of terms, or says why it has probability 0 under a g-prior.
func (p *problem) possible(terms []int) (solution, error) {
	columns := p.ColumnsOf(terms)
	if !p.score.Allows(len(columns)) {
		return solution{}, fmt.Errorf("its %s need at least %d rows", phrase.Count(len(columns), "slope"), len(columns)+2)
	}
	s, aliased := p.solve(columns, nil)
	if len(aliased) > 0 {
		t := slices.IndexFunc(terms, func(t int) bool { return slices.Contains(p.Terms[t].Columns, columns[aliased[0]]) })
		return s, fmt.Errorf("%q is a linear combination of its other terms", p.Terms[terms[t]].Name)
	}
	return s, nil
}

// narrowTerm is the most columns that a term can have and still be cheap to sweep.
const narrowTerm = 16

// solveEach visits the solution of each of so many sets of terms, in parallel.
// Those that have the same wide terms share the sweeping of them.
func (p *problem) solveEach(ctx context.Context, count int, terms func(i int) []int, visit func(i int, s solution)) error {
	isNarrow := func(t int) bool { return len(p.Terms[t].Columns) <= narrowTerm }
	groups := map[string][]int{}
	var wide []int
	for i := range count {
		wide = slices.DeleteFunc(append(wide[:0], terms(i)...), isNarrow)
		key := keyOf(wide)
		groups[key] = append(groups[key], i)
	}
	for key, members := range groups {
		solve := func(terms []int) solution {
			s, _ := p.solve(p.ColumnsOf(terms), nil)
			return s
		}
		if key != "" {
			var all []int
			for _, i := range members {
				all = append(all, terms(i)...)
			}
			slices.Sort(all)
			solve = p.solverWithin(slices.Compact(all), isNarrow)
		}
		if err := parallel.For(ctx, len(members), func(_, n int) { visit(members[n], solve(terms(members[n]))) }); err != nil {
			return err
		}
	}
	return nil
}

// solverWithin returns a solver for sets of these terms that hold all the wide ones.
func (p *problem) solverWithin(all []int, isNarrow func(t int) bool) func(terms []int) solution {
	sweep := func(m linalg.Matrix, terms []int, narrow bool) (aliased []int) {
		start := 0
		for _, t := range terms {
			end := start + len(p.Terms[t].Columns)
			if isNarrow(t) == narrow {
				aliased = append(aliased, m.Sweep(start, end, linalg.Aliased)...)
			}
			start = end
		}
		return aliased
	}
	within := p.ColumnsOf(all)
	shared := p.square(within)
	sweep(shared, all, false)
	return func(terms []int) solution {
		columns := p.ColumnsOf(terms)
		places := make([]int, len(columns), len(columns)+1)
		for i, j := range columns {
			places[i], _ = slices.BinarySearch(within, j)
		}
		m := shared.Square(append(places, len(within)))
		return solutionIn(m, columns, sweep(m, terms, true))
	}
}
