// Calibration simulates tables from known truths, fits them under the defaults,
// and counts how often what occam states comes true.
//
//	go run ./bench/calibration [-seed 1] [-runs 1] [COMMAND…]
//
// It prints the table of docs/calibration.md. A command's file holds its studies.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"slices"
	"time"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/parallel"
)

// A study repeats a trial under some conditions.
type study struct {
	// command is the one under study, and truth says in a few words what is simulated.
	command, truth string
	// runs is the number of trials under each condition.
	runs int
	// conditions are those that apply; none means all.
	conditions []condition
	// trial draws a truth and its data from the world, fits, and records how the answer did.
	// An error counts as a refusal, which the table shows.
	trial func(ctx context.Context, w *world, r *record) error
}

func (s study) under(conditions ...condition) study {
	s.conditions = conditions
	return s
}

var studies []study

// register adds studies, from the initialiser of a blank variable in each file.
func register(more ...study) bool {
	studies = append(studies, more...)
	return true
}

// commands is the order of the table.
var commands = []string{"regress", "dist", "prior", "bayes", "test", "adjust", "power", "classify",
	"cluster", "reduce", "segment", "gp", "forecast", "changes", "graph", "query", "evidence"}

func main() {
	log.SetFlags(0)
	seed := flag.Uint64("seed", 1, "draw other truths and data")
	scale := flag.Float64("runs", 1, "multiply the number of trials by this")
	flag.Parse()
	chosen := flag.Args()
	if len(chosen) == 0 {
		chosen = commands
	}
	fmt.Print(header())
	for _, command := range chosen {
		if !slices.Contains(commands, command) {
			log.Fatalf("%q is not among %v", command, commands)
		}
		for _, s := range studies {
			if s.command == command {
				start := time.Now()
				s.runs = int(math.Ceil(float64(s.runs) * *scale))
				fmt.Print(s.rows(s.run(context.Background(), *seed)))
				fmt.Fprintf(os.Stderr, "%s: %.1f s\n", command, time.Since(start).Seconds())
			}
		}
	}
}

// run returns the records of the trials under each condition.
func (s study) run(ctx context.Context, seed uint64) map[condition][]record {
	records := map[condition][]record{}
	for _, c := range conditions {
		if len(s.conditions) > 0 && !slices.Contains(s.conditions, c) {
			continue
		}
		trials := make([]record, s.runs)
		parallel.For(ctx, s.runs, func(_, run int) {
			w := newWorld(c, seed, s.command+s.truth, run)
			trials[run].err = s.trial(occam.WithThreads(ctx, 1), w, &trials[run])
		})
		if i := slices.IndexFunc(trials, refused); i >= 0 {
			fmt.Fprintf(os.Stderr, "%s, %s, trial %d: %v\n", s.command, c, i, trials[i].err)
		}
		records[c] = trials
	}
	return records
}
