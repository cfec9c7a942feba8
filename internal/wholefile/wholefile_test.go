package wholefile

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func saying(text string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// wantAlone checks that path holds text and that nothing else is in its folder.
func wantAlone(t *testing.T, path, text string) {
	t.Helper()
	if got, err := os.ReadFile(path); err != nil || string(got) != text {
		t.Errorf("the file holds %.40q (%v), want %q", got, err, text)
	}
	if entries, _ := os.ReadDir(filepath.Dir(path)); len(entries) != 1 {
		t.Errorf("the folder holds %v, want one file", entries)
	}
}

func TestCreatesAndReplaces(t *testing.T) {
	t.Chdir(t.TempDir())
	name := strings.Repeat("n", 100)
	for _, text := range []string{"the first text", "second", ""} {
		must(t, Check(name))
		must(t, Write(t.Context(), name, saying(text)))
		wantAlone(t, name, text)
	}
}

func TestCheckCreatesNothing(t *testing.T) {
	folder := t.TempDir()
	must(t, Check(filepath.Join(folder, "new")))
	if entries, _ := os.ReadDir(folder); len(entries) != 0 {
		t.Errorf("Check left %v", entries)
	}
}

func TestFailureKeepsTheOldFile(t *testing.T) {
	much := saying(strings.Repeat("x", 1<<20))
	for name, test := range map[string]struct {
		then func(w io.Writer, cancel func()) error
		want error
	}{
		"error":             {func(io.Writer, func()) error { return io.ErrNoProgress }, io.ErrNoProgress},
		"cancelled midway":  {func(w io.Writer, cancel func()) error { cancel(); return much(w) }, context.Canceled},
		"cancelled at last": {func(_ io.Writer, cancel func()) error { cancel(); return nil }, context.Canceled},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "fit.json")
			must(t, Write(t.Context(), path, saying("old")))
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			err := Write(ctx, path, func(w io.Writer) error {
				must(t, much(w))
				return test.then(w, cancel)
			})
			if !errors.Is(err, test.want) {
				t.Errorf("got %v, want %v", err, test.want)
			}
			wantAlone(t, path, "old")
		})
	}
}

func TestRefusalsNameThePath(t *testing.T) {
	folder := t.TempDir()
	protected := filepath.Join(folder, "protected")
	must(t, os.WriteFile(protected, []byte("old"), 0o444))
	for path, want := range map[string]string{
		"":                                     "needs a name",
		folder:                                 "is a folder",
		protected:                              "read-only",
		filepath.Join(folder, "absent", "fit"): "absent does not exist",
	} {
		for _, err := range []error{Check(path), Write(t.Context(), path, saying("new"))} {
			if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
				t.Errorf("%q: got %v, want the path and %q", path, err, want)
			}
		}
	}
	wantAlone(t, protected, "old")
}

func TestFailedRenameHidesTheDraft(t *testing.T) {
	path := filepath.Join(t.TempDir(), "fit")
	err := Write(t.Context(), path, func(io.Writer) error { return os.Mkdir(path, 0o777) })
	if err == nil || strings.Contains(err.Error(), ".tmp") {
		t.Errorf("got %v, want an error without the draft's name", err)
	}
}

func TestRedirectedOutputIsNotReplaced(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	file, err := os.Create(path)
	must(t, err)
	defer file.Close()
	defer func(stderr *os.File) { os.Stderr = stderr }(os.Stderr)
	os.Stderr = file

	must(t, saying("before ")(file))
	must(t, Write(t.Context(), path, saying("model")))
	must(t, saying(" after")(file))
	wantAlone(t, path, "before model after")
}
