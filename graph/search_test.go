package graph_test

import (
	"fmt"
	"math"
	"math/big"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam/graph"
	"github.com/occam/occam/table"
)

func TestFiveColumnsEqualBruteForce(t *testing.T) {
	all := allFives()
	if len(all) != 29281 {
		t.Fatalf("there are %d graphs", len(all))
	}
	for _, c := range []struct {
		graph.Learner
		levels []int
	}{
		{graph.Learner{}, []int{2, 3, 2, 2, 3}},
		{graph.Learner{}, []int{2, 3, 40, 2, 3}},
		{graph.Learner{Score: graph.Jeffreys}, []int{3, 2, 4, 2, 2}},
		{graph.Learner{}, []int{0, 0, 0, 0, 0}},
		{graph.Learner{}, []int{2, 3, 0, 0, 0}},
		{graph.Learner{Score: graph.Jeffreys, MaxParents: 1}, []int{2, 3, 2, 0, 0}},
		{graph.Learner{Require: []graph.Arrow{{"x4", "x0"}}, Forbid: []graph.Arrow{{"x0", "x1"}, {"x2", "x3"}}}, []int{2, 2, 3, 2, 2}},
	} {
		t.Run(fmt.Sprint(c.Score, c.levels), func(t *testing.T) {
			s := draw(uint64(len(t.Name())), 90, 0.7, c.levels...)
			c.Features = []string{"x0", "x1", "x2", "x3", "x4"}
			families, required, forbidden := s.families(c.Score), fiveOf(c.Require), fiveOf(c.Forbid)
			logs, best := map[five]float64{}, math.Inf(-1)
			for _, g := range all {
				var log float64
				for child, parents := range g {
					log += families[child][parents]
					if required[child]&^parents|forbidden[child]&parents != 0 || c.MaxParents > 0 && bits.OnesCount(parents) > c.MaxParents {
						log = math.Inf(-1)
					}
				}
				if !math.IsInf(log, -1) {
					logs[g], best = log, max(best, log)
				}
			}
			var total float64
			var arrows [5][5]float64
			for g, log := range logs {
				weight := math.Exp(log - best)
				for i := range 25 {
					if g.has(i/5, i%5) {
						arrows[i/5][i%5] += weight
					}
				}
				total += weight
			}
			for search, tolerance := range map[graph.Search]float64{graph.Exact: 1e-8, graph.Heuristic: 0.06} {
				c.Search = search
				fit := learn(t, c.Learner, s.columns()...)
				near(t, "the best evidence", fit.Evidence.Log, best, 1e-8)
				near(t, "the evidence of that graph", logs[fiveOf(fit.Arrows())], best, 1e-8)
				var listed [5][5]bool
				for _, e := range slices.Concat(fit.Edges, fit.Others) {
					a, b := index(e.From), index(e.To)
					listed[a][b], listed[b][a] = true, true
					near(t, fmt.Sprint(search, e), e.Probability, (arrows[a][b]+arrows[b][a])/total, tolerance)
					near(t, fmt.Sprint(search, " forward ", e), e.Forward, arrows[a][b]/total, 2*tolerance)
				}
				for i := range 25 {
					if p := (arrows[i/5][i%5] + arrows[i%5][i/5]) / total; p > graph.Plausible+tolerance && !listed[i/5][i%5] {
						t.Errorf("%s: the pair %d, %d has probability %v, but is not listed", search, i/5, i%5, p)
					}
				}
			}
		})
	}
}

func TestEquivalentGraphsScoreAlikeAndShareTheirDirectedEdges(t *testing.T) {
	all, classes := allFives(), map[[125]bool][]five{}
	for _, g := range all {
		classes[g.class()] = append(classes[g.class()], g)
	}
	if len(classes) != 8782 {
		t.Fatalf("there are %d classes", len(classes))
	}
	random := rand.New(rand.NewPCG(1, 2))
	for _, s := range []sample{draw(1, 60, 1, 2, 3, 4, 2, 3), draw(2, 60, 1, 0, 0, 0, 0, 0)} {
		for range 80 {
			g := all[random.IntN(len(all))]
			class := classes[g.class()]
			fit := learn(t, graph.Learner{Structure: g.arrows()}, s.columns()...)
			twin := learn(t, graph.Learner{Structure: class[random.IntN(len(class))].arrows()}, s.columns()...)
			near(t, fit.Evidence.Model+" against "+twin.Evidence.Model, fit.Evidence.Log, twin.Evidence.Log, 1e-9)
			for _, e := range fit.Edges {
				if turns := slices.ContainsFunc(class, func(h five) bool { return h.has(index(e.To), index(e.From)) }); e.Directed == turns {
					t.Errorf("in %s: %+v", fit.Evidence.Model, e)
				}
			}
		}
	}
}

