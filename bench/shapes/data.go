//go:build unix

package main

import (
	"bufio"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

type shape struct{ rows, columns int }

func (s shape) String() string {
	if s.rows == 0 {
		return ""
	}
	return fmt.Sprintf("%d × %d", s.rows, s.columns)
}

// data makes tables of any shape, whose columns are y and then x1, x2 and so on.
type data struct {
	name string
	row  func(r *rand.Rand, i int, s shape) (y any, x []any)
}

func (d data) file(folder string, s shape) (string, error) {
	path := filepath.Join(folder, fmt.Sprintf("%s-%dx%d.csv", d.name, s.rows, s.columns))
	if _, err := os.Stat(path); err == nil {
		return path, nil
	}
	file, err := os.Create(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	w, r := bufio.NewWriter(file), rand.New(rand.NewPCG(1, 2))
	for i := range s.rows {
		y, x := d.row(r, i, s)
		if i == 0 {
			w.WriteString("y")
			for j := range x {
				fmt.Fprint(w, ",x", j+1)
			}
			w.WriteByte('\n')
		}
		w.WriteString(spell(y))
		for _, cell := range x {
			w.WriteString("," + spell(cell))
		}
		w.WriteByte('\n')
	}
	return path, w.Flush()
}

func spell(cell any) string {
	if v, ok := cell.(float64); ok {
		return strconv.FormatFloat(v, 'f', 5, 64)
	}
	return fmt.Sprint(cell)
}

// features share three factors. The first five carry a signal, in strengths that halve.
func features(r *rand.Rand, n int, shift float64) (x []any, signal float64) {
	factors := [3]float64{r.NormFloat64() + shift, r.NormFloat64() - shift, r.NormFloat64() + shift*shift/4}
	for j := range n {
		v := 0.7*factors[j%3] + r.NormFloat64()
		if x = append(x, v); j < 5 {
			signal += math.Ldexp(v, -j)
		}
	}
	return x, signal
}

// given makes y from the features' signal.
func given(name string, y func(r *rand.Rand, signal float64) any) data {
	return data{name, func(r *rand.Rand, _ int, s shape) (any, []any) {
		x, signal := features(r, s.columns, 0)
		return y(r, signal), x
	}}
}

func poisson(r *rand.Rand, mean float64) (count int) {
	for wait := r.ExpFloat64(); wait < mean; wait += r.ExpFloat64() {
		count++
	}
	return count
}

// overTime makes as many series as the shape has columns, with the time in x1 and the series' name in x2.
func overTime(name string, y func(r *rand.Rand, t, length int) any) data {
	return data{name, func(r *rand.Rand, i int, s shape) (any, []any) {
		length := s.rows / s.columns
		return y(r, i%length, length), []any{i%length + 1, fmt.Sprint("s", i/length)}
	}}
}

// phrases are of words whose ranks are log-uniform, and of which one in five tells the class.
func phrases(name string, vocabulary float64) data {
	return data{name, func(r *rand.Rand, _ int, s shape) (any, []any) {
		class, words := r.IntN(4), make([]string, s.columns)
		for j := range words {
			words[j] = fmt.Sprint("w", int(math.Pow(vocabulary, r.Float64()))+class*(r.IntN(5)/4))
		}
		return fmt.Sprint("c", class), []any{strings.Join(words, " ")}
	}}
}

var (
	linear   = given("linear", func(r *rand.Rand, s float64) any { return s + r.NormFloat64() })
	binary   = given("binary", func(r *rand.Rand, s float64) any { return r.Float64() < 1/(1+math.Exp(-s)) })
	counts   = given("counts", func(r *rand.Rand, s float64) any { return poisson(r, math.Exp(0.5+s/3)) })
	positive = given("positive", func(r *rand.Rand, s float64) any { return math.Exp(2+s/4) + r.ExpFloat64() })
	pValues  = given("p", func(r *rand.Rand, _ float64) any { return math.Pow(r.Float64(), 1.2) })
	curved   = given("curved", func(r *rand.Rand, s float64) any { return math.Sin(s) + 0.3*r.NormFloat64() })
	twoLaws  = given("laws", func(r *rand.Rand, s float64) any { return math.Abs(s) + 0.3*r.NormFloat64() })
	texts    = phrases("texts", 50_000)
	paths    = phrases("paths", 20)

	classes = data{"classes", func(r *rand.Rand, _ int, s shape) (any, []any) {
		class := r.IntN(4)
		x, _ := features(r, s.columns, 3*float64(class))
		return fmt.Sprint("c", class), x
	}}
	gappy = data{"gappy", func(r *rand.Rand, i int, s shape) (any, []any) {
		y, x := classes.row(r, i, s)
		for j := range x {
			if r.IntN(20) == 0 {
				x[j] = "NA"
			}
		}
		return y, x
	}}
	// In a network each column of levels tends to copy one of the two before it.
	network = data{"network", func(r *rand.Rand, _ int, s shape) (any, []any) {
		x := make([]any, s.columns+1)
		for j := range x {
			if x[j] = []string{"a", "b", "c"}[r.IntN(3)]; j > 1 && r.IntN(3) > 0 {
				x[j] = x[j-1-r.IntN(2)]
			}
		}
		return x[0], x[1:]
	}}

	seasonal = overTime("seasonal", func(r *rand.Rand, t, length int) any {
		return 50 + 10*float64(t)/float64(length) + 5*math.Sin(2*math.Pi*float64(t)/12) + r.NormFloat64()
	})
	steps     = overTime("steps", func(r *rand.Rand, t, length int) any { return float64(5*t/length%2*3) + r.NormFloat64() })
	rareSales = overTime("sales", func(r *rand.Rand, t, length int) any { return poisson(r, 1+float64(2*t/length)) })
)
