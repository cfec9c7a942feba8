package search

import (
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
)

const (
	chains = 8
	// firstSweeps is the length of the first run, in steps for each column. It is not counted, and each later run is twice as long.
	firstSweeps = 200
	// The chains stop at this standard error, or before they pass this many steps each.
	wantedError = 0.04
	mostSteps   = 500_000
)

// A sampler holds what the chains share.
type sampler struct {
	*heuristic
	logOdds float64
	// pairs are those most worth proposing, and pools each column's parents that the search met, the heaviest first.
	pairs [][2]int
	pools [][]choice
}

// sample finds the probabilities of arrows by MCMC over graphs, starting from the best one.
func (h *heuristic) sample(ctx context.Context) (*Found, error) {
	d := len(h.graph)
	s := &sampler{heuristic: h, logOdds: h.logOdds(), pools: make([][]choice, d)}
	if err := parallel.For(ctx, d, func(_, column int) { s.pools[column] = s.pool(h.nodes[column]) }); err != nil {
		return nil, err
	}
	var all []*chain
	for i := range chains {
		all = append(all, s.newChain(i))
	}
	found := &Found{Graph: h.graph, Sampled: true, MaxParents: h.MaxParents, Arrows: linalg.New(d, d)}
	for sweeps, counted := firstSweeps, 0; counted == 0 || found.Error > wantedError && (counted+sweeps)*d <= mostSteps; sweeps *= 2 {
		occam.ReportProgress(ctx, "sampling graphs", -1)
		s.choosePairs(found.Arrows)
		err := parallel.For(ctx, chains, func(_, i int) {
			if counted == 0 {
				clear(all[i].seen)
			}
			for sweep := 0; sweep < sweeps && ctx.Err() == nil; sweep++ {
				all[i].sweep()
			}
		})
		if err != nil {
			return nil, err
		}
		if sweeps > firstSweeps {
			counted += sweeps
		}
		found.summarise(all, float64(max(counted, sweeps)))
	}
	best := h.LogEvidence(h.graph)
	for _, c := range all {
		if log := h.LogEvidence(c.best); log > best+rounding(best) {
			found.Graph, best = c.best, log
		}
	}
	found.Graph = h.canonical(found.Graph)
	return found, nil
}

// choosePairs lists each column with its candidates, and more often the arrows that are in the graph or in doubt.
func (s *sampler) choosePairs(arrows linalg.Matrix) {
	s.pairs = s.pairs[:0]
	for to, n := range s.nodes {
		for _, from := range n.appendColumns(nil, n.allowed) {
			s.pairs = append(s.pairs, [2]int{from, to})
		}
		for from := range s.nodes {
			p := arrows.At(from, to)
			times := int(math.Round(20 * math.Sqrt(p*(1-p))))
			if s.graph.Has(from, to) {
				times += 4
			}
			s.pairs = append(s.pairs, slices.Repeat([][2]int{{from, to}}, times)...)
		}
	}
}

// summarise averages the chains, and takes the error from how they differ.
func (f *Found) summarise(all []*chain, samples float64) {
	d := len(f.Graph)
	f.Error = 0
	for a := range d {
		for b := range a {
			var forth, back, squares float64
			for _, c := range all {
				x, y := float64(c.seen[a*d+b]), float64(c.seen[b*d+a])
				forth, back, squares = forth+x, back+y, squares+(x+y)*(x+y)
			}
			f.Arrows.Row(a)[b], f.Arrows.Row(b)[a] = forth/(chains*samples), back/(chains*samples)
			f.Error = max(f.Error, math.Sqrt((squares-(forth+back)*(forth+back)/chains)/(chains*(chains-1)))/samples)
		}
	}
}

// pool leaves out sets that do much better without one of their parents, since that is always allowed.
func (s *sampler) pool(n *node) (pool []choice) {
	const hopeless, most = 7, 1000
	for parents, log := range n.families.all {
		worthy := !math.IsInf(log, -1)
		for rest := parents; rest != 0 && worthy; rest &= rest - 1 {
			fewer, known := n.families.get(parents ^ rest&-rest)
			worthy = !known || fewer <= log+s.logOdds+hopeless
		}
		if worthy {
			pool = append(pool, choice{parents, log + s.logOdds*float64(bits.OnesCount64(parents))})
		}
	}
	slices.SortFunc(pool, compareChoices)
	return pool[:min(len(pool), most)]
}
