package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
)

// A search fits all candidates: from many starts on a sample of the rows, and
// then from where they ended on larger and larger samples.
type search struct {
	Mixture
	in         *input
	candidates []*candidate // by k, and then by form
	x          *data        // the sample in hand
	wholes     []part       // of the first sample, in each metric that seeds are drawn in
	races      uint64
}

const (
	// margin is how far below the best log evidence a candidate has no chance.
	margin = 20
	// sortedRows is the most rows that are put in an order of their own before they are sampled.
	sortedRows = 20_000
	// manyRows is the most on which starts are tried freely.
	manyRows = 10_000
	// costlyCells is the effort of a step from which starts are rationed.
	costlyCells = 60_000
)

func newSearch(m Mixture, forms []Form, in *input) *search {
	s, d := &search{Mixture: m, in: in}, len(in.numbers)
	for k := m.MinK; k <= min(m.MaxK, len(in.used)); k++ {
		var distinct []Form
		for _, named := range forms {
			form, name := named, fmt.Sprintf("k=%d %s", k, named)
			if d == 0 || k == 1 && form == Tied || d == 1 && !form.dense() {
				form = Full
			}
			if d == 0 {
				name = fmt.Sprintf("k=%d", k)
			}
			if !slices.Contains(distinct, form) {
				distinct = append(distinct, form)
				s.candidates = append(s.candidates, &candidate{plan: plan{k, form, m.Method, in.steps}, name: name, score: math.Inf(-1)})
			}
		}
	}
	return s
}

func (s *search) run(ctx context.Context) error {
	if len(s.candidates) == 0 {
		return fmt.Errorf("--k asks for at least %d clusters, but there are only %d rows", s.MinK, len(s.in.used))
	}
	order := s.shuffled()
	// Each sample is some times the last, and none is so near the whole as to be wasted.
	const growth = 8
	for size := max(2000, 4*s.MaxK*len(s.in.numbers), 50*s.MaxK); s.x == nil || s.x.n < len(order); size *= growth {
		sample, stage := order[:min(size, len(order))], s.carryOn
		if 2*size > len(order) {
			if sample = order; len(order) > sortedRows {
				sample = s.in.used // which are quicker to gather
			}
		}
		if s.x = s.in.pack(sample); s.best().run == nil {
			stage = s.explore
		}
		if err := stage(ctx); err != nil {
			return err
		}
		if err := s.improve(ctx); err != nil {
			return err
		}
	}
	if err := s.complete(ctx); err != nil {
		return err
	}
	return s.finish(ctx)
}

// shuffled returns the rows in a random order. Unless they are many, it does not depend on the order that they came in.
func (s *search) shuffled() []int32 {
	order := slices.Clone(s.in.used)
	if len(order) <= sortedRows {
		keys := make([]float64, order[len(order)-1]+1)
		for _, row := range order {
			for _, column := range s.in.numbers {
				if v := column[row]; !math.IsNaN(v) {
					keys[row] += v * v
				}
			}
		}
		slices.SortFunc(order, func(a, b int32) int {
			difference := cmp.Compare(keys[a], keys[b])
			for f := 0; f < len(s.in.levels) && difference == 0; f++ {
				difference = cmp.Compare(s.in.levels[f][a], s.in.levels[f][b])
			}
			return difference
		})
	}
	rand.New(rand.NewPCG(s.Seed, 0)).Shuffle(len(order), func(a, b int) { order[a], order[b] = order[b], order[a] })
	return order
}

func (s *search) best() *candidate {
	return slices.MaxFunc(s.candidates, func(a, b *candidate) int { return cmp.Compare(a.score, b.score) })
}

// explore fits every candidate afresh, and from the fits with fewer clusters and of other forms.
func (s *search) explore(ctx context.Context) error {
	metrics := []Form{Diagonal}
	if s.x.n > 2*s.x.d && slices.ContainsFunc(s.candidates, func(c *candidate) bool { return c.form.dense() && s.x.d > 1 }) {
		metrics = append(metrics, Full)
	}
	s.wholes = nil
	for _, form := range metrics {
		whole, err := s.x.whole(ctx, form)
		if err != nil {
			return err
		}
		s.wholes = append(s.wholes, whole)
	}
	for i, c := range s.candidates {
		occam.ReportProgress(ctx, "trying mixtures", float64(i)/float64(len(s.candidates)))
		if err := s.race(ctx, c, s.firstStarts(c)); err != nil {
			return err
		}
	}
	return nil
}

