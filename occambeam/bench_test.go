package occambeam

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/occam/occam/classify"
	"github.com/occam/occam/dist"
	"github.com/occam/occam/reduce"
	"github.com/occam/occam/regress"
	"github.com/occam/occam/table"
)

func shard(rows, columns int) *table.Table {
	r := rand.New(rand.NewPCG(1, 2))
	words, classes, texts := rand.NewZipf(r, 1.2, 1, 50_000), make([]string, rows), make([]string, rows)
	for i := range rows {
		classes[i] = fmt.Sprint("c", r.IntN(4))
		for range 20 {
			texts[i] += fmt.Sprint("w", words.Uint64(), " ")
		}
	}
	all := []table.Column{table.LevelColumn("class", classes), table.LevelColumn("text", texts)}
	for j := range columns {
		x := make([]float64, rows)
		for i := range x {
			x[i] = r.ExpFloat64()
		}
		all = append(all, table.NumberColumn(fmt.Sprint("x", j), x))
	}
	t, _ := table.New(all...)
	return t
}

// BenchmarkShard reports the bytes that one file adds to the shuffle, and the time to code them both ways.
func BenchmarkShard(b *testing.B) {
	labels := []string{"class", "text"}
	for _, rows := range []int{10_000, 200_000} {
		narrow, wide := shard(rows, 20), shard(rows, 200)
		for _, job := range []struct {
			name     string
			settings any
			src      *table.Table
		}{
			{"regress 20", regress.Linear{Target: "x0", Ignore: labels}, narrow},
			{"regress 200", regress.Linear{Target: "x0", Ignore: labels}, wide},
			{"reduce 20", reduce.Analysis{Ignore: labels}, narrow},
			{"classify 20", classify.Classifier{Target: "class", Ignore: labels[1:]}, narrow},
			{"classify text", classify.Classifier{Target: "class", Features: labels[1:], Text: labels[1:]}, narrow},
			{"dist", dist.Comparison{Column: "x0"}, narrow},
		} {
			b.Run(fmt.Sprint(job.name, "/", rows), func(b *testing.B) {
				learner, err := NewLearner(b.Context(), job.settings, job.src)
				p := part{plan: learner.plan}
				if err != nil || p.settle() != nil || p.stats.add(b.Context(), job.src) != nil {
					b.Fatal("there are no statistics", err)
				}
				var coded []byte
				for b.Loop() {
					coded, _ = encodePart(p)
					if _, err := decodePart(coded); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(len(coded)), "bytes/shard")
			})
		}
	}
}
