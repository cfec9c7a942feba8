package forecast

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat/distuv"
)

// denseCovariance writes out the covariance of a model's first n values less the first, from the
// definition of its parts, as loadings on independent shocks. The model has an AR(2).
func denseCovariance(g *gaussian, theta []float64, n int) *mat.Dense {
	at := map[string]float64{}
	for i, p := range g.parameters() {
		at[p.name+map[int]string{1: "2"}[p.index]] = theta[i]
	}
	shock, wander := 1.0, 0.0
	if g.wanders {
		wander = 1 / (1 + math.Exp(-at["level"]))
		shock = 1 - wander
	}
	r1, r2 := math.Tanh(at["partial"]), math.Tanh(at["partial2"])
	auto := []float64{shock / (1 - r1*r1) / (1 - r2*r2)}
	for auto = append(auto, r1*auto[0]); len(auto) < n; {
		auto = append(auto, r1*(1-r2)*auto[len(auto)-1]+r2*auto[len(auto)-2])
	}
	damping := 1 / (1 + math.Exp(-at["damping"]))
	k := mat.NewDense(n, n, nil)
	k.Apply(func(s, t int, _ float64) (sum float64) {
		earlier, lag := float64(min(s, t)), func(a, b int) int { return max(a-b, b-a) }
		sum = wander*earlier + auto[lag(s, t)]
		if g.drift {
			sum += math.Exp(2*(at["drift"]+at["trend"])) * float64(s*t)
		}
		for a := range s + 1 {
			for b := range t + 1 {
				if g.slope && a < s && b < t {
					sum += math.Exp(2*at["slope"]) / (1 - damping*damping) * math.Pow(damping, float64(lag(a, b)))
				}
				if g.bends && a < s && b < t {
					sum += math.Exp(2*at["bend"]) * float64(min(a, b))
				}
				if g.summed && (a < s || b < t) {
					sum += auto[lag(a, b)]
				}
			}
		}
		for _, c := range g.season.cycles {
			for h := 1.0; h <= float64(c.harmonics); h++ {
				weight := math.Pow(h, -at["smoothness"]/2)
				sum += (math.Exp(2*at["size"])*weight*weight + earlier*math.Exp(2*at["change"])/c.period*weight) *
					math.Cos(2*math.Pi*h*float64(s-t)/c.period)
			}
		}
		return sum
	}, k)
	less := mat.NewDense(n, n, nil)
	less.Apply(func(s, t int, _ float64) float64 { return k.At(s, t) - k.At(s, 0) - k.At(0, t) + k.At(0, 0) }, less)
	return less
}

// condition returns the mean and variance of a weighted sum of values, given those at the known steps.
func condition(k *mat.Dense, values []float64, known []int, of []int) (mean, variance float64) {
	for _, s := range of {
		mean += values[0]
		for _, t := range of {
			variance += k.At(s, t)
		}
	}
	if len(known) == 0 {
		return mean, variance
	}
	among, with := mat.NewDense(len(known), len(known), nil), mat.NewVecDense(len(known), nil)
	for i, s := range known {
		for j, t := range known {
			among.Set(i, j, k.At(s, t))
		}
		for _, t := range of {
			with.SetVec(i, with.AtVec(i)+k.At(s, t))
		}
	}
	var weights mat.VecDense
	_ = weights.SolveVec(among, with) // a failure shows as a mismatch
	for i, s := range known {
		mean += weights.AtVec(i) * (values[s] - values[0])
	}
	return mean, variance - mat.Dot(&weights, with)
}

func TestFilterEqualsDenseConditioning(t *testing.T) {
	const n, horizon = 20, 5
	values := seasonal(1, n, 4)
	values[3], values[9], values[10] = math.NaN(), math.NaN(), math.NaN()
	data := newHistory(values, n).scales()[0]
	for _, sh := range []shape{{order: 2}, {wanders: true, drift: true, slope: true, order: 2}, {summed: true, drift: true, order: 2}, {wanders: true, drift: true, bends: true, order: 2}} {
		g, rng := newGaussian(sh, data, newSeason([]cycle{{period: 4, harmonics: 2}}, n+horizon)), random(2)
		var theta []float64
		for _, p := range g.parameters() {
			theta = append(theta, p.mean+p.sd*(rng.Float64()-0.5))
		}
		k, out := denseCovariance(g, theta, n+horizon), newTrace(theta, data.points)
		g.score([]*trace{out})
		var known []int
		var shift float64 // the trace's variances carry the common scale
		for step, y := range data.values {
			if step == 0 || math.IsNaN(y) {
				continue
			}
			mean, variance := condition(k, data.values, known, []int{step})
			i := len(known)
			if i == 0 {
				shift = out.logVariances[0] - math.Log(variance)
			}
			if !near(out.errors[i], y-mean, 1e-9) || !near(out.logVariances[i]-shift, math.Log(variance), 1e-9) {
				t.Fatalf("%s, step %d: error %v, want %v; log variance %v, want %v", g.name(), step, out.errors[i], y-mean, out.logVariances[i]-shift, math.Log(variance))
			}
			known = append(known, step)
		}
		p, locations := g.predict([]*trace{out}, horizon)
		_, common := g.scales[0].last()
		for h, of := range [][]int{{n}, {n + 1}, {n + 2}, {n + 3}, {n + 4}, {n, n + 1, n + 2, n + 3, n + 4}} {
			mean, variance := condition(k, data.values, known, of)
			if mean, scale := float64(len(of))*data.origin+data.unit*mean, data.unit*math.Sqrt(common*variance); !near(locations[0][h], mean, 1e-7) || !near(p.Scales[h], scale, 1e-7) {
				t.Errorf("%s, steps %v: %v ± %v, want %v ± %v", g.name(), of, locations[0][h], p.Scales[h], mean, scale)
			}
		}
	}
}

