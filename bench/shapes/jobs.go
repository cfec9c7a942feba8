//go:build unix

package main

import (
	"context"

	"github.com/occam/occam"
	"github.com/occam/occam/adjust"
	"github.com/occam/occam/changes"
	"github.com/occam/occam/classify"
	"github.com/occam/occam/cluster"
	"github.com/occam/occam/custom"
	"github.com/occam/occam/dist"
	"github.com/occam/occam/forecast"
	"github.com/occam/occam/gp"
	"github.com/occam/occam/graph"
	"github.com/occam/occam/hypothesis"
	"github.com/occam/occam/reduce"
	"github.com/occam/occam/regress"
	"github.com/occam/occam/segment"
	"github.com/occam/occam/table"
)

// A job is a command line, and the same in Go. If it has a model, it is the predictions of that job's fit.
type job struct {
	line        string
	data        data
	usual, wide shape
	fit         func(context.Context, table.Source) (any, error)
	model       *job
}

// fitting makes a job whose work in Go is the fit and, for a model, its result.
func fitting[Fit any](line string, d data, usual, wide shape, fit func(context.Context, table.Source) (Fit, error)) job {
	return job{line: line, data: d, usual: usual, wide: wide, fit: func(ctx context.Context, src table.Source) (any, error) {
		fitted, err := fit(ctx, src)
		if model, ok := any(fitted).(occam.Model); ok && err == nil {
			model.Result(0)
		}
		return fitted, err
	}}
}

func predicting(name string, j job) job {
	return job{line: "predict " + name, data: j.data, usual: j.usual, wide: j.wide, model: &j}
}

var (
	large, medium, narrow = shape{100_000, 20}, shape{20_000, 10}, shape{}
	broad, square         = shape{200, 1000}, shape{2000, 60}

	gaussian = fitting("regress --target y", linear, large, shape{200, 300}, regress.Linear{Target: "y"}.Fit)
	logistic = fitting("regress --target y --family logistic", binary, medium, square, regress.Linear{Target: "y", Family: regress.Logistic}.Fit)
	auto     = fitting("classify --target y", classes, medium, broad, classify.Classifier{Target: "y"}.Fit)
	text     = fitting("classify --target y --text x1", texts, shape{20_000, 50}, shape{500, 5000}, classify.Classifier{Target: "y", Text: []string{"x1"}}.Fit)
	mixture  = fitting("cluster", classes, medium, square, cluster.Mixture{}.Fit)
	factors  = fitting("reduce", linear, large, broad, reduce.Analysis{}.Fit)
	experts  = fitting("segment --target y", twoLaws, shape{20_000, 5}, square, segment.Multimodel{Target: "y"}.Fit)
	surface  = fitting("gp --target y --kernel rbf", curved, shape{400, 3}, shape{400, 60}, gp.Process{Target: "y", Kernels: []string{"rbf"}}.Fit)
)

const line = "line:y~normal(a+b*x1,s);a~normal(0,5);b~normal(0,5);s~exponential(1)"

var jobs = []job{
	gaussian,
	fitting("regress --target y --prior ridge", linear, large, broad, regress.Linear{Target: "y", Prior: regress.Ridge}.Fit),
	fitting("regress --target y --prior ard", linear, large, broad, regress.Linear{Target: "y", Prior: regress.ARD}.Fit),
	logistic,
	fitting("regress --target y --prior jeffreys", binary, large, square, regress.Linear{Target: "y", Prior: regress.Jeffreys}.Fit),
	fitting("regress --target y --family poisson", counts, medium, square, regress.Linear{Target: "y", Family: regress.Poisson}.Fit),
	fitting("dist --column y", positive, shape{100_000, 1}, narrow, dist.Comparison{Column: "y"}.Fit),
	fitting("dist --column y --training 3", counts, shape{100_000, 1}, narrow, dist.Comparison{Column: "y", Training: 3}.Fit),
	fitting("test --by y", binary, large, broad, hypothesis.Test{By: "y"}.Fit),
	fitting("test --by y --quantile 0.9", binary, large, broad, hypothesis.Test{By: "y", Quantile: 0.9}.Fit),
	fitting("test --by x1", network, large, broad, hypothesis.Test{By: "x1"}.Fit),
	fitting("adjust --column y", pValues, shape{100_000, 1}, narrow, adjust.Correction{Column: "y"}.Fit),
	auto,
	fitting("classify --target y --model naive", classes, large, broad, classify.Classifier{Target: "y", Model: classify.Naive}.Fit),
	fitting("classify --target y --model naive --estimator kde", classes, large, broad, classify.Classifier{Target: "y", Model: classify.Naive, Estimator: classify.KDE}.Fit),
	fitting("classify --target y --model logistic", gappy, medium, broad, classify.Classifier{Target: "y", Model: classify.Logistic}.Fit),
	text,
	fitting("classify --target y --sequence x1", paths, shape{20_000, 50}, shape{500, 5000}, classify.Classifier{Target: "y", Sequence: "x1"}.Fit),
	mixture,
	fitting("cluster --method em", gappy, medium, square, cluster.Mixture{Method: cluster.EM}.Fit),
	factors,
	fitting("reduce --model pca", linear, large, broad, reduce.Analysis{Model: reduce.PCA}.Fit),
	fitting("reduce --ignore y", gappy, large, square, reduce.Analysis{Ignore: []string{"y"}}.Fit),
	experts,
	fitting("segment --target x1 --by y", classes, large, square, segment.Multimodel{Target: "x1", By: "y"}.Fit),
	surface,
	fitting("gp --target y --ard", curved, shape{200, 3}, shape{200, 20}, gp.Process{Target: "y", ARD: true}.Fit),
	fitting("gp --target y --features x1", seasonal, shape{2000, 1}, narrow, gp.Process{Target: "y", Features: []string{"x1"}}.Fit),
	fitting("forecast --value y --time x1 --by x2", seasonal, shape{2000, 1}, shape{20_000, 200}, forecast.Forecaster{Value: "y", Time: "x1", By: "x2"}.Fit),
	fitting("forecast --value y --by x2 --total", rareSales, shape{2000, 1}, shape{20_000, 200}, forecast.Forecaster{Value: "y", By: "x2", Total: true}.Fit),
	fitting("changes --value y --time x1 --by x2", steps, shape{10_000, 1}, shape{20_000, 200}, changes.Search{Value: "y", Time: "x1", By: "x2"}.Fit),
	fitting("changes --value y --by x2", rareSales, shape{10_000, 1}, shape{20_000, 200}, changes.Search{Value: "y", By: "x2"}.Fit),
	fitting("graph", network, shape{20_000, 20}, shape{2000, 100}, graph.Learner{}.Fit),
	fitting("graph --score bge", linear, shape{20_000, 20}, shape{2000, 100}, graph.Learner{Score: graph.BGe}.Fit),
	fitting("evidence --model "+line, linear, shape{1000, 1}, narrow, custom.Comparison{Models: []string{line}}.Fit),
	predicting("regress", gaussian), predicting("logistic", logistic), predicting("classify", auto), predicting("text", text),
	predicting("cluster", mixture), predicting("reduce", factors), predicting("segment", experts), predicting("gp", surface),
}
