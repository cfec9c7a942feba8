package cluster

import (
	"math"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/special"
)

// This file describes matrices Λ whose blocks are independent, each Wishart with
// df degrees of freedom and mean df·Ψ⁻¹.

// logDetExcess returns E ln|Λ| − ln|EΛ|, which rises to 0 with df.
func (s shape) logDetExcess(df float64) float64 {
	// The sum of ψ((df − j)/2) over j runs along two chains of ψ(x+1) = ψ(x) + 1/x.
	var sum float64
	for chain := range min(2, s.order) {
		x := (df - float64(s.order-1-chain)) / 2
		digamma := special.Digamma(x)
		for j := chain; j < s.order; j += 2 {
			sum, digamma, x = sum+digamma, digamma+1/x, x+1
		}
	}
	return float64(s.blocks) * (sum - float64(s.order)*math.Log(df/2))
}

// A wishart is the log density of Λ, as a function of ln|Λ| and tr ΨΛ.
type wishart struct{ constant, power float64 }

// wishart takes ln|Ψ/df|.
func (s shape) wishart(df, logDetMean float64) wishart {
	p := float64(s.order)
	logGamma := p * (p - 1) / 4 * math.Log(math.Pi)
	for j := range s.order {
		logGamma += special.LogGamma((df - float64(j)) / 2)
	}
	return wishart{df/2*(logDetMean+float64(s.dim())*math.Log(df/2)) - float64(s.blocks)*logGamma, (df - p - 1) / 2}
}

func (w wishart) logDensity(logDet, trace float64) float64 {
	return w.constant + w.power*logDet - trace/2
}

// roundest returns the likeliest df, up to most, and Ψ/df as a multiple of the
// identity, for matrices with these means of ln|Λ| and tr Λ.
func (s shape) roundest(logDet, trace, most float64) (df, scale float64) {
	scale = float64(s.dim()) / trace
	excess := logDet + float64(s.dim())*math.Log(scale)
	return em.Peak(float64(s.order), most, func(df float64) float64 { return excess - s.logDetExcess(df) }), scale
}
