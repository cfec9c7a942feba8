package graph_test

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam/graph"
	"github.com/occam/occam/table"
)

// A sample is rows of a random network, with scores that are worked out apart from the library.
type sample struct {
	levels []int // 0 for numbers, which come last
	cells  [][]float64
}

func name(column int) string { return fmt.Sprintf("x%d", column) }

func index(name string) (column int) {
	fmt.Sscanf(name, "x%d", &column)
	return column
}

// draw gives each column up to two parents, with effects of about this strength.
func draw(seed uint64, rows int, strength float64, levels ...int) sample {
	random, s := rand.New(rand.NewPCG(seed, 7)), sample{levels: levels}
	for j, r := range levels {
		column, parents := make([]float64, rows), random.Perm(j)[:min(j, 1+random.IntN(2))]
		effects := map[[3]int]float64{}
		effect := func(key [3]int) float64 {
			if _, ok := effects[key]; !ok {
				effects[key] = strength * random.NormFloat64()
			}
			return effects[key]
		}
		for i := range column {
			highest := math.Inf(-1)
			for level := range max(r, 1) {
				x := random.NormFloat64()
				for _, p := range parents {
					if levels[p] > 0 {
						x += effect([3]int{p, int(s.cells[p][i]), level})
					} else {
						x += math.Copysign(0.7*strength, effect([3]int{p})) * s.cells[p][i]
					}
				}
				if r == 0 {
					column[i] = x
				} else if x > highest {
					highest, column[i] = x, float64(level)
				}
			}
			if i < r {
				column[i] = float64(i) // every level occurs
			}
		}
		s.cells = append(s.cells, column)
	}
	return s
}

func (s sample) columns() (columns []table.Column) {
	for j, cells := range s.cells {
		column := table.NumberColumn(name(j), slices.Clone(cells))
		if s.levels[j] > 0 {
			column, _ = column.As(table.Levels)
		}
		columns = append(columns, column)
	}
	return columns
}

func tableOf(t testing.TB, columns ...table.Column) *table.Table {
	t.Helper()
	return must(table.New(columns...))(t)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func learn(t testing.TB, l graph.Learner, columns ...table.Column) *graph.Fit {
	t.Helper()
	return must(l.Fit(t.Context(), tableOf(t, columns...)))(t)
}

func near(t testing.TB, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g", what, got, want)
	}
}

// groups divides the rows by the parents that have levels.
func (s sample) groups(parents uint) (groups map[int][]int, combinations float64, numbers []int) {
	groups, combinations = map[int][]int{}, 1
	for j, r := range s.levels {
		if parents>>j&1 == 1 && r == 0 {
			numbers = append(numbers, j)
		} else if parents>>j&1 == 1 {
			combinations *= float64(r)
		}
	}
	for i := range s.cells[0] {
		key := s.key(parents, func(j int) int { return int(s.cells[j][i]) })
		groups[key] = append(groups[key], i)
	}
	return groups, combinations, numbers
}

func (s sample) key(parents uint, level func(column int) int) (key int) {
	for j, r := range s.levels {
		if parents>>j&1 == 1 && r > 0 {
			key = key*r + level(j)
		}
	}
	return key
}

func (s sample) standardised(column, row int) float64 {
	mean, sd := stat.MeanStdDev(s.cells[column], nil)
	return (s.cells[column][row] - mean) / sd
}

// family predicts each row from those before it: by Pólya's urn, or by a conjugate regression.
func (s sample) family(child int, parents uint, score graph.Score) (log float64) {
	groups, combinations, numbers := s.groups(parents)
	r := float64(s.levels[child])
	if r > 0 && (numbers != nil || len(groups) > max(16, len(s.cells[0])/2)) {
		return math.Inf(-1)
	}
	for _, rows := range groups {
		if r == 0 {
			ofGroup, _, _ := s.regress(child, numbers, rows)
			log += ofGroup - float64(len(rows))*math.Log(stat.StdDev(s.cells[child], nil))
			continue
		}
		prior, counts := 1/(r*combinations), make([]float64, s.levels[child])
		if score == graph.Jeffreys {
			prior = 0.5
		}
		for seen, row := range rows {
			level := int(s.cells[child][row])
			log += math.Log((counts[level] + prior) / (float64(seen) + r*prior))
			counts[level]++
		}
	}
	return log
}

