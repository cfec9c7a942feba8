package power_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam/adjust"
	"github.com/occam/occam/power"
)

func ExampleStudy_SampleSize() {
	plan, err := power.Study{Design: power.Proportions, Base: 0.1}.SampleSize(0.02, 0.8)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(plan.N, "in each group")
	// Output: 3841 in each group
}

// How often does the median of 15 normal values notice a shift of 0.8?
func ExampleSimulation_Power() {
	median := func(shift float64) power.Draw {
		return func(r *rand.Rand) float64 {
			var x [15]float64
			for i := range x {
				x[i] = shift + r.NormFloat64()
			}
			slices.Sort(x[:])
			return x[7]
		}
	}
	estimate, err := power.Simulation{}.Power(context.Background(), median(0), median(0.8), power.Both)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f ± %.3f\n", estimate.Value, estimate.Error)
	// Output: 0.707 ± 0.003
}

func ExampleSimulation_Rates() {
	family := power.Family{Nulls: 16, Effects: 4, Draw: func(r *rand.Rand, nulls, effects []float64) {
		for i := range nulls {
			nulls[i] = r.Float64()
		}
		for i := range effects {
			effects[i] = r.Float64() / 100
		}
	}}
	rates, err := power.Simulation{}.Rates(context.Background(), family, adjust.BH.Adjust)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("FDR %.2f, FWER %.2f\n", rates.FDR.Value, rates.FWER.Value)
	// Output: FDR 0.04, FWER 0.18
}
