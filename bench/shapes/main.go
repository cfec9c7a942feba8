//go:build unix

// Shapes times every command and its main options at 100 rows, at a usual size, at ten
// times that, and on a wide table: from the command line, with a report, and from Go.
//
//	go run ./bench/shapes [-shapes small,usual,tall,wide] [-keep FOLDER] [PATTERN]
//
// It prints the table of docs/performance.md for the jobs whose command line matches.
// GODEBUG=cpu.avx512f=off narrows the instructions, here as for occam.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

var (
	shapes = flag.String("shapes", "small,usual,tall,wide", "time only these shapes")
	keep   = flag.String("keep", "", "leave the program and the tables in this `folder`")
	inGo   = flag.Bool("go", false, "time the Go API of one job on one file, and print the result")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	if *inGo {
		log.Print(must(timeInGo(flag.Arg(0), flag.Arg(1))))
		return
	}
	folder := cmp.Or(*keep, must(os.MkdirTemp("", "occam-shapes")))
	if *keep == "" {
		defer os.RemoveAll(folder)
	}
	program := filepath.Join(folder, "occam")
	must(run("go", "build", "-o", program, "github.com/occam/occam/cmd/occam"))

	fmt.Print("| job | usual size | 100 rows | usual | ten times the rows | its MB | wide size | wide |\n", strings.Repeat("| --- ", 8), "|\n")
	for _, j := range jobs {
		if !regexp.MustCompile(flag.Arg(0)).MatchString(j.line) {
			continue
		}
		cell := func(name string, s shape) (text string, peak int64) {
			if !slices.Contains(strings.Split(*shapes, ","), name) || s.rows == 0 {
				return "", 0
			}
			return j.time(program, must(j.data.file(folder, s)))
		}
		small, _ := cell("small", shape{100, min(j.usual.columns, 5)})
		usual, _ := cell("usual", j.usual)
		tall, peak := cell("tall", shape{10 * j.usual.rows, j.usual.columns})
		wide, _ := cell("wide", j.wide)
		fmt.Printf("| `%s` | %v | %s | %s | %s | %d | %v | %s |\n", j.line, j.usual, small, usual, tall, peak>>20, j.wide, wide)
	}
}

// time returns the milliseconds from the command line, with a report and from Go, and the first one's peak memory in bytes.
func (j job) time(program, file string) (string, int64) {
	args := append(strings.Fields(j.line), file)
	if j.model != nil {
		saved := file + ".occam"
		must(run(program, append(strings.Fields(j.model.line), file, "--save", saved)...))
		args = []string{"predict", saved, file}
	}
	var peak int64
	plain, err := best(func() (err error) { peak, err = run(program, args...); return err })
	if err != nil {
		log.Print(err)
		return "refused", 0
	}
	reported := must(best(func() error { _, err := run(program, append(args, "--report", file+".html")...); return err }))
	// Another process holds the table, since a child's peak memory counts its parent's.
	fromGo := must(exec.Command(must(os.Executable()), "-go", j.line, file).CombinedOutput())
	return plain + " / " + reported + " / " + strings.TrimSpace(string(fromGo)), peak
}

func timeInGo(line, file string) (string, error) {
	ctx, j := context.Background(), jobs[slices.IndexFunc(jobs, func(j job) bool { return j.line == line })]
	data := must(table.Collect(ctx, must(tablefile.Open(ctx, file))))
	if j.model == nil {
		return best(func() error { _, err := j.fit(ctx, data); return err })
	}
	predictor := must(j.model.fit(ctx, data)).(table.Predictor)
	return best(func() error { _, _, err := table.Predict(ctx, predictor, data, 0); return err })
}

// best returns the least milliseconds of up to five runs, of which none starts after half a second.
func best(work func() error) (string, error) {
	var times []float64
	for first := time.Now(); len(times) < 5 && time.Since(first) < time.Second/2; {
		start := time.Now()
		if err := work(); err != nil {
			return "", err
		}
		times = append(times, 1000*time.Since(start).Seconds())
	}
	if least := slices.Min(times); least < 1 {
		return fmt.Sprintf("%.1g", least), nil
	}
	return fmt.Sprintf("%.0f", slices.Min(times)), nil
}

// run returns a program's peak memory in bytes.
func run(program string, args ...string) (int64, error) {
	var stderr strings.Builder
	command := exec.Command(program, args...)
	command.Stderr = &stderr
	if err := command.Run(); err != nil {
		return 0, fmt.Errorf("%v: %w: %s", command, err, &stderr)
	}
	peak := int64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)
	if runtime.GOOS != "darwin" {
		peak <<= 10
	}
	return peak, nil
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}
