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
	var flags byte
	if slices.ContainsFunc(l.Counts, func(count uint32) bool { return count != 1 }) {
		flags |= hasCounts
	}
	if l.Weights != nil || flags != 0 {
		for i := range l.IDs {
			if weight, count := l.At(i); weight != float64(count) {
				flags |= hasWeights
				break
			}
		}
	}
	value = appendAscending(append(value, flags), l.IDs)
	if flags&hasCounts != 0 {
		for _, count := range l.Counts {
			value = binary.AppendUvarint(value, uint64(count))
		}
	}
	if flags&hasWeights != 0 {
		for _, weight := range orOnes(l.Weights, len(l.IDs)) {
			value = binary.LittleEndian.AppendUint64(value, math.Float64bits(weight))
		}
	}
	return value
}

// Decode appends the entries of a chunk.
func (l *List) Decode(value []byte) error {
	if len(value) == 0 || value[0]&^(hasCounts|hasWeights) != 0 {
		return ErrMalformed
	}
	flags, in, first := value[0], decoder{rest: value[1:]}, len(l.IDs)
	l.IDs = in.ascending(l.IDs)
	n := len(l.IDs) - first
	if flags&hasCounts != 0 || l.Counts != nil {
		l.Counts = slices.Grow(orOnes(l.Counts, first), n+1)
		for range n {
			count := uint32(1)
			if flags&hasCounts != 0 {
				count = in.number()
			}
			l.Counts = append(l.Counts, count)
		}
	}
	if flags != 0 || l.Weights != nil {
		l.Weights = slices.Grow(orOnes(l.Weights, first), n+1)
		for i := range n {
			weight := 1.0
			if flags&hasWeights != 0 {
				weight = in.float()
			} else if flags&hasCounts != 0 {
				weight = float64(l.Counts[first+i])
			}
			l.Weights = append(l.Weights, weight)
		}
	}
	return in.finish()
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
