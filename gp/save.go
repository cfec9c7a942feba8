package gp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// Kind names a Gaussian process in a saved file.
const Kind = "gaussian-process"

// Kind implements [occam.Model].
func (f *Fit) Kind() string { return Kind }

type saved struct {
	findings
	Target   string        `json:"target"`
	Features []feature     `json:"features"`
	Ensemble []savedMember `json:"ensemble"`
	Memory   float64       `json:"memory"`
	X        points        `json:"x"`
	Y        []float64     `json:"y"`
}

type savedMember struct {
	Weight float64 `json:"weight"`
	// Kernel has only the shapes, and Parts the values of each in turn.
	Kernel string      `json:"kernel"`
	Parts  []savedPart `json:"parts"`
}

type savedPart struct {
	Values map[string][]float64 `json:"values"`
	Apart  bool                 `json:"apart,omitempty"`
	Along  string               `json:"along,omitempty"`
}

// MarshalJSON saves the ranking, the kernels that predict and the rows that they were fitted to, which prediction needs.
func (f *Fit) MarshalJSON() ([]byte, error) {
	d := f.data
	s := saved{f.found, d.target.Name, d.features, nil, d.memory, d.x, d.y}
	for _, m := range f.ensemble {
		own := savedMember{Weight: m.weight, Kernel: m.kernel.write(func(p part) string { return p.shape.String() })}
		for _, p := range m.kernel.parts {
			own.Parts = append(own.Parts, savedPart{p.values, p.apart, p.along})
		}
		s.Ensemble = append(s.Ensemble, own)
	}
	return json.Marshal(s)
}

// Decode restores a [*Fit] from its MarshalJSON. It is the decoder of [Kind] for package modelfile.
func Decode(text []byte) (occam.Model, error) {
	var s saved
	if err := json.Unmarshal(text, &s); err != nil {
		return nil, err
	}
	if !s.hasRows() {
		return nil, errors.New("its rows do not match its features")
	}
	if !s.findings.valid() || s.Memory <= 0 || len(s.Ensemble) == 0 || len(s.Ensemble) > maxMembers || !s.Fixed && len(s.Y) < 3 {
		return nil, errors.New("its findings are not valid")
	}
	d, err := newData(context.Background(), s.Features, feature{Name: s.Target, Kind: table.Numbers}, s.X, s.Y, s.Memory)
	if err != nil {
		return nil, err
	}
	var ensemble []member
	for _, m := range s.Ensemble {
		k, err := m.kernel(s.Features)
		if err != nil {
			return nil, fmt.Errorf("its kernel is not valid: %w", err)
		}
		ensemble = append(ensemble, member{k, m.Weight})
	}
	fit, err := newFit(d, s.findings, ensemble)
	if err != nil {
		return nil, err
	}
	return fit, nil
}

func (s saved) hasRows() bool {
	if len(s.Features) == 0 || len(s.X) != len(s.Features) || len(s.Y) < 2 {
		return false
	}
	names := map[string]bool{}
	for j, f := range s.Features {
		unlisted := func(v float64) bool { return v != math.Trunc(v) || v < 0 || v >= float64(len(f.Levels)) }
		switch {
		case len(s.X[j]) != len(s.Y) || names[f.Name],
			f.Kind == table.Levels && slices.ContainsFunc(s.X[j], unlisted),
			f.Kind != table.Levels && (f.Levels != nil || f.Kind != table.Numbers && !f.isTime()):
			return false
		}
		names[f.Name] = true
	}
	return true
}

func (f findings) valid() bool {
	for i := 1; i < len(f.Scores); i++ {
		if a, b := f.Scores[i-1], f.Scores[i]; b.LogEvidence+b.LogPrior > a.LogEvidence+a.LogPrior {
			return false
		}
	}
	return len(f.Scores) > 0 && occam.OneOf("--case", f.Case, table.FoldCase, table.KeepCase) == nil &&
		occam.CheckLevel(f.Level) == nil && f.Skipped >= 0 && f.Tried >= 0 && f.Sampled >= 0 && f.HeldOut >= 0 &&
		!slices.ContainsFunc(f.Estimates, func(e estimate) bool { return e.Value <= 0 || e.LogSD < 0 })
}

func (s savedMember) kernel(features []feature) (*kernel, error) {
	k, err := parseKernel(s.Kernel)
	if err != nil {
		return nil, err
	} else if len(k.parts) != len(s.Parts) {
		return nil, errors.New("its parts do not match their values")
	} else if !(0 < s.Weight && s.Weight <= maxMembers) {
		return nil, errors.New("its weight is out of range")
	}
	for i, stored := range s.Parts {
		p := &k.parts[i]
		p.apart, p.along = stored.Apart && p.decays(), stored.Along
		for _, key := range p.keys() {
			if p.values[key] = stored.Values[key]; len(p.values[key]) == 0 || len(p.values[key]) > 1 && !p.perFeature(key) {
				return nil, fmt.Errorf("the %s of %s is missing", key, p.shape)
			}
		}
	}
	return k, cmp.Or(k.check(), k.bind(features))
}
