package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

// An awkwardModel is a command line, less its file, and the columns of plainSheet that it is given.
type awkwardModel struct {
	line, columns string
	// error bounds how far a probability may move, for what is sampled or searched from random starts.
	error float64
	// hasUnits and hasOrigin say that the model is about the numbers as they are, or about their ratios.
	hasUnits, hasOrigin bool
}

var awkwardModels = []awkwardModel{
	{line: "regress --target y", columns: "y a b c group"},
	{line: "regress --target y --search mcmc", columns: "y a b c group", error: 0.04},
	{line: "regress --target y --effect a --prior hyper-g", columns: "y a b c group"},
	{line: "regress --formula y~a+b --formula y~poly(a,2)", columns: "y a b"},
	{line: "regress --target y --prior ridge", columns: "y a b c group"},
	{line: "regress --target y --prior ard", columns: "y a b c group"},
	{line: "regress --target won", columns: "won a b c group"},
	{line: "regress --target won --prior jeffreys", columns: "won a b c group"},
	{line: "regress --target visits --family poisson", columns: "visits a b c group"},
	{line: "dist --column size", columns: "size t", hasOrigin: true},
	{line: "dist --column visits", columns: "visits t"},
	{line: "test --value y", columns: "y t", hasOrigin: true},
	{line: "test --value y --paired d", columns: "y d", hasUnits: true, hasOrigin: true},
	{line: "test --by group", columns: "group y won kind"},
	{line: "test --by kind", columns: "kind y a won"},
	{line: "test --value y --by b", columns: "y b"},
	{line: "test --value y --by group --quantile 0.5", columns: "y group"},
	{line: "adjust --column p", columns: "p t"},
	{line: "classify --target kind", columns: "kind a b c group"},
	{line: "classify --target kind --model naive", columns: "kind a b c group", hasOrigin: true},
	{line: "classify --target kind --model naive --estimator ml", columns: "kind a b c group"},
	{line: "classify --target kind --model naive --estimator kde", columns: "kind a b c group"},
	{line: "classify --target kind --model linear", columns: "kind a b c group"},
	{line: "classify --target kind --model quadratic", columns: "kind a b c group"},
	{line: "classify --target kind --model logistic", columns: "kind a b c group"},
	{line: "classify --target kind --text note", columns: "kind note"},
	{line: "classify --target kind --sequence path", columns: "kind path"},
	{line: "cluster --k 1:4", columns: "a b c", error: 0.05},
	{line: "cluster --k 1:4 --method em", columns: "a b c", error: 0.05},
	{line: "cluster --k 1:4", columns: "kind group a", error: 0.05},
	{line: "reduce", columns: "a b c d"},
	{line: "reduce --model pca --standardize", columns: "a b c d"},
	{line: "reduce --model pca", columns: "a b c d", hasUnits: true},
	{line: "segment --target y --k 1:2", columns: "y a b", error: 0.05},
	{line: "segment --target y --k 1:2 --gate none --method em", columns: "y a b", error: 0.05},
	{line: "segment --target y --by group", columns: "y a b group"},
	{line: "segment --target won --by kind", columns: "won b kind"},
	{line: "gp --target y", columns: "y b", error: 0.05},
	{line: "gp --target y --kernel rbf --kernel matern32 --ard", columns: "y a b", error: 0.05},
	{line: "forecast --value y --time t", columns: "y t", hasOrigin: true},
	{line: "forecast --value visits --time t", columns: "visits t"},
	{line: "changes --value y --time t", columns: "y t"},
	{line: "changes --value visits --time t", columns: "visits t"},
	{line: "graph", columns: "y a b c"},
	{line: "graph", columns: "kind group won"},
	{line: "graph", columns: "y a b kind group"},
	{line: "evidence --model one:y~normal(m,s);m~normal(0,10);s~exponential(1) --method laplace", columns: "y t", hasUnits: true, hasOrigin: true},
}

// Every model gives every awkward table a right answer or a clear error,
// and what it saves shows and predicts as the fit did.
func TestAwkwardInput(t *testing.T) {
	for _, m := range awkwardModels {
		t.Run(m.line+" of "+m.columns, func(t *testing.T) {
			t.Parallel()
			plain := plainSheet().only(strings.Fields(m.columns)...)
			want, message := m.fit(t, plain)
			if message != "" || len(want) == 0 {
				t.Fatalf("the plain table has no answer: %s", message)
			}
			for _, a := range awkwardnesses {
				changed := a.change(plain, m)
				if reflect.DeepEqual(changed, plain) {
					continue
				}
				t.Run(a.name, func(t *testing.T) {
					switch got, message := m.fit(t, changed); {
					case a.owed == refusal && message == "":
						t.Error("there is an answer")
					case a.owed == sameAnswer && message != "":
						t.Error(message)
					case a.owed == sameAnswer:
						want.compare(t, got, max(m.error, 1e-3))
					}
				})
			}
		})
	}
}

