package cluster

import (
	"bytes"
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/table"
)

func TestFindsTheClusters(t *testing.T) {
	random, sizes := stream(1), []int{200, 120, 80}
	for name, src := range map[string]*table.Table{
		"numbers": tableOf(blobs(random, 4, 5, sizes...)),
		"gaps":    tableOf(punched(random, 0.1, blobs(random, 4, 5, sizes...))),
		"levels":  tableOf(nil, answers(random, 9, sizes...)...),
		"mixed":   tableOf(blobs(random, 1, 1, sizes...), answers(random, 8, sizes...)...),
		"wide":    tableOf(blobs(random, 500, 1, 20, 12, 8)),
	} {
		for _, method := range []Method{Variational, EM} {
			fit := fitOf(t, Mixture{MaxK: 4, Method: method}, src)
			if len(fit.Clusters) != 3 || fit.Groups != 3 {
				t.Fatalf("%s by %s: %s", name, method, fit.answer())
			}
			for i, weight := range []float64{0.5, 0.3, 0.2} {
				near(t, name+": a weight", fit.Clusters[i].Weight, weight, 0.01)
			}
		}
	}
}

func TestFindsClustersTooRareForTheFirstSample(t *testing.T) {
	fit := fitOf(t, Mixture{MaxK: 6, Covariance: []Form{Full, Heavy}}, tableOf(blobs(stream(2), 3, 10, 24_000, 16_000, 40, 20)))
	if fit.Models[0].Name != "k=4 full" {
		t.Fatalf("the best is %s", fit.Models[0].Name)
	}
	near(t, "the smallest cluster's rows", fit.Clusters[3].Weight*40_060, 20, 1)
}

func TestOutliersNeedNoCluster(t *testing.T) {
	random := stream(3)
	numbers := drawn(3, 3000, random.NormFloat64)
	for row := range 3000 {
		firmness := (random.ExpFloat64() + random.ExpFloat64()) / 2 // of a t with 4 degrees of freedom
		for _, column := range numbers {
			column[row] = column[row]/math.Sqrt(firmness) + float64(row%2)*10
		}
	}
	fit := fitOf(t, Mixture{MaxK: 4}, tableOf(numbers))
	if fit.Models[0].Name != "k=2 heavy" {
		t.Fatalf("the best is %s", fit.Models[0].Name)
	}
	near(t, "the degrees of freedom", fit.saved.Parts[0].Tails, 4, 0.5)
	near(t, "a standard deviation", fit.Clusters[0].SD["x0"], math.Sqrt2, 0.15)
}

func TestNoCollapsedComponentWins(t *testing.T) {
	const d = 2
	// Each adds rows far from two sound clusters, on which the likelihood has no bound, or that any covariance fits.
	for name, added := range map[string]func(i float64) (x, y float64, more bool){
		"copies":     func(i float64) (float64, float64, bool) { return 20, 20, i < 25 },
		"two points": func(i float64) (float64, float64, bool) { return 20 + math.Mod(i, 2), 20 - math.Mod(i, 2), i < 20 },
		"a line":     func(i float64) (float64, float64, bool) { return 20 + i/4, 20 - i/2, i < 15 },
		"a ledge":    func(i float64) (float64, float64, bool) { return 20 + i/4, 20, i < 15 },
		"d+1 rows":   func(i float64) (float64, float64, bool) { return 20 + i/100, 20 + i*i/100, i < d+1 },
	} {
		numbers := blobs(stream(4), d, 4, 90, 60)
		for i := 0.0; ; i++ {
			x, y, more := added(i)
			if !more {
				break
			}
			numbers[0], numbers[1] = append(numbers[0], x), append(numbers[1], y)
		}
		for _, method := range []Method{Variational, EM} {
			fit := fitOf(t, Mixture{MaxK: 4, Method: method, Covariance: []Form{Full, Heavy}}, tableOf(numbers))
			for i, p := range fit.saved.Parts {
				if det := p.Covariance[0]*p.Covariance[3] - p.Covariance[1]*p.Covariance[2]; det < 1e-8 || p.Weight*float64(len(numbers[0])) < d+1.5 {
					t.Errorf("%s by %s: cluster %d of %s has the weight %v and the determinant %v", name, method, i+1, fit.Models[0].Name, p.Weight, det)
				}
			}
		}
	}
}

