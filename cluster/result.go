package cluster

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// Result implements [occam.Model]. It has no intervals, and ignores their level.
func (f *Fit) Result(float64) occam.Result {
	v := &f.saved
	result := occam.Result{
		Command: "cluster", Answer: f.answer(), Warnings: f.Warnings, Plots: f.plots(),
		Summary: []occam.Fact{
			{Name: "k", Value: len(f.Clusters)}, {Name: "groups", Value: slices.Max(v.Groups)}, {Name: "model", Value: f.Models[0].Name},
			{Name: "rows", Value: v.Rows}, {Name: "rows_skipped", Value: v.Skipped},
		},
		Tables: []occam.Table{f.clustersTable()},
	}
	if len(f.Clusters) > 1 {
		result.Notes = append(result.Notes, "A cluster's certainty is the probability that its rows give to it, on average. Clusters in one group have no gap between them.")
	}
	if slices.ContainsFunc(v.Scores, func(s score) bool { return !s.Converged }) {
		result.Notes = append(result.Notes, "A model that did not converge was stopped as it could not win, and its evidence is understated. One with no evidence collapsed onto a few rows or values.")
	}
	if len(v.Numbers) > 0 {
		result.Tables = append(result.Tables, f.meansTable())
	}
	if len(v.Factors) > 0 {
		result.Tables = append(result.Tables, f.levelsTable())
	}
	result.Tables = append(result.Tables, f.modelsTable())
	return result
}

func (f *Fit) answer() string {
	v, k := &f.saved, len(f.Clusters)
	rows, count := phrase.Count(v.Rows, "row"), phrase.Count(k, "cluster")
	var shares []string
	for _, c := range f.Clusters {
		shares = append(shares, phrase.Percent(c.Weight))
	}
	answer := fmt.Sprintf("The %s fall into %s, which hold %s of them.", rows, count, phrase.And(shortList(shares)))
	switch groups := slices.Max(v.Groups); {
	case k == 1:
		answer = fmt.Sprintf("The %s show no clusters: one fits them best.", rows)
	case groups == 1:
		answer = fmt.Sprintf("The %s take %s to fit, but there is no gap between any of them: they may be one skewed or heavy-tailed group.", rows, count)
	case groups < k:
		answer = fmt.Sprintf("The %s take %s to fit, but gaps part them into only %d groups.", rows, count, groups)
	}
	rival := slices.IndexFunc(v.Scores, func(s score) bool { return s.Clusters != k && s.Clusters > 0 })
	switch {
	case rival >= 0:
		return fmt.Sprintf("%s The evidence prefers %s to %d %s.", answer, count, v.Scores[rival].Clusters, phrase.Odds(v.Scores[0].LogEvidence-v.Scores[rival].LogEvidence))
	case v.Settings.MinK == v.Settings.MaxK:
		if k == 1 {
			answer = fmt.Sprintf("The %s were fitted as one cluster.", rows)
		}
		return answer + " No other number of clusters was tried."
	}
	return answer + " With any other number tried, the extra clusters emptied or collapsed."
}

// patching warns of clusters that no gap parts.
func (f *Fit) patching() (occam.Warning, bool) {
	members := make([][]string, len(f.Clusters))
	for i, c := range f.Clusters {
		members[c.Group-1] = append(members[c.Group-1], fmt.Sprint(i+1))
	}
	var lists []string
	for _, names := range members {
		if len(names) > 1 {
			lists = append(lists, phrase.And(names))
		}
	}
	return occam.Warn("no-gap", "There is no gap between clusters %s. They may be groups that overlap, or only patch the shape of one that is skewed or "+
		"heavy-tailed; taking logarithms of skewed columns would tell.", strings.Join(lists, ", nor between ")), len(lists) > 0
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

func (f *Fit) meansTable() occam.Table {
	t := occam.Table{Name: "means", Title: "Numbers in each cluster", Columns: []string{"column", "cluster", "mean", "sd"}}
	for _, column := range f.saved.Numbers {
		for i, c := range f.Clusters {
			t.Rows = append(t.Rows, []any{column.Name, fmt.Sprint(i + 1), c.Mean[column.Name], c.SD[column.Name]})
		}
	}
	return t
}

func (f *Fit) levelsTable() occam.Table {
	t := occam.Table{Name: "levels", Title: "Share of each level in each cluster", Columns: []string{"column", "level"}}
	for i := range f.Clusters {
		t.Columns = append(t.Columns, fmt.Sprint("cluster_", i+1))
	}
	for _, column := range f.saved.Factors {
		for _, level := range column.Levels {
			row := []any{column.Name, level}
			for _, c := range f.Clusters {
				row = append(row, c.Shares[column.Name][level])
			}
			t.Rows = append(t.Rows, row)
		}
	}
	return t
}

// A trait is a way in which a cluster differs from the other rows. Its size is in standard deviations of all rows.
type trait struct {
	text string
	size float64
}

// profile says who is in a cluster, by the few traits that set it furthest from the other rows.
func (f *Fit) profile(i int) string {
	v := &f.saved
	if len(v.Parts) == 1 {
		return "all rows"
	}
	p, all := v.Parts[i], f.overall()
	// A cluster's distance from the whole, over the weight of the rest, is its distance from the rest.
	rest := 1 - p.Weight
	var traits []trait
	for j, column := range v.Numbers {
		side, shift := "high", (p.Mean[j]-all.Mean[j])/rest
		if shift < 0 {
			side = "low"
		}
		traits = append(traits, trait{fmt.Sprintf("%s %s (%s)", side, column.Name, column.spell(p.Mean[j])), math.Abs(shift)})
	}
	f.rows.eachFactor(func(u, from, to int) {
		var best trait
		for l := from; l < to; l++ {
			if size := (p.Shares[l] - all.Shares[l]) / rest / math.Sqrt(all.Shares[l]*(1-all.Shares[l])); size > best.size && p.Shares[l] > 0.1 {
				best = trait{fmt.Sprintf("%s=%s (%s)", v.Factors[u].Name, v.Factors[u].Levels[l-from], phrase.Percent(p.Shares[l])), size}
			}
		}
		traits = append(traits, best)
	})
	slices.SortStableFunc(traits, func(a, b trait) int { return cmp.Compare(b.size, a.size) })
	const most, least = 3, 0.4
	var texts []string
	for _, t := range traits[:min(most, len(traits))] {
		if t.size >= least {
			texts = append(texts, t.text)
		}
	}
	switch spread := p.shape().trace(p.Covariance) / float64(len(v.Numbers)); {
	case len(texts) > 0:
		return strings.Join(texts, ", ")
	case spread > 1:
		return "near the average, and widely spread"
	}
	return "near the average"
}

// overall returns the mean and the shares of the whole mixture.
func (f *Fit) overall() part {
	all := part{Mean: make([]float64, len(f.saved.Numbers)), Shares: make([]float64, f.coding.allLevels)}
	for _, p := range f.saved.Parts {
		simd.AddScaled(all.Mean, all.Mean, p.Mean, p.Weight)
		simd.AddScaled(all.Shares, all.Shares, p.Shares, p.Weight)
	}
	return all
}

// spell writes a standardised value in the column's units, to a tenth of its sd or better.
func (n number) spell(standardised float64) string {
	value := n.Centre + n.Scale*standardised
	digits := min(17, max(3, int(math.Ceil(math.Log10(math.Abs(value)/n.Scale+1)))+2))
	if math.Abs(value) >= 100 && math.Abs(value) < 1e12 && n.Scale >= 10 {
		return phrase.Whole(int64(math.Round(value)))
	}
	return fmt.Sprintf("%.*g", digits, value)
}
