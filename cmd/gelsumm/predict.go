package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	_ "github.com/gelsumm/gelsumm/embed/gnn" // links the neural models in
	"github.com/gelsumm/gelsumm/query"
)

func init() { register(newPredict) }

func newPredict(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "predict DB [NODE...]",
		Short: "Predict nodes' labels from their neighbours and any features",
		Long: `Print node, label and probability, separated by tabs, for the nodes named or else for all.
A node gets its best label or, if nodes have several labels, a row for each one predicted.
It uses the supervised model that was trained last. Without one, it trains classifiers on the
vectors, the features and the neighbourhoods, and combines those that do best on held-out training
nodes. A --model that does not learn from labels gets only the classifier of its vectors.

The report gives the accuracy on nodes that it did not learn from, for two labels also the ROC AUC
and the average precision, and the inputs that mattered most. A NODE of - reads ids from standard
input, one per line.`,
		Example: `  gelsumm import db edges.tsv --labels labels.tsv
  gelsumm predict db
  gelsumm predict db ada bob --model sage --json`,
		Args: arguments(1, -1),
	}
	read, asJSON := addReadFlags(command), addJSONFlag(command)
	top := command.Flags().IntP("top", "k", 0, "print this `number` of each node's likeliest labels, however unlikely")
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		if command.Flags().Changed("top") && *top < 1 {
			return wrongCallf("k is %d; it must be at least 1", *top)
		}
		ids, err := a.nodeArguments(ctx, args[1:])
		if err != nil {
			return err
		}
		return a.readDB(args[0], func(db *query.DB) (err error) {
			var predictions []query.Prediction
			var predictor query.Predictor
			options, notEmbedded := append(read.options(), query.ReportPredictor(&predictor), query.TopLabels(*top)), 0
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
			if len(predictions) > 0 {
				err = errors.Join(err, a.stdout.Flush()) // so that on a terminal the report comes last
				a.report("%s", describePredictor(predictor))
			}
			return err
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

func describePredictor(p query.Predictor) string {
	if !p.Classifier {
		return p.Model + ": " + describeTraining(&p.Fit)
	}
	learned := fmt.Sprintf("%s: a classifier (%s) from %s", p.Model, describeShares(p.Parts), count(p.Fit.TrainingNodes, "training node"))
	if p.Fit.ValidationNodes == 0 {
		return learned + "; too few to hold any out for validation"
	}
	measure, nodes := "accuracy", "validation node"
	if p.Threshold > 0 {
		learned, measure = fmt.Sprintf("%s; further labels from a probability of %.2g", learned, p.Threshold), "micro-F1"
	}
	if p.Fit.HeldOut {
		nodes = "held-out node"
	}
	learned = fmt.Sprintf("%s; %s %.1f%% on %s%s", learned, measure, 100*p.Fit.Accuracy, count(p.Fit.ValidationNodes, nodes), describeRanking(&p.Fit))
	if p.Fit.Classes == 2 && p.Threshold == 0 && p.Fit.Positive == "" {
		learned += "; these lack one of the two labels, so the accuracy says little and there is no ROC AUC"
	}
	if len(p.Inputs) > 1 {
		learned += "\nmain inputs: " + describeShares(p.Inputs[:min(len(p.Inputs), 6)])
	}
	return learned
}

// describeRanking returns the end of a report, which is empty unless there are two labels.
func describeRanking(fit *query.TrainingReport) string {
	if fit.Positive == "" {
		return ""
	}
	return fmt.Sprintf("; for the label %.60q, ROC AUC %.1f%% and average precision %.1f%%", fit.Positive, 100*fit.ROCAUC, 100*fit.AveragePrecision)
}

func describeShares(shares []query.Share) string {
	var described []string
	for _, s := range shares {
		described = append(described, fmt.Sprintf("%s %.0f%%", s.Name, 100*s.Share))
	}
	return strings.Join(described, ", ")
}
