package special

import (
	"math"
	"slices"
	"sync"
)

// A Panel is a piece of an integral of several functions at once. F fills dst with their values at u.
type Panel struct {
	F        func(dst []float64, u float64)
	From, To float64
}

// An Integral is a value, with an estimate of its error and the integral of the absolute value.
type Integral struct{ Value, Error, Size float64 }

// Doubt returns the error as a share of the size.
func (i Integral) Doubt() float64 {
	if i.Error == 0 {
		return 0
	}
	return i.Error / i.Size
}

// Add adds another part.
func (i *Integral) Add(part Integral) {
	i.Value, i.Error, i.Size = i.Value+part.Value, i.Error+part.Error, i.Size+part.Size
}

const (
	// The rule is Clenshaw and Curtis's, checked against that on every second
	// node. Its nodes include the panel's ends, so no jump can hide beyond them.
	curtisDegree = 24
	maxSplits    = 300
)

// Integrate adds each function's integral over the panels to its entry in
// sums. It halves the worst panel until every sum's doubt is below the
// tolerance, or it gives up; so the caller must look at the doubts.
func Integrate(sums []Integral, panels []Panel, tolerance float64) {
	rule, values := curtis(), make([]float64, len(sums))
	before, panels := slices.Clone(sums), slices.Clone(panels)
	parts := make([][]Integral, len(panels))
	for i, panel := range panels {
		parts[i] = rule.apply(panel, values)
	}
	for splits := 0; ; splits++ {
		copy(sums, before)
		worst := 0
		for k := range sums {
			for _, part := range parts {
				sums[k].Add(part[k])
			}
			if sums[k].Doubt() > sums[worst].Doubt() {
				worst = k
			}
		}
		if !(sums[worst].Doubt() > tolerance) || splits == maxSplits || len(panels) == 0 {
			return
		}
		at := 0
		for i, part := range parts {
			if part[worst].Error > parts[at][worst].Error {
				at = i
			}
		}
		upper := panels[at]
		upper.From = (upper.From + upper.To) / 2
		panels[at].To = upper.From
		parts[at] = rule.apply(panels[at], values)
		panels, parts = append(panels, upper), append(parts, rule.apply(upper, values))
	}
}

// A curtisRule has nodes and weights on [0, 1].
type curtisRule struct {
	nodes, fine, coarse [curtisDegree + 1]float64
}

var curtis = sync.OnceValue(func() *curtisRule {
	r := new(curtisRule)
	for j := range r.nodes {
		r.nodes[j], r.fine[j] = (1-math.Cos(math.Pi*float64(j)/curtisDegree))/2, curtisWeight(j, curtisDegree)
		if j%2 == 0 {
			r.coarse[j] = curtisWeight(j/2, curtisDegree/2)
		}
	}
	return r
})

// curtisWeight returns (1 − Σₖ 2 cos(2πjk/n)/(4k²−1))/n, with the last term halved, and all of it at the ends.
func curtisWeight(j, n int) float64 {
	weight := 1.0
	for k := 1; k <= n/2; k++ {
		term := math.Cos(2*math.Pi*float64(j*k)/float64(n)) / float64(4*k*k-1)
		if weight -= term; k < n/2 {
			weight -= term
		}
	}
	if j == 0 || j == n {
		weight /= 2
	}
	return weight / float64(n)
}

func (r *curtisRule) apply(p Panel, values []float64) []Integral {
	parts, width := make([]Integral, len(values)), p.To-p.From
	for j, node := range r.nodes {
		p.F(values, p.From+width*node)
		for k, v := range values {
			v *= width
			parts[k].Add(Integral{r.fine[j] * v, (r.fine[j] - r.coarse[j]) * v, r.fine[j] * math.Abs(v)})
		}
	}
	for k := range parts {
		parts[k].Error = math.Abs(parts[k].Error)
	}
	return parts
}
