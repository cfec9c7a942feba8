package decide_test

import (
	"context"
	"fmt"
	"log"
	"math"
	"strings"
	"testing"

	"github.com/occam/occam/decide"
	"github.com/occam/occam/table"
)

func ExampleLosses_Best() {
	src, err := table.New(table.LevelColumn("truth", []string{"well", "ill"}), table.NumberColumn("dismiss", []float64{0, 10}),
		table.NumberColumn("treat", []float64{4, -1}), table.NumberColumn("review", []float64{1.5, 1.5}))
	if err != nil {
		log.Fatal(err)
	}
	losses, err := decide.ReadLosses(context.Background(), src)
	if err != nil {
		log.Fatal(err)
	}
	for _, ill := range []float64{0.1, 0.3, 0.9} {
		action, loss := losses.Best([]float64{1 - ill, ill})
		fmt.Printf("%s %.1f\n", losses.Actions[action], loss)
	}
	// Output:
	// dismiss 1.0
	// review 1.5
	// treat -0.5
}

func TestTiesGoToTheFirstActionDespiteRounding(t *testing.T) {
	losses := decide.Losses{Classes: []string{"a", "b", "c"}, Actions: []string{"first", "second"}, Values: [][]float64{{1, 0}, {1, 0}, {0, 1}}}
	if action, _ := losses.Best([]float64{0.1, 0.2, 0.3}); action != 0 {
		t.Error(action)
	}
}

func TestLossesAreMatchedWithClasses(t *testing.T) {
	for want, losses := range map[string]decide.Losses{
		"[[2] [1]]":             {Classes: []string{"YES", "maybe", "no"}, Actions: []string{"go"}, Values: [][]float64{{1}, {math.NaN()}, {2}}},
		`"yes" has no row`:      {Classes: []string{"no"}, Actions: []string{"go"}, Values: [][]float64{{1}}},
		`"no" has two rows`:     {Classes: []string{"no", "no"}, Actions: []string{"go"}, Values: [][]float64{{1}, {2}}},
		`"go" has no loss for`:  {Classes: []string{"no", "yes"}, Actions: []string{"go"}, Values: [][]float64{{1}, {math.NaN()}}},
		"losses need an action": {},
	} {
		if got := fmt.Sprint(losses.For([]string{"no", "yes"})); !strings.Contains(got, want) {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
