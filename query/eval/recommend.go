package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/eval/internal/measure"
)

// DefaultK is the length of the lists that Recommend scores unless told otherwise, as in most papers.
const DefaultK = 20

// mostK bounds the memory of the lists, which are all held at once.
const mostK = 10_000

// A RecommendPlan says what the task Recommend asks. A directed edge is asked for by its source, and an
// undirected one by both its ends.
type RecommendPlan struct {
	Split Split    // the default is ByTime where the edges have times
	Types []string // of the edges to ask for; none means every Interest whose factor is not 0. The others are evidence.
	Kinds []string // if any, only nodes of these kinds are asked for, as with query.OfKind
	K     int      // at most 10,000; 0 means DefaultK
}

func (p RecommendPlan) resolved() (RecommendPlan, error) {
	p = RecommendPlan{p.Split, slices.Clone(p.Types), slices.Clone(p.Kinds), cmp.Or(p.K, DefaultK)}
	if p.K < 1 || p.K > mostK {
		return p, fmt.Errorf("%w: k is %d; it must be from 1 to %d", query.ErrBadSetting, p.K, mostK)
	}
	return p, p.Split.check()
}

// A RecommendSplit says what the task Recommend hid, and what it asks.
type RecommendSplit struct {
	Split     Split // the one that was used
	Hidden    int
	Edges     int       // those that could be asked for, including the hidden ones
	Cut       time.Time // under ByTime, the moment from which all is hidden
	K         int
	Questions int      // each is a node and a type; a sample of 2,000 if there are more
	Cold      int      // the questions whose node has no edge left, which get what is popular
	Askers    []string // the kinds of the asking nodes, sorted
}

// RecommendScores are means over the questions.
type RecommendScores struct {
	Recall float64 // the share of a question's hidden edges that are in its list
	NDCG   float64 // also rewards early places; 1 if the list starts with as many hidden edges as it can hold
}

// popularity names the control that recommends the same to everyone.
const popularity = "popularity"

// recommendTask gives a model a database in memory with the kept edges alone.
type recommendTask struct {
	*measure.Ranking
	RecommendPlan
	kept    []measure.Event
	data    *dataset
	options *query.Options
}

func newRecommendTask(e *Evaluation) (task, error) {
	plan, data := e.plan.Recommend, e.data
	asked, err := data.markAsked(plan)
	if err != nil {
		return nil, err
	}
	random := e.random(recommendStream)
	plan.Split = plan.Split.orDefault(data.events, e.plan.Hide)
	h, err := plan.Split.hide(data.events, len(data.ids), e.plan.Hide, random)
	if err != nil {
		return nil, err
	}
	t := &recommendTask{measure.NewRanking(h.Hidden, random), plan, h.Kept, data, e.plan.Options}
	e.Recommend = t.describe(h, asked)
	return t, nil
}

// markAsked sets, for each event, which ends ask for it and which ends it excludes. It returns how many are asked for.
func (d *dataset) markAsked(plan RecommendPlan) (asked int, err error) {
	for _, name := range plan.Types {
		i := slices.IndexFunc(d.types, func(t query.EdgeType) bool { return t.Name == name && t.Edges > 0 })
		if i < 0 {
			return 0, fmt.Errorf("%w: no edge has the type %.200q", query.ErrNoMatch, name)
		}
		if d.types[i].Meaning == query.Hide {
			return 0, fmt.Errorf("%w: the type %.200q means hide, so it is never recommended", query.ErrBadSetting, name)
		}
	}
	for _, kind := range plan.Kinds {
		if !slices.Contains(d.kinds, kind) {
			return 0, fmt.Errorf("%w: no node has the kind %.200q", query.ErrNoMatch, kind)
		}
	}
	wanted := func(node uint32) bool { return len(plan.Kinds) == 0 || slices.Contains(plan.Kinds, d.kinds[node]) }
	for i := range d.events {
		e := &d.events[i]
		t := d.types[e.Type]
		e.ExcludesTarget = t.Meaning != query.Interest
		e.ExcludesSource = t.Meaning == query.Hide || t.Meaning == query.Dislike && !t.Directed
		if len(plan.Types) == 0 && shapesVectors(t) || slices.Contains(plan.Types, t.Name) {
			e.Forward, e.Backward = wanted(e.Target), !t.Directed && wanted(e.Source)
		}
		if e.Asked() {
			asked++
		}
	}
	return asked, nil
}

