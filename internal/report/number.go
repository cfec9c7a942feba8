package report

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/occam/occam/internal/special"
)

// Counts of significant digits.
const (
	usualDigits = 4
	shortDigits = 6  // a number that needs no more, like 0.95 or 2024.25, is shown as it is
	plainDigits = 12 // a whole part that is longer takes an exponent
	allDigits   = 17 // tell any two float64s apart
)

// rounded spells a finite v to so many significant digits, but keeps all of its whole part.
func rounded(v float64, digits int) string {
	if exact := exactDigits(v); exact <= shortDigits && digits <= usualDigits || exact < digits {
		digits = exact
	}
	_, power := scientific(v, digits)
	if power < -4 || power >= max(digits, plainDigits) {
		return withExponent(v, digits)
	}
	return strconv.FormatFloat(v+0, 'f', max(digits-1-power, 0), 64) // adding 0 turns −0 into 0
}

// scientific splits v, rounded to so many digits, into mantissa·10^power. No digits means as many as v needs.
func scientific(v float64, digits int) (mantissa string, power int) {
	mantissa, exponent, _ := strings.Cut(strconv.FormatFloat(v, 'e', digits-1, 64), "e")
	power, _ = strconv.Atoi(exponent)
	return mantissa, power
}

func withExponent(v float64, digits int) string {
	mantissa, power := scientific(v, digits)
	return mantissa + "e" + strconv.Itoa(power)
}

// exactDigits counts the digits of the shortest decimal that reads back as v.
func exactDigits(v float64) int {
	mantissa, _ := scientific(math.Abs(v), 0)
	return max(len(mantissa)-len("."), 1)
}

// magnitude is ⌊log₁₀|v|⌋, and 0 for 0.
func magnitude(v float64) int {
	_, power := scientific(v, 0)
	return power
}

// rowDigits chooses the digits of each number in a row. A logarithm keeps two
// decimals, since its differences are what counts. The ends of an interval and
// the numbers at or within it get enough to be told apart.
func rowDigits(columns []string, row []any) []int {
	ends := intervalEnds(columns, row)
	digits := slices.Repeat([]int{usualDigits}, len(columns))
	var estimates []float64
	var places []int
	for i, name := range columns {
		switch v, ok := numberAt(row, i); {
		case ok && strings.HasPrefix(name, "log_"):
			digits[i] = max(usualDigits, min(magnitude(v)+3, plainDigits))
		case ok && ends.near(v):
			estimates, places = append(estimates, v), append(places, i)
		}
	}
	shared := ends.widthDigits()
	for shared < allDigits && ends.blurs(shared, estimates...) {
		shared++
	}
	for _, i := range places {
		digits[i] = shared
	}
	return digits
}

func numberAt(row []any, column int) (float64, bool) {
	v, ok := valueAt(row, column).(float64)
	return v, ok && special.Finite(v)
}

// An interval holds those of its two ends that are finite.
type interval []float64

func intervalEnds(columns []string, row []any) (ends interval) {
	for i, name := range columns {
		if end, ok := numberAt(row, i); ok && (name == "lower" || name == "upper") {
			ends = append(ends, end)
		}
	}
	return ends
}

// near reports whether v lies within the interval, or would usually seem to.
func (ends interval) near(v float64) bool {
	return len(ends) > 0 && slices.Min(ends) <= v && v <= slices.Max(ends) || ends.blurs(usualDigits, v)
}

// widthDigits is enough to give the interval's width to two digits.
func (ends interval) widthDigits() int {
	if len(ends) < 2 || ends[0] == ends[1] || !special.Finite(ends[1]-ends[0]) {
		return usualDigits
	}
	size := max(math.Abs(ends[0]), math.Abs(ends[1]))
	return min(max(usualDigits, magnitude(size)-magnitude(ends[1]-ends[0])+2), allDigits)
}

// blurs reports whether, at so many digits, some value would not read as on its true side of an end.
func (ends interval) blurs(digits int, values ...float64) bool {
	read := func(v float64) float64 {
		shown, _ := strconv.ParseFloat(rounded(v, digits), 64)
		return shown
	}
	for _, end := range ends {
		if slices.ContainsFunc(values, func(v float64) bool { return cmp.Compare(read(v), read(end)) != cmp.Compare(v, end) }) {
			return true
		}
	}
	return false
}
