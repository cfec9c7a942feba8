package regress

import (
	"math"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// tapered reports whether the free terms outnumber the rows, and are too many to enumerate.
//
// Large subsets of so many fit any target about as well, so the data cannot rule them out,
// and a prior that is level in their size leaves most of the posterior on fits to the noise.
func (p *problem) tapered() bool {
	return float64(len(p.free)) > max(p.n, mostHeadTerms+mostTailTerms)
}

// recoverable is about the most terms that n rows can pick out of p, n/(2 ln p) (Wainwright, 2009).
func (p *problem) recoverable() int {
	return int(math.Ceil(p.n / (2 * math.Log(float64(len(p.free))))))
}

// taper makes each size of subset beyond the recoverable half as probable as the one before.
func (p *problem) taper() {
	for size := p.recoverable() + 1; size < len(p.logPrior); size++ {
		moreSubsets := float64(len(p.free)-size+1) / float64(size)
		p.logPrior[size] = p.logPrior[size-1] - math.Log(2*moreSubsets)
	}
}

func (p *problem) taperWarning() occam.Warning {
	return occam.Warn("wide", "With %s and only %s, large subsets can fit anything, so past %s each further one halves the prior probability. "+
		"If many terms may matter a little, --prior ridge predicts better.",
		phrase.Count(len(p.free), "term"), phrase.Count(int(p.n), "row"), phrase.Count(p.recoverable(), "term"))
}
