package bif

import (
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"
)

const plain = `network unknown {
}
variable rain {
  type discrete [ 2 ] { no, yes };
}
variable grass {
  type discrete [ 3 ] { dry, damp, very wet };
}
probability ( rain ) {
  table 0.75, 0.25;
}
probability ( grass | rain ) {
  (no) 0.5, 0.25, 0.25;
  (yes) 0, 0.5, 0.5;
}
`

var dialects = []string{plain,
	"\ufeff" + strings.ReplaceAll(plain, "\n", "\r\n"),
	`// The older form: quotes, no commas, and one table in which the child runs slowest.
network "Lawn" { property "a; b" = c; }
variable "rain" { type discrete[2] { "no" "yes" }; property position = (1, 2); }
variable "grass" { type discrete[3] { "dry" "damp" "very wet" }; }
probability ( "grass" "rain" ) { table 0.5 0 0.25 0.5 /* wet */ 0.25 0.5; }
probability ( "rain" ) { table .75 2.5e-1; }`,
	strings.Replace(plain, "(no)", "default", 1),
}

func TestDialectsReadAlike(t *testing.T) {
	want := []Variable{{"rain", []string{"no", "yes"}, []int{}, []float64{0.75, 0.25}},
		{"grass", []string{"dry", "damp", "very wet"}, []int{0}, []float64{0.5, 0.25, 0.25, 0, 0.5, 0.5}}}
	for _, text := range dialects {
		if got, err := Parse(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s\ngives %v, %v", text, got, err)
		}
	}
	var written strings.Builder
	if Write(&written, want); written.String() != plain {
		t.Errorf("it is written as\n%s", &written)
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for _, c := range [][3]string{
		{"[ 3 ]", "[ 4 ]", `line 7: "grass" declares 4 levels, but lists 3`},
		{"damp", "dry", `the level "dry" twice`},
		{"0.75", "0.5", `line 10: probabilities of "rain" sum to 0.75`},
		{"0.75", "NaN", `expected a probability, but found "NaN"`},
		{"0.75", "-0.75", "expected a probability"},
		{"0.75,", "", "needs 2 probabilities here, but has 1"},
		{"(yes)", "(no)", "two rows"},
		{"(yes)", "(maybe)", `"rain" has no level "maybe"`},
		{"  (yes) 0, 0.5, 0.5;\n", "", "has 1 row of probabilities, but needs 2"},
		{"| rain", "| sun", `"sun" is not a declared variable`},
		{"| rain", "| grass", "cycle"},
		{"variable grass", "variable rain", "declared twice"},
		{"variable grass", "/* variable grass", "line 6: /* is never closed"},
		{"unknown {", "unknown { property full-name rain grass;", "two variables have the full name"},
		{"rain", "\xff", "UTF-8"},
	} {
		if _, err := Parse(strings.Replace(plain, c[0], c[1], 1)); err == nil || !strings.Contains(err.Error(), c[2]) {
			t.Errorf("with %q for %q the error is %v, want %q", c[1], c[0], err, c[2])
		}
	}
	for end := range len(plain) - 1 {
		if _, err := Parse(plain[:end]); err == nil {
			t.Errorf("its first %d bytes pass", end)
		}
	}
}

func survives(t *testing.T, variables []Variable) {
	var text strings.Builder
	Write(&text, variables)
	again, err := Parse(text.String())
	if err != nil || !slices.EqualFunc(again, variables, func(a, b Variable) bool {
		return a.Name == b.Name && slices.Equal(a.Levels, b.Levels) && slices.Equal(a.Parents, b.Parents) &&
			slices.EqualFunc(a.Table, b.Table, func(p, q float64) bool { return math.Abs(p-q) < 1e-14 })
	}) {
		t.Fatalf("%#v is written as\n%s\nand read as %#v, %v", variables, &text, again, err)
	}
}

// Whatever is accepted holds distributions, and survives being written.
func FuzzParse(f *testing.F) {
	for _, text := range dialects {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		variables, err := Parse(text)
		if err != nil {
			return
		}
		for _, v := range variables {
			rows := 1
			for _, parent := range v.Parents {
				rows *= len(variables[parent].Levels)
			}
			var sum float64
			for _, p := range v.Table {
				sum += p
			}
			if len(v.Table) != rows*len(v.Levels) || !(math.Abs(sum/float64(rows)-1) < 1e-6) {
				t.Fatalf("%+v", v)
			}
		}
		survives(t, variables)
	})
}

func FuzzTextStaysText(f *testing.F) {
	f.Add("a.b", "a_b", "x, y", "} probability ( a ) {")
	f.Add("table", "*/ //", " 50%25\n", `"`)
	f.Add("a b", "a-b", "two  words", "\x1b[2J\xff")
	f.Fuzz(func(t *testing.T, parent, child, one, other string) {
		if parent != child && one != other && !slices.Contains([]string{parent, child, one, other}, "") {
			survives(t, []Variable{{parent, []string{one, other}, nil, []float64{0.5, 0.5}}, {child, []string{other}, []int{0}, []float64{1, 1}}})
		}
	})
}
