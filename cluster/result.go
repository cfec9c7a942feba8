package cluster

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// Result implements [occam.Model]. It has no intervals, and ignores their level.
func (f *Fit) Result(float64) occam.Result {
	v := &f.saved
	result := occam.Result{
		Command: "cluster", Answer: f.answer() + f.asides(), Warnings: f.Warnings, Plots: f.plots(),
		Summary: []occam.Fact{
			{Name: "k", Value: len(f.Clusters)}, {Name: "groups", Value: f.Groups}, {Name: "model", Value: f.Models[0].Name},
			{Name: "rows", Value: v.Rows}, {Name: "rows_skipped", Value: v.Skipped},
		},
		Tables: slices.Concat([]occam.Table{f.clustersTable()}, f.columnTables(), []occam.Table{f.modelsTable()}),
	}
	if tails := v.Parts[0].Tails; tails > 0 {
		result.Summary = append(result.Summary, occam.Fact{Name: "degrees_of_freedom", Value: tails})
		result.Notes = append(result.Notes, "In the heavy form each cluster is Student's t, which takes in outliers. The fewer its degrees of freedom, the heavier its tails.")
	}
	if len(f.Clusters) > 1 {
		result.Notes = append(result.Notes, "A cluster's certainty is the probability that its rows give to it, on average. Clusters in one group have no gap between them. "+
			"A profile names what sets a cluster furthest from the other rows, with its mean or share.")
	}
	if slices.ContainsFunc(v.Scores, func(s score) bool { return s.Clusters > 0 && !s.Converged }) {
		result.Notes = append(result.Notes, "A model that did not converge was stopped as it could not win, and its evidence is understated.")
	}
	if slices.ContainsFunc(v.Scores, func(s score) bool { return s.Clusters == 0 }) {
		result.Notes = append(result.Notes, "A model with no evidence collapsed onto a few rows or values from every start, or needs more rows than there are.")
	}
	return result
}

func (f *Fit) answer() string {
	v, k := &f.saved, len(f.Clusters)
	rows, count := phrase.Count(v.Rows, "row"), phrase.Count(k, "cluster")
	var shares []string
	for _, c := range f.Clusters {
		shares = append(shares, phrase.Percent(c.Weight))
	}
	answer := fmt.Sprintf("The %s fall into %s, which hold %s of them.", rows, count, phrase.And(shares))
	switch groups := f.Groups; {
	case k == 1:
		answer = fmt.Sprintf("The %s show no clusters: one fits them best.", rows)
	case groups == 1:
		return fmt.Sprintf("The %s form one mass with no clear gap in it. It takes %s to fit, which may be groups that overlap, or may only patch its shape.", rows, count)
	case groups < k:
		return fmt.Sprintf("Gaps part the %s into %d groups. They take %s to fit: those within a group may be real but overlap, or may only patch its shape.", rows, groups, count)
	}
	rival := slices.IndexFunc(v.Scores, func(s score) bool { return s.Clusters != k && s.Clusters > 0 })
	switch {
	case rival >= 0 && !v.Scores[rival].Converged && v.Scores[0].LogEvidence-v.Scores[rival].LogEvidence >= margin:
		return answer + " No other number of clusters came close."
	case rival >= 0:
		return fmt.Sprintf("%s The evidence prefers %s to %d %s.", answer, count, v.Scores[rival].Clusters, phrase.Odds(v.Scores[0].LogEvidence-v.Scores[rival].LogEvidence))
	case k < v.Settings.MinK:
		return answer + " The other components that were asked for emptied."
	case v.Settings.MinK == v.Settings.MaxK:
		if k == 1 {
			answer = fmt.Sprintf("The %s were fitted as one cluster.", rows)
		}
		return answer + " No other number of clusters was tried."
	}
	return answer + " In every other mixture that was tried, the extra clusters emptied or collapsed."
}

