package report

import (
	"math"
	"time"

	"gonum.org/v1/plot"
)

// dateTicks is [extent.ticks] for seconds since 1970, at round times of the calendar.
func (e extent) dateTicks(fit func([]plot.Tick) bool) (ticks []plot.Tick) {
	const minute, hour, day, farthest = 60, 3600, 86400, 1e12
	if !(-farthest < e.low && e.high < farthest) {
		return e.ticks(fit)
	}
	seconds := func(n int64) time.Time { return time.Unix(n, 0).UTC() }
	months := func(n int64) time.Time { return time.Date(0, time.Month(n+1), 1, 0, 0, 0, 0, time.UTC) }
	start := seconds(int64(math.Floor(e.low)))
	month := int64(12*start.Year() + int(start.Month()) - 1)
	for _, scale := range []struct {
		at     func(int64) time.Time
		from   int64
		layout string
		steps  []int64
	}{
		{seconds, start.Unix(), time.TimeOnly, []int64{1, 2, 5, 15, 30}},
		{seconds, start.Unix(), "15:04", []int64{minute, 2 * minute, 5 * minute, 15 * minute, 30 * minute, hour, 2 * hour, 3 * hour}},
		{seconds, start.Unix(), "2 Jan 15:04", []int64{6 * hour, 12 * hour}},
		{seconds, start.Unix(), "2 Jan", []int64{day, 2 * day, 7 * day, 14 * day}},
		{months, month, "Jan 2006", []int64{1, 2, 3, 6}},
		{months, month, "2006", []int64{12, 24, 60, 120, 240, 600, 1200, 2400, 6000, 12_000, 24_000, 120_000}},
	} {
		for _, step := range scale.steps {
			ticks = nil
			for n := scale.from / step * step; float64(scale.at(n).Unix()) <= e.high && len(ticks) <= mostTicks; n += step {
				if t := scale.at(n); float64(t.Unix()) >= e.low {
					ticks = append(ticks, plot.Tick{Value: e.share(float64(t.Unix())), Label: t.Format(scale.layout)})
				}
			}
			if len(ticks) < 2 || len(ticks) <= mostTicks && fit(ticks) {
				return ticks
			}
		}
	}
	return ticks
}
