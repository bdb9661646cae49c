package store

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// SampleEdges is TypedEdges for a hub, and reads only a few of its chunks. It takes more of those that hold the newest
// neighbours. counts says how many edges each one stands for, and is nil if the result has them all. Do not use it
// in a transaction.
func (v *View) SampleEdges(node uint32) (edges []TypedEdge, counts []float32) {
	const (
		fewChunks = 32
		whole     = 2  // the last chunks, which are all read
		perRun    = 32 // about how many neighbours stand for each earlier run of chunks
		widening  = 4  // each earlier sample stands for this many times as many chunks
	)
	var short List
	var long codec.Directory
	var typed []TypedEdge
	var typedBounds []uint32
	types, at := v.Types(), v.table(edgesTable).Ref(node)
	if !types.Plain() {
		typed, typedBounds = v.readTypedHead(node, nil)
	}
	v.readHead(at, &short, &long)
	hasImplied := v.Head().Edges > types.Shaping
	bounds := typedBounds
	if hasImplied && len(long.Bounds) > len(bounds) {
		bounds = long.Bounds
	}
	if len(bounds) <= fewChunks {
		return v.TypedEdges(node, nil), nil
	}
	ends := []int{len(bounds)} // of the runs of chunks that one stands for
	for end := len(bounds); end > 0; ends = append(ends, end) {
		taken := len(bounds) - end
		end = max(end-1, 0)
		if taken >= whole {
			end = max(len(bounds)-widening*taken, 0)
		}
	}
	slices.Reverse(ends)
	var neighbors float32
	var part []TypedEdge
	edges = make([]TypedEdge, 0, whole*v.graph.maxChunk()+len(ends)*perRun)
	for i, end := range ends[1:] {
		middle := (ends[i] + end) / 2
		lo, hi := bounds[middle], uint32(math.MaxUint32)
		if middle+1 < len(bounds) {
			hi = bounds[middle+1]
		}
		part = append(part[:0], typed...)
		lists := short
		for _, bound := range overlapping(typedBounds, lo, hi) {
			part = v.readTypedChunk(node, bound, part)
		}
		if hasImplied {
			for _, bound := range overlapping(long.Bounds, lo, hi) {
				v.readChunk(at, bound, lists.Decode)
			}
			part = appendImplied(part, part, node, lists.IDs, lists.Weights)
			slices.SortFunc(part, TypedEdge.Compare)
		}
		part = slices.DeleteFunc(part, func(e TypedEdge) bool { return e.Other(node) < lo || e.Other(node) >= hi })
		count := float32(end - ends[i])
		if count > 1 && len(part) > perRun {
			kept := cutAt(node, part, perRun)
			count, part = count*float32(len(part))/float32(kept), part[:kept]
		}
		edges, counts = append(edges, part...), append(counts, slices.Repeat([]float32{count}, len(part))...)
		for pair := range pairsOf(part) {
			if types.weigh(pair) > 0 {
				neighbors += count
			}
		}
	}
	if neighbors > 0 && long.Length > 0 { // chunks differ in length, so make the total right
		for i := range counts {
			counts[i] *= float32(long.Length) / neighbors
		}
	}
	return edges, counts
}

// overlapping returns the bounds of the chunks that may hold a neighbour from lo to below hi.
func overlapping(bounds []uint32, lo, hi uint32) []uint32 {
	if len(bounds) == 0 {
		return nil
	}
	directory := codec.Directory{Bounds: bounds}
	return bounds[directory.ChunkOf(lo) : directory.ChunkOf(hi-1)+1]
}
