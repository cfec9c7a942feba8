package dist_test

import (
	"context"
	"fmt"

	"github.com/occam/occam/dist"
)

func Example() {
	waits := []float64{0.3, 4.1, 1.2, 0.1, 7.9, 2.2, 0.6, 3.3, 1.5, 0.8, 12.4, 2.9}
	fit, err := dist.Comparison{Families: []string{"exponential", "normal"}}.FitValues(context.Background(), waits)
	if err != nil {
		panic(err)
	}
	fmt.Printf("%s, with probability %.3f\n", fit.Models[0].Name, fit.Models[0].Probability)
	fmt.Printf("a wait of 30 has a tail probability of %.4f\n", fit.Predict(30).Tail)
	// Output:
	// exponential, with probability 0.996
	// a wait of 30 has a tail probability of 0.0017
}
