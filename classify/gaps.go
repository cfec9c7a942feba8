package classify

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A joint model takes a row's missing numbers to be normal given its others.

// mostCorrelated is the most numbers whose covariance is used for that.
const mostCorrelated = 128

// learnGaps sets the precision of the numbers by EM, shrunk as a linear model's is.
func (e *encoder) learnGaps(rows examples) {
	const mostRows, steps = 5000, 8
	d := len(e.Numbers)
	if d < 2 || d > mostCorrelated {
		return
	}
	rows = rows.evenly(mostRows)
	numbers := &encoder{Numbers: e.Numbers, owners: e.owners[:d]}
	x := numbers.encode(rows.columns, len(rows.classes))
	for range steps {
		filled, scatter, gappy := x.Clone(), linalg.New(d, d), false
		e.eachGap(x, func(row int, g *gap) {
			g.fill(filled, row)
			gappy = true
			covariance := g.precision.Inverse()
			for a, i := range g.missing {
				if !g.correlated {
					scatter.Row(i)[i]++
					continue
				}
				for b, j := range g.missing {
					scatter.Row(i)[j] += covariance.At(a, b)
				}
			}
		})
		scatter.AddABt(1, filled, filled)
		covariance, _ := shrunk(scatter, float64(x.Columns-1))
		if factor, ok := covariance.Cholesky(); ok {
			e.Precision = factor.Inverse()
		}
		if !gappy {
			return
		}
	}
}

// A gap is the distribution of a row's missing numbers.
type gap struct {
	missing []int
	// row has the columns of the model, with the means of the missing ones.
	row []float64
	// Unless they are correlated, each missing number is standard normal.
	correlated bool
	precision  linalg.Cholesky
	shift      []float64
}

// condition reads g.row, and reports whether it has gaps. The mean is −P_mm⁻¹·P_mo·x_o.
func (g *gap) condition(e *encoder) bool {
	before := slices.Clone(g.missing)
	g.missing = g.missing[:0]
	for j, value := range g.row[:len(e.Numbers)] {
		if math.IsNaN(value) {
			g.missing, g.row[j] = append(g.missing, j), 0
		}
	}
	if len(g.missing) == 0 || e.Precision.Rows == 0 {
		return len(g.missing) > 0
	}
	if !slices.Equal(before, g.missing) {
		g.correlated = g.precision.Factor(e.Precision.Square(g.missing))
	}
	if g.shift = g.shift[:0]; g.correlated {
		for _, j := range g.missing {
			g.shift = append(g.shift, -simd.Dot(e.Precision.Row(j), g.row))
		}
		g.precision.Solve(g.shift)
		for a, j := range g.missing {
			g.row[j] = g.shift[a]
		}
	}
	return true
}

// eachGap visits the rows that lack a number.
func (e *encoder) eachGap(x linalg.Matrix, visit func(row int, g *gap)) {
	numbers := x.Slice(0, len(e.Numbers))
	if !math.IsNaN(simd.Sum(numbers.Data)) {
		return
	}
	sums := make([]float64, x.Columns)
	for j := range numbers.Rows {
		simd.Add(sums, sums, numbers.Row(j))
	}
	g := &gap{row: make([]float64, x.Rows)}
	for row, sum := range sums {
		if math.IsNaN(sum) {
			for j := range g.row {
				g.row[j] = x.At(j, row)
			}
			g.condition(e)
			visit(row, g)
		}
	}
}

// fill gives the missing numbers their means.
func (g *gap) fill(x linalg.Matrix, row int) {
	for _, j := range g.missing {
		x.Row(j)[row] = g.row[j]
	}
}

// filled is x itself, with every gap at its mean.
func (e *encoder) filled(x linalg.Matrix) linalg.Matrix {
	e.eachGap(x, func(row int, g *gap) { g.fill(x, row) })
	return x
}

// draws is how many versions of a row with gaps are averaged.
const draws = 32

// standardDraws is a Latin hypercube of standard normal values, in pairs of opposite sign.
var standardDraws = sync.OnceValue(func() [][draws]float64 {
	cube := make([][draws]float64, mostCorrelated)
	var half [draws / 2]float64
	for i := range half {
		half[i] = special.TQuantile((float64(i)+0.5)/draws, math.Inf(1))
	}
	simd.Scale(half[:], half[:], math.Sqrt(draws/2/simd.Dot(half[:], half[:])))
	random := rand.New(rand.NewPCG(1, 1))
	for j := range cube {
		for i, at := range random.Perm(len(half)) {
			z := half[at] * float64(1-2*random.IntN(2))
			cube[j][2*i], cube[j][2*i+1] = z, -z
		}
	}
	return cube
})

// average returns the log of each class's mean probability over draws of the missing numbers.
func (g *gap) average(scores []float64, b boundary, s *scratch) {
	cube, m := standardDraws(), len(g.missing)
	s.drawn = grown(s.drawn, (len(g.row)+len(scores)+m+1)*draws)
	x := linalg.Matrix{Rows: len(g.row), Columns: draws, Data: s.drawn[:len(g.row)*draws]}
	noise := linalg.Matrix{Rows: m, Columns: draws, Data: s.drawn[len(x.Data):][:m*draws]}
	p := linalg.Matrix{Rows: len(scores), Columns: draws, Data: s.drawn[len(x.Data)+len(noise.Data):][:len(scores)*draws]}
	for a := range m {
		copy(noise.Row(a), cube[a%len(cube)][:])
	}
	if g.correlated {
		g.precision.SolveUpperColumns(noise)
	}
	for j, value := range g.row {
		fill(x.Row(j), value)
	}
	for a, j := range g.missing {
		simd.Add(x.Row(j), x.Row(j), noise.Row(a))
	}
	rows := rowsOf(p)
	b.score(rows, x)
	special.Softmax(rows, s.drawn[len(x.Data)+len(noise.Data)+len(p.Data):][:draws])
	for class, row := range rows {
		scores[class] = math.Log(simd.Sum(row)/draws + 1e-300)
	}
}
