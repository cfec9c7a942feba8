package custom

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A law is a family as the language sees it. The catalogue gives its arguments,
// support, tails and draws. Only its log density is spelled again, as a formula
// in x, which can be differentiated and compiled together with its arguments.
type law struct {
	name string
	// log is NaN where an argument is out of range. centre is the mean, or what stands for it.
	log, centre string
	arguments   []family.Parameter
	support     family.Support
	// least and most name the arguments, if any, that bound x.
	least, most string
	member      func(arguments []float64) family.Distribution
}

// These are x·ln p and k·ln(1−p), but 0 rather than NaN for no events at a chance of 0.
func successes(x, p string) string {
	return fmt.Sprintf("(%[1]s)*log(%[2]s + 1e-300*none(%[1]s))", x, p)
}
func failures(k string) string { return fmt.Sprintf("(%[1]s)*log1p(p*(1e-16*none(%[1]s) - 1))", k) }

func choose(n, k string) string {
	return fmt.Sprintf("(lgamma(count(%[1]s)+1) - lgamma(%[2]s+1) - lgamma(%[1]s-(%[2]s)+1))", n, k)
}

const logRoot2Pi = "0.9189385332046727418"

func laws() map[string]law {
	number := func(name string) family.Parameter {
		return family.Parameter{Name: name, Low: math.Inf(-1), High: math.Inf(1)}
	}
	positive := func(name string) family.Parameter { return family.Parameter{Name: name, High: math.Inf(1)} }
	return map[string]law{
		"bernoulli": {log: successes("x", "p") + " + " + failures("1-x"), centre: "p"},
		"binomial": {log: choose("n", "x") + " + " + successes("x", "p") + " + " + failures("n-x"), centre: "n*p", most: "n",
			member: func(a []float64) family.Distribution { return family.Binomial{P: a[0], N: a[1]} }},
		"categorical": {member: func(a []float64) family.Distribution {
			return family.Categorical{P: append(slices.Clone(a), 1-floats.Sum(a))}
		}},
		"poisson": {centre: "rate", // ln x! is taken apart, or large counts would cancel against it
			log: successes("x", "rate/(x+none(x))") + " + x - rate - (excess(x+none(x)) + log(x+none(x)) - none(x))"},
		"geometric": {log: "log(p) + " + failures("x"), centre: "(1-p)/p"},
		"negative-binomial": {centre: "r*(1-p)/p",
			log: "excess(x+r) - excess(r) + r*log1p(x/r) + x*log(x+r) - x - lgamma(x+1) + r*log(p) + " + failures("x")},
		"hypergeometric": {log: choose("K", "x") + " + " + choose("N-K", "n-x") + " - " + choose("N", "count(n)"), centre: "n*K/N", most: "n",
			member: func(a []float64) family.Distribution { return family.Hypergeometric{K: a[0], N: a[1], Draws: a[2]} }},
		"normal":      {log: "-0.5*((x-mu)/sigma)^2 - log(sigma) - " + logRoot2Pi, centre: "mu"},
		"lognormal":   {log: "-0.5*((log(x)-mu)/sigma)^2 - log(sigma) - log(x) - " + logRoot2Pi, centre: "exp(mu + sigma^2/2)"},
		"exponential": {log: "log(rate) - rate*x", centre: "1/rate"},
		"gamma":       {log: "shape*log(rate/shape) + shape + (shape-1)*log(x) - rate*x - excess(shape)", centre: "shape/rate"},
		"beta":        {log: "(a-1)*log(x) + (b-1)*log1p(-x) + lgamma(a+b) - lgamma(positive(a)) - lgamma(positive(b))", centre: "a/(a+b)"},
		"inverse-gaussian": {centre: "mu",
			log: "0.5*log(lambda) - 1.5*log(x) - 0.5*lambda*((x-mu)/positive(mu))^2/x - " + logRoot2Pi},
		"weibull": {centre: "scale*exp(lgamma(1 + 1/shape))",
			log: "log(shape) - log(x) + shape*(log(x) - log(scale)) - exp(shape*(log(x) - log(scale)))"},

		"uniform": {log: "log(step(x-lo)*step(hi-x)) - log(hi-lo)", centre: "(lo+hi)/2", least: "lo", most: "hi",
			arguments: []family.Parameter{number("lo"), number("hi")},
			member:    func(a []float64) family.Distribution { return family.Uniform{Low: a[0], High: a[1]} }},
		"cauchy": {log: "-log(1 + ((x-loc)/scale)^2) - log(scale) - 1.1447298858494001741", centre: "loc",
			arguments: []family.Parameter{number("loc"), positive("scale")},
			member:    func(a []float64) family.Distribution { return family.StudentT{DF: 1, Centre: a[0], Scale: a[1]} }},
		"student": {centre: "loc",
			log:       "excess((df+1)/2) - excess(df/2) + (df+1)/2*log1p(1/df) - 0.5 - (df+1)/2*log1p(((x-loc)/scale)^2/df) - log(scale) - " + logRoot2Pi,
			arguments: []family.Parameter{positive("df"), number("loc"), positive("scale")},
			member:    func(a []float64) family.Distribution { return family.StudentT{DF: a[0], Centre: a[1], Scale: a[2]} }},
	}
}

