package changes

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distmv"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam/internal/special"
)

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %v, want %v within %v", what, got, want, tolerance)
	}
}

func tabulated(l law, n int) *scorer {
	s := new(scorer)
	s.use(l, n)
	s.tabulate(mesh(nil).widths(&view{n: n}))
	return s
}

func generate(n int, seed uint64, value func(r *rand.Rand, i int) float64) []float64 {
	r, values := rand.New(rand.NewPCG(seed, 9)), make([]float64, n)
	for i := range values {
		values[i] = value(r, i)
	}
	return values
}

// The evidence of a normal segment is a multivariate t density.
func TestNormalSegmentsAreMultivariateT(t *testing.T) {
	z := generate(30, 1, func(r *rand.Rand, _ int) float64 { return r.NormFloat64() / 3 })
	v := &view{n: len(z), z: z, rounding: make([]float64, len(z))}
	second := []float64{1, 0.6, 0.6*0.6 - 0.5*(1-0.6*0.6)}
	for len(second) < len(z) {
		second = append(second, 0.6*1.5*second[len(second)-1]-0.5*second[len(second)-2])
	}
	for name, c := range map[string]struct {
		memory      *memory
		correlation func(lag float64) float64
		longest     int
	}{
		"independent": {newMemory(), func(float64) float64 { return 0 }, 25},
		"AR(1)":       {newMemory(-0.7), func(lag float64) float64 { return math.Pow(-0.7, lag) }, 25},
		"AR(2)":       {newMemory(0.6, -0.5), func(lag float64) float64 { return second[int(lag)] }, 25},
		"ARMA":        {noisyMemory(0.98, 0.2), func(lag float64) float64 { return 0.2 * math.Pow(0.98, lag) }, 21},
	} {
		for k, length := range []int{1, 2, 3, 12, c.longest} {
			l := normalAbout(v, c.memory, 0.02, float64(1+49*(k%2))).(*normal)
			spread := mat.NewSymDense(length, nil)
			for i := range length {
				spread.SetSym(i, i, 0.02*(1+1/l.weight))
				for j := range i {
					spread.SetSym(j, i, 0.02*(c.correlation(float64(i-j))+1/l.weight))
				}
			}
			want, _ := distmv.NewStudentsT(make([]float64, length), spread, 2*l.shape, nil)
			near(t, name, tabulated(l, v.n).partition(3, 3+length), want.LogProb(z[3:3+length]), 1e-8)
		}
	}
}

// The evidence of counts is their likelihood, summed over a fine grid of the prior.
func TestCountSegmentsMatchQuadrature(t *testing.T) {
	y := []float64{3, 0, 7, 2, 31, 4, 0, 0, 5, 1}
	v := &view{n: len(y)}
	v.setCounts(y)
	for _, f := range []feedback{{}, {0.6, 0.5}} {
		for _, size := range []float64{math.Inf(1), 0.7, 20} {
			var logs []float64
			const step = 0.005
			for u := -15.0; u < 15; u += step {
				rate, average := math.Exp(u), v.mean
				sum := u + math.Log(step) - math.Log(v.mean) - rate/v.mean
				if b := 1 + size/v.mean; !math.IsInf(size, 1) {
					sum = u + math.Log(step) + math.Log(b) - (1+b)*math.Log1p(rate)
				}
				for _, count := range y {
					exposure := 1 - f.strength + f.strength*average/v.mean
					if average += (1 - f.fading) * (count - average); math.IsInf(size, 1) {
						sum += distuv.Poisson{Lambda: rate * exposure}.LogProb(count)
					} else {
						r := size * exposure
						sum += special.LogGamma(count+r) - special.LogGamma(r) - special.LogGamma(count+1) + count*u - (count+r)*math.Log1p(rate)
					}
				}
				logs = append(logs, sum)
			}
			l := newCounts(v, f, size)
			near(t, "the evidence", l.constant()+tabulated(l, v.n).partition(0, v.n), special.LogSumExp(logs), 1e-7)
		}
	}
}

func TestBinaryEvidencesSumToOne(t *testing.T) {
	const n = 7
	for _, markov := range []bool{false, true} {
		sum := 0.0
		for bits := range 1 << n {
			v := &view{n: n, counts: generate(n, 0, func(_ *rand.Rand, i int) float64 { return float64(bits >> i & 1) })}
			sum += math.Exp(tabulated(binary{v, markov}, n).partition(0, n))
		}
		near(t, "the total", sum, 1, 1e-8)
	}
}

