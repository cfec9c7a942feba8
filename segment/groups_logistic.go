package segment

import (
	"context"
	"errors"
	"fmt"

	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// groupPrecision is that of a logistic group's prior: a quarter of XᵀX/n, as much
// as one row can tell at most. It is centred on the law of all rows, so it can only hide a difference.
const groupPrecision = 0.25

// logisticGroups hold the rows, and fit how each pool departs from the law of them all.
type logisticGroups struct {
	*problem
	rows
	added  []int32 // the group of each row
	blocks [][]glm.Block
	common []float64
	prior  linalg.Matrix
}

func (g *logisticGroups) add(r rows, ends []int32) func(int, []int) {
	return func(first int, groups []int) {
		g.put(first, r)
		for code, end := range ends {
			for len(g.added) < first+int(end) {
				g.added = append(g.added, int32(groups[code]))
			}
		}
	}
}

func (g *logisticGroups) start(ctx context.Context, groupOf []int, groups int) ([]*pool, error) {
	for row, i := range g.added {
		g.added[row] = int32(groupOf[i])
	}
	order, ends := sortByCode(table.Column{Codes: g.added, Labels: make([]string, groups)})
	g.rows, g.added, g.prior = g.pick(order), nil, g.spread.Clone()
	simd.Scale(g.prior.Data, g.prior.Data, groupPrecision)
	all := glm.Block{X: g.x, Y: g.y}
	mode, err := logit(ctx, all.Split(), g.prior, make([]float64, g.size()))
	if err != nil {
		return nil, err
	}
	offsets := make([]float64, len(g.y))
	g.common = mode.Beta
	linear(offsets, g.x, 0, g.common)
	pools, from := make([]*pool, groups), int32(0)
	for i, end := range ends {
		g.blocks = append(g.blocks, glm.Block{X: g.x, First: int(from), Y: g.y[from:end], Offset: offsets[from:end]}.Split())
		pools[i], from = &pool{groups: []int{i}, rows: float64(end - from)}, end
	}
	return pools, each(ctx, groups, func(ctx context.Context, i int) error { return g.fit(ctx, pools[i]) })
}

// logit finds the mode of a logistic regression on the blocks' first columns, under a prior that covers the intercept.
func logit(ctx context.Context, blocks []glm.Block, precision linalg.Matrix, start []float64) (glm.Mode, error) {
	solver := (&glm.Data{Link: glm.Logit, Blocks: blocks, Weight: 1}).NewSolver(parallel.Threads(ctx))
	solver.Tolerance = 1e-5
	mode, err := solver.Normal(ctx, index.UpTo[int](len(start)-1), precision, 0, start)
	if errors.Is(err, glm.ErrNoMode) {
		err = fmt.Errorf("a logistic law could not be fitted: %w", err)
	}
	return mode, err
}

func (g *logisticGroups) fit(ctx context.Context, p *pool) error {
	var blocks []glm.Block
	for _, i := range p.groups {
		blocks = append(blocks, g.blocks[i]...)
	}
	mode, err := logit(ctx, blocks, g.prior, make([]float64, g.size()))
	if err != nil {
		return err
	}
	simd.Add(mode.Beta, mode.Beta, g.common)
	p.fitted = p.rows
	p.part, err = partOf(law{Centre: make([]float64, g.size()-1), Beta: mode.Beta, Covariance: mode.Covariance})
	return err
}

// join refits, unless a pool of several groups absorbs a far smaller one. Then the product of their normals
// serves, so that thousands of groups do not take as many fits. Segments are joined from single groups, and so always refitted.
func (g *logisticGroups) join(ctx context.Context, pools ...*pool) (*pool, error) {
	all := union(pools)
	if len(pools) != 2 || len(all.groups) == 2 || all.rows < glm.BlockRows || all.rows > 1.1*max(pools[0].fitted, pools[1].fitted) {
		return all, g.fit(ctx, all)
	}
	all.information, all.Centre, all.Beta = linalg.New(g.size(), g.size()), pools[0].Centre, make([]float64, g.size())
	for i, factor := range []*part{&pools[0].part, &pools[1].part, {law{Beta: g.common}, g.prior}} {
		sign := 1 - 2*indicator(i == 2) // the prior is in both, and must count once
		simd.AddScaled(all.information.Data, all.information.Data, factor.information.Data, sign)
		for j := range all.Beta {
			all.Beta[j] += sign * simd.Dot(factor.Beta, factor.information.Row(j))
		}
	}
	factor, ok := all.information.Cholesky()
	if !ok {
		return all, g.fit(ctx, all)
	}
	factor.Solve(all.Beta)
	all.fitted = max(pools[0].fitted, pools[1].fitted)
	return all, nil
}

func (g *logisticGroups) testable(p *pool) bool { return p.rows > float64(g.size()) }

func (g *logisticGroups) means(p *pool) []float64 {
	means := make([]float64, g.size())
	for _, i := range p.groups {
		for _, b := range g.blocks[i] {
			for j := range means {
				means[j] += simd.Sum(g.column(j)[b.First:][:b.Len()]) / p.rows
			}
		}
	}
	return means
}

func (g *logisticGroups) logLikelihood(group, of *pool) (log float64) {
	w := workspaces.Get().(*workspace)
	defer workspaces.Put(w)
	for _, b := range g.blocks[group.groups[0]] {
		for from := 0; from < b.Len(); from += blockRows {
			y := b.Y[from:min(from+blockRows, b.Len())]
			log += simd.Sum(logBernoulli(y, b.X, b.First+from, of.Beta, w))
		}
	}
	return log
}

// misfit finds none, since a few yeses and noes refute nothing.
func (g *logisticGroups) misfit(_, _ *pool) float64 { return 0 }
