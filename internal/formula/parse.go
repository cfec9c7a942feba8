// Package formula parses and evaluates expressions such as y ~ a + log(b):c.
package formula

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits on an expression.
const (
	MaxNesting = 100
	MaxLength  = 1 << 17
)

// An Op is what a node does: one of the constants, or the character of a binary operator.
type Op byte

// The ops that are not binary operators.
const (
	Number Op = iota
	Name
	Call
	Negate
	Group // parentheses
)

// A Node is an expression.
type Node struct {
	Op    Op
	Value float64 // of a Number
	Name  string  // of a Name or a Call
	Args  []*Node
	Text  string // as it was written
	At    int    // the byte at which Text starts
}

// How tightly operators bind, as in R. Only ^ groups to the right.
const (
	bindsTilde = iota + 1
	bindsSum
	bindsProduct
	bindsColon
	bindsSign
	bindsPower
)

func binding(c byte) int {
	switch c {
	case '~':
		return bindsTilde
	case '+', '-':
		return bindsSum
	case '*', '/':
		return bindsProduct
	case ':':
		return bindsColon
	case '^':
		return bindsPower
	}
	return 0
}

// Parse reads an expression. A name with spaces or operators in it goes between backticks.
func Parse(text string) (*Node, error) { return (&parser{text: text}).all() }

// ParseKeywords is [Parse] where a call may have no arguments, or arguments
// like length=2, which are nodes of the operator '='.
func ParseKeywords(text string) (*Node, error) { return (&parser{text: text, keywords: true}).all() }

// Place says where a byte of a text is, for a message.
func Place(text string, at int) string {
	return fmt.Sprintf("at character %d, %.20q", utf8.RuneCountInString(text[:at])+1, text[at:])
}

func (p *parser) all() (*Node, error) {
	if len(p.text) > MaxLength {
		return nil, fmt.Errorf("it is longer than the limit of %d bytes", MaxLength)
	}
	node, err := p.expression(bindsTilde)
	if err == nil && p.at < len(p.text) {
		return nil, p.expected("an operator (a name with spaces goes between backticks)")
	}
	return node, err
}

type parser struct {
	text      string
	at, depth int
	keywords  bool
}

// peek skips spaces and returns the next byte, or 0 at the end.
func (p *parser) peek() byte {
	if p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[p.at:], unicode.IsSpace)); p.at == len(p.text) {
		return 0
	}
	return p.text[p.at]
}

func (p *parser) expected(what string) error {
	if p.at == len(p.text) {
		return fmt.Errorf("it ends where %s should follow", what)
	}
	return fmt.Errorf("%s, there should be %s", Place(p.text, p.at), what)
}

// since completes a node with the text read from start on.
func (p *parser) since(start int, node Node) *Node {
	text := strings.TrimLeftFunc(p.text[start:p.at], unicode.IsSpace)
	node.Text, node.At = strings.TrimSpace(text), p.at-len(text)
	return &node
}

// expression reads operands joined by operators that bind at least this tightly.
func (p *parser) expression(least int) (*Node, error) {
	if p.depth++; p.depth > MaxNesting {
		return nil, fmt.Errorf("it is nested deeper than the limit of %d", MaxNesting)
	}
	defer func() { p.depth-- }()
	start := p.at
	left, err := p.operand()
	for err == nil && binding(p.peek()) >= least {
		op := p.peek()
		p.at++
		var right *Node
		right, err = p.expression(min(binding(op)+1, bindsPower))
		left = p.since(start, Node{Op: Op(op), Args: []*Node{left, right}})
	}
	return left, err
}

func (p *parser) operand() (*Node, error) {
	c := p.peek()
	start := p.at
	switch c {
	case '-':
		p.at++
		arg, err := p.expression(bindsSign)
		return p.since(start, Node{Op: Negate, Args: []*Node{arg}}), err
	case '(':
		args, err := p.arguments(1)
		return p.since(start, Node{Op: Group, Args: args}), err
	case '`':
		name, _, closed := strings.Cut(p.text[start+1:], "`")
		if !closed {
			return nil, p.expected("a second backtick, to end the name")
		}
		p.at += len(name) + 2
		return p.since(start, Node{Op: Name, Name: name}), nil
	}
	word := p.word()
	if word == "" {
		return nil, p.expected("a name or a number")
	}
	if strings.Trim(word, "0123456789.eE+-") == "" {
		if value, err := strconv.ParseFloat(word, 64); err == nil {
			return p.since(start, Node{Op: Number, Value: value}), nil
		}
	}
	if p.peek() != '(' {
		return p.since(start, Node{Op: Name, Name: word}), nil
	}
	args, err := p.arguments(MaxLength)
	return p.since(start, Node{Op: Call, Name: word, Args: args}), err
}

// word reads a name or a number, which may have a sign in its exponent.
func (p *parser) word() string {
	rest := p.text[p.at:]
	for i, r := range rest {
		if r == '_' || r == '.' || unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
			continue
		}
		signsExponent := (r == '+' || r == '-') && i > 1 && rest[i-1]|0x20 == 'e' && strings.Trim(rest[:i-1], "0123456789.") == ""
		if !signsExponent {
			rest = rest[:i]
			break
		}
	}
	p.at += len(rest)
	return rest
}

// arguments reads up to this many expressions, in parentheses and between commas.
func (p *parser) arguments(most int) (args []*Node, err error) {
	for len(args) == 0 || p.peek() == ',' && len(args) < most {
		p.at++
		start, named := p.at, p.keywords && most > 1
		if named && len(args) == 0 && p.peek() == ')' {
			break
		}
		arg, err := p.expression(bindsSum)
		if err == nil && named && arg.Op == Name && p.peek() == '=' {
			p.at++
			var value *Node
			value, err = p.expression(bindsSum)
			arg = p.since(start, Node{Op: '=', Args: []*Node{arg, value}})
		}
		if err != nil {
			return nil, err
		}
		args = append(args, arg)
	}
	if p.peek() != ')' {
		return nil, p.expected("a closing parenthesis")
	}
	p.at++
	return args, nil
}
