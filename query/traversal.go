package query

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/query/internal/meter"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/traverse"
	"github.com/gelsumm/gelsumm/store"
)

// Errors of the graph queries.
var (
	// ErrNoPath means that no path joins the two nodes.
	ErrNoPath = traverse.ErrNoPath
	// ErrWorkLimit means that a graph query gave no answer, because it needed more work than MaxWork allows.
	ErrWorkLimit = traverse.ErrWorkLimit
)

// traversal holds the options of the graph queries.
type traversal struct {
	Types     []string      `msgpack:",omitempty"`
	Within    bool          `msgpack:",omitempty"`
	MaxWork   int           `msgpack:",omitempty"`
	Cost      traverse.Cost `msgpack:",omitempty"`
	WithPaths bool          `msgpack:",omitempty"`
	Seeds     int           `msgpack:",omitempty"`
}

// OfTypes makes a graph query follow only the edges of these types, with their own weights, as OfType does for one.
// Otherwise it follows every edge that shapes the vectors, with the weights of Snapshot.Weight. A type that the graph
// has never had gives ErrNoMatch, and a Dislike or a Hide gives ErrBadSetting.
func OfTypes(names ...string) ReadOption {
	return func(o *readOptions) { o.Types = append(o.Types, names...) }
}

// Within keeps a graph query from passing through the nodes that its filters reject. Without it they choose only the results.
func Within() ReadOption { return func(o *readOptions) { o.Within = true } }

// MaxWork bounds the work of a graph query, which fails with ErrWorkLimit if it needs more. A visit to an edge counts 1,
// and a read of a node or of its edges 100. The default, which 0 stands for, is 50 million: a few seconds.
func MaxWork(units int) ReadOption { return func(o *readOptions) { o.MaxWork = units } }

// traversalOptions applies the options of a graph query. Of those that only some graph queries take, it takes the named ones.
func (db *DB) traversalOptions(call string, k int, options []ReadOption, takes ...string) (*readOptions, error) {
	o, err := db.listOptions(call, forSimilar|typeOptions|graphOptions, k, options)
	if err != nil {
		return nil, err
	}
	for _, option := range []struct {
		name  string
		given bool
	}{
		{"UseModel", o.Model != ""}, {"ReportGeneration", o.generation != nil},
		{"MinScore", !math.IsInf(o.floor(), -1)}, {"Offset", o.Offset != 0}, {"Exact", o.Exact}, {"WithPaths", o.WithPaths},
		{"ByWeight", o.Cost == traverse.Weights}, {"ByInverseWeight", o.Cost == traverse.Inverse}, {"Seeds", o.Seeds != 0},
	} {
		if option.given && !slices.Contains(takes, option.name) {
			return nil, fmt.Errorf("%w: %s does not take the option %s", ErrBadSetting, call, option.name)
		}
	}
	return o, nil
}

// traversalOption names one of the options that are set, or is empty.
func (t *traversal) traversalOption() string {
	switch {
	case t.Types != nil:
		return "OfTypes"
	case t.Within:
		return "Within"
	case t.MaxWork != 0:
		return "MaxWork"
	case t.Cost != traverse.Hops:
		return "ByWeight or ByInverseWeight"
	case t.WithPaths:
		return "WithPaths"
	case t.Seeds != 0:
		return "Seeds"
	}
	return ""
}

// traversalRules returns where the options let a query go in this view.
func (o *readOptions) traversalRules(v *store.View) (traverse.Rules, error) {
	rules := traverse.Rules{
		Forward: o.Direction != In, Backward: o.Direction != Out, Cost: o.Cost, Keep: o.on(v), Within: o.Within, MaxWork: o.MaxWork,
	}
	if o.MaxWork < 0 {
		return rules, fmt.Errorf("%w: the most work is %d; it cannot be negative", ErrBadSetting, o.MaxWork)
	}
	names := o.Types
	if o.EdgeType != nil {
		names = append([]string{*o.EdgeType}, names...)
	}
	if err := checkTypes(v, names...); err != nil {
		return rules, err
	}
	for _, name := range names {
		number, _ := v.Types().Find(name)
		if meaning := v.Types().At(number).Meaning(); meaning != store.Interest {
			return rules, fmt.Errorf("%w: the type %.200q is a %s, which no query follows; read its edges with EdgesOf", ErrBadSetting, name, meaning)
		}
		rules.Types = append(rules.Types, number)
	}
	return rules, nil
}

// traverse runs a graph query that needs no model on a snapshot.
func (g *localGraph) traverse(ctx context.Context, o *readOptions, run func(*store.View, traverse.Rules) error) (err error) {
	defer g.meters.views.Record(meter.Now(), &err)
	if err := ctx.Err(); err != nil {
		return err
	}
	return g.view(func(v *store.View) error {
		rules, err := o.traversalRules(v)
		if err != nil {
			return err
		}
		return run(v, rules)
	})
}

// explained adds to the outcome of a query any filter that nothing has, which may be why it found nothing or gave up.
func (g *localGraph) explained(ctx context.Context, v *store.View, o *readOptions, foundAny bool, err error) error {
	return cmp.Or(g.checkFilters(ctx, v, &o.filters, foundAny), err)
}

func numberOf(v *store.View, id string) (uint32, error) {
	number := v.Number(id)
	if number == csr.None {
		return number, model.NodeError(ErrUnknownNode, id)
	}
	return number, nil
}
