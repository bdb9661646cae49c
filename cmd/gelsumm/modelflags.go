package main

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gelsumm/gelsumm/query"
)

var modelNames = []string{"netmf", "deepwalk", "line"}

// modelFlags are the settings given on a command line.
type modelFlags struct {
	flags   *pflag.FlagSet
	model   string
	setters []func(*query.Settings) error
}

func addModelFlags(command *cobra.Command) *modelFlags {
	type settings = query.Settings
	f := command.Flags()
	m := &modelFlags{flags: f}
	f.StringVar(&m.model, "model", "", strings.Join(modelNames, ", ")+" (default the one trained last, or netmf)")
	setting(m, f.Float64, "ratio", "supernodes per node, above 0 and at most 1 (default suits the graph)", func(s *settings) *float64 { return &s.Ratio })
	setting(m, f.Int, "dim", "numbers in a vector (default 128)", func(s *settings) *int { return &s.Dim })
	setting(m, f.String, "refine", "how a read restores a vector: mean, paper or none", func(s *settings) *string { return &s.Refine })
	setting(m, f.Int, "hops", "steps of --refine paper", func(s *settings) *int { return &s.Hops })
	setting(m, f.Uint64, "seed", "seeds the summary and the training", func(s *settings) *uint64 { return &s.Seed })
	setting(m, f.Int, "window", "netmf, deepwalk: the context window", func(s *settings) *int { return &s.Window })
	setting(m, f.Int, "negatives", "negative samples", func(s *settings) *int { return &s.Negatives })
	setting(m, f.Int, "samples", "netmf, line: samples a supernode", func(s *settings) *int { return &s.Samples })
	setting(m, f.Int, "walks", "deepwalk: walks a supernode", func(s *settings) *int { return &s.Walks })
	setting(m, f.Int, "walk-length", "deepwalk: steps a walk", func(s *settings) *int { return &s.WalkLength })
	setting(m, f.Int, "epochs", "deepwalk: passes over the walks", func(s *settings) *int { return &s.Epochs })
	setting(m, f.Float64, "rate", "deepwalk, line: the first learning rate", func(s *settings) *float64 { return &s.Rate })
	setting(m, f.String, "order", "line: first, second or both", func(s *settings) *string { return &s.Order })
	complete(command, "model", modelNames...)
	complete(command, "refine", "mean", "paper", "none")
	complete(command, "order", "first", "second", "both")
	return m
}

// setting defines the flag for one field. The library reads a zero as "the default", so a zero
// that the user typed is refused here; only a seed may be 0.
func setting[T comparable](m *modelFlags, define func(string, T, string) *T, name, usage string, field func(*query.Settings) *T) {
	var zero T
	value := define(name, zero, usage)
	m.setters = append(m.setters, func(s *query.Settings) error {
		if !m.flags.Changed(name) {
			return nil
		}
		if *value == zero && name != "seed" {
			return fmt.Errorf("%w: %s cannot be %#v; leave out --%[2]s for the default", query.ErrBadSetting, name, zero)
		}
		*field(s) = *value
		return nil
	})
}

// over returns base with the given flags in place of its own settings, checked.
func (m *modelFlags) over(base query.Settings) (query.Settings, error) {
	base.Model = cmp.Or(m.model, base.Model)
	for _, set := range m.setters {
		if err := set(&base); err != nil {
			return base, err
		}
	}
	return base.Resolved()
}

// check refuses flags that suit no model, before the stored one is known.
func (m *modelFlags) check() error {
	var first error
	for _, model := range modelNames {
		_, err := m.over(query.Settings{Model: model})
		if err == nil {
			return nil
		}
		first = cmp.Or(first, err)
	}
	return first
}
