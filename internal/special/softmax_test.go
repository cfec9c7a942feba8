package special

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestSoftmaxAgreesWithLogSumExp(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, shape := range [][2]int{{1, 3}, {2, 0}, {3, 1}, {5, 2*softmaxRows + 7}} {
		logs, p := make([][]float64, shape[0]), make([][]float64, shape[0])
		for c := range logs {
			for i := range shape[1] {
				logs[c] = append(logs[c], 1e3*float64(i%5-2)+random.NormFloat64()*math.Pow(10, float64(i%4)))
			}
			p[c] = slices.Clone(logs[c])
		}
		logSum := make([]float64, shape[1])
		Softmax(p, logSum)
		for i, got := range logSum {
			var row []float64
			for _, class := range logs {
				row = append(row, class[i])
			}
			want := LogSumExp(row)
			if !(math.Abs(got-want) < 1e-12) {
				t.Fatalf("%v, row %d: log sum %v, want %v", shape, i, got, want)
			}
			for c, log := range row {
				if want := math.Exp(log - want); !(math.Abs(p[c][i]-want) <= 1e-12*want+1e-300) {
					t.Fatalf("%v, row %d: probability %v, want %v", shape, i, p[c][i], want)
				}
			}
		}
	}
}

func TestSoftmaxOfImpossibleClasses(t *testing.T) {
	never := math.Inf(-1)
	p, logSum := [][]float64{{never, never}, {3, never}}, make([]float64, 2)
	Softmax(p, logSum)
	if got, want := slices.Concat(p[0], p[1], logSum), []float64{0, 0.5, 1, 0.5, 3, never}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
