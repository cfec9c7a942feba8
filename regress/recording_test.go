package regress

import (
	"context"
	"testing"

	"github.com/occam/occam/table"
)

// A counted source stands for files.
type counted struct {
	table.Source
	scans int
}

func (c *counted) Scan(ctx context.Context, request table.Request, visit table.Visit) error {
	err := c.Source.Scan(ctx, request, visit)
	if err == nil { // and so not a glance at the first rows
		c.scans++
	}
	return err
}

func TestALogisticRegressionReadsItsFilesOnce(t *testing.T) {
	for family, scans := range map[Family]int{Logistic: 1, Poisson: 2} {
		data, l := simulate(1, 30_000, 3, 3).as(family, 2), Linear{Target: "y", Features: []string{"x0", "x1", "x2", "g0"}, Family: family}
		files := &counted{Source: data.table()}
		if sameFit(t, must(l.Fit(t.Context(), files)), must(l.Fit(t.Context(), data.table())), 1e-7); files.scans != scans {
			t.Errorf("%s: %d scans, want %d", family, files.scans, scans)
		}
	}
}