// asides tells of what the clusters do not show: rows that share a spike but are
// otherwise like the rest, which no evidence parts from them, though the eye does; and copies.
func (f *Fit) asides() (text string) {
	var spikes []string
	all := f.overall()
	f.rows.eachFactor(func(u, from, to int) {
		column := f.saved.Factors[u]
		for l := from; l < to-1 && column.hasOthers(); l++ {
			var astray float64 // the share of all rows that have it, in clusters that are not its own
			for _, p := range f.saved.Parts {
				if p.Shares[l] < 0.9 {
					astray += p.Weight * p.Shares[l]
				}
			}
			if astray > all.Shares[l]/2 {
				spikes = append(spikes, fmt.Sprintf("%s of the rows have %s", phrase.Percent(all.Shares[l]), column.spell(l-from)))
			}
		}
	})
	if spikes != nil {
		text = fmt.Sprintf(" Also, %s, which no cluster singles out.", phrase.And(spikes))
	}
	const fewRows = 80 // with which clusters that overlap often pass for one, and the evidence is sure of it
	if f.Rows < fewRows && f.saved.Settings.MaxK > len(f.Clusters) {
		text += " So few rows may hide more."
	}
	if slices.ContainsFunc(f.Warnings, func(w occam.Warning) bool { return w.Code == copiesCode }) {
		text += " Many more rows are identical, and a kind of their own; see the warning."
	}
	return text
}

func (f *Fit) modelsTable() occam.Table {
	t, scores := f.Models.Table(), f.saved.Scores
	add := func(name string, value func(s score) any) {
		t.AddColumn(name, func(i int) any {
			if scores[i].Clusters == 0 {
				return nil
			}
			return value(scores[i])
		})
	}
	if f.saved.Settings.Method == EM {
		add("log_likelihood", func(s score) any { return s.LogLikelihood })
		add("log_occam_factor", func(s score) any { return s.LogEvidence - s.LogLikelihood })
	} else {
		add("clusters", func(s score) any { return s.Clusters })
	}
	t.AddColumn("parameters", func(i int) any { return scores[i].Parameters })
	t.AddColumn("converged", func(i int) any { return scores[i].Converged })
	return t
}

func (f *Fit) clustersTable() occam.Table {
	t := occam.Table{Name: "clusters", Title: "Clusters", Columns: []string{"name", "weight", "rows", "certainty", "group", "profile"}}
	for i, c := range f.Clusters {
		t.Rows = append(t.Rows, []any{fmt.Sprint(i + 1), c.Weight, int(math.Round(c.Weight * float64(f.saved.Rows))), c.Certainty, c.Group, f.profile(i)})
	}
	return t
}

// byCluster starts a table with these columns, and then one for each cluster.
func (f *Fit) byCluster(name, title string, columns ...string) (t *occam.Table, add func(value func(Cluster) float64, labels ...any)) {
	t = &occam.Table{Name: name, Title: title, Columns: columns}
	for i := range f.Clusters {
		t.Columns = append(t.Columns, fmt.Sprint("cluster_", i+1))
	}
	return t, func(value func(Cluster) float64, row ...any) {
		for _, c := range f.Clusters {
			row = append(row, value(c))
		}
		t.Rows = append(t.Rows, row)
	}
}

// columnTables describe the columns within each cluster.
func (f *Fit) columnTables() (tables []occam.Table) {
	means, addMean := f.byCluster("means", "Means", "column")
	spreads, addSpread := f.byCluster("spreads", "Standard deviations", "column")
	levels, addLevel := f.byCluster("levels", "Shares of the levels", "column", "level")
	for _, column := range f.saved.Numbers {
		addMean(func(c Cluster) float64 { return c.Mean[column.Name] }, column.Name)
		addSpread(func(c Cluster) float64 { return c.SD[column.Name] }, column.Name)
	}
	for _, column := range f.saved.Factors {
		for _, level := range column.Levels {
			addLevel(func(c Cluster) float64 { return c.Shares[column.Name][level] }, column.Name, level)
		}
	}
	return slices.DeleteFunc([]occam.Table{*means, *spreads, *levels}, func(t occam.Table) bool { return len(t.Rows) == 0 })
}
