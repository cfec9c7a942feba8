package table

import (
	"fmt"
	"strings"
	"testing"
)

func TestMeasurementsWithUnitsAreNotLevels(t *testing.T) {
	for _, c := range []struct {
		format    string
		distinct  int
		selection Selection
		refused   bool
	}{
		{"%d.5 kg", 30, Selection{}, true},
		{"%d,5°C", 60, Selection{}, true},
		{"%dmg/dL", 30, Selection{Features: []string{"w"}}, true},
		{"%d.5 kg", 30, Selection{Categorical: []string{"W"}}, false},
		{"%d0 mg", 4, Selection{}, false},
		{"ward %d", 30, Selection{}, false},
		{"%d Main Street", 30, Selection{}, false},
	} {
		labels := make([]string, 60)
		for i := range labels {
			labels[i] = fmt.Sprintf(c.format, i%c.distinct)
		}
		src, _ := New(LevelColumn("w", labels))
		choice, err := c.selection.Choose(src.Schema(), -1, nil)
		if err == nil {
			err = choice.LeaveOutLabels(t.Context(), src)
		}
		if (err != nil) != c.refused || c.refused && !strings.Contains(err.Error(), "with a unit") {
			t.Errorf("%+v: %v", c, err)
		}
	}
}
