package query

import (
	"fmt"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/search"
	"github.com/gelsumm/gelsumm/store"
)

// A ReadOption changes one read. A read ignores those that do not concern it.
type ReadOption func(*readOptions)

type readOptions struct {
	model       string
	chooseModel func(*store.View) (string, error) // in place of model, if set
	noTrain     bool
	generation  *uint64
	predictor   *Predictor
	topLabels   int

	filters         []func(Node) bool
	propertyFilters []func(Node, Properties) bool
	properties      *map[string]Properties
	minScore        *float64
	exact           bool
	reasons         int

	kinds, labels []string // that OfKind and WithLabel name
	checkFilters  bool
	recommendOptions
}

// UseModel reads the named model instead of the one trained last.
func UseModel(name string) ReadOption { return func(o *readOptions) { o.model = name } }

// NoTrain reads what is stored, however stale, or fails with ErrNotTrained.
func NoTrain() ReadOption { return func(o *readOptions) { o.noTrain = true } }

// ReportGeneration stores the number of the generation that answered the read. A graph never uses a number twice.
func ReportGeneration(generation *uint64) ReadOption {
	return func(o *readOptions) { o.generation = generation }
}

// Where keeps the results for which keep is true. It is called on the caller's goroutine, perhaps more
// than once for a node. A result must pass every Where, OfKind and WithLabel given.
func Where(keep func(Node) bool) ReadOption {
	return func(o *readOptions) {
		if keep != nil {
			o.filters = append(o.filters, keep)
		}
	}
}

// OfKind keeps the results that are of one of these kinds.
func OfKind(kinds ...string) ReadOption {
	filter := Where(func(n Node) bool { return slices.Contains(kinds, n.Kind) })
	return func(o *readOptions) {
		filter(o)
		o.kinds = append(o.kinds, kinds...)
	}
}

// WithLabel keeps the results that have one of these labels.
func WithLabel(labels ...string) ReadOption {
	filter := Where(func(n Node) bool {
		return slices.ContainsFunc(n.Labels, func(label string) bool { return slices.Contains(labels, label) })
	})
	return func(o *readOptions) {
		filter(o)
		o.labels = append(o.labels, labels...)
	}
}

// MinScore keeps the results whose score is at least this.
func MinScore(score float64) ReadOption { return func(o *readOptions) { o.minScore = &score } }

// Exact makes a search for similar nodes compare every node. It loads the whole graph for the call.
func Exact() ReadOption { return func(o *readOptions) { o.exact = true } }

// Explain gives each Recommendation up to this many reasons of each sort.
func Explain(reasons int) ReadOption { return func(o *readOptions) { o.reasons = reasons } }

// maxHits is the most results that one search returns.
const maxHits = 1_000_000

// criteria say which results a search wants.
type criteria struct {
	readOptions
	k     int
	floor float64 // the least score
}

func newCriteria(k int, options []ReadOption) (*criteria, error) {
	q := &criteria{k: k, floor: math.Inf(-1)}
	for _, option := range options {
		option(&q.readOptions)
	}
	if q.minScore != nil {
		q.floor = *q.minScore
	}
	switch {
	case k < 1 || k > maxHits:
		return nil, fmt.Errorf("%w: k is %d; it must be from 1 to %d", ErrBadSetting, k, maxHits)
	case math.IsNaN(q.floor):
		return nil, fmt.Errorf("%w: the minimum score is not a number", ErrBadSetting)
	case q.reasons < 0:
		return nil, fmt.Errorf("%w: the number of reasons is negative", ErrBadSetting)
	}
	return q, nil
}

// on returns the criteria as a search of this view takes them.
func (q *criteria) on(v *store.View) *search.Criteria {
	c := &search.Criteria{K: q.k, Floor: q.floor, Exact: q.exact}
	if len(q.filters)+len(q.propertyFilters) > 0 {
		c.Keep = func(number uint32, node store.Node) bool { return q.keeps(v, number, Node(node)) }
	}
	return c
}

func (q *criteria) keeps(v *store.View, number uint32, node Node) bool {
	if slices.ContainsFunc(q.filters, func(keep func(Node) bool) bool { return !keep(node) }) {
		return false
	}
	if len(q.propertyFilters) == 0 {
		return true
	}
	properties := v.Properties(number)
	return !slices.ContainsFunc(q.propertyFilters, func(keep func(Node, Properties) bool) bool { return !keep(node, properties) })
}
