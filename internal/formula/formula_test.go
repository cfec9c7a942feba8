package formula

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/diff/fd"
)

// bracketed writes a tree with all its grouping shown.
func bracketed(node *Node) string {
	var args []string
	for _, arg := range node.Args {
		args = append(args, bracketed(arg))
	}
	switch node.Op {
	case Number, Name:
		return node.Text
	case Group:
		return args[0]
	case Negate:
		return "(-" + args[0] + ")"
	case Call:
		return node.Name + "(" + strings.Join(args, ", ") + ")"
	}
	return fmt.Sprintf("(%s %c %s)", args[0], node.Op, args[1])
}

func TestOperatorsBindAsInR(t *testing.T) {
	for text, want := range map[string]string{
		"a*x^2":               "(a * (x ^ 2))",
		"-x^2":                "(-(x ^ 2))",
		"2^-x^2":              "(2 ^ (-(x ^ 2)))",
		"a^b^c":               "(a ^ (b ^ c))",
		"a-b-c/d/e":           "((a - b) - ((c / d) / e))",
		"1e-3-x":              "(1e-3 - x)",
		"rate-1":              "(rate - 1)",
		"y ~ a + log(b):c":    "(y ~ (a + (log(b) : c)))",
		"poly(`a b`, 2) * ж2": "(poly(`a b`, 2) * ж2)",
	} {
		if node, err := Parse(text); err != nil || bracketed(node) != want {
			t.Errorf("%s is read as %v, %v", text, node, err)
		}
	}
}

// read takes x as input 0 and a as input 1.
func read(text string) (*Graph, Expr, error) {
	g := new(Graph)
	e, err := g.Read(text, func(name string) (Expr, error) {
		if i := slices.Index([]string{"x", "a"}, name); i >= 0 {
			return g.Input(i), nil
		}
		return 0, fmt.Errorf("unknown %s", name)
	})
	return g, e, err
}

func at(g *Graph, e Expr, inputs ...float64) float64 {
	p := g.Point(0, e)
	p.Set(inputs)
	return p.Value(e).High
}

func TestErrorsSayWhatAndWhere(t *testing.T) {
	for text, want := range map[string]string{
		"":                       "ends where a name or a number",
		"(x":                     "closing parenthesis",
		"x a":                    "at character 3",
		"`x":                     "second backtick",
		"lgama(x)":               `did you mean "lgamma"`,
		"digamma(x)":             "no function",
		"log(x, 2)":              "one argument",
		"x:a":                    "no meaning",
		"`pi`":                   "unknown pi",
		strings.Repeat("(", 200): "nested deeper",
	} {
		if _, _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q gives %v, without %q", text, err, want)
		}
	}
}

// Every function and operator: both evaluators agree, and so do derivatives and finite differences.
func TestValuesAndDerivatives(t *testing.T) {
	texts := []string{"x^a", "a^x", "x^x", "(-x)^3", "x^2/a - a/x", "-x*pi + (a - x)", "abs(a - x)", "lgamma(-x)", "lgamma(900*x)", "tanh(-x)"}
	for _, f := range functions() {
		if !f.internal {
			texts = append(texts, f.name+"(a*x)")
		}
	}
	xs := make([]float64, rowsAtOnce+44)
	for i := range xs {
		xs[i] = 0.0537 + float64(i)/101
	}
	for _, text := range texts {
		g, e, err := read(text)
		if err != nil {
			t.Fatal(err)
		}
		outputs := []Expr{e, g.Derivative(e, 0), g.Derivative(e, 1)}
		rows := [][]float64{slices.Clone(xs), slices.Clone(xs), slices.Clone(xs)}
		g.Rows(outputs...)(rows, [][]float64{xs, slices.Repeat([]float64{1.7}, len(xs))})
		for row := 0; row < len(xs); row += 23 {
			point := []float64{xs[row], 1.7}
			slopes := fd.Gradient(nil, func(v []float64) float64 { return at(g, e, v...) }, point, &fd.Settings{Formula: fd.Central, Step: 1e-6})
			for i, output := range outputs {
				got := rows[i][row]
				if wide := at(g, output, point...); !(math.Abs(got-wide) <= 1e-13*(1+math.Abs(got))) {
					t.Errorf("%s, output %d at %v: %v in rows, %v at a point", text, i, point, got, wide)
				}
				if i > 0 && !(math.Abs(got-slopes[i-1]) <= 1e-6*(1+math.Abs(got))) {
					t.Errorf("%s, slope %d at %v: %v, but differences give %v", text, i, point, got, slopes[i-1])
				}
			}
		}
	}
}

