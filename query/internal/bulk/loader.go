// Package bulk carries out an import. A [Loader] collects it compactly into a [Batch]. That is stored as one
// transaction or, if it is large, as a rewrite of the graph.
package bulk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/store"
)

// Attributes are what an import says of one node. A zero field says nothing.
type Attributes struct {
	Kind, Split string
	Labels      []string
	Indices     []uint32 // with Values, the sparse features
	Values      []float32
	Properties  map[string]any // nil removes one
}

// Report counts what an import was given and what became of it.
type Report struct{ Nodes, Edges, Duplicates, SelfLoops, ZeroWeights, Placed int }

// Loader numbers nodes in the order in which they are first named. Naming a node adds it.
// It copies what it keeps, so callers may reuse their buffers. The zero value is ready to use.
type Loader struct {
	// Admit, if set, is asked now and then whether the input may grow further.
	Admit func(estimate.Size) error
	// Area, which may be nil, takes the edges once Admit has started it. The Batch lives no longer than it.
	Area *spill.Area

	// Sum makes repeated edges add up, a stored one included. A weight may then be negative.
	Sum bool

	// Stored are the types of the graph that is being added to, whose directions need not be repeated.
	Stored store.Types

	size       estimate.Size
	unchecked  int // numbers kept since Admit was last asked
	numbers    numbering
	ids        []string
	attributes map[uint32]*Attributes
	edges      csr.Edges    // the plain ones,
	queue      []queuedEdge // but for the last few
	typed      []store.TypedEdge
	typedMoved bool // to the area
	types      store.Types
	meanings   map[string]store.Meaning // as declared, by type
	rated      []string                 // see DeclareRatings
	counted    map[string]bool          // the types whose edges are events
	supernodes numbering
	partition  csr.Partition
	superedges matrixSums // nil unless some were given
	report     Report
}

// AddNode adds a node, which need have no edge.
func (l *Loader) AddNode(id string) error {
	_, err := l.number(id)
	return err
}

// An Edge is an edge as it is given to a Loader.
type Edge struct {
	Source, Target string
	Type           string
	Directed       bool // else it goes as its type does
	Weight         float64
	Time           time.Time // zero is none
}

// AddEdge is Add for an edge with no type and no time.
func (l *Loader) AddEdge(a, b string, weight float64) error {
	return l.Add(Edge{Source: a, Target: b, Weight: weight})
}

// Add adds an edge and its ends. A self loop or a zero weight is counted and adds only the ends.
func (l *Loader) Add(e Edge) error {
	plain := e.Type == "" && !e.Directed && e.Time.IsZero()
	if plain && (l.Stored.Plain() || !l.Stored.Directed("")) && l.enqueue(e.Source, e.Target, e.Weight) {
		return l.admit()
	}
	directed := e.Directed || l.Directed(e.Type)
	plain = plain && !directed
	if !plain {
		if err := cmp.Or(limits.TypeName(e.Type), limits.Time(e.Time)); err != nil {
			return err
		}
	}
	u, v, kept, err := l.ends(e.Source, e.Target, e.Weight)
	if !kept {
		return err
	}
	number, err := l.declare(e.Type, directed, plain)
	switch {
	case err != nil:
	case e.Weight < 0: // it must meet the stored edge, and leaves its time as it is
		l.typed = append(l.typed, l.types.Oriented(store.TypedEdge{Source: u, Target: v, Type: number, Weight: e.Weight, Time: store.NoTime}))
	case plain:
		l.edges.Add(u, v, e.Weight)
	default:
		l.typed = append(l.typed, l.types.Oriented(store.TypedEdge{Source: u, Target: v, Type: number, Weight: e.Weight, Time: edit.StoredTime(e.Time)}))
	}
	return err
}

// Directed reports whether a type is directed, in the graph or by the edges added so far.
func (l *Loader) Directed(name string) bool { return l.Stored.Directed(name) || l.types.Directed(name) }

// DeclareType settles a type's direction, or checks it. A type that the import gives no edge is not stored.
func (l *Loader) DeclareType(name string, directed bool) error {
	if err := limits.TypeName(name); err != nil {
		return err
	}
	l.drain()
	_, err := l.declare(name, directed, name == "" && !directed)
	return cmp.Or(l.Stored.CheckDirection(name, directed), err)
}

// declare returns the loader's own number for a type. Plain edges alone need no record of types.
func (l *Loader) declare(name string, directed, plain bool) (uint32, error) {
	if plain && l.types.Plain() {
		return 0, nil
	}
	return l.types.Declare(name, directed, &store.Head{Edges: l.edges.Len()})
}

