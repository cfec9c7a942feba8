package bayes

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/special"
)

// A screening picks the best of M candidates on K trials. With f and F the mass
// and distribution of a random candidate's score, the winner is of kind h with probability
//
//	Σₛ wₕ fₕ(s) g(s),   g(s) = (F(s)ᴹ − F(s−1)ᴹ) / f(s):
//
// the chance that the highest score is s, times the share of kind h among those who score s.
type screening struct {
	kinds              []Hypothesis
	weights            []float64
	candidates, trials float64
}

// A span is the scores from first to last.
type span struct{ first, last float64 }

const (
	longestSpan = 512 // is summed term by term
	negligible  = 60  // a span is dropped if it adds under e⁻⁶⁰ of every kind's sum
)

// logWinners returns the log probability that the winner is of each kind.
func (s screening) logWinners(ctx context.Context) ([]float64, error) {
	logs := make([]float64, len(s.kinds))
	if s.candidates <= 1 {
		for h, weight := range s.weights {
			logs[h] = math.Log(weight)
		}
		return logs, nil
	}
	occam.ReportProgress(ctx, "summing over the winner's score", -1)
	spans, err := s.spansThatCount(ctx)
	if err != nil {
		return nil, err
	}
	sums := make([][]float64, len(spans))
	if err := parallel.For(ctx, len(spans), func(_, i int) { sums[i] = s.sum(spans[i]) }); err != nil {
		return nil, err
	}
	for h := range logs {
		logs[h] = logSumOf(sums, h)
	}
	total := special.LogSumExp(logs) // 0, but for rounding
	for h := range logs {
		logs[h] -= total
	}
	return logs, nil
}

// spansThatCount halves the range of scores over and over, and drops the spans
// that provably add nothing, so that the work grows as √K.
func (s screening) spansThatCount(ctx context.Context) ([]span, error) {
	spans := []span{{0, s.trials}}
	reached := slices.Repeat([]float64{math.Inf(-1)}, len(s.kinds)) // each kind's largest term so far
	for length := s.trials + 1; length > longestSpan; length /= 2 {
		var halves []span
		for _, whole := range spans {
			middle := math.Floor((whole.first + whole.last) / 2)
			halves = append(halves, span{whole.first, middle}, span{middle + 1, whole.last})
		}
		terms, bounds := make([][]float64, len(halves)), make([][]float64, len(halves))
		err := parallel.For(ctx, len(halves), func(_, i int) {
			terms[i], bounds[i] = s.sum(span{halves[i].last, halves[i].last}), s.bounds(halves[i])
		})
		if err != nil {
			return nil, err
		}
		for h := range reached {
			for _, term := range terms {
				reached[h] = max(reached[h], term[h])
			}
		}
		spans = spans[:0]
		for i, half := range halves {
			for h, bound := range bounds[i] {
				// The slack that is relative covers the rounding of logarithms near −10¹⁸.
				if bound > reached[h]*(1+1e-15)-negligible {
					spans = append(spans, half)
					break
				}
			}
		}
	}
	return spans, nil
}

// bounds returns, for each kind, a logarithm no less than that of its sum over the span: g(s) ≤ M·F(last)ᴹ⁻¹.
func (s screening) bounds(over span) []float64 {
	shared := math.Log(s.candidates*(over.last-over.first+1)) + (s.candidates-1)*logBelow(s.logTails(over.last))
	bounds := make([]float64, len(s.kinds))
	for h, kind := range s.kinds {
		likeliest := min(max(math.Floor((s.trials+1)*kind.Rate), over.first), over.last)
		bounds[h] = shared + s.logJoint(h, likeliest)
	}
	return bounds
}

// sum returns the logarithm of each kind's sum over the span.
func (s screening) sum(over span) []float64 {
	n := int(over.last-over.first) + 1
	terms, mass, above := make([][]float64, n), make([]float64, n), make([]float64, n)
	_, upper := s.logTails(over.last)
	for i := n - 1; i >= 0; i-- {
		terms[i] = make([]float64, len(s.kinds))
		for h := range s.kinds {
			terms[i][h] = s.logJoint(h, over.first+float64(i))
		}
		mass[i], above[i] = special.LogSumExp(terms[i]), upper
		upper = special.LogSumExp([]float64{upper, mass[i]})
	}
	lower, _ := s.logTails(over.first - 1)
	for i := range n {
		if math.IsInf(mass[i], -1) {
			continue
		}
		lower = special.LogSumExp([]float64{lower, mass[i]})
		// With q = f/F, g = Fᴹ⁻¹·(1 − (1−q)ᴹ)/q, whose second factor tends to M as q vanishes.
		ties := s.candidates
		if q := math.Exp(mass[i] - lower); q > 1e-100 {
			ties = -math.Expm1(s.candidates*math.Log1p(-q)) / q
		}
		logG := (s.candidates-1)*logBelow(lower, above[i]) + math.Log(ties)
		for h := range s.kinds {
			terms[i][h] += logG
		}
	}
	sums := make([]float64, len(s.kinds))
	for h := range sums {
		sums[h] = logSumOf(terms, h)
	}
	return sums
}

// logJoint returns ln wₕ fₕ(score).
func (s screening) logJoint(h int, score float64) float64 {
	return math.Log(s.weights[h]) + s.kinds[h].over(s.trials).LogDensity(score)
}

// logTails returns ln F(score) and ln(1 − F(score)).
func (s screening) logTails(score float64) (lower, upper float64) {
	tails := make([][]float64, len(s.kinds))
	for h, kind := range s.kinds {
		lower, upper := kind.over(s.trials).LogTails(score)
		tails[h] = []float64{math.Log(s.weights[h]) + lower, math.Log(s.weights[h]) + upper}
	}
	return logSumOf(tails, 0), logSumOf(tails, 1)
}

// logBelow returns ln F from the smaller tail, since raising F to the power M magnifies its error.
func logBelow(lower, upper float64) float64 {
	if upper < lower {
		return special.LogComplement(upper)
	}
	return lower
}

// logSumOf returns ln Σ exp of one column.
func logSumOf(rows [][]float64, column int) float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = row[column]
	}
	return special.LogSumExp(values)
}
