package cluster

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// A trait is a way in which a cluster differs from the other rows. Its size is in standard deviations of all rows.
type trait struct {
	text string
	size float64
}

// profile says who is in a cluster, by the few traits that set it furthest from the other rows.
func (f *Fit) profile(i int) string {
	v := &f.saved
	if len(v.Parts) == 1 {
		return "all rows"
	}
	p, all := v.Parts[i], f.overall()
	// A cluster's distance from the whole, over the weight of the rest, is its distance from the rest.
	rest := 1 - p.Weight
	var traits []trait
	for j, column := range v.Numbers {
		shift := (p.Mean[j] - all.Mean[j]) / rest
		side, size := "high", math.Abs(shift)
		// A cluster between others stands out by being narrow.
		if narrowness := 1 - f.Clusters[i].SD[column.Name]/column.Scale; narrowness > size {
			side, size = "middling", narrowness
		} else if shift < 0 {
			side = "low"
		}
		traits = append(traits, trait{fmt.Sprintf("%s %s (%s)", side, column.Name, column.spell(p.Mean[j])), size * (1 - v.Members[i].Missing[j])})
	}
	f.rows.eachFactor(func(u, from, to int) {
		var best trait
		for l := from; l < to; l++ {
			if size := (p.Shares[l] - all.Shares[l]) / rest / math.Sqrt(all.Shares[l]*(1-all.Shares[l])); size > best.size && p.Shares[l] > 0.1 {
				best = trait{fmt.Sprintf("%s (%s)", v.Factors[u].spell(l-from), phrase.Percent(p.Shares[l])), size}
			}
		}
		traits = append(traits, best)
	})
	slices.SortStableFunc(traits, func(a, b trait) int { return cmp.Compare(b.size, a.size) })
	const most, least = 3, 0.4
	var texts []string
	for _, t := range traits[:min(most, len(traits))] {
		if t.size >= least {
			texts = append(texts, t.text)
		}
	}
	switch spread := p.shape().trace(p.Covariance) / float64(len(v.Numbers)); {
	case len(texts) > 0:
		return strings.Join(texts, ", ")
	case spread > 1:
		return "near the average, and widely spread"
	}
	return "near the average"
}

// overall returns the mean and the shares of the whole mixture.
func (f *Fit) overall() part {
	all := part{Mean: make([]float64, len(f.saved.Numbers)), Shares: make([]float64, f.coding.allLevels)}
	for _, p := range f.saved.Parts {
		simd.AddScaled(all.Mean, all.Mean, p.Mean, p.Weight)
		simd.AddScaled(all.Shares, all.Shares, p.Shares, p.Weight)
	}
	return all
}

// spell writes a standardised value in the column's units, to a tenth of its sd or better.
func (n number) spell(standardised float64) string {
	value, place := n.Centre+n.Scale*standardised, int(math.Floor(math.Log10(n.Scale)))-1
	switch {
	case place < -5 || math.Abs(value) >= 1e12:
		return fmt.Sprintf("%.*g", min(17, 3+int(math.Log10(math.Abs(value)/n.Scale+1))), value)
	case place >= 0:
		return phrase.Whole(int64(math.Round(value)))
	}
	return fmt.Sprintf("%.*f", -place, value)
}

// spell names a level, like "sex=male" or "spend≠0".
func (f factor) spell(level int) string {
	if f.hasOthers() && level == len(f.Values) {
		return f.Name + "≠" + strings.Join(f.Levels[:level], ",")
	}
	return f.Name + "=" + f.Levels[level]
}
