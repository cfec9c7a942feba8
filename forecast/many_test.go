package forecast

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// shop has three series, one of them too short, with their rows shuffled.
func shop(t testing.TB, seed uint64) *table.Table {
	type row struct {
		Item   string
		Day, Y float64
	}
	rows := []row{{"lone", 3, 1}}
	for day, y := range seasonal(1, 40, 4) {
		rows = append(rows, row{"tea", float64(day), y})
	}
	for day, y := range draw(1, 36, func(rng *rand.Rand, _ float64) float64 { return poisson(rng, 1) }) {
		if y > 0 {
			rows = append(rows, row{"urn", float64(day), y})
		}
	}
	random(seed).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	src, err := table.FromStructs(rows)
	if err != nil {
		t.Fatal(err)
	}
	return src
}

var byItem = Forecaster{Value: "Y", Time: "Day", By: "Item", Horizon: 3, Total: true, Backtest: 2, Quantiles: []float64{0.9}}

func savedBytes(t testing.TB, threads int, src table.Source) (*Fit, []byte) {
	fit, err := byItem.Fit(occam.WithThreads(t.Context(), threads), src)
	if err != nil {
		t.Fatal(err)
	}
	data, err := fit.MarshalJSON()
	if err != nil {
		t.Fatal(err)
	}
	return fit, data
}

func TestManySeries(t *testing.T) {
	fit, want := savedBytes(t, 1, shop(t, 1))
	if _, got := savedBytes(t, 5, shop(t, 2)); !bytes.Equal(got, want) {
		t.Error("the fit depends on the threads or the order of the rows")
	}
	if len(fit.Series) != 2 || !strings.Contains(fit.Warnings[0].Message, `"lone"`) || fit.RowsSkipped != 1 {
		t.Errorf("%d series, %d rows skipped, warnings %v", len(fit.Series), fit.RowsSkipped, fit.Warnings)
	}
	if got, want := fit.Series[0].At(3).Mean(), fitOf(t, Forecaster{Horizon: 3}, seasonal(1, 40, 4)).Series[0].At(3).Mean(); got != want {
		t.Errorf("among others the mean is %v, and alone %v", got, want)
	}
	filled := byItem
	filled.Absent = Zero
	fit, err := filled.Fit(t.Context(), shop(t, 1))
	if err != nil {
		t.Fatal(err)
	}
	for _, s := range fit.Series {
		if s.Time(1) != 40 || s.Name != "tea" && s.At(1).Quantile(0.1) != 0 {
			t.Errorf("with absent days as 0, %s goes on at %v from %v", s.Name, s.Time(1), s.At(1).Quantile(0.1))
		}
	}
}

func TestSavedFitGivesTheSameResult(t *testing.T) {
	fit, data := savedBytes(t, 1, shop(t, 1))
	restored, err := Decode(data)
	if err != nil {
		t.Fatal(err)
	}
	got, want := restored.Result(0.8), fit.Result(0.8)
	if got.Plots, want.Plots = nil, nil; fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("restored:\n%v\nwant:\n%v", got, want)
	}
}

func FuzzDecode(f *testing.F) {
	_, data := savedBytes(f, 1, shop(f, 1))
	f.Add(data)
	for _, field := range []string{"horizon", "degrees", "weight", "rows", "step", "mae"} {
		f.Add(bytes.ReplaceAll(data, []byte(`"`+field+`":`), []byte(`"`+field+`":-`)))
	}
	f.Fuzz(func(_ *testing.T, data []byte) {
		if model, err := Decode(data); err == nil {
			model.Result(0)
		}
	})
}
