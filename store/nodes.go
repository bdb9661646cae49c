package store

import (
	"context"
	"encoding/binary"
	"iter"
	"math"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// The tables of the group Head.Data. Their letters are part of the format.
const (
	numbersTable  = 'i' // node id to number
	nodesTable    = 'n' // number to Node
	featuresTable = 'f' // number to Features
	edgesTable    = 'a' // number to the list of its edges; every node has one
	vacantTable   = 'v' // cells: a stack of the numbers of removed nodes
	removalsTable = 'd' // cells: by number, Head.Removals when its node was last removed

	typedTable      = 't' // number to its typed edges
	expiryTable     = 'e' // queue and time to a block of entries
	propertiesTable = 'p' // number to properties
	valuesTable     = 'x' // name to the application's own value
)

// Head is a graph's own record. Its msgpack names are part of the format.
type Head struct {
	Data        TableGroup   `msgpack:"data"`   // holds the nodes and edges
	TableGroups []TableGroup `msgpack:"spaces"` // every live group
	Order       uint32       `msgpack:"order"`  // node numbers are below this
	Nodes       int          `msgpack:"nodes"`
	Edges       int          `msgpack:"edges"`

	LogWeights float64 `msgpack:"logs"` // the sum of the logarithms of the weights

	// These only grow. Adding or removing an edge counts 1. A change of weight counts its relative size.
	EdgeChanges float64 `msgpack:"edits"`
	NodeChanges int     `msgpack:"notes"` // changes to a node's labels, split or features

	Removals uint32 `msgpack:"removals,omitempty"` // of nodes; see RemovedSince

	FeatureProperties []string `msgpack:"featured,omitempty"` // the properties that serve as features, sorted
}

// Clone returns a copy that shares no memory.
func (h Head) Clone() Head {
	h.TableGroups = slices.Clone(h.TableGroups)
	h.FeatureProperties = slices.Clone(h.FeatureProperties)
	return h
}

// Exists reports whether the graph has been written to.
func (h *Head) Exists() bool { return h.Data != 0 }

// TypicalWeight returns the geometric mean of the weights, or 1 if there are none.
func (h *Head) TypicalWeight() float64 { return math.Exp(h.LogWeights / float64(max(h.Edges, 1))) }

// Head returns the graph's record, which the caller must not change.
func (v *View) Head() *Head { return Record[Head](v, headSlot) }

func (v *View) table(letter byte) Table { return v.Head().Data.Table(letter) }

// Node is what is stored of a node beside its edges and features. Its msgpack names are part of the format.
type Node struct {
	ID     string   `msgpack:"i"`
	Kind   string   `msgpack:"k,omitempty"`
	Labels []string `msgpack:"l,omitempty"`
	Split  string   `msgpack:"s,omitempty"`
}

// SameLabelsAndSplit reports whether two nodes have the same labels and the same split.
func (n Node) SameLabelsAndSplit(other Node) bool {
	return n.Split == other.Split && slices.Equal(n.Labels, other.Labels)
}

// Number returns the number of the node with this id, or csr.None.
func (v *View) Number(id string) uint32 {
	head, number := v.Head(), uint32(csr.None)
	if !head.Exists() || len(id) > limits.MaxText {
		return csr.None
	}
	found := v.get(v.graph.keys.Text(head.Data.Table(numbersTable), id), func(value []byte) (err error) {
		number, err = codec.DecodeNumber(value, head.Order)
		return err
	})
	if !found {
		return csr.None
	}
	return number
}

// Node returns the node with this number. Its ID is empty if there is none.
func (v *View) Node(number uint32) Node {
	var node Node
	v.get(v.graph.keys.Numbered(v.table(nodesTable), number), func(value []byte) error {
		return msgpack.Unmarshal(value, &node)
	})
	return node
}

// Features returns a node's features.
func (v *View) Features(number uint32) Features {
	var features Features
	v.get(v.graph.keys.Numbered(v.table(featuresTable), number), features.Decode)
	return features
}

// Edges reads the edges of a node that exists, as ReadList does.
func (v *View) Edges(number uint32, into *List) {
	if !v.ReadList(v.table(edgesTable), number, into) {
		v.Damaged("the edges of node number %d are missing", number)
	}
}

// Weight returns the weight of the edge between two nodes, or 0. It reads one chunk of u's list.
func (v *View) Weight(u, target uint32) float64 {
	if v.writer != nil {
		weight, _ := v.writer.EdgeList(u).Find(target)
		return weight
	}
	var entries List
	var long codec.Directory
	at := v.table(edgesTable).Ref(u)
	if v.readHead(at, &entries, &long) && long.Bounds != nil {
		v.readChunk(at, long.Bounds[long.ChunkOf(target)], entries.Decode)
	}
	return entries.Find(target)
}

// Degree returns how many edges a node has, and their total weight.
func (v *View) Degree(number uint32) (edges int, weight float64) {
	return v.listTotals(v.table(edgesTable), number)
}

// LoadGraph reads all committed edges. A vacant number is a node without edges.
func (v *View) LoadGraph(ctx context.Context, area *spill.Area) Lists {
	head := v.Head()
	lists := v.LoadLists(ctx, area, v.table(edgesTable), head.Order, head.Order, 2*head.Edges, false)
	if len(lists.Targets) != 2*head.Edges {
		v.Damaged("the graph should have %d edge ends, not %d", 2*head.Edges, len(lists.Targets))
	}
	return lists
}

// LoadIDs reads the id of every committed node, by number. A vacant number has the empty id.
func (v *View) LoadIDs(ctx context.Context) []string {
	ids, found := make([]string, v.Head().Order), 0
	v.scan(ctx, v.table(numbersTable), func(id, value []byte) error {
		number, err := codec.DecodeNumber(value, uint32(len(ids)))
		if err != nil || ids[number] != "" {
			return codec.ErrMalformed
		}
		ids[number] = string(id)
		found++
		return nil
	})
	if found != v.Head().Nodes {
		v.Damaged("the graph should have %d nodes, not %d", v.Head().Nodes, found)
	}
	return ids
}

// Nodes yields every committed node in the order of their numbers.
func (v *View) Nodes(ctx context.Context) iter.Seq2[uint32, Node] {
	return func(yield func(uint32, Node) bool) {
		found, stopped := 0, false
		v.scanByNumber(ctx, nodesTable, func(number uint32, value []byte) error {
			var node Node
			if err := msgpack.Unmarshal(value, &node); err != nil {
				return err
			}
			found, stopped = found+1, !yield(number, node)
			if stopped {
				return errStopScan
			}
			return nil
		})
		if !stopped && found != v.Head().Nodes {
			v.Damaged("the graph should have %d node records, not %d", v.Head().Nodes, found)
		}
	}
}

// ScanFeatures visits the committed features of every node that has any. Their memory is reused between calls.
func (v *View) ScanFeatures(ctx context.Context, visit func(number uint32, features Features)) {
	var features Features
	v.scanByNumber(ctx, featuresTable, func(number uint32, value []byte) error {
		err := features.Decode(value)
		if err == nil {
			visit(number, features)
		}
		return err
	})
}

// HasFeatures reports whether any node has committed features.
func (v *View) HasFeatures(ctx context.Context) (found bool) {
	if v.snapshot.Holds(v.graph.keys.Table(v.table(featuresTable))) {
		return true
	}
	v.scanByNumber(ctx, featuresTable, func(uint32, []byte) error {
		found = true
		return errStopScan
	})
	return found
}

func (v *View) scanByNumber(ctx context.Context, letter byte, decode func(number uint32, value []byte) error) {
	order := v.Head().Order
	v.scan(ctx, v.table(letter), func(suffix, value []byte) error {
		if len(suffix) != 4 || binary.BigEndian.Uint32(suffix) >= order {
			return codec.ErrMalformed
		}
		return decode(binary.BigEndian.Uint32(suffix), value)
	})
}
