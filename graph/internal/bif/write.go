// Package bif reads and writes networks of levels in the Bayesian Interchange Format, in the layout of R's bnlearn.
package bif

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/occam/occam/internal/spell"
)

// A Variable has a distribution for each combination of its parents' levels, with the last parent running fastest.
type Variable struct {
	Name    string
	Levels  []string
	Parents []int
	Table   []float64
}

// escapesProperty marks a file whose names have %XX in place of each byte that BIF cannot hold.
const escapesProperty = "percent-encoded"

// escape leaves only what no reader takes for syntax. bnlearn splits the names
// of variables at spaces and uses them as patterns, so those keep less than levels do.
func escape(text, also string) string {
	var escaped []byte
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		atEdge := at == 0 || at+size == len(text)
		if unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) || strings.ContainsRune(also, r) && !(r == ' ' && atEdge) {
			escaped = append(escaped, text[at:at+size]...)
		} else {
			for _, b := range []byte(text[at : at+size]) {
				escaped = fmt.Appendf(escaped, "%%%02X", b)
			}
		}
		at += size
	}
	return string(escaped)
}

// Write writes variables, whose names and levels must not be empty.
func Write(w io.Writer, variables []Variable) error {
	names, levels, escapes := make([]string, len(variables)), make([][]string, len(variables)), false
	for i, v := range variables {
		names[i] = escape(v.Name, "_-.")
		for _, level := range v.Levels {
			levels[i] = append(levels[i], escape(level, "_-.+<=>:&$!?@~^' "))
		}
		escapes = escapes || names[i] != v.Name || !slices.Equal(levels[i], v.Levels)
	}
	out := bufio.NewWriter(w)
	out.WriteString("network unknown {\n")
	if escapes {
		out.WriteString("  property " + escapesProperty + ";\n")
	}
	out.WriteString("}\n")
	for i, name := range names {
		fmt.Fprintf(out, "variable %s {\n  type discrete [ %d ] { %s };\n}\n", name, len(levels[i]), strings.Join(levels[i], ", "))
	}
	for i, v := range variables {
		words := make([]string, len(v.Parents))
		for k, parent := range v.Parents {
			words[k] = names[parent]
		}
		if len(words) == 0 {
			fmt.Fprintf(out, "probability ( %s ) {\n  table %s;\n}\n", names[i], spellRow(v.Table))
			continue
		}
		fmt.Fprintf(out, "probability ( %s | %s ) {\n", names[i], strings.Join(words, ", "))
		for row := range len(v.Table) / len(v.Levels) {
			rest := row
			for k, parent := range slices.Backward(v.Parents) {
				words[k], rest = levels[parent][rest%len(levels[parent])], rest/len(levels[parent])
			}
			fmt.Fprintf(out, "  (%s) %s;\n", strings.Join(words, ", "), spellRow(v.Table[row*len(v.Levels):][:len(v.Levels)]))
		}
		out.WriteString("}\n")
	}
	return out.Flush() // a writer keeps its first error
}

func spellRow(probabilities []float64) (text []byte) {
	for i, p := range probabilities {
		if i > 0 {
			text = append(text, ", "...)
		}
		text = spell.AppendNumber(text, p, "")
	}
	return text
}
