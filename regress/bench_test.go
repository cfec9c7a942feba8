package regress

import (
	"testing"

	"github.com/occam/occam/table"
)

func BenchmarkFit(b *testing.B) {
	for _, c := range []struct {
		name          string
		settings      Linear
		rows, numbers int
		levels        []int
	}{
		{"50x15", Linear{}, 50, 15, nil},
		{"1Mx20", Linear{}, 1_000_000, 20, nil},
		{"exact/500x28", Linear{Search: Exact}, 500, 28, nil},
		{"exact-diffuse/40x24", Linear{Search: Exact, ModelPrior: Uniform}, 40, 24, nil},
		{"mcmc/1000x200", Linear{}, 1000, 200, nil},
		{"mcmc/100x5000", Linear{}, 100, 5000, nil},
		{"levels/200kx10+1000", Linear{}, 200_000, 10, []int{1000}},
		{"ridge/200kx200", Linear{Prior: Ridge}, 200_000, 200, nil},
		{"ridge/5000x1000", Linear{Prior: Ridge}, 5000, 1000, nil},
		{"ridge/100x20000", Linear{Prior: Ridge}, 100, 20_000, nil},
		{"ard/5000x500", Linear{Prior: ARD}, 5000, 500, nil},
		{"logistic/exact/1000x15", Linear{Family: Logistic, Search: Exact}, 1000, 15, nil},
		{"logistic/mcmc/1000x30", Linear{Family: Logistic}, 1000, 30, nil},
		{"logistic/200kx20", Linear{Family: Logistic}, 200_000, 20, nil},
		{"logistic/jeffreys/500kx30", Linear{Family: Logistic, Prior: Jeffreys}, 500_000, 30, nil},
		{"logistic/ridge/100x5000", Linear{Family: Logistic, Prior: Ridge}, 100, 5000, nil},
		{"poisson/ard/10kx50", Linear{Family: Poisson, Prior: ARD}, 10_000, 50, nil},
	} {
		b.Run(c.name, func(b *testing.B) {
			data := simulate(1, c.rows, c.numbers, c.levels...).as(c.settings.Family, 1).table()
			c.settings.Target = "y"
			for b.Loop() {
				must(c.settings.Fit(b.Context(), data)).Result(0)
			}
		})
	}
}

func BenchmarkPredict(b *testing.B) {
	data := simulate(1, 100_000, 15)
	for name, rows := range map[string]int{"fitted-on-50": 50, "fitted-on-100k": 100_000} {
		fit := must(Linear{Target: "y"}.Fit(b.Context(), data.rows(0, rows)))
		b.Run(name+"/100k-rows", func(b *testing.B) {
			for b.Loop() {
				if _, _, err := table.Predict(b.Context(), fit, data.table(), 0); err != nil {
					b.Fatal(err)
				}
			}
		})
		b.Run(name+"/one-row", func(b *testing.B) {
			for row := data.row(0); b.Loop(); {
				must(fit.Predict(row))
			}
		})
	}
}

func BenchmarkAddRow(b *testing.B) {
	data := simulate(1, 10, 15, 3)
	stats := must(Linear{Target: "y"}.NewStats(data.table().Schema()))
	for row := data.row(0); b.Loop(); {
		if err := stats.Add(row); err != nil {
			b.Fatal(err)
		}
	}
}
