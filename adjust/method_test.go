package adjust

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
)

// byDefinition adjusts with a comparison sort and the textbook's formulas.
func byDefinition(method Method, p []float64) []float64 {
	var order []int
	var harmonic float64
	for i, v := range p {
		if !math.IsNaN(v) {
			order = append(order, i)
			harmonic += 1 / float64(len(order))
		}
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(p[a], p[b]) })
	m, adjusted := float64(len(order)), slices.Clone(p)
	for k, i := range order {
		switch rank := float64(k + 1); method {
		case Bonferroni:
			adjusted[i] *= m
		case Holm, Hochberg:
			adjusted[i] *= m - rank + 1
		case BH:
			adjusted[i] *= m / rank
		case BY:
			adjusted[i] *= harmonic * m / rank
		}
		adjusted[i] = min(1, adjusted[i])
	}
	for k := 1; k < len(order); k++ {
		if last := len(order) - k; method == Holm {
			adjusted[order[k]] = max(adjusted[order[k]], adjusted[order[k-1]])
		} else {
			adjusted[order[last-1]] = min(adjusted[order[last-1]], adjusted[order[last]])
		}
	}
	return adjusted
}

// shapes are ways for p-values to be spread, the awkward ones for a radix sort among them.
var shapes = map[string]func(*rand.Rand) float64{
	"uniform":     (*rand.Rand).Float64,
	"mixed":       func(r *rand.Rand) float64 { return math.Pow(r.Float64(), float64(1+7*(r.IntN(10)/9))) },
	"far tails":   func(r *rand.Rand) float64 { return math.Exp(-690 * r.Float64()) },
	"rounded":     func(r *rand.Rand) float64 { return float64(r.IntN(1001)) / 1000 },
	"neighbours":  func(r *rand.Rand) float64 { return 1e-7 * (1 + 1e-14*r.Float64()) },
	"nested":      func(r *rand.Rand) float64 { return 1e-7 * (1 + math.Exp(-36*r.Float64())) },
	"all equal":   func(*rand.Rand) float64 { return 1e-6 },
	"all missing": func(*rand.Rand) float64 { return math.NaN() },
	"the ends": func(r *rand.Rand) float64 {
		return []float64{0, math.Copysign(0, -1), 1, math.NaN(), 1e-300, r.Float64()}[r.IntN(6)]
	},
}

func draw(shape string, n int) []float64 {
	r, p := rand.New(rand.NewPCG(1, uint64(n))), make([]float64, n)
	for i := range p {
		p[i] = shapes[shape](r)
	}
	return p
}

func TestAdjustFollowsTheDefinition(t *testing.T) {
	for shape := range shapes {
		for _, n := range []int{0, 1, 2, 3, 25, 1000, fewValues + 7} {
			p := draw(shape, n)
			for _, method := range Methods() {
				got, err := method.Adjust(p)
				if err != nil || len(got) != n {
					t.Fatal(shape, n, method, err)
				}
				for i, want := range byDefinition(method, p) {
					if math.IsNaN(want) != math.IsNaN(got[i]) || math.Abs(got[i]-want) > 1e-13*want || got[i] < p[i] {
						t.Fatalf("%s of %d %s: %v became %v, want %v", method, n, shape, p[i], got[i], want)
					}
				}
			}
		}
	}
}

func TestThreadsAndPiecesDoNotMatter(t *testing.T) {
	p := draw("mixed", 8*handValues)
	for _, method := range Methods() {
		want, _ := method.Adjust(p)
		for threads, size := range map[int]int{1: 1000, 2: len(p), 8: 77777} {
			got := slices.Clone(p)
			if err := method.overwrite(occam.WithThreads(t.Context(), threads), slices.Collect(slices.Chunk(got, size))); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s differs on %d threads: %v", method, threads, err)
			}
		}
	}
}

func TestAdjustRefuses(t *testing.T) {
	for _, bad := range []float64{-1e-300, 1.0000001, math.Inf(1)} {
		if _, err := Holm.Adjust([]float64{0.5, bad}); err == nil || !strings.Contains(err.Error(), "p-value 2") {
			t.Errorf("%v: got %v", bad, err)
		}
	}
	if _, err := Method("sidak").Adjust(nil); err == nil {
		t.Error("an unknown method passed")
	}
}

func TestPlotAgreesWithAdjust(t *testing.T) {
	for shape := range shapes {
		for _, n := range []int{0, 1, 60, 20000} {
			p := draw(shape, n)
			for _, method := range Methods() {
				adjusted, _ := method.Adjust(p)
				want := len(slices.DeleteFunc(adjusted, func(q float64) bool { return !(q <= 0.05) }))
				plot, last := method.Plot(p, 0.05), 0.0
				if ranks := plot.Layers[1].X; len(ranks) > 0 {
					if last = ranks[len(ranks)-1]; plot.X != "rank" {
						last = math.Round(math.Pow(10, last))
					}
				}
				if int(last) != want {
					t.Errorf("%s of %d %s: the plot rejects %v, want %d", method, n, shape, last, want)
				}
				for _, layer := range plot.Layers {
					if len(layer.Y) > mostPoints+3 || slices.ContainsFunc(layer.Y, func(y float64) bool { return !(math.Abs(y) < 400) }) {
						t.Errorf("%s of %d %s: %d points, at %v", method, n, shape, len(layer.Y), layer.Y)
					}
				}
			}
		}
	}
}

func BenchmarkAdjust(b *testing.B) {
	for _, n := range []int{20, 20_000, 5_000_000} {
		p := draw("mixed", n)
		b.Run(fmt.Sprint(n), func(b *testing.B) {
			for b.Loop() {
				BH.Adjust(p)
			}
		})
	}
}
