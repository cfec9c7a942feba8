package regress

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam"
)

func TestFormulasAreTheColumnsThatTheyName(t *testing.T) {
	data := simulate(1, 60, 3, 3, 2)
	raw := map[string][]float64{"x0": data.terms[0][0], "x1": data.terms[1][0], "x2": data.terms[2][0],
		"g0=L01": data.terms[3][0], "g0=L02": data.terms[3][1], "g1=L01": data.terms[4][0]}
	for name, f := range map[string]func(x1, x2 float64) float64{
		"x1^2": func(x1, _ float64) float64 { return x1 * x1 }, "x1^3": func(x1, _ float64) float64 { return x1 * x1 * x1 },
		"log(x2+9)": func(_, x2 float64) float64 { return math.Log(x2 + 9) }, "I(-x1^2/2*x2)": func(x1, x2 float64) float64 { return -x1 * x1 / 2 * x2 },
	} {
		for i := range data.y {
			raw[name] = append(raw[name], f(raw["x1"][i], raw["x2"][i]))
		}
	}
	for formula, want := range map[string]string{
		"x1:x2":                     "x1:x2",
		"x1*x2":                     "x1 x2 x1:x2",
		"x1*x2 - x1":                "x2 x1:x2",
		"1 + poly(`x1`, 3)":         "x1 x1^2 x1^3",
		"X1^2 + I(x1^3)":            "x1^2 x1^3",
		"(x0 + x1 + x2)^2":          "x0 x1 x2 x0:x1 x0:x2 x1:x2",
		"log(x2+9) + I(-x1^2/2*x2)": "log(x2+9) I(-x1^2/2*x2)",
		"x2:g0":                     "x2 x2:g0=L01 x2:g0=L02",
		"poly(x1, 2)*g1":            "x1 x1^2 g1=L01 x1:g1=L01 x1^2:g1=L01",
		"g0:g1":                     "g0=L01 g0=L02 g1=L01 g0=L01:g1=L01 g0=L02:g1=L01",
	} {
		t.Run(formula, func(t *testing.T) {
			fit := must(Linear{Formulas: []string{"y ~ " + formula}, Prior: G}.Fit(t.Context(), data.table()))
			var columns [][]float64
			for name := range strings.FieldsSeq(want) {
				product := slices.Repeat([]float64{1}, len(data.y))
				for factor := range strings.SplitSeq(name, ":") {
					floats.Mul(product, raw[factor])
				}
				columns = append(columns, product)
			}
			ls, _ := fitLeastSquares(columns, data.y)
			_, logs := gGrid(G, 60, float64(len(columns)), ls.rss)
			near(t, "the log evidence", fit.Models[0].Evidence.Log, logs[0], 1e-9)
			coefficients, intercept, atFirstRow := fit.Coefficients(0), stat.Mean(data.y, nil), 0.0
			if len(coefficients) != len(columns)+1 {
				t.Fatal(coefficients)
			}
			for j, name := range strings.Fields(want) {
				got, slope := coefficients[j+1], ls.slopes[j]*60/61
				if got.Name != name {
					t.Fatalf("coefficient %d is %s, want %s", j, got.Name, name)
				}
				near(t, name, got.Mean, slope, 1e-9)
				near(t, name+": sd", got.SD, math.Sqrt(60.0/61*ls.total*(1-60.0/61*(1-ls.rss))/57*ls.inverse.At(j, j)), 1e-9)
				intercept, atFirstRow = intercept-slope*ls.means[j], atFirstRow+slope*columns[j][0]
			}
			near(t, "the intercept", coefficients[0].Mean, intercept, 1e-9)
			mean, _ := must(fit.Predict(data.row(0))).MeanAndVariance()
			near(t, "a prediction", mean, intercept+atFirstRow, 1e-9)
		})
	}
}

func TestAnEmptyCellDoesNotSpoilAnInteraction(t *testing.T) {
	data := simulate(2, 60, 1, 3, 2)
	g0, g1 := data.columns[1], data.columns[2]
	for row := range g1.Codes {
		if g0.Text(row) == "L00" {
			g1.Codes[row] = int32(slices.Index(g1.Labels, "L00"))
		}
	}
	fit := must(Linear{Formulas: []string{"y ~ g0*g1"}}.Fit(t.Context(), data.table()))
	if got := len(fit.Coefficients(0)); got != 5 {
		t.Errorf("five cells have %d coefficients", got)
	}
}

func TestBadFormulasAreExplained(t *testing.T) {
	data := simulate(3, 20, 14, 2).table()
	for formula, want := range map[string]string{
		"x0 + x1": "needs the form", "y ~ x0 +": "ends where", "y ~ x0 - 1": "intercept", "y ~ .": "in place of the dot",
		"y ~ x00": `did you mean "x0"`, "y ~ lg(x0)": `did you mean "log"`, "y ~ log(g0)": "holds levels", "y ~ y + x0": "both sides",
		"y ~ poly(x0, 1.5)": "whole degree", "y ~ poly(g0, 2)": "one column of numbers", "y ~ x0/x1": "inside I()", "y ~ factor(x0)": "--categorical",
		"y ~ " + strings.Repeat("(", 500) + "x0":            "nested deeper",
		"y ~ x0*x1*x2*x3*x4*x5*x6*x7*x8*x9*x10*x11*x12*x13": "limit of 5000 terms",
	} {
		_, err := Linear{Formulas: []string{formula}}.Fit(t.Context(), data)
		if _, usage := errors.AsType[*occam.SettingError](err); !usage || !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.40s: got %v, want %s", formula, err, want)
		}
	}
}

func FuzzFormulas(f *testing.F) {
	for _, seed := range []string{"y ~ x0*g0 - x0", "log(y+9) ~ poly(x1, 2):g0:g1", "y ~ (x0 + g1)^2 + I(x0/x1)", "y ~ 1", "I(1) ~ I(2)", "y ~ `x0`^3 ~ y"} {
		f.Add(seed)
	}
	data := simulate(4, 25, 2, 2, 3).table()
	f.Fuzz(func(t *testing.T, formula string) {
		if fit, err := (Linear{Formulas: []string{formula}}).Fit(t.Context(), data); err == nil {
			if log := restored(fit).Result(0).Tables[0].Rows[0][1].(float64); math.IsNaN(log) || math.IsInf(log, 0) {
				t.Errorf("the log evidence is %v", log)
			}
		}
	})
}
