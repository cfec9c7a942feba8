package tablefile

import (
	"bytes"
	"math"
	"strings"
	"time"

	"github.com/occam/occam/internal/simd"
)

// orders is a set of ways to read a date like 03/04/05.
type orders uint8

const (
	dmy orders = 1 << iota
	mdy
	ymd
	anyOrder = dmy | mdy | ymd
)

// A stamp is a date and time as written.
type stamp struct {
	// parts are year, month and day if the spelling leaves no doubt, and else as they come.
	parts [3]int
	// open is the orders that the spelling leaves open, or none if there is no doubt.
	open   orders
	dotted bool
	clock  float64 // seconds to add to the date's midnight in UTC
}

// in returns the seconds since 1970 in one order, or NaN if that gives no date.
func (s *stamp) in(order orders) float64 {
	year, month, day := s.parts[0], s.parts[1], s.parts[2]
	switch s.open & order {
	case dmy:
		year, day = day, year
	case mdy:
		year, month, day = day, year, month
	case 0:
		if s.open != 0 {
			return math.NaN()
		}
	}
	if s.open == anyOrder {
		year = withCentury(year)
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	if month < 1 || month > 12 || day < 1 || day > 28 && date.Day() != day {
		return math.NaN()
	}
	return float64(date.Unix()) + s.clock
}

// read returns those of the allowed orders that give a date, and the time in them: NaN if they disagree.
func (s *stamp) read(allowed orders) (seconds float64, fitting orders) {
	if s.open == 0 {
		if seconds = s.in(ymd); math.IsNaN(seconds) {
			return seconds, 0
		}
		return seconds, allowed
	}
	seconds = math.NaN()
	for order := dmy; order <= ymd; order <<= 1 {
		if reading := s.in(order & allowed); !math.IsNaN(reading) {
			if fitting != 0 && reading != seconds {
				reading = math.NaN()
			}
			seconds, fitting = reading, fitting|order
		}
	}
	return seconds, fitting
}

// withCentury puts a year of two digits between 1969 and 2068, as POSIX does.
func withCentury(year int) int { return 1969 + (year+31)%100 }

// parseStamp reads a trimmed cell. It does not check that the date exists.
func parseStamp(cell []byte) (s stamp, ok bool) {
	c := cursor(cell)
	if len(c) >= 10 && c[4] == '-' && c[7] == '-' && countDigits(c)+countDigits(c[5:])+countDigits(c[8:]) == 8 {
		s.parts, c = [3]int{wholeNumber(c[:4]), wholeNumber(c[5:7]), wholeNumber(c[8:10])}, c[10:]
	} else if s, ok = c.date(); !ok {
		return s, false
	}
	if len(c) > 0 {
		if s.clock, ok = c.clock(); !ok {
			return s, false
		}
	}
	return s, len(c) == 0
}

// A cursor is the text that is left to read.
type cursor []byte

// date reads up to three parts, and tells them apart by their shape.
func (c *cursor) date() (s stamp, ok bool) {
	var shapes, joints [3]byte
	var p [3]int
	n, start := 0, len(*c)
	for ; n < 3 && len(*c) > 0; n++ {
		if n > 0 {
			joints[n] = c.take("-/., ")
			c.take(" ")
		}
		if p[n], shapes[n] = c.datePart(); shapes[n] == 0 {
			return s, false
		}
	}
	length, joint := start-len(*c), joints[1]
	punctuated := joint == '-' || joint == '/' || joint == '.'
	even := punctuated && joint == joints[2]
	switch string(shapes[:n]) {
	case "Ynn":
		return stamp{parts: p}, even
	case "nnY":
		return stamp{parts: p, open: dmy | mdy, dotted: joint == '.'}, even
	case "nnn": // 1.2.10 is a version, and 1-2-3 a code
		return stamp{parts: p, open: anyOrder, dotted: joint == '.'}, even && (length == 8 || joint == '/' && length > 5)
	case "YMn":
		s.parts = p
	case "nMY":
		s.parts = [3]int{p[2], p[1], p[0]}
	case "nMn":
		s.parts = [3]int{withCentury(p[2]), p[1], p[0]}
	case "MnY":
		s.parts = [3]int{p[2], p[0], p[1]}
	case "YM", "YQ":
		s.parts = [3]int{p[0], p[1], 1}
	case "MY", "QY":
		s.parts = [3]int{p[1], p[0], 1}
	case "Yn":
		return stamp{parts: [3]int{p[0], p[1], 1}}, length == 7 && (joint == '-' || joint == '/')
	case "nY":
		return stamp{parts: [3]int{p[1], p[0], 1}}, joint == '-' || joint == '/'
	case "Mn": // how a spreadsheet shows a month: Mar-24
		return stamp{parts: [3]int{withCentury(p[1]), p[0], 1}}, joint == '-' && length == 6
	default:
		return s, false
	}
	return s, true
}

// datePart reads a year (shape Y), a smaller number (n), a month's name (M) or a
// quarter (Q, as its first month). Anything else has the shape 0.
func (c *cursor) datePart() (value int, shape byte) {
	switch value, digits := c.number(4); digits {
	case 4:
		return value, 'Y'
	case 1, 2:
		return value, 'n'
	case 3:
		return 0, 0
	}
	word := c.word()
	if len(word) == 1 && word[0]|0x20 == 'q' {
		if quarter, _ := c.number(1); 1 <= quarter && quarter <= 4 {
			return 3*quarter - 2, 'Q'
		}
	}
	for month := time.January; month <= time.December && len(word) >= 3; month++ {
		name := month.String()
		if word[0]&^0x20 == name[0] && len(word) <= len(name) && bytes.EqualFold(word, []byte(name[:len(word)])) {
			return int(month), 'M'
		}
	}
	return 0, 0
}

// clock reads what follows a date, like "T09:30:15.25+01:00" or " 9:30 PM", as seconds in UTC.
func (c *cursor) clock() (seconds float64, ok bool) {
	c.take(",")
	joint := c.take("T ")
	hour, hourDigits := c.number(2)
	colon := c.take(":")
	minute, minuteDigits := c.number(2)
	if c.take(":") != 0 {
		seconds = c.seconds()
	}
	if len(*c) > 0 {
		*c = bytes.TrimSpace(*c)
	}
	if half := c.take("APap"); half != 0 {
		if c.take("Mm") == 0 || hour < 1 || hour > 12 {
			return 0, false
		}
		if hour %= 12; half|0x20 == 'p' {
			hour += 12
		}
		c.take(" ")
	}
	zone, ok := c.zone()
	ok = ok && joint != 0 && colon != 0 && hourDigits > 0 && minuteDigits == 2 && minute < 60 && seconds < 61
	return float64(3600*hour+60*minute-zone) + seconds, ok && (hour < 24 || hour == 24 && minute == 0 && seconds == 0)
}

// seconds reads two digits and any fraction, or gives NaN.
func (c *cursor) seconds() float64 {
	text := *c
	whole, digits := c.number(2)
	if digits != 2 {
		return math.NaN()
	}
	mark := c.take(".,")
	if mark == 0 {
		return float64(whole)
	}
	*c = (*c)[countDigits(*c):]
	return simd.Decimal(text[:len(text)-len(*c)], mark)
}

// zone reads the offset from UTC in seconds, which is 0 if there is none.
func (c *cursor) zone() (offset int, ok bool) {
	if name := string(c.word()); name != "" && name != "Z" && name != "UTC" && name != "GMT" {
		return 0, false
	}
	sign := c.take("+-")
	if sign == 0 {
		return 0, true
	}
	hours, digits := c.number(2)
	c.take(":")
	minutes, _ := c.number(2)
	if offset = 3600*hours + 60*minutes; sign == '-' {
		offset = -offset
	}
	return offset, digits == 2 && hours < 24 && minutes < 60
}

// take reads a byte if it is in the set, and else returns 0.
func (c *cursor) take(set string) (taken byte) {
	if len(*c) > 0 && strings.IndexByte(set, (*c)[0]) >= 0 {
		taken, *c = (*c)[0], (*c)[1:]
	}
	return taken
}

// number reads at most so many digits.
func (c *cursor) number(most int) (value, digits int) {
	digits = countDigits((*c)[:min(most, len(*c))])
	value, *c = wholeNumber((*c)[:digits]), (*c)[digits:]
	return value, digits
}

// word reads ASCII letters.
func (c *cursor) word() (word []byte) {
	n := 0
	for n < len(*c) && ((*c)[n]|0x20)-'a' < 26 {
		n++
	}
	word, *c = (*c)[:n], (*c)[n:]
	return word
}

func wholeNumber(digits []byte) (value int) {
	for _, digit := range digits {
		value = 10*value + int(digit-'0')
	}
	return value
}
