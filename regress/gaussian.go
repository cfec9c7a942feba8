package regress

import (
	"context"
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/zellner"
)

// gaussian is the fitter for normal noise, which needs only the correlations.
type gaussian struct{ *problem }

func (g gaussian) weigh(ctx context.Context, models []*scored) error {
	return g.solveEach(ctx, len(models), func(i int) []int { return models[i].Terms }, func(i int, s solution) {
		models[i].LogEvidence = g.score.ExactLogFactor(len(s.Columns), s.rss)
		g.setFit(models[i], s.rss)
	})
}

func (g gaussian) setFit(model *scored, rss float64) {
	model.RSS, model.LogRatio = rss, -g.n/2*math.Log(rss)
}

func (g gaussian) componentsOf(ctx context.Context, subsets []weighted, skewed bool) ([]*component, error) {
	all := make([]*component, len(subsets))
	return all, g.solveEach(ctx, len(all), func(i int) []int { return subsets[i].Terms }, func(i int, s solution) {
		c, k := &component{solution: s, weight: subsets[i].Weight}, len(s.Columns)
		// With many rows to a slope, δ is too small for its skew to show.
		if shares := min(16, 1+int(256*c.weight)); skewed && shares > 1 && g.n < 200*float64(k) {
			_, c.shrinkages = g.score.Integrate(k, (1-c.rss)/c.rss, shares)
		} else {
			c.shrinkages = []zellner.Shrinkage{g.score.Shrinkage(k, c.rss)}
		}
		all[i] = c
	})
}

func (g gaussian) unpenalised(_ context.Context, columns []int) (normal, float64, error) {
	s, _ := g.solve(columns, nil)
	df := g.n - 1 - float64(len(columns))
	simd.Scale(s.Covariance.Data, s.Covariance.Data, s.rss/df)
	return s.normal, df, nil
}

func (gaussian) keep(context.Context, *findings) error { return nil }

// A sweptCursor follows a subset in a tableau.
type sweptCursor struct {
	*tableau
	changed []int
	cleared float64 // the work when it last was
}

func (g gaussian) newCursor() cursor { return &sweptCursor{tableau: newTableau(g.dense())} }

func (c *sweptCursor) clear() {
	c.empty()
	for _, j := range c.ColumnsOf(c.kept) {
		c.add(j, 0, 0)
	}
	c.cleared = c.work
}

func (c *sweptCursor) flip(term int, in []bool) bool {
	columns, added := c.Terms[term].Columns, 0
	if !in[term] {
		for c.score.Allows(len(c.active)+len(columns)-added) && added < len(columns) && c.add(columns[added], 0, linalg.Aliased) {
			added++
		}
		if added == len(columns) {
			return true
		}
		columns = columns[:added]
	}
	for _, j := range columns {
		c.drop(j, 0)
	}
	return in[term]
}

func (c *sweptCursor) logFactor(in []bool, changed ...int) float64 {
	slopes, rss := len(c.active), c.rss()
	c.changed, c.work = c.changed[:0], c.work+40
	for _, t := range changed {
		columns := c.Terms[t].Columns
		if c.changed, slopes = append(c.changed, columns...), slopes+len(columns); in[t] {
			slopes -= 2 * len(columns)
		}
	}
	if !c.score.Allows(slopes) {
		return math.Inf(-1)
	}
	if len(changed) > 0 {
		if rss = c.rssAfter(c.changed); !(rss < math.Inf(1)) {
			return math.Inf(-1)
		}
	}
	return c.score.LogFactor(slopes, floored(rss))
}

func (c *sweptCursor) spent() float64 { return c.work }

// stale is true whenever starting afresh is a small part of the work.
func (c *sweptCursor) stale() bool {
	k := float64(len(c.active))
	return c.work-c.cleared > 20*k*(k+4)*(8+float64(c.y)/4)
}
