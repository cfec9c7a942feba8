package prior_test

import (
	"errors"
	"math"
	"strings"
	"testing"

	"gonum.org/v1/gonum/num/dual"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/prior"
)

type point = map[string]float64

// Log densities as "formula | support | parameters". A support of whole numbers is written with .. for its colon.
const (
	normal      = "-log(s) - log(2*pi)/2 - (x-m)^2/(2*s^2) | -inf:inf | m=-inf:inf s=0:inf"
	cauchy      = "log(s/pi) - log(s^2 + (x-m)^2) | -inf:inf | m=-inf:inf s=0:inf"
	gamma       = "a*log(b) - lgamma(a) + (a-1)*log(x) - b*x | 0:inf | a=0:inf b=0:inf"
	beta        = "lgamma(a+b) - lgamma(a) - lgamma(b) + (a-1)*log(x) + (b-1)*log(1-x) | 0:1 | a=0:inf b=0:inf"
	exponential = "log(r) - r*x | 0:inf | r=0:inf"
	poisson     = "x*log(r) - r - lgamma(x+1) | 0..inf | r=0:inf"
	coin        = "x*log(p) + (1-x)*log(1-p) | 0..1 | p=0:1"
	student     = "lgamma((v+1)/2) - lgamma(v/2) - log(v*pi)/2 - (v+1)/2*log(1 + x^2/v) | -inf:inf | "
)

func parse(text string) (prior.Formula, error) {
	parts := strings.Split(text, " | ")
	return prior.ParseFormula(parts[0], strings.Replace(parts[1], "..", ":", 1), strings.Contains(parts[1], ".."), strings.Fields(parts[2]), nil)
}

