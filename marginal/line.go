package marginal

import (
	"cmp"
	"context"
	"math"
	"slices"
)

// A walk moves a point through a problem's coordinates.
type walk struct {
	ctx context.Context
	f   func([]float64) float64
	u   []float64
	// budget is how many more nodes may be laid, so that a rough integrand fails in bounded time.
	budget int64
}

// A line is the trapezoid rule in t for u = at + width·bend·sinh(t/bend). The
// nodes are even across the peak and spread out beyond it, so that even a
// power's tail falls exponentially in t, and halving the step squares the error.
type line struct {
	peak
	step  float64
	nodes []node
	// log is the logarithm of the integral, and doubt its relative error.
	log, doubt float64
}

// A node holds the log of the integrand in t, and the line inside it unless its coordinate is the last.
type node struct {
	t, log float64
	inner  *line
	// guesses are where the peaks of the inner coordinates were.
	guesses *[MaxDimensions]peak
}

const (
	bend        = 4
	firstStep   = 0.6
	farthest    = 160 // in t, which is 1e17 widths
	refinements = 6
)

func (l *line) place(t float64) float64 { return l.at + l.width*bend*math.Sinh(t/bend) }

func (l *line) share(n node) float64 { return l.step * math.Exp(n.log-l.log) }

// integrate covers the coordinates from axis on. An absolute error of exp(floor) is negligible.
func (w *walk) integrate(axis int, guesses [MaxDimensions]peak, tolerance, floor float64) line {
	if axis == len(w.u) {
		return line{log: w.f(w.u)}
	}
	for attempt := 1; ; attempt++ {
		l := w.lay(axis, guesses, tolerance, floor)
		if len(l.nodes) == 0 || l.doubt <= max(tolerance, worstError/100) || attempt == 4 {
			return l
		}
		// Seen from afar, a spike with heavy tails passes for a broad peak. Look again from its highest node.
		best := l.highest()
		if best.log < l.log || best.t == 0 || best.t == l.nodes[0].t || best.t == l.nodes[len(l.nodes)-1].t {
			return l
		}
		guesses[axis] = peak{at: l.place(best.t), width: l.place(best.t+l.step) - l.place(best.t)}
	}
}

func (l *line) highest() node {
	return slices.MaxFunc(l.nodes, func(a, b node) int { return cmp.Compare(a.log, b.log) })
}

// lay finds the peak along an axis and integrates about it.
func (w *walk) lay(axis int, guesses [MaxDimensions]peak, tolerance, floor float64) line {
	top := w.climb(axis, &guesses, roughly)
	if math.IsNaN(top.log) || math.IsInf(top.log, 0) {
		return line{peak: guesses[axis], log: top.log}
	}
	l := line{peak: top, step: firstStep}
	rough := top.log + math.Log(top.width)
	tolerance = max(tolerance, min(math.Exp(floor-rough), worstError))
	at := func(t float64, near *[MaxDimensions]peak) node {
		w.u[axis] = l.place(t)
		stretch := math.Log(l.width * math.Cosh(t/bend))
		if w.budget--; axis == len(w.u)-1 {
			return node{t: t, log: w.f(w.u) + stretch}
		}
		if w.budget < 0 || w.ctx.Err() != nil {
			return node{t: t, log: math.NaN(), guesses: near}
		}
		inner, found := w.integrate(axis+1, *near, tolerance, rough+math.Log(tolerance/10)-stretch), *near
		found[axis+1] = inner.peak
		return node{t, inner.log + stretch, &inner, &found}
	}
	l.settle(at, l.spread(at, &guesses, math.Log(tolerance)-6), tolerance)
	return l
}

// spread lays nodes to either side until the integrand has fallen by depth.
// It returns the log of the last value before an end that was cut short.
func (l *line) spread(at func(float64, *[MaxDimensions]peak) node, guesses *[MaxDimensions]peak, depth float64) (cut float64) {
	l.nodes = append(make([]node, 0, 32), at(0, guesses))
	highest, centre := l.nodes[0].log, l.nodes[0].log
	cut = math.Inf(-1)
	for _, step := range []float64{-l.step, l.step} {
		slices.Reverse(l.nodes)
		for last := l.nodes[len(l.nodes)-1]; last.log > highest+depth; {
			next := at(last.t+step, last.guesses)
			if math.IsNaN(next.log) || math.Abs(next.t) > farthest {
				// However close its nodes, a function that is still high where it ends has not been integrated.
				cut, l.doubt = max(cut, last.log), l.doubt+math.Exp(last.log-centre)/math.Cosh(last.t/bend)/10
				break
			}
			l.nodes, highest, last = append(l.nodes, next), max(highest, next.log), next
		}
	}
	return cut
}

// settle halves the step until the sum is within tolerance.
func (l *line) settle(at func(float64, *[MaxDimensions]peak) node, cut, tolerance float64) {
	for level, before := 0, 1.0; ; level++ {
		ripple, inherited := l.sum()
		// If the last halving did not square the error, the next is trusted to do no better.
		doubt := ripple * min(1, max(ripple, ripple*ripple/(before*before)))
		before = ripple
		lost := math.Exp(cut - l.log)
		if doubt <= tolerance || level == refinements || !(lost < 0.01) {
			l.doubt += inherited + doubt + lost
			return
		}
		l.step /= 2
		finer := make([]node, 0, 2*len(l.nodes))
		for _, n := range l.nodes[:len(l.nodes)-1] {
			between := at(n.t+l.step, n.guesses)
			if math.IsNaN(between.log) {
				cut, between.log = max(cut, n.log), math.Inf(-1)
			}
			finer = append(finer, n, between)
		}
		l.nodes = append(finer, l.nodes[len(l.nodes)-1])
	}
}

// sum sets the integral. It returns the relative error of the rule on every
// second node, and that which comes from the inner lines.
func (l *line) sum() (ripple, inherited float64) {
	highest := l.highest().log
	var parts [4]float64
	for i, n := range l.nodes {
		value := math.Exp(n.log - highest)
		if parts[i%4] += value; n.inner != nil && value > 0 {
			inherited += value * n.inner.doubt
		}
	}
	total := parts[0] + parts[1] + parts[2] + parts[3]
	l.log = highest + math.Log(total*l.step)
	// Odd and even nodes may agree by luck; the error on every fourth node bounds how well they can.
	coarse := math.Hypot(parts[0]-parts[2], parts[1]-parts[3]) / total
	return max(math.Abs(parts[0]-parts[1]+parts[2]-parts[3])/total, coarse*coarse*coarse*coarse), inherited / total
}
