package hypothesis

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

func spellP(p float64) string {
	if p < 1e-300 {
		return "p < 1e-300"
	}
	return fmt.Sprintf("p = %.2g", p)
}

// A spelling is an effect's numbers as a sentence gives them.
type spelling struct{ estimate, interval, null, margin, lift string }

// spell gives shares in percent, and all numbers to the place that shows the interval's width and its side of the null.
func (f *Fit) spell(c claim) spelling {
	scale, unit, gapUnit := 1.0, "", ""
	if c.of.Event != "" && c.of.Measure != Correlation {
		scale, unit, gapUnit = 100, "%", " percentage points"
	}
	resolution := math.Inf(1)
	for _, gap := range []float64{(c.Upper - c.Estimate) / 15, (c.Estimate - c.Lower) / 15, c.Lower - c.Null, c.Upper - c.Null} {
		if gap != 0 {
			resolution = min(resolution, math.Abs(gap)*scale)
		}
	}
	number := func(v float64) string { return phrase.Rounded(v*scale, resolution) }
	short := func(v float64) string { return strconv.FormatFloat(v*scale, 'g', 12, 64) }
	s := spelling{estimate: number(c.Estimate) + unit, null: short(c.Null) + unit, margin: "±" + short(f.settings.Margin) + gapUnit}
	if c.Group != "" {
		s.estimate, unit = signed(c.Estimate, number(c.Estimate))+gapUnit, ""
	}
	s.margin = strings.Replace(s.margin, "±1 percentage points", "±1 percentage point", 1)
	s.interval = fmt.Sprintf("%s interval %s%s to %s%s", phrase.Level(f.settings.Options.Level), number(c.Lower), unit, number(c.Upper), unit)
	// A ratio to a baseline that may be near 0 or below it would mean nothing.
	firm := c.of.Groups != nil && c.of.Groups[0].Lower > math.Abs(c.of.Groups[0].Estimate)/2 && special.Finite(c.Upper-c.Lower)
	if percent := 100 * c.Lift; firm && math.Abs(percent) >= 0.01 && percent < 1e4 {
		s.lift = fmt.Sprintf(", a relative change of %s%%", signed(percent, phrase.Rounded(percent, min(1, math.Abs(percent)/10))))
	}
	return s
}

func signed(v float64, spelled string) string {
	if v > 0 {
		return "+" + spelled
	}
	return spelled
}
