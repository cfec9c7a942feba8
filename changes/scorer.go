package changes

import (
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
)

// A scorer applies one law to the segments of one series. It is reused from law to law.
type scorer struct {
	law
	opener  opener
	n, span int // the rows of the series, and of an opening
	rows    columns
	// heads are the statistics of the opening that begins at each row, and brief the scores
	// of the segments that end within it, span−1 for each row. Only tabulate sets them.
	heads columns
	brief []float64
	// widths are how many bounds each one stands for. Those of width 0 are passed over.
	widths []uint8

	steps []stats
	batch columns
	work  scratch
}

func (s *scorer) use(l law, n int) {
	s.law, s.n, s.span = l, n, 1
	if s.opener, _ = l.(opener); s.opener != nil {
		s.span = s.opener.openingRows()
	}
	s.rows, s.steps = s.rows.resized(l.fields(), n), make([]stats, s.span)
	l.settled(s.rows)
}

func (s *scorer) opening(dst []stats, start int) {
	if s.opener != nil {
		s.opener.opening(dst, start)
	} else if len(dst) > 0 {
		dst[0] = s.rows.at(start)
	}
}

func (s *scorer) tabulate(widths []uint8) {
	const chunk = 64
	s.widths, s.heads, s.brief = widths, s.heads.resized(len(s.rows), s.n), bulk.Resized(s.brief, s.n*(s.span-1))
	for start := 0; start < s.n; {
		if widths[start] == 0 {
			start++
			continue
		}
		first := start
		for s.batch = s.batch.resized(len(s.rows), 0); start < min(first+chunk, s.n) && widths[start] > 0; start++ {
			s.opening(s.steps[:min(s.span, s.n-start)], start)
			for j, column := range s.heads { // past the end the steps are stale, and never read
				column[start] = s.steps[s.span-1][j]
				for i := range s.span - 1 {
					s.batch[j] = append(s.batch[j], s.steps[i][j])
				}
			}
		}
		s.score(s.brief[first*(s.span-1):][:len(s.batch[0])], s.batch, stats{}, &s.work)
	}
}

// segment returns the statistics of the rows from start up to end.
func (s *scorer) segment(start, end int) stats {
	length := min(s.span, end-start)
	s.opening(s.steps[:length], start)
	total := s.steps[length-1]
	for j, column := range s.rows {
		total[j] += simd.Sum(column[start+length : end])
	}
	return total
}

// partition returns the score of the segments between these bounds.
func (s *scorer) partition(bounds ...int) float64 {
	s.batch = s.batch.resized(len(s.rows), 0)
	for i := range len(bounds) - 1 {
		s.batch.push(s.segment(bounds[i], bounds[i+1]))
	}
	return simd.Sum(s.scoreBatch())
}

func (s *scorer) scoreBatch() []float64 {
	scores := make([]float64, len(s.batch[0]))
	s.score(scores, s.batch, stats{}, &s.work)
	return scores
}

// cuts returns the score of the rows from start up to end when they are cut in two before row start+1+i.
// The scorer must have been tabulated at every row.
func (s *scorer) cuts(start, end int) []float64 {
	count := end - start - 1
	s.batch = s.batch.resized(len(s.rows), 0)
	s.opening(s.steps[:min(s.span, count)], start)
	var sum stats
	for i := range count {
		if i < s.span {
			sum = s.steps[i]
		} else {
			sum.add(s.rows.at(start + i))
		}
		s.batch.push(sum)
	}
	scores := s.scoreBatch()

	s.batch, sum = s.batch.resized(len(s.rows), 0), stats{}
	for cut := end - 1; cut > start; cut-- {
		if cut+s.span < end {
			sum.add(s.rows.at(cut + s.span))
		}
		after := s.heads.at(cut)
		if after.add(sum); cut+s.span > end {
			after = s.segment(cut, end)
		}
		s.batch.push(after)
	}
	after := s.scoreBatch()
	slices.Reverse(after)
	simd.Add(scores, scores, after)
	return scores
}
