package gp

import (
	"context"
	"math"
	"slices"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// A member is a kernel at some values, with its share of a prediction.
type member struct {
	kernel *kernel
	weight float64
}

const (
	// leastShare is the probability, against the best kernel's, from which another has a part in predictions.
	leastShare = 0.01
	maxMembers = 100
	// rowBudget bounds the cost of predicting one row by all members. With more rows there is less doubt to allow for.
	rowBudget = 4e5
)

// ensembleOf stands for the posterior over kernels and their values by as many members as are cheap:
// first the peaks of the leading models, the best first, and then points around each.
func (d *data) ensembleOf(ctx context.Context, models []*fitted) (members []member) {
	budget := min(rowBudget*float64(d.len()), cheap)
	affords := func(m *fitted, count int) bool {
		cost := float64(count) * d.plan(m.kernel).cost
		if len(members) > 0 && (cost > budget || len(members)+count > maxMembers) {
			return false
		}
		budget -= cost
		return true
	}
	for _, m := range models {
		share := math.Exp(m.score() - models[0].score())
		if share < leastShare || !affords(m, 1) {
			break
		}
		members = append(members, member{m.kernel, share})
	}
	s := newSolver(d)
	for i, m := range models[:len(members)] {
		if !affords(m, 2*len(m.parameters)) {
			continue
		}
		around := s.around(ctx, m)
		members[i].weight /= 1 + totalWeight(around)
		for _, point := range around {
			members = append(members, member{point.kernel, point.weight * members[i].weight})
		}
	}
	return members
}

func totalWeight(members []member) (total float64) {
	for _, m := range members {
		total += m.weight
	}
	return total
}

// around returns two points on each axis of a model's posterior. With the peak, of weight 1, they would have the moments of
// a normal one. Each is reweighted by how far the posterior is from normal there, as in Rue, Martino and Chopin (2009).
func (s *solver) around(ctx context.Context, m *fitted) (points []member) {
	if len(m.parameters) == 0 {
		return nil
	}
	const mostExcess = 2 // of a point's log weight, since one point cannot stand for a long ridge
	radius, peak := math.Sqrt(float64(len(m.parameters)+1)), m.logLikelihood()+logPrior(m.kernel, m.parameters)
	variances, axes := linalg.NewEigen(m.covariance.Clone()).Leading(len(m.parameters))
	for i, variance := range variances {
		for _, side := range []float64{-1, 1} {
			k := m.kernel.clone()
			for a, p := range m.parameters {
				p.set(k, p.get(k)+side*radius*math.Sqrt(max(variance, 0))*axes.At(i, a))
			}
			if v, err := s.likelihood(ctx, k); err == nil && k.check() == nil {
				excess := v.logLikelihood() + logPrior(k, m.parameters) - peak + radius*radius/2
				if weight := math.Exp(min(excess, mostExcess)) / 2; weight > leastShare {
					points = append(points, member{k, weight})
				}
			}
		}
	}
	return points
}

// A predictor sets the mean and variance of the centred target in new rows. Many goroutines may use it.
type predictor func(x points, mean, variance []float64)

// averaged gives the moments of the members' mixture.
func averaged(members []member, each []predictor) predictor {
	return func(x points, mean, variance []float64) {
		each[0](x, mean, variance)
		own, spread, total := slices.Clone(mean), slices.Clone(variance), members[0].weight
		for i := 1; i < len(members); i++ {
			each[i](x, own, spread)
			total += members[i].weight
			share := members[i].weight / total
			simd.Sub(own, own, mean)
			simd.AddScaled(mean, mean, own, share)
			simd.Mul(own, own, own)
			simd.AddScaled(spread, spread, own, 1-share)
			simd.Scale(variance, variance, 1-share)
			simd.AddScaled(variance, variance, spread, share)
		}
	}
}
