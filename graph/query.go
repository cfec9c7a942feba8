package graph

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/occam/occam"
	"github.com/occam/occam/family"
	"github.com/occam/occam/graph/internal/infer"
	"github.com/occam/occam/internal/phrase"
	"github.com/occam/occam/table"
)

// An Answer is what a network believes, given some observations.
type Answer struct {
	Beliefs []Belief
	// LogEvidence is the log probability of the observations, or their density
	// if any is a number. It is NaN if that alone is too large a sum.
	LogEvidence float64
	Warnings    []occam.Warning

	given []string
	level float64
}

// A Belief is the distribution of one variable.
type Belief struct {
	Variable string
	// Levels and their Probabilities are nil for a number.
	Levels        []string
	Probabilities []float64
	// Mean and SD are those of a number.
	Mean, SD float64

	// mixture is that of the number less origin, over scale.
	mixture       family.TMixture
	origin, scale float64
}

// Probability returns that of a level, or 0 if there is no such level.
func (b Belief) Probability(level string) float64 {
	if i := slices.Index(b.Levels, level); i >= 0 {
		return b.Probabilities[i]
	}
	return 0
}

// Quantile returns that of a number, or NaN for levels.
func (b Belief) Quantile(p float64) float64 {
	if b.Levels != nil {
		return math.NaN()
	}
	return b.quantileAt(normalShape.Tail(p))
}

func (b Belief) quantileAt(tail family.Tail) float64 {
	return b.origin + b.scale*b.mixture.QuantileAt(tail)
}

var normalShape = family.NewTShape(math.Inf(1))

// setNumber makes the belief that of a number, in the memory that it has.
func (b *Belief) setNumber(v *variable, a infer.Answer) {
	b.mixture, b.origin, b.scale = family.TMixture{Shape: normalShape, Parts: b.mixture.Parts[:0]}, v.Mean, v.SD
	for i, weight := range a.Weights {
		if weight > 0 {
			b.mixture.Parts = append(b.mixture.Parts, family.TPart{Weight: weight, Centre: a.Means[i], Scale: math.Sqrt(a.Variances[i])})
		}
	}
	mean, variance := b.mixture.MeanAndVariance()
	b.Mean, b.SD = v.Mean+v.SD*mean, v.SD*math.Sqrt(variance)
}

// ParseGiven reads lists like "A=a,B=b". A level may hold commas and equals signs.
func (n *Network) ParseGiven(lists ...string) (table.Row, error) {
	given := table.Row{}
	for _, list := range lists {
		pieces := strings.Split(list, ",")
		for len(pieces) > 0 && strings.TrimSpace(list) != "" {
			// An item runs on through the pieces that have no equals sign, or as far as the level that it names.
			length := 1
			for length < len(pieces) && !(strings.Contains(pieces[length], "=") && strings.Contains(strings.Join(pieces[:length], ""), "=")) {
				length++
			}
			node, value, err := n.cutItem(strings.Join(pieces[:length], ","))
			if err != nil {
				return nil, fmt.Errorf("--given: %w", err)
			}
			v := n.variables[node]
			for more := length + 1; more <= min(length+8, len(pieces)) && v.hasLevels() && v.finder()(value) < 0; more++ {
				if longer := value + "," + strings.Join(pieces[length:more], ","); v.finder()(longer) >= 0 {
					value, length = longer, more
				}
			}
			if earlier, twice := given[v.Name]; twice && earlier != value {
				return nil, occam.BadSetting("--given has %.80q twice, as %.80q and %.80q", v.Name, earlier, value)
			}
			given[v.Name], pieces = value, pieces[length:]
		}
	}
	return given, nil
}

// cutItem splits NAME=VALUE at the first equals sign that follows the name of a variable.
func (n *Network) cutItem(item string) (node int, value string, err error) {
	for at, c := range item {
		if c != '=' {
			continue
		}
		node, unknown := n.schema.Find(strings.TrimSpace(item[:at]))
		if unknown == nil {
			return node, strings.TrimSpace(item[at+1:]), nil
		}
		if err == nil {
			err = unknown
		}
	}
	if err == nil {
		err = occam.BadSetting("%.80q has no value; write VARIABLE=VALUE", item)
	}
	return 0, "", err
}

// observations are the values of some nodes: the index of a level, or a standardised number.
type observations struct {
	observed []bool
	values   []float64
	spelled  []string
}

// farthest bounds a standardised number, so that sums of squares stay finite.
const farthest = 1e100

