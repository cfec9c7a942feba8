// Package zellner integrates a Gaussian linear model's evidence over the g of
// Zellner's prior, slopes ~ N(0, gσ²(XᵀX)⁻¹).
package zellner

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A Prior is a prior on g.
type Prior string

// The priors.
const (
	JZS    Prior = "jzs"     // g ~ InvGamma(½, n/2)
	HyperG Prior = "hyper-g" // p(g) = ½(1+g)^(−3/2)
	G      Prior = "g"       // g = n
)

// A Score gives the Bayes factor of k slopes against none, under a prior on g.
// With F = R²/(1−R²) and the shrinkage δ = 1/(1+g),
//
//	ln BF = −(n−1)/2·ln rss + h,  h = ln E[δ^(k/2)·(1+δF)^(−(n−1)/2)].
//
// The steep part needs only a logarithm. The smooth h, and the posterior
// moments of δ, are polynomials on pieces of 1+nF that are made when first
// needed. Many goroutines may use it.
type Score struct {
	mixing
	curves []atomic.Pointer[curve] // by k
	rules  sync.Pool
}

// A mixing is a prior on g for n rows. Under JZS, g ~ InvGamma(½, size/2).
type mixing struct {
	prior   Prior
	n, size float64
}

// A curve has a piece for each octave, which is good to about k·1e-10.
type curve [128]atomic.Pointer[piece]

// A piece holds h and the moments of δ over a short range of rss.
type piece struct{ h, mean, variance polynomial }

// A polynomial has its coefficients from the constant up.
type polynomial [12]float64

func (c *polynomial) at(t float64) float64 {
	t2 := t * t
	t4 := t2 * t2
	return c[0] + t*c[1] + t2*(c[2]+t*c[3]) + t4*(c[4]+t*c[5]+t2*(c[6]+t*c[7])) + t4*t4*(c[8]+t*c[9]+t2*(c[10]+t*c[11]))
}

// A Shrinkage is a share of the posterior of δ, with its mean and variance there.
type Shrinkage struct{ Weight, Mean, Variance float64 }

// Noise returns E[S], where S = rss + δR² is the posterior sum of squares.
func (s Shrinkage) Noise(rss float64) float64 { return rss + s.Mean*(1-rss) }

// Spread returns E[(1−δ)·S], to which the covariance of the slopes is proportional.
func (s Shrinkage) Spread(rss float64) float64 { return (1-s.Mean)*s.Noise(rss) - s.Variance*(1-rss) }

// NewScore returns the score of models on n rows, with at most so many slopes.
func NewScore(prior Prior, n float64, columns int) *Score {
	return &Score{mixing{prior, n, n}, make([]atomic.Pointer[curve], min(columns, int(n-2))+1), sync.Pool{New: func() any { return new(special.Rule) }}}
}

// Allows reports whether there are rows enough for k slopes.
func (s *Score) Allows(k int) bool { return k < len(s.curves) }

// LogFactor returns ln BF from the pieces.
func (s *Score) LogFactor(k int, rss float64) float64 {
	p, t := s.locate(k, rss)
	return p.h.at(t) - (s.n-1)/2*math.Log(rss)
}

// ExactLogFactor returns ln BF by quadrature.
func (s *Score) ExactLogFactor(k int, rss float64) float64 {
	if k == 0 {
		return 0
	}
	h, _ := s.Integrate(k, (1-rss)/rss, 1)
	return h - (s.n-1)/2*math.Log(rss)
}

// Shrinkage returns the whole posterior of δ, from the pieces.
func (s *Score) Shrinkage(k int, rss float64) Shrinkage {
	p, t := s.locate(k, rss)
	return Shrinkage{1, p.mean.at(t), max(0, p.variance.at(t))}
}

// LogFactors sets dst to ln BF for each floored rss, with first + more[i]
// slopes, or to −Inf if that is too many. It overwrites work.
func (s *Score) LogFactors(dst, work, rss []float64, first int, more []int32) {
	simd.Affine(work, rss, 1, -s.n, 0)
	simd.Div(work, work, rss)
	curves, more, dst := s.curves[first:], more[:len(work)], dst[:len(work)]
	for i, nF := range work {
		k := uint(more[i])
		if k >= uint(len(curves)) {
			dst[i] = math.Inf(-1)
			continue
		}
		index, t := place(nF)
		p := made(&curves[k], index)
		if p == nil {
			p = s.makePiece(first+int(k), index)
		}
		dst[i] = p.h.at(t)
	}
	simd.Log(work, rss)
	simd.AddScaled(dst, dst, work, -(s.n-1)/2)
}

// locate returns the piece for a floored rss, and the position in it.
func (s *Score) locate(k int, rss float64) (*piece, float64) {
	index, t := place(s.n * (1 - rss) / rss)
	if p := made(&s.curves[k], index); p != nil {
		return p, t
	}
	return s.makePiece(k, index), t
}

