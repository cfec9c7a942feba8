package regress

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// residuals are those of the averaged model on a sample of its rows: in the
// target's unit for the gaussian family, and else Pearson's.
type residuals struct{ observed, fitted, values []float64 }

// check warns if the sampled rows show that even the averaged model fits badly.
func (f *Fit) check(sample *design.Sample) {
	p, x := f.posterior, new(family.Combination)
	rows, responses, exposures := p.ReadSample(sample)
	r, slopes := new(residuals), p.meanSlopes()
	centre := simd.Dot(p.Anchor, slopes) - slopes[p.y]
	for row, response := range responses {
		rows.At(row, x)
		fitted, variance := (x.Dot(slopes)-centre)*p.unit+p.offset, 1.0
		if f.Family == Logistic {
			fitted = 1 / (1 + math.Exp(-fitted))
			variance = max(fitted*(1-fitted), 1e-4)
		} else if f.Family.counts() {
			if fitted = math.Exp(fitted); p.settings.Exposure != "" {
				fitted *= exposures[row]
			}
			variance = max(fitted, 1e-4)
		}
		r.observed, r.fitted = append(r.observed, p.observed(response)), append(r.fitted, fitted)
		r.values = append(r.values, (r.observed[row]-fitted)/math.Sqrt(variance))
	}
	f.residuals = r
	// A fit that is nearly exact leaves only its shrinkage, and few rows show no pattern.
	if best := f.found.Models[0]; best.RSS < 1e-9 || len(responses) < 20 {
		return
	}
	warnings := r.curvature(p.Terms, rows, p.gaussian())
	if p.gaussian() {
		warnings = slices.Concat(warnings, r.unevenSpread(), r.outliers())
	}
	f.found.Warnings, f.Warnings = append(f.found.Warnings, warnings...), append(f.Warnings, warnings...)
}

// meanSlopes returns the posterior mean of each column's slope and, if a normal holds it, the intercept.
func (p *posterior) meanSlopes() []float64 {
	slopes := make([]float64, p.y+1)
	add := func(n *normal, weight float64) {
		for i, j := range n.Columns {
			slopes[j] += weight * n.Mean[i]
		}
	}
	if p.average != nil {
		add(&p.average.normal, 1)
		return slopes
	}
	for _, c := range p.components()[2] {
		for _, share := range c.shrinkages {
			add(&c.normal, c.weight*share.Weight*(1-share.Mean))
		}
	}
	return slopes
}

// standardised returns x about its mean with a sum of squares of 1, or nil if it hardly varies.
func standardised(x []float64) []float64 {
	z := make([]float64, len(x))
	simd.Affine(z, x, x[0], 1, -simd.SumAbout(x, x[0])/float64(len(x)))
	spread := math.Sqrt(simd.Dot(z, z))
	if !(spread > 1e-12*math.Abs(x[0])) {
		return nil
	}
	simd.Scale(z, z, 1/spread)
	return z
}

// pattern returns the correlation of two standardised vectors if it is at least
// 0.15 and, among so many tests, significant at 0.002 whatever their spreads; else 0.
func pattern(a, b []float64, tests int) float64 {
	if a == nil || b == nil {
		return 0
	}
	products := make([]float64, len(a))
	simd.Mul(products, a, b)
	correlation := simd.Sum(products)
	if math.Abs(correlation) < 0.15 {
		return 0
	}
	n := float64(len(a))
	z := math.Abs(correlation) / (stat.StdDev(products, nil) * math.Sqrt(n))
	if (family.StudentT{Scale: 1, DF: n - 2}).Survival(z) > 0.001/float64(tests) {
		return 0
	}
	return math.Abs(correlation)
}

// bend returns the part of x² that no straight line in x explains, standardised.
func bend(x []float64) []float64 {
	z := standardised(x)
	if z == nil {
		return nil
	}
	square := make([]float64, len(z))
	simd.Mul(square, z, z)
	simd.AddScaled(square, square, z, -simd.Dot(square, z))
	if simd.Max(square)-simd.Min(square) < 1e-9/float64(len(z)) { // x has two values
		return nil
	}
	return standardised(square)
}

func (r *residuals) curvature(terms []design.Term, rows *design.Rows, linear bool) []occam.Warning {
	values := standardised(r.values)
	var against []string
	for t, term := range terms {
		if x := rows.Numbers(t); x != nil && pattern(values, bend(x), len(terms)+1) > 0 {
			against = append(against, term.Name)
		}
	}
	if against = phrase.Quoted(against); len(against) == 0 {
		if !linear || pattern(values, bend(r.fitted), 2) == 0 {
			return nil
		}
		against = []string{"the fitted values"}
	}
	return []occam.Warning{occam.Warn("curvature", "Even the best model fits badly: the residuals curve against %s. "+
		"Try --formula with log(), poly() or an interaction.", phrase.And(against))}
}

func (r *residuals) sizes() []float64 {
	sizes := make([]float64, len(r.values))
	for i, v := range r.values {
		sizes[i] = math.Abs(v)
	}
	return sizes
}

func (r *residuals) unevenSpread() []occam.Warning {
	if pattern(standardised(r.sizes()), standardised(r.fitted), 1) == 0 {
		return nil
	}
	return []occam.Warning{occam.Warn("uneven-noise", "The noise changes size with the fitted value, so intervals are too narrow at one end "+
		"and too wide at the other. A --formula for the log of the target may fit better.")}
}

// outliers looks for residuals beyond 6 robust standard deviations that hold a fifth of the sum of squares.
func (r *residuals) outliers() []occam.Warning {
	const sdPerMedian = 1.4826
	sizes := r.sizes()
	slices.Sort(sizes)
	limit := 6 * sdPerMedian * sizes[len(sizes)/2]
	first, _ := slices.BinarySearch(sizes, limit)
	far := sizes[first:]
	share := simd.Dot(far, far) / simd.Dot(sizes, sizes)
	if !(limit > 0 && share > 0.2) {
		return nil
	}
	return []occam.Warning{occam.Warn("outliers", "%s of the %s rows checked %s far from the fit, with %.0f%% of its squared error. "+
		"Normal noise does not describe that, and the ranking may rest on it.",
		phrase.Whole(len(far)), phrase.Whole(len(sizes)), phrase.Agree(len(far), "lies", "lie"), 100*share)}
}
