package forecast

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/dsp/fourier"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A spectrum says how far each frequency of a series stands out from its
// neighbours. It only proposes cycles; the evidence decides on them.
type spectrum struct {
	steps  int
	values []float64 // without gaps
	// logOdds are for a line at each frequency from 0 to ½, against the background alone.
	logOdds []float64
	// least is the power that counts as rounding, and gone are the periods that were taken out.
	least float64
	gone  []float64
}

func newSpectrum(values []float64, least float64) *spectrum {
	values = bridged(values)
	x := changesOf(values)
	n, mean := len(x), simd.Sum(x)/float64(len(x))
	padded := make([]float64, 1<<bits.Len(uint(6*n)))
	for t, v := range x {
		edge := min(1, 10*(float64(min(t, n-1-t))+0.5)/float64(n)) // a taper, so that strong lines leak less
		padded[t] = (v - mean) * edge * edge * (3 - 2*edge)
	}
	power := make([]float64, len(padded)/2+1)
	for i, c := range fourier.NewFFT(len(padded)).Coefficients(nil, padded) {
		// Taking changes flattens a trend's spectrum but tilts that of noise, so half of it is undone.
		power[i] = (real(c)*real(c) + imag(c)*imag(c)) / (math.Sin(math.Pi*float64(i)/float64(len(padded))) + 1/float64(n))
	}
	s := &spectrum{steps: n, values: values, logOdds: make([]float64, len(power)), least: max(least, simd.Max(power)*1e-6, 1e-300)}
	stride := len(padded) / n
	var near []float64
	for from := 0; from < len(power); from += 2 * stride {
		reach := stride * min(max(from/stride/2, 8), 40)
		near = near[:0]
		for i := max(from+stride-reach, stride); i < min(from+stride+reach, len(power)); i += stride {
			near = append(near, power[i])
		}
		slices.Sort(near)
		background := s.least
		if len(near) > 0 {
			background += near[len(near)/2] / math.Ln2
		}
		for i := from; i < min(from+2*stride, len(power)); i++ {
			const degrees, lineCost = 12, 2 // the background is itself uncertain
			s.logOdds[i] = math.Log((1 + math.Exp(degrees*math.Log1p(power[i]/background/degrees)-lineCost)) / 2)
		}
	}
	return s
}

func (s *spectrum) bin(frequency float64) int {
	return int(frequency*float64(2*len(s.logOdds)-2) + 0.5)
}

// score returns the log odds for a period, and how many of its first harmonics give the highest.
func (s *spectrum) score(period float64) (logOdds float64, harmonics int) {
	const mostScored = 200
	logOdds, sum := math.Inf(-1), 0.0
	for k := 1; k <= min(int(period/2), mostScored); k++ {
		if sum += s.logOdds[s.bin(float64(k)/period)]; sum > logOdds {
			logOdds, harmonics = sum, k
		}
	}
	return logOdds, harmonics
}

func (s *spectrum) cycle(period, cost float64) cycle {
	harmonics := int(period / 2)
	if period > shortPeriod || cost > 0 && period != math.Trunc(period) {
		_, best := s.score(period)
		harmonics = min(best+1, harmonics, mostHarmonics)
	}
	return cycle{period: period, harmonics: harmonics, cost: cost}
}

// without takes a cycle out, so that the next best may show: its waves, whose power leaks to
// other frequencies, and then whatever is left of its lines.
func (s *spectrum) without(c cycle) *spectrum {
	rest := newSpectrum(s.residuals(c.period, c.harmonics, 0), s.least)
	rest.gone = append(slices.Clone(s.gone), c.period)
	reach := rest.bin(2.5 / float64(s.steps))
	for _, period := range rest.gone {
		for k := 1; k <= int(period/2); k++ {
			at := rest.bin(float64(k) / period)
			for i := max(at-reach, 0); i <= min(at+reach, len(rest.logOdds)-1); i++ {
				rest.logOdds[i] = min(rest.logOdds[i], 0)
			}
		}
	}
	return rest
}

// residuals fits a line and waves to each value but the first, less lag times the one before.
func (s *spectrum) residuals(period float64, harmonics int, lag float64) []float64 {
	k, n := 2*harmonics+2, s.steps
	rows := linalg.New(k+1, n)
	for t := range n {
		rows.Row(0)[t], rows.Row(1)[t] = 1, float64(t)/float64(n)
	}
	for i := 2; i < k; i++ {
		simd.Affine(rows.Row(i), rows.Row(1), 0, 2*float64(i/2*n)/period, float64(i%2)/2)
		simd.SinPi(rows.Row(i), rows.Row(i))
	}
	rest := rows.Row(k)
	simd.AddScaled(rest, s.values[1:], s.values, -lag)
	moments := rows.Gram()
	aliased := moments.Sweep(0, k, linalg.Aliased*float64(n))
	for i := range k {
		if !slices.Contains(aliased, i) {
			simd.AddScaled(rest, rest, rows.Row(i), -moments.At(k, i))
		}
	}
	return rest
}
