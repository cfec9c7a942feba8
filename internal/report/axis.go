package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot"

	"github.com/occam/occam/internal/special"
)

// An extent is the range of an axis. Its arithmetic is on halves, which cannot overflow.
type extent struct{ low, high float64 }

// extentOf covers the finite values with a margin, and is never empty.
func extentOf(values []float64) extent {
	values = slices.DeleteFunc(slices.Clone(values), func(v float64) bool { return !special.Finite(v) })
	if len(values) == 0 {
		return extent{0, 1}
	}
	e := extent{slices.Min(values), slices.Max(values)}
	margin := e.halfWidth() / 16
	switch size := max(-e.low, e.high); {
	case size < 1e-290: // a step between ticks might be subnormal
		margin = 1
	case margin < size*1e-15: // the values differ by rounding at most
		margin = size / 10
	}
	return extent{max(e.low-margin, -math.MaxFloat64), min(e.high+margin, math.MaxFloat64)}
}

func (e extent) halfWidth() float64 { return e.high/2 - e.low/2 }

// share maps the extent to [0, 1].
func (e extent) share(v float64) float64 { return (v/2 - e.low/2) / e.halfWidth() }

const mostTicks = 7

// ticks marks the multiples of the least step, 1, 2 or 5 times a power of ten,
// at which there are few enough and they fit. Their values are shares.
func (e extent) ticks(fit func([]plot.Tick) bool) []plot.Tick {
	for power := magnitude(e.halfWidth()) - 1; ; power++ {
		for _, factor := range []int64{1, 2, 5} {
			if ticks := e.multiples(factor, power); len(ticks) < 2 || len(ticks) <= mostTicks && fit(ticks) {
				return ticks
			}
		}
	}
}

// multiples marks those of factor·10^power within the extent.
func (e extent) multiples(factor int64, power int) (ticks []plot.Tick) {
	multiple := func(n int64) float64 {
		v, _ := strconv.ParseFloat(fmt.Sprintf("%de%d", n*factor, power), 64) // a product would not be round
		return v
	}
	for n := int64(e.low/multiple(1)) - 1; multiple(n) <= e.high; n++ {
		if v := multiple(n); v >= e.low {
			ticks = append(ticks, plot.Tick{Value: e.share(v), Label: tickLabel(v, power)})
		}
	}
	return ticks
}

// tickLabel spells a multiple of 10^power in the notation that all such share.
func tickLabel(v float64, power int) string {
	label := withExponent(v, 0)
	switch {
	case -5 < power && power < 6 || power < 0 && math.Abs(v) > 0.01:
		label = strconv.FormatFloat(v, 'f', max(-power, 0), 64)
	case v == 0:
		label = "0"
	}
	return strings.ReplaceAll(label, "-", "−")
}
