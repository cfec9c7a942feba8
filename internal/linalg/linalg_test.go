package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
)

func random(rows, columns int) Matrix {
	rng := rand.New(rand.NewPCG(uint64(rows), uint64(columns)))
	m := New(rows, columns)
	for i := range m.Data {
		m.Data[i] = rng.NormFloat64()
	}
	return m
}

func dense(m Matrix) *mat.Dense { return mat.NewDense(m.Rows, m.Columns, slices.Clone(m.Data)) }

func TestSweepGivesInverseCoefficientsAndResidual(t *testing.T) {
	for _, shape := range [][2]int{{1, 2}, {3, 7}, {32, 33}, {70, 75}, {320, 331}} {
		k, d := shape[0], shape[1]
		m := random(d, 3*d).Gram()
		g := dense(m)
		var inverse, solved, explained, residual mat.Dense
		if err := inverse.Inverse(g.Slice(0, k, 0, k)); err != nil {
			t.Fatal(err)
		}
		solved.Mul(&inverse, g.Slice(0, k, k, d))
		explained.Mul(g.Slice(k, d, 0, k), &solved)
		residual.Sub(g.Slice(k, d, k, d), &explained)
		inverse.Scale(-1, &inverse)

		aliased := append(m.Sweep(k/3, k, Aliased), m.Sweep(0, k/3, Aliased)...)
		got := dense(m)
		if aliased != nil || !mat.EqualApprox(got, got.T(), 1e-11) || !mat.EqualApprox(got.Slice(0, k, 0, k), &inverse, 1e-11) ||
			!mat.EqualApprox(got.Slice(0, k, k, d), &solved, 1e-11) || !mat.EqualApprox(got.Slice(k, d, k, d), &residual, 1e-11) {
			t.Errorf("%d of %d pivots: wrong, with %v aliased", k, d, aliased)
		}
	}
}

func TestSweepSkipsAliasedPivots(t *testing.T) {
	for _, d := range []int{5, 230} {
		x, others := random(d, 4*d), []int{0, 1}
		for i := range x.Columns {
			x.Row(2)[i] = x.At(0, i) - 2*x.At(1, i)
		}
		for i := 3; i < d; i++ {
			others = append(others, i)
		}
		with, without := x.Gram(), x.Gram().Square(others)
		without.Sweep(0, d-2, Aliased)
		if aliased := with.Sweep(0, d-1, Aliased); !slices.Equal(aliased, []int{2}) || !mat.EqualApprox(dense(with.Square(others)), dense(without), 1e-12) {
			t.Errorf("%d columns: wrong, with %v aliased", d, aliased)
		}
	}
}

func TestTriangulateKeepsOnlyTheGramMatrix(t *testing.T) {
	m := random(6, 11)
	before := m.Transposed().Gram()
	m.Triangulate()
	if !mat.EqualApprox(dense(m.Transposed().Times(m)), dense(before), 1e-12) {
		t.Error("mᵀm changed")
	}
	for i := range m.Rows {
		if slices.ContainsFunc(m.Row(i)[:i], func(v float64) bool { return math.Abs(v) > 1e-14 }) {
			t.Errorf("row %d is %v", i, m.Row(i))
		}
	}
}

func TestResolvent(t *testing.T) {
	for _, shape := range [][2]int{{1, 9}, {2, 9}, {9, 4}, {150, 400}} {
		d := shape[0]
		bordered := random(d+1, shape[1]).Gram()
		g := dense(bordered)
		resolvent := NewResolvent(bordered)
		for _, lambda := range []float64{1e-3, 1, 1e4} {
			shifted := mat.DenseCopyOf(g.Slice(0, d, 0, d))
			for i := range d {
				shifted.Set(i, i, shifted.At(i, i)+lambda)
			}
			b := mat.NewVecDense(d, g.RawRowView(d)[:d])
			var solved mat.VecDense
			if err := solved.SolveVec(shifted, b); err != nil {
				t.Fatal(err)
			}
			wantLogDet, _ := mat.LogDet(shifted)
			wantLogDet -= float64(d) * math.Log(lambda)
			logDet, quadratic := resolvent.At(lambda)
			if math.Abs(logDet-wantLogDet) > 1e-9 || math.Abs(quadratic-mat.Dot(b, &solved)) > 1e-9 {
				t.Errorf("%v at %g: got %v and %v, want %v and %v", shape, lambda, logDet, quadratic, wantLogDet, mat.Dot(b, &solved))
			}
		}
	}
}

func TestInversesAndDeterminantsAgreeWithGonum(t *testing.T) {
	for _, d := range []int{1, 7, 210} {
		m := random(d, 3*d).Gram()
		var want mat.Dense
		if err := want.Inverse(dense(m)); err != nil {
			t.Fatal(err)
		}
		wantLog, _ := mat.LogDet(dense(m))
		root, byRoot, rooted := m.Clone().InverseRoot()
		bySweep, swept := m.SweepAll(d)
		if !rooted || !swept || math.Abs(byRoot-wantLog)+math.Abs(bySweep-wantLog) > 1e-9 ||
			!mat.EqualApprox(dense(root.Transposed().Gram()), &want, 1e-11) || !mat.EqualApprox(dense(m.Inverse(d)), &want, 1e-11) {
			t.Errorf("%d columns: log determinants %v and %v, want %v", d, byRoot, bySweep, wantLog)
		}
	}
}

func TestExtendBuildsAnOrthonormalBasis(t *testing.T) {
	rows, basis := random(9, 3).Times(random(3, 6)), Matrix{Columns: 6}
	for i := range rows.Rows {
		basis.Extend(rows.Row(i))
	}
	if basis.Rows != 3 || !mat.EqualApprox(dense(basis.Gram()), mat.NewDiagDense(3, []float64{1, 1, 1}), 1e-14) {
		t.Error(basis)
	}
}