func (t *recommendTask) describe(h measure.Holdout, asked int) *RecommendSplit {
	split := &RecommendSplit{Split: t.Split, Hidden: len(h.Hidden), Edges: asked, Cut: t.Split.cut(h), K: t.K, Questions: len(t.Questions)}
	linked := make([]bool, len(t.data.ids))
	for _, e := range h.Kept {
		if t.data.types[e.Type].Meaning != query.Hide {
			linked[e.Source], linked[e.Target] = true, true
		}
	}
	for _, q := range t.Questions {
		split.Askers = append(split.Askers, t.data.kinds[q.Node])
		if !linked[q.Node] {
			split.Cold++
		}
	}
	slices.Sort(split.Askers)
	split.Askers = slices.Compact(split.Askers)
	return split
}

func (*recommendTask) controls() []*method {
	return []*method{{Result: Result{Name: popularity}}}
}

func (t *recommendTask) score(ctx context.Context, m *method) (err error) {
	var lists [][]uint32
	switch {
	case m.Settings != nil:
		lists, err = t.recommended(ctx, m)
	case m.Name == popularity:
		lists, err = t.Popular(t.kept, t.data.kinds, t.K), ctx.Err()
	default:
		return nil
	}
	if err != nil {
		return err
	}
	recall, ndcg := t.Score(lists, t.K)
	m.Recommend = &RecommendScores{recall, ndcg}
	return nil
}

// recommended returns the lists of a database that has the method's model.
func (t *recommendTask) recommended(ctx context.Context, m *method) (lists [][]uint32, err error) {
	o := t.options
	db, err := query.Open("", &query.Options{
		InMemory: true, Threads: o.Threads, Device: o.Device, CacheBytes: o.CacheBytes, MemoryBytes: o.MemoryBytes,
		Progress: o.Progress, Logger: o.Logger,
	})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, db.Close()) }()
	start := time.Now()
	if err := t.prepare(ctx, db, *m.Settings); err != nil {
		return nil, err
	}
	stats, err := db.Stats()
	if err != nil {
		return nil, err
	}
	m.Took, m.Ratio = cmp.Or(m.Took, new(time.Since(start))), cmp.Or(m.Ratio, stats.Ratio)

	lists = make([][]uint32, len(t.Questions))
	failures := make([]error, len(t.Questions))
	err = parallel.For(ctx, o.Threads, len(t.Questions), 1, func(_, i, _ int) {
		lists[i], failures[i] = t.ask(ctx, db, t.Questions[i])
	})
	return lists, cmp.Or(err, cmp.Or(failures...))
}

// prepare fills an empty database with the kept edges, and readies its recommender.
func (t *recommendTask) prepare(ctx context.Context, db *query.DB, settings query.Settings) error {
	for _, edgeType := range t.data.types { // which also declares one that has lost all its edges
		if err := cmp.Or(db.SetFactor(ctx, edgeType.Name, edgeType.Factor), db.SetMeaning(ctx, edgeType.Name, edgeType.Meaning)); err != nil {
			return err
		}
	}
	if _, err := db.Import(ctx, t.data.eventLoader(t.kept, settings.UsesFeatures()), nil); err != nil {
		return err
	}
	if err := db.Train(ctx, settings); err != nil {
		return err
	}
	return db.PrepareRecommender(ctx)
}

func (t *recommendTask) ask(ctx context.Context, db *query.DB, q measure.Question) (list []uint32, err error) {
	options := []query.ReadOption{query.OfType(t.data.types[q.Type].Name), query.OrPopular(nil)}
	if len(t.Kinds) > 0 {
		options = append(options, query.OfKind(t.Kinds...))
	}
	results, err := db.Recommend(ctx, t.data.ids[q.Node], t.K, options...)
	for _, result := range results {
		list = append(list, t.data.numbers[result.ID])
	}
	return list, err
}
