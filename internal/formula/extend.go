package formula

// Define gives this graph another function, whose derivative is a formula in
// the argument x and the value y. Unless it is public, only [Graph.Expand] may call it.
func (g *Graph) Define(name string, at func(x float64) float64, derivative string, public bool) {
	g.Number(0) // loads the standard functions
	g.functions = append(g.functions, function{name: name, at: at, derivative: derivative, internal: !public})
}

// Vectorise gives the function that was last defined a quicker form, for whole vectors.
func (g *Graph) Vectorise(vector func(dst, x []float64)) {
	g.functions[len(g.functions)-1].vector = vector
}

// Expand adds a formula of the program's own, with expressions in place of its names.
func (g *Graph) Expand(template string, names map[string]Expr) Expr {
	node, err := Parse(template)
	if err != nil {
		panic("formula: " + template + ": " + err.Error())
	}
	e, err := g.add(node, func(name string) (Expr, error) {
		e, ok := names[name]
		if !ok {
			panic("formula: " + template + " has no value for " + name)
		}
		return e, nil
	}, true)
	if err != nil {
		panic("formula: " + template + ": " + err.Error())
	}
	return e
}

// Inputs returns those that appear in any of the expressions.
func (g *Graph) Inputs(of ...Expr) (inputs []int) {
	for _, e := range g.needs(of...) {
		if s := g.steps[e]; s.op == Name {
			inputs = append(inputs, s.index)
		}
	}
	return inputs
}
