package store

import (
	"context"
	"encoding/binary"
	"slices"
	"sort"

	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// A node's part of the typed table is stored like a list: as one chunk, or as a directory and several chunks. A
// chunk's bound is the lowest neighbour that it may hold. All edges to one neighbour are in one chunk.

// maxTypedChunk returns the length past which a chunk is split. Every change reads and copies a whole chunk.
func (g *Graph) maxTypedChunk() int { return g.maxChunk() / 2 }

type typedChunk struct {
	node   uint32
	bounds []uint32 // the node's directory; nil if it has none
	at     int      // this chunk's place in bounds
	edges  []TypedEdge
}

// span returns where the edges to a neighbour are, or would be.
func (c *typedChunk) span(neighbor uint32) (lo, hi int) {
	lo = sort.Search(len(c.edges), func(i int) bool { return c.edges[i].Other(c.node) >= neighbor })
	for hi = lo; hi < len(c.edges) && c.edges[hi].Other(c.node) == neighbor; {
		hi++
	}
	return lo, hi
}

func (v *View) decodeTyped(edges []TypedEdge, types *Types, node uint32, value []byte) ([]TypedEdge, error) {
	return codec.DecodeEdges(edges, node, value, v.Head().Order, uint32(len(types.List)))
}

// readTypedHead reads a node's own key: it appends the edges, or returns the directory.
func (v *View) readTypedHead(node uint32, edges []TypedEdge) (_ []TypedEdge, bounds []uint32) {
	v.get(v.graph.keys.Numbered(v.table(typedTable), node), func(value []byte) (err error) {
		if !codec.IsDirectory(value) {
			edges, err = v.decodeTyped(edges, v.Types(), node, value)
			return err
		}
		bounds, err = codec.DecodeBounds(value)
		return err
	})
	return edges, bounds
}

func (v *View) readTypedChunk(node, bound uint32, edges []TypedEdge) []TypedEdge {
	found := v.get(v.graph.keys.Chunk(v.table(typedTable), node, bound), func(value []byte) (err error) {
		edges, err = v.decodeTyped(edges, v.Types(), node, value)
		return err
	})
	if !found {
		v.Damaged("some typed edges of node number %d are missing", node)
	}
	return edges
}

// readTyped appends all that the typed table has for a node.
func (v *View) readTyped(node uint32, edges []TypedEdge) []TypedEdge {
	edges, bounds := v.readTypedHead(node, edges)
	for _, bound := range bounds {
		edges = v.readTypedChunk(node, bound, edges)
	}
	return edges
}

// typedChunkOf reads the chunk of a node that holds its edges to a neighbour, or would.
func (v *View) typedChunkOf(node, neighbor uint32) *typedChunk {
	c := &typedChunk{node: node}
	c.edges, c.bounds = v.readTypedHead(node, nil)
	if len(c.bounds) > 0 {
		c.at = (&codec.Directory{Bounds: c.bounds}).ChunkOf(neighbor)
		c.edges = v.readTypedChunk(node, c.bounds[c.at], nil)
	}
	return c
}

// scanTyped visits every committed chunk in order, and checks it against its directory. Its memory is reused between
// calls.
func (v *View) scanTyped(ctx context.Context, types *Types, visit func(node uint32, chunk []TypedEdge)) {
	var edges []TypedEdge
	var bounds []uint32 // of owner's chunks that are still to come
	order, owner := v.Head().Order, uint32(0)
	v.scan(ctx, v.table(typedTable), func(suffix, value []byte) (err error) {
		if len(suffix) != 4 && len(suffix) != 8 || binary.BigEndian.Uint32(suffix) >= order {
			return codec.ErrMalformed
		}
		node, bound := binary.BigEndian.Uint32(suffix), uint32(0)
		switch isPart := len(suffix) == 8; {
		case isPart != (len(bounds) > 0), isPart && (node != owner || binary.BigEndian.Uint32(suffix[4:]) != bounds[0]):
			return codec.ErrMalformed
		case isPart:
			bound, bounds = bounds[0], bounds[1:]
		case codec.IsDirectory(value):
			owner = node
			bounds, err = codec.DecodeBounds(value)
			return err
		}
		edges, err = v.decodeTyped(edges[:0], types, node, value)
		if err != nil {
			return err
		}
		if len(edges) == 0 || edges[0].Other(node) < bound || len(bounds) > 0 && edges[len(edges)-1].Other(node) >= bounds[0] {
			return codec.ErrMalformed
		}
		visit(node, edges)
		return nil
	})
	if len(bounds) > 0 {
		v.Damaged("some typed edges of node number %d are missing", owner)
	}
}

// cutAt returns the first place from i on where a node's edges reach another neighbour, or else their length.
func cutAt(node uint32, edges []TypedEdge, i int) int {
	for i < len(edges) && edges[i].Other(node) == edges[i-1].Other(node) {
		i++
	}
	return min(i, len(edges))
}

// withChunk passes use the key and the value of the chunk that holds a node's edges to a neighbour, or would. It
// reports whether the node has one.
func (v *View) withChunk(node, neighbor uint32, use func(key, value []byte) error) bool {
	key, bounds := v.graph.keys.Numbered(v.table(typedTable), node), []uint32(nil)
	found := v.get(key, func(value []byte) (err error) {
		if !codec.IsDirectory(value) {
			return use(key, value)
		}
		bounds, err = codec.DecodeBounds(value)
		return err
	})
	if len(bounds) == 0 {
		return found
	}
	key = binary.BigEndian.AppendUint32(key, bounds[(&codec.Directory{Bounds: bounds}).ChunkOf(neighbor)])
	if !v.get(key, func(value []byte) error { return use(key, value) }) {
		v.Damaged("some typed edges of node number %d are missing", node)
	}
	return true
}

// readPair appends what the typed table has for a node and one neighbour.
func (v *View) readPair(node, neighbor uint32, edges []TypedEdge) []TypedEdge {
	v.withChunk(node, neighbor, func(_, value []byte) (err error) {
		edges, err = codec.DecodePair(edges, node, neighbor, value, uint32(len(v.Types().List)))
		return err
	})
	return edges
}

// putPair replaces a node's edges to one neighbour.
func (w *Writer) putPair(node, neighbor uint32, pair []TypedEdge) {
	w.current.compact()
	count := 0
	fits := func() bool { return 0 < count && count <= w.graph.maxTypedChunk() }
	found := w.withChunk(node, neighbor, func(key, value []byte) (err error) {
		w.spliced, count, err = codec.ReplacePair(w.spliced[:0], node, neighbor, value, pair)
		if fits() {
			w.set(key, w.current.memory.Clone(w.spliced))
		}
		return err
	})
	if !found {
		w.set(w.graph.keys.Numbered(w.table(typedTable), node), codec.EncodeEdges(node, pair))
	} else if !fits() {
		w.reshape(w.typedChunkOf(node, neighbor), neighbor, pair)
	}
}

// reshape is putPair for a chunk that must be split or removed.
func (w *Writer) reshape(c *typedChunk, neighbor uint32, pair []TypedEdge) {
	lo, hi := c.span(neighbor)
	edges, bounds, t, keys := slices.Replace(c.edges, lo, hi, pair...), c.bounds, w.table(typedTable), w.graph.keys
	put := func(bound uint32, edges []TypedEdge) {
		w.set(keys.Chunk(t, c.node, bound), codec.EncodeEdges(c.node, edges))
	}
	half := len(edges)
	if half > w.graph.maxTypedChunk() {
		half = cutAt(c.node, edges, half/2)
	}
	switch {
	case half < len(edges):
		if bounds == nil {
			bounds = []uint32{0}
		}
		bounds = slices.Insert(bounds, c.at+1, edges[half].Other(c.node))
		put(bounds[c.at], edges[:half])
		put(bounds[c.at+1], edges[half:])
	case bounds == nil:
		w.set(keys.Numbered(t, c.node), codec.EncodeEdges(c.node, edges))
		return
	case len(edges) > 0:
		put(bounds[c.at], edges)
		return
	default:
		put(bounds[c.at], nil)
		bounds = slices.Delete(bounds, c.at, c.at+1)
		if len(bounds) == 1 || c.at == 0 { // the first chunk moves, to the node's own key or to bound 0
			edges = w.readTypedChunk(c.node, bounds[0], nil)
			put(bounds[0], nil)
			bounds[0] = 0
			if len(bounds) == 1 {
				w.set(keys.Numbered(t, c.node), codec.EncodeEdges(c.node, edges))
				return
			}
			put(0, edges)
		}
	}
	w.set(keys.Numbered(t, c.node), codec.EncodeBounds(bounds))
}

// PutTypedEdges stores the typed table for all of a graph's edges, which are in the order of Compare.
// PutEdges must be given types.Graph of the same edges.
func (r *Rewrite) PutTypedEdges(area *spill.Area, types Types, edges []TypedEdge) error {
	types = types.Clone()
	types.Shaping, types.Changes = 0, types.Changes+uint64(len(edges))
	for i := range types.List {
		t := &types.List[i]
		t.Edges, t.Timed = 0, 0
		t.restartQueues()
	}
	next := make([]int, r.head.Order+1) // where each node's next edge goes
	for pair := range pairsOf(edges) {
		if !types.implied(pair) {
			types.count(pair, 1)
			next[pair[0].Source+1] += len(pair)
			next[pair[0].Target+1] += len(pair)
		}
	}
	for node := range r.head.Order {
		next[node+1] += next[node]
	}
	scratch := area.Part()
	defer scratch.Close()
	places, err := spill.Make[int](scratch, next[r.head.Order]) // in edges, by node
	if err != nil {
		return err
	}
	at := 0
	for pair := range pairsOf(edges) {
		for i := 0; i < len(pair) && !types.implied(pair); i++ {
			for _, end := range [2]uint32{pair[i].Source, pair[i].Target} {
				places[next[end]] = at + i
				next[end]++
			}
		}
		at += len(pair)
	}
	var own []TypedEdge
	for node, first := uint32(0), 0; node < r.head.Order && r.staging.err == nil; node, first = node+1, next[node] {
		own = own[:0]
		for _, place := range places[first:next[node]] {
			own = append(own, edges[place])
		}
		r.putTyped(node, own)
	}
	r.types = &types
	return nil
}

func (r *Rewrite) putTyped(node uint32, edges []TypedEdge) {
	limit := r.staging.graph.maxTypedChunk()
	full := limit * 7 / 8 // leaves room to grow
	s, t := r.staging, r.staging.TableGroup.Table(typedTable)
	if len(edges) <= limit || cutAt(node, edges, full) == len(edges) {
		if len(edges) > 0 {
			s.put(s.keys.Numbered(t, node), codec.EncodeEdges(node, edges))
		}
		return
	}
	var bounds []uint32
	for bound := uint32(0); len(edges) > 0; {
		end := cutAt(node, edges, full)
		s.put(s.keys.Chunk(t, node, bound), codec.EncodeEdges(node, edges[:end]))
		bounds, edges = append(bounds, bound), edges[end:]
		if len(edges) > 0 {
			bound = edges[0].Other(node)
		}
	}
	s.put(s.keys.Numbered(t, node), codec.EncodeBounds(bounds))
}
