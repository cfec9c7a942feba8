package cluster

import (
	"encoding/json"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/occam/occam/table"
)

func TestSaysWhenClustersOnlyPatchAShape(t *testing.T) {
	random := stream(1)
	skewed := func() float64 { return math.Exp(0.8 * random.NormFloat64()) }
	for want, numbers := range map[string][][]float64{
		`skewed in "x0" and "x1"`:      drawn(2, 1000, skewed),
		`heavy tails in "x0" and "x1"`: drawn(2, 1000, func() float64 { return random.ExpFloat64() - random.ExpFloat64() }),
		"patch the shape":              drawn(2, 1000, random.Float64),
		`skewed in "x0",`:              drawn(1, 3000, func() float64 { return math.Round(6 * skewed()) }),
	} {
		fit := fitOf(t, Mixture{MaxK: 5, Covariance: []Form{Full}}, tableOf(numbers))
		if !strings.Contains(fit.answer(), "one mass") || !strings.Contains(warning(fit, "no-gap"), want) || warning(fit, "largest-k") != "" {
			t.Errorf("want %s, but: %s %v", want, fit.answer(), fit.Warnings)
		}
	}
	two := drawn(2, 1000, random.ExpFloat64)
	for row := range 400 {
		two[0][row] += 15
	}
	if fit := fitOf(t, Mixture{MaxK: 6, Covariance: []Form{Full}}, tableOf(two)); !strings.Contains(fit.answer(), "into 2 groups") {
		t.Errorf("of two skewed groups: %s", fit.answer())
	}
	if fit := fitOf(t, Mixture{MaxK: 2, Covariance: []Form{Full}}, tableOf(two)); !strings.Contains(warning(fit, "skewed"), `"x0" and "x1" are skewed`) {
		t.Errorf("of two skewed clusters: %v", fit.Warnings)
	}
}

// shop has two kinds of customer, of whom the young never spend.
func shop() *table.Table {
	random := stream(2)
	age, spend, plan, joined := make([]float64, 300), make([]float64, 300), make([]string, 300), make([]time.Time, 300)
	for row := range 300 {
		age[row], plan[row], joined[row] = 25+3*random.NormFloat64(), "free", time.Unix(int64(row)*86400+1e9, 0)
		if row < 100 {
			age[row], spend[row], plan[row] = age[row]+30, 200+20*random.NormFloat64(), "pro"
		}
	}
	return must(table.New(table.NumberColumn("age", age), table.NumberColumn("spend", spend), table.LevelColumn("plan", plan), table.TimeColumn("joined", joined)))
}

func TestSaysWhoIsInEachCluster(t *testing.T) {
	fit := fitOf(t, Mixture{MaxK: 3}, shop())
	if len(fit.Clusters) != 2 || warning(fit, "spikes") == "" || warning(fit, "times") == "" {
		t.Fatal(fit.answer(), fit.Warnings)
	}
	for i, traits := range [][]string{{"low age (25)", "spend=0", "plan=free"}, {"high age (55)", "spend≠0", "plan=pro"}} {
		for _, trait := range traits {
			if !strings.Contains(fit.profile(i), trait) {
				t.Errorf("%q lacks %q", fit.profile(i), trait)
			}
		}
	}
	near(t, "the spending of those who spend", fit.Clusters[1].Mean["spend"], 200, 5)
	if mean := fit.Clusters[0].Mean["spend"]; !math.IsNaN(mean) {
		t.Errorf("those who never spend have the mean %v", mean)
	}
}

func TestPredictIntegratesOutWhatItLacks(t *testing.T) {
	fit := fitOf(t, Mixture{MaxK: 3}, shop())
	for _, c := range []struct {
		age, spend, plan any
		want             float64
	}{{24, 0, "free", 1}, {nil, 210, nil, 0}, {nil, 0, nil, 1}, {nil, nil, "pro", 0}, {nil, nil, "new", 2.0 / 3}} {
		chances := must(fit.Predict(table.Row{"age": c.age, "spend": c.spend, "plan": c.plan}))
		near(t, "the first cluster's probability", chances[0], c.want, 0.01)
		near(t, "the sum", chances[0]+chances[1], 1, 1e-12)
	}
	if chances, err := fit.Predict(table.Row{"age": 1e300, "spend": 0, "plan": "free"}); err == nil {
		t.Errorf("an age of 1e300 gives %v", chances)
	}
}

func TestLeavesOutWhatWouldFlattenEveryCluster(t *testing.T) {
	numbers := blobs(stream(3), 2, 8, 100, 60)
	sum := slices.Clone(numbers[0])
	for row, v := range numbers[1] {
		sum[row] += v
	}
	numbers[1][6] = 999_999
	fit := fitOf(t, Mixture{MaxK: 3}, tableOf(append(numbers, sum, numbers[0], make([]float64, 160))))
	for code, want := range map[string]string{"aliased": `"x2" and "x3"`, "constant": `"x4"`, "strays": "row 7"} {
		if !strings.Contains(warning(fit, code), want) {
			t.Errorf("the warning %s is %q, want %s in it", code, warning(fit, code), want)
		}
	}
	if len(fit.Clusters) != 2 || fit.saved.Skipped != 1 {
		t.Error(fit.answer())
	}
}

func TestSavedFitIsTheSame(t *testing.T) {
	for _, form := range Forms() {
		fit := fitOf(t, Mixture{MaxK: 2, Covariance: []Form{form}}, shop())
		again := must(Decode(must(fit.MarshalJSON()))).(*Fit)
		row := table.Row{"age": 40, "spend": nil, "plan": "pro"}
		if again.answer() != fit.answer() || !reflect.DeepEqual(again.Models, fit.Models) || !slices.Equal(must(again.Predict(row)), must(fit.Predict(row))) {
			t.Errorf("%s changed on being saved", form)
		}
	}
}

// damage calls try with each value of a JSON document replaced in turn, by several others.
func damage(value any, set func(any), try func()) {
	for _, other := range []any{nil, 0, -1, 1e308, 7, "", []any{}} {
		set(other)
		try()
	}
	switch set(value); v := value.(type) {
	case map[string]any:
		for key := range v {
			damage(v[key], func(other any) { v[key] = other }, try)
		}
	case []any:
		for i := range min(len(v), 4) {
			damage(v[i], func(other any) { v[i] = other }, try)
		}
	}
}

func TestDamagedFitIsRefusedOrUsable(t *testing.T) {
	var document any
	src := shop()
	if err := json.Unmarshal(must(fitOf(t, Mixture{MaxK: 2, Covariance: []Form{Heavy}}, src).MarshalJSON()), &document); err != nil {
		t.Fatal(err)
	}
	damage(document, func(other any) { document = other }, func() {
		model, err := Decode(must(json.Marshal(document)))
		if err != nil {
			return
		}
		model.Result(0)
		if chances, _ := model.(*Fit).Predict(table.Row{"age": 40, "spend": 0, "plan": "pro"}); slices.ContainsFunc(chances, math.IsNaN) {
			t.Errorf("%s predicts %v", must(json.Marshal(document)), chances)
		}
	})
}
