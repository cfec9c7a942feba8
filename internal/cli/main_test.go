package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
)

// TestMain puts this test binary on PATH as occam.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"occam": func() { os.Exit(Main(nil)) }})
}

func fromRoot(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("..", "..", path))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// shell runs a line of bash in a folder, with $DATA naming the example data.
func shell(t *testing.T, folder, line string) (stdout, stderr string, status int) {
	t.Helper()
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("skipped: there is no bash on PATH")
	}
	var out, errs bytes.Buffer
	command := exec.CommandContext(t.Context(), "bash", "-e", "-o", "pipefail", "-c", line)
	command.Dir, command.Stdout, command.Stderr = folder, &out, &errs
	command.Env = append(os.Environ(), "DATA="+fromRoot(t, "examples/data"))
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), errs.String(), command.ProcessState.ExitCode()
}

func TestScripts(t *testing.T) {
	data := fromRoot(t, "examples/data")
	testscript.Run(t, testscript.Params{Dir: "testdata/scripts", Setup: func(env *testscript.Env) error {
		env.Setenv("DATA", data)
		return nil
	}})
}