// ends adds an edge's nodes, and reports whether the edge is to be kept.
func (l *Loader) ends(a, b string, weight float64) (u, v uint32, kept bool, err error) {
	if err := limits.Weight(weight); err != nil && weight != 0 && (!l.Sum || limits.Weight(-weight) != nil) {
		return 0, 0, false, err
	}
	u, err = l.number(a)
	if err == nil {
		v, err = l.number(b)
	}
	switch {
	case err != nil:
	case u == v:
		l.report.SelfLoops++
	case weight == 0:
		l.report.ZeroWeights++
	default:
		kept = true
	}
	return u, v, kept, err
}

// SetKind sets a node's kind.
func (l *Loader) SetKind(id, kind string) error {
	return l.describe(id, limits.Text("kind", kind), func(a *Attributes) {
		l.size.AttributeText -= len(a.Kind)
		a.Kind = l.keep(kind, &l.size.AttributeText)
	})
}

// AddLabel gives a node a label.
func (l *Loader) AddLabel(id, label string) error {
	return l.describe(id, limits.Text("label", label), func(a *Attributes) {
		if !slices.Contains(a.Labels, label) {
			a.Labels = append(a.Labels, l.keep(label, &l.size.AttributeText))
			l.size.AttributeText += estimate.LabelBytes
		}
	})
}

// SetSplit puts a node in the split train, val or test.
func (l *Loader) SetSplit(id, split string) error {
	return l.describe(id, limits.Split(split), func(a *Attributes) { a.Split = strings.Clone(split) })
}

// SetFeatures sets a node's sparse features. Indices ascend.
func (l *Loader) SetFeatures(id string, indices []uint32, values []float32) error {
	return l.describe(id, limits.Features(indices, values), func(a *Attributes) {
		l.size.Features, l.unchecked = l.size.Features+len(values), l.unchecked+len(values)
		a.Indices, a.Values = append([]uint32{}, indices...), slices.Clone(values)
	})
}

// SetProperty sets a property of a node; nil removes the stored one.
func (l *Loader) SetProperty(id, name string, value any) error {
	const entryBytes = 96 // in a map, with a boxed value
	value, err := limits.Property(name, value)
	return l.describe(id, err, func(a *Attributes) {
		if a.Properties == nil {
			a.Properties = map[string]any{}
		}
		bytes := store.PropertyBytes(value)
		a.Properties[l.keep(name, &l.size.AttributeText)] = value
		l.size.AttributeText, l.unchecked = l.size.AttributeText+bytes+entryBytes, l.unchecked+bytes/bytesPerNumber
	})
}

// SetDenseFeatures sets all of a node's features from index 0 on.
func (l *Loader) SetDenseFeatures(id string, values []float32) error {
	return l.SetFeatures(id, edit.DenseIndices(values), values)
}

// SetSupernode puts a node in the supernode of that name.
func (l *Loader) SetSupernode(id, supernode string) error {
	if err := limits.Text("supernode", supernode); err != nil {
		return err
	}
	u, err := l.number(id)
	if err != nil {
		return err
	}
	for len(l.partition.Supernode) <= int(u) {
		l.partition.Supernode = append(l.partition.Supernode, csr.None)
	}
	p, known := l.supernodes.get(supernode)
	switch placed := l.partition.Supernode[u]; {
	case placed != csr.None && known && placed == p:
		return nil
	case placed != csr.None:
		return fmt.Errorf("%w: node %.40q is in two supernodes", limits.ErrInvalid, id)
	case !known:
		p = uint32(l.partition.Count)
		l.supernodes.set(l.keep(supernode, &l.size.Text), p)
		l.partition.Count++
	}
	l.partition.Supernode[u] = p
	l.report.Placed++
	return nil
}

func (l *Loader) describe(id string, invalid error, set func(*Attributes)) error {
	if invalid != nil {
		return invalid
	}
	u, err := l.number(id)
	if err != nil {
		return err
	}
	if l.attributes == nil {
		l.attributes = map[uint32]*Attributes{}
	}
	if l.attributes[u] == nil {
		l.attributes[u] = &Attributes{}
	}
	set(l.attributes[u])
	return nil
}

// admit asks Admit, if enough has been kept since it was last asked.
func (l *Loader) admit() error {
	const checkEvery = 1 << 14
	if l.unchecked < checkEvery || l.Admit == nil {
		return nil
	}
	err := l.Admit(l.Size())
	if err == nil {
		err = l.moveEdges(checkEvery)
	}
	if err == nil {
		l.unchecked = 0
	}
	return err
}

func (l *Loader) number(id string) (uint32, error) {
	l.drain()
	l.unchecked++
	if err := l.admit(); err != nil {
		return 0, err
	}
	if u, known := l.numbers.get(id); known {
		return u, nil
	}
	if err := limits.Text("node id", id); err != nil {
		return 0, err
	}
	if int64(len(l.ids)) == limits.MaxNodes {
		return 0, fmt.Errorf("%w: more than %d nodes", limits.ErrInvalid, len(l.ids))
	}
	return l.newNode(id), nil
}

