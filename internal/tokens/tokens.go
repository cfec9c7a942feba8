// Package tokens holds what the models of texts and of sequences share.
package tokens

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/special"
)

// Smoothing says how counts become probabilities.
type Smoothing int

// The kinds of smoothing.
const (
	Fitted    Smoothing = iota // set by evidence
	Jeffreys                   // Dirichlet(½)
	Frequency                  // maximum likelihood, but for a trace that keeps logarithms finite
)

// Concentration returns what a smoothing other than Fitted adds to each count.
func (s Smoothing) Concentration() float64 {
	if s == Frequency {
		return 1e-10
	}
	return 0.5
}

// A Clue is a word or a transition, and the log of the factor by which it favours a class.
type Clue struct {
	Name    string
	LogOdds float64
}

// Strongest returns the n clues that count most, for or against, of those that count at all.
func Strongest(logOdds map[string]float64, n int) (clues []Clue) {
	for name, log := range logOdds {
		if log != 0 {
			clues = append(clues, Clue{name, log})
		}
	}
	slices.SortFunc(clues, func(a, b Clue) int {
		return cmp.Or(cmp.Compare(math.Abs(b.LogOdds), math.Abs(a.LogOdds)), cmp.Compare(a.Name, b.Name))
	})
	return clues[:min(n, len(clues))]
}

// Podiums keep the clues that tell most about each class.
type Podiums struct {
	Clues  [][]Clue
	merits [][]float64
	size   int
}

// NewPodiums has room for so many clues in each class.
func NewPodiums(classes, size int) *Podiums {
	return &Podiums{make([][]Clue, classes), make([][]float64, classes), size}
}

// Offer enters a clue, given its probability and how often it comes up in each class. Its odds are against
// the mean of the other classes, and its merit is their log times √frequency, so neither rare nor bland clues win.
func (p *Podiums) Offer(probabilities, frequencies []float64, name func() string) {
	sum, each := 0.0, 1/float64(len(probabilities)-1)
	for _, own := range probabilities {
		sum += own
	}
	for class, own := range probabilities {
		others, merits, bar := max(sum-own, 1e-15*sum)*each, p.merits[class], 0.0
		if len(merits) == p.size {
			bar = merits[p.size-1] * others
		}
		// Most fall short even with x − 1 for ln x.
		if (own-others)*(own-others)*frequencies[class] <= bar*bar || own <= others*(1+1e-9) {
			continue
		}
		logOdds := math.Log(own / others)
		merit, place := logOdds*math.Sqrt(frequencies[class]), len(merits)
		for place > 0 && merit > merits[place-1] {
			place--
		}
		if kept := min(len(merits)+1, p.size); place < kept {
			p.merits[class] = slices.Insert(merits, place, merit)[:kept]
			p.Clues[class] = slices.Insert(p.Clues[class], place, Clue{name(), logOdds})[:kept]
		}
	}
}

// LogRising returns ln[Γ(α+n)/Γ(α)], of which a Dirichlet's evidence is made.
func LogRising(alpha, n float64) float64 {
	if n == 0 {
		return 0
	}
	return special.LogGamma(n) - special.LogBeta(alpha, n)
}

// Forgotten is the count below which decay has erased something.
const Forgotten = 1e-6

// MaxCount and MaxClasses bound what a saved count and its class may be.
const (
	MaxCount   = 1e18
	MaxClasses = 1 << 20
)

// A Unit is what a new observation adds to a stored count. Decay makes it
// larger, which spares it a pass over the counts. The zero value is 1.
type Unit struct{ excess float64 }

// Size returns the unit.
func (u Unit) Size() float64 { return 1 + u.excess }

// Decay multiplies the worth of the stored counts by a factor from 0 to 1. It
// reports whether it is time to store them anew, without those that are forgotten.
func (u *Unit) Decay(factor float64) (stale bool) {
	u.excess = u.Size()/factor - 1
	return u.excess > 1e3
}

// Class returns where a map of classes sends one. The nil map changes none.
func Class(classes []int, class int) int {
	if classes == nil {
		return class
	}
	return classes[class]
}

// Joins reports whether a map of classes sends two to the same one.
func Joins(classes []int) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(classes)))) < len(classes)
}

// SortByDigit is one stable pass of a radix sort, from src to dst. Digits are below base.
func SortByDigit[T any](dst, src []T, base int, digit func(*T) int) {
	starts := make([]int, base+1)
	for i := range src {
		starts[digit(&src[i])+1]++
	}
	for d := range base {
		starts[d+1] += starts[d]
	}
	for i := range src {
		at := &starts[digit(&src[i])]
		dst[*at] = src[i]
		*at++
	}
}
