// Occam-beam runs occam's regress, classify, dist and reduce on Apache Beam. Run occam-beam --help for its flags.
package main

import (
	"flag"
	"os"
	"slices"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/occam/occam/internal/cli"
)

func main() { os.Exit(run()) }

func run() int {
	// A runner starts this same program as its worker, with Beam's flags alone.
	if slices.ContainsFunc(os.Args[1:], func(arg string) bool { return strings.TrimSuffix(arg, "=true") == "--worker" }) {
		flag.Parse()
		beam.Init() // and does not return
	}
	return cli.Main(new(engine))
}
