package graph_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distmv"

	"github.com/occam/occam"
	"github.com/occam/occam/graph"
	"github.com/occam/occam/table"
)

// A world is one combination of all the levels, with the joint normal of the numbers in it.
type world struct {
	levels      []int
	probability float64
	numbers     *distmv.Normal
}

// worlds is the joint table of a graph whose parents come before their children.
func (s sample) worlds(parents []uint) []world {
	worlds, factors := []world{{probability: 1}}, 0
	for ; factors < len(s.levels) && s.levels[factors] > 0; factors++ {
		groups, combinations, _ := s.groups(parents[factors])
		var longer []world
		for _, w := range worlds {
			rows, r := groups[s.key(parents[factors], func(j int) int { return w.levels[j] })], s.levels[factors]
			for level := range r {
				count := len(slices.DeleteFunc(slices.Clone(rows), func(row int) bool { return int(s.cells[factors][row]) != level }))
				p := (float64(count) + 1/(combinations*float64(r))) / (float64(len(rows)) + 1/combinations)
				longer = append(longer, world{levels: append(slices.Clone(w.levels), level), probability: w.probability * p})
			}
		}
		worlds = longer
	}
	for i, m := 0, len(s.levels)-factors; i < len(worlds) && m > 0; i++ {
		means, loadings := make([]float64, m), mat.NewDense(m, m, nil) // of each number on each noise
		for a := range m {
			groups, _, numbers := s.groups(parents[factors+a])
			rows := groups[s.key(parents[factors+a], func(j int) int { return worlds[i].levels[j] })]
			if rows == nil {
				groups, _, _ = s.groups(0)
				rows = groups[0]
			}
			_, line, variance := s.regress(factors+a, numbers, rows)
			means[a] = line[len(numbers)]
			loadings.Set(a, a, math.Sqrt(variance))
			for k, parent := range numbers {
				means[a] += line[k] * means[parent-factors]
				for b := range a {
					loadings.Set(a, b, loadings.At(a, b)+line[k]*loadings.At(parent-factors, b))
				}
			}
		}
		for a := range m {
			mean, sd := stat.MeanStdDev(s.cells[factors+a], nil)
			means[a] = mean + sd*means[a]
			for b := range m {
				loadings.Set(a, b, sd*loadings.At(a, b))
			}
		}
		var covariance mat.SymDense
		covariance.SymOuterK(1, loadings)
		worlds[i].numbers, _ = distmv.NewNormal(means, &covariance, nil)
	}
	return worlds
}

// randomNetwork fits a random graph, and returns its joint table too.
func (s sample) randomNetwork(t *testing.T, random *rand.Rand, density float64) (*graph.Fit, []world) {
	parents, arrows := make([]uint, len(s.levels)), []graph.Arrow{}
	for to := range s.levels {
		for from := range to {
			if random.Float64() < density {
				parents[to], arrows = parents[to]|1<<from, append(arrows, graph.Arrow{From: name(from), To: name(to)})
			}
		}
	}
	return learn(t, graph.Learner{Structure: arrows}, s.columns()...), s.worlds(parents)
}

