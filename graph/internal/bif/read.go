package bif

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/occam/occam/internal/phrase"
)

// MaxCells bounds the probabilities of a file, most of which a default row could stand for.
const MaxCells = 1 << 26

type parser struct {
	scanner
	variables []Variable
	index     map[string]int
	levels    []map[string]int
	escapes   bool
	cells     float64
}

// Parse reads a file. Each distribution must sum to 1 within 0.01, and is scaled to do so exactly.
func Parse(text string) ([]Variable, error) {
	p := &parser{text: strings.TrimPrefix(text, "\ufeff"), index: map[string]int{}}
	if !utf8.ValidString(text) {
		return nil, errors.New("it is not UTF-8 text")
	}
	p.next()
	p.expect("network")
	for p.atWord() {
		p.next()
	}
	fullNames := map[string]string{}
	for p.expect("{"); p.until("}"); {
		if p.token() != "property" {
			p.unexpected(`"property" or "}"`)
		}
		switch fields := strings.Fields(p.property()); {
		case len(fields) == 1 && fields[0] == escapesProperty:
			p.escapes = true
		case len(fields) == 3 && fields[0] == nameProperty:
			fullNames[fields[1]] = unescape(fields[2])
		}
	}
	for p.token() != "" {
		switch {
		case p.accept("variable"):
			p.variable()
		case p.accept("probability"):
			p.probability()
		default:
			p.unexpected(`"variable" or "probability"`)
		}
	}
	if p.err != nil {
		return nil, p.err
	}
	if len(p.variables) == 0 {
		return nil, errors.New("it has no variables")
	}
	taken := map[string]bool{}
	for i, v := range p.variables {
		name := cmp.Or(fullNames[v.Name], v.Name)
		if taken[name] {
			return nil, fmt.Errorf("two variables have the full name %.80q", name)
		}
		p.variables[i].Name, taken[name] = name, true
		if v.Table == nil {
			return nil, fmt.Errorf("%.80q has no probabilities; the file may be truncated", v.Name)
		}
	}
	return p.variables, nil
}

func unescape(text string) string {
	if plain, err := url.PathUnescape(text); err == nil {
		return plain
	}
	return text
}

// names reads a list of levels.
func (p *parser) names(one bool) []string {
	names := p.list(one)
	for i := 0; i < len(names) && p.escapes; i++ {
		names[i] = unescape(names[i])
	}
	return names
}

func (p *parser) variable() {
	v, levels := Variable{Name: strings.Join(p.list(true), ", ")}, map[string]int{}
	if _, known := p.index[v.Name]; known {
		p.fail("%.80q is declared twice", v.Name)
	}
	for p.expect("{"); p.until("}"); {
		if p.token() == "property" {
			p.property()
			continue
		}
		p.expect("type")
		var kind strings.Builder
		for p.atWord() {
			kind.WriteString(p.next())
		}
		var count int
		if _, err := fmt.Sscanf(kind.String(), "discrete[%d]", &count); err != nil || v.Levels != nil {
			p.fail("%.80q must have one type, like discrete [ 2 ]", v.Name)
		}
		p.expect("{")
		if v.Levels = p.names(count == 1); len(v.Levels) != count {
			p.fail("%.80q declares %d levels, but lists %d", v.Name, count, len(v.Levels))
		}
		for i, level := range v.Levels {
			if levels[level] = i; len(levels) <= i {
				p.fail("%.80q has the level %.80q twice", v.Name, level)
			}
		}
		p.expect("}")
		p.expect(";")
	}
	if v.Levels == nil {
		p.fail("%.80q has no levels", v.Name)
	}
	p.index[v.Name], p.variables, p.levels = len(p.variables), append(p.variables, v), append(p.levels, levels)
}

