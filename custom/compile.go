package custom

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/formula"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/marginal"
	"github.com/occam/occam/table"
)

// A program is a script whose names have been given their meanings. The inputs
// of its graph are the parameters, and after them the columns.
type program struct {
	*script
	graph *formula.Graph
	// priors are in the order of the parameters, and drawOrder puts each after those that it depends on.
	priors, responses []*term
	drawOrder         []*term
	columns           []table.Field

	schema   table.Schema
	subjects map[string]*statement
	meanings map[*statement]formula.Expr
	// open are the statements being read, each of which needs the next.
	open []*statement
}

// A term is a statement with a law.
type term struct {
	*statement
	input       int
	arguments   []formula.Expr
	log, centre formula.Expr
	// known are the arguments that are constants, and NaN for the others.
	known []float64
	// values gives the arguments of a prior.
	values *formula.Sums
}

func (t *term) fixed() bool { return !slices.ContainsFunc(t.known, math.IsNaN) }

// compile resolves the names of a script. A statement about a column is a likelihood, and any other with a law is a prior.
func compile(s *script, schema table.Schema) (*program, error) {
	p := &program{script: s, graph: newGraph(), schema: schema, subjects: map[string]*statement{}, meanings: map[*statement]formula.Expr{}}
	if err := p.sortStatements(); err != nil {
		return nil, err
	}
	for _, st := range s.statements {
		if _, err := p.read(st); err != nil {
			return nil, err
		}
	}
	slices.SortFunc(p.responses, func(a, b *term) int { return cmp.Compare(p.column(a).Name, p.column(b).Name) })
	for _, t := range p.responses {
		used := slices.ContainsFunc(s.statements, func(st *statement) bool { return slices.Contains(st.names(), t.subject) })
		if used && t.fixed() {
			return nil, t.fault("", "this reads like a prior, but %.80q is a column; give the parameter another name", t.subject)
		}
	}
	return p, nil
}

func (p *program) sortStatements() error {
	var first *term
	for _, st := range p.statements {
		if p.subjects[st.subject] != nil {
			return st.fault("", "%.80q already has a statement", st.subject)
		}
		p.subjects[st.subject] = st
		switch t, isColumn := (&term{statement: st}), slices.Contains(p.schema.Names(), st.subject); {
		case st.law == nil && isColumn:
			return st.fault("", "%.80q is a column; give the formula another name, or describe the column with ~", st.subject)
		case st.law == nil:
		case isColumn:
			p.responses = append(p.responses, t)
		default:
			p.priors, first = append(p.priors, t), cmp.Or(first, t)
		}
	}
	if p.responses == nil {
		// Letter case is ignored only now, or a parameter s would be taken for a column S.
		i := slices.IndexFunc(p.priors, func(t *term) bool { _, err := p.schema.Find(t.subject); return err == nil })
		if i < 0 {
			st := cmp.Or(first, &term{statement: p.statements[0]})
			return st.fault("", "no statement describes a column of the table; %s", phrase.Suggest(st.subject, p.schema.Names()))
		}
		p.responses = []*term{p.priors[i]}
		p.priors = slices.Delete(p.priors, i, i+1)
	}
	if len(p.priors) > marginal.MaxParameters {
		return occam.BadSetting("model %.80q has %d parameters, and the limit is %d", p.name, len(p.priors), marginal.MaxParameters)
	}
	for i, t := range p.priors {
		t.input = i
	}
	for _, t := range p.responses {
		t.input, _ = p.columnInput(t.subject)
	}
	return nil
}

func (p *program) columnInput(name string) (int, error) {
	i, err := p.schema.Find(name)
	if err != nil {
		return 0, err
	}
	if !slices.Contains(p.columns, p.schema[i]) {
		p.columns = append(p.columns, p.schema[i])
	}
	return len(p.priors) + slices.Index(p.columns, p.schema[i]), nil
}

// column returns that which a likelihood describes.
func (p *program) column(t *term) table.Field { return p.columns[t.input-len(p.priors)] }

// predictors returns the inputs that are columns, among those of a term's arguments.
func (p *program) predictors(t *term) []int {
	return slices.DeleteFunc(p.graph.Inputs(t.arguments...), func(input int) bool { return input < len(p.priors) })
}

