package reduce

import (
	"maps"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// findings are all that a fit shows and predicts from. Variances are of (x − Centre)/Scale.
type findings struct {
	Columns []string  `json:"columns"`
	Centre  []float64 `json:"centre"`
	Scale   []float64 `json:"scale"`
	// Loadings has a row for each dimension: a factor's correlations with the columns, or a unit eigenvector.
	Loadings linalg.Matrix `json:"loadings"`
	Noise    []float64     `json:"noise"`
	// Variances are along the dimensions, out of Total, and Scree has the first eigenvalues.
	Variances []float64 `json:"variances"`
	Total     float64   `json:"total"`
	Scree     []float64 `json:"scree"`

	Candidates []candidate     `json:"candidates"`
	Rows       int64           `json:"rows"`
	Skipped    int64           `json:"skipped"`
	Missing    int64           `json:"missing_cells"`
	Warnings   []occam.Warning `json:"warnings,omitempty"`
}

func (p *problem) findings(r *ranking) *findings {
	at, k, d := r.solution, r.solution.loadings.Rows, len(p.names)
	f := &findings{Columns: p.names, Centre: slices.Clone(p.centre), Scale: slices.Clone(p.scale), Noise: slices.Clone(at.noise),
		Candidates: r.candidates, Rows: p.rows, Skipped: p.skipped, Missing: p.missing}
	simd.MulAdd(f.Centre[:len(at.mean)], f.Centre, at.mean, f.Scale)
	for i := range f.Candidates {
		f.Candidates[i].LogLikelihood += p.logUnits
	}
	f.Loadings = at.loadings
	if p.Model == Factor {
		f.setFactors(p.Rotation)
	} else {
		f.setComponents(at, p.gappy != nil, p.n/(p.n-1))
	}
	fixSigns(f.Loadings)
	const fewestShown = 20
	f.Scree = mapped(r.spectrum[:min(d, max(fewestShown, 2*k), int(p.n)-1)], func(v float64) float64 { return max(0, v) / simd.Sum(r.spectrum) })
	f.Warnings = append(p.warnings, p.doubts(r, f)...)
	return f
}

// setFactors rescales the columns to have variance 1 under the model, and rotates.
func (f *findings) setFactors(rotation Rotation) {
	variances := (&scatter{root: f.Loadings, extra: f.Noise}).withDiagonal(len(f.Noise)).diagonal
	f.Loadings, f.Total = canonical(f.Loadings, f.Noise), float64(len(f.Noise))
	scaleColumns(f.Loadings, mapped(variances, inverseRoot))
	simd.Div(f.Noise, f.Noise, variances)
	simd.Mul(f.Scale, f.Scale, mapped(variances, math.Sqrt))
	if rotation == Varimax {
		f.Loadings = varimax(f.Loadings)
	}
	for i := range f.Loadings.Rows {
		f.Variances = append(f.Variances, simd.Dot(f.Loadings.Row(i), f.Loadings.Row(i)))
	}
}

// setComponents splits the loadings into unit vectors and variances, with the divisor n−1.
func (f *findings) setComponents(at *solution, turned bool, correction float64) {
	k, axes := at.loadings.Rows, at.directions
	if turned {
		f.Loadings, axes = canonical(at.loadings, at.noise), linalg.New(0, len(f.Noise))
		for i := range k {
			axes.Extend(f.Loadings.Row(i))
		}
	}
	f.Total = correction * (simd.Sum(f.Noise) + simd.Dot(f.Loadings.Data, f.Loadings.Data))
	for i := range k {
		f.Variances = append(f.Variances, correction*(simd.Dot(f.Loadings.Row(i), f.Loadings.Row(i))+f.Noise[0]))
	}
	simd.Scale(f.Noise, f.Noise, correction)
	f.Loadings = linalg.New(k, len(f.Noise))
	copy(f.Loadings.Data, axes.Data)
}

// doubts are the reasons not to take the answer at its word.
func (p *problem) doubts(r *ranking, f *findings) (warnings []occam.Warning) {
	warn := func(when bool, code, format string, args ...any) {
		if when {
			warnings = append(warnings, occam.Warn(code, format, args...))
		}
	}
	d, k, best := len(p.names), f.Loadings.Rows, r.candidates[0]
	warn(r.exact, "exact", "The columns span exactly %s, so some are computed from the others, or rows repeat. "+
		"The evidence for k=%d is limited only by rounding.", phrase.Count(k, "dimension"), k)
	const fewRows = 10
	warn(p.n < fewRows && best.K > 0, "few-rows", "With only %s the evidence is a poor approximation, and may find dimensions in noise.", phrase.Count(p.rows, "row"))
	warn(r.capped, "few-cells", "The rows have too few cells each to test more than %s, so there may be more.", phrase.Count(best.K, p.Model.noun()))
	for _, k := range slices.Sorted(maps.Keys(r.failed)) {
		warn(k <= best.K+1, "collapsed", "Left k=%d out of the ranking, because %v.", k, r.failed[k])
	}
	for _, c := range r.candidates {
		warn(!c.Converged && c.logEvidence() > best.logEvidence()-behind, "unconverged", "The fit with k=%d did not converge, so its probability may be too low.", c.K)
	}
	if p.Model == PCA {
		widest, narrowest := slices.Index(p.variances, simd.Max(p.variances)), slices.Index(p.variances, simd.Min(p.variances))
		warn(p.variances[widest] > 1e3*p.variances[narrowest], "uneven-scales", "The spread of %q is over 30 times that of %q, so the components "+
			"mostly follow the units. Unless those are the same, use --standardize or --model factor.", p.names[widest], p.names[narrowest])
		var lone []string
		for i := 0; i < k && d > 2 && warnings == nil; i++ {
			if row := f.Loadings.Row(i); simd.Max(row) > 0.9 {
				lone = append(lone, p.names[slices.Index(row, simd.Max(row))])
			}
		}
		warn(lone != nil, "one-column", "A component is nearly just the column %s, whose noise may only be wider than the others' or have heavy tails. "+
			"PCA counts that as a dimension; --model factor does not.", phrase.Or(phrase.Quoted(lone[:min(len(lone), 3)])))
		return warnings
	}
	var noiseless []string
	for j, noise := range f.Noise {
		if noise < heywood {
			noiseless = append(noiseless, p.names[j])
		}
	}
	n := len(noiseless)
	warn(n > 0, "heywood", "The factors leave %s almost no noise of %s own (a Heywood case). If a column nearly repeats "+
		"or totals others, --ignore it; otherwise too few columns measure its factor, or the rows are too few.", phrase.And(phrase.Quoted(noiseless)), phrase.Agree(n, "its", "their"))
	warn(d < 3, "few-columns", "It takes 3 columns to identify a factor, so none was tried; --model pca needs only 2.")
	warn(d >= 3 && k == best.K && p.gainOfAnyCovariance(r) > math.Log(100), "misfit", "An unrestricted covariance has more evidence than any number of factors "+
		"that %d columns can identify, so the factors do not account for all the correlations.", d)
	return warnings
}

// gainOfAnyCovariance returns the BIC of the unrestricted normal less that of the
// solution; with missing cells, a lower bound. It is NaN if that normal is singular.
func (p *problem) gainOfAnyCovariance(r *ranking) float64 {
	s, at, d := r.scatter, r.solution, len(p.names)
	if s.dense.Rows == 0 || p.n < float64(2*d) || !(r.spectrum[d-1] > linalg.Aliased) {
		return math.NaN()
	}
	fitted := newProfile(s, at.loadings.Rows, mapped(at.noise, math.Log), at.directions).logLikelihood
	free := s.logLikelihood(simd.Sum(mapped(r.spectrum, math.Log)) + float64(d))
	return free - float64(d*(d+3)/2)/2*math.Log(p.n) - (fitted - p.penalty(at.loadings.Rows))
}
