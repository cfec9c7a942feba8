package report

import (
	"strings"
	"testing"
	"time"

	"gonum.org/v1/plot"
)

func TestDateTicksFallOnRoundTimes(t *testing.T) {
	start := float64(time.Date(1959, 11, 20, 9, 10, 0, 0, time.UTC).Unix())
	for hours, want := range map[float64]string{
		3:           "09:30|10:00|10:30|11:00|11:30|12:00",
		72:          "20 Nov 12:00|21 Nov 00:00|21 Nov 12:00|22 Nov 00:00|22 Nov 12:00|23 Nov 00:00",
		24 * 120:    "Dec 1959|Jan 1960|Feb 1960|Mar 1960",
		24 * 10_000: "1960|1965|1970|1975|1980|1985",
	} {
		var labels []string
		for _, tick := range (extent{start, start + 3600*hours}).dateTicks(func([]plot.Tick) bool { return true }) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, "|"); got != want {
			t.Errorf("over %v hours: %s, not %s", hours, got, want)
		}
	}
}
