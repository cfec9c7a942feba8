package occam_test

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// A package imports only from the rows before its own, as docs/architecture.md says.
func TestPackagesImportOnlyLowerLayers(t *testing.T) {
	layers := []string{
		"internal/simd internal/bulk internal/index internal/parallel internal/phrase internal/spell internal/wholefile",
		"internal/special internal/linalg",
		"internal/formula",
		".",
		"table",
		"internal/timeline internal/stray internal/tokens",
		"marginal decide internal/zellner internal/glm internal/em",
		"family",
		"internal/design internal/words internal/markov adjust",
		"graph/internal/dag graph/internal/bif",
		"graph/internal/score graph/internal/infer",
		"graph/internal/search",
		"regress dist prior bayes power reduce gp graph",
		"hypothesis custom classify cluster segment forecast changes",
		"tablefile/internal/parquet tablefile/internal/xlsx",
		"tablefile modelfile internal/report",
		"models",
		"internal/cli",
		"occambeam",
		"cmd/occam occambeam/cmd/occam-beam examples/service bench/calibration bench/shapes",
	}
	layerOf := func(folder string) int {
		return slices.IndexFunc(layers, func(layer string) bool { return slices.Contains(strings.Fields(layer), folder) })
	}
	const module, firstWithFiles = "github.com/occam/occam", "tablefile/internal/parquet"
	err := filepath.WalkDir(".", func(name string, _ fs.DirEntry, err error) error {
		folder := filepath.ToSlash(filepath.Dir(name))
		if err != nil || filepath.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") || folder == "internal/simd/gen" {
			return err
		}
		file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		if layerOf(folder) < 0 {
			t.Errorf("%s has no layer", folder)
		}
		for _, spec := range file.Imports {
			rest, ours := strings.CutPrefix(strings.Trim(spec.Path.Value, `"`), module)
			imported := layerOf(path.Join(".", rest))
			if ours && imported >= layerOf(folder) {
				t.Errorf("%s imports %s", name, spec.Path.Value)
			}
			isModel := imported > layerOf("table") && imported < layerOf(firstWithFiles)
			if ours && isModel && layerOf(folder) >= layerOf(firstWithFiles) && layerOf(folder) < layerOf("models") {
				t.Errorf("%s knows the model %s", name, spec.Path.Value)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}
