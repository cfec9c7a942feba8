package gp

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// A Fit is the ranking of the kernels, and their average conditioned on the rows,
// which it holds. It never changes, and many goroutines may use it.
type Fit struct {
	// Models are the kernels, the most probable first.
	Models            occam.Ranking
	Rows, RowsSkipped int64
	Warnings          []occam.Warning

	data     *data
	found    findings
	kernel   *kernel                  // the best
	ensemble []member                 // the best kernel is first
	levels   []func(label string) int // for each feature

	mutex     sync.Mutex
	posterior *posterior // made when it is first needed
}

// findings are what a saved fit holds besides its rows and its ensemble.
type findings struct {
	Fixed    bool            `json:"fixed"`
	Level    float64         `json:"level"`
	Case     table.Case      `json:"case,omitempty"`
	Skipped  int64           `json:"skipped"`
	Warnings []occam.Warning `json:"warnings,omitempty"`
	// Tried is how many kernels a search tried, and Sampled on how many rows it started, if not on all.
	Tried   int     `json:"tried,omitempty"`
	Sampled int     `json:"sampled,omitempty"`
	Scores  []score `json:"models"`
	// HeldOut is the mean squared error of predicting each row from the others.
	HeldOut   float64    `json:"held_out,omitempty"`
	Estimates []estimate `json:"estimates,omitempty"`
}

type score struct {
	Name          string  `json:"name"`
	LogPrior      float64 `json:"log_prior,omitempty"`
	LogEvidence   float64 `json:"log_evidence"`
	LogLikelihood float64 `json:"log_likelihood"`
}

// An estimate is the posterior of a hyperparameter, whose log is taken to be normal.
type estimate struct {
	Part  string  `json:"part"`
	Name  string  `json:"name"`
	Value float64 `json:"value"`
	LogSD float64 `json:"log_sd"`
}

func newFit(d *data, found findings, ensemble []member) (*Fit, error) {
	of, method := occam.Data{Response: d.target.Name, Measure: occam.Density, Fingerprint: d.identity}, occam.Laplace
	if found.Fixed {
		method = occam.Exact
	}
	var evidences []occam.Evidence
	var priors []float64
	for _, s := range found.Scores {
		priors = append(priors, math.Exp(s.LogPrior))
		evidences = append(evidences, occam.Evidence{Model: s.Name, Log: s.LogEvidence, Method: method, Of: of, Reference: "the target's mean"})
	}
	ranking, err := occam.CompareWithPriors(evidences, priors)
	f := &Fit{Models: ranking, Rows: int64(d.len()), RowsSkipped: found.Skipped, Warnings: slices.Clone(found.Warnings),
		data: d, found: found, kernel: ensemble[0].kernel, ensemble: ensemble, levels: make([]func(string) int, len(d.features))}
	for j := 0; j < len(d.features) && err == nil; j++ {
		f.levels[j], err = d.features[j].finder(found.Case)
	}
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Kernel returns the best kernel with its values. With [Process.Fixed] it gives this likelihood again, to about ten digits.
func (f *Fit) Kernel() string { return f.kernel.spell(10) }

// LogLikelihood returns the marginal likelihood of the best kernel at its values.
func (f *Fit) LogLikelihood() float64 { return f.found.Scores[0].LogLikelihood }

// record keeps what there is to say of the models, of which the best is first.
func (f *findings) record(d *data, models []*fitted) {
	names, best := namesOf(models, f.Fixed), models[0]
	for i, m := range models {
		f.Scores = append(f.Scores, score{names[i], m.logPrior, m.evidence, m.logLikelihood()})
	}
	f.HeldOut, f.Warnings = best.heldOut, append(f.Warnings, d.doubts(best, f.Fixed)...)
	for a, p := range best.parameters {
		part := best.kernel.parts[p.part]
		values, name := part.values[p.key], best.kernel.nameOf(p.part)
		for j, value := range values {
			if len(values) == 1 || p.feature == allFeatures && slices.Min(values) == slices.Max(values) {
				f.Estimates = append(f.Estimates, estimate{name, p.key, value, best.sd(a)})
				break
			} else if p.feature == allFeatures || p.feature == j {
				f.Estimates = append(f.Estimates, estimate{name, p.key + " along " + d.features[j].Name, value, best.sd(a)})
			}
		}
	}
}

// namesOf names models by their form, and adds the values where those are fixed or two forms are alike.
func namesOf(models []*fitted, fixed bool) []string {
	names := make([]string, len(models))
	for i, m := range models {
		form := m.kernel.form(4)
		if names[i] = form; fixed || slices.ContainsFunc(models, func(other *fitted) bool { return other != m && other.kernel.form(4) == form }) {
			names[i] = m.kernel.spell(6)
		}
		if slices.Contains(names[:i], names[i]) {
			names[i] += fmt.Sprintf(" #%d", i+1)
		}
	}
	return names
}

// nameOf names a part by its shape, numbered if the kernel has several.
func (k *kernel) nameOf(index int) string {
	shape, place, count := k.parts[index].shape, 0, 0
	for i, p := range k.parts {
		if p.shape == shape {
			if count++; i == index {
				place = count
			}
		}
	}
	if count == 1 {
		return shape.String()
	}
	return fmt.Sprintf("%s %d", shape, place)
}

// doubts checks the errors of predicting each row from those before it, which should be standard normal.
func (d *data) doubts(m *fitted, fixed bool) (warnings []occam.Warning) {
	n := float64(d.len())
	if ratio := m.squares / n; fixed && math.Abs(math.Log(ratio)) > max(math.Log(2), 5*math.Sqrt(2/n)) {
		return append(warnings, occam.Warn(poorFit, "Even the best kernel fits badly: its errors are %.2g times the size that it expects, "+
			"so its intervals are wrong. Drop --fixed to fit its values.", math.Sqrt(ratio)))
	}
	if !fixed && d.noiseOf(m.kernel) < 10*leastNoise*d.variance() {
		return append(warnings, occam.Warn("no-noise", "The target has almost no noise. Its sd is held above %.0e of the target's, "+
			"so intervals may be too wide, and the evidence is rough.", math.Sqrt(leastNoise)))
	}
	if !fixed && d.len() < enoughRows {
		warnings = append(warnings, occam.Warn(fewRows, "With only %s a cycle or a curve can go unseen, and the probabilities and intervals "+
			"allow only for the kernels that were tried.", phrase.Count(d.len(), "row")))
	}
	if m.kurtosis() > max(2, 6*math.Sqrt(24/n)) {
		warnings = append(warnings, occam.Warn(poorFit, "Even the best kernel fits badly: its errors have heavy tails (excess kurtosis %.2g), "+
			"so its intervals are too narrow for some rows. Look for outliers or jumps, or try the log of the target.", m.kurtosis()))
	}
	return warnings
}

const (
	poorFit, fewRows = "poor-fit", "few-rows"
	enoughRows       = 20
)