// newGraph has the functions that the laws need, and three more for models.
func newGraph() *formula.Graph {
	when := func(holds bool, then, otherwise float64) float64 {
		if holds {
			return then
		}
		return otherwise
	}
	g := new(formula.Graph)
	g.Define("logistic", special.Logistic, "y*(1-y)", true)
	g.Vectorise(func(dst, x []float64) {
		simd.Scale(dst, x, -1)
		simd.Exp(dst, dst)
		for i, odds := range dst {
			dst[i] = 1 / (1 + odds)
		}
	})
	g.Define("step", func(x float64) float64 { return when(x >= 0, 1, when(x < 0, 0, x)) }, "0", true)
	g.Define("floor", math.Floor, "0", true)
	g.Define("none", func(x float64) float64 { return when(x == 0, 1, 0) }, "0", false)
	g.Define("positive", func(x float64) float64 { return when(x > 0, x, math.NaN()) }, "1", false)
	g.Define("count", func(x float64) float64 { return when(x >= 0 && x == math.Floor(x), x, math.NaN()) }, "1", false)
	g.Define("excess", func(x float64) float64 { return special.LogGammaExcess(when(x > 0, x, math.NaN())) }, "digamma(x) - log(x)", false)
	return g
}

// lawOf returns the law of a family that is given so many arguments.
func lawOf(name string, given int) (*law, error) {
	all := laws()
	l, ok := all[name]
	switch l.name = name; {
	case !ok && slices.Contains(family.Names(), name):
		return nil, fmt.Errorf("an observation of %s is several numbers, and a statement describes one; use a statement for each, given those before it", name)
	case !ok:
		return nil, fmt.Errorf("there is no family %.80q; %s", name, phrase.Suggest(name, slices.Sorted(maps.Keys(all))))
	case l.arguments != nil:
		l.support = family.Support{Low: math.Inf(-1), High: math.Inf(1), Open: l.least == "", Size: 1}
	default:
		if err := l.fromCatalogue(given); err != nil {
			return nil, err
		}
	}
	if given != len(l.arguments) {
		var names []string
		for _, a := range l.arguments {
			names = append(names, a.Name)
		}
		return nil, fmt.Errorf("%s(%s) takes %s, not %d", name, strings.Join(names, ", "), phrase.Count(len(names), "argument"), given)
	}
	return &l, nil
}

// fromCatalogue completes a law. What the catalogue needs to know are the last arguments, but for the number of classes.
func (l *law) fromCatalogue(given int) error {
	const largest = 1e15
	needs, _, err := family.Takes(l.name)
	if err != nil {
		return err
	}
	known, last := family.Known{}, []family.Parameter{}
	for _, need := range needs {
		if known[need] = float64(given + 1); need != "k" {
			known[need], last = largest, append(last, family.Parameter{Name: need, High: largest, Whole: true})
		}
	}
	f, err := family.Lookup(l.name, known)
	if err != nil {
		return err
	}
	if l.arguments, l.support = slices.Concat(f.Parameters, last), f.Support; l.member == nil {
		l.member = f.At
	}
	if l.name == "categorical" {
		rest := "1"
		for i, p := range l.arguments {
			l.log, l.centre, rest = l.log+successes(fmt.Sprintf("none(x-%d)", i+1), p.Name)+" + ", l.centre+fmt.Sprintf("%d*%s + ", i+1, p.Name), rest+"-"+p.Name
		}
		l.log, l.centre = l.log+successes(fmt.Sprintf("none(x-%d)", given+1), rest), l.centre+fmt.Sprintf("%d*(%s)", given+1, rest)
	}
	return nil
}

// within narrows the support by those arguments that are not NaN.
func (l *law) within(arguments []float64) family.Support {
	support := l.support
	for i, a := range l.arguments {
		if value := arguments[i]; a.Name == l.least && value > support.Low {
			support.Low = value
		} else if a.Name == l.most && value < support.High {
			support.High = value
		}
	}
	return support
}

func rangeOf(a family.Parameter) family.Support {
	return family.Support{Low: a.Low, High: a.High, Whole: a.Whole, Open: !a.Whole && !(a.Low == 0 && a.High == 1)}
}

// outOfRange returns the first argument that is NaN or beyond its bounds, or −1. One that is on a bound may have been rounded to it.
func (l *law) outOfRange(arguments []float64) int {
	for i, a := range l.arguments {
		if v := arguments[i]; !(a.Low <= v && v <= a.High) || a.Whole && v != math.Floor(v) {
			return i
		}
	}
	if l.least != "" && !(arguments[0] < arguments[1]) || l.name == "categorical" && floats.Sum(arguments) > 1 ||
		l.name == "hypergeometric" && max(arguments[0], arguments[2]) > arguments[1] {
		return len(arguments) - 1
	}
	return -1
}

// at returns a member of the family, or nil if there is none with these arguments.
func (l *law) at(arguments []float64) family.Distribution {
	for i, a := range l.arguments {
		if !rangeOf(a).Holds(arguments[i]) {
			return nil
		}
	}
	if l.outOfRange(arguments) >= 0 {
		return nil
	}
	return l.member(arguments)
}

func (l *law) spell(arguments []float64) string {
	return l.name + "(" + strings.ReplaceAll(strings.Trim(fmt.Sprintf("%.6g", arguments), "[]"), " ", ", ") + ")"
}
