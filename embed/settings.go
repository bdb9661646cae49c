package embed

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrBadSetting marks a setting that is out of range, unknown, or not one of its model's.
var ErrBadSetting = errors.New("bad setting")

// The refinements F that a read can apply.
const (
	refineMean  = "mean"  // the weighted mean of the neighbours' supernode rows
	RefinePaper = "paper" // Hops steps of the normalized adjacency of A + I
	refineNone  = "none"  // the node's own supernode row
)

// Off turns off a setting whose zero would mean its default.
const Off = -1

// DefaultModel is the model used when none is named.
const DefaultModel = "netmf"

const blendModel = "blend"

const maxDim = 4096

// Settings say how a model is trained and read. query.Settings documents the fields, and converts to this type.
// The msgpack names are part of the disk format and never change.
type Settings struct {
	Model        string  `msgpack:"model"`
	Ratio        float64 `msgpack:"ratio,omitempty"`
	Dim          int     `msgpack:"dim"`
	Seed         uint64  `msgpack:"seed"`
	Refine       string  `msgpack:"refine"`
	Hops         int     `msgpack:"hops"`
	Whiten       float64 `msgpack:"whiten,omitempty"`
	Summarizer   string  `msgpack:"summarizer,omitempty"`
	Window       int     `msgpack:"window,omitempty"`
	Negatives    int     `msgpack:"negatives,omitempty"`
	Samples      int     `msgpack:"samples,omitempty"`
	Walks        int     `msgpack:"walks,omitempty"`
	WalkLength   int     `msgpack:"walk_length,omitempty"`
	Epochs       int     `msgpack:"epochs,omitempty"`
	Rate         float64 `msgpack:"rate,omitempty"`
	Order        string  `msgpack:"order,omitempty"`
	Layers       int     `msgpack:"layers,omitempty"`
	Patience     int     `msgpack:"patience,omitempty"`
	Decay        float64 `msgpack:"decay,omitempty"`
	Dropout      float64 `msgpack:"dropout,omitempty"`
	InputDropout float64 `msgpack:"input_dropout,omitempty"`
	Scale        string  `msgpack:"scale,omitempty"`
	Loss         string  `msgpack:"loss,omitempty"`
	Autodiff     string  `msgpack:"autodiff,omitempty"`
	Restoration  string  `msgpack:"restoration,omitempty"`
	ChebOrder    int     `msgpack:"cheb_order,omitempty"`
	Aggregator   string  `msgpack:"aggregator,omitempty"`
	Fanout       int     `msgpack:"fanout,omitempty"`
	Batch        int     `msgpack:"batch,omitempty"`
}

// UsesFeatures reports whether the model reads features: features, blend and the neural models do.
func (s Settings) UsesFeatures() bool { return s.Model == blendModel || s.Untrained() || s.Neural() }

// Projects reports whether the model has a Projection of the features, as blend does.
func (s Settings) Projects() bool { return s.Model == blendModel }

// Neural reports whether the model is a neural network, which package gnn trains.
func (s Settings) Neural() bool { return s.Model == "gcn" || s.Model == "chebnet" || s.Inductive() }

// Inductive reports whether the model keeps weights instead of rows, and so embeds any new node.
func (s Settings) Inductive() bool { return s.Model == "sage" }

// Supervised reports whether the model learns from labels, and so predicts them.
func (s Settings) Supervised() bool { return s.Neural() && s.Loss != "unsupervised" }

