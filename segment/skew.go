package segment

import (
	"cmp"
	"math"
	"slices"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A mixture spends several experts on one law whose noise is skewed. They have
// the same slopes and the same gate, and overlap. So do two parallel laws, but their rows
// are not fitted as well by one smooth shape. Experts that are make one segment, and stay on
// only as the lumps of its noise.

// A lump is one normal of a law's noise.
type lump struct {
	Share float64 `json:"share"`
	Shift float64 `json:"shift"`
	Noise float64 `json:"noise"`
}

// kin sorts the occupied experts into those of each law, the largest first.
func (u *uncertainty) kin() (families [][]int) {
	for _, c := range u.occupied() {
		own := []int{c}
		families = slices.DeleteFunc(families, func(family []int) bool {
			related := slices.ContainsFunc(family, func(other int) bool { return u.makeSkew(c, other) && u.parallel(c, other) })
			if related {
				own = append(own, family...)
			}
			return related
		})
		families = append(families, own)
	}
	for i, family := range families {
		if len(family) > 1 && !u.smooth(family) {
			families[i] = family[:1]
			families = slices.AppendSeq(families, slices.Chunk(family[1:], 1))
		}
	}
	slices.SortStableFunc(families, func(a, b []int) int { return cmp.Compare(simd.Sum(u.sharesOf(b)), simd.Sum(u.sharesOf(a))) })
	return families
}

// makeSkew reports whether two experts are too near to leave a gap between their rows, and together are skewed.
// Maximum likelihood keeps its experts, and so does a range of k that leaves out 1.
func (m *mixture) makeSkew(a, b int) bool {
	if m.logistic() || !m.bayesian() || m.settings.MinK > 1 {
		return false
	}
	const reach, leastSkewness = 1.5, 0.4
	shares, noiseA, noiseB := m.sharesOf([]int{a, b}), m.experts.law(a).Noise, m.experts.law(b).Noise
	apart, w := (simd.Dot(shares, m.residuals(a))-simd.Dot(shares, m.residuals(b)))/simd.Sum(shares), m.weight(b)/simd.Sum(shares)
	variance := (1-w)*noiseA + w*noiseB + w*(1-w)*apart*apart
	third := w * (1 - w) * apart * (3*(noiseB-noiseA) + (1-2*w)*apart*apart)
	return math.Abs(apart) < reach*(math.Sqrt(noiseA)+math.Sqrt(noiseB)) && math.Abs(third) > leastSkewness*math.Pow(variance, 1.5)
}

// parallel reports whether the evidence, by BIC, is for two experts having the same slopes, in their laws and in the gate.
func (u *uncertainty) parallel(a, b int) bool {
	p, odds := u.size(), u.gate.logOdds()
	apart, places := make([]float64, 2*p), index.UpTo[int](p-1)
	simd.Sub(apart[:p], u.experts.law(a).Beta, u.experts.law(b).Beta)
	simd.Sub(apart[p:], odds.Row(a), odds.Row(b))
	for j := range len(u.gate.precisions()) - 1 {
		places = append(places, p+j)
	}
	contrasts, gaps := linalg.New(len(places), u.covariance.Rows), make([]float64, len(places))
	for i, j := range places {
		contrasts.Row(i)[a*u.each+j], contrasts.Row(i)[b*u.each+j], gaps[i] = 1, -1, apart[j]
	}
	factor, ok := contrasts.Times(u.covariance).Times(contrasts.Transposed()).Cholesky()
	if ok {
		factor.SolveLower(gaps)
	}
	return ok && simd.Dot(gaps, gaps) <= float64(len(gaps))*math.Log(u.n)
}

// smooth reports whether one skewed distribution predicts the residuals of these experts' rows as well as their normals do, by AIC.
func (m *mixture) smooth(family []int) bool {
	const mostRows = 20_000
	l, shares, fitted := m.jointLaw(family), m.sharesOf(family), make([]float64, len(m.y))
	linear(fitted, m.x, 0, l.Beta)
	var residuals []float64
	var lumpy float64
	for _, row := range em.Sample(len(m.y), mostRows, m.settings.Seed) {
		if shares[row] < 0.5 {
			continue
		}
		r, density := m.y[row]-fitted[row], math.SmallestNonzeroFloat64
		for _, p := range l.Lumps {
			density += p.Share * math.Exp(-(r-p.Shift)*(r-p.Shift)/(2*p.Noise)) / math.Sqrt(2*math.Pi*p.Noise)
		}
		residuals, lumpy = append(residuals, r), lumpy+math.Log(density)
	}
	return len(residuals) > 3 && max(boundedFit(residuals), tailedFit(residuals))-3 > lumpy-float64(3*len(family)-1)
}

// boundedFit returns about the highest log likelihood of a gamma or a lognormal that is shifted, and perhaps mirrored.
func boundedFit(values []float64) float64 {
	n, low, high, best := float64(len(values)), simd.Min(values), simd.Max(values), math.Inf(-1)
	x := make([]float64, len(values))
	for margin := (high - low) / 1000; margin < 4*(high-low); margin *= 1.5 {
		for _, end := range []struct{ origin, sign float64 }{{low - margin, 1}, {high + margin, -1}} {
			simd.Affine(x, values, end.origin, end.sign, 0)
			mean := simd.Sum(x) / n
			simd.Log(x, x)
			meanLog := simd.Sum(x) / n
			lognormal := -meanLog - math.Log(2*math.Pi*math.E*(simd.Dot(x, x)/n-meanLog*meanLog))/2
			s := math.Log(mean) - meanLog
			shape := (3 - s + math.Sqrt((s-3)*(s-3)+24*s)) / (12 * s) // within 1.5% of the best (Minka 2002)
			gamma := shape*(math.Log(shape)-s-1) - meanLog - special.LogGamma(shape)
			best = max(best, n*lognormal, n*gamma)
		}
	}
	return best
}

// tailedFit returns the log likelihood of the sum of a normal and an exponential that has the values' first three moments.
func tailedFit(values []float64) (sum float64) {
	n, x, squares := float64(len(values)), make([]float64, len(values)), make([]float64, len(values))
	simd.Affine(x, values, simd.Sum(values)/n, 1, 0)
	simd.Mul(squares, x, x)
	tail := math.Cbrt(simd.Dot(squares, x) / n / 2) // the exponential's mean, with the sign of the skew
	variance := simd.Sum(squares)/n/(tail*tail) - 1 // the normal's, in units of that
	if !(0 < variance && variance < 100) {
		return math.Inf(-1)
	}
	for _, v := range x {
		u := v/tail + 1
		sum += variance/2 - u + math.Log(math.Erfc((variance-u)/math.Sqrt(2*variance))/2/math.Abs(tail))
	}
	return sum
}

// sharesOf returns each row's share in these experts together.
func (m *mixture) sharesOf(family []int) []float64 {
	shares := make([]float64, len(m.y))
	for _, c := range family {
		simd.Add(shares, shares, m.shares.Row(c))
	}
	return shares
}

// oddsOf returns the log weight of experts whose own differ by constants: ln Σ exp o = Σ w·(o − ln w), for their shares w.
func (m *mixture) oddsOf(family []int) []float64 {
	all, odds, rows := m.gate.logOdds(), make([]float64, m.size()), simd.Sum(m.sharesOf(family))
	for _, c := range family {
		w := m.weight(c) / rows
		simd.AddScaled(odds, odds, all.Row(c), w)
		odds[len(odds)-1] -= w * math.Log(w)
	}
	return odds
}

// jointLaw fits the rows of several experts by least squares, with a lump of noise for each.
func (m *mixture) jointLaw(family []int) law {
	p, shares := m.size(), m.sharesOf(family)
	l, rows := law{Centre: make([]float64, p-1), Beta: make([]float64, p)}, simd.Sum(shares)
	var columns []weighted
	for j := range p + 1 {
		columns = append(columns, weighted{m.column(j), m.x.Row(p - 1), shares})
	}
	moments := gram(columns, true)
	for j := range p {
		moments.Row(j)[j] += m.experts.(*linearExperts).ridge()
	}
	factor, _ := moments.Square(index.UpTo[int](p)).Cholesky() // the ridge makes it positive definite
	copy(l.Beta, moments.Row(p))
	factor.Solve(l.Beta)
	l.DF = max(1, rows-float64(p))
	residuals, squares := make([]float64, len(m.y)), make([]float64, len(m.y))
	linear(residuals, m.x, 0, l.Beta)
	simd.Sub(residuals, m.y, residuals)
	simd.Mul(squares, residuals, residuals)
	for _, c := range family {
		own := m.weight(c)
		shift := simd.Dot(residuals, m.shares.Row(c)) / own
		l.Lumps = append(l.Lumps, lump{own / rows, shift, max(m.floor, simd.Dot(squares, m.shares.Row(c))/own-shift*shift)})
	}
	l.Noise, l.Covariance = max(m.floor, simd.Dot(squares, shares)/l.DF), factor.Inverse()
	simd.Scale(l.Covariance.Data, l.Covariance.Data, l.Noise)
	return l
}
