package cluster

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/simd"
)

// A plan is one mixture to be fitted.
type plan struct {
	k      int
	form   Form
	method Method
	steps  []float64 // see input
}

// A climber is a fit of a mixture from one start. Its step is an M step from
// the expected statistics, followed by the E step that renews them.
type climber struct {
	plan
	*data
	// kept is the shape of the statistics, and own that of the form's covariances.
	kept, own shape

	// state has, for each component with a share w of the rows: √w, √w·mean,
	// w·covariance, the root of each level's share of all rows, and √w times the
	// log of the mean firmness. Roots and logs stay valid however they are
	// extrapolated. The tails and then the prior come last.
	state []float64

	parts         []part // as the statistics have them, and then as the M step does
	counts, loads []float64
	spreads       []spread
	terms         []term
	tally         tally
	logs          []float64 // of one part's shares
	apart         []bool    // whether each factor differs between components
	hyper         hyperprior
	variance      inverse // scratch for the checks
}

// A spread is a covariance of the form, with the statistics behind it.
type spread struct {
	count   float64
	scatter []float64
	// covariance is in the form's own shape, and so is its inverse.
	covariance []float64
	inverse
	// widened is the inverse of a spherical covariance as a diagonal.
	widened inverse
}

var errCollapsed = errors.New("a cluster collapsed")

func newClimber(p plan, x *data) *climber {
	c := &climber{plan: p, data: x, kept: shape{1, x.d}, parts: make([]part, p.k), counts: make([]float64, p.k), loads: make([]float64, p.k),
		spreads: make([]spread, p.k), terms: make([]term, p.k), logs: make([]float64, p.k*x.allLevels), apart: make([]bool, len(x.widths))}
	if p.form.dense() && x.d > 1 {
		c.kept = shape{x.d, 1}
	}
	if c.own = c.kept; p.form == Spherical {
		c.own = shape{1, min(1, x.d)}
	} else if p.form == Tied {
		c.spreads = c.spreads[:1]
	}
	for i := range c.parts {
		c.parts[i] = part{Mean: make([]float64, x.d), Covariance: make([]float64, c.kept.size()), Shares: make([]float64, x.allLevels)}
	}
	for i := range c.spreads {
		c.spreads[i] = spread{scatter: make([]float64, c.own.size()), covariance: make([]float64, c.own.size())}
	}
	c.tally = tally{d: x.d, size: c.kept.size(), codes: x.allCodes}
	c.state = make([]float64, p.k*c.stride()+1+hyperScalars+c.own.size())
	return c
}

func (c *climber) stride() int { return 2 + c.d + c.kept.size() + c.allLevels }

// A record is one component's part of the state.
type record struct {
	root, firmness           *float64
	mean, covariance, levels []float64
}

func (c *climber) record(i int) record {
	v := c.state[i*c.stride():][:c.stride()]
	return record{&v[0], &v[1], v[2:][:c.d], v[2+c.d:][:c.kept.size()], v[2+c.d+c.kept.size():]}
}

// weight returns the i-th component's share of the rows.
func (c *climber) weight(i int) float64 { return *c.record(i).root * *c.record(i).root }

// tailState is 1/η, and priorState is the rest.
func (c *climber) tailState() *float64   { return &c.state[c.k*c.stride()] }
func (c *climber) priorState() []float64 { return c.state[c.k*c.stride()+1:] }

// startFrom begins with the statistics that the rows have under any mixture of k parts.
func (c *climber) startFrom(ctx context.Context, parts []part) error {
	terms, ok := termsOf(parts, &c.coding)
	if !ok {
		return errCollapsed
	}
	if err := c.expect(ctx, terms); err != nil {
		return err
	}
	if c.method == Variational && c.d > 0 {
		c.unpack()
		c.pool()
		c.startPrior()
	}
	return nil
}

// on returns a climber that carries on from the same place with more rows.
func (c *climber) on(x *data) *climber {
	next := newClimber(c.plan, x)
	copy(next.state, c.state)
	return next
}

// State implements em.Leaper.
func (c *climber) State() []float64 { return c.state }

// Step implements em.Climber.
func (c *climber) Step(ctx context.Context) (float64, error) {
	c.unpack()
	c.pool()
	var divergence float64
	var err error
	if c.method == EM {
		err = c.maximise()
	} else {
		divergence, err = c.infer()
	}
	if err != nil {
		return 0, err
	}
	err = c.expect(ctx, c.terms)
	return c.tally.logDensity() - divergence, err
}

