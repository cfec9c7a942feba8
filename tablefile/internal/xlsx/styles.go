package xlsx

import (
	"context"
	"regexp"
	"strconv"
	"strings"
)

// A display is what a number format says that a number means.
type display uint8

const (
	asNumber display = iota // also a duration or a time of day, in days
	asDate
	asDateTime
	asDateOrClock // depending on the language of the program that shows it
)

// readStyles returns the display of each cell style.
func (a archive) readStyles(ctx context.Context, part string) ([]display, error) {
	var ids []int
	custom := map[int]display{}
	err := a.read(ctx, part, maxPartBytes, func(x *scanner) error {
		isFormats, isStyles := x.is("numFmts"), x.is("cellXfs")
		for depth := x.depth(); (isFormats || isStyles) && x.child(depth); {
			id, _ := strconv.Atoi(x.attribute("numFmtId")) // General if absent
			if isFormats {
				custom[id] = displayOfCode(x.attribute("formatCode"))
			} else {
				ids = append(ids, id)
			}
		}
		return nil
	})
	styles := make([]display, len(ids))
	for i, id := range ids {
		var defined bool
		if styles[i], defined = custom[id]; !defined {
			styles[i] = displayOfID(id)
		}
	}
	return styles, err
}

// displayOfID knows the built-in formats of ECMA-376 part 1, 18.8.30: those of
// all languages up to 49, of Chinese, Japanese and Korean in 27–36 and 50–58, and of Thai from 59.
func displayOfID(id int) display {
	switch id {
	case 14, 15, 16, 17, 27, 28, 29, 30, 31, 36, 50, 51, 54, 57, 58, 71, 72, 73, 74, 81:
		return asDate
	case 22, 77:
		return asDateTime
	case 34, 35, 52, 53, 55, 56:
		return asDateOrClock
	}
	return asNumber
}

var (
	// inert matches what says nothing of a format's kind: quoted and escaped text,
	// padding, brackets (colours, conditions, locales), keywords and parts of a second.
	inert   = regexp.MustCompile(`"[^"]*"?|[\\_*].|\[[^\]]*\]|general|am/pm|a/p|[.,]0+`)
	elapsed = regexp.MustCompile(`^\[(h+|m+|s+)\]$`)
)

// displayOfCode reads the first section of a format code, which is for positive numbers.
func displayOfCode(code string) display {
	code = inert.ReplaceAllStringFunc(strings.ToLower(code), func(match string) string {
		if elapsed.MatchString(match) {
			return "#" // a count of hours, minutes or seconds
		}
		return ""
	})
	code, _, _ = strings.Cut(code, ";")
	hasDay := strings.ContainsAny(code, "ydeb") // e and b are years of other calendars
	switch {
	case strings.ContainsAny(code, "0#?"):
		return asNumber
	case strings.ContainsAny(code, "hs"): // beside which m is a minute
		if hasDay || strings.Contains(code, "mmm") {
			return asDateTime
		}
	case hasDay || strings.Contains(code, "m"):
		return asDate
	}
	return asNumber
}
