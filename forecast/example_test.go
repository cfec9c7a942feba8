package forecast_test

import (
	"context"
	"fmt"
	"log"
	"math"

	"github.com/occam/occam/forecast"
	"github.com/occam/occam/table"
)

func Example() {
	src, err := table.New(table.NumberColumn("sales", []float64{
		362, 385, 432, 341, 382, 409, 498, 387, 473, 513, 582, 474, 544, 582, 681, 557, 628, 707, 773, 592}))
	if err != nil {
		log.Fatal(err)
	}
	fit, err := forecast.Forecaster{Horizon: 4}.Fit(context.Background(), src)
	if err != nil {
		log.Fatal(err)
	}
	sales := fit.Series[0]
	fmt.Println("period", sales.Period())
	fmt.Printf("next %.0f\n", math.Round(sales.At(1).Quantile(0.5)/20)*20)
	fmt.Printf("chance of a year over 2,700: %.1f\n", 1-sales.Total().CDF(2700))
	// Output:
	// period 4
	// next 680
	// chance of a year over 2,700: 0.8
}
