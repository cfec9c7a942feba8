package formula

// Derivative adds ∂e/∂(input) to the graph, by the chain rule. It is an
// expression like any other, and shares its parts with e. The expression e
// must be one that was read, not itself a derivative.
func (g *Graph) Derivative(e Expr, input int) Expr {
	slopes := map[Expr]Expr{}
	for _, part := range g.needs(e) {
		s := g.steps[part]
		slopes[part] = g.Number(0)
		if s.op == Name && s.index == input {
			slopes[part] = g.Number(1)
		}
		for which, argument := range s.arguments() {
			// Skipping what is constant keeps 0·∞ out of the result.
			if !g.is(slopes[argument], 0) {
				slopes[part] = g.apply('+', slopes[part], g.chain(part, which, slopes[argument]))
			}
		}
	}
	return slopes[e]
}

// chain returns the slope of e through its first or second argument, whose own slope is d.
func (g *Graph) chain(e Expr, which int, d Expr) Expr {
	s := g.steps[e]
	var rule string
	switch s.op {
	case Call:
		rule = "(" + g.functions[s.index].derivative + ")*d"
	case '+':
		return d
	case '-':
		rule = []string{"d", "-d"}[which]
	case '*':
		rule = []string{"d*b", "x*d"}[which]
	case '/':
		rule = []string{"d/b", "-y*(d/b)"}[which]
	case '^':
		rule = []string{"b*x^(b-1)*d", "y*logBase(x)*d"}[which]
	}
	node, err := Parse(rule)
	if err == nil {
		names := map[string]Expr{"x": s.a, "b": s.b, "y": e, "d": d}
		d, err = g.add(node, func(name string) (Expr, error) { return names[name], nil }, true)
	}
	if err != nil {
		panic("formula: a derivative cannot be differentiated: " + err.Error())
	}
	return d
}
