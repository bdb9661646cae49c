package query

import (
	"iter"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/store"
)

// Node is a node with its attributes, all but the id optional.
type Node struct {
	ID     string   `json:"id"`
	Kind   string   `json:"kind,omitempty"`
	Labels []string `json:"labels,omitempty"`
	Split  string   `json:"split,omitempty"` // train, val or test
}

// Node returns the node with this id, and whether there is one.
func (l *lookups) Node(id string) (Node, bool) {
	node := nodeLookup.On(l.handle, id)
	return node, node.ID != ""
}

var nodeLookup = declareLookup("Node", func(l *localView, id string) Node {
	number := l.view.Number(id)
	if number == csr.None {
		return Node{}
	}
	return Node(l.view.Node(number))
})

// Features returns a node's sparse features, by ascending index.
func (l *lookups) Features(id string) (indices []uint32, values []float32) {
	features := featuresLookup.On(l.handle, id)
	return features.Indices, features.Values
}

var featuresLookup = declareLookup("Features", func(l *localView, id string) store.Features {
	number := l.view.Number(id)
	if number == csr.None {
		return store.Features{}
	}
	return l.view.Features(number)
})

// Nodes yields every node.
func (s *Snapshot) Nodes() iter.Seq[Node] { return nodesSeq.On(s.handle, none{}) }

var nodesSeq = declareSeq("Nodes", func(l *localView, _ none, yield func(Node) bool) {
	for _, node := range l.view.Nodes(l.ctx) {
		if !yield(Node(node)) {
			return
		}
	}
})