// The whole answer, search and all, against every partition under every model.
func TestPosteriorMatchesBruteForce(t *testing.T) {
	for name, values := range map[string][]float64{
		"measurements": {0.31, -0.52, 0.1, 0.77, 3.2, 2.61, 3.9, 2.95, 3.33, -0.2},
		"an outlier":   {0.31, -0.52, 0.1, 9.77, 0.2, -0.61, 0.9, 2.95, 2.33, 3.2, 2.7, 1.9},
		"counts":       {0, 1, 0, 2, 9, 14, 8, 11, 3},
		"noiseless":    {1, 1, 1, 4, 4, 4, 4, 4, 2, 2, 2, 2},
		"two values":   {0, 0, 0, 0, 1, 0, 1, 1, 1, 1, 1, 1},
	} {
		n, total := len(values), 0.0
		probabilities, numbers, groups := make([]float64, n), make([]float64, n), map[string]float64{}
		models, _ := newCatalogue(values)
		for _, m := range models {
			s, rows := tabulated(m.law, m.view.n), m.view.n
			evidence := make([]float64, (rows+1)*rows)
			for start := range rows {
				for end := start + 1; end <= rows; end++ {
					evidence[end*rows+start] = math.Exp(s.partition(start, end))
				}
			}
			priors := make([]float64, rows)
			for changes := range priors {
				for _, r := range newRates(n) {
					priors[changes] += math.Exp(r.logPrior+m.logPrior()+m.constant()) * math.Pow(r.chance, float64(changes)) * math.Pow(1-r.chance, float64(rows-1-changes))
				}
			}
			var starts []int
			var walk func(start int, weight float64)
			walk = func(start int, weight float64) {
				whole := weight * evidence[rows*rows+start] * priors[len(starts)]
				total, numbers[len(starts)], groups[m.group.name] = total+whole, numbers[len(starts)]+whole, groups[m.group.name]+whole
				for _, bound := range starts { // an outlier between two segments is in either
					from, to := m.view.row(bound-1)+1, m.view.row(bound)+1
					for row := from; row < to; row++ {
						probabilities[row] += whole / float64(to-from)
					}
				}
				for end := start + 1; end < rows; end++ {
					starts = append(starts, end)
					walk(end, weight*evidence[end*rows+start])
					starts = starts[:len(starts)-1]
				}
			}
			walk(0, 1)
		}
		fit, err := Search{}.FitValues(t.Context(), values)
		if err != nil {
			t.Fatal(err)
		}
		s := fit.Series[0]
		for row, p := range s.Probabilities {
			near(t, name+": a row's probability", p, probabilities[row]/total, 1e-3)
		}
		for _, number := range s.Numbers {
			near(t, name+": a number's probability", number.Probability, numbers[number.Changes]/total, 1e-3)
		}
		for _, m := range s.Models {
			near(t, name+": "+m.Name, m.Probability, groups[m.Name]/total, 2e-3)
		}
	}
}

// Pooling against the full recursion, which keeps every candidate.
func TestPoolingLosesLittle(t *testing.T) {
	const n = 2000
	for name, mean := range map[string]func(i int) float64{
		"no change":    func(int) float64 { return 0 },
		"a faint step": func(i int) float64 { return 0.22 * float64(i/1100) },
		"many steps":   func(i int) float64 { return 0.6 * float64(i/150%3) },
	} {
		values := generate(n, 2, func(r *rand.Rand, i int) float64 { return mean(i) + r.NormFloat64() })
		v := newView(cells{values, generate(n, 0, func(*rand.Rand, int) float64 { return 1e-6 })}, nil)
		for _, m := range []*memory{newMemory(), noisyMemory(0.8, 0.1)} {
			s, logOdds := tabulated(newNormal(v, m), n), math.Log(2.0/n)
			pooled, _ := smooth(t.Context(), s, logOdds, fineGrain)
			full, _ := smooth(t.Context(), s, logOdds, n)
			near(t, name+": the log evidence", pooled.totals[n], full.totals[n], 0.01)
			worst, expected, mean := 0.0, 0.0, 0.0
			for i := 1; i < n; i++ {
				worst, expected = max(worst, math.Abs(pooled.probability(i)-full.probability(i))), expected+full.probability(i)
			}
			near(t, name+": a row's error", worst, 0, 1e-3)
			for changes := range 60 {
				near(t, name+": a number's probability", pooled.changes().of(changes), full.changes().of(changes), 1e-3)
				mean += float64(changes) * full.changes().of(changes)
			}
			near(t, name+": the mean number", mean, expected, 1e-5)
			t.Log(name, pooled.totals[n]-full.totals[n], worst, len(pooled.pools))
			if len(pooled.pools) > 500 {
				t.Errorf("%s: %d pools remain", name, len(pooled.pools))
			}
		}
	}
}

