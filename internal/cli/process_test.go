//go:build unix

package cli

import (
	"bufio"
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestExitStatusTellsUsageFromData(t *testing.T) {
	for line, want := range map[string]int{
		`occam regress $DATA/cement.csv --target y`: done, `occam regress nothing.csv --target y`: badData,
		`printf 'x,y\n1,2\n' | occam regress - --target y`: badData, `occam regress $DATA/cement.csv --target z`: badUsage,
		`occam regress`: badUsage, `occam regress x.csv --target y --threads -1`: badUsage, `occam nothing`: badUsage,
	} {
		if _, stderr, status := shell(t, t.TempDir(), line); status != want {
			t.Errorf("%s: status %d, want %d: %s", line, status, want, stderr)
		}
	}
}

func TestNamesStayTextOnATerminal(t *testing.T) {
	const table = `printf '\033[2J=a,g\033]0;x\007,y\n1,\033[1m,2\n2,b,1\n4,b,6\n5,,9\n7,\033[1m,3\n8,b,9\n'`
	for _, flags := range []string{"--target y", "--target y --format json", "--target y --table coefficients", "--target z"} {
		stdout, stderr, _ := shell(t, t.TempDir(), table+" | occam regress - "+flags)
		if all := stdout + stderr; strings.ContainsAny(all, "\x1b\a") || !strings.Contains(all, "2J=a") {
			t.Errorf("%s prints %q", flags, all)
		}
	}
}

// manyRows writes a table, and a model of it, whose predictions fill any pipe.
func manyRows(t *testing.T) (folder string) {
	folder, rows := t.TempDir(), []byte("x,y\n")
	for i := range 100_000 {
		rows = fmt.Appendf(rows, "%d,%d\n", i%101, i%103)
	}
	if err := os.WriteFile(filepath.Join(folder, "in.csv"), rows, 0o600); err != nil {
		t.Fatal(err)
	}
	if _, stderr, status := shell(t, folder, "occam regress in.csv --target y --save fit.occam"); status != done {
		t.Fatal(stderr)
	}
	return folder
}

func TestAClosedPipeEndsQuietly(t *testing.T) {
	stdout, stderr, _ := shell(t, manyRows(t), "occam predict fit.occam in.csv | head -n 1")
	if stdout != "x,y,mean,sd,lower,upper\n" || stderr != "" {
		t.Errorf("printed %q and %q", stdout, stderr)
	}
}

func TestAnInterruptEndsQuietlyAndLeavesNoFile(t *testing.T) {
	folder := manyRows(t)
	for _, line := range []string{"regress - --target y --save new.occam --report new.html", "predict fit.occam in.csv"} {
		var stderr bytes.Buffer
		command := exec.CommandContext(t.Context(), "occam", strings.Fields(line)...)
		command.Dir, command.Stderr, command.Env = folder, &stderr, append(os.Environ(), "TMPDIR="+folder)
		stdin, _ := command.StdinPipe()
		stdout, _ := command.StdoutPipe()
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		// Once it has taken more than a pipe holds, or given a line, it is at work; and it cannot finish.
		if strings.HasPrefix(line, "regress") {
			fmt.Fprint(stdin, "x,y\n", strings.Repeat("1,2\n", 1<<18))
		} else if _, err := bufio.NewReader(stdout).ReadString('\n'); err != nil {
			t.Fatal(err)
		}
		if err := command.Process.Signal(os.Interrupt); err != nil {
			t.Fatal(err)
		}
		_ = command.Wait() // its status is checked below
		if files, _ := os.ReadDir(folder); command.ProcessState.ExitCode() != interrupted || stderr.Len() > 0 || len(files) != 2 {
			t.Errorf("%s: %v, %q, %v", line, command.ProcessState, &stderr, files)
		}
	}
}
