package xlsx

import (
	"math"
	"strconv"
	"time"
)

const (
	millisPerDay = 24 * 60 * 60 * 1000
	dateTime     = "2006-01-02T15:04:05.999999999"
)

// serialTime converts a count of days, to the millisecond, unless it names no real day.
//
// In the 1904 system day 0 is 1904-01-01. In the 1900 system day 1 is
// 1900-01-01, but day 60 is a 29 February that never was, so later days count
// from 1899-12-30. So do the negative ones of LibreOffice and openpyxl.
func serialTime(days float64, from1904 bool) (t time.Time, ok bool) {
	const unixFrom1900, unixFrom1904 = 25569, 24107
	millis, origin := math.Round(days*millisPerDay), float64(unixFrom1900)
	switch day := math.Floor(millis / millisPerDay); {
	case math.Abs(day) > 1e7:
		return t, false
	case from1904:
		origin = unixFrom1904
	case day == 0 || day == 60:
		return t, false
	case 0 < day && day < 60:
		origin--
	}
	t = time.UnixMilli(int64(millis - origin*millisPerDay)).UTC()
	return t, 1 <= t.Year() && t.Year() <= 9999
}

// appendTime leaves out the time of day only if it is neither displayed nor stored.
func appendTime(dst []byte, t time.Time, shown display) []byte {
	if shown != asDateTime && t.Truncate(24*time.Hour).Equal(t) {
		return t.AppendFormat(dst, time.DateOnly)
	}
	return t.AppendFormat(dst, dateTime)
}

// appendISO respells a cell that is stored in ISO 8601 as if it were stored in days.
func appendISO(dst []byte, text string, shown display) (_ []byte, ok bool) {
	for _, layout := range []string{dateTime, time.RFC3339, time.DateOnly, "2006-01-02T15:04"} {
		if t, err := time.Parse(layout, text); err == nil {
			return appendTime(dst, t.UTC(), shown), true
		}
	}
	for _, layout := range []string{time.TimeOnly, "15:04:05Z", "T15:04:05", "15:04"} {
		if t, err := time.Parse(layout, text); err == nil {
			sinceMidnight := t.Sub(t.Truncate(24 * time.Hour))
			return strconv.AppendFloat(dst, float64(sinceMidnight)/float64(24*time.Hour), 'f', -1, 64), true
		}
	}
	return dst, false
}
