package words

import (
	"context"
	"slices"

	"github.com/occam/occam/internal/bulk"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/tokens"
)

// A Scorer gives the likelihood of texts in each class. It is immutable.
type Scorer struct {
	// LogFactor is the log Bayes factor for the words depending on the class:
	// Laplace's approximation if the smoothing is fitted, and otherwise exact under Dirichlet(½).
	LogFactor float64
	// LeftOut counts the rarest words, if there were too many for so many classes.
	LeftOut int

	// A word's number is its row of logs. Row 0 holds zeros, for unseen words.
	words vocabulary
	logs  linalg.Matrix
}

// mostCells bounds the words times the classes, to a gigabyte.
const mostCells = 1 << 27

// Fit estimates each word's probability in each of so many classes, at least [Stats.Classes].
// Like Add, it must not run beside other calls.
func (s *Stats) Fit(ctx context.Context, classes int, smoothing tokens.Smoothing) *Scorer {
	s.listed = s.list(ctx, 0)
	l := s.commonest(ctx, s.listed, mostCells/max(1, classes))
	f := &Scorer{LeftOut: s.listed.size() - l.size(), words: l.vocabulary, logs: newMatrix(l.size()+1, classes)}
	if l.size() == 0 {
		return f
	}
	estimates := linalg.Matrix{Rows: l.size(), Columns: classes, Data: f.logs.Data[classes:]}
	if smoothing == tokens.Fitted {
		shrunk := newShrinkage(ctx, l, classes)
		shrunk.estimate(ctx, estimates)
		f.LogFactor = shrunk.logFactor
	} else {
		for i := range l.size() {
			classes, tallies := l.cells(i)
			for j, class := range classes {
				estimates.Row(i)[class] = tallies[j].count
			}
		}
		simd.Affine(estimates.Data, estimates.Data, 0, 1, smoothing.Concentration())
		f.LogFactor = jeffreysFactor(l, classes)
	}
	// Rows are too short for the kernels, so they take a run of them at a time.
	length := classes * min(l.size(), max(1, 512/classes))
	totals := make([]float64, length)
	for rows := range slices.Chunk(estimates.Data, length) {
		simd.Add(totals[:len(rows)], totals, rows)
	}
	for i := classes; i < length; i++ {
		totals[i%classes] += totals[i]
	}
	totals = slices.Repeat(totals[:classes], length/classes)
	for rows := range slices.Chunk(estimates.Data, length) {
		simd.Div(rows, rows, totals)
		simd.Log(rows, rows)
	}
	return f
}

func newMatrix(rows, columns int) linalg.Matrix {
	return linalg.Matrix{Rows: rows, Columns: columns, Data: bulk.Make[float64](rows * columns)}
}

// jeffreysFactor compares a Dirichlet(½) for each class with one for all.
func jeffreysFactor(l *listing, classes int) (log float64) {
	totals, concentration := make([]float64, classes), float64(l.size())/2
	for i := range l.size() {
		classes, tallies := l.cells(i)
		for j, v := range tallies {
			totals[classes[j]] += v.count
			log += tokens.LogRising(0.5, v.count)
		}
		log -= tokens.LogRising(0.5, sum(tallies).count)
	}
	for _, total := range totals {
		log -= tokens.LogRising(concentration, total)
	}
	return log + tokens.LogRising(concentration, simd.Sum(totals))
}

// Words returns the size of the vocabulary.
func (f *Scorer) Words() int { return f.words.size() }

// Score adds the log likelihood of a text to each class's element of dst, and
// returns how many of its words it knew. It skips the others, and does not allocate.
func (f *Scorer) Score(dst []float64, text string) (known int) {
	split, classes := splitters.Get().(*splitter), f.logs.Columns
	for dst = dst[:classes]; text != ""; {
		text = split.next(text)
		// Finding all rows first lets their cache misses overlap too.
		f.words.locate(split)
		f.words.guess(split)
		rows := split.numbers
		for i, k := range split.keys {
			row := rows[i]
			if !f.words.entries[row].is(k) {
				row = *f.words.find(k)
			}
			rows[i], known = row*uint32(classes), known+int(min(row, 1))
		}
		simd.Prefetch(f.logs.Data, rows)
		f.addRows(dst, rows)
	}
	splitters.Put(split)
	return known
}

// addRows adds the rows of logs that start at these offsets. Few classes are summed in registers, two at a time.
func (f *Scorer) addRows(dst []float64, rows []uint32) {
	if len(dst) > 12 {
		for _, row := range rows {
			simd.Add(dst, dst, f.logs.Data[row:])
		}
		return
	}
	for c := 0; c < len(dst); c += 2 {
		d := min(c+1, len(dst)-1)
		first, second, a, b := f.logs.Data[c:], f.logs.Data[d:], dst[c], dst[d]
		for _, row := range rows {
			a, b = a+first[row], b+second[row]
		}
		dst[c], dst[d] = a, b
	}
}

// Explain returns the n words of a text that moved the odds of a class against a rival most.
func (f *Scorer) Explain(text string, class, rival, n int) []tokens.Clue {
	split, logOdds := splitters.Get().(*splitter), map[string]float64{}
	defer splitters.Put(split)
	for text != "" {
		text = split.next(text)
		for _, k := range split.keys {
			row := int(*f.words.find(k))
			logOdds[f.words.word(row)] += f.logs.At(row, class) - f.logs.At(row, rival)
		}
	}
	return tokens.Strongest(logOdds, n)
}

// Telling returns each class's n most telling words, with their odds against the mean of the other classes.
func (f *Scorer) Telling(n int) [][]tokens.Clue {
	podiums, buffer := tokens.NewPodiums(f.logs.Columns, n), make([]float64, run*f.logs.Columns)
	for row := 1; row < f.logs.Rows; {
		rows := buffer[:min(run, f.logs.Rows-row)*f.logs.Columns]
		simd.Exp(rows, f.logs.Data[row*f.logs.Columns:])
		for p := range slices.Chunk(rows, f.logs.Columns) {
			podiums.Offer(p, p, func() string { return f.words.word(row) })
			row++
		}
	}
	return podiums.Clues
}
