package main

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/changes"
	"github.com/occam/occam/table"
)

var _ = register(study{
	command: "changes", truth: "no step in half, else 1 to 5 of 1 to 4 sd; AR(1) noise in a third", runs: 160,
	trial: func(ctx context.Context, w *world, r *record) error {
		n, count, memory := w.rows(150, 30), 0, 0.0
		if w.chance(0.5) {
			count = 1 + w.IntN(w.rows(5, 2))
		}
		if w.chance(1.0 / 3) {
			memory = w.between(0.2, 0.8)
		}
		var starts []int // at least 5 rows from each other and from the ends
		for len(starts) < count {
			if at := 5 + w.IntN(n-9); !slices.ContainsFunc(starts, func(other int) bool { return max(at-other, other-at) < 5 }) {
				starts = append(starts, at)
			}
		}
		level, noise := 0.0, w.noise()
		values := draw(n, func(i int) float64 {
			if slices.Contains(starts, i) {
				level += math.Copysign(w.between(1, 4), w.NormFloat64())
			}
			noise = memory*noise + math.Sqrt(1-memory*memory)*w.noise()
			return level + noise
		})
		fit, err := changes.Search{}.Fit(ctx, w.observe(table.NumberColumn("y", values)))
		if err != nil {
			return err
		}
		s := fit.Series[0]
		if count == 0 {
			r.risks("false alarm", 0.05, len(s.Segments) > 1)
		} else {
			r.wins("true number of 1 or more", len(s.Segments)-1 == count)
		}
		r.states("of any change", 1-s.None, count > 0)
		for _, c := range s.Changes { // a change in a gap shows at the next row
			row := slices.Index(s.Times, c.Time)
			if c.Probability >= 0.5 {
				r.states("of a change at a row", c.Probability, slices.ContainsFunc(starts, func(start int) bool {
					return s.Times[row-1] <= float64(start) && float64(start) < c.Time
				}))
			}
		}
		return nil
	},
})
