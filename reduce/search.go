package reduce

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// A search fits one k after another, each from a neighbour.
type search struct {
	*problem
	ranking
	first, most int // the k tried first, and the largest
	solutions   map[int]*solution
	scouted     *solution // where the first fit starts, if not from independent columns
	// The scatter and mean are those expected under the solution for k = under.
	mean  []float64
	under int
}

const (
	// A candidate so many nats behind has no weight.
	behind = 30
	// Up to this k all are fitted; beyond, the steps grow, and the gaps about the best are filled.
	everyK = 20
	// If no more than this are identifiable, all are fitted whatever their evidence.
	fewK = 7
	// From so many cells on, a pass over rows with gaps is too slow to spend on candidates without weight.
	manyCells = 1 << 16
	// From so many elements on, a scatter is too slow to fit each k in full on the way up to the best.
	largeScatter = 1 << 14
)

func (p *problem) search(ctx context.Context, most int) (*search, error) {
	s := &search{problem: p, most: most, solutions: map[int]*solution{0: p.independent()}, under: -1, failed: map[int]error{}}
	s.add(0, s.solutions[0].logLikelihood, s.logOccamFactor(0), true)
	k, err := s.firstK(ctx)
	s.first = k
	for ; err == nil && k <= most; k = min(max(most, k+1), k+1+max(0, k-everyK+8)/8) {
		if err = s.try(ctx, k); err == nil && k < most && s.pastTheBest(k) {
			break
		}
	}
	for k = s.nextNearBest(); err == nil && k > 0; k = s.nextNearBest() {
		err = s.try(ctx, k)
	}
	return s, err
}

func (s *search) slow() bool { return s.gappy != nil && s.gappy.rows*len(s.names) >= manyCells }

// firstK is 1 unless the table is large. Then it is a guess at the best,
// beside which the others soon show themselves to be hopeless.
func (s *search) firstK(ctx context.Context) (int, error) {
	if err := s.moveTo(ctx, 0); err != nil || s.most == 0 {
		return 1, err
	}
	switch {
	case s.Model == Factor && (s.slow() || len(s.scatter.dense.Data)+len(s.scatter.root.Data) >= largeScatter):
		return s.scout(ctx)
	case s.Model == PCA && s.slow():
		filled := *s.problem
		filled.complete, filled.gappy, filled.K = s.scatter, nil, 0
		r, err := filled.rankComponents()
		if err != nil {
			return 0, err
		}
		return max(1, min(s.most, r.chosen(0))), nil
	}
	return 1, nil
}

// scout doubles k, with a few steps at each, until the evidence falls or some of
// the factors do not pay for themselves. It returns how many do.
func (s *search) scout(ctx context.Context) (int, error) {
	occam.ReportProgress(ctx, "counting the factors", -1)
	s.scouted = s.solutions[0]
	for k := min(4, s.most); ; k = min(2*k, s.most) {
		climber := newNoiseClimber(s.scatter, k, s.scouted.noise, s.scouted.directions)
		if err := climber.improve(ctx); err != nil {
			return 0, err
		}
		if last := s.scouted.loadings.Rows; last > 0 && climber.at.logLikelihood-s.penalty(k) < s.scouted.logLikelihood-s.penalty(last) {
			return last, nil
		}
		s.scouted = &climber.at.solution
		paying := 0
		for paying < k && s.n/2*climber.at.gains[paying] > s.penalty(paying+1)-s.penalty(paying) {
			paying++
		}
		if paying < k || k == s.most {
			return max(1, paying), nil
		}
	}
}

// moveTo sets the scatter to that expected under a solution.
func (s *search) moveTo(ctx context.Context, k int) error {
	if s.gappy == nil {
		s.scatter = s.complete
	} else if s.under != k {
		expected, err := s.gappy.expect(ctx, s.solutions[k])
		if err != nil {
			return err
		}
		s.scatter, s.mean, s.under = expected.scatter, expected.mean, k
	}
	return nil
}

func (s *search) try(ctx context.Context, k int) (err error) {
	occam.ReportProgress(ctx, "fitting "+phrase.Count(k, s.Model.noun()), -1)
	distance := func(j int) int { return max(2*(k-j), 2*(j-k)+1) }
	near := slices.MinFunc(slices.Collect(maps.Keys(s.solutions)), func(a, b int) int { return cmp.Compare(distance(a), distance(b)) })
	if err := s.moveTo(ctx, near); err != nil {
		return err
	}
	from := cmp.Or(s.scouted, s.solutions[near])
	s.scouted = nil
	var found *solution
	switch {
	case s.Model == PCA:
		found = s.fitComponents(s.scatter, k, from.directions)
	case s.gappy == nil:
		found, err = fitFactors(ctx, s.scatter, k, from, s.hopeless(k))
	default:
		found, err = fitFactors(ctx, s.scatter, k, from, nil)
	}
	if err == nil && s.gappy != nil && !s.ruledOut(found, near) {
		var expected *expectation
		if found, expected, err = s.fitGaps(ctx, s.mean, found, s.hopeless(k)); err == nil {
			s.scatter, s.mean, s.under = expected.scatter, expected.mean, k
		}
	}
	if errors.Is(err, errCollapsed) || errors.Is(err, errNoDensity) {
		s.failed[k] = err
		return nil
	} else if err != nil {
		return err
	}
	s.solutions[k] = found
	s.add(k, found.logLikelihood, s.logOccamFactor(k), found.converged)
	return nil
}

