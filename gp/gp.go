// Package gp ranks Gaussian processes by their evidence: it finds which kernel
// the data support, says it in words, and predicts by averaging the likely ones.
//
// A [Process] holds the settings. Without kernels it searches sums and products
// of them. One feature takes time linear in the rows for most kernels, and
// several take cubic time. The manual's page gp.md gives the kernels and priors.
package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// DefaultMemory is the limit in gigabytes, which holds the dense covariance of about 31,000 rows.
const DefaultMemory = 4

// A Process is the settings of a Gaussian process regression. Only Target is needed.
type Process struct {
	Target string
	table.Selection
	// Kernels are those to rank, like "rbf(length=2) * periodic + noise", in the
	// data's units. If there are none, a search proposes them.
	Kernels []string
	// Fixed takes the kernels' values as final, and not as starts.
	Fixed bool
	// ARD fits a length for each feature.
	ARD bool
	// Memory is the most gigabytes that the factor of a covariance may take; [DefaultMemory] if 0.
	Memory float64
	// Seed picks the sample on which a large table's fit starts.
	Seed uint64
	// Level is the mass of intervals; [occam.DefaultLevel] if 0.
	Level float64
}

// Check refuses settings that make no sense, without reading any data.
func (p Process) Check() error {
	switch {
	case p.Target == "":
		return occam.BadSetting("name the column to explain with --target")
	case p.Fixed && len(p.Kernels) == 0:
		return occam.BadSetting("--fixed needs a --kernel with its values")
	case !(p.Memory >= 0 && p.Memory < math.Inf(1)):
		return occam.BadSetting("--memory is %v, but must be a positive number of gigabytes", p.Memory)
	}
	for _, text := range p.Kernels {
		if _, err := parseKernel(text); err != nil {
			return badKernel(text, err)
		}
	}
	return occam.CheckLevel(cmp.Or(p.Level, occam.DefaultLevel))
}

func badKernel(text string, err error) error {
	return occam.BadSetting("--kernel %.80q: %w", text, err)
}

// Fit reads the table into memory and ranks the kernels.
func (p Process) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	if err := p.Check(); err != nil {
		return nil, err
	}
	r, err := table.UntilSettled(func() (*reading, error) { return p.read(ctx, src) })
	if err != nil {
		return nil, err
	}
	found := findings{Fixed: p.Fixed, Level: cmp.Or(p.Level, occam.DefaultLevel), Case: p.Case, Skipped: r.skipped, Warnings: r.warnings}
	var models []*fitted
	if len(p.Kernels) == 0 {
		s := &search{ard: p.ARD, seed: p.Seed}
		models, err = s.run(ctx, r.data)
		found.Tried, found.Sampled = s.count, s.sampled
	} else {
		models, err = p.fitGiven(ctx, r.data, &found)
	}
	if err != nil {
		return nil, err
	}
	found.record(r.data, models)
	ensemble := r.data.ensembleOf(ctx, models)
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return newFit(r.data, found, ensemble)
}

// fitGiven returns the models of the kernels that were asked for, the best first.
func (p Process) fitGiven(ctx context.Context, d *data, found *findings) (models []*fitted, err error) {
	kernels, err := p.kernels(d)
	if err != nil {
		return nil, err
	}
	s := newSolver(d)
	var failures []string
	for i, k := range kernels {
		var m *fitted
		if p.Fixed {
			m = &fitted{kernel: k}
			m.innovations, err = s.likelihood(ctx, k)
			m.evidence = m.logLikelihood()
		} else {
			occam.ReportProgress(ctx, "fitting "+k.form(3), float64(i)/float64(len(kernels)))
			if m, err = s.fitFrom(ctx, k, p.Seed); err == nil && m.kernel.check() != nil {
				err = fmt.Errorf("%w; change the columns' units", m.kernel.check())
			}
		}
		if err == nil {
			models = append(models, m)
			continue
		}
		failures = append(failures, fmt.Sprintf("the kernel %.200s, because %v%s", k.spell(6), err, remedy(k, d, err)))
		if ctx.Err() != nil {
			return nil, ctx.Err()
		} else if p.Fixed || len(failures) == len(kernels) {
			return nil, fmt.Errorf("there is no fit of %s", failures[len(failures)-1])
		}
	}
	for _, failure := range failures {
		found.Warnings = append(found.Warnings, occam.Warn("model-failed", "Left out %s.", failure))
	}
	if !p.Fixed && !slices.ContainsFunc(models, func(m *fitted) bool { return !d.canSharpen(m) }) {
		for _, m := range models {
			s.sharpen(ctx, m)
		}
	}
	return ranked(models), ctx.Err()
}

// kernels fits the given kernels to the features' shape, and refuses any that is too large before work starts.
func (p Process) kernels(d *data) (kernels []*kernel, err error) {
	seen := map[string]bool{}
	for _, text := range p.Kernels {
		k, _ := parseKernel(text)
		for i := range k.parts {
			k.parts[i].apart = k.parts[i].apart || p.ARD && k.parts[i].decays()
		}
		if err := k.bind(d.features); err != nil {
			return nil, badKernel(text, err)
		}
		if !p.Fixed && !k.hasNoise() {
			k.add(newPart(noise))
		}
		whole := k
		if p.Fixed {
			k.complete(d.features)
		} else if whole = d.guess(k, 1); countParameters(whole) > maxParameters {
			return nil, tooManyLengths(d)
		}
		if err := d.affords(whole); err != nil {
			return nil, err
		}
		if name := k.spell(-1); !seen[name] {
			seen[name], kernels = true, append(kernels, k)
		}
	}
	return kernels, nil
}

func tooManyLengths(d *data) error {
	return fmt.Errorf("a length for each of %d features passes the limit of %d hyperparameters; choose --features, or drop --ard", len(d.features), maxParameters)
}

func remedy(k *kernel, d *data, err error) string {
	var remedies []string
	switch {
	case err != errSingular:
		return ""
	case k.hasNoise():
		remedies = append(remedies, "; raise the variance of its noise, or lower the others")
	default:
		remedies = append(remedies, "; add noise, like + noise(variance=0.1)")
	}
	if slices.ContainsFunc(k.parts, func(p part) bool { return p.shape == periodic && p.axis(d.features) < 0 }) {
		remedies = append(remedies, "or give the cycle one feature, like periodic(along="+asName(d.features[0].Name)+")")
	}
	return strings.Join(remedies, ", ")
}
