package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval"
)

func init() { register(newEval) }

// evalFlags say what eval compares, and on what.
type evalFlags struct {
	models    []string
	ratios    []float64
	common    *modelFlags // the other settings, given to every model
	tasks     string
	hide      float64
	recommend eval.RecommendPlan
	labels    []string
	untrained bool
	where     *propertyFlags
	rules     *ruleFlags
}

func newEval(a *app) *cobra.Command {
	command := &cobra.Command{
		Use:   "eval DB",
		Short: "Measure how good the vectors or recommendations are on this graph",
		Long: `Train each model at each ratio in memory, and score it beside two controls: by classifying
nodes, if they have labels, and by predicting edges that were hidden from the summary and the
model. A model keeps its stored settings except those given. Nothing stored changes.

With --task recommend it scores the lists of the recommend command instead, beside those of the
most popular nodes. It takes the filters and rules of recommend, and --ask scores sessions or baskets.
Without --task, any such flag implies that task. A column ±recall gives a 95% confidence interval.

Where the edges have times, the latest are hidden, so that no model learns from the future.`,
		Example: `  gelsumm eval db
  gelsumm eval db --model netmf,deepwalk --ratio 0.2,0.4,0.6 --task labels
  gelsumm eval db --task recommend --type bought --kind item
  gelsumm eval db --ask sessions --known --where in_stock --vary brand=2`,
		Args: arguments(1, 1),
	}
	f, asJSON := addEvalFlags(command), addJSONFlag(command)
	command.RunE = a.action(func(ctx context.Context, args []string) error {
		tasks, err := f.chosenTasks(command.Flags())
		if err = cmp.Or(err, f.check()); err != nil {
			return err
		}
		var evaluation *eval.Evaluation
		err = a.readDB(args[0], func(db *query.DB) (err error) {
			f.recommend.Options, err = f.listOptions(ctx, a, db)
			if err != nil {
				return err
			}
			plan := eval.Plan{Tasks: tasks, Hide: f.hide, Links: eval.LinkPlan{Split: f.recommend.Split}, Recommend: f.recommend, Options: a.options()}
			plan.Models, err = f.candidates(db)
			if err != nil {
				return err
			}
			evaluation, err = eval.New(ctx, db, plan)
			return err
		})
		if err != nil {
			return err
		}
		a.reportTasks(evaluation)
		a.reportRecommendTask(evaluation.Recommend, f.recommend)
		table := &evalTable{app: a, evaluation: evaluation, asJSON: *asJSON}
		for result, err := range evaluation.Results(ctx) {
			if err != nil {
				return err
			}
			if err := table.print(table.row(result)); err != nil {
				return err
			}
		}
		return f.where.failure
	})
	return command
}

// listOptions returns the filters and the rules of the task recommend.
func (f *evalFlags) listOptions(ctx context.Context, a *app, db *query.DB) ([]query.ReadOption, error) {
	given := func(name string) bool { return f.rules.command.Flags().Changed(name) }
	if !slices.ContainsFunc(listFlagNames, given) {
		return nil, nil
	}
	filters, whereErr := f.where.options()
	rules, err := f.rules.options(ctx, a)
	if err = cmp.Or(whereErr, err); err != nil {
		return nil, err
	}
	boost, err := f.rules.boostOption(ctx, db)
	options := append(append(filters, rules...), boost, query.CheckFilters())
	if f.labels != nil {
		options = append(options, query.WithLabel(f.labels...))
	}
	if f.untrained {
		options = append(options, query.Untrained())
	}
	return options, cmp.Or(err, a.requireNames(ctx, db, f.where))
}

var listFlagNames = []string{"label", "where", "among", "boost", "vary", "without", "novelty", "untrained"}

func addEvalFlags(command *cobra.Command) *evalFlags {
	single, flags := new(cobra.Command), command.Flags()
	f := &evalFlags{common: addModelFlags(single)}
	flags.StringSliceVar(&f.models, "model", nil, "a `list` of "+strings.Join(modelNames, ", ")+" (default the one trained last, or netmf)")
	flags.Float64SliceVar(&f.ratios, "ratio", nil, "a `list` of supernodes per node, each above 0 and at most 1 (default the model's)")
	flags.StringVar(&f.tasks, "task", "all", "a `list` of labels, links and recommend; all stands for labels and links")
	flags.Float64Var(&f.hide, "hide", eval.DefaultHide, "the `share` of edges to hide for links and recommend")
	flags.StringVar((*string)(&f.recommend.Split), "split", "",
		"the edges to hide: random, all after some time, or each node's last (default time if the edges have times, else random)")
	flags.StringArrayVar(&f.recommend.Types, "type", nil, "recommend edges of this `type`; repeat it to allow several (default all)")
	flags.StringArrayVar(&f.recommend.Kinds, "kind", nil, "recommend nodes of this `kind`; repeat it to allow several")
	flags.IntVarP(&f.recommend.K, "top", "k", eval.DefaultK, "the length of the recommended lists")
	flags.StringVar((*string)(&f.recommend.Ask), "ask", string(eval.Nodes), "make the lists for nodes, sessions or baskets")
	flags.IntVar(&f.recommend.BasketSize, "basket-size", 0, "the `number` of items in a basket (default 1)")
	flags.BoolVar(&f.recommend.Known, "known", false, "score repeats too, taking an edge's weight as its number of events")
	flags.BoolVar(&f.untrained, "untrained", false, "rank by the fixed formula")
	flags.StringArrayVar(&f.labels, "label", nil, "recommend nodes with this `label`; repeat it to allow several")
	f.where = addWhereFlag(command)
	f.rules = addRuleFlags(command, f.where).addNovelty()
	complete(command, "ask", "nodes", "sessions", "baskets")
	single.Flags().VisitAll(func(flag *pflag.Flag) {
		if flags.Lookup(flag.Name) == nil {
			flags.AddFlag(flag)
		}
	})
	complete(command, "model", modelNames...)
	complete(command, "task", "all", "labels", "links", "recommend")
	complete(command, "split", "random", "time", "last")
	return f
}

