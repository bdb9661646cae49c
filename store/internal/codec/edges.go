package codec

import (
	"cmp"
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// NoTime is the time of an edge that has none. It is less than any other.
const NoTime = math.MinInt64

// A TypedEdge is one edge between two nodes. An undirected one is stored with Source below Target.
type TypedEdge struct {
	Source, Target uint32
	Type           uint32
	Weight         float64
	Time           int64 // in Unix milliseconds, or NoTime
}

// Other returns the end that is not this node.
func (e TypedEdge) Other(node uint32) uint32 { return e.Source ^ e.Target ^ node }

// Compare orders edges by their pair of nodes, then by type, then by direction. It returns 0 for the same edge.
func (e TypedEdge) Compare(other TypedEdge) int {
	if order := cmp.Compare(e.Pair(), other.Pair()); order != 0 {
		return order
	}
	return cmp.Or(cmp.Compare(e.Type, other.Type), cmp.Compare(e.Source, other.Source))
}

// Pair returns a number that is the same for all edges between two nodes.
func (e TypedEdge) Pair() uint64 {
	return uint64(min(e.Source, e.Target))<<32 | uint64(max(e.Source, e.Target))
}

// The low bits of an edge's tag, which holds its type above them. A tag is written only where it changes.
const (
	tagTimed = 1 << iota
	tagWeighted
	tagInbound
	tagBits = iota
)

// An edgeCursor is what the encoding of a node's next edge depends on.
type edgeCursor struct {
	neighbor, tag uint32
	time          int64
}

func (c *edgeCursor) write(value []byte, node uint32, e TypedEdge) []byte {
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
	if gap := uint64(e.Other(node)-c.neighbor) << 1; tag == c.tag {
		value = binary.AppendUvarint(value, gap)
	} else {
		value = binary.AppendUvarint(binary.AppendUvarint(value, gap|1), uint64(tag))
	}
	c.neighbor, c.tag = e.Other(node), tag
	if e.Weight != 1 { // reversed, a round number is short
		value = binary.AppendUvarint(value, bits.ReverseBytes64(math.Float64bits(e.Weight)))
	}
	if e.Time != NoTime {
		value, c.time = appendInterval(value, e.Time-c.time), e.Time
	}
	return value
}

// advance moves past an edge, and returns its weight as it is stored.
func (c *edgeCursor) advance(in *decoder) (weight uint64) {
	gap := in.number()
	c.neighbor += gap >> 1
	if gap&1 != 0 {
		c.tag = in.number()
	}
	if c.tag&tagWeighted != 0 {
		weight = in.long()
	}
	if c.tag&tagTimed != 0 {
		c.time += in.interval()
	}
	return weight
}

func (c *edgeCursor) read(in *decoder, node uint32) TypedEdge {
	weight := c.advance(in)
	e := TypedEdge{Source: node, Target: c.neighbor, Type: c.tag >> tagBits, Weight: 1, Time: NoTime}
	if c.tag&tagInbound != 0 {
		e.Source, e.Target = c.neighbor, node
	}
	if c.tag&tagWeighted != 0 {
		e.Weight = math.Float64frombits(bits.ReverseBytes64(weight))
	}
	if c.tag&tagTimed != 0 {
		e.Time = c.time
	}
	return e
}

// seek moves past the edges to neighbours below this one, and returns how many they are.
func (c *edgeCursor) seek(in *decoder, neighbor uint32) (passed int) {
	for ; len(in.rest) > 0 && !in.bad; passed++ {
		before, rest := *c, in.rest
		c.advance(in)
		if c.neighbor >= neighbor {
			*c, in.rest = before, rest
			break
		}
	}
	return passed
}

func openEdges(value []byte) decoder {
	if len(value) == 0 || value[0] != 0 {
		return decoder{bad: true}
	}
	return decoder{rest: value[1:]}
}

// EncodeEdges returns a chunk of a node's edges. For no edges it returns nil, which deletes the key.
func EncodeEdges(node uint32, edges []TypedEdge) []byte {
	if len(edges) == 0 {
		return nil
	}
	value, cursor := append(make([]byte, 0, 8+8*len(edges)), 0), edgeCursor{}
	for _, e := range edges {
		value = cursor.write(value, node, e)
	}
	return value
}

// DecodeEdges appends the edges of a node's chunk. Their nodes must be below order, and their types below types.
func DecodeEdges(edges []TypedEdge, node uint32, value []byte, order, types uint32) ([]TypedEdge, error) {
	const usualBytes = 4 // of an edge
	edges = slices.Grow(edges, len(value)/usualBytes+1)
	in, cursor := openEdges(value), edgeCursor{}
	for len(in.rest) > 0 && !in.bad {
		e := cursor.read(&in, node)
		if cursor.neighbor >= order || cursor.neighbor == node || e.Type >= types {
			return edges, ErrMalformed
		}
		edges = append(edges, e)
	}
	return edges, in.finish()
}

// DecodePair appends the edges that a node's chunk has to one neighbour. Their types must be below types.
func DecodePair(edges []TypedEdge, node, neighbor uint32, value []byte, types uint32) ([]TypedEdge, error) {
	in, cursor := openEdges(value), edgeCursor{}
	cursor.seek(&in, neighbor)
	for len(in.rest) > 0 && !in.bad {
		e := cursor.read(&in, node)
		if cursor.neighbor != neighbor {
			break
		}
		edges, in.bad = append(edges, e), in.bad || e.Type >= types
	}
	in.rest = nil
	return edges, in.finish()
}

// ReplacePair appends a node's chunk with other edges to one neighbour, and returns how many edges that has.
// It copies most of the chunk without encoding it again.
func ReplacePair(to []byte, node, neighbor uint32, value []byte, pair []TypedEdge) (_ []byte, count int, err error) {
	in, old := openEdges(value), edgeCursor{}
	count = old.seek(&in, neighbor) + len(pair)
	to = append(to, value[:len(value)-len(in.rest)]...)
	cursor := old
	for _, e := range pair {
		to = cursor.write(to, node, e)
	}
	old.seek(&in, neighbor+1)
	for ; cursor != old && len(in.rest) > 0 && !in.bad; count++ {
		to = cursor.write(to, node, old.read(&in, node))
	}
	to = append(to, in.rest...)
	return to, count + old.seek(&in, math.MaxUint32), in.finish()
}

// EncodeBounds returns the directory of a node's chunks of edges.
func EncodeBounds(bounds []uint32) []byte { return appendAscending([]byte{directoryTag}, bounds) }

// DecodeBounds reads what EncodeBounds wrote. IsDirectory must hold for the value.
func DecodeBounds(value []byte) ([]uint32, error) {
	in := decoder{rest: value[1:]}
	bounds := in.ascending(nil)
	return bounds, in.finish()
}

// EncodeExpiryBlock returns the ends and the times of edges that are in order of time. The key holds the first time.
func EncodeExpiryBlock(edges []TypedEdge) (value []byte) {
	time := edges[0].Time
	for _, e := range edges {
		value = binary.AppendUvarint(binary.AppendUvarint(value, uint64(e.Source)), uint64(e.Target))
		value, time = appendInterval(value, e.Time-time), e.Time
	}
	return value
}

// DecodeExpiryBlock appends the entries of a block whose key has this type and time. Their nodes must be below order.
func DecodeExpiryBlock(edges []TypedEdge, edgeType uint32, time int64, value []byte, order uint32) ([]TypedEdge, error) {
	in := decoder{rest: value, bad: len(value) == 0}
	for len(in.rest) > 0 && !in.bad {
		e := TypedEdge{Source: in.number(), Target: in.number(), Type: edgeType}
		time += in.interval()
		e.Time, in.bad = time, in.bad || max(e.Source, e.Target) >= order
		edges = append(edges, e)
	}
	return edges, in.finish()
}
