package changes

import (
	"slices"

	"github.com/occam/occam/internal/simd"
)

// A tally is a distribution of a count: shares[i] is for fewest + i. Copies share their memory.
type tally struct {
	fewest int
	shares []float64
}

func (t *tally) add(other tally, weight float64) {
	if t.shares == nil {
		t.fewest = other.fewest
	}
	from, to := min(t.fewest, other.fewest), max(t.fewest+len(t.shares), other.fewest+len(other.shares))
	if to-from > len(t.shares) {
		wider := make([]float64, to-from)
		copy(wider[t.fewest-from:], t.shares)
		t.fewest, t.shares = from, wider
	}
	part := t.shares[other.fewest-from:][:len(other.shares)]
	simd.AddScaled(part, part, other.shares, weight)
}

// normalise makes the shares sum to 1, and trims their tails.
func (t *tally) normalise() {
	const negligible = 1e-10
	simd.Scale(t.shares, t.shares, 1/simd.Sum(t.shares))
	for len(t.shares) > 1 && t.shares[0] < negligible {
		t.fewest, t.shares = t.fewest+1, t.shares[1:]
	}
	for len(t.shares) > 1 && t.shares[len(t.shares)-1] < negligible {
		t.shares = t.shares[:len(t.shares)-1]
	}
}

// blend mixes in a share of another tally.
func (t tally) blend(other tally, share float64) (mixed tally) {
	mixed.add(t, 1-share)
	mixed.add(other, share)
	mixed.normalise()
	return mixed
}

func (t tally) of(count int) float64 {
	if i := count - t.fewest; 0 <= i && i < len(t.shares) {
		return t.shares[i]
	}
	return 0
}

func (t tally) mode() int { return t.fewest + slices.Index(t.shares, slices.Max(t.shares)) }
