package prior_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/num/dual"

	"github.com/occam/occam/family"
	"github.com/occam/occam/prior"
)

func Example() {
	p, err := prior.Jeffreys{
		Model: prior.Named{Name: "bernoulli"},
		As:    []string{"p = 1/(1+exp(-eta))"},
		At:    map[string]float64{"eta": 1.5},
	}.Derive(context.Background())
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%v, with the density %.4f\n", p.Propriety, p.Density)
	// Output: proper, with the density 0.1229
}

func ExampleFunction() {
	positive := prior.Range{Lower: 0, Upper: math.Inf(1)}
	waiting := prior.Function{
		LogDensity: func(x float64, theta []dual.Number) dual.Number {
			return dual.Sub(dual.Log(theta[0]), dual.Scale(x, theta[0]))
		},
		Support:    prior.Support{Range: positive},
		Parameters: []prior.Parameter{{Name: "rate", Range: positive}},
	}
	p, err := prior.Jeffreys{Model: waiting, At: map[string]float64{"rate": 4}, Data: []float64{0.3}}.Derive(context.Background())
	if err != nil {
		fmt.Println(err)
		return
	}
	fmt.Printf("%.4f: the prior is %v, and the posterior %v\n", p.SqrtDet, p.Propriety, p.Posterior)
	// Output: 0.2500: the prior is improper, and the posterior proper
}

// A twin is a named family and its log density. For a family of vectors, x is
// the one free coordinate, or numbers the possible vectors.
type twin struct {
	name  string
	known point
	model string
}

func twins() []twin {
	// is gives 1 at x = k and 0 at the other whole numbers.
	is := func(k int) string { return fmt.Sprintf("exp(-100*(x-%d)^2)", k) }
	const choose = "lgamma(8) - lgamma(x+1) - lgamma(8-x)"
	const runs = "lgamma(x+r) - lgamma(r) - lgamma(x+1) + r*log(p) + x*log(1-p) | 0..inf | "
	return []twin{
		{"bernoulli", nil, coin},
		{"binomial", point{"n": 7}, choose + " + x*log(p) + (7-x)*log(1-p) | 0..7 | p=0:1"},
		{"categorical", point{"k": 3}, is(1) + "*log(p1) + " + is(2) + "*log(p2) + " + is(3) + "*log(1-p1-p2) | 1..3 | p1=0:1 p2=0:1"},
		{"multinomial", point{"k": 3, "n": 2}, "2*" + is(1) + "*log(p1) + 2*" + is(2) + "*log(p2) + 2*" + is(3) + "*log(1-p1-p2) + " +
			is(4) + "*log(2*p1*p2) + " + is(5) + "*log(2*p1*(1-p1-p2)) + " + is(6) + "*log(2*p2*(1-p1-p2)) | 1..6 | p1=0:1 p2=0:1"},
		{"poisson", nil, "x*log(rate) - rate - lgamma(x+1) | 0..inf | rate=0:inf"},
		{"geometric", nil, "log(p) + x*log(1-p) | 0..inf | p=0:1"},
		{"negative-binomial", nil, runs + "r=0:inf p=0:1"},
		{"negative-binomial", point{"r": 2.5}, runs + "p=0:1"},
		{"negative-binomial", point{"p": 0.3}, runs + "r=0:inf"},
		{"normal", nil, "-log(sigma*sqrt(2*pi)) - (x-mu)^2/(2*sigma^2) | -inf:inf | mu=-inf:inf sigma=0:inf"},
		{"normal", point{"sigma": 2}, "-log(sigma*sqrt(2*pi)) - (x-mu)^2/(2*sigma^2) | -inf:inf | mu=-inf:inf"},
		{"lognormal", nil, "-log(x*sigma*sqrt(2*pi)) - (log(x)-mu)^2/(2*sigma^2) | 0:inf | mu=-inf:inf sigma=0:inf"},
		{"exponential", nil, "log(rate) - rate*x | 0:inf | rate=0:inf"},
		{"gamma", nil, "shape*log(rate) - lgamma(shape) + (shape-1)*log(x) - rate*x | 0:inf | shape=0:inf rate=0:inf"},
		{"gamma", point{"rate": 3}, "shape*log(rate) - lgamma(shape) + (shape-1)*log(x) - rate*x | 0:inf | shape=0:inf"},
		{"beta", nil, beta},
		{"inverse-gaussian", nil, "log(lambda/(2*pi*x^3))/2 - lambda*(x-mu)^2/(2*mu^2*x) | 0:inf | mu=0:inf lambda=0:inf"},
		{"weibull", nil, "log(shape/scale) + (shape-1)*log(x/scale) - (x/scale)^shape | 0:inf | shape=0:inf scale=0:inf"},
		{"multivariate-normal", point{"d": 1}, "-log(2*pi*cov1_1)/2 - (x-mu1)^2/(2*cov1_1) | -inf:inf | mu1=-inf:inf cov1_1=0:inf"},
		{"dirichlet", point{"k": 2}, "lgamma(a1+a2) - lgamma(a1) - lgamma(a2) + (a1-1)*log(x) + (a2-1)*log(1-x) | 0:1 | a1=0:inf a2=0:inf"},
	}
}