// read adds a statement to the graph, after those that it needs, and returns what its subject stands for.
func (p *program) read(st *statement) (formula.Expr, error) {
	if e, ok := p.meanings[st]; ok {
		return e, nil
	}
	if slices.Contains(p.open, st) {
		return 0, st.fault("", "%.80q depends on itself", st.subject)
	}
	p.open = append(p.open, st)
	defer func() { p.open = p.open[:len(p.open)-1] }()
	arguments, err := p.readArguments(st)
	if err != nil {
		return 0, err
	}
	meaning := arguments[0]
	for _, t := range slices.Concat(p.priors, p.responses) {
		if t.statement == st {
			t.arguments = arguments
			if meaning, err = p.complete(t); err != nil {
				return 0, err
			}
		}
	}
	p.meanings[st] = meaning
	return meaning, nil
}

func (p *program) readArguments(st *statement) (arguments []formula.Expr, err error) {
	names := map[string]formula.Expr{}
	for _, name := range st.names() {
		if names[name], err = p.meaning(st, name); err != nil {
			return nil, err
		}
	}
	for _, node := range st.arguments {
		e, err := p.graph.Add(node, func(name string) (formula.Expr, error) { return names[name], nil })
		if err != nil {
			return nil, st.fault(node.Text, "%w", err)
		}
		arguments = append(arguments, e)
	}
	return arguments, nil
}

// meaning returns what a name stands for, where a statement uses it.
func (p *program) meaning(in *statement, name string) (formula.Expr, error) {
	if st := p.subjects[name]; st != nil {
		return p.read(st)
	}
	if value, err := formula.Value(name); err == nil && (name == "pi" || math.IsInf(value, 0)) && !slices.Contains(p.schema.Names(), name) {
		return p.graph.Number(value), nil
	}
	input, err := p.columnInput(name)
	if err != nil {
		choices := p.schema.Names()
		for _, t := range p.priors {
			choices = append(choices, t.subject)
		}
		return 0, in.fault(name, "%.80q is no column, and has no prior such as '%.80s ~ normal(0, 10)'; %s", name, name, phrase.Suggest(name, choices))
	}
	if i := slices.IndexFunc(p.responses, func(t *term) bool { return t.input == input }); i >= 0 {
		return p.read(p.responses[i].statement)
	}
	return p.graph.Input(input), nil
}

// complete checks a term's arguments and builds its log density.
func (p *program) complete(t *term) (meaning formula.Expr, err error) {
	g, isPrior := p.graph, t.input < len(p.priors)
	if meaning = g.Input(t.input); isPrior && t.law.support.Whole {
		// A whole parameter is the floor of a continuous one, whose density is then the law's mass.
		meaning = g.Expand("floor(x)", map[string]formula.Expr{"x": meaning})
	}
	names := map[string]formula.Expr{"x": meaning}
	if !isPrior && p.shift(t) == 1 {
		names["x"] = g.Expand("x + 1", names)
	}
	for i, e := range t.arguments {
		names[t.law.arguments[i].Name], t.known = e, append(t.known, math.NaN())
		if g.Inputs(e) == nil {
			t.known[i] = g.Sums(nil, e).At(nil, nil)
			if err := t.checkConstant(i, isPrior); err != nil {
				return 0, err
			}
		}
	}
	if t.fixed() && t.law.at(t.known) == nil {
		return 0, t.fault("", "there is no such distribution as %s", t.law.spell(t.known))
	}
	t.log, t.centre = g.Expand(t.law.log, names), g.Expand(t.law.centre, names)
	if isPrior {
		if columns := p.predictors(t); len(columns) > 0 {
			name := p.columns[columns[0]-len(p.priors)].Name
			return 0, t.fault(name, "%.80q is no column, so this is a prior, and cannot depend on the column %.80q", t.subject, name)
		}
		t.values, p.drawOrder = g.Sums(nil, t.arguments...), append(p.drawOrder, t)
	}
	return meaning, nil
}

func (t *term) checkConstant(i int, isPrior bool) error {
	a, value := t.law.arguments[i], t.known[i]
	if rangeOf(a).Holds(value) {
		return nil
	}
	problem := fmt.Sprintf("%s is %v, but must be among the %v", a.Name, value, rangeOf(a))
	if isPrior && (value == 0 || math.IsInf(value, 0)) {
		problem = fmt.Sprintf("the prior of %.80q is improper, which leaves the evidence undefined: %s", t.subject, problem)
	}
	return t.fault(t.statement.arguments[i].Text, "%s", problem)
}
