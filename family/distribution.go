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
