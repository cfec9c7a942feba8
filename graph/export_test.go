package graph_test

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/occam/occam/graph"
	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func fitFile(t *testing.T, l graph.Learner, path string) *graph.Fit {
	t.Helper()
	src := must(tablefile.Open(t.Context(), path))(t)
	defer src.Close()
	return must(l.Fit(t.Context(), src))(t)
}

func arrowsOf(t *testing.T, text string) []graph.Arrow { return must(graph.ParseArrows(text))(t) }

// sameAsBnlearn compares a network with the probabilities that bench/studies/graph-bif.R recorded.
func sameAsBnlearn(t *testing.T, text, fixture string, tolerance float64) {
	network := must(graph.ReadBIF(strings.NewReader(text)))(t)
	lines := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/"+fixture+".tsv"))(t))), "\n")
	for _, line := range lines[1:] {
		cells := strings.Split(line, "\t")
		answer := must(network.Query(t.Context(), must(network.ParseGiven(cells[2]))(t), cells[0]))(t)
		near(t, line, answer.Beliefs[0].Probability(cells[1]), must(strconv.ParseFloat(cells[3], 64))(t), tolerance)
	}
}

func TestBnlearnReadsOurBIF(t *testing.T) {
	for fixture, fit := range map[string]*graph.Fit{
		"occam-learning": fitFile(t, graph.Learner{Structure: arrowsOf(t, "A->B, A->D, C->D, B->E, F->E")}, "../examples/data/learning-test.csv"),
		"occam-awkward":  fitFile(t, graph.Learner{Structure: arrowsOf(t, "home town->price (€)->a|b, größe->a|b"), Count: "n"}, "testdata/awkward.csv"),
	} {
		var text strings.Builder
		if err := fit.WriteBIF(&text); err != nil {
			t.Fatal(err)
		}
		withoutDigits := strings.NewReplacer("0", "", "1", "", "2", "", "3", "", "4", "", "5", "", "6", "", "7", "", "8", "", "9", "").Replace
		if recorded := must(os.ReadFile("testdata/" + fixture + ".bif"))(t); withoutDigits(text.String()) != withoutDigits(string(recorded)) {
			t.Errorf("%s is not laid out like the file that bnlearn read:\n%s", fixture, &text)
		}
		// bnlearn ignores the properties that restore names, as we do with those that we do not know.
		sameAsBnlearn(t, strings.ReplaceAll(text.String(), "property ", "property other "), fixture, 1e-14)

		restored := must(graph.ReadBIF(strings.NewReader(text.String())))(t)
		got, want := must(restored.Query(t.Context(), nil))(t), must(fit.Query(t.Context(), nil))(t)
		for i, belief := range want.Beliefs {
			for level, name := range belief.Levels {
				near(t, belief.Variable+" = "+name, got.Beliefs[i].Probability(name), belief.Probabilities[level], 1e-14)
			}
			if got.Beliefs[i].Variable != belief.Variable {
				t.Errorf("%q comes back as %q", belief.Variable, got.Beliefs[i].Variable)
			}
		}
	}
}

func TestWeReadBnlearnsBIF(t *testing.T) {
	sameAsBnlearn(t, string(must(os.ReadFile("testdata/bnlearn-coronary.bif"))(t)), "bnlearn-coronary", 1e-6) // it writes 7 digits
}

func TestDOTKeepsTextAsText(t *testing.T) {
	labels := []string{"a", "b", "a", "b"}
	fit := learn(t, graph.Learner{Structure: []graph.Arrow{{`x"]; y [image="z`, "\\N &lt;\n\\"}}},
		table.LevelColumn(`x"]; y [image="z`, labels), table.LevelColumn("\\N &lt;\n\\", labels))
	var text strings.Builder
	fit.WriteDOT(&text)
	for _, want := range []string{`n0 [label="x\"]; y [image=\"z"];`, `n1 [label="\\N &amp;lt;\\n\\"];`, "n0 -> n1 [dir=none"} {
		if !strings.Contains(text.String(), want) {
			t.Errorf("%s\nlacks %s", &text, want)
		}
	}
}
