package regress

import (
	"fmt"
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/occam/occam/family"
	"github.com/occam/occam/table"
)

// simulated is a table, and the same terms as plain columns.
type simulated struct {
	columns []table.Column // the last is y
	terms   [][][]float64
	y       []float64
}

// simulate makes correlated numbers x0, x1…, and columns g0, g1… with these many levels.
func simulate(seed uint64, rows, numbers int, levels ...int) simulated {
	random := rand.New(rand.NewPCG(seed, 7))
	draw := func() []float64 {
		values := make([]float64, rows)
		for i := range values {
			values[i] = random.NormFloat64()
		}
		return values
	}
	common, s := draw(), simulated{y: draw()}
	for j := range numbers {
		x := draw()
		floats.AddScaled(x, 0.7, common)
		floats.AddConst(float64(j), x)
		floats.AddScaled(s.y, 0.9/float64(1+j*j), x)
		s.columns, s.terms = append(s.columns, table.NumberColumn(fmt.Sprint("x", j), x)), append(s.terms, [][]float64{x})
	}
	for j, count := range levels {
		labels, indicators := make([]string, rows), make([][]float64, count)
		for level := range indicators {
			indicators[level] = make([]float64, rows)
		}
		for i, row := range random.Perm(rows) {
			labels[row], indicators[i%count][row] = fmt.Sprintf("L%02d", i%count), 1
			s.y[row] += 0.6 * float64(i%count%2)
		}
		s.columns, s.terms = append(s.columns, table.LevelColumn(fmt.Sprint("g", j), labels)), append(s.terms, indicators[1:])
	}
	s.columns = append(s.columns, table.NumberColumn("y", s.y))
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func (s simulated) table() *table.Table { return must(table.New(s.columns...)) }

func (s simulated) rows(from, to int) *table.Table {
	columns := slices.Clone(s.columns)
	for i, c := range columns {
		if c.Kind == table.Levels {
			columns[i].Codes = c.Codes[from:to]
		} else {
			columns[i].Values = c.Values[from:to]
		}
	}
	return must(table.New(columns...))
}

func (s simulated) row(i int) table.Row {
	row := table.Row{}
	for _, c := range s.columns {
		if row[c.Name] = c.Text(i); c.Kind == table.Numbers {
			row[c.Name] = c.Values[i]
		}
	}
	return row
}

func near(t *testing.T, what string, got, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(got-want) <= tolerance) {
		t.Errorf("%s is %.12g, want %.12g ± %.2g", what, got, want, tolerance)
	}
}

// leastSquares is the textbook fit on centred columns, by gonum.
type leastSquares struct {
	means, slopes []float64
	inverse       mat.Dense
	total, rss    float64 // rss as a share of the total
}

func centredMatrix(columns [][]float64) (x *mat.Dense, means []float64) {
	x = mat.NewDense(len(columns[0]), len(columns), nil)
	for j, column := range columns {
		means = append(means, stat.Mean(column, nil))
		column = slices.Clone(column)
		floats.AddConst(-means[j], column)
		x.SetCol(j, column)
	}
	return x, means
}

func fitLeastSquares(columns [][]float64, y []float64) (fit leastSquares, ok bool) {
	fit.total, fit.rss = stat.Variance(y, nil)*float64(len(y)-1), 1
	if len(columns) == 0 {
		return fit, true
	}
	var gram, slopes, left mat.Dense
	x, means := centredMatrix(columns)
	response, _ := centredMatrix([][]float64{y})
	if gram.Mul(x.T(), x); len(columns) > len(y)-2 || mat.Cond(&gram, 1) > 1e12 || fit.inverse.Inverse(&gram) != nil || slopes.Solve(x, response) != nil {
		return fit, false
	}
	left.Mul(x, &slopes)
	left.Sub(response, &left)
	fit.means, fit.slopes, fit.rss = means, mat.Col(nil, 0, &slopes), math.Pow(mat.Norm(&left, 2), 2)/fit.total
	return fit, true
}

