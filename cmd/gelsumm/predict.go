package main

import (
	"context"
	"strconv"

	"github.com/spf13/cobra"

	_ "github.com/gelsumm/gelsumm/embed/gnn" // links the neural models in
	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newPredict) }

func newPredict(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "predict DB [NODE...]",
		Short: "Predict nodes' labels from their features and neighbours",
		Long: `Print node, label and probability, separated by tabs, for the nodes named or else for all.
A node gets its best label or, if nodes have several labels, a row for each one predicted.
It uses the supervised model trained last, or else trains gcn. A NODE of - reads ids from
standard input, one a line.`,
		Example: `  gelsumm import db edges.tsv --features features.svm --labels labels.tsv
  gelsumm predict db
  gelsumm predict db ada bob --model sage --json`,
		Args: arguments(1, -1),
	}
	read, asJSON := addReadFlags(command), addJSONFlag(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		return a.readDB(args[0], func(db *query.DB) (err error) {
			var predictions []query.Prediction
			var generation uint64
			options, notEmbedded := append(read.options(), query.ReportGeneration(&generation)), 0
			if len(args) == 1 {
				predictions, notEmbedded, err = db.PredictAll(ctx, options...)
			} else {
				predictions, err = db.Predict(ctx, ids, options...)
			}
			for _, p := range predictions {
				if err := a.printPrediction(p, *asJSON); err != nil {
					return err
				}
			}
			if notEmbedded > 0 {
				a.report("left out %s not embedded yet; train again to embed them", count(notEmbedded, "node"))
			}
			if err != nil || len(args) > 1 {
				return err
			}
			return a.reportFit(db, func(m query.ModelStats) bool { return m.Generation == generation })
		})
	})
	return command
}

func (a *app) printPrediction(p query.Prediction, asJSON bool) error {
	if asJSON {
		return a.printJSON(p)
	}
	return a.printRow(p.ID, p.Label, strconv.FormatFloat(float64(p.Probability), 'g', 4, 32))
}
