package hypothesis

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

var errEmpty = errors.New("it has no values")

// An examiner tests a study's columns, on one goroutine.
type examiner struct {
	*study
	tester tester
}

// examine chooses and makes a column's test.
func (e *examiner) examine(c *column) (f Finding, err error) {
	f = Finding{Name: c.Name}
	if c.levels != nil && c.event >= 0 {
		f.Event = c.levels.Names[c.event]
	}
	switch asNumbers := c.levels == nil || f.Event != "" && (e.unit >= 0 || e.correlates); {
	case c.err != nil:
		err = c.err
	case c.Kind == table.Times:
		err = errors.New("it holds times; pass --categorical to read them as levels")
	case c.rows == 0:
		err = errEmpty
	case c.levels != nil && e.paired >= 0:
		err = errors.New("it holds levels, and --paired needs numbers, such as 0 and 1")
	case asNumbers:
		err = e.numbers(&f, c)
	default:
		err = e.levels(&f, c)
	}
	if err != nil {
		return f, err
	}
	for _, arm := range append(f.Arms, f.Effect) {
		if _, err := finished(arm.Outcome, nil); err != nil {
			return f, err
		}
	}
	return f, nil
}

// null returns what one sample is tested against. A share averaged within units is still a share.
func (e *examiner) null(f *Finding) float64 {
	switch {
	case e.Null != nil:
		return *e.Null
	case f.Event != "":
		return 0.5
	}
	return 0
}

func (e *examiner) numbers(f *Finding, c *column) error {
	all := c.all()
	whole := all.y.sample("", c.size)
	f.N, f.spread = whole.N, whole.SD
	switch {
	case all.y.weight == 0:
		return errEmpty
	case all.y.weight > maxCount:
		return errTooMany
	case !special.Finite(all.x.squares + all.y.squares):
		return errors.New("its squares overflow; divide it by a power of ten")
	case whole.SD == 0 && math.Abs(all.y.offset) > 0x1p-40*(math.Abs(whole.Mean)+c.size): // the values do differ
		return errors.New("its squares underflow; multiply it by a power of ten")
	case whole.SD == 0 && whole.N > 1:
		return errConstant
	case e.correlates:
		return e.correlation(f, all)
	}
	byGroup := make([]numbers, len(e.groups))
	for id, n := range c.numbers {
		switch g := e.groupOf[id]; {
		case n.y.weight == 0:
		case byGroup[g].y.weight == 0:
			byGroup[g] = n
		default:
			byGroup[g].merge(n)
		}
	}
	groups, names, err := occupied(e.study, byGroup, func(n numbers) float64 { return n.y.weight })
	if err != nil {
		return err
	}
	if e.Quantile != 0 {
		return e.quantiles(f, names, groups)
	}
	samples := make([]Sample, len(groups))
	for i, g := range groups {
		samples[i] = g.y.sample(names[i], c.size)
	}
	return e.means(f, names, samples)
}

// occupied returns the groups that have values, with their names.
func occupied[G any](s *study, all []G, size func(G) float64) (groups []G, names []string, err error) {
	groups = all[:0]
	for i, g := range all {
		switch {
		case size(g) > 0:
			groups, names = append(groups, g), append(names, s.groups[i])
		case i == 0:
			return nil, nil, fmt.Errorf("it has no values in the baseline %.80q", s.groups[0])
		}
	}
	if s.by >= 0 && len(groups) < 2 {
		return nil, nil, fmt.Errorf("it has values only in the baseline %.80q", s.groups[0])
	}
	return groups, names, nil
}

// contrast fills in the test of one sample, of two groups, or of many at once and then of each against the first.
func (f *Finding) contrast(names []string, alone, together func() (Outcome, error), against func(group int) (Outcome, error)) (err error) {
	switch len(names) {
	case 1:
		f.Outcome, err = alone()
	case 2:
		f.Group = names[1]
		f.Outcome, err = against(1)
	default:
		f.Outcome, err = together()
		f.Arms = make([]Effect, len(names)-1)
		for i := 0; i < len(f.Arms) && err == nil; i++ {
			f.Arms[i].Group = names[i+1]
			f.Arms[i].Outcome, err = against(i + 1)
		}
	}
	return err
}

func (e *examiner) describesGroups() bool { return len(e.columns) <= maxDescribed }

