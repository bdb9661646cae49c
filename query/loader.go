package query

import (
	"iter"

	"github.com/gelsumm/gelsumm/query/internal/bulk"
	"github.com/gelsumm/gelsumm/store"
)

// A Loader collects the nodes, edges and attributes of an import. Package graphio fills one from files.
//
// Naming a node adds it, and nodes keep the order in which they are first named. A Loader copies what
// it keeps, so callers may reuse their buffers. It belongs to one goroutine.
type Loader struct{ bulk bulk.Loader }

// AddNode adds a node, which need have no edge.
func (l *Loader) AddNode(id string) error { return l.bulk.AddNode(id) }

// AddEdge adds an edge without a type. A self loop or a zero weight is counted, and adds only the nodes.
// Under SumDuplicates a weight may be negative, and an edge whose sum is not above 0 is dropped or removed.
func (l *Loader) AddEdge(a, b string, weight float64) error { return l.bulk.AddEdge(a, b, weight) }

// DeclareMeaning says what the edges of a type mean; see DB.SetMeaning. The import fails with ErrInvalid if
// the type means something else in the graph, and has edges or was set to mean that.
func (l *Loader) DeclareMeaning(edgeType string, meaning Meaning) error {
	return l.bulk.DeclareMeaning(edgeType, store.Meaning(meaning))
}

// DeclareRatings says that the edges of a type, and those of the type "dislike", are the high and the low ratings of
// one scale. An imported edge of either then replaces an earlier one of the other, or gives way to a later one, also
// in the graph. That needs both to have times, and does not hold under SumDuplicates.
func (l *Loader) DeclareRatings(edgeType string) { l.bulk.DeclareRatings(edgeType) }

// AddEvent is AddTypedEdge for a row of a log, whose weight is 1. An edge's weight then counts its events with different
// times, unless the import gives some edge of the type another weight. Events after a stored edge's time add to its
// weight. The others count once if one has that very time, as in logs that overlap. If none has, the import gives
// ErrInvalid, since the weight may or may not hold them; use SumDuplicates if they are new.
func (l *Loader) AddEvent(e TypedEdge) error { return l.bulk.AddEvent(bulk.Edge(e)) }

// SumsDuplicates reports whether the import adds up the weights of a repeated edge.
func (l *Loader) SumsDuplicates() bool { return l.bulk.Sum }

// Directed reports whether a type is directed, in the graph or by the edges added so far.
func (l *Loader) Directed(edgeType string) bool { return l.bulk.Directed(edgeType) }

// SetKind sets a node's kind.
func (l *Loader) SetKind(id, kind string) error { return l.bulk.SetKind(id, kind) }

// AddLabel gives a node a label. The labels that one import gives a node replace its stored ones.
func (l *Loader) AddLabel(id, label string) error { return l.bulk.AddLabel(id, label) }

// SetSplit puts a node in the split "train", "val" or "test".
func (l *Loader) SetSplit(id, split string) error { return l.bulk.SetSplit(id, split) }

// SetFeatures replaces a node's sparse features. Indices ascend, and values are finite.
func (l *Loader) SetFeatures(id string, indices []uint32, values []float32) error {
	return l.bulk.SetFeatures(id, indices, values)
}

// SetDenseFeatures replaces a node's features with a vector whose values are finite.
func (l *Loader) SetDenseFeatures(id string, values []float32) error {
	return l.bulk.SetDenseFeatures(id, values)
}

// SetSupernode puts a node in the supernode of that name. An import that does so for any node brings
// its own partition, which becomes the graph's default summary; the other nodes join their neighbours.
// From their next training, models use it unless their settings name a ratio or a summarizer.
func (l *Loader) SetSupernode(id, supernode string) error { return l.bulk.SetSupernode(id, supernode) }

// AddSuperedge states the total weight of the edges between two supernodes that SetSupernode has named,
// or of those inside one, as [Summary] gives it. An import that states any fails with ErrInvalid unless
// they are all just what its own edges and partition imply. They may come in any order, and are not kept.
func (l *Loader) AddSuperedge(a, b string, weight float64) error {
	return l.bulk.AddSuperedge(a, b, weight)
}

// Nodes yields the nodes named so far, in order, and whether each has an edge among those added.
func (l *Loader) Nodes() iter.Seq2[string, bool] { return l.bulk.Nodes }

// An ImportReport counts what an import was given, and what became of it.
type ImportReport struct {
	Nodes       int `json:"nodes"`        // distinct nodes named
	Edges       int `json:"edges"`        // distinct edges kept
	Duplicates  int `json:"duplicates"`   // repeats merged into those edges
	SelfLoops   int `json:"self_loops"`   // dropped; their node is kept
	ZeroWeights int `json:"zero_weights"` // dropped, as is an edge whose weights add up to 0 or less; their nodes are kept
	Placed      int `json:"placed"`       // nodes given a supernode
}