// gGrid returns values of g, each with the log of its prior mass times its Bayes factor.
func gGrid(prior Prior, n, k, rss float64) (gs, logs []float64) {
	add := func(g, logMass float64) {
		gs, logs = append(gs, g), append(logs, logMass+(n-1-k)/2*math.Log1p(g)-(n-1)/2*math.Log1p(g*rss))
	}
	const step = 0.15
	for u := -25.0; u < 55 && prior != G; u += step {
		if g := math.Exp(u); prior == JZS {
			add(g, distuv.InverseGamma{Alpha: 0.5, Beta: n / 2}.LogProb(g)+math.Log(g*step))
		} else {
			add(g, math.Log(0.5*g*step)-1.5*math.Log1p(g))
		}
	}
	if prior == G {
		add(n, 0)
	}
	return gs, logs
}

// A mixed quantity is a mixture of t distributions, over subsets and values of g.
type mixed struct{ weights, centres, scales []float64 }

func (m *mixed) moments(df float64) (mean, sd float64) {
	mean = stat.Mean(m.centres, m.weights)
	for i, w := range m.weights {
		sd += w * (math.Pow(m.centres[i]-mean, 2) + m.scales[i]*m.scales[i]*df/(df-2))
	}
	return mean, math.Sqrt(sd / floats.Sum(m.weights))
}

func (m *mixed) cdf(x, df float64) (p float64) {
	total := floats.Sum(m.weights)
	for i, w := range m.weights {
		if m.scales[i] > 0 && w > 1e-8*total {
			p += w * distuv.StudentsT{Mu: m.centres[i], Sigma: m.scales[i], Nu: df}.CDF(x)
		} else if m.centres[i] <= x {
			p += w
		}
	}
	return p / total
}

// An oracle is the posterior computed one subset and one g at a time.
type oracle struct {
	logEvidence, probability map[string]float64
	inclusion                []float64
	// The intercept, the first row's prediction, and each slope.
	quantities []mixed
}

func bruteForce(s simulated, l Linear) oracle {
	n, all := float64(len(s.y)), slices.Concat(s.terms...)
	o := oracle{map[string]float64{}, map[string]float64{}, make([]float64, len(s.terms)), make([]mixed, 2+len(all))}
	var kept uint
	for t := range s.terms {
		if slices.Contains(l.Keep, s.columns[t].Name) {
			kept |= 1 << t
		}
	}
	var total float64
	for subset := range uint(1) << len(s.terms) {
		var columns [][]float64
		var names []string
		var places []int
		for t, term := range s.terms {
			for i := 0; i < len(term) && subset>>t&1 == 1; i++ {
				columns, places = append(columns, term[i]), append(places, len(slices.Concat(s.terms[:t]...))+i)
			}
			if subset>>t&1 == 1 {
				names = append(names, s.columns[t].Name)
			}
		}
		if subset&kept != kept {
			continue
		}
		fit, ok := fitLeastSquares(columns, s.y)
		if !ok {
			continue
		}
		logPrior, free, size := 0.0, float64(len(s.terms)-bits.OnesCount(kept)), float64(bits.OnesCount(subset&^kept))
		if l.ModelPrior != Uniform {
			logPrior = math.Log(math.Gamma(size+1) * math.Gamma(free-size+1) / math.Gamma(free+2))
		}
		gs, logs := gGrid(l.Prior, n, float64(len(columns)), fit.rss)
		name := strings.Join(names, " + ")
		if name == "" {
			name = "1"
		}
		o.logEvidence[name] = floats.LogSumExp(logs)
		o.probability[name] = math.Exp(o.logEvidence[name] + logPrior)
		total += o.probability[name]
		for t := range s.terms {
			o.inclusion[t] += float64(subset>>t&1) * o.probability[name]
		}
		for q := range o.quantities {
			x, offset, noise := make([]float64, len(columns)), 0.0, 0.0
			for i := range x {
				x[i] = []float64{-fit.means[i], columns[i][0] - fit.means[i], 0}[min(q, 2)]
				if q == places[i]+2 {
					x[i] = 1
				}
			}
			if q < 2 {
				offset, noise = stat.Mean(s.y, nil), 1/n+float64(q)
			}
			var leverage float64
			if len(x) > 0 {
				leverage = mat.Inner(mat.NewVecDense(len(x), x), &fit.inverse, mat.NewVecDense(len(x), x))
			}
			for i, g := range gs {
				if m, shrink := &o.quantities[q], g/(1+g); logs[i] > o.logEvidence[name]-25 {
					m.weights, m.centres = append(m.weights, math.Exp(logs[i]+logPrior)), append(m.centres, offset+shrink*floats.Dot(x, fit.slopes))
					m.scales = append(m.scales, math.Sqrt(fit.total*(1-shrink*(1-fit.rss))/(n-1)*(noise+shrink*leverage)))
				}
			}
		}
	}
	floats.Scale(1/total, o.inclusion)
	for name := range o.probability {
		o.probability[name] /= total
	}
	return o
}

