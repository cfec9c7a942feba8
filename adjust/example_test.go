package adjust_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/occam/occam/adjust"
	"github.com/occam/occam/table"
)

func ExampleMethod_Adjust() {
	adjusted, err := adjust.Holm.Adjust([]float64{0.01, 0.04, math.NaN(), 0.03})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.2f\n", adjusted)
	// Output: [0.03 0.06 NaN 0.06]
}

func ExampleCorrection() {
	genes, err := table.New(table.NumberColumn("p", []float64{0.001, 0.6, 0.02, 0.04}))
	if err != nil {
		log.Fatal(err)
	}
	fit, err := adjust.Correction{Column: "p"}.Fit(context.Background(), genes)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d of %d are rejected: %.3f\n", fit.Rejected, fit.Rows, fit.Adjusted())
	// Output: 2 of 4 are rejected: [0.004 0.600 0.040 0.053]
}