// ranked returns the candidates, the best first.
func (s *search) ranked() []*candidate {
	return slices.SortedStableFunc(slices.Values(s.candidates), func(a, b *candidate) int { return cmp.Compare(b.score, a.score) })
}

func (s *search) occupied(parts []part) (count int) {
	for _, p := range parts {
		if p.Weight*float64(s.x.n) >= occupied {
			count++
		}
	}
	return count
}

// carryOn moves every candidate to the sample in hand. The best go first, so that the rest can stop early.
func (s *search) carryOn(ctx context.Context) error {
	ranked := s.ranked()
	lead, leadFit := ranked[0], ranked[0].run.Fit.tally.logDensity()
	for _, c := range ranked {
		c.score = math.Inf(-1)
	}
	for i, c := range ranked {
		occam.ReportProgress(ctx, fmt.Sprintf("fitting %d rows", s.x.n), float64(i)/float64(len(ranked)))
		if c.run == nil {
			continue
		}
		// Two kinds of rival are only scored, unless the score surprises. The leader flatters
		// its sample by about half its parameters, so one that fits worse by twice that is
		// outdone. And clusters that only more rows reveal are found by improve, one by one.
		outdone := c.run.Fit.tally.logDensity() < leadFit-float64(lead.parameters(s.x.rows))-5*margin
		surplus := c.k > lead.k+1 && s.x.n > manyRows
		fit := c.run.Fit.on(s.x)
		c.run = nil
		var run *em.Run[*climber]
		var err error
		climb := !outdone && !surplus
		if !climb {
			run, err = em.Score(ctx, fit)
			toGain := float64(10 * c.parameters(s.x.rows)) // by being refitted to so many more rows
			if surplus {
				toGain = 0
			}
			climb = err == nil && !s.loop(c).Hopeless(run.Objective+toGain)
		}
		if climb {
			run, err = em.Climb(ctx, s.loop(c), fit)
		}
		if err := s.offer(c, run, err); err != nil {
			return err
		}
	}
	return s.revive(ctx)
}

// revive starts again the candidates that collapsed, as more rows may hold them up.
func (s *search) revive(ctx context.Context) error {
	for _, c := range s.candidates {
		if c.run != nil {
			continue
		}
		var starts []start
		switch lead, fewer := s.best(), s.relative(c.k-1, c.form); {
		case lead.run == nil || s.x.n <= manyRows && c.k <= lead.k+2:
			starts = slices.Concat(s.fresh(c, 1), s.grown(c, 1), s.reformed(c, 1))
		case fewer != nil && (c.parts != nil || c.k <= lead.k+2):
			starts = []start{s.x.split(fewer, heaviest(fewer)[0])}
		}
		if err := s.race(ctx, c, starts); err != nil {
			return err
		}
	}
	return nil
}

// improve gives more starts to the candidates next to the best, for as long as that changes it.
func (s *search) improve(ctx context.Context) error {
	for round := range 12 + s.MaxK {
		occam.ReportProgress(ctx, "improving the best mixtures", -1)
		lead := s.best()
		score := lead.score
		for _, c := range s.candidates {
			var starts []start
			switch step := c.k - lead.k; {
			case c.k == 1:
			case s.x.n > manyRows:
				switch {
				case step == 1 && (c.form == lead.form || lead.k == 1):
					starts = s.worthwhileSplits(ctx, c)
				case step == 0 && c != lead && round > 0: // the other forms have not met the leader's new cluster
					starts = []start{given(lead.parts)}
				case step == -1 && c.form == lead.form:
					starts = s.thinned(c)
				}
			case c.form != lead.form && s.x.effort() >= costlyCells:
				if -1 <= step && step <= 1 {
					starts = s.reformed(c, 1)
				}
			case -1 <= step && step <= 1:
				starts = slices.Concat(s.grown(c, min(c.k-1, 8)), s.shrunk(c, 3), s.thinned(c), s.reformed(c, 3))
				if s.x.n < 2000 || c.form == lead.form {
					starts = append(starts, s.fresh(c, 4)...)
				}
			}
			if err := s.race(ctx, c, starts); err != nil {
				return err
			}
		}
		if !(s.best().score > score+1) {
			break
		}
	}
	return nil
}
