package regress

import (
	"context"
	"errors"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/linalg"
)

// ard maximises the evidence one penalty at a time, as Tipping and Faul (2003)
// do, always changing the one that gains most, so the columns' order does not matter.
func (p *problem) ard(ctx context.Context, model *scored, columns []int) error {
	t, penalties := newTableau(p), make([]float64, p.y) // 0 for a column left out
	rebuild := func() (logEvidence float64) {
		active := slices.Clone(t.active)
		t.empty()
		for _, j := range active {
			if !t.add(j, penalties[j], 0) {
				penalties[j] = 0
				continue
			}
			logEvidence += math.Log(-t.diagonal[j]*penalties[j]) / 2
		}
		return logEvidence - (p.n-1)/2*math.Log(floored(t.rss()))
	}
	for reached := math.Inf(-1); ; {
		for range 50 + 2*len(t.active) {
			best, penalty := t.bestChange(columns, penalties)
			if best < 0 || ctx.Err() != nil {
				break
			}
			switch old := penalties[best]; {
			case old > 0 && penalty > 0:
				t.repenalise(best, penalty-old)
			case old > 0:
				t.drop(best, old)
			case !t.add(best, penalty, 0):
				penalty = 0
			}
			penalties[best] = penalty
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		if model.LogEvidence = rebuild(); model.LogEvidence < reached+1e-7 {
			break
		}
		if t.work > mostWork {
			return errors.New("--prior ard did not converge; give fewer terms with --features, or use --prior ridge")
		}
		reached = model.LogEvidence
		occam.ReportProgress(ctx, "maximising the evidence", -1)
	}
	p.setPenalties(model, penalties)
	return nil
}

// bestChange returns the column whose best penalty gains most, or −1 if none gains.
//
// Without column j, let s be its own residual sum of squares, q its residual
// product with the response, and ρ = q²/(s·e). With τ = s/(s+λ) it adds
// ½ ln(1−τ) − ν/2·ln(1−ρτ) to the log evidence, most at τ = (νρ−1)/(ρ(ν−1)), for ν = n−1.
func (t *tableau) bestChange(columns []int, penalties []float64) (best int, bestPenalty float64) {
	nu, bestGain := t.n-1, 1e-10
	best = -1
	for _, j := range columns {
		s, q, e, current := t.diagonal[j], t.response[j], t.rss(), penalties[j]
		if current > 0 {
			s, q, e = -1/s-current, -q/s, e-q*q/s
		} else if s <= linalg.Aliased || e <= leastRSS || nu*q*q <= s*e {
			continue
		}
		gainAt := func(penalty float64) float64 {
			if penalty == 0 {
				return 0
			}
			return -math.Log1p(s/penalty)/2 - nu/2*math.Log1p(max(-q*q/(e*(s+penalty)), leastRSS/e-1))
		}
		var penalty float64
		if rho := min(1, q*q/(s*e)); s > 0 && nu*rho > 1 {
			if penalty = max(leastPenalty, s*(1-rho)/(nu*rho-1)); penalty > mostPenalty {
				penalty = 0
			}
		}
		if gain := gainAt(penalty) - gainAt(current); gain > bestGain {
			best, bestPenalty, bestGain = j, penalty, gain
		}
	}
	t.work += float64(4*len(columns) + 60*len(t.active))
	return best, bestPenalty
}
