package cli

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A reference is shell lines, with what the last must print: JSON whose values
// were computed independently, or an error with certain words in it.
type reference struct {
	Name, Source string
	Files        map[string]string
	Run, Error   []string
	Expect       []expectation
}

// An expectation is about the value at a path like tables.terms[name=Ed].inclusion.
type expectation struct {
	At, Minus, Contains string
	Is                  json.RawMessage
	Abs, Rel, Min, Max  *float64
	Count               *int
}

func TestReferenceValues(t *testing.T) {
	paths, _ := filepath.Glob("testdata/reference/*.json")
	if len(paths) == 0 {
		t.Fatal("there are no reference values")
	}
	for _, path := range paths {
		var references []reference
		text, err := os.ReadFile(path)
		if err == nil {
			err = json.Unmarshal(text, &references)
		}
		if err != nil {
			t.Fatal(path, err)
		}
		for _, r := range references {
			t.Run(strings.TrimSuffix(filepath.Base(path), ".json")+"/"+r.Name, r.test)
		}
	}
}

func (r reference) test(t *testing.T) {
	t.Parallel()
	folder := t.TempDir()
	for name, text := range r.Files {
		if err := os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var document any
	for i, line := range r.Run {
		stdout, stderr, status := shell(t, folder, line)
		last := i == len(r.Run)-1
		if last && r.Error != nil {
			unnamed := func(word string) bool { return !strings.Contains(strings.ToLower(stderr), strings.ToLower(word)) }
			if status != badData && status != badUsage || !strings.HasPrefix(stderr, "occam: ") || slices.ContainsFunc(r.Error, unnamed) {
				t.Fatalf("want an error naming %q, got status %d: %s", r.Error, status, stderr)
			}
			return
		}
		if err := json.Unmarshal([]byte(stdout), &document); status != done || last && err != nil {
			t.Fatalf("%s: status %d, %v: %s", line, status, err, stderr)
		}
	}
	for _, e := range r.Expect {
		got := lookUp(t, document, e.At)
		if e.Minus != "" {
			got = got.(float64) - lookUp(t, document, e.Minus).(float64)
		}
		if !e.holds(got) {
			want, _ := json.Marshal(e)
			t.Errorf("got %v, want %s (from %s)", got, want, r.Source)
		}
	}
}

func lookUp(t *testing.T, node any, path string) any {
	t.Helper()
	for _, step := range regexp.MustCompile(`\[([^\]]*)\]|([^.\[]+)`).FindAllStringSubmatch(path, -1) {
		object, _ := node.(map[string]any)
		list, _ := node.([]any)
		next, found := object[step[2]]
		if step[2] == "" {
			i, err := strconv.Atoi(step[1])
			if err != nil {
				i = slices.IndexFunc(list, func(row any) bool { return matches(row, step[1]) })
			} else if i < 0 {
				i += len(list)
			}
			if found = 0 <= i && i < len(list); found {
				next = list[i]
			}
		}
		if node = next; !found {
			t.Fatalf("%s: the output has no %s", path, step[0])
		}
	}
	return node
}

func matches(row any, selector string) bool {
	return !slices.ContainsFunc(strings.Split(selector, ";"), func(pair string) bool {
		key, value, _ := strings.Cut(pair, "=")
		return fmt.Sprint(row.(map[string]any)[key]) != value
	})
}

func (e expectation) holds(got any) bool {
	number, isNumber := got.(float64)
	list, isList := got.([]any)
	switch {
	case e.Count != nil && !(isList && len(list) == *e.Count),
		!strings.Contains(strings.ToLower(fmt.Sprint(got)), strings.ToLower(e.Contains)),
		e.Min != nil && !(isNumber && number >= *e.Min),
		e.Max != nil && !(isNumber && number <= *e.Max):
		return false
	case e.Is == nil:
		return true
	}
	var want any
	if json.Unmarshal(e.Is, &want) != nil {
		return false
	}
	wanted, ok := want.(float64)
	if !ok {
		return fmt.Sprintf("%#v", got) == fmt.Sprintf("%#v", want)
	}
	tolerance := 1e-9 * math.Abs(wanted)
	if e.Abs != nil || e.Rel != nil {
		tolerance = 0
	}
	if e.Abs != nil {
		tolerance = *e.Abs
	}
	if e.Rel != nil {
		tolerance = max(tolerance, *e.Rel*math.Abs(wanted))
	}
	return isNumber && math.Abs(number-wanted) <= tolerance
}