func model(t testing.TB, text string) prior.Formula {
	t.Helper()
	f, err := parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

// shifted is the normal with this mean: its prior is the mean's slope.
func shifted(mean, parameter string) string {
	return "-(x - " + mean + ")^2/2 - log(2*pi)/2 | -inf:inf | " + parameter
}

func derive(t testing.TB, j prior.Jeffreys) *prior.Prior {
	t.Helper()
	p, err := j.Derive(t.Context())
	if err != nil {
		t.Fatalf("%+v: %v", j, err)
	}
	return p
}

func near(got, want, tolerance float64) bool { return math.Abs(got/want-1) <= tolerance }

func TestInformationOfAwkwardDensities(t *testing.T) {
	psi := special.Trigamma
	betaRoot := func(a, b float64) float64 { return math.Sqrt(psi(a)*psi(b) - (psi(a)+psi(b))*psi(a+b)) }
	for name, c := range map[string]struct {
		model string
		at    point
		want  float64
	}{
		"narrow and far":           {normal, point{"m": 1e9, "s": 1e-9}, math.Sqrt2 * 1e18},
		"wide":                     {normal, point{"m": -3, "s": 1e50}, math.Sqrt2 * 1e-100},
		"heavy tails":              {cauchy, point{"m": -1e12, "s": 1e-3}, 0.5e6},
		"mass beyond 1e300":        {"log(a) - (a+1)*log(x) | 1:inf | a=0:inf", point{"a": 0.001}, 1000},
		"poles at both ends":       {beta, point{"a": 0.001, "b": 0.01}, betaRoot(0.001, 0.01)},
		"a narrow beta":            {beta, point{"a": 3e4, "b": 1e4}, betaRoot(3e4, 1e4)},
		"a pole under a power":     {"log(2*b) + log(x) + (b-1)*log(1 - x^2) | 0:1 | b=0:inf", point{"b": 0.02}, 50},
		"a kink":                   {"-log(2*s) - abs(x-m)/s | -inf:inf | m=-inf:inf s=0:inf", point{"m": 1e6, "s": 2}, 0.25},
		"a kink off the peak":      {"-log(2*(1+2)) - (abs(x-m-1) + abs(x-m+1) - 2)/4 | -inf:inf | m=-inf:inf", point{"m": 0.3}, math.Sqrt(1.0 / 6)},
		"an inner pole":            {"log(b/2) + (b-1)*log(abs(x-7)) | 6:8 | b=0:inf", point{"b": 0.1}, 10},
		"overflow in a tail":       {"log(exp(m-x)/(1 + exp(m-x))^2) | -inf:inf | m=-inf:inf", point{"m": 5}, math.Sqrt(1.0 / 3)},
		"Gumbel":                   {"-(x-m)/s - log(s) - exp(-(x-m)/s) | -inf:inf | m=-inf:inf s=0:inf", point{"m": 5e5, "s": 1e-3}, math.Pi / math.Sqrt(6) * 1e6},
		"a peak that is no hint":   {"-log(x*sqrt(2*pi)/100) - 5000*(log(x) - m)^2 | 0:inf | m=-inf:inf", point{"m": 100}, 100},
		"distant modes":            {"log(w*exp(-x^2/2) + (1-w)*exp(-(x-1000)^2/2)) - log(2*pi)/2 | -inf:inf | w=0:1", point{"w": 0.1}, 1 / 0.3},
		"negative support":         {"log(r) + r*x | -inf:0 | r=0:inf", point{"r": 4}, 0.25},
		"an offset support":        {"log(r) - r*(x - 1e9) | 1e9:inf | r=0:inf", point{"r": 2e9}, 0.5e-9},
		"huge counts":              {poisson, point{"r": 1e12}, 1e-6},
		"all in one rare count":    {poisson, point{"r": 1e-30}, 1e15},
		"a long geometric":         {"log(p) + x*log(1-p) | 0..inf | p=0:1", point{"p": 1e-9}, 1e9 / math.Sqrt(1-1e-9)},
		"sum and integral at once": {"log(p) + x*log(1-p) | 0..inf | p=0:1", point{"p": 2e-3}, 500 / math.Sqrt(1-2e-3)},
		"counts without a mean":    {"log(r) + lgamma(x) + lgamma(r+1) - lgamma(x+r+1) | 1..inf | r=0:inf", point{"r": 1}, math.Sqrt(math.Pi*math.Pi/6 - 1)},
		"counts on both sides":     {"log((1-p)/(1+p)) + abs(x)*log(p) | -inf..inf | p=0:1", point{"p": 0.999}, math.Sqrt(2*(1+0.999*0.999)/0.999) / (1 - 0.999*0.999)},
		"a long binomial":          {"lgamma(5001) - lgamma(x+1) - lgamma(5001-x) + x*log(p) + (5000-x)*log(1-p) | 0..5000 | p=0.1:0.3", point{"p": 0.2}, math.Sqrt(5000 / 0.16)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if got := derive(t, prior.Jeffreys{Model: model(t, c.model), At: c.at}).SqrtDet; !near(got, c.want, 1e-8) {
				t.Errorf("√det I is %v, not %v", got, c.want)
			}
		})
	}
}

func TestAFunctionInDualNumbers(t *testing.T) {
	constant := func(v float64) dual.Number { return dual.Number{Real: v} }
	everywhere, positive := prior.Range{Lower: math.Inf(-1), Upper: math.Inf(1)}, prior.Range{Upper: math.Inf(1)}
	laplace := prior.Function{Support: prior.Support{Range: everywhere}, Parameters: []prior.Parameter{{"m", everywhere}, {"s", positive}},
		LogDensity: func(x float64, theta []dual.Number) dual.Number {
			distance := dual.Mul(dual.Abs(dual.Sub(constant(x), theta[0])), dual.Inv(theta[1]))
			return dual.Scale(-1, dual.Add(distance, dual.Log(dual.Scale(2, theta[1]))))
		}}
	if p := derive(t, prior.Jeffreys{Model: laplace, At: point{"m": 1e6, "s": 3}}); !near(p.SqrtDet, 1.0/9, 1e-7) || p.Propriety != prior.Improper {
		t.Errorf("Laplace's has %v and is %v", p.SqrtDet, p.Propriety)
	}
	// Half of this mass is nearer to 1 than a float can be.
	pole := prior.Function{Support: prior.Support{Range: prior.Range{Upper: 1}}, Parameters: []prior.Parameter{{"b", prior.Range{Lower: 0.01, Upper: 1}}},
		LogDensity: func(x float64, b []dual.Number) dual.Number {
			return dual.Add(dual.Log(b[0]), dual.Scale(math.Log(1-x), dual.Sub(b[0], constant(1))))
		}}
	if p := derive(t, prior.Jeffreys{Model: pole, At: point{"b": 0.02}}); !near(p.SqrtDet, 50, 1e-7) || !near(p.Density, 50/math.Log(100), 1e-6) {
		t.Errorf("the pole's has %v and the density %v", p.SqrtDet, p.Density)
	}
}

