package regress_test

import (
	"context"
	"fmt"
	"log"

	"github.com/occam/occam/regress"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func ExampleLinear() {
	ctx := context.Background()
	src, err := tablefile.Open(ctx, "../examples/data/cement.csv")
	if err != nil {
		log.Fatal(err)
	}
	defer src.Close()
	fit, err := regress.Linear{Target: "y"}.Fit(ctx, src)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s has probability %.2f\n", fit.Models[0].Name, fit.Models[0].Probability)
	fmt.Printf("x1 matters with probability %.2f\n", fit.Inclusion("x1"))
	// Output:
	// x1 + x2 has probability 0.45
	// x1 matters with probability 0.98
}

type loaf struct {
	Yeast  float64
	Flour  string
	Height float64
}

func loaves() []loaf {
	return []loaf{{5, "rye", 6.1}, {7, "rye", 7.2}, {9, "rye", 7.9}, {11, "rye", 9.1},
		{5, "wheat", 8.9}, {7, "wheat", 10.1}, {9, "wheat", 10.8}, {11, "wheat", 12.2}}
}

func ExampleFit_Predict() {
	src, err := table.FromStructs(loaves())
	if err != nil {
		log.Fatal(err)
	}
	fit, err := regress.Linear{Target: "Height"}.Fit(context.Background(), src)
	if err != nil {
		log.Fatal(err)
	}
	height, err := fit.Predict(table.Row{"Yeast": 8, "Flour": "wheat"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("from %.1f to %.1f\n", height.Quantile(0.025), height.Quantile(0.975))
	// Output: from 9.9 to 11.1
}

func ExampleStats() {
	stats, err := regress.Linear{Target: "height"}.NewStats(table.Schema{
		{Name: "yeast", Kind: table.Numbers}, {Name: "flour", Kind: table.Levels}, {Name: "height", Kind: table.Numbers}})
	if err != nil {
		log.Fatal(err)
	}
	for _, l := range loaves() {
		if err := stats.Add(table.Row{"yeast": l.Yeast, "flour": l.Flour, "height": l.Height}); err != nil {
			log.Fatal(err)
		}
	}
	fit, err := stats.Fit(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(fit.Models[0].Name)
	// Output: yeast + flour
}

func ExampleFit_Merge() {
	ctx := context.Background()
	fitOf := func(rows []loaf) *regress.Fit {
		src, err := table.FromStructs(rows)
		if err != nil {
			log.Fatal(err)
		}
		fit, err := regress.Linear{Target: "Height"}.Fit(ctx, src)
		if err != nil {
			log.Fatal(err)
		}
		return fit
	}
	rye, wheat := fitOf(loaves()[:4]), fitOf(loaves()[4:])
	both, err := rye.Merge(ctx, wheat)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rye.Models[0].Name, "|", both.(*regress.Fit).Models[0].Name)
	// Output: Yeast | Yeast + Flour
}
