package reduce

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
)

// A candidate is one number of dimensions.
type candidate struct {
	K              int     `json:"k"`
	LogLikelihood  float64 `json:"log_likelihood"`
	LogOccamFactor float64 `json:"log_occam_factor"`
	Converged      bool    `json:"converged"`
}

func (c candidate) logEvidence() float64 { return c.LogLikelihood + c.LogOccamFactor }

// A ranking is the candidates, the most probable first, with the solution to keep.
type ranking struct {
	candidates []candidate
	solution   *solution
	scatter    *scatter  // under that solution; nil for the components of a complete table
	spectrum   []float64 // of the scatter
	exact      bool      // the components leave no noise
}

// add leaves out a candidate whose Occam factor is not defined.
func (r *ranking) add(k int, logLikelihood, logOccamFactor float64, converged bool) {
	if c := (candidate{k, logLikelihood, logOccamFactor, converged}); !math.IsNaN(logOccamFactor) {
		place, _ := slices.BinarySearchFunc(r.candidates, c, func(a, b candidate) int {
			return cmp.Or(cmp.Compare(b.logEvidence(), a.logEvidence()), cmp.Compare(a.K, b.K))
		})
		r.candidates = slices.Insert(r.candidates, place, c)
	}
}

func (r *ranking) chosen(asked int) int { return cmp.Or(asked, r.candidates[0].K) }

func (p *problem) rank(ctx context.Context) (*ranking, error) {
	if p.Model == PCA && p.gappy == nil {
		return p.rankComponents()
	}
	most := p.mostDimensions()
	if err := p.checkK(most); err != nil {
		return nil, err
	}
	s, err := p.search(ctx, most)
	if err != nil {
		return nil, err
	}
	k := s.chosen(p.K)
	if s.solution = s.solutions[k]; !s.solution.converged {
		return nil, fmt.Errorf("the fit with k=%d did not converge; --ignore the columns with the most missing cells, or those that nearly repeat others", k)
	}
	if err := s.moveTo(ctx, k); err != nil {
		return nil, err
	}
	s.spectrum, _ = s.scatter.decompose(ones(len(p.names)))(0)
	s.exact = p.Model == PCA && s.solution.noise[0] < 2*p.leastSharedNoise()
	return &s.ranking, nil
}

// mostDimensions is the largest k that is ranked.
func (p *problem) mostDimensions() int {
	d, n := len(p.names), int(p.n)
	if p.Model == PCA && p.gappy == nil {
		return max(1, min(d, n-1)) - 1
	}
	// As k nears the number of rows, any table is fitted exactly.
	k := min(d-1, (n-1)/2)
	for p.Model == Factor && k > 0 && (d-k)*(d-k) < d+k { // more parameters than covariances
		k--
	}
	return k
}

func (p *problem) checkK(most int) error {
	if p.K > most {
		return fmt.Errorf("--k is %d, but these %s and %s determine at most %s", p.K,
			phrase.Count(p.rows, "row"), phrase.Count(len(p.names), "column"), phrase.Count(most, p.Model.noun()))
	}
	return nil
}

// penalty is what BIC charges for so many factors.
func (p *problem) penalty(k int) float64 {
	d := len(p.names)
	return float64(2*d+d*k-k*(k-1)/2) / 2 * math.Log(p.n)
}

// A search fits one k after another, each from a neighbour.
type search struct {
	*problem
	ranking
	most      int
	solutions map[int]*solution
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
)

func (p *problem) search(ctx context.Context, most int) (*search, error) {
	s := &search{problem: p, most: most, solutions: map[int]*solution{0: p.independent()}, under: -1}
	s.add(0, s.solutions[0].logLikelihood, s.logOccamFactor(0), true)
	k, err := s.firstK(ctx)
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

// firstK is 1 unless passes are slow. Then it is the best k of the expected scatter.
func (s *search) firstK(ctx context.Context) (int, error) {
	if !s.slow() || s.most == 0 {
		return 1, nil
	}
	if err := s.moveTo(ctx, 0); err != nil {
		return 0, err
	}
	filled := *s.problem
	filled.complete, filled.gappy, filled.K, filled.counts = s.scatter, nil, 0, slices.Repeat([]float64{s.n}, len(s.names))
	r, err := filled.rank(ctx)
	if err != nil {
		return 0, err
	}
	return max(1, min(s.most, r.chosen(0))), nil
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
	// Small tables can afford to finish all candidates.
	var hopeless func(float64) bool
	if k != s.K && (s.gappy != nil && s.gappy.rows*len(s.names) > 1<<13 || len(s.names) > 64) {
		bar := s.candidates[0].logEvidence() - behind - s.logOccamFactor(k)
		hopeless = func(logLikelihood float64) bool { return logLikelihood < bar }
	}
	var found *solution
	switch {
	case s.Model == PCA:
		found = s.fitComponents(s.scatter, k, s.solutions[near].directions)
	case s.gappy == nil:
		found, err = fitFactors(ctx, s.scatter, k, s.solutions[near], hopeless)
	default:
		found, err = fitFactors(ctx, s.scatter, k, s.solutions[near], nil)
	}
	if err == nil && s.gappy != nil {
		var expected *expectation
		if found, expected, err = s.fitGaps(ctx, s.mean, found, hopeless); err == nil {
			s.scatter, s.mean, s.under = expected.scatter, expected.mean, k
		}
	}
	if err != nil {
		return err
	}
	s.solutions[k] = found
	s.add(k, found.logLikelihood, s.logOccamFactor(k), found.converged)
	return nil
}

// logOccamFactor is BIC's for factors. For components it is Minka's, on the expected scatter.
func (s *search) logOccamFactor(k int) float64 {
	switch {
	case s.Model == Factor:
		return -s.penalty(k)
	case k == 0:
		return 0
	}
	values, _ := s.scatter.decompose(ones(len(s.names)))(0)
	return newSpectrum(s.n, values, s.leastSharedNoise()).logOccamFactors(k)[k]
}

// pastTheBest reports whether no more dimensions than k are worth trying. The evidence can dip
// before the last of many equal factors, so the spectrum left at k must also promise nothing.
func (s *search) pastTheBest(k int) bool {
	needed, best, trailing := 3, s.candidates[0], 0
	if s.slow() {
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

// nextNearBest returns a k that is not yet fitted though asked for or beside one with weight, or else 0.
func (s *search) nextNearBest() int {
	if s.solutions[s.K] == nil {
		return s.K
	}
	for _, c := range s.candidates {
		for _, k := range []int{c.K - 1, c.K + 1} {
			if c.logEvidence() > s.candidates[0].logEvidence()-behind && 0 < k && k <= s.most && s.solutions[k] == nil {
				return k
			}
		}
	}
	return 0
}
