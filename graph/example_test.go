package graph_test

import (
	"context"
	"fmt"
	"log"

	"github.com/occam/occam/graph"
	"github.com/occam/occam/table"
)

func Example() {
	type days struct {
		Rain, Sprinkler, Wet bool
		Count                int
	}
	src, err := table.FromStructs([]days{
		{false, false, false, 138}, {false, false, true, 2}, {false, true, false, 6}, {false, true, true, 54},
		{true, false, false, 7}, {true, false, true, 63}, {true, true, true, 30},
	})
	if err != nil {
		log.Fatal(err)
	}
	ctx := context.Background()
	fit, err := graph.Learner{Count: "Count"}.Fit(ctx, src)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fit.Arrows())

	// The sprinkler explains the wet grass away.
	for _, given := range []table.Row{{"Wet": true}, {"Wet": true, "Sprinkler": true}} {
		answer, err := fit.Query(ctx, given, "Rain")
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("%.2f\n", answer.Beliefs[0].Probability("true"))
	}
	// Output:
	// [Rain -> Wet Sprinkler -> Wet]
	// 0.62
	// 0.36
}
