package query

import (
	"fmt"
	"time"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/query/internal/recommend"
	"github.com/gelsumm/gelsumm/store"
)

// rules are the options that shape a list of recommended or trending nodes.
type rules struct {
	Among    []string            `msgpack:",omitempty"`
	HasAmong bool                `msgpack:",omitempty"`
	Without  []string            `msgpack:",omitempty"`
	Vary     []recommend.Variety `msgpack:",omitempty"`
	Novelty  *float64            `msgpack:",omitempty"`
	Boosted  []string            `msgpack:",omitempty"`
	HasBoost bool                `msgpack:",omitempty"`
	Window   *time.Duration      `msgpack:",omitempty"`

	boost func(Node, Properties) float64 // in the caller's program
}

// Among ranks just these ids, such as the results of a text search. Each comes back once, even one that the asking node
// has an edge to, unless a dislike, a hide, a filter or a rule leaves it out. The ids that no node has come last, in
// their order, with the score -1000; no filter judges them. A cold start is answered as with OrPopular.
func Among(ids ...string) ReadOption {
	return func(o *readOptions) { o.Among, o.HasAmong = append(o.Among, ids...), true }
}

// Without leaves these ids out, such as those that the page shows elsewhere.
func Without(ids ...string) ReadOption {
	return func(o *readOptions) { o.Without = append(o.Without, ids...) }
}

// Boost adds a number to each score. In a recommendation, 1 stands for e times the odds. Several boosts add up.
// The function is called on the caller's goroutine, perhaps more than once for a node. It must not change its
// arguments, which are shared.
//
// It sees the best 200 or so candidates that are left, and the nodes named in also. So to lift a node from anywhere in
// the graph, such as a sponsored one, name it there.
func Boost(boost func(Node, Properties) float64, also ...string) ReadOption {
	return func(o *readOptions) {
		if boost == nil {
			return
		}
		earlier := o.boost
		o.boost, o.HasBoost, o.Boosted = boost, true, append(o.Boosted, also...)
		if earlier != nil {
			o.boost = func(node Node, p Properties) float64 { return earlier(node, p) + boost(node, p) }
		}
	}
}

// Vary allows at most this many results for each value of a property, over all pages. A node whose property is a list
// counts for each of its values, and one without the property is not limited.
func Vary(property string, most int) ReadOption {
	return func(o *readOptions) { o.Vary = append(o.Vary, recommend.Variety{Property: property, Most: most}) }
}

// Novelty goes from 0, for the likeliest nodes, to 1, for those that are most particular to the query. It raises the nodes
// that mostly go with the query's own, and lowers the popular ones.
// The default is 0, and 0.5 for a basket of one item that is no session, if the asked edges have times.
func Novelty(x float64) ReadOption { return func(o *readOptions) { o.Novelty = &x } }

// ReportUnknown stores the ids of a basket, and of Among, that no node has, each once. If a basket fails with
// ErrUnknownNode, the error names its ids instead.
func ReportUnknown(ids *[]string) ReadOption { return func(o *readOptions) { o.unknown = ids } }

func (r *rules) checkRules() error {
	for _, rule := range r.Vary {
		if limits.Name("property name", rule.Property, limits.MaxName) != nil || rule.Most < 1 {
			return fmt.Errorf("%w: Vary has the property %.40q and the number %d; it needs a name and at least 1", ErrBadSetting, rule.Property, rule.Most)
		}
	}
	if r.Novelty != nil && !(*r.Novelty >= 0 && *r.Novelty <= 1) {
		return fmt.Errorf("%w: the novelty is %v; it must be from 0 to 1", ErrBadSetting, *r.Novelty)
	}
	if r.Window != nil && *r.Window < time.Millisecond {
		return fmt.Errorf("%w: the window is %v; it must be at least 1ms", ErrBadSetting, *r.Window)
	}
	return nil
}

// rulesOn returns the rules as a ranking in this view takes them.
func (o *readOptions) rulesOn(v *store.View) recommend.Rules {
	r := recommend.Rules{Among: o.Among, Without: o.Without, Vary: o.Vary, Novelty: o.Novelty, Boosted: o.Boosted}
	if o.HasAmong && r.Among == nil {
		r.Among = []string{}
	}
	if !o.HasBoost {
		return r
	}
	descriptions := v.Descriptions()
	r.Boost = func(number uint32) (boost float64) {
		node, properties := Node(*descriptions.Node(number)), descriptions.Properties(number)
		if o.ask == nil {
			return o.boost(node, properties)
		}
		_ = o.ask([]candidate{{Node: node, Properties: properties, Boost: true}}, &boost) // the call fails with that error
		return boost
	}
	return r
}