func TestInferenceEqualsBruteForceOverTheJointTable(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for trial := range 45 {
		s := draw(uint64(trial), 40, 0.8, [][]int{{2, 3, 2, 4, 2, 3, 2}, {0, 0, 0, 0, 0}, {2, 3, 3, 0, 0, 0}}[trial%3]...)
		fit, worlds := s.randomNetwork(t, random, 0.45)
		factors, given, observed, values := len(worlds[0].levels), table.Row{}, []int(nil), []float64(nil)
		for _, j := range slices.Sorted(slices.Values(random.Perm(len(s.levels))[:random.IntN(len(s.levels))])) {
			if given[name(j)] = s.cells[j][20+j]; j >= factors {
				observed, values = append(observed, j-factors), append(values, s.cells[j][20+j])
			}
		}
		var total float64
		for i, w := range worlds {
			for j, level := range w.levels {
				if value, ok := given[name(j)]; ok && value != float64(level) {
					worlds[i].probability = 0
				}
			}
			if observed != nil {
				margin, _ := w.numbers.MarginalNormal(observed, nil)
				worlds[i].probability *= margin.Prob(values)
			}
			total += worlds[i].probability
		}
		answer := must(fit.Query(t.Context(), given))(t)
		near(t, "the evidence", answer.LogEvidence, math.Log(total), 1e-8)
		if len(answer.Beliefs)+len(given) != len(s.levels) {
			t.Fatalf("%v has %d beliefs", given, len(answer.Beliefs))
		}
		for _, belief := range answer.Beliefs {
			j, what := index(belief.Variable), fmt.Sprint(belief.Variable, " given ", given, " in ", fit.Evidence.Model)
			want := make([]float64, s.levels[j])
			var mean, square, below float64
			for _, w := range worlds {
				if j < factors {
					want[w.levels[j]] += w.probability / total
					continue
				}
				normal, place := w.numbers, j-factors
				if observed != nil {
					earlier, _ := slices.BinarySearch(observed, place)
					normal, _ = normal.ConditionNormal(observed, values, nil)
					place -= earlier
				}
				part := normal.MarginalNormalSingle(place, nil)
				weight := w.probability / total
				mean, square, below = mean+weight*part.Mu, square+weight*(part.Mu*part.Mu+part.Variance()), below+weight*part.CDF(belief.Quantile(0.9))
			}
			for level, p := range want {
				near(t, what, belief.Probability(fmt.Sprint(level)), p, 1e-10)
			}
			if j >= factors {
				near(t, "the mean of "+what, belief.Mean, mean, 1e-8)
				near(t, "the sd of "+what, belief.SD, math.Sqrt(square-mean*mean), 1e-8)
				near(t, "the mass below the quantile of "+what, below, 0.9, 1e-6)
			}
		}
	}
}

// With numbers, and parameters in general position, d-separation is a partial correlation of 0.
func TestSeparationIsIndependence(t *testing.T) {
	random, s := rand.New(rand.NewPCG(5, 6)), draw(1, 30, 1, make([]int, 7)...)
	counts := map[bool]int{}
	for range 30 {
		fit, worlds := s.randomNetwork(t, random, 0.35)
		for range 20 {
			nodes := random.Perm(7)[:2+random.IntN(4)]
			var covariance mat.SymDense
			var precision mat.Dense
			margin, _ := worlds[0].numbers.MarginalNormal(nodes, nil)
			margin.CovarianceMatrix(&covariance)
			precision.Inverse(&covariance)
			var names []string
			for _, node := range nodes {
				names = append(names, name(node))
			}
			separation := must(fit.Independent(names[0], names[1], names[2:]...))(t)
			if counts[separation.Independent]++; separation.Independent != (math.Abs(precision.At(0, 1)) < 1e-11) {
				t.Errorf("in %s: %+v, with precision %v", fit.Evidence.Model, separation, precision.At(0, 1))
			}
		}
	}
	if min(counts[true], counts[false]) < 100 {
		t.Errorf("the answers are %v", counts)
	}
}

func TestPredictionsWithGapsAreQueries(t *testing.T) {
	random, s := rand.New(rand.NewPCG(7, 8)), draw(5, 120, 1, 2, 3, 2, 3, 2, 0, 0, 0, 0)
	fit, _ := s.randomNetwork(t, random, 0.3)
	rows := make([]table.Row, 60)
	for i := range rows {
		rows[i] = table.Row{}
		for j := 1; j < len(s.levels); j++ { // x0 is absent
			if random.Float64() < 0.65 {
				rows[i][name(j)] = s.cells[j][i]
			}
		}
	}
	src := must(table.FromRows(rows...))(t)
	for _, target := range fit.Names() {
		predicted, warnings, err := table.Predict(t.Context(), must(fit.ForTarget(target, src.Schema()))(t), src, 0.8)
		if err != nil || slices.ContainsFunc(warnings, func(w occam.Warning) bool { return w.Code != "absent" }) {
			t.Fatal(err, warnings)
		}
		for i, row := range rows {
			given := table.Row{}
			for name, value := range row {
				if name != target {
					given[name] = value
				}
			}
			belief := must(fit.Query(t.Context(), given, target))(t).Beliefs[0]
			want := map[string]float64{"p_1": belief.Probability("1")}
			if belief.Levels == nil {
				want = map[string]float64{"mean": belief.Mean, "sd": belief.SD, "lower": belief.Quantile(0.1), "upper": belief.Quantile(0.9)}
			}
			for output, value := range want {
				near(t, fmt.Sprint(output, " of ", target, " given ", given), must(predicted.Column(output))(t).Values[i], value, 1e-7)
			}
		}
	}
}