func (e *examiner) means(f *Finding, names []string, samples []Sample) error {
	t := &e.tester
	within, df, poolErr := t.pool(samples...)
	err := f.contrast(names,
		func() (Outcome, error) { return t.mean(samples[0], e.null(f)) },
		func() (Outcome, error) { return t.anova(samples) },
		func(i int) (Outcome, error) {
			if poolErr != nil {
				return Outcome{}, poolErr
			}
			return t.compare(samples[0], samples[i], within, df), nil
		})
	if f.Measure = Mean; err != nil || !e.describesGroups() {
		return err
	}
	for _, s := range samples {
		g := Group{Name: s.Name, N: s.N, Estimate: s.Mean, SD: s.SD, Lower: math.Inf(-1), Upper: math.Inf(1)}
		if s.N > 1 {
			reach := t.critical(float64(s.N-1)) * s.standardError()
			g.Lower, g.Upper = s.Mean-reach, s.Mean+reach
		}
		f.Groups = append(f.Groups, g)
	}
	return nil
}

func (e *examiner) quantiles(f *Finding, names []string, groups []numbers) error {
	t, sorted := &e.tester, make([]ordered, len(groups))
	for i, g := range groups {
		s := t.newOrdered(e.Quantile, g.values, g.weights)
		if sorted[i] = s; e.describesGroups() {
			f.Groups = append(f.Groups, Group{Name: names[i], N: int64(s.n), Estimate: s.estimate(), Interval: s.interval(t.tail())})
		}
	}
	f.Measure = Quantile
	return f.contrast(names,
		func() (Outcome, error) { return t.quantile(sorted[0], e.null(f)) },
		func() (Outcome, error) { return t.quantiles(sorted) },
		func(i int) (Outcome, error) { return t.quantiles([]ordered{sorted[0], sorted[i]}) })
}

func (e *examiner) correlation(f *Finding, m pairMoments) (err error) {
	if m.x.weight > 2 && m.x.sample("", 0).SD == 0 {
		return fmt.Errorf("%q does not vary where it has values", e.By)
	}
	f.Measure, f.spread = Correlation, 1
	r := max(-1, min(m.cross/math.Sqrt(m.x.squares)/math.Sqrt(m.y.squares), 1))
	f.Outcome, err = e.tester.correlation(r, f.N, m.powers.inflation(r))
	return err
}

// countsByGroup returns each group's count of each level, and the levels' totals.
func (s *study) countsByGroup(c *column) (groups [][]float64, totals []float64) {
	groups, totals = make([][]float64, len(s.groups)), make([]float64, len(c.levels.Names))
	for g := range groups {
		groups[g] = make([]float64, len(totals))
	}
	for label, counts := range c.counts {
		level := c.levels.Find(label)
		for id, count := range counts {
			if count > 0 {
				groups[s.groupOf[id]][level] += count
				totals[level] += count
			}
		}
	}
	return groups, totals
}

func (e *examiner) levels(f *Finding, c *column) (err error) {
	groups, totals := e.countsByGroup(c)
	n := simd.Sum(totals)
	f.N = int64(n)
	const oneLevel = "; name one with --event to test its share"
	switch {
	case n == 0:
		return errEmpty
	case n > maxCount:
		return errTooMany
	case len(totals) == 1 && f.Event == "" && e.by < 0:
		return fmt.Errorf("%w; pass --event %.80q to test its share", errConstant, c.levels.Names[0])
	case slices.Max(totals) == n && (c.optional || f.Event == ""):
		return errConstant
	case e.Quantile != 0:
		return errors.New("it holds levels, and --quantile needs numbers")
	case f.Event != "":
		f.spread = math.Sqrt(totals[c.event]*(n-totals[c.event])) / n
		return e.shares(f, groups, c.event)
	case e.by < 0 || e.correlates || e.unit >= 0:
		return fmt.Errorf("it has %d levels%s", len(totals), oneLevel)
	case e.Options.Alternative != TwoSided:
		return fmt.Errorf("its %d levels have no direction for --alternative%s", len(totals), oneLevel)
	}
	f.Measure = Mix
	f.Outcome, err = independence(groups)
	return err
}

func (e *examiner) shares(f *Finding, byGroup [][]float64, event int) error {
	groups, names, err := occupied(e.study, byGroup, simd.Sum)
	if err != nil {
		return err
	}
	t, counts, cells := &e.tester, make([]Count, len(groups)), make([][]float64, len(groups))
	for i, g := range groups {
		counts[i] = Count{int64(g[event]), int64(simd.Sum(g))}
		cells[i] = []float64{g[event], simd.Sum(g) - g[event]}
	}
	err = f.contrast(names,
		func() (Outcome, error) { return t.share(counts[0], e.null(f)) },
		func() (Outcome, error) { return independence(cells) },
		func(i int) (Outcome, error) { return t.shares(counts[0], counts[i]) })
	if f.Measure = Share; err != nil || !e.describesGroups() {
		return err
	}
	rates, err := t.Rates(counts...)
	for i, r := range rates {
		f.Groups = append(f.Groups, Group{Name: names[i], N: counts[i].Trials, Events: counts[i].Events,
			Estimate: r.Mean, Interval: r.Interval, PBest: r.PBest, ExpectedLoss: r.ExpectedLoss})
	}
	return err
}
