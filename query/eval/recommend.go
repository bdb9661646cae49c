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
	"github.com/gelsumm/gelsumm/query/internal/recommend"
)

// DefaultK is the length of the lists that Recommend scores unless told otherwise, as in most papers.
const DefaultK = 20

// mostK bounds the memory of the lists, which are all held at once.
const mostK = 10_000

// Askers says what a list is made for.
type Askers string

// The askers. A session or a basket is made of one node's hidden edges, so the recommender has not seen it.
const (
	Nodes    Askers = "nodes"    // the default
	Sessions Askers = "sessions" // the edges in order of time ask for the last
	Baskets  Askers = "baskets"  // some of the edges, at random, ask for the others
)

// A RecommendPlan says what the task Recommend asks. A directed edge is asked for by its source, and an
// undirected one by both its ends.
type RecommendPlan struct {
	Split Split    // the default is ByTime where the edges have times
	Types []string // of the edges to ask for; none means every Interest whose factor is not 0. The others are evidence.
	Kinds []string // if any, only nodes of these kinds are asked for, as with query.OfKind
	K     int      // at most 10,000; 0 means DefaultK

	Ask        Askers
	BasketSize int // under Baskets; 0 means 1, as for "also bought"
	// Known asks with query.Known, and takes a weight as a count of events, of which it hides the last. For Nodes the
	// default split is then LastOfEach, and ByTime is refused, since only an edge's latest time is known.
	Known bool
	// Options are those that the service passes, such as filters, rules and Novelty. Their functions are called on one
	// goroutine at a time. OfType, OfKind, Known and Ordered fill in the fields above that are not set, and InDirection(In)
	// is refused. The control takes none of the others.
	Options []query.ReadOption
}

// adoptOptions makes the questions be about the edges that the options ask for.
func (p *RecommendPlan) adoptOptions() error {
	asked := recommend.AskedBy(p.Options)
	if asked.Type != nil && len(p.Types) == 0 {
		p.Types = []string{*asked.Type}
	}
	if asked.Kinds != nil && len(p.Kinds) == 0 {
		p.Kinds = asked.Kinds[0]
	}
	if asked.Ordered {
		p.Ask = cmp.Or(p.Ask, Sessions)
	}
	p.Known = p.Known || asked.Known
	switch {
	case asked.Type != nil && slices.ContainsFunc(p.Types, func(name string) bool { return name != *asked.Type }):
		return fmt.Errorf("%w: the options ask for the type %.200q, and the plan for %.200q", query.ErrBadSetting, *asked.Type, p.Types)
	case asked.Ordered && p.Ask != Sessions:
		return fmt.Errorf("%w: the option Ordered is only for asking by %s", query.ErrBadSetting, Sessions)
	case asked.Incoming:
		return fmt.Errorf("%w: InDirection(In) cannot be scored, since a directed edge is asked for by its source", query.ErrBadSetting)
	}
	return nil
}

func (p RecommendPlan) resolved() (RecommendPlan, error) {
	if err := p.adoptOptions(); err != nil {
		return p, err
	}
	p.Types, p.Kinds, p.Options = slices.Clone(p.Types), slices.Clone(p.Kinds), slices.Clone(p.Options)
	p.K, p.Ask = cmp.Or(p.K, DefaultK), cmp.Or(p.Ask, Nodes)
	switch {
	case p.Ask != Nodes && p.Ask != Sessions && p.Ask != Baskets:
		return p, fmt.Errorf("%w: ask is %.40q; choose from %s, %s, %s", query.ErrBadSetting, p.Ask, Nodes, Sessions, Baskets)
	case p.BasketSize < 0 || p.BasketSize > 0 && p.Ask != Baskets:
		return p, fmt.Errorf("%w: the basket size is %d; it must be at least 1, and is only for asking by baskets", query.ErrBadSetting, p.BasketSize)
	case p.Known && p.Ask == Nodes && p.Split == ByTime:
		return p, fmt.Errorf("%w: repeats cannot be split by time, since an edge keeps only its latest; choose the split %s", query.ErrBadSetting, LastOfEach)
	}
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
	Cold      int      // the questions whose node, or whole basket, has no edge left, which get what is popular
	Askers    []string // the kinds of the asking nodes, sorted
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

	cold        []bool // by question
	wantedKinds map[string]bool
}

