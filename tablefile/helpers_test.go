package tablefile

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/occam/occam/table"
)

// save writes texts as a.csv, b.csv and so on.
func save(t testing.TB, texts ...string) (paths []string) {
	t.Helper()
	dir := t.TempDir()
	for i, text := range texts {
		paths = append(paths, filepath.Join(dir, fmt.Sprintf("%c.csv", 'a'+i)))
		if err := os.WriteFile(paths[i], []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return paths
}

// openInBlocks opens files to be read in blocks of this size.
func openInBlocks(t testing.TB, o Options, blockSize int, paths ...string) (*Files, error) {
	s, err := o.check()
	if err != nil {
		return nil, err
	}
	s.blockSize = blockSize
	f, err := s.open(t.Context(), paths)
	if err == nil {
		t.Cleanup(func() { f.Close() })
	}
	return f, err
}

func mustOpen(t testing.TB, o Options, blockSize int, paths ...string) *Files {
	t.Helper()
	f, err := openInBlocks(t, o, blockSize, paths...)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

const (
	tinyBlocks  = 32
	usualBlocks = 512 << 10
)

func collect(t testing.TB, o Options, blockSize int, paths ...string) (*table.Table, error) {
	f, err := openInBlocks(t, o, blockSize, paths...)
	if err != nil {
		return nil, err
	}
	return table.Collect(t.Context(), f)
}

// read spells a table like "x=1|2; g$a|b; d@2024-03-04|", where the sign gives the kind.
func read(t testing.TB, o Options, blockSize int, paths ...string) (string, error) {
	all, err := collect(t, o, blockSize, paths...)
	if err != nil {
		return "", err
	}
	var columns []string
	for _, field := range all.Schema() {
		sign := map[table.Kind]string{table.Numbers: "=", table.Levels: "$", table.Times: "@"}[field.Kind]
		columns = append(columns, field.Name+sign+strings.Join(cellsOf(t, all, field.Name), "|"))
	}
	return strings.Join(columns, "; "), nil
}

func cellsOf(t testing.TB, all *table.Table, name string) []string {
	column, err := all.Column(name)
	if err != nil {
		t.Fatal(err)
	}
	cells := make([]string, column.Len())
	for row := range cells {
		cells[row] = column.Text(row)
	}
	return cells
}

// wantError checks that an error mentions each of the parts, which are separated by "…".
func wantError(t testing.TB, err error, parts string) {
	t.Helper()
	for part := range strings.SplitSeq(parts, "…") {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("the error is %v, want one with %q", err, part)
		}
	}
}

func ignore(*table.Batch) (func() error, error) { return nil, nil }
