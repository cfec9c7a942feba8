// Package phrase builds the parts of English sentences that messages share.
package phrase

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/agnivade/levenshtein"
)

// longestList is how many items a sentence names before it counts the rest.
const longestList = 12

// And joins items like "a, b and c".
func And(items []string) string { return list(items, "and") }

// Or joins items like "a, b or c".
func Or(items []string) string { return list(items, "or") }

func list(items []string, conjunction string) string {
	switch n := len(items); {
	case n < 2:
		return strings.Join(items, "")
	case n > longestList+1:
		return fmt.Sprintf("%s %s %s more", strings.Join(items[:longestList], ", "), conjunction, Whole(n-longestList))
	default:
		return fmt.Sprintf("%s %s %s", strings.Join(items[:n-1], ", "), conjunction, items[n-1])
	}
}

// Quoted puts each item in quotes, cutting short those too long for a message.
func Quoted(items []string) []string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = fmt.Sprintf("%.80q", item)
	}
	return quoted
}

// Whole groups the thousands of a count.
func Whole[N int | int64](n N) string {
	digits := strconv.FormatInt(int64(n), 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Count gives "1 row" or "1,200 rows".
func Count[N int | int64](n N, noun string) string {
	return Whole(n) + " " + Agree(n, noun, noun+"s")
}

// Agree picks the form that agrees with n.
func Agree[N int | int64](n N, singular, plural string) string {
	if n == 1 {
		return singular
	}
	return plural
}

// Percent spells a probability, never as 0% or 100% unless it is that.
func Percent(p float64) string {
	switch percent := 100 * p; {
	case 99.9 < percent && percent < 100:
		return "over 99.9%"
	case 0 < percent && percent < 0.1:
		return "under 0.1%"
	case 10 <= percent && percent <= 99:
		return fmt.Sprintf("%.0f%%", percent)
	default:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", percent), ".0") + "%"
	}
}

// Level spells the mass of an interval as it was asked for.
func Level(mass float64) string { return fmt.Sprintf("%.10g%%", 100*mass) }

// Odds spells a log ratio of 0 or more, like "by 3.2 to 1".
func Odds(log float64) string {
	switch odds := math.Exp(log); {
	case odds < 10:
		return fmt.Sprintf("by %.1f to 1", odds)
	case odds < 1e6:
		return fmt.Sprintf("by %s to 1", Whole(int64(math.Round(odds))))
	}
	return fmt.Sprintf("by 10^%.0f to 1", log/math.Ln10)
}

// Suggest offers the choice nearest to a mistyped name or, if none is near, lists them.
func Suggest(name string, choices []string) string {
	plain := func(text string) string { return strings.ToLower(fmt.Sprintf("%.80s", text)) }
	name = plain(name)
	nearest, least := -1, len([]rune(name))/3+2
	for i, choice := range choices {
		if distance := levenshtein.ComputeDistance(name, plain(choice)); distance < min(least, len([]rune(choice))) {
			nearest, least = i, distance
		}
	}
	switch {
	case nearest >= 0:
		return fmt.Sprintf("did you mean %.80q?", choices[nearest])
	case len(choices) == 0:
		return "there are none"
	}
	return "choose from " + Or(Quoted(choices))
}

// Rounded spells a number to the decimal place of a resolution, or to four digits if that is infinite.
func Rounded(v, resolution float64) string {
	place := math.Floor(math.Log10(resolution))
	switch {
	case math.IsInf(v, 0):
		return strings.Replace(strings.TrimPrefix(fmt.Sprint(v), "+"), "Inf", "infinity", 1)
	case v == 0:
		return "0"
	case math.IsInf(place, 0):
		return fmt.Sprintf("%.4g", v)
	case place < -6 || math.Abs(v) >= 1e15:
		return strconv.FormatFloat(v, 'g', int(max(1, min(math.Floor(math.Log10(math.Abs(v)))-place+1, 17))), 64)
	}
	return strconv.FormatFloat(v, 'f', int(max(0, -place)), 64)
}