func TestPropriety(t *testing.T) {
	const unknown = 0
	for text, c := range map[string]struct {
		want       prior.Propriety
		normaliser float64
	}{
		coin: {prior.Proper, math.Pi},
		"x*e - log(1+exp(e)) | 0..1 | e=-inf:inf":                    {prior.Proper, math.Pi},
		"x*log(1 - exp(-exp(e))) - (1-x)*exp(e) | 0..1 | e=-inf:inf": {prior.Proper, math.Pi},
		"x*1e9*e - log(1+exp(1e9*e)) | 0..1 | e=-inf:inf":            {prior.Proper, math.Pi},
		"log(r) - r*x | 0:inf | r=1:10":                              {prior.Proper, math.Ln10},
		shifted("m/sqrt(1+m^2)", "m=-inf:inf"):                       {prior.Proper, 2},
		shifted("m^0.01", "m=0:1"):                                   {prior.Proper, 1},
		shifted("m^3", "m=-1:2"):                                     {prior.Proper, 9},
		shifted("m", "m=-1e9:1e9"):                                   {prior.Proper, 2e9},
		shifted("1/log(m)", "m=3:inf"):                               {prior.Proper, unknown},
		"log((1 + k*cos(x-m))/(2*pi)) | -pi:pi | k=0:1 m=-pi:pi":     {prior.Proper, unknown},
		exponential:                  {prior.Improper, unknown},
		poisson:                      {prior.Improper, unknown},
		cauchy:                       {prior.Improper, unknown},
		student + "v=0:inf":          {prior.Improper, unknown},
		shifted("log(m-1)", "m=1:2"): {prior.Improper, unknown},
		"x*e - exp(e) - lgamma(x+1) | 0..inf | e=-inf:inf":                                              {prior.Improper, unknown},
		"x*log(p) - log(x) - log(-log(1-p)) | 1..inf | p=0:1":                                           {prior.Improper, unknown},
		"(x-1)*(x-2)/2*log(a) + x*(2-x)*log((1-a)*b) + x*(x-1)/2*log((1-a)*(1-b)) | 0..2 | a=0:1 b=0:1": {prior.Proper, unknown},
		shifted("log(log(m))", "m=3:inf"):                                                               {prior.Undecided, unknown},
		"x*log(p) + (1-x)*log(1-p) | 0..1 | p=0:1.5":                                                    {prior.Undecided, unknown},
	} {
		p := derive(t, prior.Jeffreys{Model: model(t, text)})
		if p.Propriety != c.want || c.normaliser != unknown && !near(p.SqrtDet/p.Density, c.normaliser, 1e-6) {
			t.Errorf("%s is %v, with the normaliser %v: %v", text, p.Propriety, p.SqrtDet/p.Density, p.Result().Warnings)
		}
	}
}

