package cluster

import (
	"strings"
	"testing"

	"github.com/occam/occam/table"
)

func TestFarClusterInAWideTableIsNotSkipped(t *testing.T) {
	numbers := drawn(20, 518, stream(1).NormFloat64)
	for row := range 18 {
		numbers[0][row] += 200
	}
	if fit := fitOf(t, Mixture{MaxK: 3}, tableOf(numbers)); len(fit.Clusters) != 2 || fit.saved.Skipped != 0 {
		t.Error(fit.answer(), fit.Warnings)
	}
}

func TestRowsThatComeInTurnsAreAllSampled(t *testing.T) {
	numbers := drawn(2, 40_000, stream(2).NormFloat64)
	for row := range numbers[0] {
		numbers[0][row] += 4.5 * float64(row%2)
	}
	if fit := fitOf(t, Mixture{MaxK: 2, Covariance: []Form{Diagonal}}, tableOf(numbers)); fit.Groups != 2 {
		t.Error(fit.answer())
	}
}

func TestSpikesHideNoClusters(t *testing.T) {
	random := stream(3)
	numbers := drawn(2, 600, random.NormFloat64)
	for row := range numbers[0] {
		numbers[0][row] = []float64{0, 0, float64(20 + random.IntN(5)), float64(50 + random.IntN(5))}[row%4]
	}
	fit := fitOf(t, Mixture{MaxK: 3}, tableOf(numbers))
	if answer := fit.Result(0).Answer; len(fit.Clusters) < 2 || len(fit.Clusters) == 2 && !strings.Contains(answer, "50% of the rows have x0=0") {
		t.Error(answer)
	}
	if aside := fitOf(t, Mixture{MaxK: 3}, shop()).asides(); aside != "" {
		t.Errorf("a spike that has its own cluster is told of again:%s", aside)
	}
}

func TestAPileOfCopiesDragsNoCluster(t *testing.T) {
	numbers := drawn(2, 600, stream(4).NormFloat64)
	for row := range 600 {
		numbers[0][row], numbers[1][row] = numbers[0][row]+10+8*float64(row%2), numbers[1][row]+10
		if row >= 400 {
			numbers[0][row], numbers[1][row] = 0, 0
		}
	}
	for d := 1; d <= 2; d++ {
		fit := fitOf(t, Mixture{MaxK: 3}, tableOf(numbers[:d]))
		if len(fit.Clusters) != 2 || len(fit.Warnings) != 1 || !strings.Contains(warning(fit, copiesCode), "200 rows with x0=0") || fit.asides() == "" {
			t.Fatal(fit.answer(), fit.Warnings)
		}
		near(t, "the lower mean", min(fit.Clusters[0].Mean["x0"], fit.Clusters[1].Mean["x0"]), 10, 0.2)
	}
	// With a level that varies they are no copies, and their spikes make a cluster.
	sex := make([]string, 600)
	for row := range sex {
		sex[row] = []string{"f", "m"}[row/2%2]
	}
	for _, method := range []Method{Variational, EM} {
		fit := fitOf(t, Mixture{MaxK: 4, Method: method}, tableOf(numbers, table.LevelColumn("sex", sex)))
		if len(fit.Clusters) != 3 || fit.asides() != "" {
			t.Fatal(method, fit.answer(), fit.asides())
		}
		near(t, "the largest weight", fit.Clusters[0].Weight, 1.0/3, 0.01)
		if caption := fit.mapPlot().Caption; strings.Count(caption, "no numbers") != 1 {
			t.Error(caption)
		}
	}
}

func TestWarnsOfRepeatedRows(t *testing.T) {
	numbers := drawn(3, 300, stream(5).NormFloat64)
	if fit := fitOf(t, Mixture{MaxK: 1}, tableOf(numbers)); len(fit.Warnings) > 0 {
		t.Error(fit.Warnings)
	}
	for j, column := range numbers {
		numbers[j] = append(column, column...)
	}
	if fit := fitOf(t, Mixture{MaxK: 1}, tableOf(numbers)); warning(fit, "repeats") == "" {
		t.Error(fit.Warnings)
	}
}
