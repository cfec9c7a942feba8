package tablefile_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/occam/occam/table"
	"github.com/occam/occam/tablefile"
)

func Example() {
	const export = `Flats to let

listed;district;rent
04.03.2024;old town;1.075,50 €
15.03.2024;west;980 €
`
	ctx := context.Background()
	files, err := tablefile.Options{Stdin: strings.NewReader(export)}.Open(ctx, "-")
	if err != nil {
		log.Fatal(err)
	}
	defer files.Close()
	flats, err := table.Collect(ctx, files)
	if err != nil {
		log.Fatal(err)
	}
	for _, field := range flats.Schema() {
		column, _ := flats.Column(field.Name)
		fmt.Printf("%s (%s): %s, %s\n", field.Name, field.Kind, column.Text(0), column.Text(1))
	}
	// Output:
	// listed (times): 2024-03-04, 2024-03-15
	// district (levels): old town, west
	// rent (numbers): 1075.5, 980
}