func TestWhetherThePosteriorIsProper(t *testing.T) {
	for _, c := range []struct {
		model string
		data  []float64
		want  prior.Propriety
	}{
		{normal, []float64{1e6, 1e6 + 0.01, 1e6 + 0.03}, prior.Proper},
		{normal, []float64{3, 3}, prior.Improper},
		{cauchy, []float64{1, 1, 1, 5}, prior.Improper},
		{gamma, []float64{1, 2, 3}, prior.Proper},
		{poisson, []float64{0}, prior.Proper},
		{exponential, []float64{1e-80}, prior.Proper},
		{exponential, []float64{0}, prior.Improper},
		{"log(p) + x*log(1-p) | 0..inf | p=0:1", []float64{0}, prior.Proper},
		// The likelihood levels off, far below its peak, where the prior diverges.
		{"log(exp(-x^2/2) + exp(-(x-m)^2/2)) - log(8*pi)/2 | -inf:inf | m=-inf:inf", []float64{12}, prior.Improper},
	} {
		t.Run(c.model, func(t *testing.T) {
			t.Parallel()
			if p := derive(t, prior.Jeffreys{Model: model(t, c.model), Data: c.data}); p.Posterior != c.want {
				t.Errorf("given %v it is %v: %v", c.data, p.Posterior, p.Result().Warnings)
			}
		})
	}
}

func refuses(t *testing.T, j prior.Jeffreys, err error, want string) {
	t.Helper()
	if err == nil {
		_, err = j.Derive(t.Context())
	}
	if _, ok := errors.AsType[*occam.SettingError](err); !ok || !strings.Contains(err.Error(), want) {
		t.Errorf("%+v: the error is %v, without %q", j, err, want)
	}
}

func TestWhatHasNoJeffreysPriorIsRefused(t *testing.T) {
	for text, want := range map[string]string{
		"-2*r*x | 0:inf | r=0:inf":                                "integrates to 0.5",
		"-r*x | 0:inf | r=0:inf":                                  "would not if r moved",
		"log(r) - r*x | 0..inf | r=0:inf":                         "sums to 1.581977",
		"log(r) + r*x | 0:inf | r=0:inf":                          "--logpdf",
		"-log(t) | 0:t | t=0:inf":                                 "--support depends on t",
		"-log(t) | 0:1 | t=0:inf":                                 "depends on a parameter",
		"-log(t) | 0:inf | t=0:inf":                               "depends on a parameter",
		"log(15/16) + 2*log(1 - (x-m)^2) | -inf:inf | m=-inf:inf": "depends on a parameter",
		"log(2*(t-x)/t^2) | 0:inf | t=0:inf":                      "depends on a parameter",
		"log(abs(x-m)/2) - abs(x-m) | -inf:inf | m=-inf:inf":      "on m is infinite",
		"log(a*b) - a*b*x | 0:inf | a=0:inf b=0:inf":              "singular in b",
		shifted("m^3", "m=-inf:inf"):                              "does not move",
		exponential + " s=0:1":                                    "s does not appear",
		exponential + " r=0:1":                                    "twice",
		"log(r) - r*y | 0:inf | r=0:inf":                          `"y" is unknown`,
		"log(r) - r*x | 1:0 | r=0:inf":                            "--support is 1:0",
		"log(r) - r*x | 0.5..9 | r=0:inf":                         "must be whole",
		"log(r) - r*x | 0:inf | r":                                "NAME=LOW:HIGH",
		"-x | 0:inf | x=0:inf":                                    "cannot be x",
	} {
		f, err := parse(text)
		refuses(t, prior.Jeffreys{Model: f}, err, want)
	}
}

func FuzzFormula(f *testing.F) {
	for _, seed := range []string{exponential, coin, poisson, "-log(t) | 0:t | t=0:inf", "0/0*a | -inf..inf | a=-1e308:1e308"} {
		f.Add(seed, "")
	}
	f.Add(coin, "p = sin(a)^2")
	f.Fuzz(func(t *testing.T, text, as string) {
		if strings.Count(text, " | ") != 2 || len(text)+len(as) > 120 {
			return
		}
		model, err := parse(text)
		if err != nil {
			return
		}
		if p, err := (prior.Jeffreys{Model: model, As: strings.FieldsFunc(as, func(r rune) bool { return r == ';' })}).Derive(t.Context()); err == nil {
			if r := p.Result(); !(p.SqrtDet > 0) || strings.Contains(r.Answer, "is NaN") {
				t.Errorf("%v: %s", p.SqrtDet, r.Answer)
			}
		}
	})
}

func BenchmarkDerive(b *testing.B) {
	for b.Loop() {
		derive(b, prior.Jeffreys{Model: model(b, cauchy)})
	}
}
