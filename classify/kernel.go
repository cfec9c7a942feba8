package classify

import (
	"math"
	"slices"
	"sort"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// A kernelDensity puts a normal kernel on each point. One more row's worth is spread as a
// Cauchy distribution about the class's mean, so that the density is never next to nothing.
type kernelDensity struct {
	places, weights []float64
	width           float64
	all             spread
	// grid holds the log density at steps of width/stepsPerWidth from first. Beyond it the kernels are summed.
	grid  []float64
	first float64
}

const (
	kernelReach   = 7 // in widths
	stepsPerWidth = 8
	mostSteps     = 4096
)

// newKernelDensity takes sorted points, and sets the width by Silverman's rule.
func newKernelDensity(points sketch, all spread) kernelDensity {
	sd := math.Sqrt(all.Squares / all.N)
	if robust := (points.quantile(0.75) - points.quantile(0.25)) / 1.34; robust > 1e-12*sd {
		sd = min(sd, robust)
	}
	k := kernelDensity{width: 0.9 * sd * math.Pow(max(all.N, 1), -0.2), all: all}
	for _, point := range points {
		k.places, k.weights = append(k.places, point[place]), append(k.weights, point[weight])
	}
	step, median := k.width/stepsPerWidth, points.quantile(0.5)
	k.first = max(k.places[0]-kernelReach*k.width, median-step*mostSteps/2)
	last := min(k.places[len(points)-1]+kernelReach*k.width, median+step*mostSteps/2)
	buffer := make([]float64, len(points))
	k.grid = make([]float64, int((last-k.first)/step)+1)
	for i := range k.grid {
		k.grid[i] = k.sum(k.first+float64(i)*step, &buffer)
	}
	return k
}

func (k *kernelDensity) sum(x float64, buffer *[]float64) float64 {
	from, to := sort.SearchFloat64s(k.places, x-kernelReach*k.width), sort.SearchFloat64s(k.places, x+kernelReach*k.width)
	*buffer = grown(*buffer, to-from)
	z := (*buffer)[:to-from]
	simd.Affine(z, k.places[from:to], x, 1/k.width, 0)
	simd.Mul(z, z, z)
	simd.Scale(z, z, -0.5)
	simd.Exp(z, z)
	sd := math.Sqrt(k.all.Squares / k.all.N)
	far := min(math.Abs(x-k.all.Mean)/sd, 1e50)
	inWidths := simd.Dot(z, k.weights[from:to])/math.Sqrt(2*math.Pi) + k.width/sd/(math.Pi*(1+far*far))
	return math.Log(inWidths / (k.all.N + 1) / k.width)
}

func (k *kernelDensity) logDensity(x float64, buffer *[]float64) float64 {
	at := (x - k.first) * (stepsPerWidth / k.width)
	if !(at >= 0 && at < float64(len(k.grid)-1)) {
		return k.sum(x, buffer)
	}
	i := int(at)
	return k.grid[i] + (at-float64(i))*(k.grid[i+1]-k.grid[i])
}

// A kernelTerm has a density for each class.
type kernelTerm []kernelDensity

func (s *numberStats) fitKernels() (term, verdict) {
	classes, sorted := s.mended(0), make([]sketch, len(s.Classes))
	all := slices.Concat(s.Sketches...)
	all.sort()
	withPooled(classes)
	t := make(kernelTerm, len(classes))
	for c := range classes {
		sorted[c] = slices.Clone(s.Sketches[c])
		sorted[c].sort()
		sorted[c].condense(0)
		points := sorted[c]
		if s.Classes[c].N < faint || len(points) == 0 {
			points = all
		}
		t[c] = newKernelDensity(points, classes[c].spread)
	}
	return t, verdict{"kernel", histogramsFactor(sorted, all)}
}

// histogramsFactor is the log Bayes factor for the classes' differing in how they fill
// equally likely bins, averaged over 2, 4… 64 of those. All sketches are sorted.
func histogramsFactor(classes []sketch, all sketch) float64 {
	var factors []float64
	for bins := 2; bins <= 64; bins *= 2 {
		edges := make([]float64, bins-1)
		for i := range edges {
			edges[i] = all.quantile(float64(i+1) / float64(bins))
		}
		counts := make([][]float64, len(classes))
		for c, points := range classes {
			counts[c] = make([]float64, 2*bins)
			for _, point := range points {
				// A value that several edges share has a bin of its own.
				bin, shared := slices.BinarySearch(edges, point[place])
				if shared && bin+1 < len(edges) && edges[bin+1] == edges[bin] {
					bin += bins
				} else if shared {
					bin++
				}
				counts[c][bin] += point[weight]
			}
		}
		apart, together := countsEvidence(counts)
		factors = append(factors, apart-together)
	}
	return special.LogSumExp(factors) - math.Log(float64(len(factors)))
}

func (t kernelTerm) addCell(scores []float64, x float64, _ string, s *scratch) {
	if !math.IsNaN(x) {
		for class := range t {
			scores[class] += t[class].logDensity(x, &s.values)
		}
	}
}

func (t kernelTerm) addColumn(scores [][]float64, column table.Column) {
	var buffer []float64
	for class := range t {
		for row, x := range column.Values {
			if !math.IsNaN(x) {
				scores[class][row] += t[class].logDensity(x, &buffer)
			}
		}
	}
}
