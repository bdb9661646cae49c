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

// An Edition writes all of a graph's nodes and edges anew, in a stage, to replace the present ones.
type Rewrite struct {
	staging *StagingArea
	head    Head
	exists  []bool
	ids     []numberedID // of the nodes put, until putNumbers
	types   *Types       // nil unless PutTypedEdges has been called
}

// NewEdition starts an edition with node numbers below order.
func NewRewrite(staging *StagingArea, order int) *Rewrite {
	return &Rewrite{staging: staging, head: Head{Data: staging.TableGroup, Order: uint32(order)}, exists: make([]bool, order)}
}

func (e *Rewrite) put(letter byte, number uint32, value []byte, err error) {
	s := e.staging
	s.err = cmp.Or(s.err, err, checkSize(value))
	s.put(s.keys.Numbered(s.TableGroup.Table(letter), number), value)
}

// PutNode stores a node, once.
func (e *Rewrite) PutNode(number uint32, node Node) {
	value, err := msgpack.Marshal(&node)
	e.put(nodesTable, number, value, err)
	var head [8]byte
	copy(head[:], node.ID)
	e.ids = append(slices.Grow(e.ids, max(len(e.exists)-e.head.Nodes, 0)), numberedID{binary.BigEndian.Uint64(head[:]), node.ID, number})
	e.exists[number] = true
	e.head.Nodes++
}

type numberedID struct {
	head   uint64 // the id's first bytes, which settle most comparisons without a cache miss
	id     string
	number uint32
}

// putNumbers stores the table from ids to numbers in key order. Scattered among the nodes, its keys
// would make every one of Badger's new tables overlap the rest, and be compacted again and again.
func (e *Rewrite) putNumbers() {
	slices.SortFunc(e.ids, func(a, b numberedID) int {
		if a.head != b.head {
			return cmp.Compare(a.head, b.head)
		}
		return strings.Compare(a.id, b.id)
	})
	s := e.staging
	for _, node := range e.ids {
		s.put(s.keys.Text(s.TableGroup.Table(numbersTable), node.id), codec.EncodeNumber(node.number))
	}
	e.ids = nil
}

// Has reports whether a node with this number has been put.
func (e *Rewrite) Has(number uint32) bool { return e.exists[number] }

// PutFeatures stores a node's features, once.
func (e *Rewrite) PutFeatures(number uint32, features Features) {
	if value := features.Encode(); value != nil {
		e.put(featuresTable, number, value, nil)
	}
}

// PutEdges stores all edges, after the nodes. It returns them as LoadGraph will.
func (e *Rewrite) PutEdges(g *csr.Graph) Lists {
	e.putNumbers()
	edges := Lists{Graph: g, Exists: e.exists}
	e.staging.PutLists(edgesTable, edges)
	e.head.Edges = len(edges.Targets) / 2
	e.head.LogWeights = float64(e.head.Edges) * math.Log(edges.TypicalWeight())
	var vacant []uint32
	for number, exists := range e.exists {
		if !exists {
			vacant = append(vacant, uint32(number))
		}
	}
	e.staging.PutCells(vacantTable, vacant)
	return edges
}

// Replace makes the edition the graph, and adds to its counts of changes. The transaction
// cannot read the new nodes and edges.
func (w *Writer) Replace(e *Rewrite, edgeChanges float64, nodeChanges int) {
	if e.types != nil {
		*Edit[Types](w, typesSlot) = *e.types
	} else if !w.Types().Plain() {
		w.fail(fmt.Errorf("%w: an edition of a graph with edge types needs PutTypedEdges", limits.ErrInvalid))
	}
	e.putNumbers()
	if old := w.Head(); old.Removals > 0 {
		e.staging.PutCells(removalsTable, w.Cells(w.table(removalsTable)).All(old.Order))
	}
	w.Drop(w.Head().Data)
	w.Adopt(e.staging)
	head, next := Edit[Head](w, headSlot), e.head
	next.TableGroups, next.Removals = head.TableGroups, head.Removals
	next.EdgeChanges, next.NodeChanges = head.EdgeChanges+edgeChanges, head.NodeChanges+nodeChanges
	*head = next
}
