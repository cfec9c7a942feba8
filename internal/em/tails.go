package em

import (
	"math"

	"github.com/occam/occam/internal/special"
)

// A row that is normal with its precision times a firmness u ~ Gamma(η/2, η/2) of its own is
// Student's t with η degrees of freedom. Given a row with p numbers at the squared distance δ,
// u is Gamma((η+p)/2, (η+δ)/2), so far rows count for less in the statistics.
const (
	// With fewer degrees there would be no variance to speak of, and with more the rows would be normal.
	LeastTails, MostTails = 2.5, 30
	// FirstTails are those that a climb starts with.
	FirstTails = 8
)

// A Tail turns a normal's log density at its mean into a t's at δ, by adding Constant − Power·ln(1 + δ/η).
type Tail struct {
	Power    float64 // (η+p)/2
	Constant float64
	MeanLog  float64 // E ln u, at δ = 0
}

// NewTail returns that of p numbers.
func NewTail(eta float64, p int) Tail {
	half, power := eta/2, (eta+float64(p))/2
	return Tail{power, special.LogGamma(power) - special.LogGamma(half) - (power-half)*math.Log(half), special.Digamma(power) - math.Log(half)}
}

// Tails returns the η of a state that holds 1/η, in which the likelihood is nearly quadratic.
func Tails(state float64) float64 { return 1 / min(max(state, 1.0/MostTails), 1/LeastTails) }

// LikeliestTails returns the η that best suits firmnesses with this mean of ln u − u.
func LikeliestTails(mean float64) float64 {
	return Peak(LeastTails, MostTails, func(eta float64) float64 { return math.Log(eta/2) - special.Digamma(eta/2) + 1 + mean })
}

// Widening returns the ratio of a t's variance to its squared scale, and 1 for the normal, whose η is 0.
func Widening(eta float64) float64 {
	if eta == 0 {
		return 1
	}
	return eta / (eta - 2)
}

// Peak returns the degrees of freedom, within bounds, at which a falling slope is nearest to 0.
func Peak(least, most float64, slope func(df float64) float64) float64 {
	switch {
	case slope(most) >= 0:
		return most
	case slope(least) <= 0:
		return least
	}
	return 1 / special.Solve(func(u float64) float64 { return slope(1 / u) }, 1/most, 1/least)
}
