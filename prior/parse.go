package prior

import (
	"errors"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/phrase"
)

// ParseFormula builds a [Formula] from text: a support like "0:inf", and
// parameters like "rate=0:inf". An end may use the known values.
func ParseFormula(logDensity, support string, discrete bool, parameters []string, known map[string]float64) (Formula, error) {
	f := Formula{LogDensity: logDensity, Support: Support{Discrete: discrete}, Known: known}
	var names []string
	for _, text := range parameters {
		name, ends, _ := strings.Cut(text, "=")
		r, err := parseRange(ends, known)
		if err != nil {
			return f, occam.BadSetting("--param %.80q needs the form NAME=LOW:HIGH, such as rate=0:inf: %w", text, err)
		}
		f.Parameters, names = append(f.Parameters, Parameter{strings.TrimSpace(name), r}), append(names, strings.TrimSpace(name))
	}
	var err error
	if f.Support.Range, err = parseRange(support, known); err == nil {
		return f, nil
	}
	var moving []string
	for _, name := range names {
		if node, err := formula.Parse(strings.TrimPrefix(support, "+")); err == nil && mentions(node, name) {
			moving = append(moving, name)
		}
	}
	if moving != nil {
		return f, occam.BadSetting("--support depends on %s, so the model has no Fisher information and no Jeffreys prior", phrase.And(moving))
	}
	return f, occam.BadSetting("--support %.80q needs the form LOW:HIGH, such as 0:inf: %w", support, err)
}

func parseRange(text string, known map[string]float64) (r Range, err error) {
	lower, upper, ok := strings.Cut(text, ":")
	if !ok {
		return r, errors.New("there is no colon")
	}
	if r.Lower, err = formula.ValueWith(lower, known); err == nil {
		r.Upper, err = formula.ValueWith(upper, known)
	}
	return r, err
}

func mentions(node *formula.Node, name string) bool {
	return node.Op == formula.Name && node.Name == name || slices.ContainsFunc(node.Args, func(arg *formula.Node) bool { return mentions(arg, name) })
}
