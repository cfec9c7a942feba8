package graph

import (
	"fmt"
	"hash/fnv"
	"math"
	"slices"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/graph/internal/score"
	"github.com/occam/occam/internal/index"
	"github.com/occam/occam/internal/linalg"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/simd"
	"github.com/occam/occam/table"
)

// data is a table that is ready to be scored.
type data struct {
	schema table.Schema
	// columns are in the order of their names, and place says where each of the schema's is among them, or has −1.
	columns       []*variable
	place         []int
	table         *score.Table
	score         Score
	rows, skipped int64
	hash          uint64
	warnings      []occam.Warning
}

// describe turns a tally into data, unless columns must go that have cost it rows: then the table is to be read again.
func (r *reading) describe(t *tally) (d *data, again bool, err error) {
	all, hashes, err := r.variables(t)
	if err != nil {
		return nil, false, err
	}
	var kept []int
	var constant, rare, coded []string
	d = &data{schema: r.schema, place: slices.Repeat([]int{-1}, len(r.schema)), score: r.Score, rows: t.used, skipped: t.skipped}
	asConstant := "constant"
	if t.skipped > 0 {
		asConstant += " in the rows that have no gap"
	}
	for i, v := range all {
		isConstant, c := len(v.Levels) == 1 || v.Levels == nil && v.SD == 0, t.columns[i]
		switch {
		case isConstant && r.named[v.Name] && v.Levels == nil:
			return nil, false, fmt.Errorf("column %.80q is constant, so it can have no arrows", v.Name)
		case isConstant && !r.named[v.Name] && c.gaps > 0:
			// With one such column gone there are more rows, in which the others may vary.
			r.LeaveOut([]string{v.Name}, "constant", asConstant)
			return nil, true, nil
		case isConstant && !r.named[v.Name]:
			constant = append(constant, v.Name)
		case r.Optional[v.Name] && int64(len(v.Levels)) > max(20, t.used/5):
			// A Dirichlet prior with so few rows for each level favours any parents over none.
			rare, again = append(rare, v.Name), again || c.gaps > 0
		default:
			kept, d.columns, d.hash = append(kept, i), append(d.columns, v), d.hash+hashes[i]
			if v.Levels == nil && len(c.values) <= fewValues && t.used >= int64(4*len(c.values)) {
				coded = append(coded, v.Name)
			}
		}
	}
	r.LeaveOut(constant, "constant", asConstant)
	if r.leaveOutRare(rare); again || len(kept) == 0 {
		return nil, true, nil
	}
	found, _ := r.schema.FindAll(namesOf(d.columns))
	for i, at := range found {
		d.place[at] = i
	}
	if d.warnings = r.Warnings; t.skipped > 0 {
		d.warnings = append(d.warnings, occam.Warn("rows-skipped", "Rows with a gap were skipped for all graphs: %s.", t.describeGaps()))
	}
	if len(coded) > 0 {
		d.warnings = append(d.warnings, occam.Warn("few-values", "%s %s at most %d values, which a normal distribution fits badly; read such columns as levels with --categorical.",
			listSome(phrase.Quoted(coded), 8, "column"), phrase.Agree(len(coded), "has", "have"), fewValues))
	}
	d.prepare(t, all, kept)
	return d, false, nil
}

// variables orders each column's levels, and recodes the tally to match, or else finds its mean and sd.
// It also returns a hash of each column's cells.
func (r *reading) variables(t *tally) (all []*variable, hashes []uint64, err error) {
	columns, counts := t.columns[:len(t.rows.Levels)], map[string]map[string]float64{}
	for i, c := range columns {
		if err := r.checkWhole(c); err != nil {
			return nil, nil, err
		}
		totals := make([]int64, len(c.labels))
		for row, code := range t.rows.Codes[i] {
			totals[code] += t.rows.Weights[row]
		}
		if c.Kind == table.Levels {
			counts[c.Name] = map[string]float64{}
		}
		for code, label := range c.labels {
			counts[c.Name][label] = float64(totals[code])
		}
	}
	sets, err := r.LevelSets(counts)
	if err != nil {
		return nil, nil, err
	}
	squares, number := t.moments.Squares(), 0
	for i, c := range columns {
		v, hash := &variable{Name: c.Name}, c.fingerprint.Hash
		if set := sets[c.Name]; set != nil {
			v.Levels, t.rows.Levels[i] = set.Names, len(set.Names)
			recoded := make([]uint16, len(c.labels))
			for code, label := range c.labels {
				recoded[code] = uint16(set.Find(label))
				hash += uint64(counts[c.Name][label]) * hashOf(set.Names[recoded[code]])
			}
			for row, code := range t.rows.Codes[i] {
				t.rows.Codes[i][row] = recoded[code]
			}
		} else {
			if spread := c.high - c.low; spread > family.Largest || spread > 0 && spread < 1/family.Largest {
				return nil, nil, fmt.Errorf("column %.80q runs from %g to %g, but its range must be from %g to %g; rescale it", c.Name, c.low, c.high, 1/family.Largest, family.Largest)
			} else if spread > 0 {
				v.Mean, v.SD = t.moments.Mean(number), math.Sqrt(squares[number]/float64(t.used-1))
			}
			number++
		}
		all, hashes = append(all, v), append(hashes, hash*(hashOf(c.Name)|1))
	}
	return all, hashes, nil
}

func hashOf(text string) uint64 {
	hash := fnv.New64a()
	hash.Write([]byte(text))
	return hash.Sum64()
}

// prepare standardises the kept columns, and makes their table of scores.
func (d *data) prepare(t *tally, all []*variable, kept []int) {
	hasLevels := slices.ContainsFunc(d.columns, (*variable).hasLevels)
	if !hasLevels {
		d.score = BGe
	} else if d.score != Jeffreys {
		d.score = BDeu
	}
	if !t.hasLevels {
		correlations := linalg.Matrix{Rows: len(all), Columns: len(all), Data: t.moments.Scatter()}.Square(kept)
		for i, a := range d.columns {
			for j, b := range d.columns {
				correlations.Row(i)[j] /= a.SD * b.SD * float64(t.used-1)
			}
		}
		d.table = score.OfCorrelations(correlations, t.used)
		return
	}
	rows := score.Rows{Levels: index.Pick(t.rows.Levels, kept), Codes: index.Pick(t.rows.Codes, kept), Values: index.Pick(t.rows.Values, kept), Weights: t.rows.Weights}
	for i, values := range rows.Values {
		if len(values) > 0 {
			// The mean is rounded, which far from 0 leaves a remainder.
			simd.Affine(values, values, d.columns[i].Mean, 1/d.columns[i].SD, 0)
			simd.Affine(values, values, simd.Sum(values)/float64(len(values)), 1, 0)
		}
	}
	d.table = score.New(rows, d.score == Jeffreys)
}

// listSome joins the first few items, and counts the others.
func listSome(items []string, most int, noun string) string {
	if len(items) > most {
		items = append(slices.Clone(items[:most-1]), phrase.Count(len(items)-most+1, "more "+noun))
	}
	return phrase.And(items)
}