// Resolved returns s with defaults in place of its zero fields, or an error that wraps ErrBadSetting.
func (s Settings) Resolved() (Settings, error) {
	if s.Model == "" {
		s.Model = DefaultModel
	}
	m, err := lookup(s.Model)
	if err != nil {
		return s, err
	}
	d := m.defaults
	if d.Samples == 0 && m.takesSamples {
		d.Samples = s.Samples
	}
	if s.Summarizer == "greedy" {
		s.Summarizer = ""
	}
	summarizer, otherLoss := s.Summarizer, "vote"
	if s.Inductive() {
		otherLoss = "unsupervised"
		if s.Loss == otherLoss {
			d.Epochs = 20 // nothing stops it early
		}
	}
	scales := []string{"auto", "rows", "columns"}
	if s.Neural() {
		scales = append(scales, "none")
	}
	err = errors.Join(
		choice(s.Model, "summarizer", &summarizer, "greedy", "greedy", "graclus"),
		ratioSetting(s.Ratio),
		summarySettings(s),
		whitenSetting(s),
		number(s.Model, "dim", &s.Dim, d.Dim, maxDim),
		choice(s.Model, "refine", &s.Refine, d.Refine, refineMean, RefinePaper, refineNone),
		number(s.Model, "hops", &s.Hops, d.Hops, 16),
		number(s.Model, "window", &s.Window, d.Window, 100),
		number(s.Model, "negatives", &s.Negatives, d.Negatives, 100),
		number(s.Model, "samples", &s.Samples, d.Samples, 10_000_000),
		number(s.Model, "walks", &s.Walks, d.Walks, 10_000),
		number(s.Model, "walk-length", &s.WalkLength, d.WalkLength, 10_000),
		number(s.Model, "epochs", &s.Epochs, d.Epochs, 100_000),
		number(s.Model, "rate", &s.Rate, d.Rate, 1),
		choice(s.Model, "order", &s.Order, d.Order, "first", "second", "both"),
		number(s.Model, "layers", &s.Layers, d.Layers, 32),
		optional(s.Model, "patience", &s.Patience, d.Patience, 100_000),
		optional(s.Model, "decay", &s.Decay, d.Decay, 1),
		optional(s.Model, "dropout", &s.Dropout, d.Dropout, 0.95),
		optional(s.Model, "input-dropout", &s.InputDropout, d.InputDropout, 0.95),
		choice(s.Model, "scale", &s.Scale, d.Scale, scales...),
		choice(s.Model, "loss", &s.Loss, d.Loss, "labels", otherLoss),
		choice(s.Model, "autodiff", &s.Autodiff, d.Autodiff, "fused", "gorgonia"),
		choice(s.Model, "restoration", &s.Restoration, d.Restoration, "degree", "copy"),
		number(s.Model, "cheb-order", &s.ChebOrder, d.ChebOrder, 32),
		choice(s.Model, "aggregator", &s.Aggregator, d.Aggregator, "mean", "gcn", "pool", "lstm"),
		number(s.Model, "fanout", &s.Fanout, d.Fanout, 1000),
		number(s.Model, "batch", &s.Batch, d.Batch, 1<<20),
	)
	if err == nil && s.Layers == 1 && !s.Inductive() {
		err = fmt.Errorf("%w: layers is 1; %s needs at least 2, as its vector is a hidden layer", ErrBadSetting, s.Model)
	}
	return s, err
}

func ratioSetting(ratio float64) error {
	if ratio >= 0 && ratio <= 1 {
		return nil
	}
	return fmt.Errorf("%w: ratio is %v; it must be above 0 and at most 1", ErrBadSetting, ratio)
}

func whitenSetting(s Settings) error {
	switch {
	case s.Whiten != 0 && (s.Neural() || s.Untrained()):
		return fmt.Errorf("%w: %s has no setting whiten", ErrBadSetting, s.Model)
	case s.Whiten >= 0 && s.Whiten <= 1:
		return nil
	}
	return fmt.Errorf("%w: whiten is %v; it must be from 0 to 1", ErrBadSetting, s.Whiten)
}

// fill gives an unset value its default. A model has exactly the settings that it has defaults for.
func fill[T comparable](model, name string, value *T, fallback T) (given bool, err error) {
	var unset T
	switch {
	case *value == unset:
		*value = fallback
		return false, nil
	case fallback == unset:
		return false, fmt.Errorf("%w: %s has no setting %s", ErrBadSetting, model, name)
	}
	return true, nil
}

func number[T int | float64](model, name string, value *T, fallback, most T) error {
	given, err := fill(model, name, value, fallback)
	if inRange := *value > 0 && *value <= most; given && !inRange {
		return fmt.Errorf("%w: %s is %v; it must be above 0 and at most %v", ErrBadSetting, name, *value, most)
	}
	return err
}

// optional is a number that may be Off.
func optional[T int | float64](model, name string, value *T, fallback, most T) error {
	if *value == Off && fallback != 0 {
		return nil
	}
	return number(model, name, value, fallback, most)
}

func choice(model, name string, value *string, fallback string, choices ...string) error {
	given, err := fill(model, name, value, fallback)
	if given && !slices.Contains(choices, *value) {
		return fmt.Errorf("%w: %s is %q; choose from %s", ErrBadSetting, name, *value, strings.Join(choices, ", "))
	}
	return err
}
