package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/occam/occam/models"
)

// Each file in testdata/models was saved by a release, and is never saved again.
// Beside it is what predict then gave, whose outputs come back with the suffix _input.
func TestSavedModelsOfEveryKindStillOpen(t *testing.T) {
	paths, _ := filepath.Glob("testdata/models/*.occam")
	kinds := map[string]bool{}
	for _, path := range paths {
		model, err := load(t.Context(), path)
		if err != nil {
			t.Fatal(err)
		}
		if kinds[model.Kind()] = true; model.Result(0).Answer == "" {
			t.Errorf("%s has no answer", path)
		}
		recorded := strings.TrimSuffix(path, "occam") + "csv"
		if _, err := os.Stat(recorded); err == nil {
			predictsAsRecorded(t, path, recorded)
		}
	}
	for kind := range models.Decoders() {
		if !kinds[kind] {
			t.Errorf("testdata/models has no %s", kind)
		}
	}
}

func predictsAsRecorded(t *testing.T, model, recorded string) {
	var document struct {
		Tables struct{ Rows []map[string]any }
	}
	stdout, stderr, _ := shell(t, ".", fmt.Sprintf("occam predict %s %s --format json", model, recorded))
	if err := json.Unmarshal([]byte(stdout), &document); err != nil {
		t.Fatalf("%s: %v: %s", model, err, stderr)
	}
	compared := 0
	for _, row := range document.Tables.Rows {
		for column, want := range row {
			if name, ok := strings.CutSuffix(column, "_input"); ok {
				compared++
				got, isNumber := row[name].(float64)
				wanted, _ := want.(float64)
				if fmt.Sprint(row[name]) != fmt.Sprint(want) && !(isNumber && math.Abs(got-wanted) <= 1e-5*(1e-3+math.Abs(wanted))) {
					t.Errorf("%s: %s is %v, but was %v", model, name, row[name], want)
				}
			}
		}
	}
	if compared == 0 {
		t.Errorf("%s records no output", recorded)
	}
}
