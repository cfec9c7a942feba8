package timeline

import (
	"errors"
	"fmt"
	"math"
	"math/bits"
	"strconv"
	"time"

	"github.com/occam/occam/table"
)

// Lengths in seconds.
const (
	hour = 3600
	day  = table.SecondsPerDay
	week = 7 * day
	year = 365.25 * day
)

// A Unit is what a calendar counts.
type Unit string

// The units.
const (
	Numbers  Unit = "numbers"
	Seconds  Unit = "seconds"
	Days     Unit = "days"
	OpenDays Unit = "open days" // some days of the week, such as Monday to Friday
	Months   Unit = "months"
)

// The days of a month that have no fixed number. A month's last day is 31.
const (
	firstWeekday = -1
	lastWeekday  = -2
)

// A Calendar numbers evenly spaced times.
type Calendar struct {
	Unit Unit `json:"unit"`
	// Step k is Origin + k·Step units from 1970, or from 0.
	Origin float64 `json:"origin"`
	Step   float64 `json:"step"`
	// Clock is the local time of day in seconds, for days and months.
	Clock float64 `json:"clock,omitempty"`
	// Day is the day of the month, and Open has a bit for each open day of the week, from Thursday.
	Day  int   `json:"day,omitempty"`
	Open uint8 `json:"open,omitempty"`
	// Decimals is how many the numbers are written with.
	Decimals int `json:"decimals,omitempty"`
	// Uneven says that some times lie between steps.
	Uneven   bool     `json:"uneven,omitempty"`
	Spelling Spelling `json:"spelling"`
}

// Check refuses a calendar that no series could have.
func (c Calendar) Check() error {
	known := c.Unit == Numbers || c.Unit == Seconds || c.Unit == Days || c.Unit == OpenDays && 0 < c.Open && c.Open < 1<<7 ||
		c.Unit == Months && c.Day != 0 && lastWeekday <= c.Day && c.Day <= 31
	if !known || !(c.Step > 0) || c.Spelling.Dates() == (c.Unit == Numbers) || c.Decimals < 0 || !(0 <= c.Clock && c.Clock < day) ||
		c.Unit != Numbers && !(math.Abs(c.Origin) <= lastDate && c.Step <= lastDate) {
		return errors.New("its calendar is not valid")
	}
	return c.Spelling.Check()
}

// Time returns the time of a step.
func (c Calendar) Time(step int) float64 {
	at := c.Origin + float64(step)*c.Step
	switch c.Unit {
	case Numbers:
		rounded, _ := strconv.ParseFloat(strconv.FormatFloat(at, 'f', min(c.Decimals, 340), 64), 64)
		return rounded
	case Seconds:
		return at
	case OpenDays:
		perWeek := float64(bits.OnesCount8(c.Open))
		weeks, open := math.Floor(at/perWeek), c.Open
		for range int(at - weeks*perWeek) {
			open &= open - 1
		}
		at = 7*weeks + float64(bits.TrailingZeros8(open))
	case Months:
		at = dayIn(int(at), c.Day)
	}
	local := at*day + c.Clock
	return local - float64(c.Spelling.offset(local-float64(c.Spelling.offset(local+week))+hour))
}

// Reaches reports whether a step has a time that can be written.
func (c Calendar) Reaches(step int) bool {
	t := c.Time(step)
	return !math.IsInf(t, 0) && t > c.Time(step-1) && (c.Unit == Numbers || firstDate <= t && t <= lastDate)
}

// Index returns the step nearest to a time.
func (c Calendar) Index(t float64) float64 { return math.Floor((c.count(t)-c.Origin)/c.Step + 0.5) }

// Year returns the steps in a year, if they are days or weeks, and else 0.
func (c Calendar) Year() float64 {
	if c.Unit != Days || c.Step != 1 && c.Step != 7 {
		return 0
	}
	return year / day / c.Step
}

// Anniversary returns the step nearest to the date of another, so many years later. The calendar must have a [Calendar.Year].
func (c Calendar) Anniversary(step, years int) int {
	date := inUTC((c.Origin+float64(step)*c.Step)*day).AddDate(years, 0, 0)
	return int(math.Round((float64(date.Unix())/day - c.Origin) / c.Step))
}

// count returns a time in the calendar's units.
func (c Calendar) count(t float64) float64 {
	if c.Unit == Numbers || c.Unit == Seconds {
		return t
	}
	days := math.Floor(c.Spelling.Local(t) / day)
	switch c.Unit {
	case OpenDays:
		weeks := math.Floor(days / 7)
		return weeks*float64(bits.OnesCount8(c.Open)) + float64(bits.OnesCount8(c.Open&(1<<int(days-7*weeks)-1)))
	case Months:
		y, m, _ := inUTC(days * day).Date()
		return float64(12*(y-1970) + int(m) - 1)
	}
	return days
}

// dayIn returns a day of a month, both counted from 1970.
func dayIn(month, dayOfMonth int) float64 {
	date, toward := time.Date(1970, time.Month(month+2), 0, 0, 0, 0, 0, time.UTC), -1
	switch {
	case dayOfMonth == firstWeekday:
		date, toward = date.AddDate(0, 0, 1-date.Day()), 1
	case dayOfMonth > 0:
		date = date.AddDate(0, 0, min(dayOfMonth-date.Day(), 0))
	}
	for dayOfMonth < 0 && (date.Weekday() == time.Saturday || date.Weekday() == time.Sunday) {
		date = date.AddDate(0, 0, toward)
	}
	return float64(date.Unix() / day)
}

// Cycles returns the lengths in steps of the hour, day, week and year, of those
// that hold at least two steps, shortest first. They need not be whole.
func (c Calendar) Cycles() (cycles []float64) {
	var spans []float64
	switch open := float64(bits.OnesCount8(c.Open)); c.Unit {
	case Numbers: // such as years in twelfths
		spans = []float64{1}
	case Seconds:
		spans = []float64{hour, day, week, year}
	case Days:
		spans = []float64{7, year / day}
	case OpenDays:
		spans = []float64{open, open * year / week}
	case Months:
		spans = []float64{12}
	}
	for _, span := range spans {
		if steps := span / c.Step; steps > 1.99 {
			if math.Abs(steps-math.Round(steps)) < 0.01 {
				steps = math.Round(steps)
			}
			cycles = append(cycles, steps)
		}
	}
	return cycles
}

// Noun names one step, like "month". It is "step" if there is no such word.
func (c Calendar) Noun() string {
	const mondayToFriday = 0b1110011
	if c.Unit == OpenDays && c.Open == mondayToFriday {
		return "business day"
	}
	if noun, ok := map[string]string{"1 seconds": "second", "60 seconds": "minute", "3600 seconds": "hour", "1 days": "day", "7 days": "week",
		"1 open days": "open day", "1 months": "month", "3 months": "quarter", "12 months": "year"}[fmt.Sprint(c.Step, " ", c.Unit)]; ok {
		return noun
	}
	return "step"
}

// String gives the length of a step, like "month" or "900 seconds".
func (c Calendar) String() string {
	switch noun := c.Noun(); {
	case noun != "step":
		return noun
	case c.Unit == Numbers:
		return fmt.Sprintf("%.6g", c.Step)
	}
	return fmt.Sprintf("%.10g %s", c.Step, c.Unit)
}
