package family_test

import (
	"context"
	"fmt"
	"math"

	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam/family"
)

func Example() {
	var s family.PoissonStats
	s.Add(3, 5, 4)
	post, err := family.JeffreysPoisson().Update(s)
	if err != nil {
		panic(err)
	}
	rate := post.Parameter()
	fmt.Printf("rate %.2f, from %.2f to %.2f\n", rate.Mean(), rate.Quantile(0.025), rate.Quantile(0.975))
	fmt.Printf("the next count is 0 with probability %.4f\n", math.Exp(post.Predictive().LogDensity(0)))
	fmt.Println("as if there had been", post.Virtual().Text)
	// Output:
	// rate 4.17, from 2.19 to 6.77
	// the next count is 0 with probability 0.0274
	// as if there had been 12.5 events in 3 observations
}

func ExampleLookup() {
	gamma, err := family.Lookup("gamma", family.Known{"shape": 2})
	if err != nil {
		panic(err)
	}
	var s family.Summary
	s.Add(1.5, 0.5, 2.25, 0.75)
	post, err := gamma.Update(context.Background(), &s)
	if err != nil {
		panic(err)
	}
	fmt.Printf("under the prior %s, the mean %s is %.3f\n", gamma.Jeffreys.Form, gamma.Parameters[0].Name, post.Parameters[0].Mean())
	// Output: under the prior 1/rate, the mean rate is 1.600
}

// Pareto's density α/x^(α+1), from 1 up, has h(x) = 1/x, t(x) = −ln x and a(α) = −ln α.
func ExampleCanonical() {
	pareto := &family.Canonical{
		Natural: []family.Parameter{{Name: "alpha", Low: 0, High: math.Inf(1)}},
		H: func(x []float64) float64 {
			if x[0] < 1 {
				return math.Inf(-1)
			}
			return -math.Log(x[0])
		},
		T: func(dst, x []float64) { dst[0] = -math.Log(x[0]) },
		A: func(eta []family.Dual) family.Dual { return hyperdual.Scale(-1, hyperdual.Log(eta[0])) },
	}
	ctx, s := context.Background(), pareto.NewStats()
	for _, x := range []float64{1.2, 3.5, 1.1, 1.9} {
		s.Add(x)
	}
	prior, _ := pareto.Jeffreys(ctx)
	post, err := prior.Update(ctx, s)
	if err != nil {
		panic(err)
	}
	alpha, _ := post.Parameter(ctx, 0)
	fmt.Printf("proper prior: %v; information at 2: %v; mean alpha: %.3f\n", prior.Proper(), pareto.Fisher([]float64{2}).At(0, 0), alpha.Mean())
	// Output: proper prior: false; information at 2: 0.25; mean alpha: 1.841
}