// expect sets the statistics in the state to those that the rows have under the terms.
func (c *climber) expect(ctx context.Context, terms []term) error {
	if err := c.count(ctx, terms, &c.tally); err != nil {
		return err
	}
	n := float64(c.n)
	for i := range terms {
		count, load, sums, squares, codes := c.tally.component(i)
		r := c.record(i)
		if *r.root, *r.firmness = math.Sqrt(*count/n), 0; *load > 0 {
			*r.firmness = *r.root * math.Log(*load / *count)
		}
		for j := range c.kept.order {
			for other := range j {
				squares[other*c.d+j] = squares[j*c.d+other]
			}
		}
		inverse := 1 / max(*load, 1e-300)
		c.kept.addOuter(squares, sums, -inverse)
		simd.Scale(r.covariance, squares, 1/n)
		simd.AddScaled(r.mean, terms[i].mean, sums, inverse)
		simd.Scale(r.mean, r.mean, *r.root)
		c.unbundle(r.levels, codes)
		simd.Scale(r.levels, r.levels, 1/n)
		simd.Sqrt(r.levels, r.levels)
	}
	if *c.tailState() = 1.0 / em.FirstTails; terms[0].eta > 0 {
		*c.tailState() = 1 / em.LikeliestTails(c.tally.values[sumFirmness]/n)
	}
	return nil
}

// unpack sets the counts and loads, and in the parts the means, scatters, counts of levels and tails.
func (c *climber) unpack() {
	n := float64(c.n)
	for i, p := range c.parts {
		r := c.record(i)
		if c.counts[i], c.loads[i] = c.weight(i)*n, 0; c.counts[i] > 1e-100 {
			simd.Scale(p.Mean, r.mean, 1 / *r.root)
			c.loads[i] = c.counts[i] * math.Exp(*r.firmness / *r.root)
		} else {
			clear(p.Mean)
		}
		simd.Scale(p.Covariance, r.covariance, n)
		simd.Mul(p.Shares, r.levels, r.levels)
		simd.Scale(p.Shares, p.Shares, n)
		if c.form == Heavy {
			c.parts[i].Tails = em.Tails(*c.tailState())
		}
	}
}

// pool sets the spreads' statistics from the parts' scatters.
func (c *climber) pool() {
	for i, p := range c.parts {
		s := &c.spreads[i%len(c.spreads)]
		if i < len(c.spreads) {
			s.count = 0
			clear(s.scatter)
		}
		if c.own == c.kept {
			s.count += c.counts[i]
			simd.Add(s.scatter, s.scatter, p.Covariance)
		} else {
			s.count, s.scatter[0] = c.counts[i]*float64(c.d), simd.Sum(p.Covariance)
		}
	}
}

// invert inverts a spread's covariance, and returns the inverse that its terms use.
func (c *climber) invert(s *spread) (v *inverse, ok bool) {
	if !s.set(c.own, s.covariance, c.method == Variational || len(c.blocks[len(c.blocks)-1].gaps) > 0) {
		return nil, false
	}
	if c.own == c.kept {
		return &s.inverse, true
	}
	v = &s.widened
	v.logDet, v.root, v.precision = float64(c.d)*s.logDet, bulk.Resized(v.root, c.d), bulk.Resized(v.precision, c.d)
	for j := range c.d {
		v.root[j], v.precision[j] = s.root[0], s.precision[0]
	}
	return v, true
}

// maximise is the M step of EM.
func (c *climber) maximise() error {
	total := simd.Sum(c.counts)
	var v *inverse
	for i, p := range c.parts {
		if !(c.counts[i] >= occupied) {
			return errCollapsed
		}
		if i < len(c.spreads) {
			s, ok := &c.spreads[i], false
			simd.Scale(s.covariance, s.scatter, 1/s.count)
			if v, ok = c.invert(s); !ok || c.isFlat(s.covariance, &s.inverse) {
				return errCollapsed
			}
		}
		// A share that reached 0 could never leave it, and would rule out new rows.
		c.smooth(p.Shares, 1e-12)
		simd.Log(c.logs[:c.allLevels], p.Shares)
		c.terms[i].set(&c.coding, v, math.Log(c.counts[i]/total), p, c.logs)
	}
	return nil
}

// smooth turns counts of all levels, each with so much added, into shares.
func (r *rows) smooth(counts []float64, added float64) {
	r.eachFactor(func(_, from, to int) {
		levels := counts[from:to]
		simd.Affine(levels, levels, -added, 1/(simd.Sum(levels)+added*float64(to-from)), 0)
	})
}

// mixture returns the parameters of the last M step, and as weights the shares of the rows under them.
func (c *climber) mixture() []part {
	parts := make([]part, c.k)
	for i, p := range c.parts {
		covariance := c.spreads[i%len(c.spreads)].covariance
		if c.own != c.kept {
			covariance = slices.Repeat(covariance, c.d)
		}
		parts[i] = part{c.weight(i), slices.Clone(p.Mean), slices.Clone(covariance), slices.Clone(p.Shares), p.Tails}
	}
	return parts
}

// parameters counts those of the mixture.
func (p plan) parameters(r *rows) int {
	d := len(r.numbers)
	each := 1 + d
	for _, width := range r.widths {
		each += width - 1
	}
	covariances := map[Form]int{Full: p.k * d * (d + 1) / 2, Heavy: p.k*d*(d+1)/2 + 1, Tied: d * (d + 1) / 2, Diagonal: p.k * d, Spherical: p.k * min(1, d)}
	return p.k*each - 1 + covariances[p.form]
}