func (n *Network) observe(given table.Row) (*observations, error) {
	d := len(n.variables)
	o := &observations{make([]bool, d), make([]float64, d), make([]string, d)}
	row, err := table.FromRows(given)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		found, err := n.schema.FindFor("--given", name)
		if err != nil {
			return nil, err
		}
		cell, _ := row.Column(name)
		node, v, text := found[0], n.variables[found[0]], cell.Text(0)
		switch {
		case given[name] != "" && cell.Missing(0):
			continue
		case o.observed[node]:
			return nil, occam.BadSetting("--given has %.80q twice", v.Name)
		case v.hasLevels():
			level := v.finder()(text)
			if level < 0 {
				if level, err = table.FindLevel(v.Levels, text); err != nil {
					return nil, fmt.Errorf("--given: in %.80q %w", v.Name, err)
				}
			}
			o.values[node], text = float64(level), v.Levels[level]
		default:
			number, err := strconv.ParseFloat(text, 64)
			if o.values[node] = (number - v.Mean) / v.SD; err != nil || !(math.Abs(o.values[node]) <= farthest) {
				return nil, occam.BadSetting("--given: %.80q needs a number like %.4g, not %.80q", v.Name, v.Mean, text)
			}
		}
		o.observed[node], o.spelled[node] = true, v.Name+" = "+text
	}
	return o, nil
}

func (o *observations) list() (given []string) {
	for node, is := range o.observed {
		if is {
			given = append(given, o.spelled[node])
		}
	}
	return given
}

// Query returns the exact distribution of each variable asked about, or of all
// that are not given if none is named. Missing cells of given are not observed.
func (n *Network) Query(ctx context.Context, given table.Row, ask ...string) (*Answer, error) {
	o, err := n.observe(given)
	if err != nil {
		return nil, err
	}
	asked, err := n.schema.FindFor("--ask", ask...)
	if err != nil {
		return nil, err
	}
	for node, observed := range o.observed {
		if !observed && len(ask) == 0 {
			asked = append(asked, node)
		} else if observed && slices.Contains(asked, node) {
			return nil, occam.BadSetting("%.80q is in both --ask and --given", n.schema[node].Name)
		}
	}
	if len(asked) == 0 {
		return nil, occam.BadSetting("--given has every variable, which leaves nothing to ask")
	}
	answer := &Answer{Warnings: n.warnOfRows(), LogEvidence: math.NaN(), given: o.list(), level: n.level}
	for i, node := range asked {
		occam.ReportProgress(ctx, "inferring", float64(i)/float64(len(asked)))
		// The first answer also weighs the observations that do not bear on it, unless that is too much.
		whole := i == 0
		a, err := n.run(ctx, node, o, whole)
		if _, tooLarge := errors.AsType[*infer.TooLargeError](err); tooLarge && whole {
			whole = false
			a, err = n.run(ctx, node, o, whole)
		}
		if err != nil {
			return nil, err
		}
		if math.IsInf(a.LogEvidence, -1) {
			return nil, n.impossible(ctx, node, o)
		}
		if whole {
			answer.LogEvidence = n.inOwnUnits(a.LogEvidence, o)
		}
		v := n.variables[node]
		belief := Belief{Variable: v.Name, Levels: slices.Clone(v.Levels)}
		if v.hasLevels() {
			belief.Probabilities = a.Weights
		} else {
			belief.setNumber(v, a)
		}
		answer.Beliefs = append(answer.Beliefs, belief)
	}
	return answer, nil
}

func (n *Network) run(ctx context.Context, node int, o *observations, whole bool) (infer.Answer, error) {
	plan, err := n.model.Plan(node, o.observed, whole)
	if err != nil {
		return infer.Answer{}, n.refusal(node, err)
	}
	return plan.Run(ctx, slices.Clone(o.values))
}

func (n *Network) refusal(node int, err error) error {
	return fmt.Errorf("for %.80q %w; observe more of its neighbours, or fit a sparser graph with --max-parents", n.schema[node].Name, err)
}

func (n *Network) inOwnUnits(logEvidence float64, o *observations) float64 {
	if !slices.Contains(o.observed, true) {
		return 0
	}
	for node, v := range n.variables {
		if o.observed[node] && !v.hasLevels() {
			logEvidence -= math.Log(v.SD)
		}
	}
	return logEvidence
}

// impossible names observations that conflict, by dropping each one that they conflict without.
func (n *Network) impossible(ctx context.Context, ask int, o *observations) error {
	for node, observed := range o.observed {
		if observed {
			o.observed[node] = false
			a, err := n.run(ctx, ask, o, true)
			o.observed[node] = err != nil || !math.IsInf(a.LogEvidence, -1)
		}
	}
	return fmt.Errorf("the evidence is impossible: the network gives probability 0 to %s", phrase.And(o.list()))
}
