// Package reduce answers the question "how many dimensions?". It ranks factor
// analyses or principal components of a table's numbers by their evidence, and
// scores rows on the dimensions of the best.
package reduce

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/table"
)

// A Model says what noise is added to the k hidden dimensions.
type Model string

// The models.
const (
	Factor Model = "factor" // each column has its own variance, so units do not matter
	PCA    Model = "pca"    // all columns have the same
)

// A Rotation picks one of the sets of factors that fit equally well.
type Rotation string

// The rotations.
const (
	Varimax   Rotation = "varimax" // loadings are as near as can be to 0 or ±1
	Unrotated Rotation = "none"    // ΛᵀΨ⁻¹Λ is diagonal
)

// An Analysis holds the settings. The zero value is a factor analysis of all columns of numbers.
type Analysis struct {
	// Features, if given, are the only columns used; Ignore are never used.
	Features []string `json:"features,omitempty"`
	Ignore   []string `json:"ignore,omitempty"`
	Model    Model    `json:"model"`
	// Standardize divides each column by its standard deviation, which only matters to PCA.
	Standardize bool `json:"standardize,omitempty"`
	// Rotation is for factors; Varimax by default.
	Rotation Rotation `json:"rotation,omitempty"`
	// K, if positive, is the number of dimensions to keep, whichever is the most probable.
	K int `json:"k,omitempty"`
}

// Fit ranks the numbers of dimensions, from the statistics of [Analysis.Gather].
func (a Analysis) Fit(ctx context.Context, src table.Source) (*Fit, error) {
	stats, err := a.Gather(ctx, src)
	if err != nil {
		return nil, err
	}
	return stats.fit(ctx)
}

// Check reports a fault in the settings that no table could mend.
func (a Analysis) Check() error {
	_, err := a.withDefaults()
	return err
}

func (a Analysis) withDefaults() (Analysis, error) {
	a.Features, a.Ignore = slices.Clone(a.Features), slices.Clone(a.Ignore)
	if a.Model = cmp.Or(a.Model, Factor); a.Model == Factor {
		a.Rotation, a.Standardize = cmp.Or(a.Rotation, Varimax), false
	}
	var conflict error
	switch {
	case a.K < 0:
		conflict = occam.BadSetting("--k is %d, but must be positive", a.K)
	case a.Model == PCA && a.Rotation == Varimax:
		conflict = occam.BadSetting("--rotation is for --model factor; principal components are not rotated")
	}
	return a, cmp.Or(occam.OneOf("--model", a.Model, Factor, PCA), occam.OneOf("--rotation", a.Rotation, Varimax, Unrotated), conflict)
}

// noun is what a dimension is called.
func (m Model) noun() string {
	if m == PCA {
		return "principal component"
	}
	return "factor"
}