func (w twin) formula(t *testing.T) prior.Formula {
	f := model(t, w.model)
	f.Known = w.known
	return f
}

func agree(t *testing.T, a, b *prior.Prior) {
	t.Helper()
	same := near(a.SqrtDet, b.SqrtDet, 1e-7)
	for i := range a.At {
		for j := range a.At {
			same = same && math.Abs(a.Fisher.At(i, j)-b.Fisher.At(i, j)) < 1e-8*math.Sqrt(a.Fisher.At(i, i)*a.Fisher.At(j, j))
		}
	}
	// A formula's parameters have a box for their space, so it cannot say what becomes of a simplex.
	if b.Propriety == prior.Undecided && slices.Contains([]string{"p1", "new0"}, a.Parameters[0]) && a.Propriety == prior.Proper && len(a.At) > 1 {
		b.Propriety = a.Propriety
	}
	if !same || a.Propriety != b.Propriety || len(a.At) == 1 && a.Propriety == prior.Proper && !near(a.Density, b.Density, 1e-6) {
		t.Errorf("at %v the closed form has %v, %v, %v and %v, but the formula %v, %v, %v and %v", a.At,
			a.SqrtDet, a.Fisher, a.Propriety, a.Density, b.SqrtDet, b.Fisher, b.Propriety, b.Density)
	}
}

func TestEveryFamilyHasATwin(t *testing.T) {
	for _, name := range family.Names() {
		if name != "hypergeometric" && !slices.ContainsFunc(twins(), func(w twin) bool { return w.name == name }) {
			t.Errorf("%s has no formula to be tested against", name)
		}
	}
}

func TestClosedAndAutomaticPriorsAgree(t *testing.T) {
	for _, w := range twins() {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			r, f := rand.New(rand.NewPCG(1, 2)), w.formula(t)
			for range 3 {
				at := point{}
				for _, p := range f.Parameters {
					if at[p.Name] = math.Exp(4*r.Float64() - 2); p.Upper == 1 {
						at[p.Name] = 0.49 * r.Float64()
					}
				}
				agree(t, derive(t, prior.Jeffreys{Model: prior.Named{Name: w.name, Known: w.known}, At: at}), derive(t, prior.Jeffreys{Model: f, At: at}))
			}
		})
	}
}

// Changing the closed form's variables gives what differentiating the rewritten density does.
func TestDerivingAndChangingCommute(t *testing.T) {
	for _, w := range twins() {
		t.Run(w.name, func(t *testing.T) {
			t.Parallel()
			f, at := w.formula(t), point{}
			var as []string
			for i, p := range f.Parameters {
				name := fmt.Sprint("new", i)
				old := []string{"new0", "new1 - new0/2"}[i] // mixes the parameters
				switch {
				case p.Upper == 1:
					old = "1/(1 + exp(" + old + "))"
				case p.Lower == 0:
					old = "exp(" + old + ")"
				default:
					old = "3*(" + old + ")"
				}
				as, at[name] = append(as, p.Name+" = "+old), 0.4+float64(i)
				f.LogDensity = regexp.MustCompile(`\b`+p.Name+`\b`).ReplaceAllString(f.LogDensity, "("+old+")")
				f.Parameters[i] = prior.Parameter{Name: name, Lower: math.Inf(-1), Upper: math.Inf(1)}
			}
			changed, rewritten := derive(t, prior.Jeffreys{Model: prior.Named{Name: w.name, Known: w.known}, As: as, At: at}), derive(t, prior.Jeffreys{Model: f, At: at})
			agree(t, changed, rewritten)
			if warnings := changed.Result().Warnings; len(warnings) > 0 {
				t.Error(warnings)
			}
		})
	}
}

