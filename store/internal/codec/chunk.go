package codec

import (
	"encoding/binary"
	"math"
	"slices"
)

// A short list is one chunk under its own key. A long list has a Directory there. Its chunks are under
// that key followed by their bound, which is the lowest ID that the chunk may hold.

// The flags in a value's first byte.
const (
	hasCounts  = 1 << iota // else every count is 1
	hasWeights             // else every weight equals its count
	directoryTag
	wholeWeights // with hasWeights: each is a varint, and not a float
)

// MaxChunk is the most entries in a chunk. A longer one is split in half.
const MaxChunk = 256

// Encode returns the list as one chunk.
func (l *List) Encode() []byte { return l.AppendTo(make([]byte, 0, 8+3*len(l.IDs))) }

// MaxBytes bounds the length of the list as one chunk.
func (l *List) MaxBytes() int {
	const number, weight = binary.MaxVarintLen32, 8
	return 1 + number + len(l.IDs)*(2*number+weight)
}

// AppendTo appends the list as one chunk.
func (l *List) AppendTo(value []byte) []byte {
	flags := l.flags()
	value = appendAscending(append(value, flags), l.IDs)
	if flags&hasCounts != 0 {
		for _, count := range l.Counts {
			value = binary.AppendUvarint(value, uint64(count))
		}
	}
	switch {
	case flags&wholeWeights != 0:
		for _, weight := range orOnes(l.Weights, len(l.IDs)) {
			value = binary.AppendUvarint(value, uint64(int64(weight)))
		}
	case flags&hasWeights != 0:
		for _, weight := range l.Weights {
			value = binary.LittleEndian.AppendUint64(value, math.Float64bits(weight))
		}
	}
	return value
}

// flags returns those of the list's shortest form. Its loops have no branches, which would often be mispredicted.
func (l *List) flags() (flags byte) {
	var counted, weighed, inexact uint64 // not 0 if a count is not 1, a weight is not its count, or is no uint32
	for _, count := range l.Counts {
		counted |= uint64(count ^ 1)
	}
	if l.Weights == nil {
		weighed = counted
	}
	for i, weight := range l.Weights {
		whole, count := int64(weight), uint32(1)
		if l.Counts != nil {
			count = l.Counts[i]
		}
		weighed |= uint64(whole) ^ uint64(count)
		inexact |= uint64(whole)>>32 | (math.Float64bits(float64(whole)) ^ math.Float64bits(weight))
	}
	if counted != 0 {
		flags = hasCounts
	}
	switch {
	case inexact != 0:
		return flags | hasWeights
	case weighed != 0:
		return flags | hasWeights | wholeWeights
	}
	return flags
}

// Decode appends the entries of a chunk.
func (l *List) Decode(value []byte) error {
	if len(value) == 0 || value[0]&^(hasCounts|hasWeights|wholeWeights) != 0 || value[0]&(hasWeights|wholeWeights) == wholeWeights {
		return ErrMalformed
	}
	flags, in, first := value[0], decoder{rest: value[1:]}, len(l.IDs)
	l.IDs = in.ascending(l.IDs)
	n := len(l.IDs) - first
	if flags&hasCounts != 0 || l.Counts != nil {
		l.Counts = slices.Grow(orOnes(l.Counts, first), n+1)[:first+n]
		readSmall(&in, l.Counts[first:], flags&hasCounts != 0)
	}
	if flags == 0 && l.Weights == nil {
		return in.finish()
	}
	l.Weights = slices.Grow(orOnes(l.Weights, first), n+1)[:first+n]
	switch weights := l.Weights[first:]; flags {
	case hasWeights, hasWeights | hasCounts:
		for i := range weights {
			weights[i] = in.float()
		}
	case hasCounts:
		for i, count := range l.Counts[first:] {
			weights[i] = float64(count)
		}
	default:
		readSmall(&in, weights, flags != 0)
	}
	return in.finish()
}

// ChunkShape returns how many entries a chunk has, and whether Decode gives them weights and counts.
func ChunkShape(value []byte) (entries int, weighed, counted bool) {
	if len(value) == 0 {
		return 0, false, false
	}
	in := decoder{rest: value[1:]}
	return int(min(in.number(), MaxChunk)), value[0] != 0, value[0]&hasCounts != 0
}

// A Directory describes a list of several chunks.
type Directory struct {
	Length int
	Total  float64
	Bounds []uint32 // the lowest ID that each chunk may hold; the first is 0
}

// ChunkOf returns the index of the chunk that holds id, or would.
func (d *Directory) ChunkOf(id uint32) int {
	i, found := slices.BinarySearch(d.Bounds, id)
	if found {
		return i
	}
	return max(i-1, 0)
}

// IsDirectory reports whether a value is a directory, and not a chunk.
func IsDirectory(value []byte) bool { return len(value) > 0 && value[0] == directoryTag }

// Encode returns the directory as a value.
func (d *Directory) Encode() []byte {
	value := binary.AppendUvarint(append(make([]byte, 0, 20+2*len(d.Bounds)), directoryTag), uint64(d.Length))
	value = binary.LittleEndian.AppendUint64(value, math.Float64bits(d.Total))
	return appendAscending(value, d.Bounds)
}

// Decode reads a value for which IsDirectory holds.
func (d *Directory) Decode(value []byte) error {
	in := decoder{rest: value[1:]}
	d.Length, d.Total = int(in.number()), in.float()
	d.Bounds = in.ascending(nil)
	if len(d.Bounds) == 0 || d.Length > MaxChunk*len(d.Bounds) {
		return ErrMalformed
	}
	return in.finish()
}

// DecodeHead decodes the value under a list's own key into short if it is a chunk, or else into long.
func DecodeHead(value []byte, short *List, long *Directory) error {
	if IsDirectory(value) {
		return long.Decode(value)
	}
	return short.Decode(value)
}
