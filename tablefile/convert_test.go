package tablefile

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam/table"
)

func TestLabelsAreDistinctInABatchAndOutliveIt(t *testing.T) {
	var text strings.Builder
	var want, got []string
	for i := range 3000 {
		n := i / 2 * 7 % 1100
		label := fmt.Sprint(strings.Repeat("a", n), "é", n%3, strings.Repeat("b", n%40))
		if want = append(want, label); i%2 == 0 {
			label = strings.Replace(label, "é", "e\u0301", 1)
		}
		text.WriteString(label + "\n")
	}
	f := mustOpen(t, Options{}, usualBlocks, save(t, "g\n"+text.String())...)
	err := f.Scan(t.Context(), table.Request{Fields: f.Schema()}, func(b *table.Batch) (func() error, error) {
		return func() error {
			column := b.Columns[0]
			if len(slices.Compact(slices.Sorted(slices.Values(column.Labels)))) < len(column.Labels) {
				t.Error("a label has two codes")
			}
			for row := range b.Rows {
				got = append(got, column.Text(row))
			}
			return nil
		}, nil
	})
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the labels changed; the error is %v", err)
	}
}
