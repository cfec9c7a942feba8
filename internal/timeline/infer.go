package timeline

import (
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"
)

// Calendar finds the calendar of rising times, of which there is at least one.
// If they are sparse, as when only the days with a sale have a row, it is the
// coarsest that holds them all; otherwise one that they would mostly leave
// empty gives way to their usual spacing, and is uneven.
func (s Spelling) Calendar(times []float64, sparse bool) Calendar {
	c := Calendar{Unit: Numbers, Spelling: s}
	if s.Dates() {
		c.findUnit(times)
	} else {
		for _, t := range times {
			if t != math.Trunc(t) {
				_, decimals, _ := strings.Cut(strconv.FormatFloat(t, 'f', -1, 64), ".")
				c.Decimals = max(c.Decimals, len(decimals))
			}
		}
	}
	counts := make([]float64, len(times))
	for i, t := range times {
		counts[i] = c.count(t)
	}
	c.findStep(counts, sparse)
	return c
}

// findUnit tells seconds from days, open days and months.
func (c *Calendar) findUnit(times []float64) {
	c.Unit = Days
	days, clocks := make([]float64, len(times)), make([]float64, len(times))
	for i, t := range times {
		days[i] = c.count(t)
		if clocks[i] = c.Spelling.Local(t) - days[i]*day; i > 0 && days[i] <= days[i-1] {
			c.Unit = Seconds
			return
		}
		c.Open |= 1 << int(days[i]-7*math.Floor(days[i]/7))
	}
	slices.Sort(clocks)
	open, n := c.Open, float64(len(days))
	c.Clock, c.Open = clocks[len(clocks)/2], 0
	if c.findMonths(times, days) {
		return
	}
	// Days of the week are closed if chance would not have left them all out, or if no other day is.
	if perWeek := float64(bits.OnesCount8(open)); 1 < perWeek && perWeek < 7 {
		trial := *c
		trial.Unit, trial.Open = OpenDays, open
		complete := trial.count(times[len(times)-1])-trial.count(times[0]) == n-1
		if n*math.Log(7/perWeek) > 6 || complete && perWeek >= 5 && days[len(days)-1]-days[0] >= 7 {
			*c = trial
		}
	}
}

// findMonths looks for at most one time in each month, on about the same day.
func (c *Calendar) findMonths(times, days []float64) bool {
	trial := *c
	trial.Unit = Months
	months, dates := make([]int, len(times)), make([]int, len(times))
	for i, t := range times {
		if months[i], dates[i] = int(trial.count(t)), inUTC(days[i]*day).Day(); i > 0 && months[i] == months[i-1] {
			return false
		}
	}
	slices.Sort(dates)
	for _, trial.Day = range []int{31, dates[len(dates)-1], lastWeekday, firstWeekday} {
		fits := len(times) > 1
		for i := 0; fits && i < len(times); i++ {
			fits = dayIn(months[i], trial.Day) == days[i]
		}
		if fits {
			*c = trial
			return true
		}
	}
	if gaps := sortedGaps(days); len(gaps) < 2 || gaps[0] == gaps[len(gaps)-1] || dates[len(dates)-1]-dates[0] > 10 {
		return false
	}
	trial.Day = dates[len(dates)/2]
	*c = trial
	return true
}

func sortedGaps(x []float64) []float64 {
	gaps := make([]float64, len(x)-1)
	for i := range gaps {
		gaps[i] = x[i+1] - x[i]
	}
	slices.Sort(gaps)
	return gaps
}

// findStep sets the origin and the step from times in the calendar's units.
func (c *Calendar) findStep(counts []float64, sparse bool) {
	c.Origin, c.Step = counts[len(counts)-1], 1
	gaps := sortedGaps(counts)
	if len(gaps) == 0 {
		return
	}
	span, usual := c.Origin-counts[0], gaps[(len(gaps)-1)/2]
	for _, step := range []float64{refine(gaps), commonDivisor(gaps)} {
		dense := span/step <= 4*float64(len(gaps)) || gaps[len(gaps)/8] < 1.5*step
		between := func(t float64) bool { return math.Abs(math.Remainder(t-c.Origin, step)) > 0.02*step }
		if step > 0 && (dense || sparse) && !slices.ContainsFunc(counts, between) {
			c.Step = step
			return
		}
	}
	if c.Step, c.Uneven = usual, true; c.Unit == Numbers || c.Unit == Seconds {
		c.Step = roundStep(usual, c.Unit)
	}
	for i := len(counts) - 1; i > 0; i-- { // a stray last time must not shift all the steps
		if counts[i]-counts[i-1] == c.Step {
			c.Origin = counts[i]
			break
		}
	}
}

// refine returns the step of which the least gap is one, allowing for times that were rounded.
func refine(gaps []float64) float64 {
	step, span, steps := gaps[0], 0.0, 0.0
	for _, gap := range gaps {
		span, steps = span+gap, steps+math.Round(gap/step)
		step = span / steps
	}
	if perUnit := math.Round(1 / step); step < 1 && math.Abs(perUnit*step-1)*steps < 0.02 {
		return 1 / perUnit
	}
	if whole := math.Round(step); math.Abs(whole/step-1)*steps < 0.02 {
		return whole
	}
	return step
}

// commonDivisor returns the greatest that whole gaps share, or 0 if some are not whole.
func commonDivisor(gaps []float64) (divisor float64) {
	for _, gap := range gaps {
		if gap != math.Trunc(gap) || gap > 1<<53 {
			return 0
		}
		for gap > 0 {
			divisor, gap = gap, math.Mod(divisor, gap)
		}
	}
	return divisor
}

// roundStep returns the round length that a spacing is near, or else its first two digits.
func roundStep(step float64, unit Unit) float64 {
	if unit == Seconds {
		for _, round := range []float64{15, 30, 60, 120, 300, 600, 900, 1800, hour, 2 * hour, 3 * hour, 4 * hour, 6 * hour, 12 * hour, day, week} {
			if math.Abs(step/round-1) < 0.1 {
				return round
			}
		}
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(step, 'e', 1, 64), 64)
	return rounded
}