// regress has what BGe implies for a line: an intercept ~ N(0, σ²), slopes ~ N(0, 10σ²),
// and σ² ~ InvGamma((3 + k)/2, 1/20). It returns the posterior means too.
func (s sample) regress(child int, parents, rows []int) (log float64, line []float64, variance float64) {
	k := len(parents)
	spread, mean, df, squares := mat.NewDense(k+1, k+1, nil), mat.NewVecDense(k+1, nil), float64(3+k), 0.1
	for i := range k + 1 {
		spread.Set(i, i, 10)
	}
	spread.Set(k, k, 1)
	for _, row := range rows {
		x := mat.NewVecDense(k+1, nil)
		for i, parent := range parents {
			x.SetVec(i, s.standardised(parent, row))
		}
		x.SetVec(k, 1)
		var gain mat.VecDense
		gain.MulVec(spread, x)
		miss, scale := s.standardised(child, row)-mat.Dot(mean, x), 1+mat.Dot(x, &gain)
		upper, _ := math.Lgamma((df + 1) / 2)
		lower, _ := math.Lgamma(df / 2)
		log += upper - lower - math.Log(math.Pi*squares*scale)/2 - (df+1)/2*math.Log1p(miss*miss/(squares*scale))
		mean.AddScaledVec(mean, miss/scale, &gain)
		spread.RankOne(spread, -1/scale, &gain, &gain)
		df, squares = df+1, squares+miss*miss/scale
	}
	return log, mean.RawVector().Data, squares / (df - 2)
}

// families scores every set of parents of every column.
func (s sample) families(score graph.Score) [][]float64 {
	all := make([][]float64, len(s.levels))
	for child := range all {
		all[child] = make([]float64, 1<<len(all))
		for parents := range uint(1) << len(all) {
			if parents>>child&1 == 0 {
				all[child][parents] = s.family(child, parents, score)
			}
		}
	}
	return all
}

// A five is a graph on five nodes, as each one's set of parents.
type five [5]uint

func (g five) has(from, to int) bool { return g[to]>>from&1 == 1 }

func (g five) arrows() []graph.Arrow {
	arrows := []graph.Arrow{}
	for i := range 25 {
		if g.has(i/5, i%5) {
			arrows = append(arrows, graph.Arrow{From: name(i / 5), To: name(i % 5)})
		}
	}
	return arrows
}

func fiveOf(arrows []graph.Arrow) (g five) {
	for _, arrow := range arrows {
		g[index(arrow.To)] |= 1 << index(arrow.From)
	}
	return g
}

// allFives returns the 29,281 that have no cycle.
func allFives() (all []five) {
	for code := range 59049 {
		var g five
		for a := range 5 {
			for b := range a {
				g[a] |= uint(code%3&1) << b
				g[b] |= uint(code%3>>1) << a
				code /= 3
			}
		}
		var placed uint
		for i := range 25 {
			if g[i%5]&^placed == 0 {
				placed |= 1 << (i % 5)
			}
		}
		if bits.OnesCount(placed) == 5 {
			all = append(all, g)
		}
	}
	return all
}

// class is the same for equivalent graphs: it has their edges and their unshielded colliders.
func (g five) class() (key [125]bool) {
	joined := func(a, b int) bool { return g.has(a, b) || g.has(b, a) }
	for i := range key {
		a, b, c := i/25, i/5%5, i%5
		key[i] = a == b && joined(a, c) || a != b && !joined(a, b) && g.has(a, c) && g.has(b, c)
	}
	return key
}
