package occam_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/occam/occam"
)

func ExampleCompare() {
	// Ten heads in ten tosses: a fair coin, or one whose bias could be anything?
	tosses := occam.Data{Response: "heads", Measure: occam.Mass}
	tosses.Add(1, 1, 1, 1, 1, 1, 1, 1, 1, 1)
	ranking, err := occam.Compare(
		occam.Evidence{Model: "fair", Log: 10 * math.Log(0.5), Method: occam.Exact, Of: tosses},
		occam.Evidence{Model: "biased", Log: math.Log(1.0 / 11), Method: occam.Exact, Of: tosses},
	)
	if err != nil {
		panic(err)
	}
	for _, model := range ranking {
		fmt.Printf("%s %.3f\n", model.Name, model.Probability)
	}
	// Output:
	// biased 0.989
	// fair 0.011
}

func evidence(name string, log float64, values ...float64) occam.Evidence {
	e := occam.Evidence{Model: name, Log: log, Method: occam.Exact, Of: occam.Data{Response: "y", Measure: occam.Density}}
	e.Of.Add(values...)
	return e
}

func TestCompareRefuses(t *testing.T) {
	for want, change := range map[string]func(*occam.Evidence){
		"different responses": func(e *occam.Evidence) { e.Of.Response = "log(y)" },
		"3 and 4 of them":     func(e *occam.Evidence) { e.Of.Add(4) },
		"different rows":      func(e *occam.Evidence) { *e = evidence("b", 0, 1, 2, 4) },
		"density and a mass":  func(e *occam.Evidence) { e.Of.Measure = occam.Mass },
		"a flat prior":        func(e *occam.Evidence) { e.Reference = "a flat prior" },
	} {
		other := evidence("b", 0, 1, 2, 3)
		change(&other)
		if _, err := occam.Compare(evidence("a", 0, 1, 2, 3), other); !errors.Is(err, occam.ErrIncomparable) || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
	for _, log := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		if ranking, err := occam.Compare(evidence("a", log)); err == nil {
			t.Errorf("a lone evidence of %v gave %v", log, ranking)
		}
	}
}

func TestCompareFarBeyondFloat64(t *testing.T) {
	ranking, err := occam.CompareWithPriors(
		[]occam.Evidence{evidence("out", math.Inf(-1)), evidence("remote", -9e4), evidence("a", 5e4), evidence("b", 5e4)},
		[]float64{1, 1, 1, 3})
	if err != nil {
		t.Fatal(err)
	}
	var got string
	for _, model := range ranking {
		got += fmt.Sprintf("%s %.6f ", model.Name, model.Probability)
	}
	if want := "b 0.750000 a 0.250000 remote 0.000000 out 0.000000 "; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFingerprintIgnoresOrderAndParts(t *testing.T) {
	var whole, first, second occam.Fingerprint
	whole.Add(1, 2, 0, 2)
	first.Add(2, math.Copysign(0, -1))
	second.Add(2, 1)
	if first.Merge(second); first != whole {
		t.Errorf("parts give %v, the whole %v", first, whole)
	}
}
