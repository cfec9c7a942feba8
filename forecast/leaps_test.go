package forecast

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/occam/occam/table"
)

func TestAFreshShiftMayGoBack(t *testing.T) {
	for held, covered := range map[int]bool{2: true, 20: false} {
		s := fitOf(t, Forecaster{}, draw(2, 200, func(rng *rand.Rand, t float64) float64 {
			if int(t) >= 200-held {
				return 200 + 5*rng.NormFloat64()
			}
			return 100 + 5*rng.NormFloat64()
		})).Series[0]
		if p := s.At(1); !near(p.Quantile(0.5), 200, 15) || (p.Quantile(0.025) < 100) != covered || (s.Total().Quantile(0.025) < 1200) != covered {
			t.Errorf("after %d high values the median is %v, the lower limit %v, and the total's %v", held, p.Quantile(0.5), p.Quantile(0.025), s.Total().Quantile(0.025))
		}
	}
}

func TestTotalsAllowForSpikes(t *testing.T) {
	values := draw(1, 200, func(rng *rand.Rand, _ float64) float64 { return 100 + rng.NormFloat64() })
	for _, at := range []int{17, 90, 151} {
		values[at] += 100
	}
	s := fitOf(t, Forecaster{Horizon: 20}, values).Series[0]
	spiked := 1 - math.Exp(-20*3.0/200)
	if total := s.Total(); !near(s.At(1).Mean(), 100, 0.5) || !near(total.Mean(), 2030, 5) || !near(1-total.CDF(2030), spiked, 0.03) {
		t.Errorf("a step's mean is %v and the total's %v, which holds a spike with probability %v, want %v", s.At(1).Mean(), total.Mean(), 1-total.CDF(2030), spiked)
	}
}

func TestYearlyPeaksComeAgain(t *testing.T) {
	for _, c := range []struct{ year, days, steps, peak int }{{2024, 1, 800, 22}, {2022, 7, 110, 3}} { // 2024 has a leap day
		var times []float64
		last := time.Date(c.year, time.December, 2, 0, 0, 0, 0, time.UTC)
		values := draw(1, c.steps, func(rng *rand.Rand, t float64) float64 {
			date := last.AddDate(0, 0, (int(t)+1-c.steps)*c.days)
			if times = append(times, float64(date.Unix())); date.Month() == time.December && 24-c.days < date.Day() && date.Day() <= 24 {
				return 200 + 4*rng.NormFloat64()
			}
			return 100 + 4*rng.NormFloat64()
		})
		column := table.NumberColumn("day", times)
		column.Kind = table.Times
		s := fitOf(t, Forecaster{Time: "day", Horizon: 30}, values, column).Series[0]
		for step := 1; step <= 30; step++ {
			want := 100.0
			if step == c.peak {
				want = 200
			}
			if got := s.At(step).Quantile(0.5); !near(got, want, 10) {
				t.Errorf("steps of %d days: step %d has the median %v, want %v", c.days, step, got, want)
			}
		}
		if !near(s.Period(), 365.25/float64(c.days), 1e-9) || !near(s.Total().Mean(), 3100, 40) {
			t.Errorf("steps of %d days: period %v, total %v", c.days, s.Period(), s.Total().Mean())
		}
	}
}

func TestFrequentSpikesWidenOnlyTheTailOfAStep(t *testing.T) {
	values := draw(1, 200, func(rng *rand.Rand, _ float64) float64 { return 100 + rng.NormFloat64() })
	for at := 7; at < 200; at += 11 + at%17 {
		values[at] += 100
	}
	fit := fitOf(t, Forecaster{Periods: []float64{1}}, values)
	p, rate := fit.Series[0].At(1), float64(len(fit.Series[0].leaps.spikes))/200
	if rate < 0.04 || !near(p.Quantile(0.5), 100, 0.5) || p.Quantile(0.025) < 97 || !near(1-p.CDF(130), rate, 0.005) {
		t.Errorf("spikes come at the rate %v; the median is %v, the lower limit %v, and a spike's probability %v", rate, p.Quantile(0.5), p.Quantile(0.025), 1-p.CDF(130))
	}
}

func TestALoneSpikeCountsUnlessItIsASlip(t *testing.T) {
	for value, counts := range map[float64]bool{150: true, 1000: false} {
		values := draw(1, 100, func(rng *rand.Rand, _ float64) float64 { return 100 + rng.NormFloat64() })
		values[40] = value
		if upper := fitOf(t, Forecaster{}, values).Series[0].Total().Quantile(0.975); (upper > 1230) != counts {
			t.Errorf("after one value of %v the total's upper limit is %v", value, upper)
		}
	}
}
