package classify

import (
	"math"
	"strings"

	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

const categorical = "categorical"

// labels number strings in the order in which they are met.
type labels struct {
	Names []string `json:"names"`
	index map[string]int
}

func (l *labels) number(name string) int {
	i, known := l.index[name]
	if !known {
		if l.index == nil {
			l.index = map[string]int{}
		}
		i, name = len(l.Names), strings.Clone(name) // it may be a small part of a large string
		l.index[name], l.Names = i, append(l.Names, name)
	}
	return i
}

// restore rebuilds the index, and reports whether the names are distinct and none is empty.
func (l *labels) restore() bool {
	names := l.Names
	*l = labels{}
	for _, name := range names {
		l.number(name)
	}
	_, empty := l.index[""]
	return !empty && len(l.Names) == len(names)
}

// levelStats count each label in each class. A class's counts may stop short of the last label.
type levelStats struct {
	labels
	Counts [][]float64 `json:"counts"`
}

func (s *levelStats) add(class, label int, count float64) {
	s.Counts[class] = grown(s.Counts[class], label+1)
	s.Counts[class][label] += count
}

func (s *levelStats) addColumn(column table.Column, classes []int32) {
	numbers := make([]int, len(column.Labels)) // from 1, once met
	for row, code := range column.Codes {
		if code >= 0 && classes[row] >= 0 {
			if numbers[code] == 0 {
				numbers[code] = 1 + s.number(column.Labels[code])
			}
			s.add(int(classes[row]), numbers[code]-1, 1)
		}
	}
}

func (s *levelStats) merge(other *levelStats, classOf []int) {
	numbers := make([]int, len(other.Names))
	for i, name := range other.Names {
		numbers[i] = s.number(name)
	}
	for from, counts := range other.Counts {
		for label, count := range counts {
			if count > 0 {
				s.add(classOf[from], numbers[label], count)
			}
		}
	}
}

// totals returns how often each label occurs.
func (s *levelStats) totals() map[string]float64 {
	totals := make(map[string]float64, len(s.Names))
	for label, count := range sumOf(s.Counts) {
		totals[s.Names[label]] = count
	}
	return totals
}

func sumOf(counts [][]float64) (sum []float64) {
	for _, more := range counts {
		sum = plus(sum, more, 1)
	}
	return sum
}

// countsEvidence returns the log evidences, under Dirichlet(½) on the values seen
// in any class, that each class has its own probabilities and that all share them.
func countsEvidence(classes [][]float64) (apart, together float64) {
	all := sumOf(classes)
	prior, logRootPi := seenIn(all)/2, math.Log(math.Pi)/2
	evidence := func(counts []float64) (log float64) {
		for _, count := range counts {
			if count > 0 {
				log += special.LogGamma(count+0.5) - logRootPi
			}
		}
		return log + special.LogGamma(prior) - special.LogGamma(prior+simd.Sum(counts))
	}
	for _, counts := range classes {
		apart += evidence(counts)
	}
	return apart, evidence(all)
}

func seenIn(counts []float64) (seen float64) {
	for _, count := range counts {
		if count > 0 {
			seen++
		}
	}
	return seen
}

// logFrequencies returns, for each value that some class has, its log probability in each class.
func logFrequencies(classes [][]float64, bayes bool) [][]float64 {
	all := sumOf(classes)
	logs, cells := make([][]float64, len(all)), make([]float64, len(all)*len(classes))
	for class, counts := range classes {
		added := 0.5
		if !bayes {
			if added = never; simd.Sum(counts) < faint {
				counts = all
			}
		}
		total := simd.Sum(counts) + added*seenIn(all)
		for value := range all {
			cells[value*len(classes)+class] = added / total
		}
		for value, count := range counts {
			cells[value*len(classes)+class] += count / total
		}
	}
	simd.Log(cells, cells)
	for value, count := range all {
		if count > 0 {
			logs[value] = cells[value*len(classes):][:len(classes)]
		}
	}
	return logs
}

// A levelFinder finds the level of a label, without allocating if it is spelled as in training.
type levelFinder struct {
	*table.LevelSet
	spelled map[string]int
}

func newLevelFinder(set *table.LevelSet, spellings []string) *levelFinder {
	f := &levelFinder{set, map[string]int{"": -1}}
	for _, label := range spellings {
		f.spelled[label] = set.Find(label)
	}
	return f
}

// find returns −1 for a missing or unseen label.
func (f *levelFinder) find(label string) int {
	if level, known := f.spelled[label]; known {
		return level
	}
	return f.Find(label)
}

// A levelTerm has the log probability of each level in each class.
type levelTerm struct {
	*levelFinder
	logs [][]float64
}

// byLevel returns the counts with the spellings of a level added up.
func (s *levelStats) byLevel(levels *levelFinder) [][]float64 {
	classes := make([][]float64, len(s.Counts))
	for class, counts := range s.Counts {
		classes[class] = make([]float64, len(levels.Names))
		for label, count := range counts {
			if count > 0 {
				classes[class][levels.find(s.Names[label])] += count
			}
		}
	}
	return classes
}

func (s *levelStats) fit(levels *levelFinder, estimator Estimator) (term, verdict) {
	classes := s.byLevel(levels)
	apart, together := countsEvidence(classes)
	return &levelTerm{levels, logFrequencies(classes, estimator != ML)}, verdict{categorical, apart - together}
}

func (t *levelTerm) at(label string) []float64 {
	if level := t.find(label); level >= 0 {
		return t.logs[level]
	}
	return nil
}

func (t *levelTerm) addCell(scores []float64, _ float64, label string, _ *scratch) {
	for class, log := range t.at(label) {
		scores[class] += log
	}
}

func (t *levelTerm) addColumn(scores [][]float64, column table.Column) {
	addByLabel(scores, column, t.at)
}

// addByLabel adds to each row the log likelihoods of its label, which may be nil.
func addByLabel(scores [][]float64, column table.Column, logsOf func(label string) []float64) {
	logs := make([][]float64, len(column.Labels)+1)
	for code, label := range column.Labels {
		logs[code+1] = logsOf(label)
	}
	for row, code := range column.Codes {
		for class, log := range logs[code+1] {
			scores[class][row] += log
		}
	}
}

// A countTerm has the log probability of each small whole number in each class.
type countTerm struct {
	logs [][]float64
	// beyond serves larger numbers. Without it they count as missing, as do fractions.
	beyond []family.Distribution
}

func newCountTerm(l *law, classes []moments, bayes bool, highest int) *countTerm {
	t := &countTerm{logs: make([][]float64, highest+1)}
	for _, m := range classes {
		t.beyond = append(t.beyond, l.counts(m, bayes))
	}
	for x := range t.logs {
		t.logs[x] = t.compute(nil, float64(x))
	}
	return t
}

func (t *countTerm) compute(dst []float64, x float64) []float64 {
	for _, d := range t.beyond {
		dst = append(dst, max(d.LogDensity(min(x, 1e12)), -1e100))
	}
	return dst
}

func (t *countTerm) at(x float64, buffer *[]float64) []float64 {
	switch {
	case x < 0 || isFraction(x):
		return nil
	case x < float64(len(t.logs)):
		return t.logs[int(x)]
	}
	*buffer = t.compute((*buffer)[:0], x)
	return *buffer
}

func (t *countTerm) addCell(scores []float64, x float64, _ string, s *scratch) {
	for class, log := range t.at(x, &s.values) {
		scores[class] += log
	}
}

func (t *countTerm) addColumn(scores [][]float64, column table.Column) {
	var buffer []float64
	for row, x := range column.Values {
		for class, log := range t.at(x, &buffer) {
			scores[class][row] += log
		}
	}
}