func newRecommendTask(e *Evaluation) (task, error) {
	plan, data := e.plan.Recommend, e.data
	asked, err := data.markAsked(plan)
	if err != nil {
		return nil, err
	}
	random := e.random(recommendStream)
	if plan.Split == "" && plan.Known && plan.Ask == Nodes && measure.HaveTimes(data.events, e.plan.Hide) {
		plan.Split = LastOfEach
	}
	plan.Split = plan.Split.orDefault(data.events, e.plan.Hide)
	var h measure.Holdout
	if plan.Ask != Nodes && plan.Split == AtRandom {
		h, err = measure.HideAskers(data.events, len(data.ids), e.plan.Hide, random)
	} else {
		h, err = plan.Split.hide(data.events, len(data.ids), e.plan.Hide, random)
	}
	if err != nil {
		return nil, err
	}
	cut := map[Askers]measure.Cut{Sessions: measure.Sessions(plan.Known), Baskets: measure.Baskets(max(plan.BasketSize, 1))}[plan.Ask]
	if plan.Known && cut == nil {
		h.KeepRepeats()
	}
	t := &recommendTask{Ranking: measure.NewRanking(h.Hidden, cut, random), RecommendPlan: plan, kept: h.Kept, data: data, options: e.plan.Options}
	t.Repeats = plan.Known
	switch {
	case len(t.Questions) > 0:
	case plan.Ask == Sessions:
		return nil, errors.New("no node has hidden edges with two different times")
	default:
		return nil, errors.New("no node has more hidden edges than a basket holds; hide more, or choose the split random")
	}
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
		cold := !linked[q.Node]
		if t.Given != nil {
			cold = !slices.ContainsFunc(t.Given[q], func(item measure.Item) bool { return linked[item.Node] })
		}
		t.cold = append(t.cold, cold)
		if cold {
			split.Cold++
		}
	}
	t.wantedKinds = map[string]bool{}
	for _, e := range h.Hidden {
		t.wantedKinds[t.data.kinds[e.Target]] = t.wantedKinds[t.data.kinds[e.Target]] || e.Forward
		t.wantedKinds[t.data.kinds[e.Source]] = t.wantedKinds[t.data.kinds[e.Source]] || e.Backward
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
	m.Recommend = t.scores(lists)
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
	threads := o.Threads
	if len(t.Options) > 0 {
		threads = 1
	}
	err = parallel.For(ctx, threads, len(t.Questions), 1, func(_, i, _ int) {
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
	if _, err := db.Import(ctx, t.data.eventLoader(t.kept), nil); err != nil {
		return err
	}
	if len(t.data.featureProperties) > 0 {
		if err := db.SetFeatureProperties(ctx, t.data.featureProperties...); err != nil {
			return err
		}
	}
	if err := db.Train(ctx, settings); err != nil {
		return err
	}
	return db.PrepareRecommender(ctx, t.readOptions()...)
}

// readOptions returns the service's options, for the model that is being scored.
func (t *recommendTask) readOptions() []query.ReadOption {
	return append(slices.Clip(t.Options), query.UseModel(""))
}

func (t *recommendTask) ask(ctx context.Context, db *query.DB, q measure.Question) (list []uint32, err error) {
	options := append(t.readOptions(), query.OfType(t.data.types[q.Type].Name), query.OrPopular(nil))
	if t.Known {
		options = append(options, query.Known())
	}
	if len(t.Kinds) > 0 {
		options = append(options, query.OfKind(t.Kinds...))
	}
	var results []query.Recommendation
	if t.Given == nil {
		results, err = db.Recommend(ctx, t.data.ids[q.Node], t.K, options...)
	} else {
		var basket []query.BasketItem
		for _, item := range t.Given[q] {
			given := query.BasketItem{ID: t.data.ids[item.Node], Weight: item.Weight}
			if t.Ask == Sessions {
				given.Time = time.UnixMilli(item.Time)
			}
			basket = append(basket, given)
		}
		results, err = db.RecommendForBasket(ctx, basket, t.K, options...)
	}
	for _, result := range results {
		if node, known := t.data.numbers[result.ID]; known { // Among may name others
			list = append(list, node)
		}
	}
	return list, err
}
