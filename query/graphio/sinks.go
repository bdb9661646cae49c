package graphio

import (
	"strings"

	"github.com/gelsumm/gelsumm/query"
)

// This file holds the sinks that Files puts before a loader.

// nodeRecorder notes the order of the nodes, which names the rows of a .npy matrix.
type nodeRecorder struct {
	Sink
	wanted bool
	ids    []string
}

func (r *nodeRecorder) AddNode(id string) error {
	if r.wanted {
		r.ids = append(r.ids, strings.Clone(id))
	}
	return r.Sink.AddNode(id)
}

// ofKind returns the ids so far, or those of one kind as its files spell them.
func (r *nodeRecorder) ofKind(kind string) (ids []string) {
	if kind == "" {
		return r.ids
	}
	for _, id := range r.ids {
		if bare, ok := strings.CutPrefix(id, kind+":"); ok {
			ids = append(ids, bare)
		}
	}
	return ids
}

// labelRecorder notes which nodes are given labels.
type labelRecorder struct {
	Sink
	labelled map[string]bool
}

func (r labelRecorder) AddLabel(id, label string) error {
	if !r.labelled[id] {
		r.labelled[strings.Clone(id)] = true
	}
	return r.Sink.AddLabel(id, label)
}

// superedgeSink takes a file's edges as superedges. What the file says of their ends goes to Sink, and is dropped.
type superedgeSink struct {
	Sink
	loader *query.Loader
	given  bool
}

func (s *superedgeSink) AddTypedEdge(e query.TypedEdge) error {
	s.given = true
	return s.loader.AddSuperedge(e.Source, e.Target, e.Weight)
}
