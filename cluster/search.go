package cluster

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/special"
)

// A candidate is a number of clusters and a form, with the best fit found for them.
type candidate struct {
	plan
	name string
	run  *em.Run[*climber] // nil if every start collapsed
	// parts are those of the latest run that did not collapse, perhaps on fewer rows.
	parts []part
	// score is the log evidence of the standardised rows.
	score float64
}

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

// margin is how far below the best log evidence a candidate has no chance.
const margin = 20

func newSearch(m Mixture, forms []Form, in *input) *search {
	s, d := &search{Mixture: m, in: in}, len(in.numbers)
	for k := m.MinK; k <= min(m.MaxK, len(in.used)); k++ {
		var distinct []Form
		for _, named := range forms {
			form, name := named, fmt.Sprintf("k=%d %s", k, named)
			if d == 0 || k == 1 && form == Tied || d == 1 && form != Tied {
				form = Full
			}
			if d == 0 {
				name = fmt.Sprintf("k=%d", k)
			}
			if !slices.Contains(distinct, form) {
				distinct = append(distinct, form)
				s.candidates = append(s.candidates, &candidate{plan: plan{k, form, m.Method, in.flat}, name: name, score: math.Inf(-1)})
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
		if 2*size > len(order) {
			size = len(order)
		}
		first := s.x == nil
		s.x = s.in.pack(order[:size])
		stage := s.carryOn
		if first {
			stage = s.explore
		}
		if err := stage(ctx); err != nil {
			return err
		}
		if err := s.improve(ctx); err != nil {
			return err
		}
	}
	return s.finish(ctx)
}

// shuffled returns the rows in a random order. Unless they are many, it does not depend on the order that they came in.
func (s *search) shuffled() []int32 {
	order := slices.Clone(s.in.used)
	if len(order) <= 20_000 {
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

// relative returns the parts of the candidate that has k clusters and this
// form, or one that coincides with it, if there are any.
func (s *search) relative(k int, form Form) []part {
	for _, c := range s.candidates {
		if c.k == k && (c.form == form || k == 1 && form == Tied && c.form == Full) {
			return c.parts
		}
	}
	return nil
}

// explore fits every candidate afresh, and from the fits with fewer clusters and of other forms.
func (s *search) explore(ctx context.Context) error {
	metrics := []Form{Diagonal}
	if s.x.n > 2*s.x.d && slices.ContainsFunc(s.candidates, func(c *candidate) bool { return c.form.dense() && s.x.d > 1 }) {
		metrics = append(metrics, Full)
	}
	for _, form := range metrics {
		whole, err := s.x.whole(ctx, form)
		if err != nil {
			return err
		}
		s.wholes = append(s.wholes, whole)
	}
	for i, c := range s.candidates {
		occam.ReportProgress(ctx, "trying mixtures", float64(i)/float64(len(s.candidates)))
		fresh, grown := 4, 4
		switch lead := s.best(); {
		case c.k == 1:
			fresh = 1
		case s.relative(c.k-1, c.form) == nil && c.k == s.MinK:
			fresh = 16
		case c.k > lead.k+2:
			fresh, grown = 1, 1
		}
		if err := s.race(ctx, c, slices.Concat(s.fresh(c, fresh), s.grown(c, grown), s.reformed(c, 3))); err != nil {
			return err
		}
	}
	return nil
}

// fresh returns starts that owe nothing to other candidates.
func (s *search) fresh(c *candidate, count int) (starts []start) {
	for i := range count {
		whole := s.wholes[0]
		if c.form.dense() {
			whole = s.wholes[i%len(s.wholes)]
		}
		starts = append(starts, s.x.seeded(whole, c.k, 4))
	}
	return starts
}

// grown returns starts from the fit with one cluster fewer: so many splits, and a sprout.
func (s *search) grown(c *candidate, splits int) (starts []start) {
	parts := s.relative(c.k-1, c.form)
	if parts == nil {
		return nil
	}
	order := heaviest(parts)[:s.occupied(parts)]
	for i := range splits {
		starts = append(starts, s.x.split(parts, order[i%len(order)]))
	}
	if starts = append(starts, s.x.sprout(parts)); s.Method == Variational {
		starts = append(starts, padded(parts))
	}
	return starts
}

// reformed returns starts from the best few other forms with as many clusters.
func (s *search) reformed(c *candidate, count int) (starts []start) {
	for _, other := range s.ranked() {
		if other.k == c.k && other != c && other.run != nil && len(starts) < count && c.k > 1 {
			starts = append(starts, given(other.parts))
		}
	}
	return starts
}

// shrunk returns starts from the fit with one cluster more, without each of its smallest few.
func (s *search) shrunk(c *candidate, count int) (starts []start) {
	parts := s.relative(c.k+1, c.form)
	for _, i := range slices.Backward(heaviest(parts)) {
		if len(starts) < count && c.k > 1 {
			starts = append(starts, pruned(parts, i))
		}
	}
	return starts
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
	for _, c := range ranked {
		c.score = math.Inf(-1)
	}
	for i, c := range ranked {
		occam.ReportProgress(ctx, fmt.Sprintf("fitting %d rows", s.x.n), float64(i)/float64(len(ranked)))
		if earlier := c.run; earlier != nil {
			c.run = nil
			run, err := em.Climb(ctx, s.loop(c), earlier.Fit.on(s.x))
			if err := s.offer(c, run, err); err != nil {
				return err
			}
		}
	}
	for _, c := range s.candidates {
		if c.run == nil { // more rows may hold up what collapsed on fewer
			if err := s.race(ctx, c, slices.Concat(s.grown(c, 1), s.reformed(c, 1))); err != nil {
				return err
			}
		}
	}
	return nil
}

// improve gives more starts to the candidates next to the best, for as long as that changes it.
func (s *search) improve(ctx context.Context) error {
	const mostRounds, manyRows = 12, 10_000
	for range mostRounds {
		occam.ReportProgress(ctx, "improving the best mixtures", -1)
		lead := s.best()
		score := lead.score
		for _, c := range s.candidates {
			var starts []start
			switch step := c.k - lead.k; {
			case c.k == 1:
			case s.x.n > manyRows:
				if step == 1 && (c.form == lead.form || lead.k == 1) {
					starts = s.grown(c, min(lead.k, 1+200_000/s.x.n/lead.k))
				} else if step == -1 && c.form == lead.form {
					starts = s.shrunk(c, 1)
				}
			case -1 <= step && step <= 1:
				starts = slices.Concat(s.grown(c, min(c.k-1, 8)), s.shrunk(c, 4), s.reformed(c, 3))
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

// finish climbs the best candidate to a finer tolerance. One that fails there gives way to the next.
func (s *search) finish(ctx context.Context) error {
	for done := map[*candidate]bool{}; ; {
		c := s.best()
		switch {
		case c.run == nil:
			return errors.New("every mixture that was tried collapsed onto a few rows or values" + s.in.remedy(s.Mixture))
		case done[c] && !c.run.Converged:
			return fmt.Errorf("the best mixture, %s, did not converge, as its clusters overlap too much to be placed; try a smaller --k", c.name)
		case done[c]:
			return nil
		}
		earlier := c.run
		done[c], c.run, c.score = true, nil, math.Inf(-1)
		run, err := em.Climb(ctx, em.Loop{Tolerance: s.loop(c).Tolerance / 10, MaxSteps: 10_000}, earlier.Fit)
		if err == nil {
			run.Trace = append(earlier.Trace, run.Trace...)
		}
		if err := s.offer(c, run, err); err != nil {
			return err
		}
	}
}

func (s *search) loop(c *candidate) em.Loop {
	// A start must also beat the candidate's best so far.
	floor := max(s.best().score-margin, c.score) - s.bonus(c, c.k)
	return em.Loop{Tolerance: 0.01 + 1e-6*float64(s.x.n), MaxSteps: 1000, Hopeless: func(objective float64) bool { return objective < floor }}
}

// bonus turns an objective into a log evidence. BIC charges for the parameters; the bound
// covers one of the k!/e! labellings of the clusters, where e components are empty.
func (s *search) bonus(c *candidate, clusters int) float64 {
	if s.Method == EM {
		return -float64(c.parameters(s.x.rows)) / 2 * math.Log(float64(s.x.n))
	}
	return special.LogGamma(float64(c.k+1)) - special.LogGamma(float64(c.k-clusters+1))
}

// race runs starts for a candidate.
func (s *search) race(ctx context.Context, c *candidate, starts []start) error {
	// The rows cannot give every spread of a form with correlations more than d of them.
	starved := c.form == Full && s.x.n < c.k*(s.x.d+1) && c.k > s.MinK || c.form.dense() && s.x.n <= s.x.d
	if len(starts) == 0 || starved {
		return nil
	}
	s.races++
	run, err := em.Race(ctx, s.loop(c), len(starts), s.Seed+s.races<<32, func(i int, random *rand.Rand) (*climber, error) {
		parts, fit := starts[i](occam.WithThreads(ctx, 1), random), newClimber(c.plan, s.x)
		if parts == nil {
			return nil, errCollapsed
		}
		return fit, fit.startFrom(occam.WithThreads(ctx, 1), parts)
	})
	return s.offer(c, run, err)
}

// offer keeps a run if it is the candidate's best. It returns only errors that end the search.
func (s *search) offer(c *candidate, run *em.Run[*climber], err error) error {
	if errors.Is(err, errCollapsed) || errors.Is(err, em.ErrFell) { // digits are lost only on the way to collapse
		return nil
	} else if err != nil {
		return err
	}
	parts := run.Fit.mixture()
	score := run.Objective + s.bonus(c, s.occupied(parts))
	// A run that stopped early must gain more than a trifle to displace one that converged.
	if c.run == nil || score > c.score+0.05 || score > c.score && (run.Converged || !c.run.Converged) {
		c.run, c.parts, c.score = run, parts, score
	}
	return nil
}
