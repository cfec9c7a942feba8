package family

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/stat/distuv"
)

func TestStudentTAgreesWithGonum(t *testing.T) {
	ours, theirs := StudentT{3, 2, 5}, distuv.StudentsT{Mu: 3, Sigma: 2, Nu: 5}
	for _, pair := range [][2]float64{{ours.LogDensity(1), theirs.LogProb(1)}, {ours.CDF(1), theirs.CDF(1)},
		{ours.Survival(9), theirs.Survival(9)}, {ours.Quantile(0.9), theirs.Quantile(0.9)}, {ours.Variance(), theirs.Variance()}} {
		if math.Abs(pair[0]-pair[1]) > 1e-10 {
			t.Errorf("got %v, want %v", pair[0], pair[1])
		}
	}
}

func TestMixtureQuantilesInvertTheCDF(t *testing.T) {
	for _, df := range []float64{2, 4.5, 50, math.Inf(1)} {
		m := TMixture{NewTShape(df), []TPart{{0.5, -40, 0.01}, {0.3, 3, 2}, {0.2, 1e3, 50}}}
		for _, p := range []float64{1e-3, 0.025, 0.3, 0.6, 0.79, 0.9, 0.999} {
			var cdf float64
			for _, part := range m.Parts {
				cdf += part.Weight * StudentT{part.Centre, part.Scale, df}.CDF(m.Quantile(p))
			}
			if math.Abs(cdf-p) > 1e-6*min(p, 1-p)+1e-8 {
				t.Errorf("df %v: the quantile of %v has the probability %v", df, p, cdf)
			}
		}
	}
}

func TestMixtureWithAPointMass(t *testing.T) {
	m := TMixture{NewTShape(10), []TPart{{0.1, 5, 0.1}, {0.9, 0, 0}}}
	if low, high := m.Quantile(0.025), m.Quantile(0.95); low != 0 || math.Abs(high-5) > 1e-6 {
		t.Errorf("got %v and %v, want 0 and 5", low, high)
	}
	if mean, variance := m.MeanAndVariance(); math.Abs(mean-0.5) > 1e-14 || math.Abs(variance-2.25125) > 1e-14 {
		t.Errorf("got the mean %v and the variance %v", mean, variance)
	}
	m.MoveTo(7, 4)
	if mean, variance := m.MeanAndVariance(); math.Abs(mean-7) > 1e-14 || math.Abs(variance-4) > 1e-14 {
		t.Errorf("moved to the mean %v and the variance %v", mean, variance)
	}
}
