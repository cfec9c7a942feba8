package family

import (
	"math"
	"math/rand/v2"

	"github.com/occam/occam/internal/special"
)

// A Distribution is that of one number. Its methods assume that its parameters
// are in their domains; [Family.Check] tests that.
type Distribution interface {
	// LogDensity returns the log of the density at x or, for whole numbers, of the probability.
	LogDensity(x float64) float64
	// LogTails returns ln P(X ≤ x) and ln P(X > x), each accurate however small.
	LogTails(x float64) (lower, upper float64)
	// Quantile returns the least x with P(X ≤ x) ≥ p.
	Quantile(p float64) float64
	Sample(r *rand.Rand) float64
}

// A Joint is the distribution of a vector.
type Joint interface {
	LogDensity(x []float64) float64
	Sample(r *rand.Rand) []float64
}

// scalar is a distribution as one of vectors of length 1.
type scalar struct{ of Distribution }

func (d scalar) LogDensity(x []float64) float64 {
	if len(x) != 1 {
		return never()
	}
	return d.of.LogDensity(x[0])
}

func (d scalar) Sample(r *rand.Rand) []float64 { return []float64{d.of.Sample(r)} }

// A Marginal is the posterior of one parameter. Its mean may be infinite.
type Marginal interface {
	Mean() float64
	Quantile(p float64) float64
}

// LogTails implements [Distribution].
func (t StudentT) LogTails(x float64) (lower, upper float64) {
	z := (x - t.Centre) / t.Scale
	small := special.TLogSurvival(math.Abs(z), t.DF)
	if z < 0 {
		return fromLower(small)
	}
	return fromUpper(small)
}

// Mean returns the centre, which is the mean if there is one: for a DF above 1.
func (t StudentT) Mean() float64 { return t.Centre }

// Sample implements [Distribution].
func (t StudentT) Sample(r *rand.Rand) float64 {
	z := r.NormFloat64()
	if !math.IsInf(t.DF, 1) {
		z /= math.Sqrt(Gamma{t.DF / 2, t.DF / 2}.Sample(r))
	}
	return t.Centre + t.Scale*z
}

// never is the logarithm of 0.
func never() float64 { return math.Inf(-1) }

func fromLower(lower float64) (float64, float64) { return lower, special.LogComplement(lower) }
func fromUpper(upper float64) (float64, float64) { return special.LogComplement(upper), upper }

func isCount(x float64) bool { return x >= 0 && x == math.Floor(x) && x <= math.MaxFloat64 }

func logOdds(p float64) float64 { return ln(p) - math.Log1p(-p) }

// ln is math.Log, which on amd64 is wrong for subnormal numbers.
func ln(x float64) float64 {
	if x < 0x1p-1022 {
		return math.Log(x*0x1p60) - 60*math.Ln2
	}
	return math.Log(x)
}

// logRatio returns ln(x/y), to full relative accuracy even where they are close.
func logRatio(x, y float64) float64 {
	if math.Abs(x-y) < y/2 {
		return math.Log1p((x - y) / y)
	}
	return ln(x) - ln(y)
}

// logFactorialExcess returns ln x! − x ln x + x.
func logFactorialExcess(x float64) float64 {
	if x == 0 {
		return 0
	}
	return special.LogGammaExcess(x) + ln(x)
}

// splitDeviance returns a ln(p̂/p) + b ln((1−p̂)/(1−p)), with p̂ = a/(a+b) and p given as its log-odds.
func splitDeviance(a, b, odds float64) float64 {
	side := func(count, odds float64) float64 {
		if odds < -600 && count > 0 { // the probability would underflow
			logExpected := math.Log(a+b) + odds
			return count*(math.Log(count)-logExpected-1) + math.Exp(logExpected)
		}
		return special.Deviance(count, (a+b)*special.Logistic(odds))
	}
	return side(a, odds) + side(b, -odds)
}

// positiveQuantile inverts the tails of a positive variable, given its rough size and relative spread.
func positiveQuantile(d Distribution, p, size, spread float64) float64 {
	return size * math.Exp(special.Quantile(func(u float64) (float64, float64) { return d.LogTails(size * math.Exp(u)) }, p, 0, spread))
}

// countQuantile inverts the tails of a count of at most highest, by doubling and then bisection.
func countQuantile(d Distribution, p, highest float64) float64 {
	if p == 1 {
		return highest
	}
	logP := ln(p)
	reached := func(x float64) bool {
		lower, _ := d.LogTails(x)
		return !(lower < logP*(1+1e-13)) || x >= highest
	}
	low, high := -1.0, 0.0
	for !reached(high) {
		low, high = high, min(2*high+1, highest)
	}
	for middle := math.Floor(low/2 + high/2); low < middle && middle < high; middle = math.Floor(low/2 + high/2) {
		if reached(middle) {
			high = middle
		} else {
			low = middle
		}
	}
	return high
}

// Rounded is the distribution of a continuous variable's nearest whole number.
type Rounded struct{ Of Distribution }

// LogDensity returns the log probability of the interval x ± ½.
func (d Rounded) LogDensity(x float64) float64 {
	if x != math.Floor(x) {
		return never()
	}
	return logBetween(d.Of, x, edgeOf(d.Of, x-0.5), edgeOf(d.Of, x+0.5))
}

// An edge holds the log tails at one end of an interval.
type edge struct{ lower, upper float64 }

func edgeOf(d Distribution, x float64) edge {
	lower, upper := d.LogTails(x)
	return edge{lower, upper}
}

// logBetween returns the log probability of the unit interval about x, as the difference of its smaller tails.
func logBetween(d Distribution, x float64, from, to edge) float64 {
	large, small := to.lower, from.lower
	if from.upper < to.lower {
		large, small = from.upper, to.upper
	}
	switch {
	case math.IsInf(large, -1):
		return large
	case large-small < 1e-9, large-small < 1e-3 && math.Abs(x) > 1000: // the difference would cancel, and the density is level
		return d.LogDensity(x)
	}
	return large + special.LogComplement(small-large)
}

// LogTails implements [Distribution].
func (d Rounded) LogTails(x float64) (lower, upper float64) {
	return d.Of.LogTails(math.Floor(x) + 0.5)
}

// Quantile implements [Distribution].
func (d Rounded) Quantile(p float64) float64 { return math.Ceil(d.Of.Quantile(p)-0.5) + 0 }

// Sample implements [Distribution].
func (d Rounded) Sample(r *rand.Rand) float64 { return math.Round(d.Of.Sample(r)) }
