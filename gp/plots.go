package gp

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/parallel"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

const (
	mostPoints = 2000
	mostSlices = 6
)

// A painter draws a fit.
type painter struct {
	*data
	*posterior
	kernel *kernel
	slopes slopes
	rows   []int // those drawn
	level  float64
}

// Plots draws the fit with its band of this mass, its terms, and its errors; 0 means
// the level it was fitted with. That takes about as long as a step of fitting.
func (f *Fit) Plots(ctx context.Context, level float64) (plots []occam.Plot, err error) {
	p := painter{data: f.data, kernel: f.kernel, level: cmp.Or(level, f.found.Level)}
	if err := occam.CheckLevel(p.level); err != nil {
		return nil, err
	}
	if p.posterior, err = f.conditioned(ctx); err != nil {
		return nil, err
	}
	if p.slopes, err = p.inverse(ctx); err != nil {
		return nil, err
	}
	p.rows = rand.New(rand.NewPCG(1, 1)).Perm(p.len())[:min(p.len(), mostPoints)]
	order := p.byEffect()
	for _, j := range order[:min(len(order), mostSlices)] {
		plots = append(plots, p.along(ctx, j))
	}
	if signal := f.kernel.signal(); p.isSeries() && len(signal) > 1 {
		for _, term := range signal[:min(len(signal), mostSlices)] {
			plots = append(plots, p.term(ctx, term))
		}
	} else if len(order) > 1 && p.suitsMap(order[0], order[1]) {
		plots = slices.Insert(plots, 0, p.surface(min(order[0], order[1]), max(order[0], order[1])))
	}
	return append(plots, p.errors()), ctx.Err()
}

// byEffect orders the features by how far the fit moves with each alone, over the values of a few rows.
func (p painter) byEffect() []int {
	const most = 200
	rows, effects := p.rows[:min(len(p.rows), 16)], make([]float64, min(len(p.features), most))
	for j := range effects {
		x := p.typical(len(rows))
		x[j] = index.Pick(p.x[j], rows)
		mean, _ := p.at(x)
		effects[j] = (simd.Max(mean) - simd.Min(mean)) / p.target.spread
	}
	return descending(effects)
}

// suitsMap reports whether two features are numbers over which the fit is a curve that a coarse grid can show.
func (p painter) suitsMap(a, b int) bool {
	return p.features[a].Kind == table.Numbers && p.features[b].Kind == table.Numbers && slices.ContainsFunc(p.kernel.parts, part.decays) &&
		!slices.ContainsFunc(p.kernel.parts, func(p part) bool { return p.shape == periodic })
}

// drawn returns values of a feature as a plot's axis has them.
func (f feature) drawn(values []float64) []float64 {
	if values = slices.Clone(values); f.isTime() {
		simd.Scale(values, values, table.SecondsPerDay)
	}
	return values
}

func evenly(from, to float64, count int) []float64 {
	values := make([]float64, count)
	for i := range values {
		values[i] = from + (to-from)*float64(i)/float64(count-1)
	}
	return values
}

// typical returns so many rows with every feature at its mean or its commonest level.
func (p painter) typical(count int) (x points) {
	for _, f := range p.features {
		x = append(x, slices.Repeat([]float64{f.mean}, count))
	}
	return x
}

// grid is fine enough for the kernel's cycles, within reason. That of a series goes on past its end.
func (p painter) grid(f feature) []float64 {
	if f.Levels != nil {
		count := min(len(f.Levels), 40)
		return evenly(0, float64(count-1), count)
	}
	count, end := 300.0, f.high
	for _, part := range p.kernel.parts {
		if part.shape == periodic {
			count = max(count, 24*f.span()/part.get(keyPeriod))
		} else if part.decays() && p.isSeries() {
			count = max(count, 4*f.span()/part.get(keyLength))
		}
	}
	if p.isSeries() {
		end += f.span() / 6
	}
	return evenly(f.low, end, int(min(count, 1500)))
}

func (p painter) shown() string {
	if len(p.rows) == p.len() {
		return ""
	}
	return fmt.Sprintf(" %s of the %s rows are shown.", phrase.Whole(len(p.rows)), phrase.Whole(p.len()))
}

// along draws the fit against one feature. The rows are moved by what the fit owes to the others.
func (p painter) along(ctx context.Context, j int) occam.Plot {
	f, z := p.features[j], reachOf(p.level, p.degrees)
	grid := p.grid(f)
	x := p.typical(len(grid))
	x[j] = grid
	mean, sd := p.at(x)
	plot := occam.Plot{Title: "The fit along " + f.Name, X: f.Name, Y: p.target.Name, Dates: f.isTime(), Wide: p.isSeries(),
		Caption: "The predicted mean, and the interval that holds a new row with probability " + phrase.Level(p.level) + "."}
	rows, y := p.x.pick(p.rows), index.Pick(p.y, p.rows)
	if len(p.features) > 1 {
		moved := p.typical(len(y))
		moved[j] = rows[j]
		simd.Sub(y, y, p.owedTo(ctx, p.kernel, rows))
		simd.Add(y, y, p.owedTo(ctx, p.kernel, moved))
		plot.Caption += " The other features are at their means or commonest levels, and each row keeps its distance from the fit."
	}
	plot.Caption += p.shown()
	if f.Levels != nil {
		ranges := occam.Layer{Mark: occam.Ranges}
		for i := range grid {
			ranges.AddSpan(mean[i]-z*sd[i], mean[i]+z*sd[i], i)
		}
		plot.X, plot.Y, plot.Rows = p.target.Name, "", f.Levels[:len(grid)]
		plot.Caption = "The predicted mean of each level, with the interval that holds a new row with probability " + phrase.Level(p.level) + "."
		plot.Layers = []occam.Layer{ranges, {Mark: occam.Points, X: mean, Y: grid}}
		return plot
	}
	band := occam.Layer{Mark: occam.Band}
	for i, at := range f.drawn(grid) {
		band.AddBand(at, mean[i]-z*sd[i], mean[i]+z*sd[i])
	}
	plot.Layers = []occam.Layer{band, {Mark: occam.Points, Tone: occam.Muted, X: f.drawn(rows[j]), Y: y}, {Mark: occam.Line, X: band.X, Y: mean}}
	return plot
}