func TestThePowerOfZeroHasASlope(t *testing.T) {
	if g, e, _ := read("x^a"); at(g, g.Derivative(e, 1), 0, 2.5) != 0 {
		t.Error("d(0^a)/da is not 0")
	}
}

func TestWideArithmeticKeepsWhatCancels(t *testing.T) {
	for _, c := range []struct {
		text string
		x    Wide
		want float64
	}{
		{"1 - x^2.5", Wide{1, -1e-200}, 2.5e-200},
		{"log(x)", Wide{1, -1e-200}, -1e-200},
		{"1 - sqrt(x)", Wide{1, -1e-100}, 0.5e-100},
		{"1 - 1/(1 + exp(-x))", Wide{High: 100}, math.Exp(-100)},
		{"1 - tanh(x)", Wide{High: 50}, 2 * math.Exp(-100)},
		{"1 - cos(x)", Wide{High: 1e-20}, 0.5e-40},
		{"x*log(x) - x - lgamma(x + 1)", Wide{High: 1e9}, -math.Log(2e9*math.Pi)/2 - 1/12e9},
		{"1e6*(log(3*x) - log(x) - log(3)) + 1", Wide{High: 1.41}, 1},
	} {
		g, e, _ := read(c.text)
		p := g.Point(0, e)
		p.Set(nil)
		if p.Vary(c.x); !(math.Abs(p.Value(e).High/c.want-1) < 1e-13) {
			t.Errorf("%s at %v is %v, not %v", c.text, c.x, p.Value(e), c.want)
		}
	}
}

func TestValue(t *testing.T) {
	for text, want := range map[string]float64{"1/6": 1.0 / 6, " -inf": math.Inf(-1), "+Inf": math.Inf(1), "2*pi": 2 * math.Pi, "1e-9": 1e-9, "10^15": 1e15, "2^10": 1024} {
		if got, err := Value(text); err != nil || got != want {
			t.Errorf("%q is %v, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "x", "0/0", "nan"} {
		if got, err := Value(text); err == nil {
			t.Errorf("%q is %v", text, got)
		}
	}
}

// What parses reads back alike with its grouping shown, and evaluates and differentiates without a panic.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"y ~ a + log(b):c", "x*log(a) - a - lgamma(x+1)", "-x^-2^a/(1e-3)", "`a b`", "poly(x, 2)", "((", "1e+", "\xff", "abs(x)^pi"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		node, err := Parse(text)
		if err != nil || len(text) > 90 {
			return
		}
		if shown := bracketed(node); !strings.Contains(shown, "~") {
			if again, err := Parse(shown); err != nil || bracketed(again) != shown {
				t.Fatalf("%q is read as %q, and that as %v, %v", text, shown, again, err)
			}
		}
		if g, e, err := read(text); err == nil {
			slope := g.Derivative(e, 0)
			at(g, slope, 0.5, 2)
			g.Rows(slope)([][]float64{{0}}, [][]float64{{0.5}, {2}})
		}
	})
}

func BenchmarkRowsWithGradient(b *testing.B) {
	g, e, _ := read("a*log(x) - x^2/a - exp(-a*x)")
	rows, xs := g.Rows(e, g.Derivative(e, 1)), slices.Repeat([]float64{1.5}, 4096)
	dst := [][]float64{slices.Clone(xs), slices.Clone(xs)}
	for b.Loop() {
		rows(dst, [][]float64{xs, xs})
	}
}

func TestKeywordsAreReadOnlyWhenAskedFor(t *testing.T) {
	const text = "f() + g(a = 1e-3,  b=-2)"
	node, err := ParseKeywords(text)
	if err != nil {
		t.Fatal(err)
	}
	if b := node.Args[1].Args[1]; len(node.Args[0].Args) != 0 || b.Op != '=' || b.Args[0].Name != "b" || text[b.At:] != "b=-2)" {
		t.Errorf("read %+v", b)
	}
	for _, text := range []string{"f()", "g(a=1)"} {
		if _, err := Parse(text); err == nil {
			t.Errorf("Parse took %s", text)
		}
	}
}
