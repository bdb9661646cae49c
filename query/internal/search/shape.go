package search

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// A shapeCache knows the shape of one graph's features. It learns that by one pass over them, and then follows the
// change log.
type shapeCache struct {
	mu      sync.Mutex // guards the rest
	lengths *lengths   // nil before the first pass
	pass    *pass      // nil unless one is running
}

// A pass reads all features. It runs in the background, so that calls with short deadlines do not each begin it in vain.
type pass struct {
	version version
	done    chan struct{} // closed once the rest is set
	shape   model.FeatureShape
	err     error
}

// lengths describes each node's features in one commit.
type lengths struct {
	commit  store.CommitID
	version version
	nodes   []length       // by number
	counts  map[uint32]int // of the nodes with each number of columns but 0
	shape   model.FeatureShape
}

type length struct{ columns, values uint32 }

// A version is the same for two commits only if their features are.
type version struct {
	data     store.TableGroup
	changes  int
	removals uint32
}

func versionOf(head *store.Head) version { return version{head.Data, head.NodeChanges, head.Removals} }

// FeatureShape returns the shape of the features in a view.
func (c Cache) FeatureShape(ctx context.Context, v *store.View, env *model.Env) (model.FeatureShape, error) {
	e := c.indexes.count(entryKey{c.graph, embed.FeaturesModel}, env, 0)
	for s := &e.shape; ; {
		s.mu.Lock()
		if s.lengths.follow(v) {
			shape := s.lengths.shape
			s.mu.Unlock()
			return shape, v.Err()
		}
		if s.pass == nil {
			c.indexes.beginPass(e, v)
		}
		p := s.pass
		s.mu.Unlock()
		if p == nil {
			return model.FeatureShape{}, store.ErrClosed
		}
		select {
		case <-p.done:
		case <-ctx.Done():
			return model.FeatureShape{}, ctx.Err()
		}
		if p.err != nil || v.Stopped(ctx) {
			return model.FeatureShape{}, cmp.Or(v.Err(), p.err)
		}
		if p.version == versionOf(v.Head()) {
			return p.shape, nil
		}
	}
}

// LongestFeatures returns a node whose features have the most columns, or false if it would take a pass to find one.
func (c Cache) LongestFeatures(v *store.View, env *model.Env) (node uint32, found bool) {
	s := &c.indexes.count(entryKey{c.graph, embed.FeaturesModel}, env, 0).shape
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.lengths.follow(v) {
		return 0, false
	}
	i := slices.IndexFunc(s.lengths.nodes, func(l length) bool { return int(l.columns) == s.lengths.shape.Columns })
	return uint32(i), i >= 0
}

// beginPass starts a pass over a view, unless the database is closing. The caller holds e.shape.mu.
func (c *indexCache) beginPass(e *entry, v *store.View) {
	s, own, p := &e.shape, v.Fork(), &pass{done: make(chan struct{}), version: versionOf(v.Head())}
	if own.HasFeatures(c.host.Background.Life()) {
		c.keepLog(e, v)
	}
	s.pass = p
	work := func() {
		defer close(p.done)
		defer own.Close()
		l := &lengths{commit: own.CommitID(), version: p.version, counts: map[uint32]int{}}
		own.ScanFeatures(c.host.Background.Life(), l.set)
		p.shape, p.err = l.shape, own.Err()
		if c.host.Background.Life().Err() != nil {
			p.err = store.ErrClosed
		}
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pass = nil
		if p.err == nil {
			s.lengths = l
		}
	}
	if !c.host.Background.Go(work) {
		own.Close()
		s.pass = nil
	}
}

// keepLog makes an entry keep its graph's change log, and leaves that as large as any index has asked for.
func (c *indexCache) keepLog(e *entry, v *store.View) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.entries[e.key] != e {
		return
	}
	const bytesPerNode = 16
	e.log, e.logBytes = v.CommitID(), max(e.logBytes, min(minLog+bytesPerNode*v.Head().Nodes, c.limit/logShare))
	bytes := 0
	for _, other := range c.entries {
		if other.key.graph == e.key.graph {
			bytes = max(bytes, other.logBytes)
		}
	}
	e.log.KeepChangeLog(bytes)
}

// follow makes l describe a view, and reports whether it could.
func (l *lengths) follow(v *store.View) bool {
	now := versionOf(v.Head())
	if l == nil || l.version.data != now.data {
		return false
	}
	if l.version != now {
		changes, known := v.ChangesSince(l.commit)
		if !known {
			return false
		}
		for _, node := range changes.Features() {
			l.set(node, v.Features(node))
		}
		if v.Err() != nil {
			*l = lengths{version: version{changes: -1}} // half done, so it describes nothing
			return true
		}
	}
	l.commit, l.version = v.CommitID(), now
	return true
}

func (l *lengths) set(node uint32, features store.Features) {
	var now length
	if n := len(features.Indices); n > 0 {
		now = length{features.Indices[n-1] + 1, uint32(n)}
		l.counts[now.columns]++
		l.shape.Nodes++
	}
	l.nodes = append(l.nodes, make([]length, max(int(node)+1-len(l.nodes), 0))...)
	was := l.nodes[node]
	l.nodes[node], l.shape.Values = now, l.shape.Values+int(now.values)-int(was.values)
	l.shape.Columns = max(l.shape.Columns, int(now.columns))
	if was.columns == 0 {
		return
	}
	l.shape.Nodes--
	l.counts[was.columns]--
	if l.counts[was.columns] == 0 {
		delete(l.counts, was.columns)
		l.shape.Columns = 0
		for columns := range l.counts {
			l.shape.Columns = max(l.shape.Columns, int(columns))
		}
	}
}
