package prior

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/special"
)

// Propriety says whether a density has a finite integral.
type Propriety int

// The answers. Numerical integration cannot always tell.
const (
	Undecided Propriety = iota
	Proper
	Improper
)

func (p Propriety) String() string { return [...]string{"undecided", "proper", "improper"}[p] }

// A mass is the integral of a density over the parameters.
type mass struct {
	Propriety
	log float64 // NaN unless it is known
	// why says where an improper density diverges, or what stood in the way of an answer.
	why string
}

func undecided(why string) mass { return mass{Undecided, math.NaN(), why} }

// A curve is a log density along one parameter, which may fail far out.
type curve func(theta float64) (float64, error)

// An integral is that of a curve along an axis, in the making.
type integral struct {
	axis
	curve
	samples []sample // of ln(density·dθ/dt), in the order of t
	// beyond holds the logarithm of the mass past each end, and unsure that of its uncertainty.
	beyond, unsure []float64
	failure        error
}

func (in *integral) logHeight(t float64) float64 {
	theta, logSlope := in.at(t)
	value, err := in.curve(theta)
	if err == nil && !(value < math.Inf(1)) {
		err = fmt.Errorf("the density %w at %s = %.4g", errUndefined, in.Name, theta)
	}
	if err != nil {
		in.failure = err
		return math.NaN()
	}
	return value + logSlope
}

// judge walks to both ends of the axis, and reads from the trend there whether the integral is finite.
func (in *integral) judge() mass {
	start := min(max(in.place(in.centre), in.farthest(-1)+3), in.farthest(1)-3)
	first := sample{start, in.logHeight(start)}
	if in.failure != nil {
		return undecided(in.failure.Error())
	}
	in.samples = []sample{first}
	verdict := mass{Propriety: Proper, log: math.NaN()}
	directions := []float64{-1, 1}
	walks, failures := make([][]sample, 2), make([]error, 2)
	for i, direction := range directions {
		walks[i], failures[i] = in.walk(first, direction)
		in.samples = append(in.samples, walks[i][1:]...)
	}
	slices.SortFunc(in.samples, byPlace)
	for i, direction := range directions {
		towards := fmt.Sprintf("as %s tends to %s", in.Name, spellEnd(in.end(direction)))
		switch in.trend(walks[i], failures[i]) {
		case Improper:
			return mass{Improper, math.NaN(), towards}
		case Undecided:
			if verdict = undecided("it neither clearly converges nor diverges " + towards); failures[i] != nil {
				verdict = undecided(failures[i].Error())
			}
		}
	}
	return verdict
}

// walk follows the curve to the end of the axis. If it is still rising there,
// it may yet turn, as a likelihood in tiny units does, so the walk goes as far as floats allow.
func (in *integral) walk(first sample, direction float64) (path []sample, failure error) {
	path, failure = in.extend([]sample{first}, in.farthest(direction), direction, 4)
	if n := len(path); failure == nil && n > 1 && path[n-1].value > path[n-2].value+prominence && !in.blursAt(direction) {
		path, _ = in.extend(path, direction*reach, direction, 1)
	}
	return path, failure
}

// extend takes growing steps to an end. It halves them when the curve fails, and gives up after so many tries.
func (in *integral) extend(path []sample, end, direction float64, tries int) ([]sample, error) {
	in.failure = nil
	for t, shrink := path[len(path)-1].at, 1.0; direction*(end-t) > 0.5 && tries > 0; {
		step := shrink * (1 + min(math.Abs(t-path[0].at), math.Abs(t))/4)
		next := sample{at: t + direction*min(step, direction*(end-t))}
		if next.value = in.logHeight(next.at); math.IsNaN(next.value) {
			shrink, tries = shrink/2, tries-1
		} else {
			path, t = append(path, next), next.at
		}
	}
	return path, in.failure
}

