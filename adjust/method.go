// Package adjust corrects p-values for the number of hypotheses tested.
//
// A [Method] adjusts a slice of p-values. Rejecting the hypotheses whose
// adjusted p-value is at most alpha holds the method's error rate to alpha.
// A [Correction] does both for a column of a table.
package adjust

import (
	"context"
	"fmt"
	"slices"

	"github.com/occam/occam"
)

// A Method is a correction for multiple testing. The zero value is [BH].
type Method string

// The first three methods bound the family-wise error rate (FWER), the chance
// of any false rejection. The last two bound the false discovery rate (FDR),
// the expected share of the rejections that are false.
const (
	Bonferroni Method = "bonferroni" // under any dependence
	Holm       Method = "holm"       // under any dependence, and rejects all that Bonferroni does
	Hochberg   Method = "hochberg"   // under independence or positive dependence
	BH         Method = "bh"         // Benjamini-Hochberg, under independence or positive regression dependence
	BY         Method = "by"         // Benjamini-Yekutieli, under any dependence
)

// Methods lists the methods.
func Methods() []Method { return []Method{Bonferroni, Holm, Hochberg, BH, BY} }

// Check refuses an unknown method, naming the flag that set it.
func (m Method) Check(flag string) error {
	if m != "" && !slices.Contains(Methods(), m) {
		return occam.BadSetting("%s is %.80q, but must be bonferroni, holm, hochberg, bh or by", flag, m)
	}
	return nil
}

// Name returns the method's name as a sentence spells it.
func (m Method) Name() string {
	switch m {
	case Bonferroni:
		return "Bonferroni"
	case Holm:
		return "Holm"
	case Hochberg:
		return "Hochberg"
	case BY:
		return "Benjamini-Yekutieli"
	}
	return "Benjamini-Hochberg"
}

// FamilyWise reports whether the method bounds the FWER, and not only the FDR.
func (m Method) FamilyWise() bool { return m == Bonferroni || m == Holm || m == Hochberg }

// Adjust returns the adjusted p-values, in the order of p. NaN is missing: it
// stays NaN, and does not count as a test. A value outside [0, 1] is an error.
func (m Method) Adjust(p []float64) ([]float64, error) {
	if err := m.Check("the method"); err != nil {
		return nil, err
	}
	if i := firstInvalid(p); i >= 0 {
		return nil, fmt.Errorf("p-value %d is %v, but must lie between 0 and 1", i+1, p[i])
	}
	adjusted := slices.Clone(p)
	return adjusted, m.overwrite(context.Background(), [][]float64{adjusted})
}

func firstInvalid(p []float64) int {
	return slices.IndexFunc(p, func(v float64) bool { return v < 0 || v > 1 })
}

// A rule is a method applied to a number of tests.
type rule struct {
	// scale is the factor of the smallest p-value.
	scale float64
	// Later factors fall as 1/rank if divides, by one at each rank if subtracts, and else not at all.
	divides, subtracts bool
	// stepsUp says that an adjusted p-value is the least product at or after its
	// rank. Otherwise it is the greatest at or before it.
	stepsUp bool
}

func (m Method) rule(tests int) rule {
	r := rule{scale: float64(tests), divides: !m.FamilyWise(),
		subtracts: m == Holm || m == Hochberg, stepsUp: m != Holm && m != Bonferroni}
	if m == BY {
		r.scale *= harmonic(tests)
	}
	return r
}

// factor multiplies the p-value of this rank, counted from 1 at the smallest.
func (r rule) factor(rank int) float64 {
	switch {
	case r.divides:
		return r.scale / float64(rank)
	case r.subtracts:
		return r.scale - float64(rank-1)
	}
	return r.scale
}

// harmonic returns 1 + 1/2 + … + 1/n.
func harmonic(n int) (sum float64) {
	for k := n; k > 0; k-- {
		sum += 1 / float64(k)
	}
	return sum
}
