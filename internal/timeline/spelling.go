package timeline

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"sort"
	"strconv"
	"time"
)

// A Spelling writes times as a table did. The zero value is for plain numbers.
type Spelling struct {
	// Parts are the pieces of a date: each one of the [elements], or else literal text.
	Parts []string `json:"parts,omitempty"`
	// Packed says that dates are numbers, like 20240314, or 202352 for a week.
	Packed bool `json:"packed,omitempty"`
	// Zones are the offsets from UTC, in the order of their use.
	Zones []Zone `json:"zones,omitempty"`
}

// A Zone is an offset in seconds, and the time from which it holds.
type Zone struct {
	From   float64 `json:"from"`
	Offset int     `json:"offset"`
}

// The elements that package time lacks. A week stands at its middle day, whose year it belongs to.
const (
	quarter    = "Q1"
	weekOfYear = "W01"
	bareHour   = "_15" // the hour of 24 without a leading zero
)

// The elements are layouts of package time, the preferred first.
var (
	dateElements = []string{"2006", "01", "02", "1", "2", "06", "Jan", "January", quarter}
	clockParts   = [][]string{{"15", "03", "3", bareHour}, {"04"}, {"05"}}
	zoneElements = []string{"Z07:00", "-07:00", "-0700", "-07"}
	fractions    = []string{".000", ".000000", ".000000000", ".999999"}
	elements     = slices.Concat(dateElements, slices.Concat(clockParts...), zoneElements, fractions, []string{"PM", "pm", weekOfYear})
)

// The range of dates, in seconds since 1970: the years 0 to 9999.
const firstDate, lastDate = -62167219200, 253402300799

// Dates reports whether times are seconds since 1970, and not plain numbers.
func (s Spelling) Dates() bool { return len(s.Parts) > 0 }

// Check refuses a spelling that no table could have given.
func (s Spelling) Check() error {
	if slices.ContainsFunc(s.Zones, func(z Zone) bool { return z.Offset <= -day || z.Offset >= day }) ||
		!slices.IsSortedFunc(s.Zones, func(a, b Zone) int { return cmp.Compare(a.From, b.From) }) || len(s.Parts) > mostParts {
		return errors.New("its spelling of times is not valid")
	}
	return nil
}

// Cell returns a time as a value for a result's table: text for a date, and a number for a number.
func (s Spelling) Cell(t float64) any {
	switch {
	case s.Packed:
		number, _ := strconv.ParseInt(s.Text(t), 10, 64) // its parts are digits
		return number
	case s.Dates():
		return s.Text(t)
	case t == math.Trunc(t) && math.Abs(t) < 1<<53:
		return int64(t)
	}
	return t
}

// Text spells a time for a sentence.
func (s Spelling) Text(t float64) (text string) {
	if !s.Dates() {
		return strconv.FormatFloat(t+0, 'f', -1, 64)
	}
	local := inZone(t, s.offset(t))
	for _, part := range s.Parts {
		text += spellPart(local, part)
	}
	return text
}

// Local returns a time as the clock on the wall showed it, for a plot's axis.
func (s Spelling) Local(t float64) float64 { return t + float64(s.offset(t)) }

func (s Spelling) offset(t float64) int {
	if len(s.Zones) == 0 {
		return 0
	}
	after := sort.Search(len(s.Zones), func(i int) bool { return s.Zones[i].From > t })
	return s.Zones[max(after-1, 0)].Offset
}

func inZone(t float64, offset int) time.Time {
	return inUTC(t).In(time.FixedZone("", offset))
}

func inUTC(t float64) time.Time { return time.UnixMicro(int64(math.Round(t * 1e6))).UTC() }

func spellPart(t time.Time, part string) string {
	switch {
	case part == quarter:
		return "Q" + strconv.Itoa(int(t.Month()+2)/3)
	case part == weekOfYear:
		return fmt.Sprintf("%02d", (t.YearDay()+6)/7)
	case part == bareHour:
		return strconv.Itoa(t.Hour())
	case slices.Contains(elements, part):
		return t.Format(part)
	}
	return part
}

// A packing is a way to write a date as a number. Its date need not be right for a number that it could not have written.
type packing struct {
	parts []string
	date  func(number int) time.Time
	// counts says that it runs like a counter for most of a year, as from 200001 to 200052.
	counts bool
}

var packings = []packing{
	{[]string{"2006", "01", "02"}, func(n int) time.Time { return midnight(n/10000, n/100%100, n%100) }, false},
	{[]string{"2006", "01"}, func(n int) time.Time { return midnight(n/100, n%100, 1) }, false},
	weeksAbout(time.Thursday),  // ISO 8601's, from Monday
	weeksAbout(time.Wednesday), // epidemiologists', from Sunday, which have a 53rd in other years
}

func midnight(year, month, dayOfMonth int) time.Time {
	return time.Date(year, time.Month(month), dayOfMonth, 0, 0, 0, 0, time.UTC)
}

func weeksAbout(middle time.Weekday) packing {
	return packing{[]string{"2006", weekOfYear}, func(n int) time.Time {
		first := 1 + int(7+middle-midnight(n/100, 1, 1).Weekday())%7
		return midnight(n/100, 1, first+7*(n%100-1))
	}, true}
}

// unpackDates turns numbers into times in place, if all are days like 20240314, months like 202403 or weeks like 202352.
func unpackDates(numbers []float64) Spelling {
	for _, p := range packings {
		spelling, times := Spelling{Parts: p.parts, Packed: true}, map[float64]float64{}
		if slices.ContainsFunc(numbers, func(n float64) bool {
			if _, known := times[n]; known || math.IsNaN(n) {
				return false
			}
			date := p.date(int(min(math.Abs(n), 1e9)))
			times[n] = float64(date.Unix())
			return date.Year() < 1800 || date.Year() >= 2200 || spelling.Text(times[n]) != Spelling{}.Text(n)
		}) || p.counts && likeCounter(slices.Sorted(maps.Keys(times))) {
			continue
		}
		for i, n := range numbers {
			if !math.IsNaN(n) {
				numbers[i] = times[n]
			}
		}
		return spelling
	}
	return Spelling{}
}

// likeCounter reports whether sorted numbers that could be weeks lie in one year, and that is a round or unlikely one.
func likeCounter(weeks []float64) bool {
	if len(weeks) == 0 {
		return true
	}
	year := int(weeks[0]) / 100
	return year == int(weeks[len(weeks)-1])/100 && (year <= 2000 || year >= 2100)
}
