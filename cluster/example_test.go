package cluster_test

import (
	"context"
	"fmt"
	"log"

	"github.com/occam/occam/cluster"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func ExampleMixture() {
	ctx := context.Background()
	src, err := tablefile.Open(ctx, "../examples/data/faithful.csv")
	if err != nil {
		log.Fatal(err)
	}
	fit, err := cluster.Mixture{}.Fit(ctx, src)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fit.Models[0].Name)
	for _, c := range fit.Clusters {
		fmt.Printf("%.0f%% wait about %.0f minutes\n", 100*c.Weight, c.Mean["waiting"])
	}
	chances, err := fit.Predict(table.Row{"eruptions": nil, "waiting": 65})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", chances)
	// Output:
	// k=2 full
	// 64% wait about 80 minutes
	// 36% wait about 54 minutes
	// [0.28 0.72]
}
