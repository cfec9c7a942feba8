package cluster

import (
	"context"
	"math"
	"slices"
	"strings"

	"github.com/occam/occam"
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
	Warnings []occam.Warning

	saved  saved
	rows   rows // with no cells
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
	// Mean and SD are by column of numbers, and Shares by column and level.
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
	v.Hash, v.Certainty, v.Groups = s.x.hash(), s.x.certainty(v.Parts), make([]int, len(v.Parts))
	const testedRows, drawnRows = 20_000, 1500
	tested := newSample(s.x, v.Parts, testedRows)
	groups := in.findGroups(tested, v.Parts)
	for number, g := range groups {
		for _, i := range g.clusters {
			v.Groups[i] = number + 1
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
func (x *data) hash() uint64 {
	var f occam.Fingerprint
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

// certainty returns, for each part, the mean of its probability over its rows.
func (x *data) certainty(parts []part) []float64 {
	sums, squares := make([]float64, len(parts)), make([]float64, len(parts))
	terms, _ := termsOf(parts, &x.coding) // they were inverted when they were fitted
	x.each(terms, func(_ *block, w *workspace) bool {
		for i, chances := range w.chances {
			sums[i], squares[i] = sums[i]+simd.Sum(chances), squares[i]+simd.Dot(chances, chances)
		}
		return true
	})
	for i, sum := range sums {
		squares[i] = min(1, squares[i]/max(sum, 1e-300))
	}
	return squares
}

// describe puts the parts in the data's units.
func (f *Fit) describe() {
	v := &f.saved
	for i, p := range v.Parts {
		c := Cluster{p.Weight, v.Certainty[i], map[string]float64{}, map[string]float64{}, map[string]map[string]float64{}, v.Groups[i]}
		for j, column := range v.Numbers {
			c.Mean[column.Name] = column.Centre + column.Scale*p.Mean[j]
			c.SD[column.Name] = column.Scale * math.Sqrt(p.Covariance[p.shape().diagonal(j)]*p.widening())
		}
		f.rows.eachFactor(func(u, from, _ int) {
			shares := map[string]float64{}
			for l, level := range v.Factors[u].Levels {
				shares[level] = p.Shares[from+l]
			}
			c.Shares[v.Factors[u].Name] = shares
		})
		f.Clusters = append(f.Clusters, c)
	}
}