// sumOverGraphs is Robinson's recursion over the sets of sinks, in 200 bits and with nothing left out.
func sumOverGraphs(families [][]float64, logOdds float64, barredFrom, barredTo int) *big.Float {
	d := len(families)
	number := func(x float64) *big.Float { return new(big.Float).SetPrec(200).SetFloat64(x) }
	within := make([][]*big.Float, d)
	for child, logs := range families {
		for set, log := range logs {
			weight := math.Exp(log - logs[0] + logOdds*float64(bits.OnesCount(uint(set))))
			if set>>child&1 == 1 || child == barredTo && set>>barredFrom&1 == 1 {
				weight = 0
			}
			within[child] = append(within[child], number(weight))
		}
		for bit := range d {
			for set := range logs {
				if set>>bit&1 == 1 {
					within[child][set].Add(within[child][set], within[child][set^1<<bit])
				}
			}
		}
	}
	sums, products := make([]*big.Float, 1<<d), make([]*big.Float, 1<<d)
	for set := range sums {
		sums[set], products[set] = number(0), number(0)
	}
	sums[0].SetInt64(1)
	for set := range sums {
		outside := len(sums) - 1 - set
		products[0].Neg(sums[set])
		for sinks := outside & -outside; sinks != 0; sinks = (sinks - outside) & outside {
			products[sinks].Mul(products[sinks&(sinks-1)], within[bits.TrailingZeros(uint(sinks))][set])
			sums[set|sinks].Add(sums[set|sinks], products[sinks].Neg(products[sinks]))
		}
	}
	return sums[len(sums)-1]
}

// Beyond ten columns the exact sum works in several blocks, and leaves out the sets without weight.
func TestTwelveColumnsEqualAPlainSum(t *testing.T) {
	s := draw(3, 60, 1.2, slices.Repeat([]int{2}, 12)...)
	fit, families := learn(t, graph.Learner{}, s.columns()...), s.families(graph.BDeu)
	whole := sumOverGraphs(families, math.Log(4.0/11), 0, -1)
	for _, e := range []graph.Edge{fit.Edges[len(fit.Edges)-1], fit.Others[0]} {
		without, _ := new(big.Float).Quo(sumOverGraphs(families, math.Log(4.0/11), index(e.From), index(e.To)), whole).Float64()
		near(t, fmt.Sprint(e), e.Forward, 1-without, 1e-8)
	}
}

func probabilities(fit *graph.Fit) map[[2]string]float64 {
	all := map[[2]string]float64{}
	for _, e := range slices.Concat(fit.Edges, fit.Others) {
		all[[2]string{min(e.From, e.To), max(e.From, e.To)}] = e.Probability
	}
	return all
}

func TestTheHeuristicFindsWhatTheExactSearchDoes(t *testing.T) {
	for seed, levels := range [][]int{slices.Repeat([]int{2, 3}, 7), make([]int, 14), {2, 3, 2, 2, 3, 2, 2, 0, 0, 0, 0, 0, 0, 0}} {
		columns := draw(uint64(seed), 400, 0.7, levels...).columns()
		exact, heuristic := learn(t, graph.Learner{Search: graph.Exact}, columns...), learn(t, graph.Learner{Search: graph.Heuristic}, columns...)
		near(t, "the best evidence", heuristic.Evidence.Log, exact.Evidence.Log, 1e-7)
		sampled := probabilities(heuristic)
		for pair, p := range probabilities(exact) {
			near(t, fmt.Sprint(levels, pair), sampled[pair], p, 0.12) // three of the errors that the chains stop at
		}
	}
}

// Under a Dirichlet prior, parents that give each row a cell of its own would beat none.
func TestCoinsDoNotDependOnEachOther(t *testing.T) {
	fit := learn(t, graph.Learner{}, draw(1, 60, 0, slices.Repeat([]int{2}, 19)...).columns()...)
	// With so many columns and so much doubt, the graph is proven but the probabilities are sampled.
	if summary := fmt.Sprint(fit.Result(0).Summary); !strings.Contains(summary, "{search exact} {probability_error") {
		t.Errorf("the summary is %s", summary)
	}
	if len(fit.Edges) > 19 || slices.ContainsFunc(fit.Edges, func(e graph.Edge) bool { return e.Probability > 0.95 }) {
		t.Errorf("the edges are %v", fit.Edges)
	}
}

func TestWideNoiseHasFewEdgesAndAStrongOneStillShows(t *testing.T) {
	for _, shape := range [][2]int{{8, 12}, {15, 40}, {40, 80}} {
		columns := draw(3, shape[0], 0, make([]int, shape[1])...).columns()
		for i, x := range columns[0].Values {
			columns[1].Values[i] = x + columns[1].Values[i]/20
		}
		fit := learn(t, graph.Learner{}, columns...)
		likely := slices.DeleteFunc(slices.Clone(fit.Edges), func(e graph.Edge) bool { return e.Probability < 0.5 })
		if len(likely) > 4 || shape[1] > 20 && len(fit.Edges) > 4 || probabilities(fit)[[2]string{"x0", "x1"}] < 0.9 {
			t.Errorf("%d rows of %d columns have the edges %v", shape[0], shape[1], fit.Edges)
		}
	}
}

