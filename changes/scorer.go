package changes

import (
	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/simd"
)

// A scorer applies one law to the segments of one series. It is reused from law to law.
type scorer struct {
	law
	opener  opener
	n, span int // the rows of the series, and of an opening
	// rows are the settled statistics, heads those of the opening that begins at each row, and brief
	// the scores of the segments that end within it, span−1 for each row. Only tabulate sets them.
	rows, heads columns
	brief       []float64
	// widths are how many bounds each one stands for. Those of width 0 are passed over.
	widths []uint8

	steps        []stats
	batch, fresh columns
	work         scratch
}

// batchRows is how many rows' statistics stay in the cache.
const batchRows = 512

// use readies the scorer for segments and partitions.
func (s *scorer) use(l law, n int) {
	s.law, s.n, s.span = l, n, 1
	if s.opener, _ = l.(opener); s.opener != nil {
		s.span = s.opener.openingRows()
	}
	s.steps = bulk.Resized(s.steps, s.span)
}

func (s *scorer) opening(dst []stats, start int) {
	if s.opener != nil {
		s.opener.opening(dst, start)
	} else if len(dst) > 0 {
		dst[0] = s.rows.at(start)
	}
}

// tabulate readies it for filters and cuts.
func (s *scorer) tabulate(widths []uint8) {
	const chunk = 64
	s.rows, s.heads = s.rows.resized(s.fields(), s.n), s.heads.resized(s.fields(), s.n)
	s.widths, s.brief = widths, bulk.Resized(s.brief, s.n*(s.span-1))
	for from, part := 0, make(columns, s.fields()); from < s.n; from += batchRows {
		for j, column := range s.rows {
			part[j] = column[from:min(from+batchRows, s.n)]
		}
		s.settled(part, from)
	}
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
func (s *scorer) segment(start, end int) (total stats) {
	if s.opener != nil {
		length := min(s.span, end-start)
		s.opener.opening(s.steps[:length], start)
		total, start = s.steps[length-1], start+length
	}
	for ; start < end; start += batchRows {
		s.fresh = s.fresh.resized(s.fields(), min(batchRows, end-start))
		s.settled(s.fresh, start)
		for j, column := range s.fresh {
			total[j] += simd.Sum(column)
		}
	}
	return total
}

// partition returns the score of the segments between these bounds.
func (s *scorer) partition(bounds ...int) float64 {
	s.batch = s.batch.resized(s.fields(), 0)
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
	s.batch = s.batch.resized(s.fields(), count)
	s.opening(s.steps[:min(s.span, count)], start)
	for j, column := range s.batch {
		for i := range column {
			if i < s.span {
				column[i] = s.steps[i][j]
			} else {
				column[i] = column[i-1] + s.rows[j][start+i]
			}
		}
	}
	scores := s.scoreBatch()

	brief := max(end-s.span, start) // the last cut that leaves a whole opening
	for j, column := range s.batch {
		for cut, sum := brief, 0.0; cut > start; cut-- {
			column[cut-start-1] = s.heads[j][cut] + sum
			sum += s.rows[j][cut+s.span-1]
		}
	}
	for cut := brief + 1; cut < end; cut++ {
		after := s.segment(cut, end)
		for j, column := range s.batch {
			column[cut-start-1] = after[j]
		}
	}
	simd.Add(scores, scores, s.scoreBatch())
	return scores
}