func TestIntervalsCover(t *testing.T) {
	s := draw(6, 6000, 1, 2, 3, 0, 0, 0)
	var train, test []table.Column
	for _, c := range s.columns() {
		first, second := c, c
		first.Values, second.Values, first.Codes, second.Codes = c.Values[:len(c.Values)/2], c.Values[len(c.Values)/2:], c.Codes[:len(c.Codes)/2], c.Codes[len(c.Codes)/2:]
		train, test = append(train, first), append(test, second)
	}
	src := tableOf(t, test[1:]...)
	predicted, _, err := table.Predict(t.Context(), must(learn(t, graph.Learner{}, train...).ForTarget("x2", src.Schema()))(t), src, 0.9)
	lower, upper, covered := must(must(predicted, err)(t).Column("lower"))(t), must(predicted.Column("upper"))(t), 0.0
	for i, x := range test[2].Values {
		if lower.Values[i] <= x && x <= upper.Values[i] {
			covered++
		}
	}
	near(t, "the coverage", covered/3000, 0.9, 0.02)
}

// grid is a square of binary variables, each a child of those above and to its left.
func grid(t testing.TB, side int) *graph.Network {
	var declared, tables strings.Builder
	for i := range side * side {
		var parents []string
		if i%side > 0 {
			parents = append(parents, name(i-1))
		}
		if i >= side {
			parents = append(parents, name(i-side))
		}
		fmt.Fprintf(&declared, "variable %s { type discrete [ 2 ] { a, b }; }\n", name(i))
		fmt.Fprintf(&tables, "probability ( %s %s ) { default 0.3, 0.7; }\n", name(i), strings.Join(parents, " "))
	}
	return must(graph.ReadBIF(strings.NewReader("network grid {}\n" + declared.String() + tables.String())))(t)
}

func TestAQueryTooLargeIsRefusedUpFront(t *testing.T) {
	network := grid(t, 40)
	if _, err := network.Query(t.Context(), nil, "x1599"); err == nil || !strings.Contains(err.Error(), "limit") || !strings.Contains(err.Error(), "x1599") {
		t.Errorf("the error is %v", err)
	}
	answer := must(network.Query(t.Context(), table.Row{"x1598": "a", "x1559": "b"}, "x1599"))(t)
	if near(t, "the corner given its parents", answer.Beliefs[0].Probability("a"), 0.3, 1e-12); answer.Result(0).Warnings == nil {
		t.Error("nothing says that the observations were not weighed")
	}
	near(t, "the corner of a small grid", must(grid(t, 10).Query(t.Context(), nil, "x99"))(t).Beliefs[0].Probability("a"), 0.3, 1e-12)
}

func BenchmarkPredict(b *testing.B) {
	columns := draw(1, 20_000, 1, slices.Repeat([]int{3}, 30)...).columns()
	fit, random := learn(b, graph.Learner{}, columns...), rand.New(rand.NewPCG(1, 1))
	for range 30_000 {
		columns[random.IntN(30)].Codes[random.IntN(20_000)] = -1
	}
	src := tableOf(b, columns...)
	for b.Loop() {
		if _, _, err := table.Predict(b.Context(), must(fit.ForTarget("x3", src.Schema()))(b), src, 0); err != nil {
			b.Fatal(err)
		}
	}
}
