package forecast

import (
	"fmt"
	"testing"

	"github.com/occam/occam"
)

func BenchmarkFit(b *testing.B) {
	for _, shape := range []struct{ steps, period int }{{96, 12}, {260, 52}, {1500, 365}, {3000, 168}, {1_000_000, 7}} {
		b.Run(fmt.Sprintf("%d steps of period %d", shape.steps, shape.period), func(b *testing.B) {
			ctx, seed := occam.WithThreads(b.Context(), 1), uint64(0)
			for b.Loop() {
				b.StopTimer()
				seed++
				src := tableOf(b, seasonal(seed, shape.steps, shape.period))
				b.StartTimer()
				fit, err := Forecaster{}.Fit(ctx, src)
				if err != nil {
					b.Fatal(err)
				}
				fit.Result(0)
			}
		})
	}
}
