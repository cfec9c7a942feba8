package reduce

import (
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// An inference gives the posterior of a row's hidden z from the cells o that are
// there: normal with the precision M = I + ΛₒᵀΨₒ⁻¹Λₒ and the mean M⁻¹ΛₒᵀΨₒ⁻¹xₒ.
type inference struct {
	whitened, weighted   linalg.Matrix // Ψ^-½Λ and ΛᵀΨ⁻¹
	precisions, logNoise []float64
	logNoises            float64
	whole                linalg.Matrix // M of a complete row
}

func newInference(loadings linalg.Matrix, noise []float64) *inference {
	k := loadings.Rows
	in := &inference{whitened: loadings.Transposed(), weighted: loadings.Clone(), precisions: ones(len(noise)), logNoise: mapped(noise, math.Log), whole: linalg.New(k, k)}
	in.logNoises = simd.Sum(in.logNoise)
	simd.Div(in.precisions, in.precisions, noise)
	scaleColumns(in.weighted, in.precisions)
	scaleRows(in.whitened, func(j int) float64 { return inverseRoot(noise[j]) })
	in.whole.AddABt(1, in.weighted, loadings)
	for i := range k {
		in.whole.Row(i)[i]++
	}
	return in
}

// A posterior is an inference for one pattern at a time, by one goroutine.
type posterior struct {
	*inference
	factor          linalg.Cholesky // of M
	precision, some linalg.Matrix
}

func (in *inference) posterior() *posterior {
	return &posterior{inference: in, precision: in.whole.Clone()}
}

// condition factors M for a row that lacks these cells, and reports whether it could.
func (p *posterior) condition(missing []int32) bool {
	k, d := p.whole.Rows, len(p.precisions)
	zeroed(&p.some, 0, k)
	include := func(j int) { p.some.Rows, p.some.Data = p.some.Rows+1, append(p.some.Data, p.whitened.Row(j)...) }
	// Taking the missing columns away is quicker if they are few, but loses digits if one has almost no noise.
	subtract := 2*len(missing) < d
	for _, j := range missing {
		subtract = subtract && p.precisions[j] < 1e7
	}
	if subtract {
		for _, j := range missing {
			include(int(j))
		}
		copy(p.precision.Data, p.whole.Data)
		p.precision.AddAtB(-1, p.some, p.some)
		return p.factor.Factor(p.precision)
	}
	for j := range d {
		if len(missing) > 0 && int(missing[0]) == j {
			missing = missing[1:]
		} else {
			include(j)
		}
	}
	clear(p.precision.Data)
	for i := range k {
		p.precision.Row(i)[i] = 1
	}
	p.precision.AddAtB(1, p.some, p.some)
	return p.factor.Factor(p.precision)
}

// logDet returns ln det Σₒₒ = ln det M + ln det Ψₒ, after condition.
func (p *posterior) logDet(missing []int32) float64 {
	sum := p.factor.LogDet() + p.logNoises
	for _, j := range missing {
		sum -= p.logNoise[j]
	}
	return sum
}
