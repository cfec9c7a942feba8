package cluster

import (
	"strings"
	"testing"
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
	if fit := fitOf(t, Mixture{MaxK: 2, Covariance: []Form{Diagonal}}, tableOf(numbers)); fit.groups() != 2 {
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
	if alone := fitOf(t, Mixture{MaxK: 3}, tableOf(numbers[:1])); !strings.Contains(warning(alone, "copies"), `0 in "x0"`) {
		t.Error(alone.Warnings)
	}
	if aside := fitOf(t, Mixture{MaxK: 3}, shop()).asides(); aside != "" {
		t.Errorf("a spike that has its own cluster is told of again:%s", aside)
	}
}
