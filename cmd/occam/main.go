// Occam ranks the models of a table by their Bayesian evidence. Run occam --help for its commands.
package main

import (
	"os"

	"github.com/occam/occam/internal/cli"
)

func main() { os.Exit(cli.Main(nil)) }
