package prior

import (
	"fmt"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/phrase"
)

// Result describes the prior, without [Prior.Plots].
func (p *Prior) Result() occam.Result {
	r := occam.Result{Command: "prior", Answer: p.answer(), Warnings: slices.Clone(p.Warnings),
		Tables: []occam.Table{p.fisherTable()}}
	fact := func(name string, value any) { r.Summary = append(r.Summary, occam.Fact{Name: name, Value: value}) }
	fact("sqrt_det_fisher", p.SqrtDet)
	fact("proper", p.Propriety.value())
	if p.Propriety == Proper {
		fact("density", p.Density)
	}
	if p.change.density != "" {
		fact("transformed_density", p.Transformed)
	}
	if p.observations > 0 {
		fact("rows", p.observations)
		fact("posterior_proper", p.Posterior.value())
	}
	if p.change.family != nil {
		p.describeFamily(&r)
	}
	if p.Propriety == Improper && p.observations == 0 {
		r.Notes = append(r.Notes, "An improper prior gives no evidence on its own, and its posterior may be improper too; --data checks that.")
	}
	if p.chosePoint {
		r.Notes = append(r.Notes, "The point is an example; --at chooses another.")
	}
	return r
}

// value is nil for what is undecided.
func (p Propriety) value() any { return [...]any{nil, true, false}[p] }

func (p *Prior) answer() string {
	c := p.change
	answer := "The Jeffreys prior of the given log density"
	if c.family != nil {
		answer = fmt.Sprintf("The Jeffreys prior of the %s family is %s, and", c.name, c.spellForm())
	}
	switch {
	case p.Propriety == Proper:
		answer += " is proper."
	case p.Propriety == Undecided:
		answer += " may or may not be proper."
	case p.mass.why != "":
		answer += " is improper: its integral diverges " + p.mass.why + "."
	default:
		answer += " is improper."
	}
	if len(c.definitions) > 0 {
		answer += fmt.Sprintf(" With %s, at ", phrase.And(c.definitions))
	} else {
		answer += " At "
	}
	answer += fmt.Sprintf("%s, √det I is %.4g", spellPoint(p.Parameters, p.At), p.SqrtDet)
	if !math.IsNaN(p.Density) {
		answer += fmt.Sprintf(" and the density is %.4g", p.Density)
	}
	if answer += "."; c.density != "" {
		answer += fmt.Sprintf(" The other prior's density there is %.4g.", p.Transformed)
	}
	switch given := " Given " + phrase.Count(p.observations, "observation"); p.Posterior {
	case Proper:
		answer += given + ", the posterior is proper."
	case Improper:
		answer += given + ", the posterior is improper: its integral diverges " + p.posterior.why + "."
	}
	return answer
}

func (p *Prior) fisherTable() occam.Table {
	table := occam.Table{Name: "fisher", Title: "Fisher information of one observation", Columns: []string{"row", "column", "value"}}
	for i, row := range p.Parameters {
		for j, column := range p.Parameters {
			value := p.Fisher.At(i, j)
			if p.change.family == nil && math.Abs(value) < 1e-12*math.Sqrt(p.Fisher.At(i, i))*math.Sqrt(p.Fisher.At(j, j)) {
				value = 0 // the rest is the quadrature's rounding
			}
			table.Rows = append(table.Rows, []any{row, column, value})
		}
	}
	return table
}
