package gp

import (
	"slices"
	"strings"
	"testing"
)

func TestFaultsInKernelsHaveTheirPlace(t *testing.T) {
	for text, want := range map[string][]string{
		"rbf + mattern32":                    {"7", `"matern32"`},
		"rbf(lenght=2)":                      {"5", `"length"`},
		"rbf(2)":                             {"5", "variance=2"},
		"rbf(length=-1)":                     {"12", "above 0"},
		"rbf(length=1, length=each)":         {"15", "twice"},
		"periodic(period=c(1, 2))":           {"17", "one number"},
		"periodic(along=3)":                  {"16", "one feature"},
		"2 * rbf":                            {"variance=2"},
		"rbf - noise":                        {"added and multiplied"},
		"noise(variance=1e300)":              {"16", "between"},
		strings.Repeat("rbf + ", 24) + "rbf": {"24 parts"},
		strings.Repeat("(rbf + rq) * ", 7) + "noise": {"64 terms"},
	} {
		_, err := parseKernel(text)
		if err == nil || slices.ContainsFunc(want, func(part string) bool { return !strings.Contains(err.Error(), part) }) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
}

// Whatever parses is spelled as itself, and has a likelihood or an error.
func FuzzKernel(f *testing.F) {
	for _, text := range slices.Concat(seriesKernels, spaceKernels, []string{"rbf(length=each)*(noise())", "periodic(along=`a`, length=1e-170)", "linear(origin=-1e180)*noise"}) {
		f.Add(text)
	}
	tables := []*data{scattered(f, 40, 1), scattered(f, 12, 3)}
	f.Fuzz(func(t *testing.T, text string) {
		k, err := parseKernel(text)
		if err != nil {
			return
		}
		again, err := parseKernel(k.spell(-1))
		if err != nil || again.spell(-1) != k.spell(-1) {
			t.Fatalf("%q is spelled %q, which reads back with %v", text, k.spell(-1), err)
		}
		for _, d := range tables {
			k := k.clone()
			if k.bind(d.features) != nil {
				continue
			}
			k.complete(d.features)
			if v, err := newSolver(d).likelihood(t.Context(), k); err == nil && v.logLikelihood()*0 != 0 {
				t.Fatalf("%q has the likelihood %v", text, v.logLikelihood())
			}
		}
	})
}
