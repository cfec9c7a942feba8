package cli

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// pages returns the text of the README and of the manual, by path.
func pages(t *testing.T) map[string]string {
	paths, _ := filepath.Glob(fromRoot(t, "docs/*.md"))
	texts := map[string]string{}
	for _, path := range append(paths, fromRoot(t, "README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[path] = string(text)
	}
	return texts
}

// withData returns a new folder with a copy of examples/data.
func withData(t *testing.T) string {
	folder := t.TempDir()
	if err := os.CopyFS(filepath.Join(folder, "examples", "data"), os.DirFS(fromRoot(t, "examples/data"))); err != nil {
		t.Fatal(err)
	}
	return folder
}

// The console blocks of each page run in order, beside the example data, and
// must print the lines shown. A line of … stands for any that are left out.
func TestManualPrintsWhatItShows(t *testing.T) {
	for page, text := range pages(t) {
		t.Run(filepath.Base(page), func(t *testing.T) {
			t.Parallel()
			folder := withData(t)
			for _, block := range regexp.MustCompile("(?s)```console(\n.*?)```").FindAllStringSubmatch(text, -1) {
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

// A table's cell that is a command on a file runs in the folder of example data.
func TestManualTablesHoldCommandsThatRun(t *testing.T) {
	t.Parallel()
	folder := filepath.Join(withData(t), "examples", "data")
	for _, text := range pages(t) {
		for _, cell := range regexp.MustCompile("\\| `(occam \\w+ [^`A-Z][^`]*)` \\|").FindAllStringSubmatch(text, -1) {
			if _, stderr, status := shell(t, folder, cell[1]); status != done {
				t.Errorf("%s: %s", cell[1], stderr)
			}
		}
	}
}

// This covers what cannot be run: synopses, and examples on files of the reader's.
func TestManualAndHelpNameOnlyFlagsThatExist(t *testing.T) {
	root, texts := new(app).root(), pages(t)
	for _, command := range root.Commands() {
		texts[command.Name()+" --help"] = command.Example
	}
	for page, text := range texts {
		for _, line := range regexp.MustCompile("\\boccam (\\w+) ([^`|\n]*)").FindAllStringSubmatch(text, -1) {
			command, _, err := root.Find(line[1:2])
			for _, flag := range regexp.MustCompile(`--([a-z][a-z-]*)`).FindAllStringSubmatch(line[2], -1) {
				if err == nil && flag[1] != "help" && command.Flag(flag[1]) == nil {
					t.Errorf("%s: %s has no %s", page, line[1], flag[0])
				}
			}
		}
	}
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	texts := pages(t)
	for page, text := range texts {
		for _, link := range regexp.MustCompile(`\]\(([\w./-]*)(#[\w-]+)?\)`).FindAllStringSubmatch(text, -1) {
			target := page
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			heading := `(?im)^#+ ` + strings.ReplaceAll(strings.TrimPrefix(link[2], "#"), "-", `\W+`) + `\W*$`
			if _, err := os.Stat(target); err != nil || link[2] != "" && !regexp.MustCompile(heading).MatchString(texts[target]) {
				t.Errorf("%s links to %s%s", filepath.Base(page), link[1], link[2])
			}
		}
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
