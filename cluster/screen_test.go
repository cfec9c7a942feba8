package cluster

import (
	"math"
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

func TestRepeatedRowsFeignNoClusters(t *testing.T) {
	random := stream(5)
	once, joined := blobs(random, 2, 8, 90, 60), make([][]float64, 2)
	for row := range 150 {
		for range 1 + random.IntN(20) {
			joined[0], joined[1] = append(joined[0], once[0][row]), append(joined[1], once[1][row])
		}
	}
	fit := fitOf(t, Mixture{MaxK: 4}, tableOf(joined))
	if len(fit.Clusters) != 2 || fit.Rows != 150 || fit.Rows+fit.RowsSkipped != int64(len(joined[0])) || warning(fit, "repeats") == "" {
		t.Error(fit.answer(), fit.Warnings)
	}
	near(t, "the evidence", fit.Models[0].Evidence.Log, fitOf(t, Mixture{MaxK: 4}, tableOf(once)).Models[0].Evidence.Log, 0.05)
	for _, m := range []Mixture{{MaxK: 2, Method: EM}, {MinK: 2, MaxK: 2}} {
		if fit := fitOf(t, m, tableOf(joined)); fit.RowsSkipped > 0 {
			t.Error(m, fit.Warnings)
		}
	}
	returned := make([]string, len(joined[0]))
	for row := range returned {
		returned[row] = []string{"yes", "no"}[min(1, row%10)]
	}
	fit = fitOf(t, Mixture{MaxK: 2}, tableOf(joined, table.LevelColumn("returned", returned)))
	near(t, "the share of a level that varies among repeats", fit.Clusters[0].Shares["returned"]["yes"], 0.1, 0.07)
	rounded := drawn(2, 5000, func() float64 { return math.Round(5 * random.NormFloat64()) })
	if fit := fitOf(t, Mixture{MaxK: 1}, tableOf(rounded)); fit.RowsSkipped > 0 {
		t.Error(fit.Warnings)
	}
}

func TestASmallSpikeBendsNoCluster(t *testing.T) {
	random := stream(6)
	numbers := drawn(2, 600, random.NormFloat64)
	for row := range 600 {
		if numbers[0][row] += 10 + 8*float64(row%2); random.Float64() < 0.05 {
			numbers[0][row] = 0
		}
	}
	fit := fitOf(t, Mixture{MaxK: 4}, tableOf(numbers))
	if len(fit.Clusters) != 2 {
		t.Fatal(fit.answer())
	}
	for _, c := range fit.Clusters {
		near(t, "a standard deviation", c.SD["x0"], 1, 0.15)
	}
	if fit := fitOf(t, Mixture{MaxK: 1, Method: EM}, tableOf(numbers)); len(fit.Warnings) > 0 {
		t.Error(fit.Warnings)
	}
}

func TestAGradeThatMostRowsShareIsReadAsLevels(t *testing.T) {
	numbers := drawn(2, 400, stream(7).NormFloat64)
	for row := range 400 {
		numbers[0][row] = []float64{1, 0.5, 0.5, 0}[min(row%20, 3)]
	}
	if fit := fitOf(t, Mixture{MaxK: 1}, tableOf(numbers)); len(fit.Clusters[0].Shares["x0"]) != 3 {
		t.Error(fit.Clusters, fit.Warnings)
	}
}
