package embed

import (
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/internal/dense"
)

// FeaturesModel names the model under which a node's vector is its stored features. It has no rows and no training.
const FeaturesModel = "features"

// maxFeatureColumns bounds the vectors of FeaturesModel, which are dense. It covers any dense features that a node can store.
const maxFeatureColumns = 1 << 18

// Untrained reports whether the model is FeaturesModel.
func (s Settings) Untrained() bool { return s.Model == FeaturesModel }

// ForColumns returns the settings with which FeaturesModel reads features that have this many columns.
func (s Settings) ForColumns(columns int) (Settings, error) {
	s.Dim = columns
	switch {
	case columns == 0:
		return s, fmt.Errorf("the model features reads the nodes' own, and %w; import them with --features FILE, or SetFeatures in Go", ErrNoFeatures)
	case columns > maxFeatureColumns:
		return s, fmt.Errorf("%w: the features have %d columns, and the model features takes %d; use blend", ErrBadSetting, columns, maxFeatureColumns)
	}
	return s, nil
}

// summarySettings refuses the settings of a summary for a model that has none.
func summarySettings(s Settings) error {
	if !s.Untrained() {
		return nil
	}
	_, ratio := fill(s.Model, "ratio", &s.Ratio, 0)
	_, summarizer := fill(s.Model, "summarizer", &s.Summarizer, "")
	return errors.Join(ratio, summarizer)
}

// restoreFeatures is the restoration of FeaturesModel.
func restoreFeatures(graph Neighborhoods, node uint32, vector []float32) Outcome {
	indices, values := graph.Features(node)
	if dense.AllZero(values) {
		return NoSignal
	}
	for i, index := range indices {
		vector[index] = values[i]
	}
	return Restored
}