// chosenTasks returns the tasks that the flags name or imply.
func (f *evalFlags) chosenTasks(flags *pflag.FlagSet) (tasks []eval.Task, err error) {
	for name := range strings.SplitSeq(f.tasks, ",") {
		switch task := eval.Task(name); task {
		case "all":
			tasks = append(tasks, eval.Labels, eval.Links)
		case eval.Labels, eval.Links, eval.Recommend:
			tasks = append(tasks, task)
		default:
			return nil, wrongCallf("task is %q; choose from all, labels, links, recommend", name)
		}
	}
	for _, own := range append([]string{"split", "type", "kind", "top", "ask", "basket-size", "known"}, listFlagNames...) {
		if !flags.Changed(own) || slices.Contains(tasks, eval.Recommend) {
			continue
		}
		switch {
		case !flags.Changed("task"):
			tasks = []eval.Task{eval.Recommend}
		case own != "split":
			return nil, wrongCallf("--%s is for --task recommend", own)
		case !slices.Contains(tasks, eval.Links):
			return nil, wrongCallf("--split is for --task links and --task recommend")
		}
	}
	return tasks, nil
}

func (f *evalFlags) check() error {
	for _, ratio := range f.ratios {
		if !(ratio > 0 && ratio <= 1) {
			return wrongCallf("ratio is %v; it must be above 0 and at most 1", ratio)
		}
	}
	switch {
	case f.recommend.K < 1:
		return wrongCallf("k is %d; it must be at least 1", f.recommend.K)
	case !(f.hide > 0 && f.hide < 1):
		return wrongCallf("hide is %v; it must be above 0 and below 1", f.hide)
	}
	return nil
}

// candidates returns the settings of each model at each ratio.
func (f *evalFlags) candidates(db *query.DB) (all []query.Settings, err error) {
	models := f.models
	if len(models) == 0 {
		models = []string{""}
	}
	for _, model := range models {
		settings, err := db.Settings(strings.TrimSpace(model))
		if err != nil {
			return nil, err
		}
		settings, err = f.common.overShared(settings, models)
		if err != nil {
			return nil, err
		}
		if len(f.ratios) == 0 {
			all = append(all, settings)
		}
		for _, settings.Ratio = range f.ratios {
			all = append(all, settings)
		}
	}
	return all, nil
}

func (a *app) reportTasks(e *eval.Evaluation) {
	if e.Skipped != nil {
		a.report("%v", e.Skipped)
	}
	if split := e.Labels; split != nil {
		source := "by the stored split"
		if split.Random {
			source = "halved at random"
		}
		a.report("labels: %d classes; %s to train on and %d to test, %s", split.Classes, count(split.Train, "node"), split.Test, source)
	}
	if split := e.Links; split != nil && split.Split == eval.AtRandom {
		a.report("links: %d of %s hidden", split.Hidden, count(split.Edges, "edge"))
	} else if split != nil {
		a.report("links: %d of %s hidden%s", split.Hidden, count(split.Edges, "edge"), howHidden(split.Split, split.Cut))
	}
}

func howHidden(split eval.Split, cut time.Time) string {
	return map[eval.Split]string{
		eval.AtRandom: " at random", eval.LastOfEach: ", each node's last", eval.ByTime: ", from " + cut.Format(time.RFC3339) + " on",
	}[split]
}

func (a *app) reportRecommendTask(split *eval.RecommendSplit, plan eval.RecommendPlan) {
	if split == nil {
		return
	}
	a.report("recommend: %d of %s hidden%s; %s to score, %d for nodes with no edge left",
		split.Hidden, count(split.Edges, "edge"), howHidden(split.Split, split.Cut), count(split.Questions, "list"), split.Cold)
	if len(split.Askers) > 1 && len(plan.Kinds) == 0 {
		a.report("the lists are for nodes of %d kinds; to score one side of the graph, give --kind with the kind to recommend", len(split.Askers))
	}
}

