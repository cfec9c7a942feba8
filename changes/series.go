package changes

import (
	"cmp"
	"context"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/simd"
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

	// wild says that there are changes, in noise that is far from normal.
	wild bool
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
	s.describe(search.scorer(0, best, nil), best, bounds, kind)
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
	values := p.view.pick(s.Values)
	rows := slices.Concat([]int{0}, p.view.starts(bounds), []int{len(s.Values)})
	low, high := simd.Min(s.Values), simd.Max(s.Values)
	var pooled residuals
	for i := range len(bounds) - 1 {
		from, to := bounds[i], bounds[i+1]
		segment := Segment{Start: s.Times[rows[i]], End: s.Times[rows[i+1]-1], Rows: rows[i+1] - rows[i]}
		segment.Worth = max(p.worth(scorer.segment(from, to), to-from), 1)
		pooled.add(segment.measure(values[from:to]))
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
	s.Drifts = pooled.drift()
	s.wild = len(bounds) > 2 && !p.group.discrete && (p.view != p.group.whole || pooled.wild())
	for row, time := range s.Times {
		if _, kept := slices.BinarySearch(p.view.kept, row); p.view.kept != nil && !kept {
			s.Outliers = append(s.Outliers, time)
		}
	}
}
