package changes_test

import (
	"context"
	"fmt"

	"github.com/occam/occam/changes"
)

func Example() {
	faults := []float64{2, 4, 3, 1, 3, 2, 5, 2, 3, 3, 11, 14, 9, 12, 15, 10, 13, 12}
	fit, err := changes.Search{}.FitValues(context.Background(), faults)
	if err != nil {
		panic(err)
	}
	for _, segment := range fit.Series[0].Segments {
		fmt.Printf("rows %v to %v: %.1f a row\n", segment.Start, segment.End, segment.Mean)
	}
	// Output:
	// rows 1 to 10: 2.8 a row
	// rows 11 to 18: 12.0 a row
}
