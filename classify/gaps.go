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

// A row's missing numbers are taken to be normal given its others, whatever the class. Only
// a fitted quadratic model knows better.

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
		filled, unseen, gappy := x.Clone(), make([]float64, linalg.PackedSize(d)), false
		e.eachGap(x, func(row int, g *gap) {
			g.fill(filled, row)
			g.addCovariance(unseen)
			gappy = true
		})
		scatter := linalg.Unpack(unseen, d)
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
	// before is what the previous row was missing, whose factor serves again if that is the same.
	missing, before []int
	// row has the columns of the model, with the means of the missing ones.
	row []float64
	// Unless they are correlated, each missing number is standard normal.
	correlated bool
	precision  linalg.Cholesky
	shift      []float64
}

// condition reads g.row, and reports whether it has gaps. The mean is −P_mm⁻¹·P_mo·x_o.
func (g *gap) condition(e *encoder) bool {
	g.before, g.missing = g.missing, g.before[:0]
	for j, value := range g.row[:len(e.Numbers)] {
		if math.IsNaN(value) {
			g.missing, g.row[j] = append(g.missing, j), 0
		}
	}
	if len(g.missing) == 0 || e.Precision.Rows == 0 {
		return len(g.missing) > 0
	}
	if !slices.Equal(g.before, g.missing) {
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
	if !e.hasGaps(x) {
		return
	}
	sums := make([]float64, x.Columns)
	for j := range e.Numbers {
		simd.Add(sums, sums, x.Row(j))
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

// addCovariance adds to a packed triangle the spread that filling the gaps leaves out.
func (g *gap) addCovariance(packed []float64) {
	if !g.correlated {
		for _, i := range g.missing {
			packed[linalg.PackedIndex(i, i)]++
		}
		return
	}
	covariance := g.precision.Inverse()
	for a, i := range g.missing {
		for b, j := range g.missing[:a+1] {
			packed[linalg.PackedIndex(i, j)] += covariance.At(a, b)
		}
	}
}

// hasGaps reports whether some row lacks a number.
func (e *encoder) hasGaps(x linalg.Matrix) bool {
	return math.IsNaN(simd.Sum(x.Slice(0, len(e.Numbers)).Data))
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

// scoreGap gives each class the log of its mean probability over draws of the missing numbers.
func (p *planes) scoreGap(scores []float64, g *gap, s *scratch) {
	cube, m := standardDraws(), len(g.missing)
	s.drawn = grown(s.drawn, (m+len(scores)+1)*draws)
	memory := linalg.Matrix{Rows: m + len(scores) + 1, Columns: draws, Data: s.drawn}
	noise, logits := memory.Slice(0, m), rowsOf(memory.Slice(m, m+len(scores)))
	for a := range m {
		copy(noise.Row(a), cube[a%len(cube)][:])
	}
	if g.correlated {
		g.precision.SolveUpperColumns(noise)
	}
	p.scorePoint(scores, g.row, s)
	for class, row := range logits {
		fill(row, scores[class])
		for a, j := range g.missing {
			simd.AddScaled(row, row, noise.Row(a), p.At(class, j))
		}
	}
	special.Softmax(logits, memory.Row(memory.Rows-1))
	for class, row := range logits {
		scores[class] = math.Log(simd.Sum(row)/draws + 1e-300)
	}
}
