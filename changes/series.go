package changes

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/internal/timeline"
)

// A Series is the posterior of one series. Its times are numbers, or seconds since 1970.
type Series struct {
	Name string `json:"name,omitempty"`
	// Models are those of the segments that have any probability. A constant series has none.
	Models occam.Ranking `json:"-"`
	// Numbers is the posterior of the number of changes, the most probable first.
	Numbers []Number `json:"numbers"`
	// None is the probability that nothing changed.
	None float64 `json:"none"`
	// Segments is a partition with the most probable number of changes, less any that are too faint to place.
	// Model is the one that placed them.
	Segments []Segment `json:"segments"`
	Model    string    `json:"model"`
	// Changes are the starts of those segments and any other probable times, the most probable first.
	Changes []Change `json:"changes"`
	// Outliers are the times of the rows that Model sets aside.
	Outliers []float64 `json:"outliers,omitempty"`
	// Drifts says that the values rise or fall within the segments, which no model here does.
	Drifts bool `json:"drifts,omitempty"`

	// Times, Values and Probabilities, of a new segment's starting there, are for each row. They are not saved.
	Times, Values, Probabilities []float64 `json:"-"`
}

// A Number is a number of changes.
type Number struct {
	Changes     int     `json:"changes"`
	Probability float64 `json:"probability"`
}

// A Change is a time at which a new segment may start.
type Change struct {
	Time        float64 `json:"time"`
	Probability float64 `json:"probability"`
}

// A Segment is a run of rows between changes.
type Segment struct {
	// Start and End are the times of its first and last rows.
	Start float64 `json:"start"`
	End   float64 `json:"end"`
	Rows  int     `json:"rows"`
	// Mean and SD are of its values, outliers aside. Error is the mean's standard error, from Worth independent rows.
	Mean  float64 `json:"mean"`
	SD    float64 `json:"sd"`
	Error float64 `json:"error"`
	Worth float64 `json:"worth"`
	// Floor and Ceiling bound the mean of counts or of two values.
	Floor   *float64 `json:"floor,omitempty"`
	Ceiling *float64 `json:"ceiling,omitempty"`
	// Onset holds points of the distribution function of Start, given the other changes. The first segment has none.
	Onset []Change `json:"onset,omitempty"`
}

// The least probabilities that are listed.
const (
	listedTime   = 0.05
	listedModel  = 0.01
	listedNumber = 0.001
)

func analyse(ctx context.Context, column string, data timeline.Series) (*Series, error) {
	n := len(data.Values)
	if err := cmp.Or(data.Err, checkLength(n)); err != nil {
		return nil, err
	}
	s := &Series{Name: data.Name, Times: data.Times, Values: data.Values}
	if simd.Min(s.Values) == simd.Max(s.Values) {
		s.Numbers, s.None, s.Model, s.Probabilities = []Number{{0, 1}}, 1, constantModel, make([]float64, n)
		s.Segments = []Segment{{Start: s.Times[0], End: s.Times[n-1], Rows: n, Mean: s.Values[0], Worth: float64(n)}}
		return s, nil
	}
	models, kind := newCatalogue(s.Values)
	search := newSearch(ctx, models, n)
	parts, err := search.run(ctx)
	if err != nil {
		return nil, err
	}
	post, err := search.mix(ctx, parts, n)
	if err != nil {
		return nil, err
	}
	of := occam.Data{Response: column, Measure: occam.Mass}
	of.Add(s.Values...)
	if s.Models, err = post.ranking(of); err != nil {
		return nil, err
	}
	s.listNumbers(post)
	best, bounds := search.place(ctx, post, s.Numbers)
	s.describe(search.scorer(0, best), best, bounds, kind)
	s.listTimes(post)
	return s, ctx.Err()
}

const constantModel = "constant"

func (s *Series) listNumbers(post *posterior) {
	s.None = min(post.changes.of(0), 1)
	for i, p := range post.changes.shares {
		if count := post.changes.fewest + i; p >= listedNumber || count == post.changes.mode() {
			s.Numbers = append(s.Numbers, Number{count, min(p, 1)})
		}
	}
	slices.SortStableFunc(s.Numbers, func(a, b Number) int { return cmp.Compare(b.Probability, a.Probability) })
}

func (s *Series) listTimes(post *posterior) {
	s.Probabilities = post.probabilities
	for row, p := range s.Probabilities {
		if s.Probabilities[row] = min(p, 1); row > 0 && (p >= listedTime || s.startsSegment(s.Times[row])) {
			s.Changes = append(s.Changes, Change{s.Times[row], min(p, 1)})
		}
	}
	slices.SortStableFunc(s.Changes, func(a, b Change) int { return cmp.Compare(b.Probability, a.Probability) })
}

func (s *Series) startsSegment(time float64) bool {
	_, found := slices.BinarySearchFunc(s.Segments, time, func(segment Segment, t float64) int { return cmp.Compare(segment.Start, t) })
	return found
}

