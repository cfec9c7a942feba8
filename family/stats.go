package family

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
)

// Stats are the sufficient statistics of one family, under names such as
// [PoissonStats] and [NormalStats]. The zero value has seen nothing, a copy is
// independent, and no update allocates. They are kept about the mean, so that
// neither an offset nor a huge count costs digits.
type Stats[R rule] struct {
	rule R
	centred
	seen
}

// A rule splits a log density into two parts, so that the likelihood of a
// sample is Base − Spread − N·deviance(x̄, mean).
type rule interface {
	// read returns the statistic of x and its log density under the mean that suits it best.
	read(x float64) (t, base float64, inside bool)
	// deviance is how much less that is under another mean; gap is x − mean, to full accuracy.
	deviance(x, mean, gap float64) float64
}

// Add counts values. One outside the family's support makes a later Update fail.
func (s *Stats[R]) Add(values ...float64) {
	for _, x := range values {
		s.AddWeighted(x, 1)
	}
}

// AddWeighted counts a value with a weight of 0 or more; a weight of 2 is the value twice.
func (s *Stats[R]) AddWeighted(x, weight float64) {
	if t, base, inside := s.rule.read(x); s.admit(inside, weight, x) {
		s.merge(centred{N: weight, Origin: t, Base: weight * base}, s.rule.deviance)
	}
}

// Merge counts the values of other.
func (s *Stats[R]) Merge(other Stats[R]) {
	s.join(other.seen)
	if s.N == 0 {
		s.rule = other.rule
	} else if other.N > 0 && any(s.rule) != any(other.rule) {
		s.Faults++
	}
	s.merge(other.centred, s.rule.deviance)
}

// Decay multiplies the weight of every value so far by a factor between 0 and 1.
func (s *Stats[R]) Decay(factor float64) {
	if s.fade(factor) {
		s.scale(factor)
	}
}

// Count returns the number of values, or their total weight.
func (s Stats[R]) Count() float64 { return s.N }

// Mean returns the mean of the values; for the lognormal, of their logarithms.
func (s Stats[R]) Mean() float64 { return s.mean() }

type savedStats[R rule] struct {
	Known R `json:"known"`
	centred
	seen
}

// MarshalJSON saves the statistics.
func (s Stats[R]) MarshalJSON() ([]byte, error) {
	return json.Marshal(savedStats[R]{s.rule, s.centred, s.seen})
}

// UnmarshalJSON restores what MarshalJSON saved.
func (s *Stats[R]) UnmarshalJSON(data []byte) error {
	var saved savedStats[R]
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	if !saved.valid() {
		return errStatistics
	}
	*s = Stats[R]{saved.Known, saved.centred, saved.seen}
	return nil
}

var errStatistics = errors.New("the statistics are not those of any values")

// centred holds the weight of a sample, its mean Origin + Offset, its total
// deviance from that mean, and the total of the rule's base.
type centred struct {
	N      float64 `json:"count"`
	Origin float64 `json:"origin"`
	Offset float64 `json:"offset"`
	Spread float64 `json:"spread"`
	Base   float64 `json:"base"`
}

func (c centred) mean() float64 { return c.Origin + c.Offset }
func (c centred) valid() bool   { return c.N >= 0 && c.Spread >= 0 }

// above returns the mean less x.
func (c centred) above(x float64) float64 { return c.Origin - x + c.Offset }

// merge uses the parallel-axis theorem, which holds for any deviance as it does for squares.
func (c *centred) merge(other centred, deviance func(x, mean, gap float64) float64) {
	if other.N > c.N {
		*c, other = other, *c
	}
	if other.N == 0 {
		return
	}
	gap, total := other.above(c.Origin)-c.Offset, c.N+other.N
	shift, before := gap*other.N/total, c.mean()
	mean := c.Origin + (c.Offset + shift)
	c.Origin, c.Offset = mean, c.above(mean)+shift
	c.Spread = min(c.Spread+other.Spread+c.N*deviance(before, mean, -shift)+other.N*deviance(other.mean(), mean, gap-shift), math.MaxFloat64)
	c.N, c.Base = total, c.Base+other.Base
}

func (c *centred) scale(factor float64) {
	c.N, c.Spread, c.Base = c.N*factor, c.Spread*factor, c.Base*factor
}

// logLikelihood takes the deviance of the sample's mean from a distribution's.
func (c centred) logLikelihood(deviance float64) float64 { return c.Base - c.Spread - c.N*deviance }

// The deviances of the normal, the gamma and the inverse Gaussian, without their scales.

func squared(_, _, gap float64) float64 { return gap * gap }

func relative(x, mean, gap float64) float64 {
	if math.Abs(gap) < mean/2 {
		return -special.Log1pMinus(gap / mean)
	}
	return gap/mean - logRatio(x, mean)
}

func reciprocal(x, mean, gap float64) float64 { return (gap / mean) * (gap / mean) / x }

// seen identifies the values behind statistics, and counts what could not be added to them.
type seen struct {
	Data   occam.Fingerprint `json:"data"`
	Faults int               `json:"faults,omitempty"`
}

// admit records an observation, and reports whether it is to be counted.
func (s *seen) admit(inside bool, weight float64, x ...float64) bool {
	if weight == 0 {
		return false
	}
	if !inside || !(0 < weight && weight <= math.MaxFloat64) {
		s.Faults++
		return false
	}
	var one occam.Fingerprint
	for _, v := range x {
		one.Hash *= 0x100000001b3 // so that the order within a vector counts
		one.Add(v)
	}
	if isCount(weight) && weight < 1<<53 {
		s.Data.Merge(occam.Fingerprint{Rows: int64(weight), Hash: one.Hash * uint64(weight)})
	} else {
		s.Data.Merge(occam.Fingerprint{Rows: 1, Hash: (one.Hash | 1) * math.Float64bits(weight)})
	}
	return true
}

func (s *seen) join(other seen) {
	s.Data.Merge(other.Data)
	s.Faults += other.Faults
}

// fade records a decay, and reports whether its factor is one.
func (s *seen) fade(factor float64) bool {
	if !(0 <= factor && factor <= 1) {
		s.Faults++
		return false
	}
	if factor < 1 {
		s.Data.Hash = (s.Data.Hash | 1) * (math.Float64bits(factor) | 1)
	}
	return true
}

// ErrSupport is wrapped by the error for data that a family cannot have produced.
var ErrSupport = errors.New("outside the family's support")

// ErrImproper is the error for a posterior that does not integrate to 1. An
// improper prior gives one when the data are too few or too alike.
var ErrImproper = errors.New("the posterior is improper")

// verdict is the error, if any, of an update that gave a posterior.
func (s seen) verdict(proper bool) error {
	switch {
	case s.Faults > 0:
		return fmt.Errorf("the statistics were given a value, a weight or other statistics %w", ErrSupport)
	case !proper:
		return ErrImproper
	}
	return nil
}

// evidence labels an exact log evidence. Under an improper prior it holds that prior's arbitrary constant.
func (s seen) evidence(prior interface{ Proper() bool }, measure occam.Measure, log float64, err error) (occam.Evidence, error) {
	if err != nil {
		return occam.Evidence{}, err
	}
	e := occam.Evidence{Model: fmt.Sprintf("%T%+v", prior, prior), Log: log, Method: occam.Exact, Of: occam.Data{Measure: measure, Fingerprint: s.Data}}
	if !prior.Proper() {
		e.Reference = "the improper prior " + e.Model
	}
	return e, nil
}
