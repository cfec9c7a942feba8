package segment

import (
	"context"
	"math"

	"github.com/occam/occam/internal/em"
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

// linearExperts are regressions, each with its own scale of noise, which is normal or for all of them Student's t.
type linearExperts struct {
	m          *mixture
	logTypical *float64 // ln s²
	all        []linearExpert
	// Under a t, tails is 1/η. The last E step leaves each expert's E u for each row in
	// firmness, and E ln u − E u in slack; see [em.Tail]. They have no rows before it.
	tails           *float64
	tail            em.Tail
	firmness, slack linalg.Matrix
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
	// The normal log density of a row z = (x, y) is constant − δ/2, where δ/2 = |form·z − shift|² + level²/2.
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
	e := &linearExperts{m: m, logTypical: &take(1)[0], tails: &take(1)[0], scatter: linalg.New(d, d)}
	*e.logTypical, *e.tails = math.Log(m.unexplained), 1.0/em.FirstTails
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

// eta returns the noise's degrees of freedom, or 0 if it is normal.
func (e *linearExperts) eta() float64 { return em.Tails(*e.tails) * indicator(e.m.heavy) }

func (e *linearExperts) prepare() (cost float64) {
	d := e.m.size() - 1
	if e.m.heavy {
		if e.tail = em.NewTail(e.eta(), 1); e.firmness.Rows == 0 {
			e.firmness, e.slack = linalg.New(e.m.k, len(e.m.y)), linalg.New(e.m.k, len(e.m.y))
		}
	}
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
		x.constant += (special.Digamma(shape) - math.Log(shape)) / 2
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
		if blur := *x.level * *x.level / 2; !e.m.heavy {
			simd.Affine(squares, squares, -blur, -1, x.constant)
		} else {
			from, end := e.m.span(block)
			firmness, slack := e.firmness.Row(c)[from:end], e.slack.Row(c)[from:end]
			simd.Affine(firmness, squares, -blur, 2/e.eta(), 1) // 1 + δ/η
			simd.Log(squares, firmness)
			simd.Affine(slack, squares, 0, 0, 1+1/e.eta())
			simd.Div(firmness, slack, firmness)
			simd.Affine(slack, squares, 0, -1, e.tail.MeanLog)
			simd.Sub(slack, slack, firmness)
			simd.Affine(squares, squares, 0, -e.tail.Power, x.constant+e.tail.Constant)
		}
		simd.Add(row, row, squares)
	}
}

func (e *linearExperts) learn(ctx context.Context) error {
	m, p := e.m, e.m.size()
	// An expert has its count, its load, which weighs the rows by their firmness, their slack, and their sums and squares.
	each, origin := 3+p+p*p, make([]float64, p)
	moments, err := m.sum(ctx, m.k*each, func(to []float64, block int, w *workspace) {
		from, end := m.span(block)
		for c := range m.k {
			own, weights := to[c*each:][:each], m.shares.Row(c)[from:end]
			if own[0] += simd.Sum(weights); e.firmness.Rows > 0 {
				own[2] += simd.Dot(weights, e.slack.Row(c)[from:end])
				simd.Mul(w.a[:end-from], weights, e.firmness.Row(c)[from:end])
				weights = w.a[:end-from]
			}
			own[1] += simd.Sum(weights)
			m.panels[block].AddMoments(own[3:3+p], own[3+p:], weights, origin, &w.panel)
		}
	})
	if err != nil {
		return err
	}
	var pull, slack float64
	for c := range e.all {
		x, own := &e.all[c], moments[c*each:][:each]
		if slack += own[2]; !e.solve(x, own[0], own[1], own[3:3+p], linalg.Matrix{Rows: p, Columns: p, Data: own[3+p:]}) {
			return errFewRows
		}
		pull += noiseShape*math.Exp(-*x.logNoise) + x.length(*x.logNoise)*float64(p)/(2*lawVariance)
	}
	if e.firmness.Rows > 0 {
		*e.tails = 1 / em.LikeliestTails(slack/float64(len(m.y)))
	}
	if m.bayesian() {
		*e.logTypical = math.Log(max(float64(m.k)*(noiseShape+float64(p)/2)/pull, m.floor/100))
	}
	return nil
}

// solve fits an expert to the count, load, sums and lower squares of its rows (x, y), which it overwrites.
func (e *linearExperts) solve(x *linearExpert, rows, load float64, sums []float64, squares linalg.Matrix) bool {
	// The intercept's prior is so many more rows at the origin.
	d, ridge := len(x.centre), e.ridge()
	count := load + ridge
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
	l := law{Beta: x.beta, Noise: math.Exp(*x.logNoise), DF: 2 * e.shape(x), Tails: e.eta()}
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

// logOccam charges for a t's degrees of freedom as BIC does.
func (e *linearExperts) logOccam() float64 { return -indicator(e.m.heavy) * math.Log(e.m.n) / 2 }
