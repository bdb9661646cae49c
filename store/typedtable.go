package store

import (
	"context"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/gelsumm/gelsumm/internal/spill"
)

// A node's part of the typed table is one chunk under its own key or, like a long list, a directory
// there and chunks under the least neighbour that each may hold. A neighbour's edges share a chunk.

// typedChunkEdges is the length past which a chunk is halved. Every change decodes and encodes a whole one.
const typedChunkEdges = 128

// The low bits of an edge's tag, which holds its type above them. A tag is written only where it changes.
const (
	tagTimed = 1 << iota
	tagWeighted
	tagInbound
	tagBits = iota
)

type typedChunk struct {
	node   uint32
	floors []uint32 // the node's directory; nil if it has none
	at     int      // this chunk's place in floors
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

// encodeTyped returns nil, which deletes, for no edges.
func encodeTyped(node uint32, edges []TypedEdge) []byte {
	if len(edges) == 0 {
		return nil
	}
	value := append(make([]byte, 0, 8+8*len(edges)), 0)
	neighbor, lastTag, time := uint32(0), uint32(0), int64(0)
	for _, e := range edges {
		tag := e.Type << tagBits
		if e.Source != node {
			tag |= tagInbound
		}
		if e.Weight != 1 {
			tag |= tagWeighted
		}
		if e.Time != NoTime {
			tag |= tagTimed
		}
		if gap := uint64(e.Other(node)-neighbor) << 1; tag == lastTag {
			value = binary.AppendUvarint(value, gap)
		} else {
			value, lastTag = binary.AppendUvarint(binary.AppendUvarint(value, gap|1), uint64(tag)), tag
		}
		neighbor = e.Other(node)
		if e.Weight != 1 { // reversed, a round number is short
			value = binary.AppendUvarint(value, bits.ReverseBytes64(math.Float64bits(e.Weight)))
		}
		if e.Time != NoTime {
			value, time = appendInterval(value, e.Time-time), e.Time
		}
	}
	return value
}

// appendInterval writes milliseconds, as seconds if they are whole.
func appendInterval(value []byte, milliseconds int64) []byte {
	if milliseconds%1000 == 0 {
		return binary.AppendVarint(value, milliseconds/1000*2)
	}
	return binary.AppendVarint(value, milliseconds*2+1)
}

func (d *decoder) interval() int64 {
	zigzag := d.long()
	x := int64(zigzag>>1) ^ -int64(zigzag&1)
	if x&1 == 0 {
		return x / 2 * 1000
	}
	return x >> 1
}

func (d *decoder) long() uint64 {
	x, size := binary.Uvarint(d.rest)
	if size <= 0 {
		d.bad = true
		return 0
	}
	d.rest = d.rest[size:]
	return x
}

// decodeTyped appends the edges of a chunk.
func (v *View) decodeTyped(edges []TypedEdge, known *Types, node uint32, value []byte) ([]TypedEdge, error) {
	if len(value) == 0 || value[0] != 0 {
		return edges, errMalformed
	}
	const usualBytes = 4 // of an edge
	edges = slices.Grow(edges, len(value)/usualBytes+1)
	in, order, types := decoder{rest: value[1:]}, v.Head().Order, uint32(len(known.List))
	neighbor, tag, time := uint32(0), uint32(0), int64(0)
	for len(in.rest) > 0 && !in.bad {
		gap := in.number()
		neighbor += gap >> 1
		if gap&1 != 0 {
			tag = in.number()
		}
		e := TypedEdge{Source: node, Target: neighbor, Type: tag >> tagBits, Weight: 1, Time: NoTime}
		if neighbor >= order || neighbor == node || e.Type >= types {
			return edges, errMalformed
		}
		if tag&tagInbound != 0 {
			e.Source, e.Target = neighbor, node
		}
		if tag&tagWeighted != 0 {
			e.Weight = math.Float64frombits(bits.ReverseBytes64(in.long()))
		}
		if tag&tagTimed != 0 {
			time += in.interval()
			e.Time = time
		}
		edges = append(edges, e)
	}
	return edges, in.finish()
}

func encodeFloors(floors []uint32) []byte { return appendAscending([]byte{isDirectory}, floors) }

// readTypedHead reads a node's own key: it appends the edges, or returns the directory.
func (v *View) readTypedHead(node uint32, edges []TypedEdge) (_ []TypedEdge, floors []uint32) {
	v.get(v.graph.keys.numbered(v.table(typedTable), node), func(value []byte) (err error) {
		if !holdsDirectory(value) {
			edges, err = v.decodeTyped(edges, v.Types(), node, value)
			return err
		}
		in := decoder{rest: value[1:]}
		floors = in.ascending(nil)
		return in.finish()
	})
	return edges, floors
}

func (v *View) readTypedChunk(node, floor uint32, edges []TypedEdge) []TypedEdge {
	found := v.get(v.graph.keys.part(v.table(typedTable), node, floor), func(value []byte) (err error) {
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
	edges, floors := v.readTypedHead(node, edges)
	for _, floor := range floors {
		edges = v.readTypedChunk(node, floor, edges)
	}
	return edges
}

// typedChunkOf reads the chunk of a node that holds its edges to a neighbour, or would.
func (v *View) typedChunkOf(node, neighbor uint32) *typedChunk {
	c := &typedChunk{node: node}
	c.edges, c.floors = v.readTypedHead(node, nil)
	if len(c.floors) > 0 {
		c.at = (&directory{floors: c.floors}).chunkOf(neighbor)
		c.edges = v.readTypedChunk(node, c.floors[c.at], nil)
	}
	return c
}

// scanTyped visits every committed chunk in order, having matched it with its directory. Its memory is reused between calls.
func (v *View) scanTyped(ctx context.Context, types *Types, visit func(node uint32, chunk []TypedEdge)) {
	var edges []TypedEdge
	var floors []uint32 // of the chunks that owner's directory still promises
	order, owner := v.Head().Order, uint32(0)
	v.scan(ctx, v.table(typedTable), func(suffix, value []byte) (err error) {
		if len(suffix) != 4 && len(suffix) != 8 || binary.BigEndian.Uint32(suffix) >= order {
			return errMalformed
		}
		node, floor := binary.BigEndian.Uint32(suffix), uint32(0)
		switch isPart := len(suffix) == 8; {
		case isPart != (len(floors) > 0), isPart && (node != owner || binary.BigEndian.Uint32(suffix[4:]) != floors[0]):
			return errMalformed
		case isPart:
			floor, floors = floors[0], floors[1:]
		case holdsDirectory(value):
			in := decoder{rest: value[1:]}
			owner, floors = node, in.ascending(nil)
			return in.finish()
		}
		if edges, err = v.decodeTyped(edges[:0], types, node, value); err != nil {
			return err
		}
		if len(edges) == 0 || edges[0].Other(node) < floor || len(floors) > 0 && edges[len(edges)-1].Other(node) >= floors[0] {
			return errMalformed
		}
		visit(node, edges)
		return nil
	})
	if len(floors) > 0 {
		v.Damaged("some typed edges of node number %d are missing", owner)
	}
}

// cutAt returns the first place from i on where a node's edges pass to another neighbour, or their length.
func cutAt(node uint32, edges []TypedEdge, i int) int {
	for i < len(edges) && edges[i].Other(node) == edges[i-1].Other(node) {
		i++
	}
	return min(i, len(edges))
}

// putPair stores a chunk with these edges to a neighbour in place of the ones that it has.
func (w *Writer) putPair(c *typedChunk, neighbor uint32, pair []TypedEdge) {
	lo, hi := c.span(neighbor)
	edges, floors, t, keys := slices.Replace(c.edges, lo, hi, pair...), c.floors, w.table(typedTable), w.graph.keys
	put := func(floor uint32, edges []TypedEdge) { w.set(keys.part(t, c.node, floor), encodeTyped(c.node, edges)) }
	half := len(edges)
	if half > typedChunkEdges {
		half = cutAt(c.node, edges, half/2)
	}
	switch {
	case half < len(edges):
		if floors == nil {
			floors = []uint32{0}
		}
		floors = slices.Insert(floors, c.at+1, edges[half].Other(c.node))
		put(floors[c.at], edges[:half])
		put(floors[c.at+1], edges[half:])
	case floors == nil:
		w.set(keys.numbered(t, c.node), encodeTyped(c.node, edges))
		return
	case len(edges) > 0:
		put(floors[c.at], edges)
		return
	default:
		put(floors[c.at], nil)
		floors = slices.Delete(floors, c.at, c.at+1)
		if len(floors) == 1 || c.at == 0 { // the first chunk moves, to the node's own key or to floor 0
			edges = w.readTypedChunk(c.node, floors[0], nil)
			put(floors[0], nil)
			floors[0] = 0
			if len(floors) == 1 {
				w.set(keys.numbered(t, c.node), encodeTyped(c.node, edges))
				return
			}
			put(0, edges)
		}
	}
	w.set(keys.numbered(t, c.node), encodeFloors(floors))
}

// PutTypedEdges stores the typed table for all of a graph's edges, which are in the order of Compare.
// PutEdges must be given types.Graph of the same edges.
func (e *Rewrite) PutTypedEdges(area *spill.Area, types Types, edges []TypedEdge) error {
	types = types.Clone()
	types.Shaping, types.Changes = 0, types.Changes+uint64(len(edges))
	for i := range types.List {
		t := &types.List[i]
		t.Edges, t.Timed = 0, 0
		t.restartQueues()
	}
	next := make([]int, e.head.Order+1) // where each node's next edge goes
	for pair := range pairsOf(edges) {
		if !types.implied(pair) {
			types.tally(pair, 1)
			next[pair[0].Source+1] += len(pair)
			next[pair[0].Target+1] += len(pair)
		}
	}
	for node := range e.head.Order {
		next[node+1] += next[node]
	}
	scratch := area.Part()
	defer scratch.Close()
	places, err := spill.Make[int](scratch, next[e.head.Order]) // in edges, by node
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
	for node, first := uint32(0), 0; node < e.head.Order && e.stage.err == nil; node, first = node+1, next[node] {
		own = own[:0]
		for _, place := range places[first:next[node]] {
			own = append(own, edges[place])
		}
		e.putTyped(node, own)
	}
	e.types = &types
	return nil
}

func (e *Rewrite) putTyped(node uint32, edges []TypedEdge) {
	const full = typedChunkEdges * 7 / 8 // leaves room to grow
	s, t := e.stage, e.stage.TableGroup.Table(typedTable)
	if len(edges) <= typedChunkEdges || cutAt(node, edges, full) == len(edges) {
		if len(edges) > 0 {
			s.put(s.keys.numbered(t, node), encodeTyped(node, edges))
		}
		return
	}
	var floors []uint32
	for floor := uint32(0); len(edges) > 0; {
		end := cutAt(node, edges, full)
		s.put(s.keys.part(t, node, floor), encodeTyped(node, edges[:end]))
		floors, edges = append(floors, floor), edges[end:]
		if len(edges) > 0 {
			floor = edges[0].Other(node)
		}
	}
	s.put(s.keys.numbered(t, node), encodeFloors(floors))
}
