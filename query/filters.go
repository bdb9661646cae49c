package query

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/gelsumm/gelsumm/store"
)

// filters say which nodes may be results. A node must pass them all.
type filters struct {
	Kinds, Labels [][]string `msgpack:",omitempty"` // a node needs one of each list
	CheckLabels   bool       `msgpack:",omitempty"`
	HasWhere      bool       `msgpack:",omitempty"`
	SeeProperties bool       `msgpack:",omitempty"` // where needs them

	where func(Node, Properties) bool      // in the caller's program
	ask   func(question, answer any) error // reaches that program from the serving one; nil in a local call

	cached bool // properties come from the cache, which a scan of all nodes would flush
}

// OfKind keeps the results that are of one of these kinds. A kind that no node has gives ErrNoMatch.
func OfKind(kinds ...string) ReadOption {
	return func(o *readOptions) { o.Kinds = append(o.Kinds, kinds) }
}

// WithLabel keeps the results that have one of these labels. If nothing is found, and
// no node has one of them, the error is ErrNoMatch.
func WithLabel(labels ...string) ReadOption {
	return func(o *readOptions) { o.Labels = append(o.Labels, labels) }
}

// CheckFilters makes a label of WithLabel that no node has an ErrNoMatch even if the other labels give results.
// Use it where people type the labels.
func CheckFilters() ReadOption { return func(o *readOptions) { o.CheckLabels = true } }

// Where keeps the results for which keep is true. It is called on the caller's goroutine, perhaps more
// than once for a node. A result must pass every Where, OfKind and WithLabel given.
func Where(keep func(Node) bool) ReadOption {
	return func(o *readOptions) {
		if keep != nil {
			o.and(func(node Node, _ Properties) bool { return keep(node) })
		}
	}
}

// WhereProperties is Where for a function that also sees the node's properties, which may be nil.
func WhereProperties(keep func(Node, Properties) bool) ReadOption {
	return func(o *readOptions) {
		if keep != nil {
			o.and(keep)
			o.SeeProperties = true
		}
	}
}

func (f *filters) and(keep func(Node, Properties) bool) {
	earlier := f.where
	f.where, f.HasWhere = keep, true
	if earlier != nil {
		f.where = func(node Node, properties Properties) bool {
			return earlier(node, properties) && keep(node, properties)
		}
	}
}

// on returns the filters as a search of this view takes them, or nil if there are none.
func (f *filters) on(v *store.View) func(number uint32, node store.Node) bool {
	if f.Kinds == nil && f.Labels == nil && !f.HasWhere {
		return nil
	}
	if f.HasWhere && f.ask != nil {
		return (&remoteFilter{filters: f, view: v, verdicts: map[uint32]bool{}}).keeps
	}
	return func(number uint32, node store.Node) bool {
		if described := f.describes(node); !described || f.where == nil {
			return described
		}
		return f.where(Node(node), f.propertiesOf(v, number))
	}
}

func (f *filters) propertiesOf(v *store.View, number uint32) Properties {
	if !f.SeeProperties {
		return nil
	}
	if f.cached {
		return store.CloneProperties(v.Descriptions().Properties(number))
	}
	return v.Properties(number)
}

// describes reports whether a node has the kinds and labels.
func (f *filters) describes(node store.Node) bool {
	for _, kinds := range f.Kinds {
		if !slices.Contains(kinds, node.Kind) {
			return false
		}
	}
	for _, labels := range f.Labels {
		if !slices.ContainsFunc(node.Labels, func(label string) bool { return slices.Contains(labels, label) }) {
			return false
		}
	}
	return true
}

// A tag is a kind or a label.
type tag struct{ what, name string }

func (t tag) on(node store.Node) bool {
	if t.what == "kind" {
		return node.Kind == t.name
	}
	return slices.Contains(node.Labels, t.name)
}

// checkFilters returns an ErrNoMatch for each kind or label of the filters that no node has, as a misspelt one.
func (g *localGraph) checkFilters(ctx context.Context, v *store.View, f *filters, foundAny bool) error {
	var unseen []tag
	doubt := func(what string, lists [][]string) {
		for _, names := range lists {
			if foundAny && len(names) == 1 { // the results have it
				continue
			}
			for _, name := range names {
				if t := (tag{what, name}); !g.examples.has(v, t) {
					unseen = append(unseen, t)
				}
			}
		}
	}
	doubt("kind", f.Kinds)
	if !foundAny || f.CheckLabels {
		doubt("label", f.Labels)
	}
	if len(unseen) == 0 {
		return nil
	}
	for number, node := range v.Nodes(ctx) {
		unseen = slices.DeleteFunc(unseen, func(t tag) bool {
			if t.on(node) {
				g.examples.Store(t, number)
			}
			return t.on(node)
		})
		if len(unseen) == 0 {
			return nil
		}
	}
	var absent []error
	for _, t := range unseen {
		absent = append(absent, fmt.Errorf("%w: no node has the %s %.200q", ErrNoMatch, t.what, t.name))
	}
	return errors.Join(absent...)
}

// examples maps a tag to the number of a node that had it, which spares the next check a pass over the nodes.
type examples struct{ sync.Map }

func (e *examples) has(v *store.View, t tag) bool {
	number, known := e.Load(t)
	return known && t.name != "" && t.on(v.Node(number.(uint32))) // a removed node has the empty kind
}
