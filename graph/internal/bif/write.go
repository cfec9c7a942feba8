// Package bif reads and writes networks of levels in the Bayesian Interchange Format, in the layout of R's bnlearn.
package bif

import (
	"bufio"
	"cmp"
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

// The properties of a network that restore what BIF cannot hold. The first says that
// levels have %XX in place of some bytes, and the second is followed by a word and the name that it stands for.
const (
	escapesProperty = "percent-encoded"
	nameProperty    = "full-name"
)

// words gives each variable a different name of letters, digits and underscores, which is all that bnlearn takes.
func words(variables []Variable) []string {
	words, taken := make([]string, len(variables)), map[string]bool{}
	for i, v := range variables {
		parts := strings.FieldsFunc(v.Name, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' })
		words[i], taken[v.Name] = cmp.Or(strings.Join(parts, "_"), "_"), true
	}
	for i, v := range variables {
		for stem, n := words[i], 2; words[i] != v.Name && taken[words[i]]; n++ {
			words[i] = fmt.Sprintf("%s_%d", stem, n)
		}
		taken[words[i]] = true
	}
	return words
}

// escape leaves letters, digits and some other characters, though no space at either end.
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
	names, levels, escapes := words(variables), make([][]string, len(variables)), false
	for i, v := range variables {
		for _, level := range v.Levels {
			levels[i] = append(levels[i], escape(level, "_-.+<=>:&$!?@~^' "))
		}
		escapes = escapes || !slices.Equal(levels[i], v.Levels)
	}
	out := bufio.NewWriter(w)
	out.WriteString("network unknown {\n")
	if escapes {
		out.WriteString("  property " + escapesProperty + ";\n")
	}
	for i, v := range variables {
		if names[i] != v.Name {
			fmt.Fprintf(out, "  property %s %s %s;\n", nameProperty, names[i], escape(v.Name, "_-."))
		}
	}
	out.WriteString("}\n")
	for i, name := range names {
		fmt.Fprintf(out, "variable %s {\n  type discrete [ %d ] { %s };\n}\n", name, len(levels[i]), strings.Join(levels[i], ", "))
	}
	for i, v := range variables {
		items := make([]string, len(v.Parents))
		for k, parent := range v.Parents {
			items[k] = names[parent]
		}
		if len(items) == 0 {
			fmt.Fprintf(out, "probability ( %s ) {\n  table %s;\n}\n", names[i], spellRow(v.Table))
			continue
		}
		fmt.Fprintf(out, "probability ( %s | %s ) {\n", names[i], strings.Join(items, ", "))
		for row := range len(v.Table) / len(v.Levels) {
			rest := row
			for k, parent := range slices.Backward(v.Parents) {
				items[k], rest = levels[parent][rest%len(levels[parent])], rest/len(levels[parent])
			}
			fmt.Fprintf(out, "  (%s) %s;\n", strings.Join(items, ", "), spellRow(v.Table[row*len(v.Levels):][:len(v.Levels)]))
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