func TestOnlyWhatConvergedIsReportedSo(t *testing.T) {
	for _, method := range []Method{Variational, EM} {
		in := must(read(t.Context(), Mixture{}, tableOf(blobs(stream(5), 6, 1, 2000, 1500, 1000))))
		s := newSearch(Mixture{MaxK: 5, Method: method}.withDefaults(), Forms(), in)
		if err := s.run(t.Context()); err != nil {
			t.Fatal(err)
		}
		models, stopped := must(newFit(t.Context(), s.Mixture, in, s)).modelsTable(), 0
		for i, c := range s.ranked() {
			if reported := models.Rows[i][slices.Index(models.Columns, "converged")].(bool); !reported && i == 0 {
				t.Errorf("the best by %s did not converge", method)
			} else if !reported {
				stopped++
			} else if further := must(resume(t.Context(), em.Loop{Tolerance: 1e-9, MaxSteps: 12}, c.run)); further.Objective > c.run.Objective+0.1 {
				t.Errorf("%s by %s is reported as converged, but gains %v more", c.name, method, further.Objective-c.run.Objective)
			}
		}
		if stopped == 0 {
			t.Errorf("no candidate was stopped early by %s, so nothing was tested", method)
		}
	}
}

func TestUnitsAndOrderDoNotMatter(t *testing.T) {
	random := stream(6)
	numbers := punched(random, 0.05, blobs(random, 3, 4, 120, 80))
	other, jacobian := make([][]float64, 3), 0.0
	for j, unit := range []struct{ scale, offset float64 }{{1e300, 0}, {-1e-300, 0}, {1, 1e9}} {
		for _, v := range slices.Backward(numbers[j]) {
			if other[2-j] = append(other[2-j], v*unit.scale+unit.offset); !math.IsNaN(v) {
				jacobian += math.Log(math.Abs(unit.scale))
			}
		}
	}
	for _, method := range []Method{Variational, EM} {
		m := Mixture{MaxK: 2, Method: method}
		want, got := fitOf(t, m, tableOf(numbers)), fitOf(t, m, tableOf(other))
		for i, model := range want.Models {
			near(t, model.Name, got.Models[i].Evidence.Log+jacobian, model.Evidence.Log, 0.02)
		}
	}
}

func TestThreadsDoNotMatter(t *testing.T) {
	random := stream(7)
	src := tableOf(punched(random, 0.02, blobs(random, 3, 3, 7000, 5000)), answers(random, 2, 7000, 5000)...)
	saved := func(threads int) []byte {
		return must(must(Mixture{MaxK: 3}.Fit(occam.WithThreads(t.Context(), threads), src)).MarshalJSON())
	}
	if !bytes.Equal(saved(1), saved(5)) {
		t.Error("one thread and five give different fits")
	}
}

func TestStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Mixture{}).Fit(ctx, tableOf(blobs(stream(8), 2, 4, 50))); !errors.Is(err, context.Canceled) {
		t.Errorf("the error is %v", err)
	}
}

func TestRefusals(t *testing.T) {
	few := tableOf([][]float64{{1, 2, 4, 8}})
	for want, c := range map[string]struct {
		Mixture
		src *table.Table
	}{
		"rising range":      {Mixture{MinK: 3, MaxK: 2}, few},
		"--method":          {Mixture{Method: "gibbs"}, few},
		"--covariance":      {Mixture{Covariance: []Form{"round"}}, few},
		"only 4 rows":       {Mixture{MinK: 5}, few},
		"allow fewer":       {Mixture{MinK: 3, Method: EM}, few},
		"the table has 0":   {src: tableOf([][]float64{{}})},
		"the table has 1":   {src: tableOf([][]float64{{1}})},
		"no column is left": {src: tableOf([][]float64{{1, 1, 1}, {math.NaN(), math.NaN(), math.NaN()}})},
		"too wide":          {src: tableOf([][]float64{{-1.5e308, 0, 1.5e308}})},
		"at most 1000":      {Mixture{Covariance: []Form{Full}}, tableOf(blobs(stream(9), 1001, 1, 5))},
	} {
		if _, err := c.Fit(t.Context(), c.src); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the error is %v, want %q in it", err, want)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	random, sizes := stream(1), slices.Repeat([]int{20_000}, 5)
	complete := tableOf(blobs(random, 10, 2, sizes...))
	for _, c := range []struct {
		name string
		Mixture
		src *table.Table
	}{
		{"default", Mixture{}, complete},
		{"em full", Mixture{Method: EM, Covariance: []Form{Full}}, complete},
		{"gaps", Mixture{}, tableOf(punched(random, 0.1, blobs(random, 10, 2, sizes...)))},
		{"levels", Mixture{}, tableOf(nil, answers(random, 20, sizes[:3]...)...)},
		{"small", Mixture{}, tableOf(blobs(random, 4, 2, 50, 50, 50))},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				fitOf(b, c.Mixture, c.src)
			}
		})
	}
}
