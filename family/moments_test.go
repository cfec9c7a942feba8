package family

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// randomBlocks returns numbers, narrow and wide indicators, and the same as a dense matrix.
func randomBlocks(random *rand.Rand, rows int) ([]Block, *mat.Dense) {
	var blocks []Block
	var columns [][]float64
	for _, width := range []int{0, 3, 0, 20, 17, 0} {
		b := Block{Width: width}
		for range rows {
			if width != 3 && width != 20 {
				b.Values = append(b.Values, 5+random.NormFloat64())
			}
			if width > 0 {
				b.Codes = append(b.Codes, random.Int32N(int32(width)))
			}
		}
		for column := range b.width() {
			dense := make([]float64, rows)
			for row := range dense {
				if width == 0 || b.Codes[row] == int32(column) {
					dense[row] = b.value(row)
				}
			}
			columns = append(columns, dense)
		}
		blocks = append(blocks, b)
	}
	return blocks, mat.DenseCopyOf(mat.NewDense(len(columns), rows, slices.Concat(columns...)).T())
}

func checkMoments(t *testing.T, route string, m *Moments, x *mat.Dense, weights []float64) {
	t.Helper()
	rows, d := x.Dims()
	if weights == nil {
		weights = slices.Repeat([]float64{1}, rows)
	}
	want := make([]float64, d*d)
	for i := range d {
		a := mat.Col(nil, i, x)
		mean := stat.Mean(a, weights)
		if math.Abs(m.Mean(i)-mean) > 1e-12 {
			t.Fatalf("%s, %d rows: mean %d is %v, want %v", route, rows, i, m.Mean(i), mean)
		}
		for j := range d {
			for row, w := range weights { // one centred factor suffices
				want[i*d+j] += w * (a[row] - mean) * x.At(row, j)
			}
		}
		if math.Abs(m.Squares()[i]-want[i*d+i]) > 1e-9 {
			t.Fatalf("%s, %d rows: squares %d is %v, want %v", route, rows, i, m.Squares()[i], want[i*d+i])
		}
	}
	if math.Abs(m.Count()-floats.Sum(weights)) > 1e-9 || !floats.EqualApprox(m.Scatter(), want, 1e-9) {
		t.Fatalf("%s, %d rows: the count or the scatter is wrong", route, rows)
	}
}

func TestEveryRouteGivesTheMomentsOfTheDefinition(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, rows := range []int{1, 2, 9, 21, 22, 23, 60, 601} {
		blocks, x := randomBlocks(random, rows)
		checkMoments(t, "blocks", MomentsOf(rows, blocks...), x, nil)

		var whole, first, second, decayed Moments
		weights := make([]float64, rows)
		for row := range rows {
			whole.Add(x.RawRowView(row)...)
			map[bool]*Moments{true: &first, false: &second}[row%3 == 0].Add(x.RawRowView(row)...)
			decayed.Decay(0.99)
			decayed.Add(x.RawRowView(row)...)
			weights[row] = math.Pow(0.99, float64(rows-1-row))
		}
		checkMoments(t, "row by row", &whole, x, nil)
		checkMoments(t, "decayed", &decayed, x, weights)
		first.Merge(&second)
		checkMoments(t, "merged", &first, x, nil)

		var restored Moments
		if saved, err := json.Marshal(&whole); err != nil || json.Unmarshal(saved, &restored) != nil {
			t.Fatal("the moments do not survive JSON", err)
		}
		checkMoments(t, "restored", &restored, x, nil)

		y := mat.NewDense(rows, 2, nil)
		for row := range rows {
			y.SetRow(row, []float64{1 + 2*x.At(row, 4) - x.At(row, 0), x.At(row, 30)})
		}
		checkMoments(t, "mapped", whole.Map([]Combination{{1, []int{4, 0}, []float64{2, -1}}, {0, []int{30}, []float64{1}}}), y, nil)
	}
}

func TestShortRowsEndInZeros(t *testing.T) {
	var m Moments
	m.Add(1)
	m.Add(2, 1)
	m.Add(4)
	m.Add(8, 0, 1)
	checkMoments(t, "widened", &m, mat.NewDense(4, 3, []float64{1, 0, 0, 2, 1, 0, 4, 0, 0, 8, 0, 1}), nil)
}

func TestMomentsKeepTheirDigitsFarFromZero(t *testing.T) {
	a, b := MomentsOf(3, Block{Values: []float64{1e15 + 1, 1e15 + 2, 1e15 + 4}}), MomentsOf(2, Block{Values: []float64{1e15 + 7, 1e15 + 8}})
	var restored Moments
	saved, _ := json.Marshal(a)
	if err := json.Unmarshal(saved, &restored); err != nil {
		t.Fatal(err)
	}
	if restored.Merge(b); math.Abs(restored.Squares()[0]-37.2) > 1e-12 {
		t.Errorf("got %v, want 37.2", restored.Squares()[0])
	}
}

func TestSavedMomentsHoldNoRow(t *testing.T) {
	var m Moments
	m.Add(123.25, 1, 2, 3, 4, 5, 6, 7)
	m.Add(17, 0, 0, 0, 0, 0, 0, 1)
	m.Add(40, 9, 9, 9, 9, 9, 9, 3)
	if saved, _ := json.Marshal(&m); strings.Contains(string(saved), "123.25") {
		t.Errorf("the first row is in %s", saved)
	}
}

func TestAddingARowAllocatesNothing(t *testing.T) {
	var m Moments
	m.Add(1, 2, 3)
	m.Add(2, 1, 5)
	m.Add(0, 0, 1)
	if allocations := testing.AllocsPerRun(10, func() { m.Add(3, 1, 4); m.Add(1, 5); m.Decay(0.9) }); allocations > 0 {
		t.Errorf("it allocates %v times", allocations)
	}
}
