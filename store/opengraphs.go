package store

import (
	"runtime"
	"slices"
	"weak"
)

// recentGraphs is how many unused graphs keep their caches. That is more than most services alternate between, and
// takes under 100 KB while the caches are empty.
const recentGraphs = 64

// openGraphs gives each name one Graph while that is in use. A graph in use is reachable from its caller, a view, a
// staging area, its sweeper, or the timer of its shared snapshot. Any other graph holds nothing that is not in Badger,
// so it may be garbage collected. Store.mu guards all fields.
type openGraphs struct {
	byName map[string]weak.Pointer[Graph]
	recent []*Graph // those last asked for, the latest at the end
	failed []*Graph // kept, because a new Graph would accept writes and read half a commit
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

// Graph returns the named graph, which exists from its first write.
// The store frees the memory of a graph that nobody holds and that was not used recently.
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
		g, err = openGraph(s, name)
		if err != nil {
			return nil, err
		}
		s.graphs.byName[name] = weak.Make(g)
		runtime.AddCleanup(g, forgetCollected, collected{weak.Make(s), name})
	}
	s.graphs.touch(g)
	return g, nil
}

// Attachment returns the value that a layer above keeps with this graph. The first call makes it with create.
// It lives exactly as long as the graph does.
func (g *Graph) Attachment(create func() any) any {
	g.attached.Do(func() { g.attachment = create() })
	return g.attachment
}

// collected names a graph for its cleanup. The pointer is weak, or the store would keep the graph alive.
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

// forgetGraph releases a name, if this store has it open. The caller holds s.mu.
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
