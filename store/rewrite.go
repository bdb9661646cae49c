package store

import (
	"cmp"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A Rewrite writes all of a graph's nodes and edges again, in a staging area, to replace the present ones.
type Rewrite struct {
	staging *StagingArea
	head    Head
	exists  []bool
	ids     []numberedID // of the nodes put, until putNumbers
	types   *Types       // nil unless PutTypedEdges has been called

	featureProperties *[]string // nil unless they change
}

// NewRewrite starts a rewrite whose node numbers are below order.
func NewRewrite(staging *StagingArea, order int) *Rewrite {
	return &Rewrite{staging: staging, head: Head{Data: staging.TableGroup, Order: uint32(order)}, exists: make([]bool, order)}
}

func (r *Rewrite) put(letter byte, number uint32, value []byte, err error) {
	s := r.staging
	s.err = cmp.Or(s.err, err, checkSize(value))
	s.put(s.keys.Numbered(s.TableGroup.Table(letter), number), value)
}

// PutNode stores a node, once.
func (r *Rewrite) PutNode(number uint32, node Node) {
	value, err := msgpack.Marshal(&node)
	r.put(nodesTable, number, value, err)
	var head [8]byte
	copy(head[:], node.ID)
	r.ids = append(slices.Grow(r.ids, max(len(r.exists)-r.head.Nodes, 0)), numberedID{binary.BigEndian.Uint64(head[:]), node.ID, number})
	r.exists[number] = true
	r.head.Nodes++
}

type numberedID struct {
	head   uint64 // the id's first bytes, which decide most comparisons without a cache miss
	id     string
	number uint32
}

// putNumbers stores the table from ids to numbers in key order. In any other order, each of Badger's new tables would
// overlap the rest, and be compacted many times.
func (r *Rewrite) putNumbers() {
	slices.SortFunc(r.ids, func(a, b numberedID) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return strings.Compare(a.id, b.id)
	})
	s := r.staging
	for _, node := range r.ids {
		s.put(s.keys.Text(s.TableGroup.Table(numbersTable), node.id), codec.EncodeNumber(node.number))
	}
	r.ids = nil
}

// Has reports whether a node with this number has been put.
func (r *Rewrite) Has(number uint32) bool { return r.exists[number] }

// PutFeatures stores a node's features, once.
func (r *Rewrite) PutFeatures(number uint32, features Features) {
	if value := features.Encode(); value != nil {
		r.put(featuresTable, number, value, nil)
	}
}

// PutEdges stores all edges, after the nodes.
func (r *Rewrite) PutEdges(g *csr.Graph) {
	r.putNumbers()
	edges := Lists{Graph: g, Exists: r.exists}
	r.staging.PutLists(edgesTable, edges)
	r.head.Edges = len(edges.Targets) / 2
	r.head.LogWeights = float64(r.head.Edges) * math.Log(edges.TypicalWeight())
	var vacant []uint32
	for number, exists := range r.exists {
		if !exists {
			vacant = append(vacant, uint32(number))
		}
	}
	r.staging.PutCells(vacantTable, vacant)
}

// Replace makes the rewrite the graph, and adds to the counts of changes. This transaction cannot read the new nodes
// and edges.
func (w *Writer) Replace(r *Rewrite, edgeChanges float64, nodeChanges int) {
	if r.types != nil {
		*Edit[Types](w, typesSlot) = *r.types
	} else if !w.Types().Plain() {
		w.fail(fmt.Errorf("%w: a rewrite of a graph with edge types needs PutTypedEdges", limits.ErrInvalid))
	}
	r.putNumbers()
	if old := w.Head(); old.Removals > 0 {
		r.staging.PutCells(removalsTable, w.Cells(w.table(removalsTable)).All(old.Order))
	}
	w.Drop(w.Head().Data)
	w.Adopt(r.staging)
	head, next := Edit[Head](w, headSlot), r.head
	next.TableGroups, next.Removals = head.TableGroups, head.Removals
	next.EdgeChanges, next.NodeChanges = head.EdgeChanges+edgeChanges, head.NodeChanges+nodeChanges
	next.FeatureProperties = head.FeatureProperties
	if r.featureProperties != nil {
		next.FeatureProperties, next.NodeChanges = *r.featureProperties, next.NodeChanges+next.Nodes
	}
	*head = next
}
