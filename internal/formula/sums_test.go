package formula

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestSumsAgreeWithRowByRow(t *testing.T) {
	r, parameters := rand.New(rand.NewPCG(1, 2)), []float64{0.7, 1.9}
	for text, passes := range map[string]bool{
		"a*b": false, "x*log(y)": false, "x*log(a) - a - lgamma(x+1)": false,
		"((y - a - b*x)/b)^2": false, "(y - a*(x + b*x*x))*(x/a - 2)": false, "(1e9 + y - (1e9 + a))^2": false,
		"(y - a*exp(-b*x))^2/b": true, "a/(b + x)": true, "x^a + (x - 1)^3*b + a^y + (b - x)^3": true,
		"log1p(a*x*1e-12)*1e12 + log1p(b*y)": true, "a*x/(b*y + 1)/a - sin(a - x)": true,
	} {
		for _, rows := range []int{1, 7, 700} {
			var g Graph
			e, err := g.Read(text, func(name string) (Expr, error) { return g.Input(strings.Index("abxy", name)), nil })
			if err != nil {
				t.Fatal(err)
			}
			all := [][]float64{slices.Repeat(parameters[:1], rows), slices.Repeat(parameters[1:], rows), nil, nil}
			for range rows {
				all[2], all[3] = append(all[2], 3*r.Float64()), append(all[3], r.ExpFloat64())
			}
			outputs, got := []Expr{e, g.Derivative(e, 0), g.Derivative(e, 1)}, make([]float64, 3)
			sums := g.Sums([][]float64{nil, nil, all[2], all[3]}, outputs...)
			sums.At(got[1:], []float64{5, 6})
			got[0] = sums.At(got[1:], parameters)
			for i, output := range outputs {
				values, want, size := make([]float64, rows), 0.0, 1.0
				g.Rows(output)([][]float64{values}, all)
				for _, v := range values {
					want, size = want+v, size+math.Abs(v)
				}
				tolerance := 1e-12
				if strings.HasPrefix(text, "(1e9") {
					tolerance = 1e-5 // the spacing of numbers near 1e9 is 1e-7
				}
				if !(math.Abs(got[i]-want) <= tolerance*size) {
					t.Errorf("%s, output %d on %d rows: got %v, want %v", text, i, rows, got[i], want)
				}
			}
			if rows == 700 && (sums.during != nil) != passes {
				t.Errorf("%s takes %d steps for each row", text, len(sums.during))
			}
		}
	}
}
