package segment

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/phrase"
)

// mostSpelled is how many terms a long law lists.
const mostSpelled = 6

func segmentsNamed(names []string) string {
	return phrase.Agree(len(names), "segment ", "segments ") + phrase.And(names)
}

// spellLaw writes a law as a sum of its strongest terms. A column far from 0 is
// measured from a round value near its mean, so that rounding does not spoil the intercept.
func (p *problem) spellLaw(s *piece) string {
	offset, unit := p.targetScale()
	slopes := s.Beta[:len(s.Centre)]
	strongest := slices.DeleteFunc(index.UpTo[int](len(slopes)), func(j int) bool {
		mean, sd := p.columnScale(j)
		share := mean + sd*s.Means[j] // of a level, which all the segment's rows or none may have
		return math.Abs(slopes[j]) < 1e-9 || p.design.Indicators(p.term(j)) && s.Rows*min(share, 1-share) < 0.5
	})
	slices.SortStableFunc(strongest, func(a, b int) int { return cmp.Compare(math.Abs(slopes[b]), math.Abs(slopes[a])) })
	shown, origin, terms := strongest, append(slices.Clone(s.Means[:len(slopes)]), 1), ""
	if len(shown) > mostSpelled+2 {
		shown = shown[:mostSpelled]
	}
	for _, j := range slices.Sorted(slices.Values(shown)) {
		mean, sd := p.columnScale(j)
		name, zero := p.columnName(j), 0.0
		if p.design.Indicators(p.term(j)) {
			name = "[" + name + "]"
		} else if step := math.Pow(10, math.Floor(math.Log10(sd))); p.isTime(j) {
			zero = math.Round(mean)
			name = fmt.Sprintf("(days of %s since %s)", name, p.spellValue(j, (zero-mean)/sd, 1))
		} else if math.Abs(mean) > 20*sd {
			zero = math.Round(mean/step) * step
			name = fmt.Sprintf("(%s %s)", name, signed(-zero, phrase.Rounded(math.Abs(zero), step)))
		}
		slope := slopes[j] * unit / sd
		origin[j], terms = (zero-mean)/sd, terms+" "+signed(slope, threeDigits(math.Abs(slope), math.Inf(1)))+"·"+name
	}
	if len(shown) < len(strongest) {
		terms += " + …"
	}
	value, _, _ := s.at(origin)
	intercept := spellTarget(value, offset, unit)
	if rest, ok := strings.CutPrefix(intercept+terms, "0 + "); ok {
		return rest
	} else if rest, ok := strings.CutPrefix(intercept+terms, "0 - "); ok {
		return "-" + rest
	}
	return intercept + terms
}

// spellTarget spells a standardised value of a law.
func spellTarget(v, offset, unit float64) string {
	if math.Abs(v+offset/unit) < 1e-9 {
		return "0"
	}
	return threeDigits(offset+unit*v, unit/10)
}

// threeDigits spells at least so many, and more if the resolution needs them.
func threeDigits(v, resolution float64) string {
	spelled := phrase.Rounded(v, min(math.Abs(v)/100, resolution))
	if strings.Contains(spelled, ".") && !strings.Contains(spelled, "e") {
		return strings.TrimSuffix(strings.TrimRight(spelled, "0"), ".")
	}
	return spelled
}

func signed(v float64, magnitude string) string {
	if v < 0 {
		return "- " + magnitude
	}
	return "+ " + magnitude
}