// The mesh against every row, where some changes are sharp, some faint and some brief.
func TestTheMeshLosesLittle(t *testing.T) {
	const n = mostUnmeshed + 5000
	values := generate(n, 5, func(r *rand.Rand, i int) float64 {
		mean := 2*float64(i/7003%2) + 0.1*float64(i/17_500)
		if 3000 <= i && i < 3006 {
			mean += 2.5
		}
		return mean + r.NormFloat64()
	})
	v := newView(cells{values, generate(n, 0, func(*rand.Rand, int) float64 { return 1e-6 })}, nil)
	for _, m := range []*memory{newMemory(), noisyMemory(0.8, 0.1)} {
		s := newSearch(t.Context(), nil, n)
		p := &part{model: &model{law: newNormal(v, m), view: v, group: &group{weight: 1, members: 1}}, rate: rate{chance: 4.0 / n}}
		if err := s.sum(t.Context(), nil, p); err != nil {
			t.Fatal(err)
		}
		full, _ := smooth(t.Context(), tabulated(p.law, n), p.rate.logOdds(), fineGrain)
		meshed, _ := smooth(t.Context(), s.scorer(0, p, s.mesh), p.rate.logOdds(), fineGrain)
		near(t, "the log evidence", meshed.totals[n], full.totals[n], 0.1)
		for changes := range 12 {
			near(t, "a number's probability", meshed.changes().of(changes), full.changes().of(changes), 0.02)
		}
		kept := 0
		for i := 1; i < n; i++ {
			if meshed.width(i) == 1 {
				kept++
				near(t, "a row's probability", meshed.probability(i), full.probability(i), 0.005)
			} else {
				near(t, "the probability of a row that is passed over", full.probability(i), 0, 0.005)
			}
		}
		if kept > n/5 {
			t.Errorf("%d rows are kept", kept)
		}
	}
}

func TestOutrunModelsWereFarBehind(t *testing.T) {
	const n = 3000
	wander := autoregression(0.4)
	models, _ := newCatalogue(generate(n, 1, func(r *rand.Rand, i int) float64 { return wander(r, i) + 1.5*float64(i/500%2) }))
	s, passed := newSearch(t.Context(), models, n), 0
	if _, err := s.run(t.Context()); err != nil {
		t.Fatal(err)
	}
	for _, trial := range s.tried {
		for i, m := range models {
			if m.elaborate || !math.IsInf(trial.scores[i], -1) {
				continue
			}
			var own scorer
			own.use(m.law, m.view.n)
			if passed++; m.logPrior()+m.constant()+own.partition(m.view.bounds(trial.starts)...) > slices.Max(trial.scores)-s.margin {
				t.Errorf("%s was passed over at %v", m.group.name, trial.starts)
			}
		}
	}
	if passed == 0 {
		t.Error("no model was passed over")
	}
}

func TestAChangeNeedsOddsOfThreeToOne(t *testing.T) {
	const n = 90
	values := generate(n, 1, func(r *rand.Rand, i int) float64 { return 9*float64(min(i/30, 1)) + r.NormFloat64() })
	s := tabulated(newSteadyNormal(newView(cells{values, generate(n, 0, func(*rand.Rand, int) float64 { return 1e-6 })}, nil)), n)
	var logs []float64
	for cut := 31; cut < n; cut++ {
		logs = append(logs, s.partition(30, cut, n)-s.partition(30, n))
	}
	for odds, want := range map[float64]int{2: 1, 4: 2} {
		if got := s.thin([]int{0, 30, 60, n}, math.Log(odds)-special.LogSumExp(logs)); len(got)-2 != want {
			t.Errorf("at odds of %v the bounds are %v", odds, got)
		}
	}
}
