package regress

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"
)

// marginal is the model y ~ N(0, σ²(I + XΛ⁻¹Xᵀ)) on standardised columns, written out in full.
type marginal struct {
	x, y   *mat.Dense
	scales []float64
}

func newMarginal(data simulated) (m marginal) {
	m.x, _ = centredMatrix(slices.Concat(data.terms...))
	m.y, _ = centredMatrix([][]float64{data.y})
	for j := range m.x.RawMatrix().Cols {
		column := mat.Col(nil, j, m.x)
		m.scales = append(m.scales, floats.Norm(column, 2))
		floats.Scale(1/m.scales[j], column)
		m.x.SetCol(j, column)
	}
	return m
}

// at returns the log evidence, and the slopes' posterior, for prior variances in units of σ².
func (m marginal) at(variances []float64) (logEvidence, noise float64, slopes, covariance *mat.Dense) {
	n, d := m.x.Dims()
	var spread, c, solved, gain mat.Dense
	spread.Mul(m.x, mat.NewDiagDense(d, variances))
	c.Mul(&spread, m.x.T())
	c.Add(&c, mat.NewDiagDense(n, slices.Repeat([]float64{1}, n)))
	if solved.Solve(&c, m.y) != nil || gain.Solve(&c, &spread) != nil {
		panic("singular")
	}
	squares := mat.Dot(m.y.ColView(0), solved.ColView(0))
	logDet, _ := mat.LogDet(&c)
	slopes, covariance = new(mat.Dense), new(mat.Dense)
	slopes.Mul(spread.T(), &solved)
	covariance.Mul(spread.T(), &gain)
	covariance.Sub(mat.NewDiagDense(d, variances), covariance)
	covariance.Scale(squares/float64(n-1), covariance)
	return -logDet/2 - float64(n-1)/2*math.Log(squares/math.Pow(mat.Norm(m.y, 2), 2)), squares / float64(n-1), slopes, covariance
}

func TestRidgeAndARDAreAtTheEvidencesMaximum(t *testing.T) {
	for name, c := range map[string]struct {
		prior Prior
		data  simulated
	}{
		"ridge": {Ridge, simulate(1, 40, 6, 3)}, "ridge, wide": {Ridge, simulate(1, 30, 70, 3)},
		"ard": {ARD, simulate(1, 40, 10, 3)},
	} {
		t.Run(name, func(t *testing.T) {
			fit, m := must(Linear{Target: "y", Prior: c.prior}.Fit(t.Context(), c.data.table())), newMarginal(c.data)
			variances := make([]float64, len(m.scales))
			columns, penalties := fit.posterior.penalised(fit.found.Models[0])
			for i, j := range columns {
				variances[j] = 1 / penalties[i]
			}
			best, noise, slopes, covariance := m.at(variances)
			near(t, "the log evidence", fit.Models[0].Evidence.Log, best, 1e-8)
			for j, got := range fit.Coefficients(0)[1:] {
				near(t, got.Name, got.Mean, slopes.At(j, 0)/m.scales[j], 1e-8)
				near(t, got.Name+": sd", got.SD, math.Sqrt(covariance.At(j, j))/m.scales[j], 1e-8)
			}
			mean, variance := must(fit.Predict(c.data.row(2))).MeanAndVariance()
			x, n := m.x.RowView(2), float64(len(c.data.y))
			near(t, "a prediction", mean, stat.Mean(c.data.y, nil)+mat.Dot(x, slopes.ColView(0)), 1e-8)
			near(t, "its variance", variance, noise*(1+1/n)+mat.Inner(x, covariance, x), 1e-8)

			for j := range variances {
				for _, factor := range []float64{0.98, 1.02} {
					moved := slices.Clone(variances)
					if c.prior == Ridge {
						floats.Scale(factor, moved)
					} else {
						moved[j] = max(1e-3, factor*moved[j])
					}
					if other, _, _, _ := m.at(moved); other > best+1e-9 {
						t.Errorf("moving column %d raises the evidence from %v to %v", j, best, other)
					}
				}
			}
		})
	}
}