func TestAnExactSearchOfFewRowsStillFindsTheHighestEvidence(t *testing.T) {
	columns := draw(3, 3, 0, 0, 0, 0).columns()
	for i, x := range columns[0].Values {
		columns[1].Values[i] += 3 * x
	}
	best := math.Inf(-1)
	for code := range 27 { // each pair is apart, or joined either way
		arrows := []graph.Arrow{}
		for _, pair := range [][2]string{{"x0", "x1"}, {"x0", "x2"}, {"x1", "x2"}} {
			if way := code % 3; way < 2 {
				arrows = append(arrows, graph.Arrow{From: pair[way], To: pair[1-way]})
			}
			code /= 3
		}
		if fit, err := (graph.Learner{Structure: arrows}).Fit(t.Context(), must(table.New(columns...))(t)); err == nil { // no cycle
			best = max(best, fit.Evidence.Log)
		}
	}
	if fit := learn(t, graph.Learner{}, columns...); math.Abs(fit.Evidence.Log-best) > 1e-9 {
		t.Errorf("the log evidence is %v, but a graph has %v", fit.Evidence.Log, best)
	}
}

func TestAnswersFromFewRowsWarn(t *testing.T) {
	for rows, warnings := range map[int]int{30: 1, 300: 0} {
		fit := learn(t, graph.Learner{}, draw(1, rows, 1, 2, 2, 2).columns()...)
		if answer := must(fit.Query(t.Context(), nil, "x0"))(t); len(fit.Warnings) != warnings || len(answer.Warnings) != warnings {
			t.Errorf("%d rows warn of %v and %v", rows, fit.Warnings, answer.Warnings)
		}
	}
}

func TestHeavyTailsSeldomMakeEdges(t *testing.T) {
	s := draw(1, 2000, 1, 2, 3, 2, 0, 0)
	if fit := learn(t, graph.Learner{}, s.columns()...); len(fit.Warnings) > 0 {
		t.Errorf("normal errors give %v", fit.Warnings)
	}
	spurious := 0
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 1))
		for row, level := range s.cells[0] {
			s.cells[3][row] = math.Exp(1.5 * random.NormFloat64())
			s.cells[4][row] = math.Exp(level + random.NormFloat64())
		}
		fit := learn(t, graph.Learner{Search: []graph.Search{graph.Exact, graph.Heuristic}[seed%2]}, s.columns()...)
		into := slices.DeleteFunc(slices.Clone(fit.Edges), func(e graph.Edge) bool { return e.To != "x3" && e.To != "x4" })
		if !slices.ContainsFunc(into, func(e graph.Edge) bool { return e.From == "x0" && e.To == "x4" }) {
			t.Errorf("seed %d: the true edge is not among %v", seed, into)
		}
		spurious += len(into) - 1
		if len(fit.Warnings) != 1 || !strings.HasPrefix(fit.Warnings[0].Message, `"x3" and "x4" have heavy tails`) {
			t.Errorf("the warnings are %v", fit.Warnings)
		}
	}
	if spurious > 5 {
		t.Errorf("%d of the 100 false arrows from levels were drawn, more than 5%%", spurious)
	}
}

func TestAWideSearchKeepsToItsConstraints(t *testing.T) {
	l := graph.Learner{MaxParents: 2, Require: []graph.Arrow{{"x24", "x0"}, {"x23", "x24"}}, Forbid: []graph.Arrow{{"*", "x0"}, {"x1", "*"}}}
	fit := learn(t, l, draw(4, 300, 1, slices.Repeat([]int{3}, 25)...).columns()...)
	parents := map[string]int{}
	for _, e := range fit.Edges {
		if parents[e.To]++; parents[e.To] > 2 || e.From == "x1" || e.To == "x0" && e.From != "x24" {
			t.Errorf("the graph has %+v", e)
		}
	}
	for _, arrow := range l.Require {
		if !slices.ContainsFunc(fit.Edges, func(e graph.Edge) bool {
			return e.From == arrow.From && e.To == arrow.To && e.Directed && e.Forward == 1
		}) {
			t.Errorf("the graph lacks %v", arrow)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	for _, shape := range []struct{ factors, numbers, rows int }{{16, 0, 5000}, {0, 16, 5000}, {100, 0, 10_000}, {0, 100, 10_000}, {50, 50, 10_000}} {
		b.Run(fmt.Sprintf("%+v", shape), func(b *testing.B) {
			columns := draw(1, shape.rows, 0.7, append(slices.Repeat([]int{3}, shape.factors), make([]int, shape.numbers)...)...).columns()
			for b.Loop() {
				learn(b, graph.Learner{}, columns...)
			}
		})
	}
}
