package classify_test

import (
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam/classify"
	"github.com/occam/occam/table"
)

// savedFits has one of each form, fitted to these rows.
func savedFits(t testing.TB, rows []table.Row) (fits []*classify.Fit) {
	for _, name := range slices.Sorted(maps.Keys(variants)) {
		c := variants[name]
		c.Features = []string{"a", "size", "count", "colour"}
		fits = append(fits, fitTo(t, c, rows))
	}
	c := withText
	c.Features, c.Order = []string{"note", "path"}, new(1)
	return append(fits, fitTo(t, c, rows))
}

func TestASavedFitIsTheSameFit(t *testing.T) {
	rows := draw(1, 200, 3, wordy)
	for _, fit := range savedFits(t, rows) {
		saved := must(fit.MarshalJSON())
		opened := must(classify.Decode(saved)).(*classify.Fit)
		agree(t, string(fit.Model), probabilities(opened, rows), probabilities(fit, rows), 0)
		if string(must(opened.MarshalJSON())) != string(saved) || fmt.Sprint(opened.Result(0)) != fmt.Sprint(fit.Result(0)) {
			t.Errorf("%s changes when it is saved", fit.Model)
		}
	}
}

// useIfItOpens fails unless a file is refused, or gives a model that works.
func useIfItOpens(t *testing.T, data []byte, rows []table.Row) {
	model, err := classify.Decode(data)
	if err != nil {
		return
	}
	fit := model.(*classify.Fit)
	fit.Result(0)
	table.Predict(t.Context(), must(fit.Explain(2)), tableOf(rows), 0) // its columns may have other names now
	for _, row := range rows {
		p, _ := fit.Predict(row)
		if slices.ContainsFunc(slices.Collect(maps.Values(p.Probabilities)), math.IsNaN) {
			t.Fatalf("got %v from %s", p, data)
		}
	}
}

func TestDamagedFilesAreRefusedOrHarmless(t *testing.T) {
	rows := draw(1, 12, 2, wordy)
	rows[0]["a"] = nil
	values := regexp.MustCompile(`-?\d[\d.e+-]*|\[[^][]*\]|\{[^{}]*\}`)
	numbers := regexp.MustCompile(`-?\d[\d.e+-]*`)
	for _, fit := range savedFits(t, rows) {
		saved := string(must(fit.MarshalJSON()))
		damage := func(pattern *regexp.Regexp, with ...string) {
			for i, at := range pattern.FindAllStringIndex(saved, -1) {
				for _, text := range []string{with[i%len(with)], with[(i+1)%len(with)]} {
					useIfItOpens(t, []byte(strings.Join([]string{saved[:at[0]], saved[at[1]:]}, text)), rows[:2])
				}
			}
		}
		damage(numbers, "-1", "0", "1e308", "99", "1e-320")
		damage(values, "null", "[]", "{}")
	}
}

func FuzzDecode(f *testing.F) {
	rows := draw(1, 12, 2, wordy)
	for _, fit := range savedFits(f, rows) {
		f.Add(must(fit.MarshalJSON()))
	}
	f.Fuzz(func(t *testing.T, data []byte) { useIfItOpens(t, data, rows[:3]) })
}
