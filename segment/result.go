package segment

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
)

// Result implements [occam.Model].
func (f *Fit) Result(level float64) occam.Result {
	level = cmp.Or(level, f.problem.settings.Level)
	coefficients := f.Coefficients(level)
	tables := []occam.Table{f.segmentsTable()}
	if f.levels != nil {
		tables = append(tables, f.groupsTable())
	} else {
		tables = append(tables, f.modelsTable())
	}
	tables = append(tables, f.pairsTable(), coefficientsTable(coefficients))
	if len(f.Segments) > 1 {
		tables = append(tables, f.profilesTable())
	}
	if len(f.Segments) > 1 && f.gated() {
		tables = append(tables, f.rulesTable(), f.gateTable())
	}
	return occam.Result{Command: "segment", Answer: f.answer(), Notes: f.notes(level), Summary: f.summary(level),
		Tables: tables, Warnings: slices.Clone(f.Warnings), Plots: f.plots(level)}
}

func (f *Fit) summary(level float64) []occam.Fact {
	m := f.problem.settings
	facts := []occam.Fact{{Name: "target", Value: m.Target}, {Name: "k", Value: len(f.Segments)}, {Name: "rows", Value: f.Rows},
		{Name: "rows_skipped", Value: f.RowsSkipped}, {Name: "family", Value: string(f.Family)}}
	add := func(name string, value any) { facts = append(facts, occam.Fact{Name: name, Value: value}) }
	if classes := f.problem.classes; classes != nil {
		add("event", classes[1])
		add("baseline", classes[0])
	}
	if f.levels != nil {
		add("by", m.By)
		add("groups", len(f.found.Groups))
	} else {
		add("gate", string(m.Gate))
		add("method", string(m.Method))
	}
	if tails := f.tails(); tails > 0 {
		add("degrees_of_freedom", tails)
	}
	add("alpha", m.Alpha)
	add("level", level)
	return facts
}

// tails returns the degrees of freedom of the noise that is Student's t, or 0 if none is.
func (f *Fit) tails() (most float64) {
	for _, s := range f.found.Segments {
		most = max(most, s.Tails)
	}
	return most
}

func (f *Fit) segmentsTable() occam.Table {
	t := occam.Table{Name: "segments", Title: "Segments, and their laws for " + f.problem.explained(), Columns: []string{"name", "rows", "weight"}}
	for _, s := range f.Segments {
		t.Rows = append(t.Rows, []any{s.Name, int64(math.Round(s.Rows)), s.Rows / float64(f.Rows)})
	}
	if slices.ContainsFunc(f.Segments, func(s Segment) bool { return s.Who != "" }) {
		t.AddColumn("who", func(i int) any { return f.Segments[i].Who })
	}
	if t.AddColumn("law", func(i int) any { return f.Segments[i].Law }); !f.problem.logistic() {
		t.AddColumn("noise_sd", func(i int) any { return f.Segments[i].Noise })
	}
	return t
}

func (f *Fit) groupsTable() occam.Table {
	t := occam.Table{Name: "groups", Title: "Groups of " + f.problem.settings.By, Columns: []string{"name", "rows", "segment", "tested"}}
	for _, g := range f.found.Groups {
		var segment any
		if g.Segment >= 0 {
			segment = segmentName(g.Segment)
		}
		t.Rows = append(t.Rows, []any{g.Name, g.Rows, segment, g.Tested})
	}
	return t
}

func (f *Fit) modelsTable() occam.Table {
	t := f.Models.Table()
	if t.Title = "Numbers of experts"; f.problem.settings.Method == EM {
		t.AddColumn("log_likelihood", func(i int) any {
			if s := f.score(f.Models[i].Name); s.Occupied > 0 {
				return s.LogLikelihood
			}
			return nil
		})
		t.AddColumn("log_occam_factor", func(i int) any { return -f.problem.penalty(f.score(f.Models[i].Name).K) })
		t.AddColumn("parameters", func(i int) any { return f.problem.parameters(f.score(f.Models[i].Name).K) })
	} else {
		t.AddColumn("occupied", func(i int) any { return f.score(f.Models[i].Name).Occupied })
		t.AddColumn("laws", func(i int) any { return f.score(f.Models[i].Name).Laws })
	}
	t.AddColumn("converged", func(i int) any { return f.score(f.Models[i].Name).Converged })
	return t
}

func (f *Fit) pairsTable() occam.Table {
	t := occam.Table{Name: "pairs", Title: "How alike the parts were, before merging", Columns: []string{"a", "b", "s_score", "p_value"}}
	if f.tested() > mostPairedGroups {
		t.Title = fmt.Sprintf("How alike the %d largest groups were, before merging", largestPaired)
	}
	for _, pair := range f.Pairs {
		t.Rows = append(t.Rows, []any{pair.A, pair.B, pair.Score, pair.PValue})
	}
	return t
}

// tested counts the groups that were compared.
func (f *Fit) tested() int {
	return len(slices.DeleteFunc(slices.Clone(f.found.Groups), func(g group) bool { return !g.Tested }))
}

func coefficientsTable(coefficients []Coefficient) occam.Table {
	t := occam.Table{Name: "coefficients", Title: "Coefficients", Columns: []string{"segment", "name", "mean", "sd", "lower", "upper"}}
	for _, c := range coefficients {
		t.Rows = append(t.Rows, []any{c.Segment, c.Name, c.Mean, c.SD, c.Lower, c.Upper})
	}
	return t
}

func (f *Fit) profilesTable() occam.Table {
	p := f.problem
	t := occam.Table{Name: "profiles", Title: "Who is in each segment: its means, and those of all rows", Columns: []string{"segment", "name", "mean", "overall"}}
	offset, unit := p.targetScale()
	target, last, overall := p.settings.Target, p.size()-1, 0.0
	if p.logistic() {
		target += "=" + p.classes[1]
		for _, s := range f.found.Segments {
			overall += s.Means[last] * s.Rows / p.n
		}
	}
	for i, s := range f.found.Segments {
		t.Rows = append(t.Rows, []any{segmentName(i), target, offset + unit*s.Means[last], offset + overall})
		for j := range last {
			mean, sd := p.columnScale(j)
			own := mean + sd*s.Means[j]
			if math.Abs(own) < 1e-12*sd { // a level that the segment lacks
				own = 0
			}
			t.Rows = append(t.Rows, []any{segmentName(i), p.columnName(j), own, mean})
		}
	}
	return t
}

func (f *Fit) rulesTable() occam.Table {
	t := occam.Table{Name: "rules", Title: "How well each rule holds: the share of the segment that it covers, and the segment's share there and elsewhere",
		Columns: []string{"segment", "where", "covers", "there", "elsewhere"}}
	for i, s := range f.found.Segments {
		if r := s.Who; r != nil {
			t.Rows = append(t.Rows, []any{segmentName(i), r.Where, r.Covers, r.Inside, r.Outside})
		}
	}
	return t
}

func (f *Fit) gateTable() occam.Table {
	p := f.problem
	t := occam.Table{Name: "gate", Title: "The gate: log odds of each segment against the first", Columns: []string{"segment", "name", "mode"}}
	odds := make([]float64, p.size())
	for i, s := range f.found.Segments[1:] {
		simd.Sub(odds, s.Odds, f.found.Segments[0].Odds)
		p.eachCoefficient(make([]float64, p.size()-1), func(name string, x []float64, per float64) {
			t.Rows = append(t.Rows, []any{segmentName(i + 1), name, simd.Dot(x, odds) / per})
		})
	}
	return t
}
