package reduce_test

import (
	"context"
	"fmt"
	"log"

	"github.com/occam/occam/reduce"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func Example() {
	ctx := context.Background()
	marks, err := tablefile.Open(ctx, "../examples/data/marks.csv")
	if err != nil {
		log.Fatal(err)
	}
	defer marks.Close()
	fit, err := reduce.Analysis{}.Fit(ctx, marks)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s, with probability %.2f\n", fit.Models[0].Name, fit.Models[0].Probability)
	fmt.Printf("%v load %.2f\n", fit.Columns, fit.Components[0].Loadings)
	scores, err := fit.Predict(table.Row{"MECH": 60, "VECT": 70, "ALG": 65, "ANL": nil, "STAT": 60})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("a student who missed an exam scores %.1f\n", scores[0])
	// Output:
	// k=1, with probability 0.99
	// [MECH VECT ALG ANL STAT] load [0.60 0.67 0.92 0.77 0.72]
	// a student who missed an exam scores 1.4
}

func ExampleStats() {
	schema := table.Schema{{Name: "height", Kind: table.Numbers}, {Name: "span", Kind: table.Numbers}}
	var total reduce.Stats
	for _, shard := range [][]table.Row{
		{{"height": 160, "span": 158}, {"height": 175, "span": 177}, {"height": 168, "span": 169}},
		{{"height": 190, "span": 193}, {"height": 152, "span": 153}, {"height": 181, "span": 179}},
	} {
		part, err := reduce.Analysis{Model: reduce.PCA}.NewStats(schema)
		if err != nil {
			log.Fatal(err)
		}
		if err := part.Add(shard...); err != nil {
			log.Fatal(err)
		}
		if err := total.Merge(part); err != nil {
			log.Fatal(err)
		}
	}
	fit, err := total.Fit(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s of %d rows\n", fit.Models[0].Name, fit.Rows)
	// Output: k=1 of 6 rows
}