// family reads "( child | parents )", or the older "( child parents )".
func (p *parser) family() (family []int) {
	p.expect("(")
	for more := true; more; more = p.accept("|") {
		names := p.list(false)
		if _, known := p.index[strings.Join(names, " ")]; known { // bnlearn writes a name with spaces as it is
			names = []string{strings.Join(names, " ")}
		}
		for _, name := range names {
			i, known := p.index[name]
			if !known {
				p.fail("%.80q is not a declared variable", name)
				return nil
			}
			if slices.Contains(family, i) {
				p.fail("%.80q is in one family twice, which is a cycle or a slip", name)
				return nil
			}
			family = append(family, i)
		}
	}
	p.expect(")")
	return family
}

func (p *parser) probability() {
	family, size := p.family(), 1.0
	if p.err != nil {
		return
	}
	v := &p.variables[family[0]]
	for _, i := range family {
		size *= float64(len(p.variables[i].Levels))
	}
	if p.cells += size; p.cells > MaxCells {
		p.fail("with %.80q the tables pass the limit of %s probabilities", v.Name, phrase.Whole(MaxCells))
		return
	}
	if v.Table != nil {
		p.fail("%.80q has two tables", v.Name)
		return
	}
	width := len(v.Levels)
	rows, fallback := map[int][]float64{}, []float64(nil)
	add := func(row int, probabilities []float64) {
		if rows[row] != nil {
			p.fail("%.80q has two rows for the same levels of its parents", v.Name)
		}
		rows[row] = p.distribution(v, probabilities)
	}
	v.Parents = family[1:]
	count := int(size) / width
	for p.expect("{"); p.until("}"); {
		switch {
		case p.token() == "property":
			p.property()
			continue
		case p.accept("default"):
			fallback = p.distribution(v, p.numbers(v, width))
		case p.accept("table"): // here the child runs slowest
			all := p.numbers(v, int(size))
			for row := 0; row < count && p.err == nil; row++ {
				probabilities := make([]float64, width)
				for level := range probabilities {
					probabilities[level] = all[level*count+row]
				}
				add(row, probabilities)
			}
		default:
			add(p.row(v), p.numbers(v, width))
		}
		p.expect(";")
	}
	if len(rows) < count && fallback == nil {
		p.fail("%.80q has %s of probabilities, but needs %s", v.Name, phrase.Count(len(rows), "row"), phrase.Whole(count))
	}
	for row := 0; row < count && p.err == nil; row++ {
		if probabilities, given := rows[row]; given {
			v.Table = append(v.Table, probabilities...)
		} else {
			v.Table = append(v.Table, fallback...)
		}
	}
}

// row reads the levels of the parents, and returns their combination.
func (p *parser) row(v *Variable) (row int) {
	p.expect("(")
	names := p.names(len(v.Parents) == 1)
	if len(names) != len(v.Parents) {
		p.fail("%.80q has %s, but this row names %s", v.Name, phrase.Count(len(v.Parents), "parent"), phrase.Count(len(names), "level"))
		return 0
	}
	for i, parent := range v.Parents {
		level, known := p.levels[parent][names[i]]
		if !known {
			p.fail("%.80q has no level %.80q", p.variables[parent].Name, names[i])
		}
		row = row*len(p.levels[parent]) + level
	}
	p.expect(")")
	return row
}

func (p *parser) numbers(v *Variable, count int) (numbers []float64) {
	for ; p.atWord(); p.accept(",") {
		number, err := strconv.ParseFloat(p.token(), 64)
		if err != nil || !(0 <= number && number <= 1.01) {
			p.unexpected("a probability")
		}
		numbers = append(numbers, number)
		p.next()
	}
	if p.token() != ";" {
		p.expect(";")
	}
	if len(numbers) != count {
		p.fail("%.80q needs %d probabilities here, but has %d", v.Name, count, len(numbers))
	}
	return numbers
}

func (p *parser) distribution(v *Variable, probabilities []float64) []float64 {
	var sum float64
	for _, probability := range probabilities {
		sum += probability
	}
	if math.Abs(sum-1) > 0.01+1e-12 {
		p.fail("probabilities of %.80q sum to %.6g, not to 1", v.Name, sum)
	}
	for i := range probabilities {
		probabilities[i] /= sum
	}
	return probabilities
}
