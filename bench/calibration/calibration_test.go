package main

import (
	"context"
	"strings"
	"testing"

	"github.com/occam/occam"
	"gonum.org/v1/gonum/stat"
)

func TestNoiseIsStandard(t *testing.T) {
	for _, c := range conditions {
		w := newWorld(c, 1, "", 0)
		mean, sd := stat.MeanStdDev(draw(200_000, func(int) float64 { return w.noise() }), nil)
		if mean < -0.01 || mean > 0.01 || sd < 0.95 || sd > 1.05 {
			t.Errorf("%s: mean %v, sd %v", c, mean, sd)
		}
	}
}

func TestOnlyFalseClaimsAreBold(t *testing.T) {
	s := study{runs: 1000, conditions: []condition{usual}, trial: func(_ context.Context, w *world, r *record) error {
		r.covers("right", occam.Interval{Lower: -1.96, Upper: 1.96}, w.noise())
		r.covers("wrong", occam.Interval{Lower: -1.5, Upper: 1.5}, w.noise())
		r.risks("right risk", 0.05, w.chance(0.02))
		r.risks("wrong risk", 0.05, w.chance(0.12))
		r.states("right", 0.1, w.chance(0.1))
		r.states("wrong", 0.99, w.chance(0.9))
		return nil
	}}
	rows := strings.Split(strings.TrimSpace(s.rows(s.run(t.Context(), 1))), "\n")
	if len(rows) != 6 {
		t.Fatal(rows)
	}
	for _, row := range rows {
		if strings.Contains(row, "wrong") != strings.Contains(row, "**") {
			t.Error(row)
		}
	}
}

func TestEveryStudyRuns(t *testing.T) {
	for _, s := range studies {
		s.runs, s.conditions = 1, []condition{usual}
		if r := s.run(t.Context(), 1)[usual][0]; r.err != nil {
			t.Errorf("%s, %s: %v", s.command, s.truth, r.err)
		}
	}
}
