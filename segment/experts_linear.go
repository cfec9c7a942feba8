package segment

import (
	"context"
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// The prior of a linear expert is 1/σ² ~ Gamma(noiseShape, noiseShape·s²) and
// β | σ² ~ N(0, σ²/s² · lawVariance/p · I). So at the typical noise s², which all
// experts share and the bound sets, a law's value has lawVariance times the target's.
const (
	noiseShape  = 1
	lawVariance = 4
)

// linearExperts are normal regressions, each with its own noise.
type linearExperts struct {
	m          *mixture
	logTypical *float64 // ln s²
	all        []linearExpert
	// factor and scatter are scratch.
	factor  linalg.Cholesky
	scatter linalg.Matrix
}

// A linearExpert views its part of the state. Its posterior is normal-gamma, and β has covariance σ²V,
// where xᵀVx = level² + |root·(x − centre)|². Maximum likelihood reads only beta and logNoise.
type linearExpert struct {
	beta, centre    []float64
	root            linalg.Matrix
	level           *float64
	logNoise, share *float64 // −ln E[1/σ²], and its rows over all rows
	// The log density of a row z = (x, y) is constant − |form·z − shift|².
	form     linalg.Matrix
	shift    []float64
	constant float64
}

func linearStateSize(p int) int { return p + (p - 1) + (p-1)*(p-1) + 3 }

func newLinearExperts(m *mixture, state []float64) *linearExperts {
	take := func(n int) (part []float64) {
		part, state = state[:n], state[n:]
		return part
	}
	p, d := m.size(), m.size()-1
	e := &linearExperts{m: m, logTypical: &take(1)[0], scatter: linalg.New(d, d)}
	*e.logTypical = math.Log(m.unexplained)
	for range m.k {
		e.all = append(e.all, linearExpert{beta: take(p), centre: take(d), root: linalg.Matrix{Rows: d, Columns: d, Data: take(d * d)},
			level: &take(1)[0], logNoise: &take(1)[0], share: &take(1)[0], form: linalg.New(p, p), shift: make([]float64, p)})
	}
	return e
}

// ridge returns the prior's precision of a coefficient in units of the noise's. Maximum likelihood has just enough to cover rounding.
func (e *linearExperts) ridge() float64 {
	if !e.m.bayesian() {
		return 1e-13 * float64(len(e.m.y))
	}
	return math.Exp(*e.logTypical) * float64(e.m.size()) / lawVariance
}

// shape returns that of the posterior of 1/σ².
func (e *linearExperts) shape(x *linearExpert) float64 {
	return noiseShape + max(0, *x.share)*float64(len(e.m.y))/2
}

func (e *linearExperts) prepare() (cost float64) {
	d := e.m.size() - 1
	for c := range e.all {
		x := &e.all[c]
		logNoise := max(*x.logNoise, math.Log(e.m.floor))
		scale := math.Exp(-logNoise/2) / math.Sqrt2
		simd.Scale(x.form.Row(d), x.beta, -scale)
		x.form.Row(d)[d], x.shift[d], x.constant = scale, scale*x.beta[d], -(math.Log(2*math.Pi)+logNoise)/2
		if !e.m.bayesian() {
			continue
		}
		logDet := 2 * math.Log(*x.level)
		for j := range d {
			simd.Scale(x.form.Row(j)[:d], x.root.Row(j), 1/math.Sqrt2)
			x.shift[j] = simd.Dot(x.centre, x.form.Row(j))
			logDet += 2 * math.Log(x.root.At(j, j))
		}
		shape, p := e.shape(x), float64(d+1)
		x.constant += (special.Digamma(shape) - math.Log(shape) - *x.level**x.level) / 2
		// The divergences of β given σ², and of 1/σ², whose rate is shape·noise.
		cost += (e.ridge()*x.length(logNoise) - p - p*math.Log(e.ridge()) - logDet) / 2
		logRates := math.Log(shape/noiseShape) + logNoise - *e.logTypical
		cost += (shape-noiseShape)*special.Digamma(shape) - special.LogGamma(shape) + special.LogGamma(noiseShape) +
			noiseShape*logRates + shape*math.Expm1(-logRates)
	}
	return cost
}

// length returns E[|β|²/σ²].
func (x *linearExpert) length(logNoise float64) float64 {
	trace := *x.level**x.level + simd.Dot(x.root.Data, x.root.Data)
	for j := range x.centre {
		along := simd.Dot(x.centre, x.root.Row(j))
		trace += along * along
	}
	return simd.Dot(x.beta, x.beta)*math.Exp(-logNoise) + trace
}

func (e *linearExperts) add(logs [][]float64, block int, w *workspace) {
	for c, row := range logs {
		x, squares := &e.all[c], w.a[:len(row)]
		e.m.panels[block].SquaredDistances(squares, x.form.Data, x.shift)
		simd.Affine(squares, squares, 0, -1, x.constant)
		simd.Add(row, row, squares)
	}
}

func (e *linearExperts) learn(ctx context.Context) error {
	m, p := e.m, e.m.size()
	each, origin := 1+p+p*p, make([]float64, p)
	moments, err := m.sum(ctx, m.k*each, func(to []float64, block int, w *workspace) {
		from, end := m.span(block)
		for c := range m.k {
			own, shares := to[c*each:][:each], m.shares.Row(c)[from:end]
			own[0] += simd.Sum(shares)
			m.panels[block].AddMoments(own[1:1+p], own[1+p:], shares, origin, &w.panel)
		}
	})
	if err != nil {
		return err
	}
	var pull float64
	for c := range e.all {
		x, own := &e.all[c], moments[c*each:][:each]
		if !e.solve(x, own[0], own[1:1+p], linalg.Matrix{Rows: p, Columns: p, Data: own[1+p:]}) {
			return errFewRows
		}
		pull += noiseShape*math.Exp(-*x.logNoise) + x.length(*x.logNoise)*float64(p)/(2*lawVariance)
	}
	if m.bayesian() {
		*e.logTypical = math.Log(max(float64(m.k)*(noiseShape+float64(p)/2)/pull, m.floor/100))
	}
	return nil
}

// solve fits an expert to the weighted count, sums and lower squares of its rows (x, y), which it overwrites.
func (e *linearExperts) solve(x *linearExpert, rows float64, sums []float64, squares linalg.Matrix) bool {
	// The intercept's prior is so many more rows at the origin.
	d, ridge := len(x.centre), e.ridge()
	count := rows + ridge
	for j := range d + 1 {
		simd.AddScaled(squares.Row(j)[:j+1], squares.Row(j), sums, -sums[j]/count)
	}
	for j := range d {
		copy(e.scatter.Row(j), squares.Row(j))
		e.scatter.Row(j)[j] += ridge + 1e-14*rows
	}
	if !e.factor.Factor(e.scatter) || !e.m.bayesian() && rows < 0.5 {
		return false
	}
	slopes := x.beta[:d]
	copy(slopes, squares.Row(d))
	e.factor.SolveLower(slopes)
	residual := squares.At(d, d) - simd.Dot(slopes, slopes)
	e.factor.SolveUpper(slopes)
	x.beta[d], *x.share = (sums[d]-simd.Dot(slopes, sums))/count, rows/float64(len(e.m.y))
	noise := residual / rows
	if e.m.bayesian() {
		noise = (noiseShape*math.Exp(*e.logTypical) + residual/2) / e.shape(x)
		simd.Scale(x.centre, sums, 1/count)
		copy(x.root.Data, e.factor.InverseLower().Data)
		*x.level = 1 / math.Sqrt(count)
	}
	*x.logNoise = math.Log(max(noise, e.m.floor))
	return true
}

func (e *linearExperts) law(c int) law {
	x := &e.all[c]
	l := law{Beta: x.beta, Noise: math.Exp(*x.logNoise), DF: 2 * e.shape(x)}
	if l.Exact = l.Noise < 10*leastNoise; !e.m.bayesian() {
		l.DF = max(1, l.DF-2*noiseShape-float64(e.m.size()))
	}
	return l
}

func (e *linearExperts) precision(c int) float64 {
	if e.m.bayesian() {
		return e.ridge() * math.Exp(-*e.all[c].logNoise)
	}
	return 1.0 / 100 // for the directions in which an expert has no rows
}

func (e *linearExperts) logOccam() float64 { return 0 }