// With a constant variance, the model of a mean is a chain of t densities in closed form.
func TestEvidenceOfAMeanIncludesTheJacobian(t *testing.T) {
	values := []float64{12, 9.5, 14, 11, 30.5, 8, 10.25}
	for _, data := range newHistory(values, 10).scales() {
		x, want := slices.Clone(values), 0.0
		for i := range x {
			if data.logged {
				if x[i] = math.Log(x[i]); i > 0 {
					want -= x[i]
				}
			}
		}
		mean, squares := x[0], make([]float64, len(x))
		means := []float64{mean}
		for i := 1; i < len(x); i++ {
			squares[i] = squares[i-1] + (x[i]-mean)*(x[i]-mean)*float64(i)/float64(i+1)
			mean += (x[i] - mean) / float64(i+1)
			means = append(means, mean)
		}
		for i := 1; i < len(x); i++ {
			df, prior := float64(i), squares[len(x)-1]/float64(len(x)-1)
			want += distuv.StudentsT{Mu: means[i-1], Sigma: math.Sqrt((prior + squares[i-1]) / df * (df + 1) / df), Nu: df}.LogProb(x[i])
		}
		g, out := newGaussian(shape{}, data, newSeason(nil, 0)), newTrace(nil, data.points)
		g.score([]*trace{out})
		got := g.scales[0].logs[0] + data.logJacobian - math.Log(float64(len(x)))/2 // Π(1 + 1/i) = n
		if !near(got, want, 1e-6) {
			t.Errorf("%s: log evidence %v, want %v", g.name(), got, want)
		}
	}
}

func TestLaplaceIsNearQuadrature(t *testing.T) {
	rng, values, level := random(3), make([]float64, 120), 0.0
	counts := make([]float64, len(values))
	for i := range values {
		level += rng.NormFloat64() / 2
		values[i], counts[i] = level+rng.NormFloat64(), distuv.Poisson{Lambda: 3 * rng.ExpFloat64(), Src: rng}.Rand()
	}
	data, none := newHistory(values, len(values)).scales()[0], newSeason(nil, 0)
	for _, m := range []model{newGaussian(shape{wanders: true, drift: true}, data, none), &counting{counts: counts, average: 3, dispersed: true, season: none}} {
		c, priors := fitModel(t.Context(), m, data.points, nil, math.Inf(-1)), m.parameters()
		spread, sum := c.precision.Inverse(), 0.0
		da, db := math.Sqrt(spread.At(0, 0))/2, math.Sqrt(spread.At(1, 1))/2
		for a := -12.0; a <= 12; a++ {
			for b := -12.0; b <= 12; b++ {
				out := newTrace([]float64{c.mode[0] + a*da, c.mode[1] + b*db}, data.points)
				m.score([]*trace{out})
				for i, p := range priors {
					out.log += distuv.Normal{Mu: p.mean, Sigma: p.sd}.LogProb(out.theta[i])
				}
				sum += math.Exp(out.log-c.logMass) * da * db
			}
		}
		if math.Abs(math.Log(sum)) > 0.3 {
			t.Errorf("%s: quadrature gives %v times Laplace's evidence", m.name(), sum)
		}
	}
}

func TestCountMomentsMatchSimulation(t *testing.T) {
	const horizon, runs = 6, 40_000
	c := &counting{counts: []float64{2, 0, 5, 7, 9, 6}, average: 4, dispersed: true, moves: true, season: newSeason(nil, 0)}
	p, _ := c.predict([]*trace{newTrace([]float64{1, -1.5, -0.5, 2}, 5)}, horizon)
	c.run(newTrace([]float64{1, -1.5, -0.5, 2}, 5))
	rng, sum, squares := random(4), 0.0, 0.0
	for range runs {
		level, total := c.level, 0.0
		for range horizon {
			y := distuv.Poisson{Lambda: level * distuv.Gamma{Alpha: 1 / c.dispersion, Beta: 1 / c.dispersion, Src: rng}.Rand(), Src: rng}.Rand()
			level, total = c.mean+c.persistence*(level+c.gain*(y-level)-c.mean), total+y
		}
		sum, squares = sum+total/runs, squares+total*total/runs
	}
	if sd := math.Sqrt(squares - sum*sum); !near(p.Locations[horizon]/sum, 1, 0.01) || !near(p.Scales[horizon]/sd, 1, 0.02) {
		t.Errorf("the total is %v ± %v, and simulated %v ± %v", p.Locations[horizon], p.Scales[horizon], sum, sd)
	}
}
