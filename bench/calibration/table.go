package main

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

func header() string {
	names := draw(len(conditions), func(i int) string { return string(conditions[i]) })
	return line("truth", "measure", names) + line("---", "---", slices.Repeat([]string{"---"}, len(conditions)))
}

func line(truth, measure string, cells []string) string {
	return "| " + truth + " | " + measure + " | " + strings.Join(cells, " | ") + " |\n"
}

// rows draws a row for each measure, with a cell for each condition.
func (s study) rows(records map[condition][]record) string {
	var measures []claim
	anyRefused := false
	for _, c := range conditions {
		for _, r := range records[c] {
			anyRefused = anyRefused || refused(r)
			for _, c := range r.claims {
				if !slices.ContainsFunc(measures, func(m claim) bool { return m.measure == c.measure }) {
					measures = append(measures, c)
				}
			}
		}
	}
	slices.SortFunc(measures, func(a, b claim) int {
		return cmp.Or(cmp.Compare(a.kind, b.kind), cmp.Compare(a.measure, b.measure))
	})

	text, title := "", fmt.Sprintf("`%s`: %s (%d trials)", s.command, s.truth, s.runs)
	row := func(measure string, cell func([]record) string) {
		if cells := draw(len(conditions), func(i int) string { return cell(records[conditions[i]]) }); strings.Join(cells, "") != "" {
			text, title = text+line(title, measure, cells), ""
		}
	}
	for _, m := range measures {
		row(m.measure, m.cell)
	}
	if anyRefused {
		row("refused", func(trials []record) string {
			if trials == nil {
				return ""
			}
			return percent(float64(len(trials)-len(slices.DeleteFunc(slices.Clone(trials), refused))) / float64(len(trials)))
		})
	}
	return text
}

// fewestClaims is the least number whose share is shown.
const fewestClaims = 10

// cell gives the share of the claims like m that held. It is bold if that is on the wrong side of
// what was stated by more than 3 points, and by more than 2 standard errors.
func (m claim) cell(trials []record) string {
	// The claims of a trial are dependent, so the error is that of a sum over trials.
	var n, held, stated, binomial float64
	counts, excesses := make([]float64, len(trials)), make([]float64, len(trials))
	for t, r := range trials {
		for _, c := range r.claims {
			if c.measure != m.measure {
				continue
			}
			n, stated, binomial = n+1, stated+c.stated, binomial+c.stated*(1-c.stated)
			counts[t]++
			if excesses[t] -= c.stated; c.held {
				held++
				excesses[t]++
			}
		}
	}
	if n < fewestClaims {
		return ""
	}
	excess, squares := (held-stated)/n, 0.0
	for t := range trials {
		squares += math.Pow(excesses[t]-excess*counts[t], 2)
	}
	text := percent(held / n)
	if m.kind == belief {
		text += " of " + percent(stated/n)
	}
	if m.kind != atMost {
		excess = -excess
	}
	if m.kind != tally && excess > max(0.03, 2*math.Sqrt(max(squares, binomial))/n) {
		return "**" + text + "**"
	}
	return text
}

func percent(share float64) string { return fmt.Sprintf("%.0f", 100*share) }