// evalRow is one model or control. Scores are in percent, and what was not measured is nil.
type evalRow struct {
	Model    string          `json:"model"`
	Settings *query.Settings `json:"settings,omitempty"`
	Ratio    *float64        `json:"ratio,omitempty"` // the one reached
	Seconds  *float64        `json:"seconds,omitempty"`
	Accuracy *float64        `json:"accuracy,omitempty"`
	MicroF1  *float64        `json:"micro_f1,omitempty"`
	AUC      *float64        `json:"auc,omitempty"`
	Hits     *float64        `json:"hits_at_10,omitempty"`
	K        int             `json:"k,omitempty"` // of the lists
	listScores
	Coverage *float64   `json:"coverage,omitempty"`
	Warm     listScores `json:"warm,omitzero"`
	Cold     listScores `json:"cold,omitzero"`
}

type listScores struct {
	Lists        int      `json:"lists,omitempty"`
	Recall       *float64 `json:"recall,omitempty"`
	NDCG         *float64 `json:"ndcg,omitempty"`
	MRR          *float64 `json:"mrr,omitempty"`
	RecallMargin *float64 `json:"recall_margin,omitempty"`
	NDCGMargin   *float64 `json:"ndcg_margin,omitempty"`
	MRRMargin    *float64 `json:"mrr_margin,omitempty"`
}

func inPercent(s *eval.ListScores) listScores {
	if s == nil {
		return listScores{}
	}
	return listScores{s.Questions, new(100 * s.Recall), new(100 * s.NDCG), new(100 * s.MRR),
		new(100 * s.RecallMargin), new(100 * s.NDCGMargin), new(100 * s.MRRMargin)}
}

// evalTable prints each row as soon as it is known.
type evalTable struct {
	app        *app
	evaluation *eval.Evaluation
	asJSON     bool
	started    bool
}

func (t *evalTable) row(result eval.Result) evalRow {
	row := evalRow{Model: result.Name, Settings: result.Settings}
	if result.Settings != nil {
		row.Ratio = &result.Ratio
	}
	if result.Took != nil {
		row.Seconds = new(result.Took.Seconds())
	}
	if result.Labels != nil && t.evaluation.Labels.MultiLabel {
		row.MicroF1 = new(100 * result.Labels.Accuracy)
	} else if result.Labels != nil {
		row.Accuracy = new(100 * result.Labels.Accuracy)
	}
	if result.Links != nil {
		row.AUC, row.Hits = new(100*result.Links.AUC), new(100*result.Links.HitsAt10)
	}
	if scores := result.Recommend; scores != nil {
		row.K, row.Coverage = t.evaluation.Recommend.K, new(100*scores.Coverage)
		row.listScores, row.Warm, row.Cold = inPercent(&scores.ListScores), inPercent(scores.Warm), inPercent(scores.Cold)
	}
	return row
}

func (t *evalTable) print(row evalRow) error {
	if t.asJSON {
		return cmp.Or(t.app.printJSON(row), t.app.stdout.Flush())
	}
	labels, links := t.evaluation.Labels, t.evaluation.Links
	header, line := fmt.Sprintf("%-14s", "model"), fmt.Sprintf("%-14s", row.Model)
	column := func(shown bool, name string, decimals int, value *float64) {
		cell := "-"
		if value != nil {
			cell = strconv.FormatFloat(*value, 'f', decimals, 64)
		}
		if shown {
			header, line = header+fmt.Sprintf(" %9s", name), line+fmt.Sprintf(" %*s", max(9, len(name)), cell)
		}
	}
	column(true, "ratio", 3, row.Ratio)
	column(true, "seconds", 2, row.Seconds)
	column(labels != nil && !labels.MultiLabel, "accuracy", 1, row.Accuracy)
	column(labels != nil && labels.MultiLabel, "micro_f1", 1, row.MicroF1)
	column(links != nil, "auc", 1, row.AUC)
	column(links != nil, "hits@10", 1, row.Hits)
	if split := t.evaluation.Recommend; split != nil {
		column(true, fmt.Sprint("recall@", split.K), 1, row.Recall)
		column(true, fmt.Sprint("ndcg@", split.K), 1, row.NDCG)
		column(true, fmt.Sprint("mrr@", split.K), 1, row.MRR)
		column(true, "±recall", 1, row.RecallMargin)
		column(true, "±ndcg", 1, row.NDCGMargin)
		column(true, "coverage", 1, row.Coverage)
		column(true, "warm", 1, row.Warm.Recall)
		column(true, "cold", 1, row.Cold.Recall)
	}
	if !t.started {
		t.started, _ = true, t.app.printRow(header) // a failure stays in the buffer until it is flushed
	}
	return cmp.Or(t.app.printRow(line), t.app.stdout.Flush())
}
