package store

import (
	"runtime"
	"slices"
	"weak"
)

// recentGraphs is how many unused graphs keep their caches: more than a service commonly takes in
// turn, and under 100 KB when they are empty.
const recentGraphs = 64

// openGraphs gives each name one Graph for as long as anything could tell. A graph that is in use is
// reachable from its caller, a view, a stage, its sweeper's goroutine or the timer of its lease. Any
// other has nothing that Badger lacks, so the collector may take it. Store.mu guards all of this.
type openGraphs struct {
	byName map[string]weak.Pointer[Graph]
	recent []*Graph // those last asked for, the latest at the end
	failed []*Graph // kept, since a new Graph would accept writes and read half a commit
}

// all returns the graphs that have not been collected.
func (o *openGraphs) all() (graphs []*Graph) {
	for _, pointer := range o.byName {
		if g := pointer.Value(); g != nil {
			graphs = append(graphs, g)
		}
	}
	return graphs
}

func (o *openGraphs) touch(g *Graph) {
	if i := slices.Index(o.recent, g); i >= 0 || len(o.recent) == recentGraphs {
		i = max(i, 0)
		o.recent = slices.Delete(o.recent, i, i+1)
	}
	o.recent = append(o.recent, g)
}

// Graph returns the named graph, which comes into being with its first write.
// The store lets go of a graph that nobody holds and that was not asked for lately.
func (s *Store) Graph(name string) (*Graph, error) {
	if err := CheckGraphName(name); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil, ErrClosed
	}
	g := s.graphs.byName[name].Value()
	if g == nil {
		s.forgetGraph(name)
		if s.options.Badger != nil {
			handlesMu.Lock()
			defer handlesMu.Unlock()
		}
		var err error
		if g, err = openGraph(s, name); err != nil {
			return nil, err
		}
		s.graphs.byName[name] = weak.Make(g)
		runtime.AddCleanup(g, forgetCollected, collected{weak.Make(s), name})
	}
	s.graphs.touch(g)
	return g, nil
}

// Companion returns what a layer above keeps for this graph, which create makes at the first call.
// It lives exactly as long as the graph does.
func (g *Graph) Attachment(create func() any) any {
	g.attached.Do(func() { g.attachment = create() })
	return g.attachment
}

// collected names a graph for its cleanup, which must not keep the store alive and with it the graph.
type collected struct {
	store weak.Pointer[Store]
	name  string
}

func forgetCollected(c collected) {
	if s := c.store.Value(); s != nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.graphs.byName[c.name].Value() == nil { // or it has been opened again
			s.forgetGraph(c.name)
		}
	}
}

// forgetGraph gives up a name and its loan, if the store has them. The caller holds s.mu.
func (s *Store) forgetGraph(name string) {
	if _, ours := s.graphs.byName[name]; ours {
		delete(s.graphs.byName, name)
		openOnHandles.Delete(handleGraph{s.db.Badger, name})
	}
}

func (s *Store) liveGraphs() []*Graph {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.graphs.all()
}
