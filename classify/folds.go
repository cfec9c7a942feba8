package classify

import (
	"cmp"
	"context"
	"hash/fnv"
	"math"
	"slices"

	"github.com/occam/occam/internal/glm"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/markov"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// canonical sorts rows by class and then by standardised distance from the mean, so that the folds dealt
// from them depend neither on units nor on the order of rows or columns. A weighted sum of the cells breaks ties.
func (f *Fit) canonical(rows examples, e *encoder) examples {
	n := len(rows.classes)
	distances, ties, z := make([]float64, n), make([]float64, n), make([]float64, n)
	for _, number := range e.Numbers {
		simd.Affine(z, rows.columns[number.Feature].Values, number.Mean, 1/number.SD, 0)
		own := unitHash(f.Features[number.Feature].Name)
		for row, value := range z {
			if !math.IsNaN(value) {
				distances[row], ties[row] = distances[row]+value*value, ties[row]+own*value
			}
		}
	}
	for i, column := range rows.columns {
		hashes := make([]float64, 1+len(column.Labels))
		for code, label := range column.Labels {
			hashes[1+code] = unitHash(f.Features[i].Name + "=" + label)
		}
		for row, code := range column.Codes {
			ties[row] += hashes[1+code]
		}
	}
	order := index.UpTo[int32](n)
	slices.SortFunc(order, func(a, b int32) int {
		if rows.classes[a] != rows.classes[b] {
			return cmp.Compare(rows.classes[a], rows.classes[b])
		}
		return cmp.Or(cmp.Compare(float32(distances[a]), float32(distances[b])), cmp.Compare(ties[a], ties[b])) // rounding must not break a tie
	})
	return rows.pick(order)
}

// unitHash maps text to a number between 0 and 1.
func unitHash(text string) float64 {
	h := fnv.New64a()
	h.Write([]byte(text))
	return float64(h.Sum64()*0x9e3779b97f4a7c15>>11) / (1 << 53)
}

// deal splits sorted rows into folds that are held out in turn, and a last part that never
// is: the classes of a single row, which no model could predict without it.
func deal(rows examples, count int) (parts []examples) {
	hands, dealt, classes := make([][]int32, count+1), 0, rows.classes
	for row, class := range classes {
		if (row == 0 || classes[row-1] != class) && (row+1 == len(classes) || classes[row+1] != class) {
			hands[count] = append(hands[count], int32(row))
		} else {
			hands[dealt%count] = append(hands[dealt%count], int32(row))
			dealt++
		}
	}
	for i, hand := range hands {
		if len(hand) > 0 || i == count {
			parts = append(parts, rows.pick(hand))
		}
	}
	return parts
}

// heldOut returns the scores of each fold under the model of the other parts.
func (c *contest) heldOut(ctx context.Context, m Model) (scores [][]float64, err error) {
	var without func(fold int) (scorer, error)
	outer := ctx
	switch m {
	case Naive:
		without, err = c.naiveFolds(ctx)
	case Logistic:
		outer = parallel.WithThreads(ctx, 1) // the folds share a solver, which has its own threads
		without, err = c.logisticFolds(ctx)
	default:
		without = func(fold int) (scorer, error) {
			return c.train(parallel.WithThreads(ctx, 1), m, c.encoder, c.allBut(fold), nil)
		}
	}
	if err != nil {
		return nil, err
	}
	scores, failures := newScores(len(c.classes), len(c.truth)), make([]error, len(c.tests))
	err = parallel.For(outer, len(failures), func(_, fold int) {
		var model scorer
		if model, failures[fold] = without(fold); failures[fold] != nil {
			return
		}
		from, own := 0, make([][]float64, len(scores))
		for _, part := range c.tests[:fold] {
			from += len(part.classes)
		}
		for class := range own {
			own[class] = scores[class][from:][:len(c.tests[fold].classes)]
		}
		model.score(own, c.tests[fold].columns)
	})
	return scores, cmp.Or(err, cmp.Or(failures...))
}

func (c *contest) allBut(fold int) blocks {
	return func(visit func(block)) error {
		for i, b := range c.blocks {
			if i != fold && len(b.classes) > 0 {
				visit(b)
			}
		}
		return nil
	}
}

// naiveFolds counts each part once, and merges. The order of a chain is set once, on all rows.
func (c *contest) naiveFolds(ctx context.Context) (func(int) (scorer, error), error) {
	counted, blank := make([]*Stats, len(c.parts)), c.stats.empty()
	for i := range c.Features {
		if chain, ok := c.tokensOf(i).(*markov.Scorer); ok {
			blank.settings.Order = &chain.Chosen.Order
		}
	}
	err := parallel.For(ctx, len(counted), func(_, i int) {
		part := c.parts[i]
		target := table.Column{Kind: table.Levels, Codes: part.classes, Labels: c.classes}
		counted[i] = blank.empty()
		_ = counted[i].addBatch(&table.Batch{Rows: len(part.classes), Columns: append(slices.Clip(part.columns), target)}, counted[i]) // they were counted before
	})
	return func(fold int) (scorer, error) {
		others := blank.empty(c.classes...)
		for i, s := range counted {
			if i != fold {
				others.copy(s, others.meet(s.classes.Names...))
			}
		}
		return fitNaive(parallel.WithThreads(ctx, 1), others, c.levels)
	}, err
}

// logisticFolds sets the prior's scale once, on all the parts.
func (c *contest) logisticFolds(ctx context.Context) (_ func(int) (scorer, error), err error) {
	var all []glm.Block
	_ = c.allBut(-1)(func(b block) { all = append(all, b.forLogit()) }) // it cannot fail
	solver := c.newLogit(ctx, c.encoder, all)
	c.logit, err = solver.Tune(ctx, nil)
	solver.Tolerance = 1e-3
	return func(fold int) (scorer, error) {
		clear(all[fold].Weights)
		defer fill(all[fold].Weights, 1)
		fit, err := solver.Fit(ctx, c.logit.Precision, c.logit)
		if err != nil {
			return nil, err
		}
		return c.logistic(c.encoder, fit), nil
	}, err
}
