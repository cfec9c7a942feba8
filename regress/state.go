package regress

import "slices"

// A cursor is a family's view of a changing subset. Its caller knows which terms are in.
type cursor interface {
	// clear leaves only the kept terms.
	clear()
	// flip takes a term out, or puts it in unless that is impossible, and reports whether it did.
	flip(term int, in []bool) bool
	// logFactor returns the log Bayes factor if these terms, those that are in first, changed sides.
	logFactor(in []bool, changed ...int) float64
	// spent counts roughly the nanoseconds of work, the same on every machine.
	spent() float64
	// stale reports whether it is time to start afresh, to shed rounding.
	stale() bool
}

// A screener is a cursor whose logFactor is dear.
type screener interface {
	// screen estimates, if it can, what the log Bayes factor would gain if these terms
	// changed sides. The true gain is very unlikely to be over that by the margin.
	screen(in []bool, changed ...int) (gain, margin float64, ok bool)
}

// A state is a subset of the free terms, with its posterior and that of its neighbours.
type state struct {
	*problem
	cursor   cursor
	screener screener // the cursor, or nil
	in       []bool   // by term
	size     int
	// logPrior, by size, is the problem's unless a chain has tilted it.
	logPrior     []float64
	logPosterior float64
	changed      []int
}

func newState(p *problem) *state {
	s := &state{problem: p, logPrior: p.logPrior, cursor: p.fitter.newCursor(), in: make([]bool, len(p.Terms))}
	s.screener, _ = s.cursor.(screener)
	return s
}

// set moves to a subset afresh, leaving out any term that makes it impossible.
func (s *state) set(free []int) {
	s.cursor.clear()
	clear(s.in)
	s.size = 0
	s.flip(free...)
}

func (s *state) freeTerms() []int { return termsIn(s.in) }

func termsIn(in []bool) (terms []int) {
	for t := range in {
		if in[t] {
			terms = append(terms, t)
		}
	}
	return terms
}

// after returns the log posterior if these terms changed sides.
func (s *state) after(terms ...int) float64 {
	size := s.size
	s.changed = s.changed[:0]
	for _, t := range terms {
		if s.in[t] {
			s.changed, size = slices.Insert(s.changed, 0, t), size-1
		} else {
			s.changed, size = append(s.changed, t), size+1
		}
	}
	return s.logPrior[size] + s.cursor.logFactor(s.in, s.changed...)
}

// roughGain is [screener.screen] for the log posterior.
func (s *state) roughGain(terms ...int) (gain, margin float64, ok bool) {
	if s.screener == nil {
		return 0, 0, false
	}
	size := s.size + len(terms)
	for _, t := range terms {
		if s.in[t] {
			size -= 2
		}
	}
	gain, margin, ok = s.screener.screen(s.in, terms...)
	return gain + s.logPrior[size] - s.logPrior[s.size], margin, ok
}

// flip moves each term in or out, unless that makes the subset impossible.
func (s *state) flip(terms ...int) {
	for _, t := range terms {
		if !s.cursor.flip(t, s.in) {
			continue
		}
		if s.in[t], s.size = !s.in[t], s.size+1; !s.in[t] {
			s.size -= 2
		}
	}
	s.logPosterior = s.after()
}
