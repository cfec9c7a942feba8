package forecast

import (
	"math"

	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
)

// lanes is how many sets of parameters a filter runs at once.
const lanes = len(simd.Octet{})

// A filter is Kalman's, for a Gaussian model. Its state is the coefficients of
// the season's waves, the level, the drift and the slope if there are any, and
// the lags of x. The waves turn in the observation and the lags take turns at
// being the newest, so a step leaves most of the state as it is.
type filter struct {
	shape
	season *season
	shifts []float64
	// Where the parts of the state are, and how many states and lags there are.
	levelAt, driftAt, slopeAt, xAt, states, lags int

	// cells hold all that follows, for the programs.
	cells []simd.Octet
	// moments is the packed covariance of the state, with its mean as one more row.
	moments []simd.Octet
	// gain is the state's covariance with the value, then the value's mean and variance.
	// The update is that gain, with minus the error in place of the mean.
	gain, update []simd.Octet
	// shocks are the variances that a step adds to each state up to x.
	shocks, coefficients      []simd.Octet
	damping, scale, one, zero *simd.Octet
	// transitions has a program for each lag that may be the newest.
	transitions []simd.Program
	z           []float64 // what each state adds to the value

	// places are the rough part of a long season. They are taken as independent
	// of each other and of the state, so that their number costs nothing.
	places             []struct{ mean, variance simd.Octet }
	rough, persistence simd.Octet

	growth growth
}

func newFilter(sh shape, s *season, shifts []float64) *filter {
	f := &filter{shape: sh, season: s, shifts: shifts, lags: max(sh.order, 1), states: s.states}
	allot := func(wanted bool) int {
		if !wanted {
			return -1
		}
		f.states++
		return f.states - 1
	}
	f.levelAt, f.driftAt, f.slopeAt, f.xAt = allot(true), allot(sh.drift), allot(sh.slope), allot(true)
	f.states += f.lags - 1
	rows, used := f.states+1, 0
	f.cells, f.z = simd.Octets(linalg.PackedSize(rows)+3*rows+6), make([]float64, rows)
	take := func(n int) (cells []simd.Octet, at int) {
		used += n
		return f.cells[used-n : used], used - n
	}
	var at layout
	f.moments, _ = take(linalg.PackedSize(rows))
	f.gain, _ = take(rows + 1)
	f.update, at.update = take(rows)
	f.shocks, at.shocks = take(f.xAt + 1)
	f.coefficients, at.coefficients = take(f.lags)
	at.damping, at.one, at.zero = used, used+1, used+2
	f.damping, f.one, f.zero, f.scale = &f.cells[at.damping], &f.cells[at.one], &f.cells[at.zero], &f.cells[used+3]
	for lane := range lanes {
		f.one[lane] = 1
	}
	for newest := range f.lags {
		f.transitions = append(f.transitions, f.transition(at, newest))
	}
	if s.rough() {
		f.places = make([]struct{ mean, variance simd.Octet }, s.places())
	}
	return f
}

// A layout says which cells a program's operands start at. The moments start at 0.
type layout struct{ update, shocks, coefficients, damping, one, zero int }

// transition compiles a step of the moments and of the update, as changes to one state at a time.
func (f *filter) transition(at layout, newest int) (p simd.Program) {
	// change makes state i into by·(state j), plus its old self if that is another.
	change := func(i, j, by int) {
		apply := func(dst, source int) {
			if i == j {
				p.MulAdd(dst, at.zero, by, source)
			} else {
				p.MulAdd(dst, dst, by, source)
			}
		}
		apply(linalg.PackedIndex(i, i), linalg.PackedIndex(i, j))
		for k := range f.states + 1 {
			if k != i {
				apply(linalg.PackedIndex(i, k), linalg.PackedIndex(j, k))
			}
		}
		apply(linalg.PackedIndex(i, i), linalg.PackedIndex(i, j))
		apply(at.update+i, at.update+j)
	}
	lag := func(k int) int { return f.xAt + (newest-k+f.lags)%f.lags }
	if f.summed {
		change(f.levelAt, lag(0), at.one)
	}
	if f.drift {
		change(f.levelAt, f.driftAt, at.one)
	}
	if f.slope {
		change(f.levelAt, f.slopeAt, at.one)
		change(f.slopeAt, f.slopeAt, at.damping)
	}
	oldest := lag(f.lags - 1)
	for k := f.lags - 1; k >= 0; k-- {
		change(oldest, lag(k), at.coefficients+k)
	}
	for i := range f.shocks {
		cell := linalg.PackedIndex(i, i)
		if i == f.xAt {
			cell = linalg.PackedIndex(oldest, oldest)
		}
		p.MulAdd(cell, cell, at.one, at.shocks+i)
	}
	return p
}

