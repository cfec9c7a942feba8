package changes

import (
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A Segment is a run of rows between changes.
type Segment struct {
	// Start and End are the times of its first and last rows.
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	Rows  int     `json:"rows"`
	// Mean and SD are of its values, outliers aside. Error is the mean's standard error, from Worth independent rows.
	Mean  float64 `json:"mean"`
	SD    float64 `json:"sd"`
	Error float64 `json:"error"`
	Worth float64 `json:"worth"`
	// Floor and Ceiling bound the mean of counts or of two values.
	Floor   *float64 `json:"floor,omitempty"`
	Ceiling *float64 `json:"ceiling,omitempty"`
	// Onset holds points of the distribution function of Start, given the other changes. The first segment has none.
	Onset []Change `json:"onset,omitempty"`
}

// measure sets the moments, and returns the values' distances from their mean, in some unit.
func (s *Segment) measure(values []float64) []float64 {
	z, exponent := shrunk(values)
	n := float64(len(z))
	mean := z[0] + simd.SumAbout(z, z[0])/n
	simd.Affine(z, z, mean, 1, 0)
	squares := simd.Dot(z, z)
	unscaled := func(v float64) float64 { return min(math.Ldexp(v, exponent), math.MaxFloat64) }
	s.Mean, s.SD = math.Ldexp(mean, exponent), unscaled(math.Sqrt(squares/max(n-1, 1)))
	s.Error = unscaled(math.Sqrt(squares / n / max(s.Worth-1, 1)))
	return z
}

// onset thins the distribution with these log weights to steps of ⅛ in its log odds.
func onset(logs []float64, time func(int) float64) (points []Change) {
	toShares(logs, logs)
	step := func(p float64) float64 { return math.Floor(8 * max(-10, min(math.Log(p/(1-p)), 10))) }
	sum, last := 0.0, step(0)
	for i, share := range logs {
		if sum = min(sum+share, 1); step(sum) > last {
			points, last = append(points, Change{time(i), sum}), step(sum)
		}
	}
	return points
}

// When returns an interval for the segment's start.
func (s Segment) When(level float64) occam.Interval {
	at := func(p float64) float64 {
		for _, point := range s.Onset {
			if point.Probability >= p {
				return point.Time
			}
		}
		return s.Onset[len(s.Onset)-1].Time
	}
	if len(s.Onset) == 0 {
		return occam.Interval{Lower: s.Start, Upper: s.Start}
	}
	return occam.Interval{Lower: min(at((1-level)/2), s.Start), Upper: max(at((1+level)/2), s.Start)}
}

// Interval returns one for the segment's mean, under Jeffreys' prior for as many independent rows as it is worth.
// It is unbounded for a single measurement.
func (s Segment) Interval(level float64) occam.Interval {
	quantile := func(p float64) float64 {
		switch {
		case s.Ceiling != nil:
			v, _ := shrunk([]float64{*s.Floor, s.Mean, *s.Ceiling})
			share := (v[1] - v[0]) / (v[2] - v[0])
			share = special.BetaQuantile(p, share*s.Worth+0.5, (1-share)*s.Worth+0.5)
			return (1-share)**s.Floor + share**s.Ceiling
		case s.Floor != nil && s.Error == 0:
			return special.GammaQuantile(p, s.Mean*s.Worth+0.5) / s.Worth
		case s.Rows == 1:
			return math.Copysign(math.Inf(1), p-0.5)
		}
		t := special.TQuantile(p, max(s.Worth-1, 1))
		if s.Floor != nil { // the same width, with a count's skew
			events := s.Mean / s.Error * s.Mean / s.Error
			return math.Pow(max(math.Sqrt(events+0.25)+t/2, 0), 2) * s.Mean / events
		}
		return s.Mean + t*s.Error
	}
	return occam.Interval{Lower: min(quantile((1-level)/2), s.Mean), Upper: max(quantile((1+level)/2), s.Mean)}
}
