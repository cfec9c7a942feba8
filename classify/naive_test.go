package classify_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam"
	"github.com/occam/occam/classify"
	"github.com/occam/occam/table"
)

// byBayesRule returns the probabilities of equally common classes.
func byBayesRule(classes int, rows []table.Row, logDensity func(class int, row table.Row) float64) [][]float64 {
	p, logs := make([][]float64, classes), make([]float64, classes)
	for _, row := range rows {
		for class := range logs {
			logs[class] = logDensity(class, row)
		}
		for class, log := range logs {
			p[class] = append(p[class], math.Exp(log-floats.LogSumExp(logs)))
		}
	}
	return p
}

func valuesIn(rows []table.Row, class int, name string) (values []float64) {
	for _, row := range rows {
		if x, ok := row[name].(float64); ok && row["y"] == fmt.Sprint("c", class) {
			values = append(values, x)
		}
	}
	return values
}

func TestNormalColumnsHaveTheirPredictiveT(t *testing.T) {
	cells := func(r *rand.Rand, class int) table.Row {
		row := table.Row{}
		for j := range 40 {
			row[fmt.Sprint("x", j)] = r.NormFloat64() + float64(class)/5
		}
		row[fmt.Sprint("x", r.IntN(3))] = nil
		return row
	}
	rows, fresh := draw(1, 60, 3, cells), draw(2, 300, 3, cells)
	for j := range 40 { // the product of these would overflow
		fresh[0][fmt.Sprint("x", j)] = 1e10
	}
	predictives := map[[2]any]distuv.StudentsT{}
	want := byBayesRule(3, fresh, func(class int, row table.Row) (log float64) {
		for name, cell := range row {
			x, isNumber := cell.(float64)
			if key := [2]any{class, name}; isNumber {
				if _, known := predictives[key]; !known {
					values := valuesIn(rows, class, name)
					mean, variance := stat.PopMeanVariance(values, nil)
					n := float64(len(values))
					predictives[key] = distuv.StudentsT{Mu: mean, Sigma: math.Sqrt(variance * (1 + 1/n)), Nu: n}
				}
				log += predictives[key].LogProb(x)
			}
		}
		return log
	})
	agree(t, "t", probabilities(fitTo(t, classify.Classifier{Model: classify.Naive, NoSelect: true}, rows), fresh), want, 1e-9)
}

type law interface {
	Rand() float64
	LogProb(float64) float64
}

// wald is the inverse Gaussian distribution.
type wald struct {
	mean, shape float64
	source      *rand.Rand
}

func (w wald) Rand() float64 {
	y := w.mean * math.Pow(w.source.NormFloat64(), 2)
	x := w.mean * (1 + (y-math.Sqrt(y*(4*w.shape+y)))/(2*w.shape))
	if w.source.Float64() > w.mean/(w.mean+x) {
		return w.mean * w.mean / x
	}
	return x
}

func (w wald) LogProb(x float64) float64 {
	return math.Log(w.shape/(2*math.Pi*x*x*x))/2 - w.shape*(x-w.mean)*(x-w.mean)/(2*w.mean*w.mean*x)
}

// floored is geometric: the whole part of an exponential.
type floored struct{ distuv.Exponential }

func (f floored) Rand() float64             { return math.Floor(f.Exponential.Rand()) }
func (f floored) LogProb(x float64) float64 { return math.Log(f.Survival(x) - f.Survival(x+1)) }

func TestEvidenceFindsTheFamilyAndItsProbabilities(t *testing.T) {
	source := new(rand.PCG)
	r := rand.New(source)
	for family, in := range map[string]func(class float64) law{
		"normal":           func(c float64) law { return distuv.Normal{Mu: 10 + c, Sigma: 1 + c, Src: r} },
		"lognormal":        func(c float64) law { return distuv.LogNormal{Mu: c, Sigma: 1, Src: r} },
		"gamma":            func(c float64) law { return distuv.Gamma{Alpha: 2 + c, Beta: 1, Src: r} },
		"exponential":      func(c float64) law { return distuv.Exponential{Rate: 1 + c, Src: r} },
		"poisson":          func(c float64) law { return distuv.Poisson{Lambda: 2 + c, Src: r} },
		"categorical":      func(c float64) law { return distuv.NewCategorical([]float64{5, 1 + 3*c, 1, 4}, r) },
		"inverse-gaussian": func(c float64) law { return wald{1 + c, 1, r} },
		"geometric":        func(c float64) law { return floored{distuv.Exponential{Rate: 1 / (2 + 2*c), Src: r}} },
	} {
		source.Seed(1, 2)
		laws := []law{in(0), in(1)}
		cells := func(r *rand.Rand, class int) table.Row {
			return table.Row{"noise": r.NormFloat64(), "x": laws[class].Rand()}
		}
		rows, fresh := draw(1, 10_000, 2, cells), draw(2, 40, 2, cells)
		want := byBayesRule(2, fresh, func(class int, row table.Row) float64 { return laws[class].LogProb(row["x"].(float64)) })
		for _, estimator := range []classify.Estimator{classify.Bayes, classify.ML} {
			fit := fitTo(t, classify.Classifier{Model: classify.Naive, Estimator: estimator}, rows)
			if noise, x := fit.Features[0], fit.Features[1]; noise.Used || !x.Used || x.Family != family {
				t.Errorf("%s: got %+v", family, fit.Features)
			}
			agree(t, family, probabilities(fit, fresh), want, 0.03)
		}
	}
}