func (f *filter) moment(i, j int) *simd.Octet { return &f.moments[linalg.PackedIndex(i, j)] }

// run filters values, the first of which is present, from the prior covariance in the moments.
// For each trace's lane it gives the error and the variance of each later value's prediction.
func (f *filter) run(values []float64, out []*trace) {
	f.start(values[0])
	i := 0
	for t := 1; t < len(values); t++ {
		mean, variance := f.step(t)
		if math.IsNaN(values[t]) {
			continue
		}
		copy(f.update, f.gain[:f.states])
		miss := &f.update[f.states]
		simd.Affine(miss[:], mean[:], values[t], 1, 0)
		simd.Div(f.scale[:], f.one[:], variance[:])
		for lane, trace := range out {
			trace.errors[i], trace.logVariances[i] = -miss[lane], variance[lane]
		}
		if i++; f.places != nil {
			place := &f.places[f.season.place(t)]
			for lane := range out {
				gain := place.variance[lane] * f.scale[lane]
				place.mean[lane] -= gain * miss[lane]
				place.variance[lane] -= gain * place.variance[lane]
			}
		}
	}
	simd.Downdate(f.gain, f.moments, f.update, f.z, f.scale)
	*f.scale = simd.Octet{}
}

// start conditions on the first value. The level has a flat prior, so it
// is that value less all the other parts, which keep their priors.
func (f *filter) start(first float64) {
	clear(f.z)
	clear(f.update)
	copy(f.z, f.season.row(0))
	f.z[f.levelAt], f.z[f.xAt], *f.scale = 1, 1, simd.Octet{}
	simd.Downdate(f.gain, f.moments, f.update, f.z, f.scale)
	for j := range f.states {
		simd.Scale(f.moment(f.levelAt, j)[:], f.gain[j][:], -1)
	}
	simd.Add(f.moment(f.levelAt, f.levelAt)[:], f.gain[f.states+1][:], f.rough[:])
	simd.Scale(f.moment(f.states, f.levelAt)[:], f.one[:], first)
	if f.saturates {
		f.growth.add(f.moment(f.states, f.levelAt), 0, -1)
	}
	for i := range f.places {
		f.places[i].mean, f.places[i].variance = simd.Octet{}, f.rough
	}
}

// step moves the state on to time t and predicts the value there. The update by
// the value before, −scale·update·updateᵀ, is made on the way.
func (f *filter) step(t int) (mean, variance *simd.Octet) {
	previous, newest := 0, 0
	if f.lags > 1 {
		previous, newest = (t-1)%f.lags, t%f.lags
	}
	f.transitions[previous].Run(f.cells)
	if f.shifts != nil && f.shifts[t] > 0 {
		level := f.moment(f.levelAt, f.levelAt)[:]
		simd.Affine(level, level, 0, 1, f.shifts[t])
	}
	copy(f.z, f.season.row(t))
	f.z[f.xAt+previous], f.z[f.xAt+newest] = 0, 1
	simd.Downdate(f.gain, f.moments, f.update, f.z, f.scale)
	mean, variance, *f.scale = &f.gain[f.states], &f.gain[f.states+1], simd.Octet{}
	if f.saturates {
		f.growth.add(mean, t, 1)
	}
	if f.places != nil {
		place := &f.places[f.season.place(t)]
		for lane, kept := range f.persistence {
			place.mean[lane] *= kept
			place.variance[lane] = f.rough[lane] + kept*kept*(place.variance[lane]-f.rough[lane])
			mean[lane] += place.mean[lane]
			variance[lane] += place.variance[lane]
		}
	}
	return mean, variance
}

// project visits the predictions of the steps after a run. For the first lane
// it returns the variance of their sum, each with the weight that the visit gives it.
func (f *filter) project(from, horizon int, visit func(h int, mean, variance *simd.Octet) (weight float64)) (sum float64) {
	// The covariances of the sum so far with each state and each place. The former
	// move as the update does, which is idle when there are no values.
	withState, withPlace := make([]float64, f.states), make([]float64, len(f.places))
	for h := range horizon {
		for i, covariance := range withState {
			f.update[i][0] = covariance
		}
		mean, variance := f.step(from + h)
		weight, shared := visit(h, mean, variance), 0.0
		for i := range withState {
			shared += f.z[i] * f.update[i][0]
			withState[i] = f.update[i][0] + weight*f.gain[i][0]
		}
		if f.places != nil {
			i := f.season.place(from + h)
			shared += f.persistence[0] * withPlace[i]
			withPlace[i] = f.persistence[0]*withPlace[i] + weight*f.places[i].variance[0]
		}
		sum += weight * (weight*variance[0] + 2*shared)
	}
	return sum
}
