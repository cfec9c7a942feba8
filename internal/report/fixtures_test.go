package report

import (
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/occam/occam"
)

// regression is a made-up result of the shape that regress gives.
func regression() occam.Result {
	terms := []string{"inequality", "schooling", "police spending", "young men", "arrest rate", "unemployment", "region=south", "wealth", "population", "sentence length"}
	inclusion := []float64{0.99731, 0.94215, 0.88127, 0.77462, 0.68345, 0.45718, 0.27164, 0.21937, 0.15512, 0.08349}
	coefficients := occam.Table{Name: "coefficients", Title: "Coefficients, averaged over models", Columns: []string{"name", "mean", "sd", "lower", "upper"}}
	bars, weak := occam.Layer{Mark: occam.Boxes}, occam.Layer{Mark: occam.Boxes, Tone: occam.Muted}
	ranges, means := occam.Layer{Mark: occam.Ranges}, occam.Layer{Mark: occam.Points}
	for i, p := range inclusion {
		mean, sd := p*p*math.Cos(float64(i*i))*0.7, 0.04+p/9
		coefficients.Rows = append(coefficients.Rows, []any{terms[i], mean, sd, mean - 2*sd, mean + 2*sd})
		ranges.AddSpan(mean-2*sd, mean+2*sd, i)
		means.Add(mean, float64(i))
		if p > 0.5 {
			bars.AddSpan(0, p, i)
		} else {
			weak.AddSpan(0, p, i)
		}
	}
	coefficients.Rows = append(coefficients.Rows, []any{"(intercept)", -1234.5678, 310.2345, -1850.1234, -625.98765})
	models, modelMap := topModels(terms, inclusion)
	return occam.Result{
		Command: "regress",
		Answer:  "Of 10 terms, inequality, schooling, police spending, young men and arrest rate probably matter for crime. The best model has probability 0.16, so others remain plausible.",
		Summary: []occam.Fact{{Name: "rows", Value: 2000}, {Name: "rows_skipped", Value: int64(3)}, {Name: "target", Value: "crime"},
			{Name: "family", Value: "gaussian"}, {Name: "prior", Value: "jzs"}, {Name: "search", Value: "exact"}, {Name: "level", Value: 0.95}, {Name: "r_squared", Value: 0.76588321}},
		Tables:   []occam.Table{models, coefficients},
		Warnings: []occam.Warning{occam.Warn("skipped", "3 rows were skipped for a missing value in wealth.")},
		Notes:    []string{"Averaging drops weak confounders, so the coefficients are for prediction; --effect adjusts one term for all others."},
		Plots: append([]occam.Plot{
			{Title: "Which terms matter", Caption: "The posterior probability that each term belongs in the model.", X: "inclusion probability", Rows: terms,
				Layers: []occam.Layer{bars, weak, {Mark: occam.Guide, X: []float64{0.5}}}},
			modelMap,
			{Title: "Coefficients", Caption: "Means and 95% intervals.", X: "change in crime per standard deviation", Rows: terms,
				Layers: []occam.Layer{{Mark: occam.Guide, X: []float64{0}}, ranges, means}},
		}, residualPlots()...),
	}
}

func topModels(terms []string, inclusion []float64) (occam.Table, occam.Plot) {
	random := rand.New(rand.NewPCG(1, 2))
	table := occam.Table{Name: "models", Title: "Most probable models", Columns: []string{"name", "log_evidence", "probability", "method"}}
	signs := []occam.Layer{{Mark: occam.Boxes}, {Mark: occam.Boxes, Tone: occam.Contrast}}
	total := 0.0
	for rank := range 40 {
		p := 0.16180339 / math.Pow(float64(rank+1), 0.9)
		var names []string
		for i, term := range terms {
			if random.Float64() < inclusion[i] {
				names = append(names, term)
				signs[i%4/3].AddSpan(total, total+p, i)
			}
		}
		total += p
		table.Rows = append(table.Rows, []any{strings.Join(names, " + "), 1425.3 + math.Log(p), p, "quadrature"})
	}
	table.Rows = table.Rows[:6]
	return table, occam.Plot{Title: "The top models", Caption: "Each column is a model, as wide as it is probable. Blue terms raise crime, and orange ones lower it.",
		X: "cumulative probability", Rows: terms, Layers: signs}
}

