package store

import (
	"fmt"
	"math"
	"slices"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A Change is one step of a transaction in the structure of the graph. An absent edge weighs 0.
// If V is csr.None the step adds node U (New is 1), or removes it after its edges (New is 0).
type Change struct {
	U, V     uint32
	Old, New float64
}

// Changes returns the steps that this transaction has made, in order.
func (w *Writer) Changes() []Change { return w.changes }

// Create makes the graph exist, even if it is empty.
func (w *Writer) Create() {
	if !w.Head().Exists() {
		group := w.NewTableGroup()
		Edit[Head](w, headSlot).Data = group
	}
}

// Destroy removes the graph. The layers above must empty their own records.
func (w *Writer) Destroy() {
	*Edit[Head](w, headSlot) = Head{}
	*Edit[Types](w, typesSlot) = Types{}
	*Edit[logRecord](w, logSlot) = logRecord{}
	w.current.dropped = true
}

func (w *Writer) set(key, value []byte) {
	w.fail(checkSize(value))
	w.current.values.Put(key, value)
}

// maxValue is under Badger's default threshold, so that no value goes to the value log.
const maxValue = 1_000_000

func checkSize(value []byte) error {
	if len(value) > maxValue {
		return fmt.Errorf("a node's labels or features are %w: %d bytes, and the limit is %d", ErrTooLarge, len(value), maxValue)
	}
	return nil
}

// AddNode returns the number of the node with this id, adding it if it is new. The id must be valid.
func (w *Writer) AddNode(id string) uint32 {
	if number := w.Number(id); number != csr.None {
		return number
	}
	w.Create()
	head := w.Head()
	number := max(head.Order, w.minNew)
	if vacant := head.Order - uint32(head.Nodes); vacant > 0 && w.minNew == 0 {
		number = w.Cells(w.table(vacantTable)).At(vacant - 1)
		if number >= head.Order {
			w.Damaged("the list of vacant node numbers is short")
			return number
		}
	}
	w.takeNumber(number)
	w.addNode(id, number)
	return number
}

// takeNumber counts a new node, whose number is vacant or past the last.
func (w *Writer) takeNumber(number uint32) {
	head, stack := Edit[Head](w, headSlot), w.table(vacantTable)
	vacant := head.Order - uint32(head.Nodes)
	head.Nodes++
	if number >= limits.MaxNodes {
		w.fail(fmt.Errorf("the graph is %w: it can hold %d nodes", ErrTooLarge, uint32(limits.MaxNodes)))
		return
	}
	if number >= head.Order {
		for skipped := number; skipped > head.Order; skipped, vacant = skipped-1, vacant+1 {
			w.SetCell(stack, vacant, skipped-1)
		}
		head.Order = number + 1
		return
	}
	cells, place := w.Cells(stack), vacant
	for place > 0 && cells.At(place-1) != number {
		place--
	}
	if place == 0 {
		w.Damaged("node number %d is not in the list of vacant ones", number)
	} else if place < vacant {
		w.SetCell(stack, place-1, cells.At(vacant-1))
	}
}

func (w *Writer) addNode(id string, number uint32) {
	w.set(w.graph.keys.Text(w.table(numbersTable), id), codec.EncodeNumber(number))
	w.putNode(number, Node{ID: id})
	w.NewList(w.table(edgesTable), number)
	w.changes = append(w.changes, Change{U: number, V: csr.None, New: 1})
}

// RemoveNode removes a node that exists, with its edges.
func (w *Writer) RemoveNode(number uint32) {
	w.vacate(number)
	w.countRemoval(number)
}

func (w *Writer) vacate(number uint32) {
	for _, e := range slices.Backward(w.TypedEdges(number, nil)) {
		e.Weight = 0
		if w.Types().Plain() {
			e.Source, e.Target = number, e.Other(number)
		}
		w.SetTypedEdge(e)
	}
	w.fail(w.SetProperties(number, nil))
	w.EdgeList(number).Delete()
	id := w.Node(number).ID
	w.SetNode(number, Node{ID: id})
	w.SetFeatures(number, Features{})
	w.set(w.graph.keys.Numbered(w.table(nodesTable), number), nil)
	w.set(w.graph.keys.Text(w.table(numbersTable), id), nil)
	head := Edit[Head](w, headSlot)
	w.SetCell(w.table(vacantTable), head.Order-uint32(head.Nodes), number)
	head.Nodes--
	w.changes = append(w.changes, Change{U: number, V: csr.None, Old: 1})
}

// SetNode replaces a node's kind, labels and split. The ID must be the one it has.
func (w *Writer) SetNode(number uint32, node Node) {
	if !node.SameLabelsAndSplit(w.Node(number)) {
		Edit[Head](w, headSlot).NodeChanges++
	}
	w.putNode(number, node)
}

func (w *Writer) putNode(number uint32, node Node) {
	value, err := msgpack.Marshal(&node)
	w.fail(err)
	w.set(w.graph.keys.Numbered(w.table(nodesTable), number), value)
}

// SetFeatures replaces a node's features.
func (w *Writer) SetFeatures(number uint32, features Features) {
	if features.Equal(w.Features(number)) {
		return
	}
	Edit[Head](w, headSlot).NodeChanges++
	w.set(w.graph.keys.Numbered(w.table(featuresTable), number), features.Encode())
}

// EdgeList opens a node's edges for reading. Change them with SetTypedEdge.
func (w *Writer) EdgeList(number uint32) *OpenList { return w.List(w.table(edgesTable), number) }

// setWeight sets the weight between two nodes in their lists, and returns what it was.
func (w *Writer) setWeight(u, v uint32, weight float64) float64 {
	from := w.EdgeList(u)
	old, _ := from.Find(v)
	if old == weight {
		return old
	}
	to, count := w.EdgeList(v), uint32(0)
	if !from.exists || !to.exists {
		w.Damaged("the edges of node number %d or %d are missing", u, v)
	}
	if weight > 0 {
		count = 1
	}
	from.Set(v, weight, count)
	to.Set(u, weight, count)
	Edit[Head](w, headSlot).countEdge(old, weight)
	w.changes = append(w.changes, Change{u, v, old, weight})
	return old
}

// countEdge updates the totals for one edge's change of weight.
func (h *Head) countEdge(old, weight float64) {
	h.EdgeChanges += math.Abs(weight-old) / max(weight, old)
	if old > 0 {
		h.Edges--
		h.LogWeights -= math.Log(old)
	}
	if weight > 0 {
		h.Edges++
		h.LogWeights += math.Log(weight)
	}
	if h.Edges == 0 {
		h.LogWeights = 0
	}
}