func TestEnumerationAgreesWithBruteForce(t *testing.T) {
	twins := simulate(5, 25, 4, 3)
	copy(twins.terms[3][0], twins.terms[0][0])
	for name, c := range map[string]struct {
		data     simulated
		settings Linear
	}{
		"jzs with levels":          {simulate(1, 30, 4, 3, 4), Linear{Prior: JZS}},
		"hyper-g on few rows":      {simulate(2, 9, 3), Linear{Prior: HyperG}},
		"kept terms":               {simulate(3, 40, 4, 3), Linear{Prior: HyperG, Keep: []string{"x3", "g0"}, ModelPrior: Uniform}},
		"more slopes than rows":    {simulate(4, 7, 5, 3), Linear{Prior: JZS}},
		"a duplicate":              {twins, Linear{Prior: JZS}},
		"wide terms in the head":   {simulate(6, 90, 3, 20, 18), Linear{Prior: JZS, Keep: []string{"x1"}}},
		"narrow terms in the head": {simulate(7, 30, 14), Linear{Prior: G}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c.settings.Target = "y"
			fit, want := must(c.settings.Fit(t.Context(), c.data.table())), bruteForce(c.data, c.settings)
			var listed []float64
			for _, p := range want.probability {
				listed = append(listed, -p)
			}
			slices.Sort(listed)
			for i, model := range fit.Models {
				near(t, model.Name+": log evidence", model.Evidence.Log, want.logEvidence[model.Name], 1e-7)
				near(t, model.Name+": probability", model.Probability, want.probability[model.Name], 1e-7)
				near(t, model.Name+": place", model.Probability, -listed[i], 1e-7)
			}
			for i, term := range fit.Terms {
				near(t, term.Name, term.Inclusion, want.inclusion[i], 1e-7)
			}
			prediction := must(fit.Predict(c.data.row(0))).(family.TMixture)
			mean, variance := prediction.MeanAndVariance()
			predicted := Coefficient{"prediction", mean, math.Sqrt(variance), interval(prediction, prediction.Shape.Tail(0.025))}
			for q, got := range slices.Insert(fit.Coefficients(0), 1, predicted) {
				m, df := want.quantities[q], float64(len(c.data.y)-1)
				mean, sd := m.moments(df)
				near(t, got.Name+": mean", got.Mean, mean, 1e-6*sd)
				near(t, got.Name+": sd", got.SD, sd, 1e-6*sd)
				for p, bound := range map[float64]float64{0.025: got.Lower, 0.975: got.Upper} {
					if q < 12 && !(m.cdf(bound-0.02*sd, df) <= p && p <= m.cdf(bound+0.02*sd, df)) {
						t.Errorf("%s: %v is over 0.02 sd from the quantile of %v; it is that of %v", got.Name, bound, p, m.cdf(bound, df))
					}
				}
			}
		})
	}
}
