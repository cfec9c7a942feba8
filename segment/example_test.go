package segment_test

import (
	"context"
	"fmt"
	"log"

	"github.com/occam/occam/segment"
	"github.com/occam/occam/tablefile"
)

func Example() {
	ctx := context.Background()
	src, err := tablefile.Open(ctx, "../examples/data/gated-lines.csv")
	if err != nil {
		log.Fatal(err)
	}
	fit, err := segment.Multimodel{Target: "y"}.Fit(ctx, src)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range fit.Segments {
		fmt.Printf("where %s, y = %s\n", s.Who, s.Law)
	}
	// Output:
	// where x < -0.2, y = -3.95 + 1.54·x
	// where x > -0.2, y = 6.02 - 1.01·x
}

func Example_groups() {
	ctx := context.Background()
	src, err := tablefile.Open(ctx, "../examples/data/shops.csv")
	if err != nil {
		log.Fatal(err)
	}
	fit, err := segment.Multimodel{Target: "sales", By: "shop"}.Fit(ctx, src)
	if err != nil {
		log.Fatal(err)
	}
	for _, s := range fit.Segments {
		fmt.Println(s.Groups, s.Law)
	}
	// Output:
	// [south west] 20.4 - 1.99·price + 0.747·ads
	// [east north] 20.1 - 1.52·price + 0.784·ads
}