func residualPlots() []occam.Plot {
	random := rand.New(rand.NewPCG(3, 4))
	var cloud, quantiles occam.Layer
	for range 2000 {
		cloud.Add(900+250*random.NormFloat64(), 120*random.NormFloat64())
	}
	for i, residual := range slices.Sorted(slices.Values(cloud.Y)) {
		quantiles.Add(math.Sqrt2*math.Erfinv((float64(i)+0.5)/1000-1), residual/120)
	}
	return []occam.Plot{
		{Title: "Residuals", Caption: "A curve or a funnel would mean that the model misses something.", X: "fitted crime", Y: "residual", Layers: []occam.Layer{
			cloud, {Mark: occam.Guide, Y: []float64{0}}, {Mark: occam.Line, Tone: occam.Contrast, X: []float64{300, 700, 900, 1100, 1500}, Y: []float64{14, -5, 2, 6, -11}}}},
		{Title: "Are the residuals normal?", X: "normal quantile", Y: "standardised residual", Layers: []occam.Layer{
			quantiles, {Mark: occam.Guide, X: []float64{-3.5, 3.5}, Y: []float64{-3.5, 3.5}}}},
	}
}

func awkwardNames() []string {
	return []string{
		"<script>alert(1)</script>", `"><img src=x onerror=alert(1)>`, "</text></svg></title>", "]]>", "=1+1", "$x^2$",
		"\x1b[2Jclear", "two\nlines", "\u202eright to left", "bad\xffbyte", "", "🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂🙂", "Доход на душу населения",
		"東京都の一人当たり年間可処分所得の中央値", strings.Repeat("W", 300), strings.Repeat("a long name ", 9) + "ends here",
	}
}

// awkward has troublesome text in every string, and troublesome numbers on every axis.
func awkward() occam.Result {
	names := awkwardNames()
	all := strings.Join(names, " ")
	r := occam.Result{Command: names[0], Answer: all, Notes: []string{all}, Warnings: []occam.Warning{{Code: names[0], Message: all}}}
	long, wide := occam.Table{Name: "long", Title: names[0], Columns: []string{"name", "value"}}, occam.Table{Name: names[6], Columns: names, Rows: [][]any{{1.5, nil}}}
	bars := occam.Layer{Mark: occam.Boxes}
	for i, name := range names {
		r.Summary = append(r.Summary, occam.Fact{Name: name, Value: name})
		long.Rows = append(long.Rows, []any{name, -math.Pow(7.7, float64(i-8))})
		bars.AddSpan(0, float64(i+1), i)
	}
	r.Tables = []occam.Table{long, wide, {Name: "empty"}}
	r.Plots = []occam.Plot{{Title: names[0], Caption: all, X: all, Y: names[13], Rows: names, Layers: []occam.Layer{bars}}, {Title: "nothing"}, {Title: "one row", Rows: []string{"x"}, Y: "term"}}
	for _, values := range awkwardValues() {
		p := occam.Plot{Title: "range", X: names[14], Y: names[14]}
		for mark := range occam.Cells + 1 {
			p.Layers = append(p.Layers, occam.Layer{Mark: mark}, occam.Layer{Mark: mark, X: values, Y: values, End: values[1:]})
		}
		r.Plots = append(r.Plots, p)
	}
	return r
}

func awkwardValues() [][]float64 {
	return [][]float64{
		{0, 0}, {7}, {1e-9, 4e-9}, {1000000003.3, 1000000003.7}, {1, 1 + 1e-13}, {1, math.Nextafter(1, 2)}, {0, 5e-324},
		{-math.MaxFloat64, math.MaxFloat64}, {math.MaxFloat64}, {math.NaN(), math.Inf(1)}, {math.Inf(-1), 1, 2, math.NaN(), 3, 4},
	}
}
