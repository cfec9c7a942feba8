package segment

import (
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
)

// The codes of the warnings that the answer repeats.
const (
	misfitCode   = "misfit"
	unevenCode   = "uneven-segment"
	unplacedCode = "unplaced-groups"
	skewedCode   = "skewed"
	alikeCode    = "alike-segments"
)

// misfits warns of segments that leave no noise, and of sampled rows that symmetric or normal noise would not give.
func misfits(p *problem, segments []piece, shown *picture) (warnings []occam.Warning) {
	if p.logistic() {
		return nil
	}
	var exact []string
	for i, s := range segments {
		if s.Exact {
			exact = append(exact, segmentName(i))
		}
	}
	if exact != nil {
		warnings = append(warnings, occam.Warn("exact-fit", "The fit of %s is exact, so there the target is constant, or computed from the features.", segmentsNamed(exact)))
	}
	const far = 5
	x, beyond, cubes, noisy := make([]float64, p.size()), 0, 0.0, []float64{}
	for row, i := range shown.segments {
		if i < 0 || segments[i].Exact {
			continue
		}
		s := &segments[i]
		shown.at(row, x)
		mean, _, _ := s.at(x)
		z := (shown.y[row] - mean) / math.Sqrt(s.Noise)
		beyond += int(indicator(math.Abs(z) > far && s.Tails == 0 && s.Lumps == nil))
		cubes, noisy = cubes+math.Pow(min(max(z, -3), 3), 3), append(noisy, shown.y[row]) // so that no one outlier makes a skew
	}
	n := float64(len(noisy))
	skewed := math.Abs(cubes) > max(0.3*n, 3*math.Sqrt(6*n))
	if p.settings.MaxK > p.settings.MinK && (skewed && len(segments) > 1 || slices.ContainsFunc(segments, func(s piece) bool { return s.Lumps != nil })) {
		warnings = append(warnings, occam.Warn(skewedCode, "The noise is skewed. A long tail can pass for a law, and a law for a tail, "+
			"so the number of laws is less sure than the evidence says; transform the target to find out."))
	}
	if beyond > 0 {
		warnings = append(warnings, occam.Warn(misfitCode, "Of %s checked, %d %s over %d sd from the law of %s segment, which may hide or feign segments. "+
			"Check for errors, or transform the target.", phrase.Count(len(noisy), "row"), beyond, phrase.Agree(beyond, "lies", "lie"), far, phrase.Agree(beyond, "its", "their")))
	}
	if value, count := spike(noisy); count > 0 {
		offset, unit := p.targetScale()
		warnings = append(warnings, occam.Warn(misfitCode, "%s is exactly %s in %s of the rows, which no law with noise describes. Fit the other rows alone.",
			p.settings.Target, spellTarget(value, offset, unit), phrase.Percent(float64(count)/float64(len(shown.y)))))
	}
	return warnings
}

// spike returns a value, such as 0 or a cap, that is far commoner than any other. Its count is 0 if there is none.
func spike(values []float64) (value float64, count int) {
	counts, second := map[float64]int{}, 0
	for _, v := range values {
		counts[v]++
	}
	for v, own := range counts {
		if second = max(second, min(own, count)); own > count {
			value, count = v, own
		}
	}
	if count < max(10, len(values)/20, 5*second) {
		return 0, 0
	}
	return value, count
}

func smallGroups(groups []group) (warnings []occam.Warning) {
	var placed, astray []string
	for _, g := range groups {
		if g.Segment < 0 {
			astray = append(astray, g.Name)
		} else if !g.Tested {
			placed = append(placed, g.Name)
		}
	}
	if placed != nil {
		warnings = append(warnings, occam.Warn("small-groups", "%s %s too few rows for a law of %s, and joined the segment that predicts %s best.",
			phrase.And(phrase.Quoted(placed)), phrase.Agree(len(placed), "has", "have"), phrase.Agree(len(placed), "its own", "their own"), phrase.Agree(len(placed), "it", "each")))
	}
	if astray != nil {
		warnings = append(warnings, occam.Warn(unplacedCode, "No segment's law fits %s, which %s too few rows for another and %s in no segment; check those rows, or choose fewer --features.",
			phrase.And(phrase.Quoted(astray)), phrase.Agree(len(astray), "has", "have"), phrase.Agree(len(astray), "is", "are")))
	}
	return warnings
}

// unevenSegments warns of those whose groups differ from their law by more than
// chance, by Fisher's combination of the p-values, though no split of them holds.
func unevenSegments(segments, alone []*pool, groups []group) []occam.Warning {
	var uneven []string
	for s, segment := range segments {
		var sum, count float64
		for _, i := range segment.groups {
			if groups[i].Tested && len(segment.groups) > 1 {
				sum, count = sum-alone[i].logPAgainst(segment), count+1
			}
		}
		if count < 2 {
			continue
		}
		if _, logP := special.LogIncompleteGamma(count, min(sum, 1e100)); logP < math.Log(0.01/float64(len(segments))) {
			uneven = append(uneven, segmentName(s))
		}
	}
	if uneven == nil {
		return nil
	}
	return []occam.Warning{occam.Warn(unevenCode, "Within %s the groups differ by more than chance, though too gradually to be sorted further. "+
		"Such a law is their average, and its intervals are too narrow.", segmentsNamed(uneven))}
}
