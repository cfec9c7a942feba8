package hypothesis_test

import (
	"context"
	"fmt"
	"log"

	"github.com/occam/occam/hypothesis"
	"github.com/occam/occam/table"
)

func Example() {
	trial, err := table.New(
		table.LevelColumn("arm", []string{"drug", "drug", "drug", "drug", "placebo", "placebo", "placebo", "placebo"}),
		table.NumberColumn("score", []float64{14.1, 12.7, 15.9, 16.4, 9.8, 11.2, 10.4, 12.1}))
	if err != nil {
		log.Fatal(err)
	}
	found, err := hypothesis.Test{By: "arm"}.Fit(context.Background(), trial)
	if err != nil {
		log.Fatal(err)
	}
	score := found.Tests[0]
	fmt.Printf("%s minus %s: %.1f (%.1f to %.1f), p = %.3f\n", score.Group, found.Baseline, score.Estimate, score.Lower, score.Upper, score.PValue)
	// Output: drug minus placebo: 3.9 (1.3 to 6.5), p = 0.011
}

func ExampleOptions_Shares() {
	a, b := hypothesis.Count{Events: 1500, Trials: 50000}, hypothesis.Count{Events: 1650, Trials: 50000}
	outcome, err := hypothesis.Options{}.Shares(a, b)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("lift %.2f, p = %.3f, ln BF = %.2f\n", outcome.Lift, outcome.PValue, outcome.LogBF)
	// Output: lift 0.10, p = 0.007, ln BF = 1.53
}
