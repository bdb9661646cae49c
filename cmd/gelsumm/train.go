package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newTrain) }

func newTrain(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "train DB",
		Short: "Train a model now, rather than on the first read",
		Long: `Train a model and make it the one that reads use. It keeps its stored settings except
those given, and is trained again only if they or the graph have changed.`,
		Example: `  gelsumm train db
  gelsumm train db --model blend
  gelsumm train db --model deepwalk --ratio 0.4 --dim 64`,
		Args: arguments(1, 1),
	}
	model := addModelFlags(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if err := model.check(); err != nil {
			return err
		}
		return a.writeDB(args[0], func(db *query.DB) error {
			stored, err := db.Settings(model.model)
			if err != nil {
				return err
			}
			settings, err := model.over(stored)
			if err != nil {
				return err
			}
			if err := db.Train(ctx, settings); err != nil {
				return err
			}
			if settings.Model == "features" {
				a.report("features is ready: it needs no training, and reads use it from now on")
				return nil
			}
			stats, err := db.Stats()
			if err != nil {
				return err
			}
			a.reportSummary(stats.SummaryStats, settings)
			a.report("%s is ready: %s", settings.Model, describeSettings(settings))
			return a.reportTraining(db, func(m query.ModelStats) bool { return m.Settings.Model == settings.Model })
		})
	})
	return command
}

func (a *app) reportSummary(s query.SummaryStats, asked query.Settings) {
	a.report("summary: %s and %s; ratio %.3g, KL error %.6g nats, description length %.6g",
		count(s.Supernodes, "supernode"), count(s.Superedges, "superedge"), s.Ratio, s.KLError, s.DescriptionLength)
	if s.StoppedShort && asked.Ratio > 0 {
		a.report("the summary stopped short of the ratio asked for, since more merges would lose the graph's structure")
	}
	if s.RatioLowered {
		a.report("%s", describeLoweredRatio(s))
	}
}

func describeLoweredRatio(s query.SummaryStats) string {
	return fmt.Sprintf("the summary has the ratio %.3g, lowered to fit the memory; allow more with --memory and train again for finer vectors", s.Ratio)
}

// reportTraining reports how the training of the chosen model went, if it learned from labels.
func (a *app) reportTraining(db *query.DB, chosen func(query.ModelStats) bool) error {
	stats, err := db.Stats()
	for _, m := range stats.Models {
		if chosen(m) && m.Settings.Supervised() {
			a.report("%s: %s", m.Settings.Model, describeTraining(m.Fit))
		}
	}
	return err
}

func describeTraining(report *query.TrainingReport) string {
	learned := fmt.Sprintf("%s on %s", count(report.Epochs, "epoch"), count(report.TrainingNodes, "training node"))
	switch {
	case report.ValidationNodes == 0:
		return learned + "; too few to hold any out for validation"
	case report.HeldOut:
		return fmt.Sprintf("%s; accuracy %.1f%% on %s%s", learned, 100*report.Accuracy, count(report.ValidationNodes, "held-out node"), describeRanking(report))
	}
	return fmt.Sprintf("%s; accuracy %.1f%% on %s%s", learned, 100*report.Accuracy, count(report.ValidationNodes, "validation node"), describeRanking(report))
}

func describeSettings(s query.Settings) string {
	if s.Inductive() {
		return fmt.Sprintf("dim %d, aggregator %s, seed %d", s.Dim, s.Aggregator, s.Seed)
	}
	if s.Whiten > 0 {
		return fmt.Sprintf("dim %d, refine %s, whiten %v, seed %d", s.Dim, s.Refine, s.Whiten, s.Seed)
	}
	return fmt.Sprintf("dim %d, refine %s, seed %d", s.Dim, s.Refine, s.Seed)
}
