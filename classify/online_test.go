package classify_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"runtime/debug"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/occam/occam/classify"
	"github.com/occam/occam/table"
)

func TestOnlinePredictsWhileOthersLearn(t *testing.T) {
	rows := draw(1, 600, 3, wordy)
	stats := must(withText.NewStats(tableOf(rows).Schema()))
	model, features := stats.Online(), stats.Features()
	if _, err := model.Predict(rows[0]); err == nil {
		t.Error("a model of no rows predicts")
	}
	must(0, model.Add(rows[0]))
	var group sync.WaitGroup
	each := func(rows []table.Row, do func(table.Row) error) {
		group.Go(func() {
			for _, row := range rows {
				if err := do(row); err != nil {
					t.Error(err)
				}
			}
		})
	}
	each(rows[1:400], func(row table.Row) error { return model.Learn(row["y"].(string), rowOf(features, row)) })
	each(rows[400:550], func(row table.Row) error { return model.Add(row) })
	each(rows[550:], func(row table.Row) error {
		one := must(withText.NewStats(tableOf(rows[:20]).Schema()))
		must(0, one.Add(row))
		return model.Merge(one)
	})
	each(rows[:20], func(table.Row) error { must(json.Marshal(model.Stats())); return model.Decay(1) })
	each(rows[:200], func(row table.Row) error { _, err := model.Predict(row); return err })
	each(rows[:200], func(row table.Row) error { _, _, err := model.Score(rowOf(features, row), nil); return err })
	group.Wait()
	agree(t, "online", probabilities(must(model.Fit(t.Context())), rows), probabilities(fitTo(t, withText, rows), rows), 1e-8)
}

func tickets() *classify.Online {
	return must(classify.Classifier{Target: "y", Text: []string{"note"}}.NewOnline(table.Schema{{Name: "note", Kind: table.Levels}, {Name: "y", Kind: table.Levels}}))
}

func note(text string) classify.Row { return classify.Row{Labels: []string{text}} }

func TestOnlineShowsANewClassAtOnceAndAnyRowWithinASecond(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		model := tickets()
		for range 1000 {
			must(0, model.Learn("bug", note("crash error")))
			must(0, model.Learn("bill", note("refund invoice")))
		}
		before := must(model.Recent())
		must(0, model.Learn("bug", note("segfault")))
		if must(model.Recent()) != before {
			t.Error("one row in 2000 renews the fit at once")
		}
		time.Sleep(time.Second)
		if must(model.Recent()) == before {
			t.Error("the fit is still stale")
		}
		must(0, model.Learn("praise", note("thanks lovely")))
		if p := must(model.Predict(table.Row{"note": "lovely, thanks"})); p.Class != "praise" {
			t.Errorf("got %v", p)
		}
	})
}

func TestOnlineSurvivesAmbiguousAndBadRows(t *testing.T) {
	model := tickets()
	must(0, model.Learn("bug", note("crash")))
	must(0, model.Learn("Bug", note("error")))
	if model.Learn("", note("crash")) == nil || model.Learn("bill", classify.Row{}) == nil {
		t.Error("a bad row is taken")
	}
	fit := must(model.Fit(t.Context()))
	if len(fit.Classes()) != 2 || !hasWarning(fit, "case") {
		t.Errorf("got %v and %v", fit.Classes(), fit.Warnings)
	}
	must(classify.Decode(must(fit.MarshalJSON())))
}

func TestDecayFollowsADrift(t *testing.T) {
	for _, estimator := range []classify.Estimator{classify.Bayes, classify.ML, classify.KDE} {
		c := withText
		c.Estimator = estimator
		stats := fitTo(t, c, draw(1, 300, 3, wordy)).Stats()
		model := stats.Online()
		swapped := func(r *rand.Rand, class int) table.Row { return wordy(r, 1-class) } // and c2 is gone
		for _, row := range draw(2, 1600, 2, swapped) {
			must(0, model.Decay(0.99))
			must(0, model.Learn(row["y"].(string), rowOf(stats.Features(), row)))
		}
		fresh := draw(3, 200, 2, swapped)
		for _, decay := range []float64{1, 1e-300, 1e-300} { // until nothing is left
			must(0, model.Decay(decay))
			fit := must(classify.Decode(must(must(model.Fit(t.Context())).MarshalJSON()))).(*classify.Fit)
			if score := logScore(fit, fresh); decay == 1 && score < -0.1 || !(score > -math.Log(3)-0.1) {
				t.Errorf("%s after a decay of %v: log score %v", estimator, decay, score)
			}
		}
	}
}

