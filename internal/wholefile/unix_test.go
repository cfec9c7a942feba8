//go:build linux || darwin

package wholefile

import (
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func wantMode(t *testing.T, path string, mask, want fs.FileMode) {
	t.Helper()
	info, err := os.Lstat(path)
	must(t, err)
	if got := info.Mode() & mask; got != want {
		t.Errorf("%s has mode %v, want %v", path, got, want)
	}
}

func TestPermissions(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o027))
	path := filepath.Join(t.TempDir(), "fit")
	must(t, Write(t.Context(), path, saying("new")))
	wantMode(t, path, fs.ModePerm, 0o640)
	for _, mode := range []fs.FileMode{0o600, 0o666} {
		must(t, os.Chmod(path, mode))
		must(t, Write(t.Context(), path, saying("again")))
		wantMode(t, path, fs.ModePerm, mode)
	}
}

func TestLinksAreFollowed(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.MkdirAll("deep/links", 0o777))
	must(t, os.Mkdir("deep/files", 0o777))
	must(t, os.Symlink("deep/links", "shortcut"))
	must(t, os.Symlink("../files/fit", "deep/links/latest"))
	for _, text := range []string{"through a dangling link", "through a live one"} {
		must(t, Write(t.Context(), "shortcut/latest", saying(text)))
		wantAlone(t, "deep/files/fit", text)
		wantMode(t, "shortcut/latest", fs.ModeType, fs.ModeSymlink)
	}

	must(t, os.Symlink("loop", "loop"))
	if Write(t.Context(), "loop", saying("")) == nil {
		t.Error("a link to itself was accepted")
	}
}

func TestPipeIsWrittenDirectly(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pipe")
	must(t, syscall.Mkfifo(path, 0o600))
	must(t, Check(path))
	received := make(chan []byte)
	go func() {
		data, _ := os.ReadFile(path)
		received <- data
	}()
	must(t, Write(t.Context(), path, saying("model")))
	if got := <-received; string(got) != "model" {
		t.Errorf("the pipe carried %q", got)
	}
	wantMode(t, path, fs.ModeType, fs.ModeNamedPipe)
}