// made returns nil for a piece that is yet to be made.
func made(of *atomic.Pointer[curve], index uint64) *piece {
	if c := of.Load(); c != nil {
		return c[index].Load()
	}
	return nil
}

// place returns the index of the piece for nF, and the position in it, from −1 to 1.
func place(nF float64) (index uint64, t float64) {
	bits := math.Float64bits(1 + nF)
	// Its fraction becomes that of a number from 2 to 4.
	return (bits>>52 - 1023) % uint64(len(curve{})), math.Float64frombits(bits<<12>>12|1024<<52) - 3
}

func (s *Score) makePiece(k int, index uint64) *piece {
	p, low := new(piece), math.Ldexp(1, int(index))
	var nodes polynomial
	for i := range nodes {
		nodes[i] = math.Cos(math.Pi * (float64(i) + 0.5) / float64(len(nodes)))
		if k > 0 {
			h, whole := s.Integrate(k, (low*(nodes[i]+3)/2-1)/s.n, 1)
			p.h[i], p.mean[i], p.variance[i] = h, whole[0].Mean, whole[0].Variance
		}
	}
	for _, values := range []*polynomial{&p.h, &p.mean, &p.variance} {
		interpolate(values[:], nodes[:])
	}
	s.curves[k].CompareAndSwap(nil, new(curve))
	s.curves[k].Load()[index].Store(p)
	return p
}

// interpolate replaces a function's values at nodes by the coefficients of the polynomial through them.
func interpolate(c, nodes []float64) {
	last := len(c) - 1
	for order := range last { // Newton's divided differences
		for i := last; i > order; i-- {
			c[i] = (c[i] - c[i-1]) / (nodes[i] - nodes[i-order-1])
		}
	}
	for order := last - 1; order >= 0; order-- {
		for i := order; i < last; i++ {
			c[i] -= nodes[order] * c[i+1]
		}
	}
}

// Integrate returns h, and the posterior of δ cut into at most so many shares of about equal weight.
func (s *Score) Integrate(k int, f float64, shares int) (float64, []Shrinkage) {
	slopes := float64(k)
	if s.prior == G {
		return -slopes/2*math.Log1p(s.n) - (s.n-1)/2*math.Log1p(f/(1+s.n)), []Shrinkage{{1, 1 / (1 + s.n), 0}}
	}
	rule := s.rules.Get().(*special.Rule)
	defer s.rules.Put(rule)
	h, ok := rule.LogIntegral(s.logIntegrand(slopes, f), s.nearPeak(slopes, f), min(0.25, 0.6/math.Sqrt(slopes+1)))
	if !ok {
		panic("zellner: the integral over g, which is finite for every k and R², did not converge")
	}
	deltas := rule.Nodes
	simd.Exp(deltas, deltas)
	for i, g := range deltas {
		deltas[i] = 1 / (1 + g)
	}
	var cut []Shrinkage
	for start, below := 0, 0.0; start < len(deltas); {
		end, share := start, Shrinkage{}
		for last := len(cut) == shares-1; end < len(deltas) && (last || below+share.Weight < float64(len(cut)+1)/float64(shares)); end++ {
			share.Weight += rule.Weights[end]
		}
		if weights := rule.Weights[start:end]; share.Weight > 0 {
			share.Mean = simd.Dot(weights, deltas[start:]) / share.Weight
			for i, w := range weights {
				share.Variance += w * (deltas[start+i] - share.Mean) * (deltas[start+i] - share.Mean) / share.Weight
			}
		}
		cut, start, below = append(cut, share), end, below+share.Weight
	}
	return h, slices.DeleteFunc(cut, func(share Shrinkage) bool { return share.Weight == 0 })
}

// nearPeak returns about the ln g at which the integrand is greatest.
func (s mixing) nearPeak(slopes, f float64) float64 {
	peak := max(s.n-2-slopes, 1)*f + 2
	if s.prior == JZS {
		peak += s.size
	}
	return math.Log(peak / (slopes + 1))
}

// logIntegrand returns the logarithm of what h integrates over u = ln g.
func (s mixing) logIntegrand(slopes, f float64) func(dst, u []float64) {
	var work []float64
	return func(dst, u []float64) {
		n := len(u)
		work = bulk.Resized(work, 3*n)
		g, logs := work[:n], work[n:]
		simd.Exp(g, u)
		for i, v := range g {
			logs[i], logs[n+i] = 1+v, 1+f/(1+v)
		}
		simd.Log(logs, logs)
		constant := math.Log(s.size/(2*math.Pi)) / 2
		for i := range dst {
			logPrior := u[i] - 1.5*logs[i] - math.Ln2
			if s.prior == JZS {
				logPrior = constant - u[i]/2 - s.size/2/g[i]
			}
			// Adding back what 1+x lost to rounding keeps the integrand smooth for any n.
			x := f / (1 + g[i])
			dst[i] = logPrior - slopes/2*logs[i] - (s.n-1)/2*(logs[n+i]+(x-(1+x-1))/(1+x))
		}
	}
}
