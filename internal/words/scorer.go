package words

import (
	"slices"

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

	names []string
	// A slot's tag is its word's row of logs. Row 0 holds zeros, for unseen words.
	index table[struct{}]
	logs  linalg.Matrix
}

// mostCells bounds the words times the classes, to a gigabyte.
const mostCells = 1 << 27

// Fit estimates each word's probability in each of so many classes, at least [Stats.Classes].
// Like Add, it must not run beside other calls.
func (s *Stats) Fit(classes int, smoothing tokens.Smoothing) *Scorer {
	all := s.vocabulary()
	s.listed = all
	words := commonest(all, mostCells/max(1, classes))
	f := &Scorer{LeftOut: len(all) - len(words), logs: linalg.New(len(words)+1, classes), names: make([]string, len(words)+1)}
	if f.index.reserve(len(words)); len(words) == 0 {
		return f
	}
	estimate := func(dst []float64, _ int, w word) {
		simd.Affine(dst, dst, 0, 0, smoothing.Concentration())
		for _, c := range w.cells {
			dst[c.class] += c.count
		}
	}
	if smoothing == tokens.Fitted {
		shrunk := newShrinkage(words, classes)
		estimate, f.LogFactor = shrunk.estimate, shrunk.logFactor
	} else {
		f.LogFactor = jeffreysFactor(words, classes)
	}
	totals := make([]float64, classes)
	for i, w := range words {
		at := f.index.find(w.key)
		f.index.claim(at, w.key)
		at.tag, f.names[i+1] = uint32(i+1), w.name
		estimate(f.logs.Row(i+1), i, w)
		simd.Add(totals, totals, f.logs.Row(i+1))
	}
	for i := range words {
		simd.Div(f.logs.Row(i+1), f.logs.Row(i+1), totals)
	}
	simd.Log(f.logs.Data[classes:], f.logs.Data[classes:])
	return f
}

// commonest returns at most so many words, in the same order.
func commonest(words []word, most int) []word {
	if len(words) <= most {
		return words
	}
	texts := make([]float64, len(words))
	for i, w := range words {
		texts[i] = w.total().texts
	}
	slices.Sort(texts)
	return slices.DeleteFunc(slices.Clone(words), func(w word) bool { return w.total().texts <= texts[len(texts)-most-1] })
}

// jeffreysFactor compares a Dirichlet(½) for each class with one for all.
func jeffreysFactor(words []word, classes int) (log float64) {
	totals, concentration := make([]float64, classes), float64(len(words))/2
	for _, w := range words {
		for _, c := range w.cells {
			totals[c.class] += c.count
			log += tokens.LogRising(0.5, c.count)
		}
		log -= tokens.LogRising(0.5, w.total().count)
	}
	for _, total := range totals {
		log -= tokens.LogRising(concentration, total)
	}
	return log + tokens.LogRising(concentration, simd.Sum(totals))
}

// Words returns the size of the vocabulary.
func (f *Scorer) Words() int { return len(f.names) - 1 }

// Score adds the log likelihood of a text to each class's element of dst, and
// returns how many of its words it knew. It skips the others, and does not allocate.
func (f *Scorer) Score(dst []float64, text string) (known int) {
	split, classes := splitters.Get().(*splitter), f.logs.Columns
	for dst = dst[:classes]; text != ""; {
		text = split.next(text)
		f.index.warm(split)
		// Finding all rows first lets their cache misses overlap too.
		slots, rows := f.index.slots, split.homes
		for i, k := range split.keys {
			row := findFrom(slots, k, rows[i]).tag
			rows[i], known = row*uint32(classes), known+int(min(row, 1))
		}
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
			row := int(f.index.find(k).tag)
			logOdds[f.names[row]] += f.logs.At(row, class) - f.logs.At(row, rival)
		}
	}
	return tokens.Strongest(logOdds, n)
}

// Telling returns each class's n most telling words, with their odds against the mean of the other classes.
func (f *Scorer) Telling(n int) [][]tokens.Clue {
	podiums, p := tokens.NewPodiums(f.logs.Columns, n), make([]float64, f.logs.Columns)
	for row := 1; row < f.logs.Rows; row++ {
		simd.Exp(p, f.logs.Row(row))
		podiums.Offer(p, p, func() string { return f.names[row] })
	}
	return podiums.Clues
}
