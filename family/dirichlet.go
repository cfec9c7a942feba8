package family

import (
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/num/hyperdual"

	"github.com/occam/occam/internal/special"
)

// Dirichlet is a distribution of positive shares that sum to 1, with a density proportional to Π xᵢ^(Alphaᵢ−1).
type Dirichlet struct{ Alpha []float64 }

// LogDensity implements [Joint].
func (d Dirichlet) LogDensity(x []float64) float64 {
	if len(x) != len(d.Alpha) || !(slices.Min(x) > 0 && math.Abs(floats.Sum(x)-1) < 1e-9) {
		return never()
	}
	total := floats.Sum(d.Alpha)
	log := special.LogGammaExcess(total)
	for i, alpha := range d.Alpha {
		log -= special.Deviance(alpha, total*x[i]) + special.LogGammaExcess(alpha) + ln(x[i])
	}
	return log
}

// Mean returns the mean of each share.
func (d Dirichlet) Mean() []float64 {
	return floats.ScaleTo(make([]float64, len(d.Alpha)), 1/floats.Sum(d.Alpha), d.Alpha)
}

// Share returns the distribution of x[i].
func (d Dirichlet) Share(i int) Beta {
	return Beta{d.Alpha[i], floats.Sum(d.Alpha[:i]) + floats.Sum(d.Alpha[i+1:])}
}

// Sample implements [Joint]. It draws the logarithms of gamma variables, which a small Alpha cannot underflow.
func (d Dirichlet) Sample(r *rand.Rand) []float64 {
	logs := make([]float64, len(d.Alpha))
	for i, alpha := range d.Alpha {
		logs[i] = math.Log(Gamma{alpha + 1, 1}.Sample(r)) - r.ExpFloat64()/alpha
	}
	return softmax(logs)
}

// softmax turns logarithms, in place, into shares.
func softmax(logs []float64) []float64 {
	total := special.LogSumExp(logs)
	for i := range logs {
		logs[i] = math.Exp(logs[i] - total)
	}
	return logs
}

// trigammaGap returns ψ′(a) − ψ′(a+b).
func trigammaGap(a, b float64) float64 {
	return b/(a+b)/a + (special.TrigammaExcess(a) - special.TrigammaExcess(a+b))
}

// dirichletLogDet returns ln det(diag ψ′(αᵢ) − ψ′(Σα)), which is
// Πψ′(αᵢ)·ψ′(Σα)·(1/ψ′(Σα) − Σ 1/ψ′(αᵢ)). For a large α, 1/ψ′(α) is near α and
// the last factor would cancel, so the α are taken out of it first.
func dirichletLogDet(alpha ...float64) (log float64) {
	total, last := floats.Sum(alpha), 0.0
	term := func(a float64) float64 {
		trigamma := special.Trigamma(a)
		if log += math.Log(trigamma); total < 1 {
			return 1 / trigamma
		}
		return -a * special.TrigammaExcess(a) / trigamma
	}
	for _, a := range alpha {
		last -= term(a)
	}
	last += term(total)
	return log + math.Log(last)
}

func dirichletForm(names, statistics []string, t func(dst, x []float64)) *naturalForm {
	shift := func(by float64) func([]float64) []float64 {
		return func(v []float64) []float64 {
			v = slices.Clone(v)
			floats.AddConst(by, v)
			return v
		}
	}
	return &naturalForm{parameters: each(lessOne, names...), statistics: statistics, t: t, of: shift(-1), inverse: shift(1),
		a: func(eta []Dual) (a Dual) {
			var total Dual
			for _, e := range eta {
				a, total = hyperdual.Add(a, LogGamma(plus(e, 1))), hyperdual.Add(total, plus(e, 1))
			}
			return hyperdual.Sub(a, LogGamma(total))
		}}
}

// diagonalPlus returns the matrix with this diagonal, and a constant elsewhere.
func diagonalPlus(size int, diagonal func(i int) float64, elsewhere float64) *mat.SymDense {
	matrix := mat.NewSymDense(size, slices.Repeat([]float64{elsewhere}, size*size))
	for i := range size {
		matrix.SetSym(i, i, diagonal(i))
	}
	return matrix
}

func defineDirichlet(known Known) definition {
	k := int(known["k"])
	return definition{
		parameters: each(positive, numbered("a%d", k)...),
		support:    Support{0, 1, false, true, k},
		joint:      func(theta []float64) Joint { return Dirichlet{theta} },
		fisher: func(alpha []float64) (*mat.SymDense, float64) {
			return diagonalPlus(k, func(i int) float64 { return trigammaGap(alpha[i], Dirichlet{alpha}.Share(i).B) },
				-special.Trigamma(floats.Sum(alpha))), dirichletLogDet(alpha...)
		},
		jeffreys: Jeffreys{Form: "sqrt(prod(trigamma(a))*(1 - trigamma(sum(a))*sum(1/trigamma(a))))"},
		natural: dirichletForm(numbered("a%d", k), numbered("log(x%d)", k), func(dst, x []float64) {
			for i := range dst {
				dst[i] = ln(x[i])
			}
		}),
	}
}
