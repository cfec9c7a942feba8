package segment

import (
	"math"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
)

// lanes hold many parts side by side, a row of the matrix for each of their
// numbers, so that one part's q against all the others is vector arithmetic.
type lanes struct {
	size int
	// beta and the packed information are about the origin.
	beta, information linalg.Matrix
	df                []float64
}

func newLanes(size, parts int) *lanes {
	return &lanes{size, linalg.New(size, parts), linalg.New(linalg.PackedSize(size), parts), make([]float64, parts)}
}

func (l *lanes) set(slot int, p *part) {
	beta, information := p.shifted(p.Centre)
	for i := range l.size {
		l.beta.Row(i)[slot] = beta[i]
		for j := range i + 1 {
			l.information.Row(linalg.PackedIndex(i, j))[slot] = information.At(i, j)
		}
	}
	l.df[slot] = p.df()
}

func (l *lanes) move(to, from int) {
	for _, m := range []linalg.Matrix{l.beta, l.information} {
		for i := range m.Rows {
			m.Row(i)[to] = m.At(i, from)
		}
	}
	l.df[to] = l.df[from]
}

// A screen is one goroutine's memory for ruling out most of a part's pairs.
type screen struct{ q, work []float64 }

// fewParts is how many are all compared in full.
const fewParts = 32

// each visits the slots before among whose log p-value against a slot may
// exceed the best so far, which visit returns. It is given a ceiling on that value.
func (s *screen) each(l *lanes, slot, among int, visit func(other int, ceiling float64) (best float64)) {
	s.q = slices.Grow(s.q[:0], among)[:among]
	if clear(s.q); among > fewParts {
		s.distances(l, slot)
	}
	if slot < among {
		s.q[slot] = math.Inf(1)
	}
	nearest := slices.Index(s.q, simd.Min(s.q))
	if nearest < 0 || nearest == slot {
		return
	}
	// Welch's degrees are at least the lesser of the two parts', and the tail is greatest at one end of their range.
	size, fewest := float64(l.size), simd.Min(l.df[:among])
	best, cut := visit(nearest, 0), math.Inf(1)
	for other, q := range s.q {
		if q >= cut || other == nearest {
			continue
		}
		ceiling := chernoff(q, size, min(l.df[slot], l.df[other]))
		if q > 0 && best > math.Inf(-1) {
			ceiling = min(ceiling, tallestTail(q, size, min(l.df[slot], l.df[other])))
		}
		if ceiling > best {
			best = visit(other, ceiling)
		} else if tallestTail(q, size, min(l.df[slot], fewest)) < best {
			cut = q
		}
	}
}

// tallestTail returns the greatest log p-value of q at so many degrees of freedom or more.
func tallestTail(q, size, df float64) float64 {
	return max(special.FLogSurvival(q/size, size, df), special.FLogSurvival(q/size, size, math.Inf(1)))
}

// chernoff is a looser ceiling than tallestTail, and far quicker.
func chernoff(q, size, df float64) float64 {
	if q <= size {
		return 0
	}
	if math.IsInf(df, 1) {
		return (size*math.Log(q/size) - (q - size)) / 2
	}
	return (size*math.Log(q/size) - (size+df)*math.Log1p((q-size)/(df+size))) / 2
}

// distances sets q = dᵀA₁d − (A₁d)ᵀ(A₁+A₂)⁻¹(A₁d), less what rounding may have added.
func (s *screen) distances(l *lanes, slot int) {
	const width, ridge, slack = 256, 1e-13, 1e-9
	size := l.size
	// The vectors are a packed triangle, which is bordered by A₁d, and then d and a factor.
	border, spare := linalg.PackedSize(size), linalg.PackedSize(size)+size
	s.work = bulk.Resized(s.work, (spare+size+1)*width)
	for from := 0; from < len(s.q); from += width {
		q := s.q[from:min(from+width, len(s.q))]
		vector := func(i int) []float64 { return s.work[i*width:][:len(q)] }
		for i := range size {
			simd.Affine(vector(spare+i), l.beta.Row(i)[from:], l.beta.At(i, slot), 1, 0)
		}
		for i := range size {
			pulled := vector(border + i)
			clear(pulled)
			for j := range size {
				simd.AddScaled(pulled, pulled, vector(spare+j), l.information.At(linalg.PackedIndex(i, j), slot))
			}
			simd.MulAdd(q, q, pulled, vector(spare+i))
			for at := linalg.PackedSize(i); at < linalg.PackedSize(i+1); at++ {
				theirs, own, scale := l.information.Row(at)[from:], l.information.At(at, slot), 1.0
				if at == linalg.PackedIndex(i, i) { // blind parts leave pivots of 0
					own, scale = own*(1+ridge)+1e-100, 1+ridge
				}
				simd.Affine(vector(at), theirs, 0, scale, own)
			}
		}
		simd.Scale(q, q, 1-slack)
		factor := vector(spare + size)
		for k := range size {
			for i := k + 1; i <= size; i++ {
				simd.Div(factor, vector(linalg.PackedIndex(i, k)), vector(linalg.PackedIndex(k, k)))
				for j := k + 1; j <= i; j++ {
					entry := q
					if j < size {
						entry = vector(linalg.PackedIndex(i, j))
					}
					simd.MulSub(entry, entry, factor, vector(linalg.PackedIndex(j, k)))
				}
			}
		}
	}
}
