package report

import (
	"math"
	"slices"
	"strconv"
	"strings"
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
	number := func(column int) (float64, bool) {
		if column < 0 {
			return 0, false
		}
		v, ok := valueAt(row, column).(float64)
		return v, ok && finite(v)
	}
	var ends []float64
	for _, name := range []string{"lower", "upper"} {
		if end, ok := number(slices.Index(columns, name)); ok {
			ends = append(ends, end)
		}
	}
	digits := make([]int, len(columns))
	var estimates []int
	shared := intervalDigits(ends)
	for i, name := range columns {
		digits[i] = usualDigits
		switch v, ok := number(i); {
		case ok && strings.HasPrefix(name, "log_"):
			digits[i] = max(usualDigits, min(magnitude(v)+3, plainDigits))
		case ok && near(v, ends):
			estimates = append(estimates, i)
			shared = digitsApart(v, ends, shared)
		}
	}
	for _, i := range estimates {
		digits[i] = shared
	}
	return digits
}

// near reports whether v lies between the ends, or would usually look like one.
func near(v float64, ends []float64) bool {
	return len(ends) == 2 && ends[0] <= v && v <= ends[1] || digitsApart(v, ends, usualDigits) > usualDigits || slices.Contains(ends, v)
}

// intervalDigits is enough to give an interval's width to two digits.
func intervalDigits(ends []float64) int {
	if len(ends) < 2 || ends[0] == ends[1] || !finite(ends[1]-ends[0]) {
		return usualDigits
	}
	size := max(math.Abs(ends[0]), math.Abs(ends[1]))
	return min(max(usualDigits, magnitude(size)-magnitude(ends[1]-ends[0])+2), allDigits)
}

// digitsApart is the least count, from digits up, at which v reads like none of the others that it differs from.
func digitsApart(v float64, others []float64, digits int) int {
	read := func(v float64) float64 {
		shown, _ := strconv.ParseFloat(rounded(v, digits), 64)
		return shown
	}
	for digits < allDigits && slices.ContainsFunc(others, func(other float64) bool { return other != v && read(other) == read(v) }) {
		digits++
	}
	return digits
}