// twenty has 20 numbers.
func twenty(r *rand.Rand, class int) table.Row {
	row := table.Row{}
	for j := range 20 {
		row[fmt.Sprint("x", j)] = r.NormFloat64() + float64((class+j)%4)/2
	}
	return row
}

func TestLearningAndScoringAllocateNothing(t *testing.T) {
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		t.Skip("the race detector empties pools")
	}
	rows := draw(1, 300, 3, wordy)
	stats := fitTo(t, withText, rows).Stats()
	model, row, buffer := stats.Online(), rowOf(stats.Features(), rows[0]), make([]float64, 4)
	calls := map[string]func(){"Learn": func() { stats.Learn("c0", row) }, "Online.Score": func() { model.Score(row, buffer) }}
	for name, c := range variants {
		rows := draw(1, 200, 4, twenty)
		fit := fitTo(t, c, rows)
		row := rowOf(fit.Stats().Features(), rows[0])
		calls[name] = func() { fit.Score(row, buffer) }
	}
	for name, call := range calls {
		if count := testing.AllocsPerRun(100, call); count > 0 {
			t.Errorf("%s allocates %v times", name, count)
		}
	}
}

func BenchmarkScore(b *testing.B) {
	skewed := draw(1, 2000, 4, func(r *rand.Rand, class int) table.Row { // gamma columns share no logarithm
		row := table.Row{}
		for j := range 20 {
			row[fmt.Sprint("x", j)] = (r.ExpFloat64() + r.ExpFloat64()) * float64(1+class)
		}
		return row
	})
	fits := map[string]*classify.Fit{"skewed": fitTo(b, naive, skewed)}
	for name, c := range variants {
		fits[name] = fitTo(b, c, draw(1, 2000, 4, twenty))
	}
	for name, fit := range fits {
		row, buffer := rowOf(fit.Stats().Features(), skewed[0]), make([]float64, 4)
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				fit.Score(row, buffer)
			}
		})
	}
}

func BenchmarkLearn(b *testing.B) {
	rows := draw(1, 100, 4, twenty)
	stats := fitTo(b, naive, rows).Stats()
	model, row := stats.Online(), rowOf(stats.Features(), rows[0])
	b.ReportAllocs()
	for b.Loop() {
		model.Learn("c0", row)
	}
}

func BenchmarkFit(b *testing.B) {
	src := tableOf(draw(1, 100_000, 4, twenty))
	for name, c := range variants {
		c.Target = "y"
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				must(c.Fit(b.Context(), src))
			}
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	rows := draw(1, 100_000, 4, twenty)
	fit, src := fitTo(b, naive, rows), tableOf(rows)
	for b.Loop() {
		table.Predict(b.Context(), fit, src, 0)
	}
}

// BenchmarkText learns and scores texts of 60 words, drawn by Zipf's law from 50,000.
func BenchmarkText(b *testing.B) {
	zipf, model := rand.NewZipf(rand.New(rand.NewPCG(1, 1)), 1.2, 1, 50_000), tickets()
	texts, classes := make([]classify.Row, 10_000), []string{"a", "b", "c", "d", "e"}
	for i := range texts {
		var text []byte
		for range 60 {
			text = fmt.Appendf(text, "w%d ", zipf.Uint64())
		}
		texts[i] = note(string(text))
		model.Learn(classes[i%5], texts[i])
	}
	fit, buffer := must(model.Fit(b.Context())), make([]float64, 5)
	b.Run("learn", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			model.Learn(classes[i%5], texts[i%len(texts)])
		}
	})
	b.Run("score", func(b *testing.B) {
		for i := 0; b.Loop(); i++ {
			fit.Score(texts[i%len(texts)], buffer)
		}
	})
}
