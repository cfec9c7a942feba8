package models_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"

	"gonum.org/v1/gonum/mathext"

	"github.com/occam/occam"
	"github.com/occam/occam/modelfile"
	"github.com/occam/occam/models"
	"github.com/occam/occam/table"
)

// A coin is fair, or has a bias with Jeffreys's prior. Its fields are its sufficient statistics.
type coin struct {
	Heads  float64
	Tosses occam.Fingerprint
}

func fitCoin(ctx context.Context, src table.Source, column string) (coin, error) {
	return table.UntilSettled(func() (all coin, err error) {
		fields, err := src.Schema().Match([]table.Field{{Name: column, Kind: table.Numbers}})
		if err != nil {
			return all, err
		}
		err = src.Scan(ctx, table.Request{Fields: fields}, func(batch *table.Batch) (func() error, error) {
			var part coin // batches are counted at once, and merged in order
			for row, toss := range batch.Columns[0].Values {
				if toss != 0 && toss != 1 {
					return nil, fmt.Errorf("%s: %q must be 0 or 1", batch.Where(row), column)
				}
				part.Heads += toss
				part.Tosses.Add(toss)
			}
			return func() error { all.Heads += part.Heads; all.Tosses.Merge(part.Tosses); return nil }, nil
		})
		return all, err
	})
}

func (c coin) Kind() string { return "coin" }

func (c coin) MarshalJSON() ([]byte, error) {
	type fields coin
	return json.Marshal(fields(c))
}

func decodeCoin(data []byte) (occam.Model, error) {
	var c coin
	if err := json.Unmarshal(data, &c); err != nil {
		return nil, err
	}
	if c.Heads < 0 || c.Heads > float64(c.Tosses.Rows) {
		return nil, errors.New("its count of heads is impossible")
	}
	return c, nil
}

func (c coin) Result(float64) occam.Result {
	n, of := float64(c.Tosses.Rows), occam.Data{Response: "toss", Measure: occam.Mass, Fingerprint: c.Tosses}
	ranking, _ := occam.Compare( // both are finite, and of the same tosses
		occam.Evidence{Model: "fair", Log: -n * math.Ln2, Method: occam.Exact, Of: of},
		occam.Evidence{Model: "biased", Log: mathext.Lbeta(c.Heads+0.5, n-c.Heads+0.5) - math.Log(math.Pi), Method: occam.Exact, Of: of},
	)
	return occam.Result{
		Command: "coin",
		Answer:  fmt.Sprintf("The coin is %s, with probability %.2f.", ranking[0].Name, ranking[0].Probability),
		Tables:  []occam.Table{ranking.Table()},
	}
}

// A kind of one's own is saved and opened like the others.
func Example_newKind() {
	tosses, err := table.New(table.NumberColumn("toss", []float64{1, 1, 1, 0, 1, 1, 1, 1, 1, 1}))
	if err != nil {
		log.Fatal(err)
	}
	fit, err := fitCoin(context.Background(), tosses, "toss")
	if err != nil {
		log.Fatal(err)
	}
	var file bytes.Buffer
	if err := modelfile.Write(&file, fit); err != nil {
		log.Fatal(err)
	}

	decoders := models.Decoders()
	decoders["coin"] = decodeCoin
	model, err := decoders.Read(&file)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(model.Result(0).Answer)
	// Output: The coin is biased, with probability 0.90.
}
