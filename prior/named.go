package prior

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
)

// Named is a model from the catalogue of package family, whose information is in closed form.
type Named struct {
	// Name is one of [family.Names].
	Name string
	// Known has the values that the family needs, and any parameters to hold fixed.
	Known map[string]float64
}

func (n Named) compile() (*model, error) {
	f, err := family.Lookup(n.Name, n.Known)
	if err != nil {
		return nil, err
	}
	m := &model{name: n.Name, known: maps.Clone(n.Known), observation: f.Support, family: f, joint: f.Check}
	for _, p := range f.Parameters {
		parameter := Parameter{p.Name, Range{p.Low, p.High}}
		m.parameters, m.typical = append(m.parameters, parameter), append(m.typical, parameter.typical())
	}
	if k := len(m.typical); f.Check(m.typical) != nil { // probabilities that must leave room for one more
		m.typical = slices.Repeat([]float64{1 / float64(k+1)}, k)
	}
	m.information = func(theta []float64) (information, error) {
		matrix, logDet, err := f.Fisher(theta)
		if err != nil {
			return information{}, err
		}
		info := information{linalg.New(len(theta), len(theta)), logDet / 2}
		for i := range theta {
			for j := range theta {
				info.matrix.Row(i)[j] = matrix.At(i, j)
			}
		}
		return info, nil
	}
	m.logDensities = func(theta []float64) func([]float64) float64 {
		return func(x []float64) float64 { return f.LogDensity(theta, x...) }
	}
	_, err = m.information(m.typical) // some families have none
	return m, err
}

// closedMass returns the integral of a named family's prior.
func (m *model) closedMass() mass {
	if jeffreys := m.family.Jeffreys; jeffreys.Proper {
		return mass{Propriety: Proper, log: jeffreys.LogNormaliser}
	}
	return mass{Propriety: Improper, log: math.NaN()}
}

// spellForm gives "Beta(1/2, 1/2) in p" or "proportional to 1/rate".
func (m *model) spellForm() string {
	form, in := m.family.Jeffreys.Form, " in "+phrase.And(m.names())
	switch {
	case m.family.Jeffreys.Proper:
		return form + in
	case form == "1":
		return "flat" + in
	case len(m.parameters) == 1:
		in = ""
	}
	return "proportional to " + form + in
}

// describeFamily adds what the catalogue knows of a named family.
func (p *Prior) describeFamily(r *occam.Result) {
	f := p.change.family
	r.Summary = append(r.Summary, occam.Fact{Name: "form", Value: f.Jeffreys.Form}, occam.Fact{Name: "exponential_family", Value: f.Canonical != nil})
	if f.Canonical == nil {
		return
	}
	values, err := p.change.atImage(p.image, func(theta []float64) ([]float64, error) {
		eta := f.Natural(theta)
		return append(eta, f.Canonical.LogPartition(eta)), nil
	})
	if err == nil {
		table := occam.Table{Name: "natural", Title: "Natural parameters", Columns: []string{"name", "value", "statistic"}}
		for i, eta := range f.Canonical.Natural {
			table.Rows = append(table.Rows, []any{eta.Name, values[i], f.Canonical.Statistics[i]})
		}
		r.Tables, r.Summary = append(r.Tables, table), append(r.Summary, occam.Fact{Name: "log_partition", Value: values[len(values)-1]})
	}
	if virtual := f.Jeffreys.Virtual; virtual != nil {
		r.Summary = append(r.Summary, occam.Fact{Name: "virtual_observations", Value: virtual.Observations})
		r.Notes = append(r.Notes, fmt.Sprintf("Read as a virtual experiment, counted from the conjugate prior that has seen nothing, the prior is worth %s.", virtual.Text))
	}
}