// trend judges one end by the last two slopes of a walk, and notes the mass beyond it.
func (in *integral) trend(path []sample, failure error) Propriety {
	n := len(path)
	if n > 1 && math.IsInf(path[n-1].value, -1) {
		return Proper
	}
	if n < 3 {
		return Undecided
	}
	slope := func(i int) float64 { return (path[i].value - path[i-1].value) / math.Abs(path[i].at-path[i-1].at) }
	last, before, height := slope(n-1), slope(n-2), path[n-1].value
	// A short walk says little, since over a short way every curve is straight.
	steady := math.Abs(last-before) < 0.02*max(math.Abs(last), 0.01) && math.Abs(path[n-1].at-path[0].at) > 4
	switch {
	case last > -1e-5:
		if failure == nil || steady || last > before && before > 1 && !errors.Is(failure, errUndefined) {
			return Improper
		}
	case steady && last < -0.005:
		tail := height - math.Log(-last)
		in.beyond, in.unsure = append(in.beyond, tail), append(in.unsure, tail+math.Log(math.Abs(1-last/before)))
		return Proper
	case last < -0.25 && (height < slices.MaxFunc(in.samples, byValue).value-12 || failure == nil && last < before):
		in.unsure = append(in.unsure, height-math.Log(-last))
		return Proper
	case failure == nil && n > 4:
		// A logarithmic factor makes the height fall as t^−α, so that 1/slope is linear in t.
		power := func(i int) float64 { return math.Abs(path[i].at-path[i-2].at) / 2 / (1/slope(i-1) - 1/slope(i)) }
		if alpha := power(n - 1); math.Abs(alpha/power(n-2)-1) < 0.25 && 0 < alpha && math.Abs(alpha-1) > 0.25 {
			if alpha < 1 {
				return Improper
			}
			in.unsure = append(in.unsure, height-math.Log(-last*(1-1/alpha)))
			return Proper
		}
	}
	return Undecided
}

// total judges the integral and, if it is finite, takes it to within this tolerance.
func (in *integral) total(tolerance float64) mass {
	verdict := in.judge()
	if verdict.Propriety != Proper {
		return verdict
	}
	if !in.resolvePeaks() {
		return undecided("its peak is too narrow for floating point")
	}
	in.failure = nil
	peak := slices.MaxFunc(in.samples, byValue).value
	var panels []special.Panel
	for i, s := range in.samples[1:] {
		if before := in.samples[i]; max(before.value, s.value) > peak+math.Log(tolerance)-5 {
			panels = append(panels, in.panel(before, s, peak))
		}
	}
	sum := make([]special.Integral, 1)
	if special.Integrate(sum, panels, tolerance); in.failure != nil {
		return undecided(in.failure.Error())
	}
	if !(sum[0].Doubt() < 1e-3) || sum[0].Value == 0 {
		return undecided(fmt.Sprintf("its integral does not converge inside the range of %s", in.Name))
	}
	log := special.LogSumExp(append(in.beyond, peak+math.Log(sum[0].Value)))
	if sum[0].Doubt()+math.Exp(special.LogSumExp(in.unsure)-log) < 100*tolerance {
		verdict.log = log
	}
	return verdict
}

// panel is the integrand between two samples, as a share of its peak. Far down
// a tail, where rounding makes the curve fail now and then, a straight line stands in.
func (in *integral) panel(a, b sample, peak float64) special.Panel {
	top, patched := max(a.value, b.value), false
	return special.Panel{From: a.at, To: b.at, F: func(dst []float64, t float64) {
		if dst[0] = 0; in.failure != nil {
			return
		}
		value := in.logHeight(t)
		if in.failure != nil && top < peak-7 {
			if value, in.failure = a.value+(b.value-a.value)*(t-a.at)/(b.at-a.at), nil; !patched {
				patched, in.unsure = true, append(in.unsure, top)
			}
		}
		dst[0] = math.Exp(value - peak)
	}}
}

// resolvePeaks adds samples that close in on each peak, so that no panel can miss a narrow one.
// It reports false for a peak that may be a pole.
func (in *integral) resolvePeaks() bool {
	in.failure = nil
	peaks := peaksOf(in.samples, in.logHeight)
	if in.failure != nil {
		return false
	}
	for _, peak := range peaks {
		theta, logSlope := in.at(peak.at)
		in.samples = append(in.samples, peak)
		for _, step := range []float64{-1, 1} {
			for ; ; step /= 8 {
				if math.Abs(step) < 1e-12*max(1e-30, math.Abs(peak.at)/10, math.Abs(theta)/math.Exp(logSlope)) {
					return false
				}
				near := sample{peak.at + step, in.logHeight(peak.at + step)}
				if near.value >= peak.value-3 {
					break
				}
				if !math.IsNaN(near.value) {
					in.samples = append(in.samples, near)
				}
			}
		}
	}
	slices.SortFunc(in.samples, byPlace)
	return true
}
