package cluster

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

func TestObjectiveNeverFalls(t *testing.T) {
	random, sizes := stream(1), []int{150, 100, 60}
	for name, src := range map[string]*table.Table{
		"numbers":    tableOf(blobs(random, 4, 1.5, sizes...)),
		"one number": tableOf(blobs(random, 1, 3, sizes...)),
		"gaps":       tableOf(punched(random, 0.25, blobs(random, 5, 1.5, sizes...))),
		"levels":     tableOf(nil, answers(random, 5, sizes...)...),
		"mixed":      tableOf(punched(random, 0.1, blobs(random, 3, 1.5, sizes...)), answers(random, 3, sizes...)...),
	} {
		for _, method := range []Method{Variational, EM} {
			for _, form := range Forms() {
				if name == "levels" && form != Full {
					continue
				}
				c, last := climberOf(t, plan{k: 3, form: form, method: method}, src), math.Inf(-1)
				for step := range 60 {
					objective, err := c.Step(t.Context())
					if err != nil || !(objective >= last-1e-8) {
						t.Fatalf("%s, %s, %s: step %d went from %v to %v (%v)", name, method, form, step, last, objective, err)
					}
					last = objective
				}
			}
		}
	}
}

// sequential returns the evidence of rows under a normal-Wishart prior with
// Ψ = scale·I, as the product of each row's t density given those before it.
func sequential(columns [][]float64, kappa, df, scale float64) (log float64) {
	d := len(columns)
	mean, psi := mat.NewVecDense(d, nil), mat.NewSymDense(d, nil)
	for j := range d {
		psi.SetSym(j, j, scale)
	}
	for row := range columns[0] {
		x, shape, freedom := mat.NewVecDense(d, nil), mat.NewSymDense(d, nil), df-float64(d)+1
		for j := range d {
			x.SetVec(j, columns[j][row])
		}
		shape.ScaleSym((kappa+1)/kappa/freedom, psi)
		predictive, _ := distmv.NewStudentsT(mean.RawVector().Data, shape, freedom, nil)
		log += predictive.LogProb(x.RawVector().Data)
		x.SubVec(x, mean)
		psi.SymRankOne(psi, kappa/(kappa+1), x)
		mean.AddScaledVec(mean, 1/(kappa+1), x)
		kappa, df = kappa+1, df+1
	}
	return log
}

// urn returns the evidence of a sequence of levels under Jeffreys's prior, by Pólya's urn.
func urn(levels []int32, width int) (log float64) {
	counts, total := make([]float64, width), 0.0
	for _, level := range levels {
		if level >= 0 {
			log += math.Log((counts[level] + 0.5) / (total + 0.5*float64(width)))
			counts[level], total = counts[level]+1, total+1
		}
	}
	return log
}

// settled climbs, and returns the bound with the prior that it is for.
func settled(t *testing.T, c *climber) (float64, hyperprior) {
	must(em.Climb(t.Context(), em.Loop{}, c))
	c.loadPrior()
	prior := c.hyper
	return must(c.Step(t.Context())), prior
}

func TestBoundOfOneComponentIsTheExactEvidence(t *testing.T) {
	random := stream(2)
	src := tableOf(blobs(random, 3, 1, 40), answers(random, 2, 40)...)
	for _, form := range []Form{Full, Tied, Diagonal, Spherical} {
		c := climberOf(t, plan{k: 1, form: form, method: Variational}, src)
		bound, h := settled(t, c)
		exact := urn(c.levels[0], c.widths[0]) + urn(c.levels[1], c.widths[1])
		if form.dense() {
			exact += sequential(c.numbers, h.kappa, h.df, h.round)
		}
		for df, scale, j := h.df, h.round, 0; j < c.d && !form.dense(); j++ {
			exact += sequential(c.numbers[j:j+1], h.kappa, df, scale)
			if form == Spherical { // a column, whose squares sum to n, updates the variance that the next one shares
				df, scale = df+float64(c.n), scale+float64(c.n)
			}
		}
		near(t, string(form), bound, exact, 1e-7)
	}
}

// When the clusters are far apart, the bound loses only by taking the shared scale and the precisions for independent.
func TestBoundIsJustBelowTheEvidenceOfASharedScale(t *testing.T) {
	const first, second = 60, 40
	c := climberOf(t, plan{k: 2, form: Diagonal, method: Variational}, tableOf(blobs(stream(3), 2, 30, first, second)))
	must(em.Climb(t.Context(), em.Loop{}, c))
	c.loadPrior()
	c.hyper.df, c.hyper.topDF, c.hyper.round = 4, 3, 4*c.hyper.centre[0]
	c.storePrior()
	h, bound := c.hyper, 0.0
	for range 30 {
		c.hyper.kappa, c.hyper.df, c.hyper.topDF, c.hyper.round = h.kappa, h.df, h.topDF, h.round
		c.storePrior()
		bound = must(c.Step(t.Context()))
	}
	exact := special.LogBeta(first+1, second+1)
	for _, column := range c.numbers {
		const step = 0.1
		var logs []float64
		for u := -12.0; u < 8; u += step {
			psi := h.round * math.Exp(u)
			logs = append(logs, distuv.Gamma{Alpha: h.topDF / 2, Beta: h.topDF / 2 / h.round}.LogProb(psi)+math.Log(psi*step)+
				sequential([][]float64{column[:first]}, h.kappa, h.df, psi)+sequential([][]float64{column[first:]}, h.kappa, h.df, psi))
		}
		exact += special.LogSumExp(logs)
	}
	near(t, "the bound's shortfall", exact-bound, 0.25, 0.25)
}

