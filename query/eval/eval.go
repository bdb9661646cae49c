// Package eval measures how good models are on a graph.
//
// A [Plan] names the models and the tasks. [New] copies a database's graph into memory and holds out what
// each task tests on, and [Evaluation.Results] trains every model there and scores it. Controls come last:
// they are baselines that learn nothing. The database is not changed.
package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

// A Task is one way to score a model.
type Task string

// The tasks.
const (
	Labels Task = "labels" // classify the test nodes by their vectors
	Links  Task = "links"  // find edges that were hidden from the model

	Recommend Task = "recommend" // find hidden edges with query.DB.Recommend
)

// DefaultHide is the share of edges that Links and Recommend hide unless told otherwise: enough for steady
// scores, while the model still sees nearly the whole graph.
const DefaultHide = 0.1

// A Plan says what to compare. The zero value scores the default model on Labels and Links.
type Plan struct {
	// Models are scored in this order; a zero field takes the model's default, whatever is stored. The
	// first one's Seed also chooses what is held out, and its Dim is the controls'.
	Models []query.Settings
	// Tasks are those to try; none means Labels and Links. One that the graph does not allow is skipped.
	Tasks []Task
	// Hide is the share of edges that Links and Recommend hide, below 1; 0 means DefaultHide.
	Hide float64
	// Links and Recommend say what those tasks ask.
	Links     LinkPlan
	Recommend RecommendPlan
	// Options are used as by query.Embed, and may be nil.
	Options *query.Options
}

// A Result holds the scores of one model or control. Each score is a share, from 0 to 1.
type Result struct {
	Name     string          // the model's, or the control's: "smoothed-noise", "adamic-adar" or "popularity"
	Settings *query.Settings // with the defaults filled in; nil for a control
	Ratio    float64         // supernodes per node, as reached; 0 for a control
	Took     *time.Duration  // to compute every vector once, or for Recommend alone to import and train; nil for a control without vectors

	// A task's scores are nil if it was not set, or does not apply to this control.
	Labels    *LabelScores
	Links     *LinkScores
	Recommend *RecommendScores
}

// An Evaluation is a graph in memory with its tasks. It no longer needs the database. Its exported
// fields describe the tasks, and changing them has no effect.
type Evaluation struct {
	Labels    *LabelSplit     // nil unless that task is set
	Links     *LinkSplit      // likewise
	Recommend *RecommendSplit // likewise
	Skipped   error           // why the graph does not allow some task of the plan, or nil

	plan  Plan
	data  *dataset
	tasks []task
}

// A task holds something out of the dataset, and scores methods by it.
type task interface {
	// score fills in the task's part of the method's result, if it applies.
	score(ctx context.Context, m *method) error
	// controls returns the methods that only this task can score.
	controls() []*method
}

// A taskKind is how a Task is set up. setUp also describes it in the Evaluation's field for it.
type taskKind struct {
	name    Task
	purpose string // completes "cannot ..."
	setUp   func(*Evaluation) (task, error)
}

// taskKinds lists the tasks in the order in which they run.
var taskKinds = []taskKind{
	{Labels, "classify nodes", newLabelTask},
	{Links, "predict links", newLinkTask},
	{Recommend, "score recommendations", newRecommendTask},
}

// New reads the graph from one snapshot and sets up the plan's tasks. It fails if the graph allows none
// of them, and with query.ErrBadSetting if the plan is wrong.
func New(ctx context.Context, db *query.DB, plan Plan) (*Evaluation, error) {
	plan, err := plan.resolved()
	if err != nil {
		return nil, err
	}
	data, err := readDataset(ctx, db, plan)
	if err != nil {
		return nil, err
	}
	return newEvaluation(data, plan)
}

func newEvaluation(data *dataset, plan Plan) (*Evaluation, error) {
	e := &Evaluation{plan: plan, data: data}
	var skipped []error
	for _, kind := range taskKinds {
		if !slices.Contains(plan.Tasks, kind.name) {
			continue
		}
		t, err := kind.setUp(e)
		if err != nil {
			skipped = append(skipped, fmt.Errorf("cannot %s: %w", kind.purpose, err))
			continue
		}
		e.tasks = append(e.tasks, t)
	}
	data.events = nil // the tasks have what they need of them
	e.Skipped = errors.Join(skipped...)
	if len(e.tasks) == 0 {
		return nil, e.Skipped
	}
	return e, nil
}

// resolved returns a checked copy of the plan with its defaults filled in.
func (p Plan) resolved() (_ Plan, err error) {
	p.Models, p.Hide = slices.Clone(p.Models), cmp.Or(p.Hide, DefaultHide)
	if len(p.Models) == 0 {
		p.Models = []query.Settings{{}}
	}
	for i := range p.Models {
		p.Models[i], err = p.Models[i].Resolved()
		if err != nil {
			return p, err
		}
	}
	if len(p.Tasks) == 0 {
		p.Tasks = []Task{Labels, Links}
	}
	for _, name := range p.Tasks {
		if !slices.ContainsFunc(taskKinds, func(kind taskKind) bool { return kind.name == name }) {
			return p, fmt.Errorf("%w: there is no task %.40q", query.ErrBadSetting, name)
		}
	}
	if !(p.Hide > 0 && p.Hide < 1) {
		return p, fmt.Errorf("%w: hide is %v; it must be above 0 and below 1", query.ErrBadSetting, p.Hide)
	}
	p.Options = new(*cmp.Or(p.Options, &query.Options{}))
	p.Recommend, err = p.Recommend.resolved()
	return p, cmp.Or(err, p.Links.Split.check())
}

// Results scores each model and then each control, and yields a result as soon as it is known. It ends
// after the first error. Every call trains anew, and calls may run at the same time.
func (e *Evaluation) Results(ctx context.Context) iter.Seq2[Result, error] {
	return func(yield func(Result, error) bool) {
		for _, m := range e.methods() {
			for _, t := range e.tasks {
				if err := t.score(ctx, m); err != nil {
					yield(Result{}, fmt.Errorf("%s: %w", m.Name, err))
					return
				}
			}
			if !yield(m.Result, nil) {
				return
			}
		}
	}
}