// term draws the posterior mean of one term of a series.
func (p painter) term(ctx context.Context, term []int) occam.Plot {
	f, product := p.features[0], p.kernel.product(term)
	grid := p.grid(f)
	plot := occam.Plot{Title: "One term: " + p.describe(product), X: f.Name, Y: "part of " + p.target.Name, Dates: f.isTime(),
		Caption: "The terms and the target's mean add up to the best kernel's fit."}
	if isPlain(periodic)(product) {
		grid = evenly(f.low, f.low+min(f.span(), 3*product[0].get(keyPeriod)), 200)
		plot.Caption += " This one repeats, so only its start is shown."
	}
	plot.Layers = []occam.Layer{{Mark: occam.Line, X: f.drawn(grid), Y: p.owedTo(ctx, sumOf(product), points{grid})}}
	return plot
}

// owedTo returns the posterior mean of a part of the best kernel: its covariance with the rows, times α.
// Unlike a variance, that takes no solve.
func (p painter) owedTo(ctx context.Context, part *kernel, x points) []float64 {
	mean := make([]float64, x.len())
	_ = parallel.For(ctx, (x.len()+linalg.Tile-1)/linalg.Tile, func(_, tile int) { // the caller reports the end of ctx
		from, to := tile*linalg.Tile, min((tile+1)*linalg.Tile, x.len())
		c, buffer := newCovariance(part, p.features, nil), []float64(nil)
		for row := 0; row < p.len() && ctx.Err() == nil; row += linalg.Tile {
			cross := shaped(&buffer, min(linalg.Tile, p.len()-row), to-from)
			c.fill(cross, p.x.slice(row, row+cross.Rows), x.slice(from, to))
			cross.AddRows(mean[from:to], p.slopes.alpha[row:row+cross.Rows])
		}
	})
	return mean
}

// surface maps the predicted mean over two features.
func (p painter) surface(across, up int) occam.Plot {
	const side = 11
	a, b, x := p.features[across], p.features[up], p.typical(side*side)
	columns, rows := evenly(a.low, a.high, side), evenly(b.high, b.low, side)
	plot := occam.Plot{Title: "The fit over " + a.Name + " and " + b.Name, X: a.Name, Y: b.Name}
	for i := range side {
		plot.Columns = append(plot.Columns, phrase.Rounded(columns[i], a.span()/side))
		plot.Rows = append(plot.Rows, phrase.Rounded(rows[i], b.span()/side))
		for j := range side {
			x[across][i*side+j], x[up][i*side+j] = columns[j], rows[i]
		}
	}
	mean, _ := p.at(x)
	low, high, cells := simd.Min(mean), simd.Max(mean), occam.Layer{Mark: occam.Cells}
	for i, v := range mean {
		cells.AddCell(i/side, i%side, (2*v-low-high)/max(high-low, p.target.spread*1e-9), "")
	}
	resolution := p.target.spread / 10
	plot.Caption = fmt.Sprintf("The predicted mean of %s, from %s in orange to %s in blue.", p.target.Name, phrase.Rounded(low, resolution), phrase.Rounded(high, resolution))
	plot.Layers = []occam.Layer{cells}
	return plot
}

// errors draws the error of predicting each row from the others, over its standard deviation.
func (p painter) errors() occam.Plot {
	z, dots := reachOf(p.level, math.Inf(1)), occam.Layer{Mark: occam.Points}
	plot := occam.Plot{Title: "Each row predicted from the others", X: "predicted " + p.target.Name, Y: "error, in standard deviations",
		Caption: "If the kernel is right, these show no pattern, and " + phrase.Level(p.level) + " lie between the dashed lines." + p.shown()}
	for _, row := range p.rows {
		alpha, precision := p.slopes.alpha[row], p.slopes.precisions[row]
		dots.Add(p.y[row]-alpha/precision, alpha/math.Sqrt(precision))
	}
	if f := p.features[0]; p.isSeries() {
		plot.X, plot.Dates, dots.X = f.Name, f.isTime(), f.drawn(index.Pick(p.x[0], p.rows))
	}
	plot.Layers = []occam.Layer{dots, {Mark: occam.Guide, Tone: occam.Muted, Y: []float64{-z, z}}}
	return plot
}