func TestEveryCommandThatFitsMeetsAwkwardInput(t *testing.T) {
	for _, command := range new(app).root().Commands() {
		listed := slices.ContainsFunc(awkwardModels, func(m awkwardModel) bool { return strings.Fields(m.line)[0] == command.Name() })
		if strings.HasPrefix(command.Use, command.Name()+" FILE") && !listed {
			t.Errorf("awkwardModels lacks %s", command.Name())
		}
	}
}

type document struct {
	Summary map[string]any
	Tables  map[string][]map[string]any
}

var unclear = regexp.MustCompile(`NaN|[-+]Inf|%!|runtime error|<nil>`)

// call runs a command in this process, and returns its answer or else its error.
func call(t *testing.T, args ...string) (d document, message string) {
	t.Helper()
	var stdout, stderr bytes.Buffer
	status := Run(t.Context(), nil, append(args, "--format", "json"), nil, &stdout, &stderr)
	if unclear.Match(stderr.Bytes()) || unclear.Match(stdout.Bytes()) {
		t.Errorf("%s prints %s%.2000s", args[0], &stderr, &stdout)
	}
	if status != done {
		return d, stderr.String()
	}
	if err := json.Unmarshal(stdout.Bytes(), &d); err != nil {
		t.Fatal(err)
	}
	return d, ""
}

// fit returns what the fit and its predictions state, or its error.
func (m awkwardModel) fit(t *testing.T, s sheet) (beliefs, string) {
	words, data := strings.Fields(m.line), s.write(t)
	saved := filepath.Join(filepath.Dir(data), "saved.occam")
	command, _, _ := new(app).root().Find(words[:1])
	saves := command.Flag("save") != nil
	if saves {
		words = append(words, "--save", saved)
	}
	fit, message := call(t, append(words, data)...)
	if message != "" {
		t.Log(message)
		return nil, message
	}
	b := beliefs{}
	b.gather(t, fit)
	if !saves {
		return b, ""
	}
	shown, message := call(t, "show", saved)
	if difference := cmp.Diff(fit, shown, cmpopts.EquateApprox(1e-9, 1e-12)); difference != "" {
		t.Errorf("the saved fit shows otherwise: %s%.1500s", message, difference)
	}
	predict := []string{"predict", saved, data}
	switch words[0] {
	case "forecast", "changes":
		return b, ""
	case "graph":
		predict = append(predict, "--target", strings.Fields(m.columns)[1])
	}
	predicted, message := call(t, predict...)
	if message != "" && words[0] != "graph" && fit.Summary["k"] != 0.0 {
		t.Errorf("the saved fit cannot predict its own rows: %s", message)
	}
	b.gather(t, predicted)
	return b, ""
}

// beliefs are the numbers of an answer that have no units, by table and column.
// Each list is sorted, since the order of rows and the names of models may change.
type beliefs map[string][]float64

var probability = regexp.MustCompile(`^(probability|inclusion|accuracy|weight|share|p_.*)$`)

func (b beliefs) gather(t *testing.T, d document) {
	if k, ok := d.Summary["k"].(float64); ok {
		b["k"] = []float64{k}
	}
	for name, rows := range d.Tables {
		for _, row := range rows {
			number := func(column string) (float64, bool) { v, ok := row[column].(float64); return v, ok }
			lower, bounded := number("lower")
			if upper, ok := number("upper"); ok && bounded && lower > upper {
				t.Errorf("%s has an interval that is back to front: %v", name, row)
			}
			if sd, ok := number("sd"); ok && name == "rows" && bounded && sd > 0 {
				upper, _ := number("upper")
				b["rows.width"] = append(b["rows.width"], (upper-lower)/sd)
			}
			for column := range row {
				if p, ok := number(column); ok && probability.MatchString(column) {
					if b[name+"."+column] = append(b[name+"."+column], p); p < 0 || p > 1+1e-9 {
						t.Errorf("%s has %s = %v", name, column, p)
					}
				}
			}
		}
	}
	for _, values := range b {
		slices.Sort(values)
		slices.Reverse(values)
	}
}

// compare takes what one list lacks to be 0.
func (b beliefs) compare(t *testing.T, other beliefs, within float64) {
	if keys, others := slices.Sorted(maps.Keys(b)), slices.Sorted(maps.Keys(other)); !slices.Equal(keys, others) {
		t.Errorf("it states %v, not %v", others, keys)
	}
	for key, want := range b {
		got := append(other[key], make([]float64, len(want))...)
		for i := range want {
			if math.Abs(got[i]-want[i]) > within {
				t.Errorf("%s is %.200s, not %.200s", key, fmt.Sprintf("%.4g", other[key][min(i, len(other[key])):]), fmt.Sprintf("%.4g", want[i:]))
				break
			}
		}
	}
}
