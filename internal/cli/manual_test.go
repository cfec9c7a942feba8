package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// The console blocks of each page run in order, beside the example data, and
// must print the lines shown. A line of … stands for any that are left out.
func TestManualPrintsWhatItShows(t *testing.T) {
	pages, _ := filepath.Glob(fromRoot(t, "docs/*.md"))
	for _, page := range append(pages, fromRoot(t, "README.md")) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			folder := t.TempDir()
			if err := os.CopyFS(filepath.Join(folder, "examples", "data"), os.DirFS(fromRoot(t, "examples/data"))); err != nil {
				t.Fatal(err)
			}
			for _, block := range regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(string(text), -1) {
				for _, step := range strings.Split(strings.ReplaceAll(block[1], "\\\n", ""), "\n$ ")[1:] {
					line, shown, _ := strings.Cut(step, "\n")
					stdout, stderr, status := shell(t, folder, line)
					if status != done && !strings.HasPrefix(shown, "occam: ") {
						t.Fatalf("%s: status %d: %s", line, status, stderr)
					}
					for part := range strings.SplitSeq(shown, "…") {
						if part = strings.TrimSpace(part); !strings.Contains(stdout+stderr, part) {
							t.Errorf("%s\nshows\n%s\nbut prints\n%s%s", line, part, stdout, stderr)
						}
					}
				}
			}
		})
	}
}

func TestEveryCommandHasAnExampleAndAPage(t *testing.T) {
	readme, err := os.ReadFile(fromRoot(t, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	for _, command := range new(app).root().Commands() {
		page := "docs/" + command.Name() + ".md"
		if _, err := os.Stat(fromRoot(t, page)); !command.Hidden && (err != nil || !strings.Contains(string(readme), page) || command.Example == "") {
			t.Errorf("%s needs an example in its help, and %s linked from the README", command.Name(), page)
		}
	}
}
