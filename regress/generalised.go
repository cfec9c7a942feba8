package regress

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/design"
	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// maxCells bounds the rows × columns of a logistic or Poisson regression, which are held in memory.
const maxCells = 1e9

// findGeneralised reads the rows of a logistic or Poisson regression, and searches.
func (p *problem) findGeneralised(ctx context.Context, plan *design.Plan, src table.Source) (*findings, error) {
	if p.n*float64(p.y) > maxCells || p.y > design.MaxColumns && !p.settings.Prior.shrinks() {
		return nil, fmt.Errorf("a %s regression is limited to %s columns and %s cells, counting each level; give fewer with --features",
			p.settings.Family, phrase.Whole(design.MaxColumns), phrase.Whole(int64(maxCells)))
	}
	data, err := p.load(ctx, plan, src)
	if err != nil {
		return nil, err
	}
	l, err := newLaplace(ctx, p, data)
	if err != nil {
		return nil, err
	}
	var found *findings
	if p.settings.Family.counts() {
		found, err = l.findCounts(ctx)
	} else if found, err = l.search(ctx, p.find); err == nil {
		found.Fingerprint = new(occam.Fingerprint)
		for _, b := range data.Blocks {
			found.Fingerprint.Add(b.Y...)
		}
	}
	if err != nil {
		return nil, err
	}
	found.Warnings = append(found.Warnings, l.separation(ctx, plan.Response())...)
	return found, ctx.Err()
}

func (p *problem) load(ctx context.Context, plan *design.Plan, src table.Source) (*glm.Data, error) {
	data := &glm.Data{Link: glm.Logit, Weight: 1}
	if p.settings.Family.counts() {
		data.Link = glm.Log
	}
	var memory bulk.Slab[float64]
	err := src.Scan(ctx, table.Request{Fields: plan.Inputs, MinRows: glm.BlockRows}, func(batch *table.Batch) (func() error, error) {
		w := p.Write(batch, &memory)
		block := glm.Block{X: w.X, Y: w.Response}
		for i, y := range block.Y {
			row := int(w.Used[i])
			if block.Y[i] = p.observed(y); data.Link == glm.Log && (y < 0 || y != math.Floor(y)) {
				return nil, fmt.Errorf("%s: %q is %v, but a count is a whole number, 0 or more", batch.Where(row), plan.Response(), y)
			}
			if p.settings.Exposure == "" {
				continue
			}
			exposure := batch.Columns[plan.Carried].Values[row]
			if block.Offset = append(block.Offset, math.Log(exposure)); exposure <= 0 {
				return nil, fmt.Errorf("%s: the exposure %q is %v, but must be above 0; leave out such rows", batch.Where(row), p.settings.Exposure, exposure)
			}
		}
		blocks := block.Split()
		return func() error { data.Blocks = append(data.Blocks, blocks...); return nil }, nil
	})
	if err == nil && float64(data.Rows()) != p.n {
		err = errors.New("the table changed while it was being read")
	}
	return data, err
}

// observed turns a response into what is modelled: for a logistic regression, 1 for the event and else 0.
func (p *problem) observed(response float64) float64 {
	switch {
	case p.settings.Family != Logistic:
		return response
	case response == p.event:
		return 1
	}
	return 0
}

const overdispersion = "overdispersion"

// findCounts searches, and again with the likelihood tempered if the counts vary more than Poisson's do.
func (l *laplace) findCounts(ctx context.Context) (*findings, error) {
	var plain *findings
	var err error
	if l.settings.Family == Poisson || l.full == nil {
		if plain, err = l.search(ctx, l.find); err != nil {
			return nil, err
		}
	}
	dispersion, significant := l.dispersion(plain)
	if l.settings.Family == Poisson && !(significant && dispersion > 1.2) {
		return plain, nil
	}
	dispersion = max(1, dispersion)
	tempered, err := newLaplace(ctx, l.problem, &glm.Data{Link: glm.Log, Blocks: l.data.Blocks, Weight: 1 / dispersion})
	if err != nil {
		return nil, err
	}
	found, err := tempered.search(ctx, l.find)
	if err != nil {
		return nil, err
	}
	if l.settings.Family == Poisson {
		plain.Adjusted, found = found.Inclusion, plain
		for i := range found.Effects {
			found.Effects[i].Scale *= math.Sqrt(dispersion)
		}
		found.Warnings = append(found.Warnings, occam.Warn(overdispersion, "The counts vary %.3g times as much as Poisson counts do, so models, coefficients "+
			"and predictions are too certain. The answer, adjusted_inclusion and effects allow for it; --family quasipoisson does so throughout.", dispersion))
	}
	found.Dispersion = dispersion
	return found, nil
}

// dispersion returns Pearson's χ² per degree of freedom, under all the columns if
// there are rows enough and else under the weightiest model, and whether it exceeds 1 at the level 0.002.
func (l *laplace) dispersion(found *findings) (ratio float64, significant bool) {
	var best normal
	if l.full != nil {
		best = l.normalAt(l.allColumns(), *l.full)
	} else {
		best = slices.MaxFunc(found.Normals, func(a, b weightedNormal) int { return int(math.Copysign(1, a.Weight-b.Weight)) }).normal
	}
	columns, pearson := best.Columns[:len(best.Columns)-1], 0.0
	df := l.n - 1 - float64(len(columns))
	if df < 1 {
		return 1, false
	}
	// Where means are small a few rows dominate χ², whose variance is then Σ(2 + 1/μ).
	var variance float64
	l.data.EachRow(columns, best.Mean, func(y, _, mean []float64) {
		for i, mu := range mean {
			mu = max(mu, 1e-3)
			pearson, variance = pearson+(y[i]-mu)*(y[i]-mu)/mu, variance+(2+1/mu)*df/l.n
		}
	})
	_, logTail := special.LogIncompleteGamma(df*df/variance, pearson*df/variance)
	return pearson / df, logTail < math.Log(0.002)
}
