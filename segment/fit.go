package segment

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"sync"

	"github.com/occam/occam"
	"github.com/occam/occam/internal/em"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/internal/special"
	"github.com/occam/occam/table"
)

// A Fit is a multimodel: its segments, who is in each and its law. It never
// changes, and many goroutines may use it.
type Fit struct {
	// Segments are in order of size, the largest first.
	Segments []Segment
	// Pairs compare the groups or the experts, before any were merged.
	Pairs []Pair
	// Models rank the numbers of experts, named like "k=2". Groups have none.
	Models occam.Ranking
	// Probability is that of so many segments, summed over the models with as many laws; 0 for groups.
	Probability float64
	Family      Family
	// Rows counts the rows used, and RowsSkipped those left out for a missing value.
	Rows, RowsSkipped int64
	Warnings          []occam.Warning

	problem *problem
	found   *findings
	// levels finds a label among the groups, and segmentOf gives that level's segment.
	levels    *table.LevelSet
	segmentOf []int
	// tables are the experts' t distributions.
	tables func() []*special.TTable
	shown  *picture // never saved
}

// A Segment is the rows that follow one law.
type Segment struct {
	// Name is its number, from 1.
	Name string
	// Rows counts them; an expert counts each by its responsibility.
	Rows float64
	// Groups are its values of the column By.
	Groups []string
	// Who and Law say in words which rows are in it, and what they follow. Who is empty if the features do not tell.
	Who, Law string
	// Noise is the sd about a linear law, and NaN for a logistic one.
	Noise float64
}

// A Pair says how alike two parts are.
type Pair struct {
	A, B string
	// Score is exp(−q/2), from 1 for equal coefficients towards 0. PValue is not adjusted.
	Score, PValue float64
}

// findings are all that a fit saves beside its settings and the statistics of its columns.
type findings struct {
	Segments []piece         `json:"segments"`
	Groups   []group         `json:"groups,omitempty"`
	Pairs    []pair          `json:"pairs,omitempty"`
	Models   []score         `json:"models,omitempty"`
	Warnings []occam.Warning `json:"warnings,omitempty"`
}

// A piece is a segment in standard units.
type piece struct {
	law
	Rows float64 `json:"rows"`
	// Means are those of its columns and, last, its target.
	Means []float64 `json:"means"`
	// Odds are the coefficients of an expert's log weight under the gate.
	Odds []float64 `json:"odds,omitempty"`
	Who  *rule     `json:"who,omitempty"`
}

type group struct {
	Name string `json:"name"`
	Rows int64  `json:"rows"`
	// Segment is −1 for a group that is in none.
	Segment int  `json:"segment"`
	Tested  bool `json:"tested"`
}

type pair struct {
	A string `json:"a"`
	B string `json:"b"`
	likeness
}

// A score is what came of trying K experts. None is occupied if every start failed. They make
// fewer laws if some are kin. Only maximum likelihood has a LogLikelihood.
type score struct {
	K             int     `json:"k"`
	Occupied      int     `json:"occupied"`
	Laws          int     `json:"laws"`
	Converged     bool    `json:"converged"`
	LogEvidence   float64 `json:"log_evidence"`
	LogLikelihood float64 `json:"log_likelihood,omitempty"`
}

// shownRows is the size of the sample for plots and rules.
const shownRows = 2000

// A picture is a sample of the rows with the likeliest segment of each, and the path of the fit.
type picture struct {
	rows
	segments []int
	trace    []float64
}

var _ table.Predictor = (*Fit)(nil)

func segmentName(i int) string { return strconv.Itoa(i + 1) }

func modelName(k int) string { return "k=" + strconv.Itoa(k) }

func newFit(p *problem, found *findings, shown *picture) (f *Fit, err error) {
	f = &Fit{Family: p.settings.Family, Rows: p.stats.Fingerprint.Rows, RowsSkipped: p.stats.Skipped,
		Warnings: slices.Clone(found.Warnings), problem: p, found: found, shown: shown}
	_, unit := p.targetScale()
	for i, s := range found.Segments {
		f.Segments = append(f.Segments, Segment{Name: segmentName(i), Rows: s.Rows, Law: p.spellLaw(&s), Noise: math.Sqrt(s.Noise*em.Widening(s.Tails)) * unit})
		if p.logistic() {
			f.Segments[i].Noise = math.NaN()
		}
		if s.Who != nil {
			f.Segments[i].Who = s.Who.Where
		}
	}
	for _, pair := range found.Pairs {
		f.Pairs = append(f.Pairs, Pair{pair.A, pair.B, math.Exp(-pair.Q / 2), math.Exp(pair.LogP)})
	}
	if p.settings.By != "" {
		return f, f.indexGroups()
	}
	f.tables = sync.OnceValue(func() (tables []*special.TTable) {
		for _, s := range found.Segments {
			tables = append(tables, special.NewTTable(max(2, s.predictiveDF())))
		}
		return tables
	})
	evidences := make([]occam.Evidence, len(found.Models))
	for i, s := range found.Models {
		evidences[i] = p.evidence(s)
	}
	f.Models, err = occam.Compare(evidences...)
	for _, model := range f.Models {
		f.Probability = min(1, f.Probability+model.Probability*indicator(f.score(model.Name).Laws == len(f.Segments)))
	}
	return f, err
}

func (f *Fit) indexGroups() (err error) {
	counts := map[string]float64{}
	for _, g := range f.found.Groups {
		if counts[g.Name] = 1; g.Segment >= 0 {
			f.Segments[g.Segment].Groups = append(f.Segments[g.Segment].Groups, g.Name)
		}
	}
	for i, s := range f.Segments {
		f.Segments[i].Who = phrase.And(s.Groups)
	}
	if f.levels, err = f.problem.groupLevels(counts, nil); err != nil {
		return err
	}
	f.segmentOf = make([]int, len(f.levels.Names))
	for _, g := range f.found.Groups {
		level := f.levels.Find(g.Name)
		if level < 0 {
			return fmt.Errorf("the group %.80q has no level", g.Name)
		}
		f.segmentOf[level] = g.Segment
	}
	return nil
}

func (p *problem) evidence(s score) occam.Evidence {
	e := occam.Evidence{Model: modelName(s.K), Log: s.LogEvidence, Method: occam.Variational,
		Of: occam.Data{Response: p.settings.Target, Measure: occam.Density, Fingerprint: p.stats.Fingerprint}}
	if p.logistic() {
		e.Method, e.Of.Measure = occam.Laplace, occam.Mass
	}
	if p.settings.Method == EM {
		e.Method = occam.BIC
	}
	if s.Occupied == 0 {
		e.Log = math.Inf(-1)
	}
	return e
}
