package classify

import (
	"context"

	"github.com/occam/occam/internal/markov"
	"github.com/occam/occam/internal/tokens"
	"github.com/occam/occam/internal/words"
	"github.com/occam/occam/table"
)

// A tokenModel scores a cell by its words or by its transitions.
type tokenModel interface {
	Score(dst []float64, cell string) (known int)
	Explain(cell string, class, rival, n int) []tokens.Clue
	Telling(n int) [][]tokens.Clue
}

type tokenTerm struct{ tokenModel }

func (c *Classifier) smoothing() tokens.Smoothing {
	switch {
	case c.Estimator == ML:
		return tokens.Frequency
	case c.NoSelect:
		return tokens.Jeffreys
	}
	return tokens.Fitted
}

func (c *Classifier) newChains() *markov.Stats {
	if c.Order == nil {
		return new(markov.Stats)
	}
	s, _ := markov.OfOrder(*c.Order) // the order has been checked
	return s
}

func fitWords(ctx context.Context, s *words.Stats, c *Classifier, classes int) (term, verdict) {
	if model := s.Fit(ctx, classes, c.smoothing()); model.Words() > 0 {
		return tokenTerm{model}, verdict{"words", model.LogFactor}
	}
	return nil, verdict{family: isEmpty}
}

func fitChains(s *markov.Stats, c *Classifier, classes int) (term, verdict) {
	if model := s.Fit(classes, c.smoothing()); model.States() > 0 {
		return tokenTerm{model}, verdict{"markov", model.LogFactor}
	}
	return nil, verdict{family: isEmpty}
}

func (t tokenTerm) addCell(scores []float64, _ float64, label string, _ *scratch) {
	t.Score(scores, label)
}

func (t tokenTerm) addColumn(scores [][]float64, column table.Column) {
	free := make([]float64, len(scores)*len(column.Labels))
	addByLabel(scores, column, func(label string) (logs []float64) {
		logs, free = free[:len(scores)], free[len(scores):]
		t.Score(logs, label)
		return logs
	})
}

// tokensOf returns the model of a feature's words or transitions, or nil.
func (f *Fit) tokensOf(feature int) tokenModel {
	t, _ := f.naive.parts[feature].term.(tokenTerm)
	return t.tokenModel
}
