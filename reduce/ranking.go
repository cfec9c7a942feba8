package reduce

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam/internal/phrase"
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
	scatter    *scatter      // under that solution; nil for the components of a complete table
	spectrum   []float64     // of the scatter
	failed     map[int]error // why a k has no solution
	exact      bool          // the components leave no noise
	capped     bool          // the best k is the largest that the gaps allow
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
	if s.failed[k] != nil {
		return nil, fmt.Errorf("there is no fit with k=%d, because %w; ask for fewer with --k", k, s.failed[k])
	}
	if s.solution = s.solutions[k]; !s.solution.converged {
		remedy := "--ignore the columns with the most missing cells, or those that nearly repeat others"
		if p.raw() {
			remedy = "use --standardize, or " + remedy
		}
		return nil, fmt.Errorf("the fit with k=%d did not converge; %s", k, remedy)
	}
	if err := s.moveTo(ctx, k); err != nil {
		return nil, err
	}
	s.spectrum, _ = s.scatter.decompose(ones(len(p.names)))(0)
	s.capped = s.candidates[0].K == most && most < p.mostOfShape()
	s.exact = p.Model == PCA && s.solution.noise[0] < 2*p.leastSharedNoise()
	return &s.ranking, nil
}

// mostDimensions is the largest k that is ranked.
func (p *problem) mostDimensions() int {
	if p.gappy != nil {
		return p.gappy.mostTested(len(p.names), p.mostOfShape())
	}
	return p.mostOfShape()
}

// mostOfShape is the largest k that the numbers of rows and columns allow.
func (p *problem) mostOfShape() int {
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