func TestNaturalParametersFarOut(t *testing.T) {
	r := derive(t, prior.Jeffreys{Model: prior.Named{Name: "bernoulli"}, As: []string{logistic}, At: point{"eta": 50}}).Result()
	if eta := r.Tables[1].Rows[0][1].(float64); !near(eta, 50, 1e-9) {
		t.Errorf("the log-odds are %v", eta)
	}
}

// Near the Poisson, the information on r at a fixed mean m is m²/2r⁴: a difference of far larger terms.
func TestInformationLostInAChangeIsLeftOut(t *testing.T) {
	p := derive(t, prior.Jeffreys{Model: prior.Named{Name: "negative-binomial"}, As: []string{"p = r/(r+m)"}, At: point{"r": 1e12, "m": 3}})
	if w := p.Result().Warnings; len(w) != 1 || !math.IsNaN(p.Fisher.At(0, 0)) || !near(p.Fisher.At(1, 1), 1.0/3, 1e-7) || !near(p.SqrtDet, math.Sqrt(1.5)*1e-24, 1e-7) {
		t.Errorf("%v, %v and %v", p.Fisher, p.SqrtDet, w)
	}
}

func TestPosteriorsIgnoreUnitsAndOrigin(t *testing.T) {
	for _, unit := range [][2]float64{{1e9, 1}, {0, 1e-9}, {0, 1e9}, {-1e6, 0.01}, {1e-9, 1e-12}} {
		for want, data := range map[prior.Propriety][]float64{prior.Proper: {1, 1.5, 3}, prior.Improper: {1.5, 1.5}} {
			for i := range data {
				data[i] = unit[0] + unit[1]*data[i]
			}
			if p := derive(t, prior.Jeffreys{Model: prior.Named{Name: "normal"}, Data: data}); p.Posterior != want {
				t.Errorf("given %v it is %v: %v", data, p.Posterior, p.Result().Warnings)
			}
		}
	}
}

func TestPosteriorsOfNamedFamilies(t *testing.T) {
	for _, name := range []string{"normal", "lognormal", "gamma", "beta", "inverse-gaussian", "weibull"} {
		for want, data := range map[prior.Propriety][]float64{prior.Proper: {0.2, 0.3, 0.7}, prior.Improper: {0.3, 0.3, 0.3}} {
			if p := derive(t, prior.Jeffreys{Model: prior.Named{Name: name}, Data: data}); p.Posterior != want {
				t.Errorf("%s given %v is %v: %v", name, data, p.Posterior, p.Result().Warnings)
			}
		}
	}
	for want, j := range map[string]prior.Jeffreys{
		"whole numbers": {Model: prior.Named{Name: "poisson"}, Data: []float64{1.5}},
		"is 3 of them":  {Model: prior.Named{Name: "multinomial", Known: point{"k": 3, "n": 2}}, Data: []float64{1, 1}},
		"do not add up": {Model: prior.Named{Name: "multinomial", Known: point{"k": 3, "n": 2}}, Data: []float64{1, 1, 1}},
	} {
		if _, err := j.Derive(t.Context()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, without %q", err, want)
		}
	}
}

func TestBadNamedSettingsAreRefused(t *testing.T) {
	for want, j := range map[string]prior.Jeffreys{
		"no model":              {},
		`did you mean "normal"`: {Model: prior.Named{Name: "norml"}},
		"hypergeometric has no Fisher information": {Model: prior.Named{Name: "hypergeometric", Known: point{"N": 50, "n": 10}}},
		"fixes every parameter":                    {Model: prior.Named{Name: "poisson", Known: point{"rate": 1}}},
		"sum to 1.2":                               {Model: prior.Named{Name: "categorical", Known: point{"k": 3}}, At: point{"p1": 0.6, "p2": 0.6}},
		"beyond the range of floating point":       {Model: prior.Named{Name: "exponential"}, At: point{"rate": 1e-200}},
		"at most 20":                               {Model: prior.Named{Name: "categorical", Known: point{"k": 30}}, As: []string{"p1 = a"}},
	} {
		refuses(t, j, nil, want)
	}
}
