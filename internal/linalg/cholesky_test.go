package linalg

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam/internal/parallel"
)

func TestCholeskyAgreesWithGonum(t *testing.T) {
	var c Cholesky // reused, as its memory may be
	for _, d := range []int{1, 2, 7, 8, 9, 30, 31, 32, 33, 65, 100, 257, 5} {
		m := random(d, 3*d).Gram()
		var want mat.Cholesky
		if !want.Factorize(mat.NewSymDense(d, slices.Clone(m.Data))) || !c.Factor(m) {
			t.Fatalf("%d rows: not factored", d)
		}
		var lower, inverseLower mat.TriDense
		var inverse mat.SymDense
		var solved mat.VecDense
		b := random(1, d).Data
		want.LTo(&lower)
		if inverseLower.InverseTri(&lower) != nil || want.InverseTo(&inverse) != nil || want.SolveVecTo(&solved, mat.NewVecDense(d, b)) != nil {
			t.Fatal("no reference")
		}
		c.Solve(b)
		for name, right := range map[string]bool{
			"LogDet":       math.Abs(c.LogDet()-want.LogDet()) < 1e-10,
			"Lower":        mat.EqualApprox(dense(c.Lower()), &lower, 1e-12),
			"InverseLower": mat.EqualApprox(dense(c.InverseLower()), &inverseLower, 1e-12),
			"Inverse":      mat.EqualApprox(dense(c.Inverse()), &inverse, 1e-12),
			"Solve":        mat.EqualApprox(mat.NewVecDense(d, b), &solved, 1e-12),
		} {
			if !right {
				t.Errorf("%d rows: %s is wrong", d, name)
			}
		}
	}
}

func TestCholeskyRefusesWhatIsNotPositiveDefinite(t *testing.T) {
	for _, d := range []int{1, 9, 150} {
		for _, bad := range []float64{0, -1, math.NaN(), math.Inf(1)} {
			m := random(d, 2*d).Gram()
			m.Row(d / 2)[d/2] = bad
			if _, ok := m.Cholesky(); ok {
				t.Errorf("%d rows: factored with %v on the diagonal", d, bad)
			}
		}
	}
}

func TestProductsAgreeWithGonum(t *testing.T) {
	for _, shape := range [][3]int{{1, 1, 1}, {3, 5, 2}, {8, 8, 8}, {1, 300, 70}, {70, 300, 1}, {5, 2000, 9}, {13, 7, 1001}, {101, 259, 67}, {270, 33, 530}} {
		a, b, start := random(shape[0], shape[1]), random(shape[1], shape[2]), random(shape[0], shape[2])
		var want mat.Dense
		want.Mul(dense(a), dense(b))
		want.Scale(-0.5, &want)
		want.Add(&want, dense(start))
		for name, add := range map[string]func(Matrix){
			"AB":  func(m Matrix) { m.AddAB(-0.5, a, b) },
			"AtB": func(m Matrix) { m.AddAtB(-0.5, a.Transposed(), b) },
			"ABt": func(m Matrix) { m.AddABt(-0.5, a, b.Transposed()) },
		} {
			got := start.Clone()
			if add(got); !mat.EqualApprox(dense(got), &want, 1e-11) {
				t.Errorf("%s of %v is wrong", name, shape)
			}
		}
	}
}

func tilesOf(m Matrix) func(int, Matrix, int, int) {
	return func(_ int, tile Matrix, row, column int) {
		for i := range tile.Rows {
			copy(tile.Row(i), m.Row(row + i)[column:])
		}
	}
}

func TestThreadsChangeNoBit(t *testing.T) {
	m := random(5*Tile+7, 600).Gram()
	want, _ := m.Cholesky()
	square := m.Times(m)
	for _, threads := range []int{1, 2, 5} {
		ctx := parallel.WithThreads(t.Context(), threads)
		var c Cholesky
		if ok, err := c.FactorTiles(ctx, m.Rows, tilesOf(m)); !ok || err != nil || !slices.Equal(c.Lower().Data, want.Lower().Data) {
			t.Errorf("the factor differs on %d threads", threads)
		}
		if got, err := m.TimesInParallel(ctx, m); err != nil || !slices.Equal(got.Data, square.Data) {
			t.Errorf("the product differs on %d threads", threads)
		}
	}
}

func TestFactorTilesStopsAtAFailureAndWhenCancelled(t *testing.T) {
	m := random(6*Tile, 600).Gram()
	ctx, cancel := context.WithCancel(parallel.WithThreads(t.Context(), 4))
	defer cancel()
	m.Row(200)[200] = -1
	var c Cholesky
	if ok, err := c.FactorTiles(ctx, m.Rows, tilesOf(m)); ok || err != nil {
		t.Errorf("an indefinite matrix gave %v, %v", ok, err)
	}
	if ok, err := c.FactorTiles(ctx, m.Rows, func(int, Matrix, int, int) { cancel() }); ok || err == nil {
		t.Errorf("cancelling gave %v, %v", ok, err)
	}
}

func TestSolvingColumnsUndoesTheProduct(t *testing.T) {
	for _, shape := range [][2]int{{1, 1}, {13, 40}, {Tile, 3}, {2*Tile + 1, 101}} {
		m, want := random(shape[0], 3*shape[0]).Gram(), random(shape[0], shape[1])
		c, _ := m.Cholesky()
		got := m.Times(want)
		c.SolveLowerColumns(got)
		if c.SolveUpperColumns(got); !mat.EqualApprox(dense(got), dense(want), 1e-11) {
			t.Errorf("%v is wrong", shape)
		}
	}
}

func BenchmarkDense(b *testing.B) {
	for _, n := range []int{4, 30, 300, 2000} {
		m, product := random(n, 2*n).Gram(), New(n, n)
		c, _ := m.Cholesky()
		run := func(name string, cubes float64, work func()) {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for b.Loop() {
					work()
				}
				b.ReportMetric(cubes*float64(n*n*n)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
			})
		}
		run("product", 2, func() { product.AddAB(1, m, m) })
		run("factor", 1.0/3, func() { c.Factor(m) })
		run("inverse", 2.0/3, func() { c.Inverse() })
	}
}
