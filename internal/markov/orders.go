package markov

import (
	"maps"
	"math"
	"slices"

	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/internal/tokens"
)

// An Order is one length of history.
type Order struct {
	Order int
	// LogEvidence is that of the states, given the classes and the lengths of the sequences.
	// It is exact under Dirichlet(½), and a fitted concentration is integrated out by quadrature.
	LogEvidence float64
	// Concentration is the Dirichlet's parameter for each state; if fitted, the posterior mean of its logarithm gives it.
	Concentration float64
}

// chains are sorted transitions, and the same with their next state taken off.
type chains struct {
	states                 int
	transitions, histories []transition
}

func newChains(states int, transitions []transition) chains {
	histories := slices.Clone(transitions)
	for i := range histories {
		histories[i].gram = histories[i].gram.history()
	}
	return chains{states, transitions, summed(sorted(histories), MaxOrder)}
}

// history returns the gram without its state.
func (g gram) history() (before gram) {
	copy(before[:], g[1:])
	return before
}

// sums visits the totals of the runs in a sorted list that share a class and so many states.
func sums(list []transition, length int, visit func(transition)) {
	for len(list) > 0 {
		sum := transition{cell{list[0].gram.cut(length - 1), list[0].class}, 0}
		for ; len(list) > 0 && list[0].class == sum.class && slices.Equal(list[0].gram[:length], sum.gram[:length]); list = list[1:] {
			sum.count += list[0].count
		}
		visit(sum)
	}
}

// summed returns those totals.
func summed(list []transition, length int) (totals []transition) {
	sums(list, length, func(t transition) { totals = append(totals, t) })
	return totals
}

// A spectrum lists the distinct counts, and how often each occurs.
type spectrum struct{ counts, times []float64 }

func spectrumOf(list []transition, length int) (s spectrum) {
	times := map[float64]float64{}
	sums(list, length, func(t transition) { times[t.count]++ })
	s.counts = slices.Sorted(maps.Keys(times))
	for _, count := range s.counts {
		s.times = append(s.times, times[count])
	}
	return s
}

func (s spectrum) logRising(alpha float64) (log float64) {
	for i, count := range s.counts {
		log += s.times[i] * tokens.LogRising(alpha, count)
	}
	return log
}

// weigh returns the evidence for an order.
func (c chains) weigh(order int, fitted bool) Order {
	states := float64(max(1, c.states))
	cells, rows := spectrumOf(c.transitions, order+1), spectrumOf(c.histories, order)
	logEvidence := func(alpha float64) float64 { return cells.logRising(alpha) - rows.logRising(states*alpha) }
	if !fitted || states == 1 {
		return Order{order, logEvidence(0.5), 0.5}
	}
	// The prior of u = ln α is logistic about −½ ln states, between a total of 1 and 1 for each state.
	logJoint := func(u float64) float64 {
		z := u + math.Log(states)/2
		return logEvidence(math.Exp(u)) + z - 2*special.Softplus(z)
	}
	peak, height := special.Climb(logJoint, -1, 1, -50, 50, 1e-3)
	const probe = 0.05
	width := probe / math.Sqrt(max(probe*probe, 2*height-logJoint(peak-probe)-logJoint(peak+probe)))
	var rule special.Rule
	log, ok := rule.LogIntegral(func(dst, u []float64) {
		for i := range dst {
			dst[i] = logJoint(u[i])
		}
	}, peak, width/2)
	if !ok { // only when rounding shows, in counts so large that the peak is normal
		return Order{order, height + math.Log(width*math.Sqrt(2*math.Pi)), math.Exp(peak)}
	}
	var mean float64
	for i, u := range rule.Nodes {
		mean += rule.Weights[i] * u
	}
	return Order{order, log, math.Exp(mean)}
}

// rank weighs the orders from lowest to highest, and returns the best too. Of equals that is the lowest.
func (c chains) rank(lowest, highest int, fitted bool) (orders []Order, best Order) {
	for order := lowest; order <= highest; order++ {
		o := c.weigh(order, fitted)
		if orders = append(orders, o); order == lowest || o.LogEvidence > best.LogEvidence+1e-6 {
			best = o
		}
	}
	return orders, best
}

// pooled returns the chains with all classes as one.
func (c chains) pooled() chains {
	pool := func(list []transition) []transition {
		list = slices.Clone(list)
		for i := range list {
			list[i].class = 0
		}
		return sorted(list)
	}
	return chains{c.states, pool(c.transitions), pool(c.histories)}
}
