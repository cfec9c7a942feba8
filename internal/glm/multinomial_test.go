package glm

import (
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/special"
)

// simulate draws classes from a multinomial logit whose slopes have this sd.
func simulate(rows, width, classes int, sd float64) (b Block, columns []int) {
	random := rand.New(rand.NewPCG(uint64(rows), 1))
	normals := func(m linalg.Matrix, sd float64) linalg.Matrix {
		for i := range m.Data {
			m.Data[i] = sd * random.NormFloat64()
		}
		return m
	}
	b = Block{X: normals(linalg.New(width, rows), 1), Y: make([]float64, rows)}
	eta := normals(linalg.New(classes, width), sd).Times(b.X).Transposed()
	for i := range rows {
		for c := range classes {
			eta.Row(i)[c] -= math.Log(random.ExpFloat64())
		}
		b.Y[i] = float64(slices.Index(eta.Row(i), slices.Max(eta.Row(i))))
	}
	for j := range width {
		columns = append(columns, j)
	}
	return b, columns
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func within(a, b []float64, tolerance float64) bool {
	return slices.EqualFunc(a, b, func(x, y float64) bool { return math.Abs(x-y) <= tolerance })
}

// byDefinition returns the squared Newton step and Laplace's evidence at a fit, one row and one element at a time.
func byDefinition(b Block, fit *MultinomialFit) (decrement, logEvidence float64) {
	k, width := fit.Coefficients.Rows, fit.Coefficients.Columns
	gradient, hessian := make([]float64, k*width), mat.NewDense(k*width, k*width, nil)
	rows := b.X.Transposed()
	for i, y := range b.Y {
		x, eta := append(slices.Clone(rows.Row(i)), 1), make([]float64, k)
		for at, beta := range fit.Coefficients.Data {
			eta[at/width] += beta * x[at%width]
		}
		logSum := special.LogSumExp(eta)
		logEvidence += eta[int(y)] - logSum
		for r := range gradient {
			p := math.Exp(eta[r/width] - logSum)
			if gradient[r] -= p * x[r%width]; r/width == int(y) {
				gradient[r] += x[r%width]
			}
			for c := range k {
				w := -p * math.Exp(eta[c]-logSum)
				if c == r/width {
					w += p
				}
				for j, v := range x {
					hessian.RawRowView(r)[c*width+j] += w * x[r%width] * v
				}
			}
		}
	}
	for r, beta := range fit.Coefficients.Data {
		precision := fit.Precision
		if r%width == width-1 {
			precision = 1e-4
		}
		logEvidence += (math.Log(precision) - precision*beta*beta) / 2
		gradient[r] -= precision * beta
		hessian.RawRowView(r)[r] += precision
	}
	var lu mat.LU
	var step mat.VecDense
	lu.Factorize(hessian)
	g := mat.NewVecDense(len(gradient), gradient)
	must(0, lu.SolveVecTo(&step, false, g))
	logDet, _ := lu.LogDet()
	return mat.Dot(&step, g), logEvidence - logDet/2
}

func TestMultinomialMatchesItsDefinition(t *testing.T) {
	for name, c := range map[string]struct {
		rows, width, classes int
		sd, tolerance        float64
	}{
		"two classes":    {300, 4, 2, 1, 1e-3},
		"several blocks": {5000, 3, 4, 1, 1e-3},
		"separated":      {60, 3, 3, 1e3, 1e-3},
		"wide":           {20, 50, 3, 1, 1e-3},
		"no columns":     {50, 0, 3, 1, 1e-3},
		"one class":      {50, 2, 1, 1, 1e-3},
		"empty classes":  {4, 2, 9, 1, 1e-2},
		"class by class": {150, 60, 20, 0.3, 15},
	} {
		b, columns := simulate(c.rows, c.width, c.classes, c.sd)
		fit := must(NewMultinomial([]Block{b}, columns, c.classes, 2).Tune(t.Context(), nil))
		if decrement, want := byDefinition(b, fit); !(decrement < 1e-6 && math.Abs(fit.LogEvidence-want) < c.tolerance) {
			t.Errorf("%s: squared step %v, evidence %v, want %v", name, decrement, fit.LogEvidence, want)
		}
	}
}

func TestTuneFindsTheScaleOfTheSlopes(t *testing.T) {
	for _, sd := range []float64{0.1, 0.5, 2} {
		b, columns := simulate(4000, 20, 6, sd)
		fit := must(NewMultinomial([]Block{b}, columns, 6, 1).Tune(t.Context(), nil))
		if got := 1 / math.Sqrt(fit.Precision); math.Abs(math.Log(got/sd)) > 0.25 {
			t.Errorf("sd %v, want about %v", got, sd)
		}
	}
}

func TestWeightsAndSharesAreRepeatedRows(t *testing.T) {
	b, columns := simulate(2500, 3, 3, 1)
	other := b
	other.Y = slices.Clone(b.Y)
	slices.Reverse(other.Y)
	want := must(NewMultinomial([]Block{b, b, other}, columns, 3, 1).Laplace(t.Context(), 2, nil))

	doubled := b
	doubled.Weights = slices.Repeat([]float64{2}, b.Len())
	soft := Block{X: b.X, Weights: slices.Repeat([]float64{3}, b.Len())}
	for range 3 {
		soft.Shares = append(soft.Shares, make([]float64, b.Len()))
	}
	for i := range b.Y {
		soft.Shares[int(b.Y[i])][i] += 2.0 / 3
		soft.Shares[int(other.Y[i])][i] += 1.0 / 3
	}
	for name, blocks := range map[string][]Block{"weights": {doubled, other}, "shares": {soft}} {
		got := must(NewMultinomial(blocks, columns, 3, 1).Laplace(t.Context(), 2, nil))
		if !within(got.Coefficients.Data, want.Coefficients.Data, 1e-5) || math.Abs(got.LogEvidence-want.LogEvidence) > 1e-5 {
			t.Errorf("%s: got %+v, want %+v", name, got, want)
		}
	}
}

func TestWeightedLogitIsTheMultinomialOfTwoClasses(t *testing.T) {
	b, columns := simulate(3000, 2, 2, 1)
	for i := range b.Y {
		b.Weights = append(b.Weights, float64(i%4)/2)
	}
	data := &Data{Link: Logit, Blocks: b.Split(), Weight: 1}
	precision := linalg.Matrix{Rows: 2, Columns: 2, Data: []float64{5, 0, 0, 5}}
	mode := must(data.NewSolver(1).Normal(t.Context(), columns, precision, 0, make([]float64, 3)))
	fit := must(NewMultinomial([]Block{b}, columns, 2, 1).Fit(t.Context(), 10, nil))
	for j, want := range mode.Beta {
		if got := 2 * fit.Coefficients.At(1, j); math.Abs(got-want) > 1e-5 || math.Abs(fit.LogLikelihood-mode.LogLikelihood) > 1e-3 {
			t.Errorf("got %+v, want %+v", fit, mode)
		}
	}
	null := must(data.NewSolver(1).Normal(t.Context(), nil, linalg.Matrix{}, 0, []float64{0}))
	if got := data.NullIntercept(); math.Abs(got-null.Beta[0]) > 1e-9 {
		t.Errorf("null intercept %v, want %v", got, null.Beta[0])
	}
}

func TestThreadsAndStartsDoNotMatter(t *testing.T) {
	for _, shape := range [][3]int{{9000, 5, 4}, {30, 80, 3}} {
		b, columns := simulate(shape[0], shape[1], shape[2], 1)
		fit := func(threads int, start *MultinomialFit) *MultinomialFit {
			return must(NewMultinomial([]Block{b}, columns, shape[2], threads).Fit(t.Context(), 1, start))
		}
		want := fit(1, nil)
		if !slices.Equal(fit(3, nil).Coefficients.Data, want.Coefficients.Data) {
			t.Errorf("%v: threads change the fit", shape)
		}
		other, _ := simulate(shape[0]/2, shape[1], shape[2], 5)
		start := must(NewMultinomial([]Block{other}, columns, shape[2], 1).Tune(t.Context(), nil))
		if !within(fit(1, start).Coefficients.Data, want.Coefficients.Data, 1e-3) {
			t.Errorf("%v: the start changes the fit", shape)
		}
		logits, logSum := make([][]float64, shape[2]), make([]float64, b.Len())
		for c := range logits {
			logits[c] = make([]float64, b.Len())
		}
		want.Logits(logits, Block{X: b.X}, columns)
		special.Softmax(logits, logSum)
		var log float64
		for i, y := range b.Y {
			log += math.Log(logits[int(y)][i])
		}
		if math.Abs(log-want.LogLikelihood) > 1e-4 {
			t.Errorf("%v: the logits give %v, want %v", shape, log, want.LogLikelihood)
		}
	}
}

func TestMultinomialWithoutRowsOrTime(t *testing.T) {
	if fit := must(NewMultinomial(nil, []int{0, 1}, 3, 1).Tune(t.Context(), nil)); !within(fit.Coefficients.Data, make([]float64, 9), 0) {
		t.Errorf("no rows give %+v", fit)
	}
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	b, columns := simulate(100, 2, 3, 1)
	if _, err := NewMultinomial([]Block{b}, columns, 3, 1).Tune(ctx, nil); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkTune(b *testing.B) {
	for _, shape := range [][3]int{{20000, 16, 26}, {1800, 64, 10}, {100000, 20, 4}, {60, 2000, 2}, {5000, 300, 10}, {10000, 20, 200}} {
		block, columns := simulate(shape[0], shape[1], shape[2], 6/math.Sqrt(float64(shape[1])))
		b.Run(fmt.Sprint(shape), func(b *testing.B) {
			for b.Loop() {
				must(NewMultinomial([]Block{block}, columns, shape[2], 1).Tune(b.Context(), nil))
			}
		})
	}
}
