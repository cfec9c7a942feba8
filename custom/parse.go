package custom

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/formula"
)

const mostStatements = 1000

// A script is the text of one model, cut into statements.
type script struct {
	name, text string
	statements []*statement
}

// A statement is subject ~ family(arguments) or, if it has no law, subject = arguments[0].
type statement struct {
	script     *script
	start, end int
	subject    string
	law        *law
	arguments  []*formula.Node
}

// parse reads a model, which is called by the fallback if its text gives it no name.
func parse(text, fallback string) (*script, error) {
	if len(text) > formula.MaxLength {
		return nil, occam.BadSetting("%s is longer than the limit of %d bytes", fallback, formula.MaxLength)
	}
	s := &script{name: fallback, text: withoutComments(strings.TrimPrefix(text, "\ufeff"))}
	start := 0
	if i := strings.IndexAny(s.text, ":~=;`("); i >= 0 && s.text[i] == ':' {
		if s.name, start = strings.Join(strings.Fields(s.text[:i]), " "), i+1; s.name == "" {
			return nil, occam.BadSetting("%s has no name before its colon", fallback)
		}
	}
	for start < len(s.text) {
		end := start + statementLength(s.text[start:])
		if rest := strings.TrimLeftFunc(s.text[start:end], unicode.IsSpace); rest != "" {
			st := &statement{script: s, start: end - len(rest), end: end}
			if err := st.parse(); err != nil {
				return nil, err
			}
			if s.statements = append(s.statements, st); len(s.statements) > mostStatements {
				return nil, occam.BadSetting("model %.80q has more than the limit of %d statements", s.name, mostStatements)
			}
		}
		start = end + 1
	}
	if s.statements == nil {
		return nil, occam.BadSetting("model %.80q has no statements; write it like 'level: y ~ normal(m, 1); m ~ normal(0, 10)'", s.name)
	}
	return s, nil
}

// withoutComments blanks each # to the end of its line.
func withoutComments(text string) string {
	var quoted, comment bool
	return strings.Map(func(r rune) rune {
		quoted = quoted != (r == '`' && !comment)
		if comment = r != '\n' && (comment || r == '#' && !quoted); comment {
			return ' '
		}
		return r
	}, text)
}

// statementLength finds the next semicolon, or line break outside parentheses.
func statementLength(text string) int {
	depth, quoted := 0, false
	for i, r := range text {
		switch {
		case r == '`':
			quoted = !quoted
		case quoted:
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ';' || r == '\n' && depth <= 0:
			return i
		}
	}
	return len(text)
}

func (st *statement) text() string { return st.script.text[st.start:st.end] }

func (st *statement) parse() error {
	text, from := st.text(), 0
	if text[0] == '`' {
		from = 1 + strings.IndexByte(text[1:], '`')
	}
	sign := from + strings.IndexAny(text[from:], "~=")
	if sign < from {
		return st.fault("", "a statement is NAME ~ FAMILY(…), or NAME = FORMULA")
	}
	left, err := st.expression(0, text[:sign])
	if err != nil {
		return err
	}
	if st.subject = left.Name; left.Op != formula.Name {
		return st.fault("", "only the name of a column or a parameter can stand before %c; for the log of a column, use lognormal", text[sign])
	}
	rest := text[sign+1:]
	if name, _, ok := strings.Cut(rest, "("); ok && text[sign] == '~' {
		rest = strings.ReplaceAll(name, "-", "_") + rest[len(name):] // or negative-binomial would be a difference
	}
	right, err := st.expression(sign+1, rest)
	switch {
	case err != nil:
		return err
	case text[sign] == '=':
		st.arguments = []*formula.Node{right}
		return nil
	case right.Op != formula.Call:
		return st.fault(right.Text, "after ~ there should be a family, such as normal(0, 1)")
	}
	st.arguments = right.Args
	if st.law, err = lawOf(strings.ReplaceAll(strings.ToLower(right.Name), "_", "-"), len(right.Args)); err != nil {
		return st.fault(right.Name, "%w", err)
	}
	return nil
}

// expression parses the part of the statement that starts at an offset.
func (st *statement) expression(offset int, text string) (*formula.Node, error) {
	node, err := formula.Parse(text)
	if err != nil {
		// The parser counts characters, so it is given as many as come before the part.
		_, character := st.place(offset)
		_, err = formula.Parse(strings.Repeat(" ", character-1) + text)
		return nil, occam.BadSetting("%s, in %s: %w", st.script.where(st, offset), st.quoted(), err)
	}
	return node, nil
}

// place returns the line and character of an offset into the statement, as an editor counts them.
func (st *statement) place(offset int) (line, character int) {
	before := st.script.text[:st.start+offset]
	return 1 + strings.Count(before, "\n"), 1 + utf8.RuneCountInString(before[strings.LastIndexByte(before, '\n')+1:])
}

func (s *script) where(st *statement, offset int) string {
	if line, _ := st.place(offset); line > 1 || strings.Contains(strings.TrimSpace(s.text), "\n") {
		return fmt.Sprintf("model %.80q, line %d", s.name, line)
	}
	return fmt.Sprintf("model %.80q", s.name)
}

func (st *statement) quoted() string {
	return fmt.Sprintf("%.120q", strings.Join(strings.Fields(st.text()), " "))
}

// fault is an error that points at a word of the statement, or else at its start.
func (st *statement) fault(word, format string, args ...any) error {
	offset := max(indexOfWord(st.text(), word), 0)
	_, character := st.place(offset)
	return occam.BadSetting("%s, character %d, in %s: %w", st.script.where(st, offset), character, st.quoted(), fmt.Errorf(format, args...))
}

func indexOfWord(text, word string) int {
	inName := func(r rune, _ int) bool { return r == '_' || r == '.' || unicode.In(r, unicode.Letter, unicode.Number) }
	for i := range text {
		if strings.HasPrefix(text[i:], word) && !inName(utf8.DecodeLastRuneInString(text[:i])) && !inName(utf8.DecodeRuneInString(text[i+len(word):])) {
			return i
		}
	}
	return -1
}

// names returns those that the arguments use.
func (st *statement) names() (names []string) {
	var visit func(nodes []*formula.Node)
	visit = func(nodes []*formula.Node) {
		for _, node := range nodes {
			if visit(node.Args); node.Op == formula.Name {
				names = append(names, node.Name)
			}
		}
	}
	visit(st.arguments)
	return names
}
