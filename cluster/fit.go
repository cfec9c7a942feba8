package cluster

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// A Fit is a ranking of mixtures, and the clusters of the best. It is a [table.Predictor].
type Fit struct {
	// Models has every candidate; one that collapsed has the log evidence −Inf.
	Models occam.Ranking
	// Clusters are those of the best model, the largest first.
	Clusters []Cluster
	// Probability is that of so many clusters, summed over the models that have them.
	// If Groups is fewer it is no probability of so many real clusters, and the answer leaves it out.
	Probability float64
	// Groups counts the groups of clusters that gaps part.
	Groups int
	// Rows counts the rows used, and RowsSkipped those that a warning says were left out.
	Rows, RowsSkipped int64
	Warnings          []occam.Warning

	saved  saved
	rows   rows // with no cells
	inputs []table.Field
	places []int // of the factors among the inputs
	coding coding
	terms  []term
	sets   map[string]*table.LevelSet
	sample *sample // only in a fresh fit
}

// A Cluster is a component that holds at least half a row.
type Cluster struct {
	// Weight is its share of the rows.
	Weight float64
	// Certainty is the probability that its rows give to it, on average.
	Certainty float64
	// Mean and SD are by column of numbers, and NaN if none of its rows has a value there. Shares are by column and level.
	Mean, SD map[string]float64
	Shares   map[string]map[string]float64
	// Group counts from 1. Clusters with no gap between them have the same one.
	Group int
}

// A score is what is kept of a candidate.
type score struct {
	Name       string `json:"name"`
	Parameters int    `json:"parameters"`
	K          int    `json:"k"`
	// Clusters is 0 if every start collapsed, and then the rest means nothing.
	Clusters      int     `json:"clusters"`
	LogEvidence   float64 `json:"log_evidence"`
	LogLikelihood float64 `json:"log_likelihood,omitempty"`
	Converged     bool    `json:"converged"`
}

func newFit(ctx context.Context, m Mixture, in *input, s *search) (*Fit, error) {
	best := s.best()
	v := saved{Settings: m, columns: in.columns, Skipped: in.skipped, Rows: s.x.n}
	for _, c := range s.ranked() {
		entry := score{Name: c.name, Parameters: c.parameters(&in.rows), K: c.k}
		if c.run != nil {
			entry.Clusters, entry.LogEvidence, entry.Converged = s.occupied(c.parts), c.score+in.jacobian, c.run.Converged
			if m.Method == EM {
				entry.LogLikelihood = c.run.Objective + in.jacobian
			}
		}
		v.Scores = append(v.Scores, entry)
	}
	var total float64
	for _, i := range heaviest(best.parts)[:v.Scores[0].Clusters] {
		v.Parts, total = append(v.Parts, best.parts[i]), total+best.parts[i].Weight
	}
	for i := range v.Parts {
		v.Parts[i].Weight /= total
	}
	for _, objective := range best.run.Trace {
		v.Trace = append(v.Trace, objective+in.jacobian)
	}
	v.Hash, v.Members = s.x.hash(in.Numbers), s.x.survey(v.Parts)
	const testedRows, drawnRows = 20_000, 1500
	tested := newSample(s.x, v.Parts, testedRows)
	groups := in.findGroups(tested, v.Parts)
	for number, g := range groups {
		for _, i := range g.clusters {
			v.Members[i].Group = number + 1
		}
	}
	in.warnOfPatches(tested, groups)
	// Where most clusters are patches, more would only be finer patches.
	if best.k == m.MaxK && best.k == len(v.Parts) && m.MaxK > m.MinK && 2*len(groups) > best.k {
		in.warn("largest-k", "The best mixture has the most clusters that were tried, so more may fit better; try --k 1:%d.", min(2*m.MaxK, MaxClusters))
	}
	if collapsed := slices.DeleteFunc(slices.Clone(v.Scores), func(s score) bool { return s.Clusters > 0 }); len(collapsed) > 0 && len(in.coarse) > 0 {
		in.warn("collapsed", "%s collapsed onto a few rows or values and could not be ranked%s.", phrase.Count(len(collapsed), "mixture"), in.remedy(Mixture{}))
	}
	v.Warnings = in.warnings
	fit, err := v.fit()
	if err != nil {
		return nil, err
	}
	fit.sample = newSample(s.x, v.Parts, drawnRows)
	return fit, ctx.Err()
}

