package occambeam_test

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/io/filesystem/memfs"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/register"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/prism"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/passert"

	"github.com/occam/occam/modelfile"
	"github.com/occam/occam/models"
	"github.com/occam/occam/occambeam"
	"github.com/occam/occam/regress"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func TestMain(m *testing.M) {
	register.Function1x1(rowOf)
	register.Function1x2(byShop)
	register.Function2x2(describeKeyed)
	register.Function1x1(describeRow)
	beam.Init()
	slog.SetDefault(slog.New(slog.DiscardHandler))
	os.Exit(m.Run())
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func run(t *testing.T, build func(s beam.Scope)) error {
	pipeline, s := beam.NewPipelineWithRoot()
	build(s)
	_, err := prism.Execute(t.Context(), pipeline)
	return occambeam.Cause(err)
}

var epoch = time.Date(2024, 1, 1, 0, 0, 0, 0, time.UTC)

// rowOf has the slope 1 in the north and −2 in the south, and now and then a gap.
func rowOf(i int) table.Row {
	r := rand.New(rand.NewPCG(uint64(i), 1))
	row := table.Row{"shop": []string{"north", "south"}[i%2], "x": r.NormFloat64(), "day": epoch.AddDate(0, 0, r.IntN(300))}
	if row["y"] = float64(1-3*(i%2))*row["x"].(float64) + r.NormFloat64(); i%97 == 0 {
		row["x"] = nil
	}
	return row
}

func byShop(row table.Row) (string, table.Row) { return row["shop"].(string), row }

func rowsWhere(keep func(i int) bool) (numbers []int, rows *table.Table) {
	var all []table.Row
	for i := range 3000 {
		if keep(i) {
			numbers, all = append(numbers, i), append(all, rowOf(i))
		}
	}
	return numbers, must(table.FromRows(all...))
}

func describe(key string, fit *regress.Fit) string {
	return fmt.Sprintf("%s: %s, %.7f", key, fit.Models[0].Name, fit.Models[0].Evidence.Log)
}

func describeKeyed(key string, file []byte) (string, error) {
	model, err := models.Decoders().Read(bytes.NewReader(file))
	if err != nil {
		return "", err
	}
	return describe(key, model.(*regress.Fit)), nil
}

var line = regress.Linear{Target: "y", Features: []string{"x", "day"}}

func TestEachKeyGetsTheModelOfItsRows(t *testing.T) {
	numbers, all := rowsWhere(func(int) bool { return true })
	var want []any
	for parity, shop := range []string{"north", "south"} {
		_, own := rowsWhere(func(i int) bool { return i%2 == parity })
		want = append(want, describe(shop, must(line.Fit(t.Context(), own))))
	}
	learner := must(occambeam.NewLearner(t.Context(), line, all))
	if err := run(t, func(s beam.Scope) {
		rows := beam.Reshuffle(s, beam.ParDo(s, rowOf, beam.CreateList(s, numbers))) // through the coder of rows
		passert.Equals(s, beam.ParDo(s, describeKeyed, learner.FitRows(s, beam.ParDo(s, byShop, rows))), want...)
	}); err != nil {
		t.Fatal(err)
	}
}

func describeRow(row table.Row) string {
	return fmt.Sprint(row["shop"], row["day"], row["mean"], row["upper"])
}

func TestScoreAddsWhatPredictWould(t *testing.T) {
	numbers, rows := rowsWhere(func(i int) bool { return i < 200 && i%2 == 0 })
	fit, path := must(line.Fit(t.Context(), rows)), filepath.Join(t.TempDir(), "m.occam")
	if err := modelfile.Save(t.Context(), path, fit); err != nil {
		t.Fatal(err)
	}
	predicted, _, _ := table.Predict(t.Context(), must(occambeam.Load(t.Context(), path)).(table.Predictor), rows, 0)
	var want []any
	for i := range numbers {
		row := predicted.Row(i)
		row["shop"], row["day"] = "north", rowOf(numbers[i])["day"]
		want = append(want, describeRow(row))
	}
	if err := run(t, func(s beam.Scope) {
		passert.Equals(s, beam.ParDo(s, describeRow, occambeam.Score(s, path, beam.ParDo(s, rowOf, beam.CreateList(s, numbers)))), want...)
	}); err != nil {
		t.Fatal(err)
	}
}

func TestRemoteFilesAreReadAndNamed(t *testing.T) {
	ctx, settings := t.Context(), regress.Linear{Target: "y"}
	memfs.Write("memfs://t/a.csv", []byte("x,y\n1,1.1\n2,2.3\n3,2.8\n"))
	memfs.Write("memfs://t/b.csv", []byte("y;x\n4,4;4\n4,9;5\n"))
	memfs.Write("memfs://t/bad.txt", []byte("x,y\n1,1\n2,two\n3,3\n"))
	paths := must(occambeam.Glob(ctx, "memfs://t/*.csv"))
	sample := must(occambeam.OpenSample(ctx, tablefile.Options{}, paths))
	defer sample.Close()
	learner := must(occambeam.NewLearner(ctx, settings, sample))
	job := func(paths ...string) error {
		return run(t, func(s beam.Scope) {
			occambeam.Save(s, "memfs://t/m.occam", learner.FitFiles(s, tablefile.Options{}, beam.CreateList(s, paths)))
		})
	}
	if err := job(paths[0], "memfs://t/bad.txt"); err == nil || !strings.HasPrefix(err.Error(), "memfs://t/bad.txt, line 3") {
		t.Errorf("got %v", err)
	}
	if err := job(paths...); err != nil {
		t.Fatal(err)
	}
	got, want := must(occambeam.Load(ctx, "memfs://t/m.occam")).(*regress.Fit), must(settings.Fit(ctx, sample))
	if math.Abs(got.Models[0].Evidence.Log-want.Models[0].Evidence.Log) > 1e-9 {
		t.Errorf("got %v, want %v", got.Models[0], want.Models[0])
	}
}

func ExampleLearner_FitFiles() {
	ctx, reading := context.Background(), tablefile.Options{}
	folder := must(os.MkdirTemp("", "example"))
	defer os.RemoveAll(folder)

	paths := must(occambeam.Glob(ctx, "../examples/data/cement*.csv"))
	sample := must(occambeam.OpenSample(ctx, reading, paths))
	defer sample.Close()
	learner := must(occambeam.NewLearner(ctx, regress.Linear{Target: "y"}, sample))

	pipeline, s := beam.NewPipelineWithRoot()
	occambeam.Save(s, folder+"/cement.occam", learner.FitFiles(s, reading, beam.CreateList(s, paths)))
	must(prism.Execute(ctx, pipeline))

	fmt.Println(must(occambeam.Load(ctx, folder+"/cement.occam")).(*regress.Fit).Models[0].Name)
	// Output: x1 + x2
}