// describe summarises the segments between bounds of a part's view.
func (s *Series) describe(scorer *scorer, p *part, bounds []int, kind support) {
	if s.Model = p.group.name; s.Model == noiselessModel {
		kind = measurements // whose mean is then certain
	}
	values := pick(s.Values, p.view.kept)
	rows := slices.Concat([]int{0}, p.view.starts(bounds), []int{len(s.Values)})
	low, high := simd.Min(s.Values), simd.Max(s.Values)
	var drift drift
	for i := range len(bounds) - 1 {
		from, to := bounds[i], bounds[i+1]
		segment := Segment{Start: s.Times[rows[i]], End: s.Times[rows[i+1]-1], Rows: rows[i+1] - rows[i]}
		segment.Worth = max(p.worth(scorer.segment(from, to), to-from), 1)
		drift.add(segment.measure(values[from:to]))
		switch kind {
		case wholeCounts:
			segment.Floor = new(0.0)
		case twoValues:
			segment.Floor, segment.Ceiling = &low, &high
		}
		if i > 0 {
			segment.Onset = onset(scorer.cuts(bounds[i-1], to), func(cut int) float64 { return s.Times[p.view.row(bounds[i-1]+1+cut)] })
		}
		s.Segments = append(s.Segments, segment)
	}
	s.Drifts = drift.shows()
	for row, time := range s.Times {
		if _, kept := slices.BinarySearch(p.view.kept, row); p.view.kept != nil && !kept {
			s.Outliers = append(s.Outliers, time)
		}
	}
}

// measure sets the moments, and returns the values' distances from their mean, in some unit.
func (s *Segment) measure(values []float64) []float64 {
	z, exponent := shrunk(values)
	n := float64(len(z))
	mean := z[0] + simd.SumAbout(z, z[0])/n
	simd.Affine(z, z, mean, 1, 0)
	squares := simd.Dot(z, z)
	unscaled := func(v float64) float64 { return min(math.Ldexp(v, exponent), math.MaxFloat64) }
	s.Mean, s.SD = math.Ldexp(mean, exponent), unscaled(math.Sqrt(squares/max(n-1, 1)))
	s.Error = unscaled(math.Sqrt(squares / n / max(s.Worth-1, 1)))
	return z
}

// onset thins the distribution with these log weights to steps of ⅛ in its log odds.
func onset(logs []float64, time func(int) float64) (points []Change) {
	toShares(logs, logs)
	step := func(p float64) float64 { return math.Floor(8 * max(-10, min(math.Log(p/(1-p)), 10))) }
	sum, last := 0.0, step(0)
	for i, share := range logs {
		if sum = min(sum+share, 1); step(sum) > last {
			points, last = append(points, Change{time(i), sum}), step(sum)
		}
	}
	return points
}

// When returns an interval for the segment's start.
func (s Segment) When(level float64) occam.Interval {
	at := func(p float64) float64 {
		for _, point := range s.Onset {
			if point.Probability >= p {
				return point.Time
			}
		}
		return s.Onset[len(s.Onset)-1].Time
	}
	if len(s.Onset) == 0 {
		return occam.Interval{Lower: s.Start, Upper: s.Start}
	}
	return occam.Interval{Lower: min(at((1-level)/2), s.Start), Upper: max(at((1+level)/2), s.Start)}
}

// Interval returns one for the segment's mean, under Jeffreys' prior for as many independent rows as it is worth.
// It is unbounded for a single measurement.
func (s Segment) Interval(level float64) occam.Interval {
	quantile := func(p float64) float64 {
		switch {
		case s.Ceiling != nil:
			v, _ := shrunk([]float64{*s.Floor, s.Mean, *s.Ceiling})
			share := (v[1] - v[0]) / (v[2] - v[0])
			share = special.BetaQuantile(p, share*s.Worth+0.5, (1-share)*s.Worth+0.5)
			return (1-share)**s.Floor + share**s.Ceiling
		case s.Floor != nil && s.Error == 0:
			return special.GammaQuantile(p, s.Mean*s.Worth+0.5) / s.Worth
		case s.Rows == 1:
			return math.Copysign(math.Inf(1), p-0.5)
		}
		t := special.TQuantile(p, max(s.Worth-1, 1))
		if s.Floor != nil { // the same width, with a count's skew
			events := s.Mean / s.Error * s.Mean / s.Error
			return math.Pow(max(math.Sqrt(events+0.25)+t/2, 0), 2) * s.Mean / events
		}
		return s.Mean + t*s.Error
	}
	return occam.Interval{Lower: min(quantile((1-level)/2), s.Mean), Upper: max(quantile((1+level)/2), s.Mean)}
}

// A drift pools the segments' correlations with time, since a trend cut into steps slopes the same way in each.
type drift struct{ rows, sum float64 }

func (d *drift) add(residuals []float64) {
	n, product := float64(len(residuals)), 0.0
	for i, r := range residuals {
		product += r * (float64(i) - (n-1)/2)
	}
	if squares := simd.Dot(residuals, residuals); squares > 0 {
		d.rows, d.sum = d.rows+n, d.sum+n*product/math.Sqrt(squares*n*(n*n-1)/12)
	}
}

func (d drift) shows() bool { return math.Abs(d.sum) > max(4*math.Sqrt(d.rows), 0.25*d.rows) }
