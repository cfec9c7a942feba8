package regress

import (
	"encoding/binary"
	"math"

	"github.com/occam/occam"
)

// findings are what a search learns. They are saved, so that no search is repeated.
type findings struct {
	Search Search `json:"search,omitempty"`
	// Models are the most probable, in order.
	Models    []scored  `json:"models"`
	Inclusion []float64 `json:"inclusion"`
	// InclusionError is the largest standard error, after MCMC.
	InclusionError float64 `json:"inclusion_error,omitempty"`
	// Sample and Average stand for the posterior over subsets: the first gives
	// its shape, the second its moments. Without them, Models are all there is.
	Sample  []weighted `json:"sample,omitempty"`
	Average *average   `json:"average,omitempty"`
	// Normals are the posteriors of some models, where the statistics cannot give them again.
	Normals []weightedNormal `json:"normals,omitempty"`
	Effects []effect         `json:"effects,omitempty"`
	// Dispersion is the variance of counts over their mean, if that is taken to be above 1.
	// Adjusted is the inclusion that allows for it, where the family does not.
	Dispersion float64   `json:"dispersion,omitempty"`
	Adjusted   []float64 `json:"adjusted,omitempty"`
	// Fingerprint is that of a logistic target, as 0 and 1.
	Fingerprint *occam.Fingerprint `json:"fingerprint,omitempty"`
	Warnings    []occam.Warning    `json:"warnings,omitempty"`

	// logTotal normalises the posterior over subsets.
	logTotal float64
}

// scored is a model with its place in the posterior.
type scored struct {
	Name        string  `json:"name"`
	Terms       []int   `json:"terms"`
	Impossible  bool    `json:"impossible,omitempty"`
	LogEvidence float64 `json:"log_evidence"`
	Probability float64 `json:"probability"`
	// RSS is the share of the variance or deviance that its best fit leaves, or 0
	// if there are too few rows for that, and LogRatio that fit's log likelihood ratio.
	RSS      float64 `json:"rss"`
	LogRatio float64 `json:"log_ratio"`
	// Penalties are the ratios of prior to noise precision: one for ridge, and
	// for ard one for each column of the terms, with 0 for a column left out.
	Penalties []float64 `json:"penalties,omitempty"`

	logPosterior float64
}

type weighted struct {
	Terms  []int   `json:"terms"`
	Weight float64 `json:"weight"`
}

// weightedSubsets lists those whose weight is above 0.
func weightedSubsets(weights []float64, terms func(i int) []int) (subsets []weighted) {
	for i, weight := range weights {
		if weight > 0 {
			subsets = append(subsets, weighted{terms(i), min(1, weight)})
		}
	}
	return subsets
}

type weightedNormal struct {
	Weight float64 `json:"weight"`
	normal
}

func (m scored) logEvidence() float64 {
	if m.Impossible {
		return math.Inf(-1)
	}
	return m.LogEvidence
}

// keyOf spells terms as a key for a map.
func keyOf(terms []int) string {
	var key []byte
	for _, t := range terms {
		key = binary.AppendUvarint(key, uint64(t))
	}
	return string(key)
}

// subsets returns those that stand for the posterior.
func (f *findings) subsets() (subsets []weighted) {
	if f.Sample != nil {
		return f.Sample
	}
	for _, model := range f.Models {
		if model.Probability > 0 {
			subsets = append(subsets, weighted{model.Terms, model.Probability})
		}
	}
	return subsets
}