func TestBoundOfLatentClassesIsBelowTheSumOverAllLabellings(t *testing.T) {
	const n = 12
	c := climberOf(t, plan{k: 2, form: Full, method: Variational}, tableOf(nil, answers(stream(4), 12, 7, 5)...))
	bound, _ := settled(t, c)
	var logs []float64
	for labels := range 1 << n {
		var log float64
		var sides [2][]int32
		for f, levels := range c.levels {
			sides = [2][]int32{}
			for row, level := range levels {
				sides[labels>>row&1] = append(sides[labels>>row&1], level)
			}
			log += special.LogSumExp([]float64{urn(levels, c.widths[f]), urn(sides[0], c.widths[f]) + urn(sides[1], c.widths[f])}) - math.Ln2
		}
		logs = append(logs, log+special.LogBeta(float64(len(sides[0])+1), float64(len(sides[1])+1)))
	}
	near(t, "the bound's shortfall", special.LogSumExp(logs)-(bound+math.Ln2), 1.5, 1.5)
}

// marginalLog returns the log density of a row's numbers under a part, from the rows and columns of its covariance that the row has.
func marginalLog(p part, numbers [][]float64, row int32) float64 {
	var seen []int
	var x, mean, covariance []float64
	for j, column := range numbers {
		if !math.IsNaN(column[row]) {
			seen, x, mean = append(seen, j), append(x, column[row]), append(mean, p.Mean[j])
		}
	}
	for _, a := range seen {
		for _, b := range seen {
			if covariance = append(covariance, 0); p.shape().dense() {
				covariance[len(covariance)-1] = p.Covariance[a*len(numbers)+b]
			} else if a == b {
				covariance[len(covariance)-1] = p.Covariance[a]
			}
		}
	}
	if len(seen) == 0 {
		return 0
	} else if p.Tails > 0 {
		student, _ := distmv.NewStudentsT(mean, mat.NewSymDense(len(seen), covariance), p.Tails, nil)
		return student.LogProb(x)
	}
	normal, _ := distmv.NewNormal(mean, mat.NewSymDense(len(seen), covariance), nil)
	return normal.LogProb(x)
}

func logLikelihood(parts []part, x *data) (sum float64) {
	for _, row := range x.order {
		var logs []float64
		for _, p := range parts {
			log := math.Log(p.Weight) + marginalLog(p, x.numbers, row)
			x.eachFactor(func(f, from, _ int) {
				if level := x.levels[f][row]; level >= 0 {
					log += math.Log(p.Shares[from+int(level)])
				}
			})
			logs = append(logs, log)
		}
		sum += special.LogSumExp(logs)
	}
	return sum
}

func TestEMWithGapsEndsAtAPeakOfTheMarginalLikelihood(t *testing.T) {
	random := stream(5)
	numbers := blobs(random, 5, 3, 200, 130)
	for row := 0; row < 330; row += 11 { // some outliers, for the tails
		numbers[row%5][row] += 6
	}
	src := tableOf(punched(random, 0.3, numbers), answers(random, 3, 200, 130)...)
	for _, form := range Forms() {
		c := climberOf(t, plan{k: 2, form: form, method: EM}, src)
		top := must(em.Climb(t.Context(), em.Loop{Tolerance: 1e-8}, c)).Objective
		near(t, fmt.Sprint("the log likelihood of ", form), top, logLikelihood(c.mixture(), c.data), 1e-5)
		for _, step := range []float64{-0.01, 0.01} {
			for i, nudge := range []func(p *part){
				func(p *part) { p.Mean[1] += step },
				func(p *part) { p.Tails *= 1 + step },
				func(p *part) {
					if p.Covariance = slices.Clone(p.Covariance); form.dense() {
						p.Covariance[1], p.Covariance[c.d] = p.Covariance[1]*(1+step), p.Covariance[c.d]*(1+step)
					}
				},
				func(p *part) {
					for j := range p.Covariance {
						p.Covariance[j] *= 1 + step
					}
				},
			} {
				parts := c.mixture()
				nudge(&parts[0])
				nudge(&parts[1])
				if gain := logLikelihood(parts, c.data) - top; gain > 1e-5 {
					t.Errorf("%s: nudge %d by %v gains %v", form, i, step, gain)
				}
			}
		}
	}
}

func TestAClimbThatIsTakenUpMayCollapseAtOnce(t *testing.T) {
	in := must(read(t.Context(), Mixture{}, tableOf(blobs(stream(1), 2, 8, 30, 30))))
	empty := newClimber(plan{2, Full, EM, in.steps}, in.pack(in.used))
	if _, err := empty.Step(t.Context()); !errors.Is(err, errCollapsed) {
		t.Error(err)
	}
}
