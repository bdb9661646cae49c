package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gelsumm/gelsumm/query"
)

var modelNames = query.Models()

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
	setting(m, f.Int, "dim", "numbers in a vector (default 128, or 64 for a neural model)", func(s *settings) *int { return &s.Dim })
	setting(m, f.String, "refine", "how a read restores a vector: mean, paper or none", func(s *settings) *string { return &s.Refine })
	setting(m, f.Int, "hops", "steps of --refine paper", func(s *settings) *int { return &s.Hops })
	setting(m, f.Uint64, "seed", "seeds the summary and the training", func(s *settings) *uint64 { return &s.Seed })
	setting(m, f.Float64, "whiten", "from 0, the default, to 1: even out the variance of the directions, for tasks with many labels", func(s *settings) *float64 { return &s.Whiten })
	setting(m, f.Int, "window", "netmf, blend, deepwalk: the context window", func(s *settings) *int { return &s.Window })
	setting(m, f.Int, "negatives", "negative samples", func(s *settings) *int { return &s.Negatives })
	setting(m, f.Int, "samples", "netmf, blend, line: samples per supernode", func(s *settings) *int { return &s.Samples })
	setting(m, f.Int, "walks", "deepwalk: walks per supernode", func(s *settings) *int { return &s.Walks })
	setting(m, f.Int, "walk-length", "deepwalk: steps per walk", func(s *settings) *int { return &s.WalkLength })
	setting(m, f.Int, "epochs", "passes over the walks or the training nodes", func(s *settings) *int { return &s.Epochs })
	setting(m, f.Float64, "rate", "the learning rate", func(s *settings) *float64 { return &s.Rate })
	setting(m, f.String, "order", "line: first, second or both", func(s *settings) *string { return &s.Order })
	setting(m, f.String, "summarizer", "greedy or graclus", func(s *settings) *string { return &s.Summarizer })
	setting(m, f.Int, "layers", "neural models: graph convolutions", func(s *settings) *int { return &s.Layers })
	optional(m, f.Int, "patience", "neural models: epochs without progress before training stops; 0 never stops early", func(s *settings) *int { return &s.Patience })
	optional(m, f.Float64, "decay", "neural models: weight decay", func(s *settings) *float64 { return &s.Decay })
	optional(m, f.Float64, "dropout", "neural models: the share of hidden units dropped", func(s *settings) *float64 { return &s.Dropout })
	optional(m, f.Float64, "input-dropout", "neural models: the share of features dropped", func(s *settings) *float64 { return &s.InputDropout })
	setting(m, f.String, "scale", "blend, neural models: scale features by auto, rows or columns; neural models: or none", func(s *settings) *string { return &s.Scale })
	setting(m, f.String, "loss", "neural models: labels; or vote (gcn, chebnet); or unsupervised (sage)", func(s *settings) *string { return &s.Loss })
	setting(m, f.String, "autodiff", "neural models: fused or gorgonia", func(s *settings) *string { return &s.Autodiff })
	setting(m, f.String, "restoration", "gcn, chebnet: degree or copy", func(s *settings) *string { return &s.Restoration })
	setting(m, f.Int, "cheb-order", "chebnet: the degree K of the filters", func(s *settings) *int { return &s.ChebOrder })
	setting(m, f.String, "aggregator", "sage: mean, gcn, pool or lstm", func(s *settings) *string { return &s.Aggregator })
	setting(m, f.Int, "fanout", "sage: neighbours sampled per node", func(s *settings) *int { return &s.Fanout })
	setting(m, f.Int, "batch", "sage: nodes per step", func(s *settings) *int { return &s.Batch })
	complete(command, "summarizer", "greedy", "graclus")
	complete(command, "scale", "auto", "rows", "columns", "none")
	complete(command, "loss", "labels", "vote", "unsupervised")
	complete(command, "autodiff", "fused", "gorgonia")
	complete(command, "restoration", "degree", "copy")
	complete(command, "aggregator", "mean", "gcn", "pool", "lstm")
	complete(command, "model", modelNames...)
	complete(command, "refine", "mean", "paper", "none")
	complete(command, "order", "first", "second", "both")
	return m
}

// setting defines the flag for one field. The library reads a zero as "the default", so a zero
// that the user typed is refused here; only seed and whiten may be 0.
func setting[T comparable](m *modelFlags, define func(string, T, string) *T, name, usage string, field func(*query.Settings) *T) {
	var zero T
	value := define(name, zero, usage)
	m.setters = append(m.setters, func(s *query.Settings) error {
		if !m.flags.Changed(name) {
			return nil
		}
		if *value == zero && name != "seed" && name != "whiten" {
			return fmt.Errorf("%w: %s cannot be %#v; leave out --%[2]s for the default", query.ErrBadSetting, name, zero)
		}
		*field(s) = *value
		return nil
	})
}

// optional defines the flag for a field that a typed 0 turns off.
func optional[T int | float64](m *modelFlags, define func(string, T, string) *T, name, usage string, field func(*query.Settings) *T) {
	value := define(name, 0, usage)
	m.setters = append(m.setters, func(s *query.Settings) error {
		if *value < 0 {
			return fmt.Errorf("%w: %s is %v; it must not be negative", query.ErrBadSetting, name, *value)
		}
		if m.flags.Changed(name) {
			*field(s) = cmp.Or(*value, query.Off)
		}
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

// overShared is over for one of several models. It passes over a flag that only others of them have.
func (m *modelFlags) overShared(base query.Settings, models []string) (query.Settings, error) {
	for _, set := range m.setters {
		takes := func(model string) bool {
			s := query.Settings{Model: strings.TrimSpace(model)}
			err := set(&s)
			_, resolveErr := s.Resolved()
			return err == nil && resolveErr == nil
		}
		if !takes(base.Model) && slices.ContainsFunc(models, takes) {
			continue
		}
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
