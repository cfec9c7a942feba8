package classify_test

import (
	"context"
	"fmt"
	"log"

	"github.com/occam/occam/classify"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func ExampleClassifier() {
	ctx := context.Background()
	src, err := tablefile.Open(ctx, "../examples/data/penguins.csv")
	if err != nil {
		log.Fatal(err)
	}
	defer src.Close()
	fit, err := classify.Classifier{Target: "species"}.Fit(ctx, src)
	if err != nil {
		log.Fatal(err)
	}
	p, err := fit.Predict(table.Row{"island": "Dream", "bill_length_mm": 50, "bill_depth_mm": 19, "sex": "male"})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("the %s model is right for %.0f%%, and says %s\n", fit.Model, 100*fit.Models[0].Accuracy, p.Class)
	// Output: the linear model is right for 99%, and says Chinstrap
}

func ExampleOnline() {
	model, err := classify.Classifier{Target: "team", Text: []string{"body"}}.NewOnline(table.Schema{
		{Name: "body", Kind: table.Levels}, {Name: "team", Kind: table.Levels}})
	if err != nil {
		log.Fatal(err)
	}
	for _, ticket := range [][2]string{
		{"billing", "Please refund my invoice"}, {"billing", "A wrong invoice, and no refund"},
		{"support", "The app will crash at login"}, {"support", "Another crash after login"},
	} {
		if err := model.Learn(ticket[0], classify.Row{Labels: []string{ticket[1]}}); err != nil {
			log.Fatal(err)
		}
	}
	team, _, err := model.Score(classify.Row{Labels: []string{"Where is my refund?"}}, nil)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(team)
	// Output: billing
}