func TestHeavyTailsSeldomMakeAColumnMatter(t *testing.T) {
	sure := 0
	for seed := range uint64(100) {
		rows := draw(seed, 200, 3, func(r *rand.Rand, _ int) table.Row {
			return table.Row{"x": r.NormFloat64() / math.Sqrt(math.Pow(r.NormFloat64(), 2)+2*r.ExpFloat64())}
		})
		if fitTo(t, naive, rows).Features[0].LogBF > 3 {
			sure++
		}
	}
	if sure > 2 {
		t.Errorf("%d of 100 columns of Student's noise depend on the class", sure)
	}
}

// The exact fractional Bayes factors, from the closed form of the evidence of normals that share σ, under the prior 1/σ².
func TestBayesFactorOfANormalColumnIsNearTheExactOne(t *testing.T) {
	rows := draw(3, 200, 2, func(r *rand.Rand, class int) table.Row { return table.Row{"x": r.NormFloat64() + float64(class)/2} })
	logIntegral := func(groups [][]float64, power float64) (log float64) {
		var df, squares float64
		for _, values := range groups {
			n := power * float64(len(values))
			df, squares, log = df+n-1, squares+n*stat.PopVariance(values, nil), log-math.Log(n)/2
		}
		logGamma, _ := math.Lgamma((df + 1) / 2)
		return log + logGamma - df/2*math.Log(math.Pi) - (df+1)/2*math.Log(squares)
	}
	evidence := func(groups ...[]float64) float64 { return logIntegral(groups, 1) - logIntegral(groups, 0.03) }
	a, b := valuesIn(rows, 0, "x"), valuesIn(rows, 1, "x")
	none := evidence(slices.Concat(a, b))
	want := math.Log((math.Exp(evidence(a)+evidence(b)-none) + math.Exp(evidence(a, b)-none)) / 2)
	if got := fitTo(t, naive, rows).Features[0].LogBF; math.Abs(got-want) > 0.15 { // Stirling's error at three rows
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestKernelDensitiesMatchTheSumOverAllRows(t *testing.T) {
	cells := func(r *rand.Rand, class int) table.Row {
		return table.Row{"x": r.NormFloat64()/2 + float64(class+3*r.IntN(2))}
	}
	fresh := draw(2, 50, 2, cells)
	for _, n := range []int{2000, 40_000} { // the second is condensed
		rows := draw(1, n, 2, cells)
		values := [][]float64{valuesIn(rows, 0, "x"), valuesIn(rows, 1, "x")}
		want := byBayesRule(2, fresh, func(class int, row table.Row) float64 {
			kernel := distuv.Normal{Mu: row["x"].(float64), Sigma: 0.9 * stat.PopStdDev(values[class], nil) * math.Pow(float64(n/2), -0.2)}
			var sum float64
			for _, x := range values[class] {
				sum += kernel.Prob(x)
			}
			return math.Log(sum)
		})
		fit := fitTo(t, variants["kde"], rows)
		agree(t, fmt.Sprint(n, " rows"), probabilities(fit, fresh), want, 0.003)
		if size := len(must(fit.MarshalJSON())); size > 250_000 {
			t.Errorf("%d rows are saved in %d bytes", n, size)
		}
	}
}

// rowOf orders the cells of a row as the features are.
func rowOf(features []table.Field, cells table.Row) (row classify.Row) {
	for _, field := range features {
		if field.Kind == table.Levels {
			label, _ := cells[field.Name].(string)
			row.Labels = append(row.Labels, label)
		} else if x, ok := cells[field.Name].(float64); ok {
			row.Numbers = append(row.Numbers, x)
		} else {
			row.Numbers = append(row.Numbers, nan)
		}
	}
	return row
}

func TestEveryWayOfCountingGivesTheSameFit(t *testing.T) {
	rows, fresh := draw(1, 450, 3, wordy), draw(2, 50, 3, wordy)
	slices.SortStableFunc(rows, func(a, b table.Row) int { return strings.Compare(b["y"].(string), a["y"].(string)) })
	rows[440]["wait"], rows[441]["count"] = -1.0, 0.5 // late rows rule families out
	for _, estimator := range []classify.Estimator{classify.Bayes, classify.ML, classify.KDE} {
		c := withText
		c.Estimator = estimator
		want, schema := probabilities(fitTo(t, c, rows), fresh), tableOf(rows).Schema()

		learned, added, combined := must(c.NewStats(schema)), must(c.NewStats(schema)), must(c.NewStats(schema))
		for _, row := range rows {
			must(0, learned.Learn(row["y"].(string), rowOf(learned.Features(), row)))
			must(0, added.Add(row))
		}
		var parts []occam.Model
		for part := range slices.Chunk(rows, 100) {
			fit := fitTo(t, c, part)
			var sent classify.Stats
			must(0, json.Unmarshal(must(json.Marshal(fit.Stats())), &sent))
			must(0, combined.Merge(&sent))
			parts = append(parts, fit)
		}
		for way, fit := range map[string]*classify.Fit{
			"Learn": must(learned.Fit(t.Context())), "Add": must(added.Fit(t.Context())), "Stats.Merge": must(combined.Fit(t.Context())),
			"Fit.Merge": must(parts[0].(occam.Merger).Merge(t.Context(), parts[1:]...)).(*classify.Fit),
		} {
			agree(t, fmt.Sprint(estimator, " by ", way), probabilities(fit, fresh), want, 1e-8)
		}
	}
}

func TestStatsOfNoRowsTravelAndMerge(t *testing.T) {
	rows := draw(1, 90, 3, wordy)
	for _, empty := range []*classify.Stats{must(withText.NewStats(tableOf(rows).Schema())), {}} {
		var sent classify.Stats
		must(0, json.Unmarshal(must(json.Marshal(empty)), &sent))
		must(0, sent.Merge(must(withText.Gather(t.Context(), tableOf(rows)))))
		must(0, sent.Merge(empty))
		agree(t, "merged", probabilities(must(sent.Fit(t.Context())), rows), probabilities(fitTo(t, withText, rows), rows), 1e-12)
	}
	if zero := new(classify.Stats); zero.Add(rows[0]) == nil || zero.Learn("c0", classify.Row{}) == nil {
		t.Error("statistics without settings take a row")
	}
}

func TestDecayByHalfUndoesCountingTwice(t *testing.T) {
	rows := draw(1, 300, 3, wordy)
	stats := fitTo(t, withText, rows).Stats()
	must(0, stats.Merge(stats))
	must(0, stats.Decay(0.5))
	agree(t, "decayed", probabilities(must(stats.Fit(t.Context())), rows), probabilities(fitTo(t, withText, rows), rows), 1e-9)
	if stats.Decay(0) == nil || stats.Decay(nan) == nil {
		t.Error("a bad factor is taken")
	}
}

func TestMergeNamesWhatDiffers(t *testing.T) {
	rows := draw(1, 60, 3, mixed)
	for want, c := range map[string]classify.Classifier{
		"--estimator":   variants["ml"],
		"--model auto":  {},
		`"size"`:        {Model: classify.Naive, Ignore: []string{"size"}},
		`"count" holds`: {Model: classify.Naive, Categorical: []string{"count"}},
	} {
		_, err := fitTo(t, naive, rows).Merge(t.Context(), fitTo(t, naive, rows), fitTo(t, c, rows))
		if at, ok := errors.AsType[*occam.MergeError](err); !ok || at.Index != 1 || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %s", err, want)
		}
	}
}

func TestAnEventLogIsItsSequences(t *testing.T) {
	rows := draw(1, 9000, 3, wordy) // more than are sampled
	var events []table.Row
	for step := range 8 {
		for id, row := range rows {
			event := table.Row{"visit": id, "path": strings.Fields(row["path"].(string))[step]}
			if step >= id%8 { // some classes come late
				event["y"] = row["y"]
			}
			events = append(events, event)
		}
	}
	events = append(events, table.Row{"path": "s0", "y": "c0"}, table.Row{"visit": -1, "path": "s0"})
	fit := fitTo(t, classify.Classifier{Model: classify.Naive, Sequence: "path", ID: "visit"}, events)
	want := probabilities(fitTo(t, classify.Classifier{Model: classify.Naive, Sequence: "path", Features: []string{"path"}}, rows), rows)
	agree(t, "sequences", probabilities(fit, rows), want, 1e-12)
	agree(t, "events", probabilities(fit, events), want, 1e-12)
	if !hasWarning(fit, "no-id") || !hasWarning(fit, "skipped") {
		t.Errorf("the warnings are %v", fit.Warnings)
	}

	events[len(rows)]["y"] = "c1"
	_, err := classify.Classifier{Target: "y", Sequence: "path", ID: "visit"}.Fit(t.Context(), tableOf(events))
	if err == nil || !strings.Contains(err.Error(), `visit "0"`) {
		t.Errorf("two classes in one sequence give %v", err)
	}
}