func (l *Loader) newNode(given string) uint32 {
	id := l.keep(given, &l.size.Text)
	if len(id) > estimate.LongID {
		l.size.LongIDs += len(id)
	}
	u := uint32(len(l.ids))
	l.numbers.set(id, u)
	l.ids = append(l.ids, id)
	return u
}

// bytesPerNumber is how much text counts as one number kept, so that Admit is asked at least once a mebibyte.
const bytesPerNumber = 64

// keep copies text and adds its length to a total. Long text brings the next call of Admit nearer.
func (l *Loader) keep(text string, total *int) string {
	*total += len(text)
	l.unchecked += len(text) / bytesPerNumber
	return strings.Clone(text)
}

// Nodes yields the nodes in order, and whether each has an edge.
func (l *Loader) Nodes(yield func(id string, linked bool) bool) {
	l.drain()
	linked := make([]bool, len(l.ids))
	l.edges.MarkEnds(linked)
	for _, e := range l.typed {
		linked[e.Source], linked[e.Target] = true, true
	}
	for u, has := range linked {
		if !yield(l.ids[u], has) {
			return
		}
	}
}

// Size returns the extent of the input so far. Repeated edges count each time.
func (l *Loader) Size() estimate.Size {
	l.drain()
	size := l.size
	size.Nodes, size.Edges, size.Weighted, size.WithAttributes = len(l.ids), l.edges.Len(), l.edges.Weighted(), len(l.attributes)
	if len(l.typed) > 0 {
		size.Edges += len(l.typed)
		size.Typed, size.Weighted = size.Edges, true
	}
	return size
}

// Batch is everything that a Loader was given.
type Batch struct {
	IDs               []string // by node number
	Attributes        map[uint32]*Attributes
	Graph             *csr.Graph        // the edges, if all are plain;
	typed             []store.TypedEdge // or else these, in order,
	types             store.Types       // under these numbers
	TypeChange        *store.TypeChange // to make in a Rewrite
	FeatureProperties *[]string         // if set, Rewrite makes these the feature properties
	Partition         csr.Partition     // of the nodes that were given a supernode; it may stop before the last node
	Size              estimate.Size
	Report            Report
	sum               bool        // repeated edges add up, a stored one included
	Area              *spill.Area // for the edges and all that is derived from them; may be nil
	Spilled           bool        // the edges are in its files

	superedges matrixSums // as they were given
	meanings   map[string]store.Meaning
	rated      []string
	counted    map[string]bool
}

// Finish empties the loader into a Batch. Repeats of an edge merge as weightOf says.
// It can fail only to spill.
func (l *Loader) Finish(threads int) (Batch, error) {
	sum := l.Sum
	l.drain()
	l.edges.Threads, l.edges.Area = threads, l.Area
	if err := l.edges.MoveTo(l.Area); err != nil {
		return Batch{}, err
	}
	batch := Batch{IDs: l.ids, Attributes: l.attributes, Graph: l.edges.Graph(len(l.ids), sum), Partition: l.partition, Size: l.Size(), Report: l.report, sum: sum, types: l.types}
	if err := l.edges.Err(); err != nil {
		return Batch{}, err
	}
	batch.Report.Nodes, batch.superedges, batch.meanings, batch.rated = len(l.ids), l.superedges, l.meanings, l.rated
	batch.Area, batch.Spilled, batch.counted = l.Area, l.Area.Started(), l.counted
	l.edges.Discard()
	netted := 0 // edges whose sum is not above 0
	if len(l.typed) > 0 || l.meanings[""] != "" && len(batch.Graph.Targets) > 0 {
		all, err := spill.Grow(l.Area, l.typed, len(batch.Graph.Targets)/2)
		if err != nil {
			return Batch{}, err
		}
		all = slices.AppendSeq(all, plainEdges(batch.Graph))
		batch.spareWeighted(all)
		batch.typed, batch.Graph = batch.dropEarlierRatings(mergeRepeats(all, batch.areOne, batch.weightOf)), nil
		for i, e := range batch.typed {
			if e.Weight <= 0 {
				netted++
			} else if i == 0 || batch.typed[i-1].Compare(e) != 0 {
				batch.Report.Edges++
			}
		}
		batch.Report.ZeroWeights += netted
	} else {
		batch.Report.Edges, batch.Size.Weighted = len(batch.Graph.Targets)/2, batch.Graph.Weights != nil
	}
	batch.Report.Duplicates = batch.Size.Edges - batch.Report.Edges - netted
	*l = Loader{}
	return batch, nil
}
