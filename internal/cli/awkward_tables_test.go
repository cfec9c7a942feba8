package cli

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
)

// A sheet is a table as text: the header, then the rows.
type sheet [][]string

// plainSheet has something for every model to find. Its numbers are multiples
// of 1/1024, so that they stay exact under an offset.
func plainSheet() sheet {
	r := rand.New(rand.NewPCG(1, 2))
	s := sheet{{"y", "a", "b", "c", "d", "group", "kind", "won", "visits", "size", "t", "p", "note", "path"}}
	for i := range 90 {
		kind, group, common := i%3, r.IntN(2), r.NormFloat64()
		a, b, c, d := 6*float64(kind)+r.NormFloat64(), common+0.4*r.NormFloat64(), common+0.5*r.NormFloat64(), common+0.6*r.NormFloat64()
		y := 0.5*a + 2*b + 4*float64(group) + 8*float64(i/45) + 0.7*r.NormFloat64()
		visits := 0
		for wait := r.ExpFloat64(); wait < math.Exp(1+0.5*b); wait += r.ExpFloat64() {
			visits++
		}
		words := []string{"red", "green", "blue", "plain"}
		word := func() string { return words[[]int{kind, r.IntN(4)}[r.IntN(2)]] }
		number := func(v float64) string { return fmt.Sprint(math.Round(1024*v) / 1024) }
		s = append(s, []string{
			number(y), number(a), number(b), number(c), number(d), []string{"north", "south"}[group], words[kind],
			[]string{"no", "yes"}[min(1, int(r.Float64()+1/(1+math.Exp(-2*b))))], strconv.Itoa(visits),
			number(math.Exp(1 + r.NormFloat64())), strconv.Itoa(i + 1), number(math.Pow(r.Float64(), 3)),
			word() + " " + word() + " " + word(), word() + " " + word() + " " + word() + " " + word(),
		})
	}
	return s
}

func (s sheet) only(names ...string) sheet {
	picked := make(sheet, len(s))
	for i, row := range s {
		for _, name := range names {
			picked[i] = append(picked[i], row[slices.Index(s[0], name)])
		}
	}
	return picked
}

// with returns the sheet with a column set, or added.
func (s sheet) with(name string, cell func(row int) string) sheet {
	changed, j := s.only(s[0]...), slices.Index(s[0], name)
	for i := range changed {
		if j < 0 {
			changed[i] = append(changed[i], name)
		}
		if i > 0 {
			changed[i][slices.Index(changed[0], name)] = cell(i)
		}
	}
	return changed
}

// converted returns the sheet with other units for those of these columns that it has.
func (s sheet) converted(scale, offset float64, names ...string) sheet {
	for _, name := range names {
		if before, j := s, slices.Index(s[0], name); j >= 0 {
			s = s.with(name, func(i int) string {
				v, _ := strconv.ParseFloat(before[i][j], 64)
				return fmt.Sprint(scale*v + offset)
			})
		}
	}
	return s
}

func (s sheet) write(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "in.csv")
	file, err := os.Create(path)
	if err == nil {
		defer file.Close()
		err = csv.NewWriter(file).WriteAll(s)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path
}

// An outcome is what a model owes to an awkward table.
type outcome int

const (
	sameAnswer outcome = iota // as for the plain table
	refusal                   // a clear error
	anySound                  // a clear error, or an answer whose numbers are sound
)

// An awkwardness changes the columns that a model reads, of which the first is its target if it has one.
type awkwardness struct {
	name   string
	owed   outcome
	change func(s sheet, m awkwardModel) sheet
}

func every(text string) func(int) string { return func(int) string { return text } }

func inUnits(scale float64) func(sheet, awkwardModel) sheet {
	return func(s sheet, m awkwardModel) sheet {
		if m.hasUnits {
			return s
		}
		return s.converted(scale, 0, "y", "size", "a").converted(3*scale, 0, "b").converted(1/scale, 0, "c")
	}
}

var awkwardnesses = []awkwardness{
	{"no rows", refusal, func(s sheet, _ awkwardModel) sheet { return s[:1] }},
	{"one row", anySound, func(s sheet, _ awkwardModel) sheet { return s[:2] }},
	{"two rows", anySound, func(s sheet, _ awkwardModel) sheet { return s[:3] }},
	{"five rows", anySound, func(s sheet, _ awkwardModel) sheet { return s[:6] }},
	{"one row many times", anySound, func(s sheet, _ awkwardModel) sheet { return append(s[:1:1], slices.Repeat(s[1:2], 30)...) }},
	{"a constant column", sameAnswer, func(s sheet, _ awkwardModel) sheet { return s.with("seven", every("7")) }},
	{"a constant label", sameAnswer, func(s sheet, _ awkwardModel) sheet { return s.with("site", every("Oslo")) }},
	{"an all-missing column", sameAnswer, func(s sheet, _ awkwardModel) sheet { return s.with("unasked", every("NA")) }},
	{"an identifier", sameAnswer, func(s sheet, _ awkwardModel) sheet { return s.with("id", strconv.Itoa) }},
	{"a constant first column", anySound, func(s sheet, _ awkwardModel) sheet { return s.with(s[0][0], every(s[1][0])) }},
	{"an all-missing first column", anySound, func(s sheet, _ awkwardModel) sheet { return s.with(s[0][0], every("NA")) }},
	{"nothing but gaps", refusal, func(s sheet, _ awkwardModel) sheet {
		for _, name := range s[0] {
			s = s.with(name, every("NA"))
		}
		return s
	}},
	{"a gap in every row", anySound, func(s sheet, _ awkwardModel) sheet {
		s = s.only(s[0]...)
		for i, row := range s[1:] {
			row[i%len(row)] = "NA"
		}
		return s
	}},
	{"a duplicated column", anySound, func(s sheet, _ awkwardModel) sheet {
		return s.with("copy", func(i int) string { return s[i][min(1, len(s[i])-1)] })
	}},
	{"a copy of the first column", anySound, func(s sheet, _ awkwardModel) sheet {
		return s.with("copy", func(i int) string { return s[i][0] })
	}},
	{"more columns than rows", anySound, func(s sheet, _ awkwardModel) sheet {
		r := rand.New(rand.NewPCG(3, 4))
		s = s[:10]
		for j := range 12 {
			s = s.with(fmt.Sprint("z", j), func(int) string { return fmt.Sprintf("%.3f", r.NormFloat64()) })
		}
		return s
	}},
	{"huge offsets", sameAnswer, func(s sheet, m awkwardModel) sheet {
		if m.hasOrigin {
			return s
		}
		return s.converted(1, 1e9, "y", "a").converted(1, -1e9, "b")
	}},
	{"tiny units", sameAnswer, inUnits(1e-12)},
	{"huge units", sameAnswer, inUnits(1.001e12)},
	{"the smallest numbers", anySound, func(s sheet, _ awkwardModel) sheet { return s.converted(1e-300, 0, "y", "size", "a") }},
	{"the largest numbers", anySound, func(s sheet, _ awkwardModel) sheet { return s.converted(1e300, 0, "y", "size", "a") }},
	{"shuffled rows", sameAnswer, func(s sheet, _ awkwardModel) sheet {
		s = slices.Clone(s)
		rand.New(rand.NewPCG(5, 6)).Shuffle(len(s)-1, func(i, j int) { s[i+1], s[j+1] = s[j+1], s[i+1] })
		return s
	}},
	{"reversed columns", sameAnswer, func(s sheet, _ awkwardModel) sheet {
		names := slices.Clone(s[0])
		slices.Reverse(names)
		return s.only(names...)
	}},
}
