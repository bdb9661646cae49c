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
	RefineMean  = "mean"  // the weighted mean of the neighbours' supernode rows
	RefinePaper = "paper" // Hops steps of the normalized adjacency of A + I
	RefineNone  = "none"  // the node's own supernode row
)

// DefaultModel is the model used when none is named.
const DefaultModel = "netmf"

// Settings say how a model is trained and read. A zero field takes the model's default.
// The msgpack names are part of the disk format and never change.
type Settings struct {
	Model  string  `json:"model"           msgpack:"model"`           // netmf, deepwalk or line
	Ratio  float64 `json:"ratio,omitempty" msgpack:"ratio,omitempty"` // supernodes per node, in (0, 1]; 0 suits it to the graph
	Dim    int     `json:"dim"             msgpack:"dim"`             // numbers in a vector
	Seed   uint64  `json:"seed"            msgpack:"seed"`            // seeds the summary and the training
	Refine string  `json:"refine"          msgpack:"refine"`          // mean, paper or none
	Hops   int     `json:"hops"            msgpack:"hops"`            // steps of the paper refinement

	Window     int     `json:"window,omitempty"      msgpack:"window,omitempty"`      // netmf, deepwalk: the context window T
	Negatives  int     `json:"negatives,omitempty"   msgpack:"negatives,omitempty"`   // negative samples b
	Samples    int     `json:"samples,omitempty"     msgpack:"samples,omitempty"`     // netmf, line: samples a supernode; 0 suits it to the summary
	Walks      int     `json:"walks,omitempty"       msgpack:"walks,omitempty"`       // deepwalk: walks a supernode
	WalkLength int     `json:"walk_length,omitempty" msgpack:"walk_length,omitempty"` // deepwalk: steps a walk
	Epochs     int     `json:"epochs,omitempty"      msgpack:"epochs,omitempty"`      // deepwalk: passes over the walks
	Rate       float64 `json:"rate,omitempty"        msgpack:"rate,omitempty"`        // deepwalk, line: the first learning rate
	Order      string  `json:"order,omitempty"       msgpack:"order,omitempty"`       // line: first, second or both
}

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
	err = errors.Join(
		ratioSetting(s.Ratio),
		number(s.Model, "dim", &s.Dim, d.Dim, 4096),
		choice(s.Model, "refine", &s.Refine, d.Refine, RefineMean, RefinePaper, RefineNone),
		number(s.Model, "hops", &s.Hops, d.Hops, 16),
		number(s.Model, "window", &s.Window, d.Window, 100),
		number(s.Model, "negatives", &s.Negatives, d.Negatives, 100),
		number(s.Model, "samples", &s.Samples, d.Samples, 10_000_000),
		number(s.Model, "walks", &s.Walks, d.Walks, 10_000),
		number(s.Model, "walk-length", &s.WalkLength, d.WalkLength, 10_000),
		number(s.Model, "epochs", &s.Epochs, d.Epochs, 100_000),
		number(s.Model, "rate", &s.Rate, d.Rate, 1),
		choice(s.Model, "order", &s.Order, d.Order, "first", "second", "both"),
	)
	return s, err
}

func ratioSetting(ratio float64) error {
	if ratio >= 0 && ratio <= 1 {
		return nil
	}
	return fmt.Errorf("%w: ratio is %v; it must be above 0 and at most 1", ErrBadSetting, ratio)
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

func choice(model, name string, value *string, fallback string, choices ...string) error {
	given, err := fill(model, name, value, fallback)
	if given && !slices.Contains(choices, *value) {
		return fmt.Errorf("%w: %s is %q; choose from %s", ErrBadSetting, name, *value, strings.Join(choices, ", "))
	}
	return err
}