// ruledOut reports whether a fit to the scatter expected under a neighbour is so far behind that no pass over the
// rows is worth making. Its likelihood then becomes EM's lower bound: the neighbour's, plus the gain on that scatter.
func (s *search) ruledOut(found *solution, near int) bool {
	k, from := found.loadings.Rows, s.solutions[near]
	if !s.slow() || k == s.K || near == 0 || !from.converged {
		return false
	}
	var gain float64
	if s.Model == PCA {
		misfits := s.spectrumOfScatter().misfits(max(k, near))
		gain = s.n / 2 * (misfits[near] - misfits[k])
	} else {
		gain = found.logLikelihood - newProfile(s.scatter, near, mapped(from.noise, math.Log), from.directions).logLikelihood
	}
	// A filled cell sides with the neighbour, so gains are understated and losses overstated,
	// by about the square of the share of rows that have a pair of columns.
	trust := math.Pow(max(0, 2*simd.Min(s.counts)/s.n-1), 2) / 2
	if !(from.logLikelihood+max(gain/trust, gain*trust)+s.logOccamFactor(k) < s.candidates[0].logEvidence()-behind) {
		return false
	}
	found.mean, found.logLikelihood, found.converged = s.mean, from.logLikelihood+gain, false
	return true
}

// hopeless returns the test by which one climb is given up. Small tables can afford to finish
// all candidates, unless gaps make them crawl.
func (s *search) hopeless(k int) func(logLikelihood float64) bool {
	const fewColumns, fewCells = 64, 1 << 13
	grace := 0 // rounds
	switch d := len(s.names); {
	case k == s.K || d <= fewColumns && s.gappy == nil:
		return nil
	case d <= fewColumns && s.gappy.rows*d <= fewCells:
		grace = 30
	}
	bar := s.candidates[0].logEvidence() - behind - s.logOccamFactor(k)
	return func(logLikelihood float64) bool {
		grace--
		return grace < 0 && logLikelihood < bar
	}
}

func (s *search) untried(k int) bool { return s.solutions[k] == nil && s.failed[k] == nil }

// logOccamFactor is BIC's for factors. For components it is Minka's, on the expected scatter.
func (s *search) logOccamFactor(k int) float64 {
	switch {
	case s.Model == Factor:
		return -s.penalty(k)
	case k == 0:
		return 0
	}
	return s.spectrumOfScatter().logOccamFactors(k)[k]
}

func (s *search) spectrumOfScatter() spectrum {
	values, _ := s.scatter.decompose(ones(len(s.names)))(0)
	return newSpectrum(s.n, values, s.leastSharedNoise())
}

// pastTheBest reports whether no more dimensions than k are worth trying. The evidence can dip
// before the last of many equal factors, so the spectrum left at k must also promise nothing.
func (s *search) pastTheBest(k int) bool {
	needed, best, trailing := 3, s.candidates[0], 0
	if s.failed[k] != nil {
		return k > best.K+1
	} else if s.slow() {
		needed = 1
	} else if s.most <= fewK {
		return false
	}
	for _, c := range s.candidates {
		if c.K > best.K && c.logEvidence() < best.logEvidence()-behind {
			trailing++
		}
	}
	if trailing < needed {
		return false
	}
	// Scaling the noise as a whole gives a lower bound on the gain of each further dimension.
	at := s.solutions[k]
	values, _ := s.scatter.decompose(mapped(at.noise, inverseRoot))(0)
	spectrum := newSpectrum(s.n, values, leastNoise*simd.Min(s.variances)/simd.Max(at.noise))
	misfits := spectrum.misfits(s.most)
	factor := func(j int) float64 { return -s.penalty(j) }
	if s.Model == PCA {
		factors := spectrum.logOccamFactors(s.most)
		factor = func(j int) float64 { return factors[j] }
	}
	for j := k + 1; j <= s.most; j++ {
		if at.logLikelihood+s.n/2*(misfits[k]-misfits[j])+factor(j) > best.logEvidence()-behind {
			return false
		}
	}
	return true
}

// nextNearBest returns a k that is not yet fitted though asked for, beside one with weight, or cheap and below the best; or else 0.
func (s *search) nextNearBest() int {
	if s.untried(s.K) {
		return s.K
	}
	// If the best has strayed from the first, stride on twice as far, but at most half way to the next k tried.
	best := s.candidates[0].K
	for _, way := range []int{-1, 1} {
		gap := 1
		for best > everyK && best+way*gap <= s.most && s.untried(best+way*gap) {
			gap++
		}
		if stride := min(max(best-s.first, s.first-best), gap/2); stride > 1 {
			return best + way*stride
		}
	}
	for _, c := range s.candidates {
		for _, k := range []int{c.K - 1, c.K + 1} {
			if c.logEvidence() > s.candidates[0].logEvidence()-behind && 0 < k && k <= s.most && s.untried(k) {
				return k
			}
		}
	}
	for k := s.candidates[0].K; 0 < k && k <= everyK && !s.slow(); k-- {
		if s.untried(k) {
			return k
		}
	}
	return 0
}
