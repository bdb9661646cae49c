// Package model keeps a graph's stored models.
//
// A [Model] is the record of one generation: the result of one training, whose rows are in their own table group. The
// [Manager] trains generations, and applies every write to the summaries and the rows. A [Reader] restores vectors
// from one snapshot and one generation.
package model

import "errors"

// Errors that package query documents.
var (
	ErrUnknownNode = errors.New("unknown node")
	ErrNoSignal    = errors.New("node has no signal, as it has no edge")
	ErrNotEmbedded = errors.New("node is not embedded yet; train again to embed it")
	ErrNotTrained  = errors.New("model is not trained")
)
