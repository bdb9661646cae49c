package recommend

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/query/internal/features"
	"github.com/gelsumm/gelsumm/query/internal/recommend/ranker"
	"github.com/gelsumm/gelsumm/store"
)

func (g *graph) Features(number uint32) ([]uint32, []float32) {
	f := features.Of(g.view, number)
	return f.Indices, f.Values
}

// describe gives a training graph the nodes' features.
func describe(ctx context.Context, v *store.View, w *ranker.TrainingGraph) {
	w.Describe(func(visit func(uint32, []uint32, []float32)) {
		features.Scan(ctx, v, func(node uint32, f store.Features) { visit(node, f.Indices, f.Values) })
	})
}

// termBytes estimates the memory that training needs for features, from a sample of the nodes.
func termBytes(v *store.View) int {
	const sampleSize = 64
	order, total := int(v.Head().Order), 0
	stride := 1 + order/sampleSize
	for node := 0; node < order; node += stride {
		total += stride * len(features.Of(v, uint32(node)).Indices)
	}
	return ranker.TermBytes(order, total)
}

// bareNodes returns the numbers that have neither edges nor features, if any node has features.
func bareNodes(w *ranker.TrainingGraph, m *ranker.Model) (nodes []uint32) {
	for node := uint32(0); int(node) < len(w.Kinds) && m.Vocabulary.Nodes > 0; node++ {
		if w.Offsets[node] == w.Offsets[node+1] && !w.Described(node) {
			nodes = append(nodes, node)
		}
	}
	return nodes
}

// A featureVersion changes whenever a node's features may have.
type featureVersion struct {
	data     store.TableGroup
	changes  int
	removals uint32
}

func featureVersionOf(v *store.View) featureVersion {
	return featureVersion{v.Head().Data, v.Head().NodeChanges, v.Head().Removals}
}

// featured records whether a graph has features.
type featured struct {
	version featureVersion
	any     bool
}

// drift is that of a header, and also counts the changes to nodes if the graph has features.
func (mgr *Manager) drift(h *header, v *store.View) float64 {
	changes := float64(v.Head().NodeChanges) - float64(h.NodeChanges)
	if changes == 0 || h.Described == 0 && !mgr.hasFeatures(v) {
		return h.drift(v)
	}
	const leastShare = 100 // a few described nodes do not make every new label count as a large change
	return max(h.drift(v), max(changes, -changes)/float64(max(h.Described, v.Head().Order/leastShare, 1)))
}

func (mgr *Manager) hasFeatures(v *store.View) bool {
	known := mgr.featured.Load()
	if known == nil || known.version != featureVersionOf(v) {
		known = &featured{featureVersionOf(v), features.Any(context.Background(), v)}
		if v.Err() == nil {
			mgr.featured.Store(known)
		}
	}
	return known.any
}

// added indexes the features of the nodes that a model has not indexed: those that came after its training, and those
// that were bare then. It is cut into blocks of node numbers, so that a write makes only one block be indexed again.
type added struct {
	version featureVersion
	blocks  map[uint32]*addedBlock
	indexes []*ranker.TermIndex
}

type addedBlock struct {
	nodes []uint32
	terms [][]ranker.Term
	index *ranker.TermIndex
}

const addedBlockSize = 2048

// addedIndexes returns the indexes of the nodes that the session's model has not indexed.
func (s *Session) addedIndexes() []*ranker.TermIndex {
	m, version := s.recommender, featureVersionOf(s.view)
	if m.trained.Vocabulary.Nodes == 0 || uint64(version.changes) == m.header.NodeChanges {
		return nil
	}
	old := m.added.Load()
	if old != nil && old.version == version {
		return old.indexes
	}
	next, numbers := &added{version: version, blocks: map[uint32]*addedBlock{}}, s.unindexed()
	for len(numbers) > 0 && !s.Stopped() {
		id, block := numbers[0]/addedBlockSize, &addedBlock{}
		for ; len(numbers) > 0 && numbers[0]/addedBlockSize == id && !s.Stopped(); numbers = numbers[1:] {
			if node := numbers[0]; s.Has(node) && len(s.ranking.Terms(node)) > 0 {
				block.nodes, block.terms = append(block.nodes, node), append(block.terms, s.ranking.Terms(node))
			}
		}
		if block.nodes == nil {
			continue
		}
		if same := old.same(id, block); same != nil {
			block = same
		} else {
			block.index = ranker.NewTermIndex(block.nodes, block.terms)
		}
		next.blocks[id], next.indexes = block, append(next.indexes, block.index)
	}
	if s.Stopped() {
		next.version = featureVersion{} // no view has it, and the next call goes on from these blocks
	}
	if !s.Stopped() || old == nil || len(next.blocks) > len(old.blocks) {
		m.added.Store(next)
	}
	return next.indexes
}

// same returns the block of this id if it has the same nodes and terms as another, or else nil.
func (a *added) same(id uint32, other *addedBlock) *addedBlock {
	if a == nil {
		return nil
	}
	if b := a.blocks[id]; b != nil && slices.Equal(b.nodes, other.nodes) && slices.EqualFunc(b.terms, other.terms, slices.Equal) {
		return b
	}
	return nil
}

// unindexed returns the numbers whose nodes the model cannot have indexed, ascending.
func (s *Session) unindexed() []uint32 {
	m := s.recommender
	numbers := slices.Clone(m.bare)
	if removed := s.view.RemovedSince(m.header.Removals); removed != nil {
		for node := range m.order {
			if removed(node) {
				numbers = append(numbers, node)
			}
		}
		slices.Sort(numbers)
	}
	for node := m.order; node < s.order; node++ {
		numbers = append(numbers, node)
	}
	return slices.Compact(numbers)
}

// HoldsOldFeatures reports whether the stored model has an index of features, and nodes have changed or gone since.
func HoldsOldFeatures(v *store.View) bool {
	h, found := storedHeader(v)
	return found && h.Described > 0 && (h.Removals != v.Head().Removals || h.NodeChanges != uint64(v.Head().NodeChanges))
}