// remedy says what to do about collapsed mixtures, to end a sentence.
func (in *input) remedy(m Mixture) string {
	var ways []string
	if len(in.coarse) > 0 {
		ways = append(ways, "read columns with few values as levels, with --categorical "+strings.Join(in.coarse[:min(len(in.coarse), 20)], ","))
	}
	if m.MinK > 1 {
		ways = append(ways, "allow fewer clusters in --k")
	}
	if len(m.Covariance) > 0 || len(ways) == 0 {
		ways = append(ways, "allow the diagonal and spherical forms in --covariance")
	}
	return "; " + phrase.Or(ways)
}

// hash identifies the rows, in any order.
func (x *data) hash(numbers []number) uint64 {
	var f occam.Fingerprint
	for _, column := range numbers {
		f.Add(column.Centre, column.Scale)
	}
	for i := range x.blocks {
		for j := range x.d {
			f.Add(x.blocks[i].x.Column(j)...)
		}
	}
	for _, column := range x.levels {
		for _, row := range x.order {
			f.Add(float64(column[row]))
		}
	}
	return f.Hash
}

// members is what is known of the rows of a cluster.
type members struct {
	Certainty float64 `json:"certainty"`
	Group     int     `json:"group"`
	// Missing is the share of them that lacks each number.
	Missing []float64 `json:"missing"`
}

// survey describes the rows of each part.
func (x *data) survey(parts []part) []members {
	all, counts := make([]members, len(parts)), make([]float64, len(parts))
	for i := range all {
		all[i].Missing = make([]float64, x.d)
	}
	terms, _ := termsOf(parts, &x.coding) // they were inverted when they were fitted
	x.each(terms, func(b *block, w *workspace) bool {
		for i, chances := range w.chances {
			counts[i], all[i].Certainty = counts[i]+simd.Sum(chances), all[i].Certainty+simd.Dot(chances, chances)
			for _, p := range b.gaps {
				weight := simd.Sum(chances[p.from:p.to])
				for _, j := range p.missing {
					all[i].Missing[j] += weight
				}
			}
		}
		return true
	})
	for i, count := range counts {
		share := func(part float64) float64 { return min(1, part/max(count, 1e-300)) }
		all[i].Certainty = share(all[i].Certainty)
		for j, missing := range all[i].Missing {
			all[i].Missing[j] = share(missing)
		}
	}
	return all
}

// describe puts the parts in the data's units.
func (f *Fit) describe() {
	v := &f.saved
	for i, p := range v.Parts {
		c := Cluster{p.Weight, v.Members[i].Certainty, map[string]float64{}, map[string]float64{}, map[string]map[string]float64{}, v.Members[i].Group}
		for j, column := range v.Numbers {
			c.Mean[column.Name] = column.Centre + column.Scale*p.Mean[j]
			c.SD[column.Name] = column.Scale * math.Sqrt(p.Covariance[p.shape().diagonal(j)]*em.Widening(p.Tails))
			if missing := v.Members[i].Missing[j]; missing > 0 && (1-missing)*p.Weight*float64(v.Rows) < occupied {
				c.Mean[column.Name], c.SD[column.Name] = math.NaN(), math.NaN()
			}
		}
		f.rows.eachFactor(func(u, from, _ int) {
			shares := map[string]float64{}
			for l, level := range v.Factors[u].Levels {
				shares[level] = p.Shares[from+l]
			}
			c.Shares[v.Factors[u].Name] = shares
		})
		f.Clusters, f.Groups = append(f.Clusters, c), max(f.Groups, c.Group)
	}
	for i, s := range v.Scores {
		if s.Clusters == len(v.Parts) {
			f.Probability = min(1, f.Probability+f.Models[i].Probability)
		}
	}
}
