package zellner

import (
	"math"
	"testing"
)

func TestTablesAndPiecesAgreeWithQuadrature(t *testing.T) {
	const slopes, least = 6, 0.2
	for _, prior := range []Prior{JZS, HyperG, G} {
		for _, n := range []float64{7, 60, 5000} {
			s := NewScore(prior, n, slopes)
			logUnit := s.ExactLogFactor(3, least)
			table := s.NewTable(slopes, least, logUnit, logUnit-60, 1<<20)
			for k := 1; k <= slopes; k++ {
				for rss := table.Least; rss < 1; rss *= 1 + 3.7/(n+50) {
					got, logWant := []float64{0, 0}, math.Inf(-1)
					if table.Factors(got, []float64{rss, math.Inf(1)}, 1, []int32{int32(k - 1), 0}); s.Allows(k) {
						if logWant = s.ExactLogFactor(k, rss); math.Abs(s.LogFactor(k, rss)-logWant) > 1e-8 {
							t.Fatalf("%s, n %v, k %d, rss %v: the piece gives %v, want %v", prior, n, k, rss, s.LogFactor(k, rss), logWant)
						}
					}
					if want := math.Exp(logWant - logUnit); math.Abs(got[0]-want) > 1e-7*want+math.Exp(-60) || got[1] != 0 {
						t.Fatalf("%s, n %v, k %d, rss %v: the table gives %v, want %v and 0", prior, n, k, rss, got, want)
					}
				}
			}
		}
	}
}
