package gp

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/occam/occam/internal/formula"
)

// A shape is a kind of kernel. A sum lists its terms in this order.
type shape int

const (
	constant shape = iota
	linear
	rbf
	rq
	matern52
	matern32
	matern12
	periodic
	noise
)

func shapeNames() []string {
	return []string{"constant", "linear", "rbf", "rq", "matern52", "matern32", "matern12", "periodic", "noise"}
}

func (s shape) String() string { return shapeNames()[s] }

// decays reports whether the shape falls off with distance, over its length.
func (s shape) decays() bool { return rbf <= s && s <= matern12 }

func (s shape) isMatern() bool { return matern52 <= s && s <= matern12 }

// twiceNu is 2ν of a Matérn kernel, which is a function of √(2ν)·r/ℓ, and 1 for the others.
func (s shape) twiceNu() float64 {
	if s.isMatern() {
		return float64(1 + 2*(matern12-s))
	}
	return 1
}

// The names of the values in a kernel.
const (
	keyVariance = "variance"
	keyLength   = "length"
	keyAlpha    = "alpha"
	keyPeriod   = "period"
	keyOrigin   = "origin"
	// keyAlong names the one feature that a periodic part follows, and eachLength is the length that sets a part apart.
	keyAlong   = "along"
	eachLength = "each"
)

func (s shape) keys() []string {
	switch {
	case s == linear:
		return []string{keyVariance, keyOrigin, keyLength}
	case s == rq:
		return []string{keyVariance, keyLength, keyAlpha}
	case s == periodic:
		return []string{keyVariance, keyLength, keyPeriod}
	case s.decays():
		return []string{keyVariance, keyLength}
	}
	return []string{keyVariance}
}

// perFeature reports whether a key has a value for each feature.
func (s shape) perFeature(key string) bool {
	return key == keyOrigin || key == keyLength && s != periodic
}

// A part is one shape with its values, in the data's units.
type part struct {
	shape
	values map[string][]float64
	// apart says that each feature's length is fitted on its own.
	apart bool
	// along is the name of the only feature that a periodic part follows, if it does not follow all.
	along string
}

func newPart(s shape) part { return part{shape: s, values: map[string][]float64{}} }

func (p part) get(key string) float64        { return p.values[key][0] }
func (p part) set(key string, value float64) { p.values[key] = []float64{value} }

func (p part) clone() part {
	values := make(map[string][]float64, len(p.values))
	for key, list := range p.values {
		values[key] = slices.Clone(list)
	}
	return part{p.shape, values, p.apart, p.along}
}

// spell writes the values of these keys to so many digits, or exactly for −1.
func (p part) spell(digits int, keys ...string) string {
	var arguments []string
	for _, key := range keys {
		list, digits := p.values[key], digits
		if key == keyOrigin || key == keyPeriod && digits > 4 {
			digits = -1 // their errors grow with the offset and the number of cycles
		}
		if p.shape == linear && !slices.ContainsFunc(list, func(v float64) bool { return key != keyLength || v != 1 }) {
			continue
		}
		var numbers []string
		for _, v := range list {
			numbers = append(numbers, strconv.FormatFloat(v, 'g', digits, 64))
		}
		if distinct := len(slices.Compact(slices.Clone(numbers))); distinct == 1 {
			arguments = append(arguments, key+"="+numbers[0])
		} else if distinct > 1 {
			arguments = append(arguments, key+"=c("+strings.Join(numbers, ", ")+")")
		}
	}
	if p.apart && (!slices.Contains(keys, keyLength) || p.values[keyLength] == nil) {
		arguments = append(arguments, keyLength+"="+eachLength)
	}
	if p.along != "" {
		arguments = append(arguments, keyAlong+"="+asName(p.along))
	}
	if len(arguments) == 0 {
		return p.shape.String()
	}
	return p.shape.String() + "(" + strings.Join(arguments, ", ") + ")"
}

// asName puts a column's name between backticks if a formula would need that.
func asName(name string) string {
	if node, err := formula.Parse(name); err == nil && node.Op == formula.Name && node.Name == name {
		return name
	}
	return "`" + name + "`"
}

// axis returns the feature that a periodic part follows, or −1 if it follows several.
func (p part) axis(features []feature) int {
	return slices.IndexFunc(features, func(f feature) bool { return len(features) == 1 || p.along != "" && f.Name == p.along })
}

// A kernel is multiplied out into a sum of products, which may share parts.
type kernel struct {
	parts []part
	terms [][]int
	// layout is the kernel as it was written, with %s for each part.
	layout string
}

// sumOf returns the sum of these products, with copies of their parts.
func sumOf(products ...[]part) *kernel {
	k := new(kernel)
	for _, product := range products {
		k.add(product...)
	}
	return k
}

func (k *kernel) add(product ...part) {
	var term []int
	for _, p := range product {
		term, k.parts = append(term, len(k.parts)), append(k.parts, p.clone())
	}
	if k.terms = append(k.terms, term); k.layout != "" {
		k.layout += " + "
	}
	k.layout += "%s" + strings.Repeat(" * %s", len(product)-1)
}

func (k *kernel) clone() *kernel {
	clone := &kernel{slices.Clone(k.parts), slices.Clone(k.terms), k.layout}
	for i, p := range k.parts {
		clone.parts[i] = p.clone()
	}
	return clone
}

// product returns the parts of a term themselves, not copies.
func (k *kernel) product(term []int) (parts []part) {
	for _, i := range term {
		parts = append(parts, k.parts[i])
	}
	return parts
}

func (k *kernel) has(term []int, s shape) bool {
	return slices.ContainsFunc(term, func(i int) bool { return k.parts[i].shape == s })
}

func (k *kernel) hasNoise() bool {
	return slices.ContainsFunc(k.parts, func(p part) bool { return p.shape == noise })
}

// products returns the parts of each term.
func (k *kernel) products() (products [][]part) {
	for _, term := range k.terms {
		products = append(products, k.product(term))
	}
	return products
}

// signal returns the terms that are not noise.
func (k *kernel) signal() [][]int {
	return slices.DeleteFunc(slices.Clone(k.terms), func(term []int) bool { return k.has(term, noise) })
}

// variance returns the product of a term's variances.
func (k *kernel) variance(term []int) float64 {
	product := 1.0
	for _, i := range term {
		product *= k.parts[i].get(keyVariance)
	}
	return product
}

func (k *kernel) write(spell func(part) string) string {
	var parts []any
	for _, p := range k.parts {
		parts = append(parts, spell(p))
	}
	return fmt.Sprintf(k.layout, parts...)
}

// spell writes the kernel with its values, as parseKernel reads it.
func (k *kernel) spell(digits int) string {
	return k.write(func(p part) string { return p.spell(digits, p.keys()...) })
}

// form writes the kernel without its values, except for periods to so many digits.
func (k *kernel) form(digits int) string {
	return k.write(func(p part) string { return p.spell(digits, keyPeriod) })
}
