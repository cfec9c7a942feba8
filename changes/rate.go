package changes

import "math"

// A rate is a chance of a change at each row, with its prior probability.
type rate struct{ chance, logPrior float64 }

// newRates returns those that expect 1/16, ½, 4, 32… changes, with weights of 14, 1, 1, ½, ¼….
func newRates(rows int) []rate {
	rates, total := []rate{{1.0 / 16 / float64(rows), math.Log(14)}}, 14.0
	for expected, halved := 0.5, 2.0; expected <= max(float64(rows)/20, 0.5); expected, halved = 8*expected, halved/2 {
		weight := min(halved, 1)
		rates, total = append(rates, rate{expected / float64(rows), math.Log(weight)}), total+weight
	}
	for i := range rates {
		rates[i].logPrior -= math.Log(total)
	}
	return rates
}

func (r rate) logOdds() float64 { return math.Log(r.chance / (1 - r.chance)) }

// logWeight returns the log prior of the rate and of one partition of so many rows.
func (r rate) logWeight(changes, rows int) float64 {
	return r.logPrior + float64(changes)*r.logOdds() + float64(rows-1)*math.Log1p(-r.chance)
}
