package regress

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A gScore gives the Bayes factor of k slopes against none, under a prior on g.
// With F = R²/(1−R²) and the shrinkage δ = 1/(1+g),
//
//	ln BF = −(n−1)/2·ln rss + h,  h = ln E[δ^(k/2)·(1+δF)^(−(n−1)/2)].
//
// The steep part needs only a logarithm. The smooth h, and the posterior
// moments of δ, are polynomials on pieces of 1+nF that are made when first
// needed. Many goroutines may use it.
type gScore struct {
	prior  Prior
	n      float64
	curves []atomic.Pointer[curve] // by k
	rules  sync.Pool
}

// A curve has four pieces to the octave, which makes them good to about k·1e-11.
type curve [512]atomic.Pointer[piece]

const pieceBits = 50 // of a float64's fraction, that lie within a piece

type piece struct{ h, mean, variance polynomial }

// A polynomial has its coefficients from the constant up.
type polynomial [8]float64

func (c *polynomial) at(t float64) float64 {
	t2 := t * t
	return c[0] + t*c[1] + t2*(c[2]+t*c[3]) + t2*t2*(c[4]+t*c[5]+t2*(c[6]+t*c[7]))
}

// A shrinkage is a share of the posterior of δ, with its mean and variance there.
type shrinkage struct{ weight, mean, variance float64 }

// noise returns E[S], where S = rss + δR² is the posterior sum of squares.
func (s shrinkage) noise(rss float64) float64 { return rss + s.mean*(1-rss) }

// spread returns E[(1−δ)·S], to which the covariance of the slopes is proportional.
func (s shrinkage) spread(rss float64) float64 { return (1-s.mean)*s.noise(rss) - s.variance*(1-rss) }

func newGScore(prior Prior, n float64, columns int) *gScore {
	return &gScore{prior, n, make([]atomic.Pointer[curve], min(columns, int(n-2))+1), sync.Pool{New: func() any { return new(special.Rule) }}}
}

// allows reports whether there are rows enough for k slopes.
func (s *gScore) allows(k int) bool { return k < len(s.curves) }

// logFactor returns ln BF from the pieces.
func (s *gScore) logFactor(k int, rss float64) float64 {
	p, t := s.locate(k, rss)
	return p.h.at(t) - (s.n-1)/2*math.Log(rss)
}

// exactLogFactor returns ln BF by quadrature.
func (s *gScore) exactLogFactor(k int, rss float64) float64 {
	if k == 0 {
		return 0
	}
	h, _ := s.integrate(k, (1-rss)/rss, 1)
	return h - (s.n-1)/2*math.Log(rss)
}

// shrinkage returns the whole posterior of δ, from the pieces.
func (s *gScore) shrinkage(k int, rss float64) shrinkage {
	p, t := s.locate(k, rss)
	return shrinkage{1, p.mean.at(t), max(0, p.variance.at(t))}
}

// locate returns the piece for a floored rss, and the position in it, from −1 to 1.
func (s *gScore) locate(k int, rss float64) (*piece, float64) {
	index, t := s.place(rss)
	if c := s.curves[k].Load(); c != nil {
		if p := c[index].Load(); p != nil {
			return p, t
		}
	}
	return s.makePiece(k, index), t
}

func (s *gScore) place(rss float64) (index uint64, t float64) {
	bits := math.Float64bits(1 + s.n*(1-rss)/rss)
	return (bits>>pieceBits - 1023<<2) % uint64(len(curve{})), float64(int64(bits&(1<<pieceBits-1)))*(2.0/(1<<pieceBits)) - 1
}

func (s *gScore) makePiece(k int, index uint64) *piece {
	low, high := math.Float64frombits((index+1023<<2)<<pieceBits), math.Float64frombits((index+1+1023<<2)<<pieceBits)
	p := new(piece)
	var nodes polynomial
	for i := range nodes {
		nodes[i] = math.Cos(math.Pi * (float64(i) + 0.5) / float64(len(nodes)))
		if k > 0 {
			h, whole := s.integrate(k, (low-1+(high-low)*(nodes[i]+1)/2)/s.n, 1)
			p.h[i], p.mean[i], p.variance[i] = h, whole[0].mean, whole[0].variance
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

// integrate returns h, and the posterior of δ cut into at most so many shares of about equal weight.
func (s *gScore) integrate(k int, f float64, shares int) (float64, []shrinkage) {
	slopes := float64(k)
	if s.prior == G {
		return -slopes/2*math.Log1p(s.n) - (s.n-1)/2*math.Log1p(f/(1+s.n)), []shrinkage{{1, 1 / (1 + s.n), 0}}
	}
	rule := s.rules.Get().(*special.Rule)
	defer s.rules.Put(rule)
	peak := max(s.n-2-slopes, 1)*f + 2
	if s.prior == JZS {
		peak += s.n
	}
	h, ok := rule.LogIntegral(s.logIntegrand(slopes, f), math.Log(peak/(slopes+1)), min(0.25, 0.6/math.Sqrt(slopes+1)))
	if !ok {
		panic("regress: the integral over g, which is finite for every k and R², did not converge")
	}
	deltas := rule.Nodes
	simd.Exp(deltas, deltas)
	for i, g := range deltas {
		deltas[i] = 1 / (1 + g)
	}
	var cut []shrinkage
	for start, below := 0, 0.0; start < len(deltas); {
		end, share := start, shrinkage{}
		for last := len(cut) == shares-1; end < len(deltas) && (last || below+share.weight < float64(len(cut)+1)/float64(shares)); end++ {
			share.weight += rule.Weights[end]
		}
		if weights := rule.Weights[start:end]; share.weight > 0 {
			share.mean = simd.Dot(weights, deltas[start:]) / share.weight
			for i, w := range weights {
				share.variance += w * (deltas[start+i] - share.mean) * (deltas[start+i] - share.mean) / share.weight
			}
		}
		cut, start, below = append(cut, share), end, below+share.weight
	}
	return h, slices.DeleteFunc(cut, func(share shrinkage) bool { return share.weight == 0 })
}

// logIntegrand returns the logarithm of what h integrates over u = ln g.
func (s *gScore) logIntegrand(slopes, f float64) func(dst, u []float64) {
	var work []float64
	return func(dst, u []float64) {
		n := len(u)
		work = slices.Grow(work[:0], 3*n)[:3*n]
		g, logs := work[:n], work[n:]
		simd.Exp(g, u)
		for i, v := range g {
			logs[i], logs[n+i] = 1+v, 1+f/(1+v)
		}
		simd.Log(logs, logs)
		constant := math.Log(s.n/(2*math.Pi)) / 2
		for i := range dst {
			logPrior := u[i] - 1.5*logs[i] - math.Ln2
			if s.prior == JZS {
				logPrior = constant - u[i]/2 - s.n/2/g[i]
			}
			dst[i] = logPrior - slopes/2*logs[i] - (s.n-1)/2*logs[n+i]
		}
	}
}
