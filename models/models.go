// Package models opens a saved model of any kind. A program that knows its
// kinds is smaller with a [modelfile.Decoders] of its own.
package models

import (
	"github.com/occam/occam/changes"
	"github.com/occam/occam/classify"
	"github.com/occam/occam/cluster"
	"github.com/occam/occam/dist"
	"github.com/occam/occam/forecast"
	"github.com/occam/occam/gp"
	"github.com/occam/occam/graph"
	"github.com/occam/occam/modelfile"
	"github.com/occam/occam/reduce"
	"github.com/occam/occam/regress"
	"github.com/occam/occam/segment"
)

// Decoders returns those of every kind, as in Decoders().Load(path).
func Decoders() modelfile.Decoders {
	return modelfile.Decoders{
		changes.Kind:  changes.Decode,
		classify.Kind: classify.Decode,
		cluster.Kind:  cluster.Decode,
		dist.Kind:     dist.Decode,
		forecast.Kind: forecast.Decode,
		gp.Kind:       gp.Decode,
		graph.Kind:    graph.Decode,
		reduce.Kind:   reduce.Decode,
		regress.Kind:  regress.Decode,
		segment.Kind:  segment.Decode,
	}
}
