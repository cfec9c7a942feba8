package timeline

import (
	"cmp"
	"context"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// An example is a time and the text that it was read from.
type example struct {
	time float64
	text string
}

const (
	mostExamples = 64
	mostParts    = 32
)

var (
	zoneSuffix = regexp.MustCompile(`:.*?([+-]\d\d(?::?\d\d)?)$`)
	token      = regexp.MustCompile(`(?i)q\d|\d+|[a-z]+|[^a-z\d]`)
	fraction   = regexp.MustCompile(`:\d\d:\d\d(\.\d+)`)
)

// learnSpelling reads a column both as times and as text, and finds the
// spelling that turns the one into the other. So it needs no parser of dates.
func learnSpelling(ctx context.Context, src table.Source, column string) (Spelling, error) {
	var examples []example
	var zones []Zone
	enough := errors.New("enough")
	request := table.Request{Fields: []table.Field{{Name: column, Kind: table.Times}, {Name: column, Kind: table.Levels}}}
	err := src.Scan(occam.WithThreads(ctx, 1), request, func(batch *table.Batch) (func() error, error) {
		var all []example
		seen := make([]bool, len(batch.Columns[1].Labels))
		for row, code := range batch.Columns[1].Codes {
			if code >= 0 && !seen[code] {
				seen[code], all = true, append(all, example{batch.Columns[0].Values[row], batch.Columns[1].Labels[code]})
			}
		}
		return func() error {
			if len(examples) == 0 {
				examples = spread(all)
			}
			if len(examples) > 0 && !slices.ContainsFunc(examples, func(e example) bool { return e.zone() != "" }) {
				return enough
			}
			for _, e := range all { // an offset may change in any row
				zones = append(zones, Zone{e.time, e.offset()})
			}
			return nil
		}, nil
	})
	if err != nil && !errors.Is(err, enough) {
		return Spelling{}, err
	}
	slices.SortFunc(zones, func(a, b Zone) int { return cmp.Or(cmp.Compare(a.From, b.From), a.Offset-b.Offset) })
	zones = slices.CompactFunc(zones, func(a, b Zone) bool { return a.Offset == b.Offset })
	if parts := partsOf(examples); parts != nil {
		return Spelling{Parts: parts, Zones: slices.Clone(zones)}, nil
	}
	if slices.ContainsFunc(examples, func(e example) bool { return strings.Contains(e.text, ":") }) {
		return Spelling{Parts: []string{"2006", "-", "01", "-", "02", "T", "15", ":", "04", ":", "05", ".999999", "Z07:00"}, Zones: slices.Clone(zones)}, nil
	}
	return Spelling{Parts: []string{"2006", "-", "01", "-", "02"}}, nil
}

// spread picks examples from all over, at a stride that no calendar shares.
func spread(all []example) []example {
	if len(all) <= mostExamples {
		return all
	}
	picked := make([]example, mostExamples)
	for i := range picked {
		picked[i] = all[uint64(i)*2654435761%uint64(len(all))]
	}
	return picked
}

func (e example) zone() string {
	if match := zoneSuffix.FindStringSubmatch(e.text); match != nil {
		return match[1]
	}
	return ""
}

func (e example) offset() (seconds int) {
	if digits := strings.Replace(e.zone(), ":", "", 1); digits != "" {
		parsed, _ := time.Parse("-0700", (digits + "00")[:5]) // the source has checked it
		_, seconds = parsed.Zone()
	}
	return seconds
}

// tokens cuts the text into numbers, words and marks, keeping a fraction of a second and a zone whole.
func (e example) tokens() []string {
	zone := e.zone()
	text, after := strings.TrimSuffix(e.text, zone), []string(nil)
	if at := fraction.FindStringSubmatchIndex(text); at != nil {
		text, after = text[:at[2]], append([]string{text[at[2]:at[3]]}, token.FindAllString(text[at[3]:], -1)...)
	}
	if zone != "" {
		after = append(after, zone)
	}
	return append(token.FindAllString(text, -1), after...)
}

// partsOf finds, for each token of the fullest examples, an element or a literal that spells them all.
func partsOf(examples []example) (parts []string) {
	var tokens [][]string
	var times []time.Time
	for _, e := range examples {
		own := e.tokens()
		if len(tokens) > 0 && len(own) > len(tokens[0]) {
			tokens, times = nil, nil
		}
		if len(tokens) == 0 || len(own) == len(tokens[0]) {
			tokens, times = append(tokens, own), append(times, inZone(e.time, e.offset()))
		}
	}
	if len(tokens) == 0 || len(tokens[0]) > mostParts {
		return nil
	}
	clock := slices.Index(tokens[0], ":") - 1 // where the hour is
	for at, first := range tokens[0] {
		var choices []string
		switch into := at - clock; {
		case clock < 0 || into < 0:
			choices = slices.DeleteFunc(slices.Clone(dateElements), func(element string) bool {
				return slices.ContainsFunc(parts, func(part string) bool { return fieldOf(part) == fieldOf(element) })
			})
		case into == 0 && slices.ContainsFunc(tokens[0], func(t string) bool { return strings.EqualFold(t, "am") || strings.EqualFold(t, "pm") }):
			choices = []string{"03", "3"}
		case into == 0 || into <= 4 && tokens[0][at-1] == ":":
			choices = clockParts[into/2]
		default:
			choices = slices.Concat(fractions, zoneElements, []string{"PM", "pm"})
		}
		if !strings.ContainsAny(first, "0123456789") {
			choices = append(slices.Clip(choices), first)
		}
		found := slices.IndexFunc(choices, func(part string) bool {
			for i, t := range times {
				if spelt := spellPart(t, part); spelt != tokens[i][at] && (fieldOf(part) != 'm' || !strings.EqualFold(spelt, tokens[i][at])) {
					return false
				}
			}
			return true
		})
		if found < 0 {
			return nil
		}
		parts = append(parts, choices[found])
	}
	if slices.Contains(parts, "1") || slices.Contains(parts, "2") { // a day or month from 10 on does not show its padding
		for i, part := range parts {
			if (part == "01" || part == "02") && !slices.ContainsFunc(tokens, func(t []string) bool { return t[i][0] == '0' }) {
				parts[i] = part[1:]
			}
		}
	}
	return parts
}

// fieldOf says whether a part spells the year, the month or the day, and is 0 for any other.
func fieldOf(part string) byte {
	if i := slices.Index(dateElements, part); i >= 0 {
		return "ymdmdymmm"[i]
	}
	return 0
}
