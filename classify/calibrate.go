package classify

import (
	"math"

	"gonum.org/v1/gonum/optimize"

	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// A calibration turns a model's scores into probabilities that come true. A class that is
// behind the best by a gap, and has the share π of the rows, gets the score
//
//	−Slope·Reach·ln(1 + gap/Reach) + (1 − Slope + Shift)·ln π.
//
// So Slope is an inverse temperature, and gaps beyond Reach count for less and less.
// Last, a share Floor of the probability is dealt out as π.
type calibration struct {
	Slope float64 `json:"slope"`
	Reach float64 `json:"reach"`
	Shift float64 `json:"shift"`
	Floor float64 `json:"floor"`
}

func (c *calibration) valid() bool {
	return 0 < c.Slope && c.Slope < 1e6 && 1e-6 < c.Reach && c.Reach < 1e9 && math.Abs(c.Shift) < 1e6 && 0 <= c.Floor && c.Floor < 1
}

// rescore turns gaps, negated, into new scores.
func (c *calibration) rescore(dst, behind []float64, logPrior float64) {
	simd.Affine(dst, behind, 0, -1/c.Reach, 1)
	simd.Log(dst, dst)
	simd.Affine(dst, dst, 0, -c.Slope*c.Reach, (1-c.Slope+c.Shift)*logPrior)
}

// subtractBest leaves each row's best score at 0.
func subtractBest(scores [][]float64) {
	best := append([]float64(nil), scores[0]...)
	for _, class := range scores[1:] {
		simd.Larger(best, best, class)
	}
	for _, class := range scores {
		simd.Sub(class, class, best)
	}
}

// apply turns scores into probabilities, in place.
func (c *calibration) apply(scores [][]float64, logPriors []float64) {
	subtractBest(scores)
	c.applyBehind(scores, scores, logPriors, make([]float64, len(scores[0])))
}

func (c *calibration) applyBehind(dst, behind [][]float64, logPriors, spare []float64) {
	for class, logPrior := range logPriors {
		c.rescore(dst[class], behind[class], logPrior)
	}
	special.Softmax(dst, spare)
	for class, logPrior := range logPriors {
		simd.Affine(dst[class], dst[class], 0, 1-c.Floor, c.Floor*math.Exp(logPrior))
	}
}

// row is apply for one row.
func (c *calibration) row(scores, logPriors []float64) {
	simd.Affine(scores, scores, simd.Max(scores), 1, 0)
	c.rescore(scores, scores, 0)
	simd.AddScaled(scores, scores, logPriors, 1-c.Slope+c.Shift)
	softmax(scores)
	for class, logPrior := range logPriors {
		scores[class] += c.Floor * (math.Exp(logPrior) - scores[class])
	}
}

// logsOfTruth sets each row's log probability of its own class.
func logsOfTruth(logs []float64, probabilities [][]float64, truth []int32) {
	for row, class := range truth {
		logs[row] = max(probabilities[class][row], 1e-300)
	}
	simd.Log(logs, logs)
}

// calibrationCells is about how many probabilities a calibration is fitted to.
const calibrationCells = 1 << 17

// calibrate finds the posterior mode, given held-out scores from a model of so many rows. The
// priors lean towards changing little, and keep the mode finite when no row was misjudged.
func calibrate(scores [][]float64, truth []int32, logPriors []float64, rows float64) *calibration {
	some := evenRows(0, len(truth), max(calibrationCells/len(scores), 500))
	behind, probabilities := make([][]float64, len(scores)), newScores(len(scores), len(some))
	for class := range scores {
		behind[class] = index.Pick(scores[class], some)
	}
	subtractBest(behind)
	truth, logs := index.Pick(truth, some), make([]float64, len(some))
	// The three coordinates are standard normal a priori. The floor is that of Dirichlet(½) on a new row being like no other.
	at := func(u []float64) *calibration {
		return &calibration{Slope: math.Exp(0.7 * u[0]), Reach: 20 * math.Exp(1.5*u[1]), Shift: 0.3 * u[2], Floor: 0.5 / (rows + 1)}
	}
	loss := func(u []float64) float64 {
		c := at(u)
		if !c.valid() {
			return math.MaxFloat64
		}
		c.applyBehind(probabilities, behind, logPriors, logs)
		logsOfTruth(logs, probabilities, truth)
		return simd.Dot(u, u)/2 - simd.Sum(logs)
	}
	settings := &optimize.Settings{FuncEvaluations: 600, Converger: &optimize.FunctionConverge{Absolute: 1e-4, Iterations: 20}}
	best, err := optimize.Minimize(optimize.Problem{Func: loss}, make([]float64, 3), settings, &optimize.NelderMead{SimplexSize: 0.5})
	if err != nil {
		return at(make([]float64, 3))
	}
	// Few rows leave the slope in doubt, and flatter the model that they pick. So it is lowered by its standard error.
	const step = 0.1
	u := best.X
	curvature := (loss([]float64{u[0] - step, u[1], u[2]}) + loss([]float64{u[0] + step, u[1], u[2]}) - 2*best.F) / (step * step)
	u[0] -= 1 / math.Sqrt(max(1, curvature))
	return at(u)
}
