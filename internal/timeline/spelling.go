package timeline

import (
	"cmp"
	"errors"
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
	// Packed says that dates are numbers, like 20240314.
	Packed bool `json:"packed,omitempty"`
	// Zones are the offsets from UTC, in the order of their use.
	Zones []Zone `json:"zones,omitempty"`
}

// A Zone is an offset in seconds, and the time from which it holds.
type Zone struct {
	From   float64 `json:"from"`
	Offset int     `json:"offset"`
}

// quarter is the one element that package time lacks.
const quarter = "Q1"

// The elements are layouts of package time, the preferred first.
var (
	dateElements = []string{"2006", "01", "02", "1", "2", "06", "Jan", "January", quarter}
	clockParts   = [][]string{{"15", "03", "3", bareHour}, {"04"}, {"05"}}
	zoneElements = []string{"Z07:00", "-07:00", "-0700", "-07"}
	fractions    = []string{".000", ".000000", ".000000000", ".999999"}
	elements     = slices.Concat(dateElements, slices.Concat(clockParts...), zoneElements, fractions, []string{"PM", "pm"})
)

// bareHour is the hour of 24 without a leading zero.
const bareHour = "_15"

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
	case part == bareHour:
		return strconv.Itoa(t.Hour())
	case slices.Contains(elements, part):
		return t.Format(part)
	}
	return part
}

// unpackDates turns numbers into times in place, if all are like 20240314 or all like 202403.
func unpackDates(numbers []float64) Spelling {
	for _, form := range []struct {
		parts []string
		scale float64
	}{{[]string{"2006", "01", "02"}, 1}, {[]string{"2006", "01"}, 100}} {
		unpack := func(number float64) float64 {
			n := number*form.scale + min(form.scale-1, 1)
			if !(1800_00_00 < n && n < 2200_00_00) || number != math.Trunc(number) {
				return math.NaN()
			}
			month, dayOfMonth := time.Month(int(n)/100%100), int(n)%100
			if date := time.Date(int(n)/10000, month, dayOfMonth, 0, 0, 0, 0, time.UTC); date.Month() == month && date.Day() == dayOfMonth {
				return float64(date.Unix())
			}
			return math.NaN()
		}
		if !slices.ContainsFunc(numbers, func(n float64) bool { return !math.IsNaN(n) && math.IsNaN(unpack(n)) }) {
			for i, number := range numbers {
				numbers[i] = unpack(number)
			}
			return Spelling{Parts: form.parts, Packed: true}
		}
	}
	return Spelling{}
}
