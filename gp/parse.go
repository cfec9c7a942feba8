package gp

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/phrase"
)

const (
	maxParts = 24
	maxTerms = 64
	// Values stay within this factor of 1, so that they can be scaled without overflow.
	maxValue = 1e250
)

// parseKernel reads a kernel such as rbf(length=2) * periodic + noise. Values that are not given stay absent.
func parseKernel(text string) (*kernel, error) {
	node, err := formula.ParseKeywords(text)
	if err != nil {
		return nil, err
	}
	r := reader{text: text, kernel: new(kernel)}
	r.terms, r.layout, err = r.expression(node)
	return r.kernel, err
}

type reader struct {
	*kernel
	text string
}

func (r reader) fault(node *formula.Node, format string, args ...any) error {
	return fmt.Errorf("%s, %s", formula.Place(r.text, node.At), fmt.Sprintf(format, args...))
}

func (r reader) expression(node *formula.Node) (terms [][]int, layout string, err error) {
	switch node.Op {
	case formula.Group:
		terms, layout, err = r.expression(node.Args[0])
		return terms, "(" + layout + ")", err
	case formula.Name, formula.Call:
		return [][]int{{len(r.parts)}}, "%s", r.part(node)
	case formula.Number:
		return nil, "", r.fault(node, "a number is not a kernel; write it as a variance, like rbf(variance=2)")
	case '+', '*':
	default:
		return nil, "", r.fault(node, "kernels can only be added and multiplied")
	}
	left, leftLayout, err := r.expression(node.Args[0])
	if err != nil {
		return nil, "", err
	}
	right, rightLayout, err := r.expression(node.Args[1])
	if node.Op == '+' {
		terms = slices.Concat(left, right)
	} else {
		for _, a := range left {
			for _, b := range right {
				terms = append(terms, slices.Concat(a, b))
			}
		}
	}
	if len(terms) > maxTerms && err == nil {
		err = r.fault(node, "it multiplies out to more than the limit of %d terms", maxTerms)
	}
	return terms, fmt.Sprintf("%s %c %s", leftLayout, node.Op, rightLayout), err
}

func (r reader) part(node *formula.Node) error {
	index := slices.Index(shapeNames(), node.Name)
	if index < 0 {
		return r.fault(node, "there is no such kernel; %s", phrase.Suggest(node.Name, shapeNames()))
	}
	if len(r.parts) == maxParts {
		return r.fault(node, "the kernel passes the limit of %d parts", maxParts)
	}
	p := newPart(shape(index))
	for _, argument := range node.Args {
		if argument.Op != '=' {
			return r.fault(argument, "there should be a name and a value, like variance=2")
		}
		key, value := argument.Args[0].Name, argument.Args[1]
		numbers := []*formula.Node{value}
		switch isList := value.Op == formula.Call && value.Name == "c" && len(value.Args) > 0; {
		case key == keyAlong && p.shape == periodic:
			if value.Op != formula.Name || value.Name == "" || p.along != "" {
				return r.fault(value, "there should be the name of one feature")
			}
			numbers, p.along = nil, value.Name
		case !slices.Contains(p.keys(), key):
			return r.fault(argument, "%s has no such value; %s", p.shape, phrase.Suggest(key, p.keys()))
		case p.values[key] != nil || key == keyLength && p.apart:
			return r.fault(argument, "the %s is given twice", key)
		case key == keyLength && p.decays() && value.Op == formula.Name && value.Name == eachLength:
			numbers, p.apart = nil, true
		case isList && !p.perFeature(key):
			return r.fault(value, "the %s of %s is one number", key, p.shape)
		case isList:
			numbers, p.apart = value.Args, p.apart || p.decays()
		}
		for _, number := range numbers {
			v, ok := numberOf(number)
			switch {
			case !ok:
				return r.fault(number, "there should be a number")
			case checkValue(key, v) != nil:
				return r.fault(number, "%v", checkValue(key, v))
			}
			p.values[key] = append(p.values[key], v)
		}
	}
	r.parts = append(r.parts, p)
	return nil
}

func checkValue(key string, v float64) error {
	switch {
	case key != keyOrigin && v <= 0:
		return fmt.Errorf("the %s must be above 0", key)
	case !(math.Abs(v) <= maxValue) || key != keyOrigin && v < 1/maxValue:
		return fmt.Errorf("the size of the %s must be between %g and %g", key, 1/maxValue, maxValue)
	}
	return nil
}

// check refuses values that could not have been written.
func (k *kernel) check() error {
	for _, p := range k.parts {
		for _, key := range p.keys() {
			for _, v := range p.values[key] {
				if err := checkValue(key, v); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func numberOf(node *formula.Node) (value float64, ok bool) {
	if node.Op == formula.Negate {
		return -node.Args[0].Value, node.Args[0].Op == formula.Number
	}
	return node.Value, node.Op == formula.Number
}

// bind finds the features that parts name, and gives each its own copy of the values that are per feature.
func (k *kernel) bind(features []feature) error {
	for i, p := range k.parts {
		if k.parts[i].apart = p.apart && len(features) > 1; p.along != "" {
			j, err := schemaOf(features).Find(p.along)
			if err != nil {
				return fmt.Errorf("among the features, %w", err)
			}
			k.parts[i].along = features[j].Name
		}
		for _, key := range p.keys() {
			switch list := p.values[key]; {
			case !p.perFeature(key) || list == nil || len(list) == len(features):
			case len(list) == 1:
				p.values[key] = slices.Repeat(list, len(features))
			default:
				return fmt.Errorf("the %s of %s has %d values, but there %s %s", key, p.shape, len(list),
					phrase.Agree(len(features), "is", "are"), phrase.Count(len(features), "feature"))
			}
		}
	}
	return nil
}

// complete sets the values that are still absent to 1, and origins to 0. The
// zero of a date means nothing, so there the origin is the mean.
func (k *kernel) complete(features []feature) {
	for _, p := range k.parts {
		for _, key := range p.keys() {
			if p.values[key] != nil {
				continue
			}
			if p.set(key, 1); p.perFeature(key) {
				p.values[key] = eachFeature(features, func(f feature) float64 {
					if key == keyLength {
						return 1
					} else if f.isTime() {
						return f.mean
					}
					return 0
				})
			}
		}
	}
}
