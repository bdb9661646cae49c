package store

import (
	"encoding/binary"
	"math"
	"slices"
)

// A List is a set of entries sorted by ID: a node's edges, or a supernode's superedges or members.
// An entry has a weight and counts the edges that it stands for.
type List struct {
	IDs     []uint32
	Weights []float64 // nil if all are 1
	Counts  []uint32  // nil if all are 1
}

// At returns the weight and the count of entry i.
func (l *List) At(i int) (weight float64, count uint32) {
	weight, count = 1, 1
	if l.Weights != nil {
		weight = l.Weights[i]
	}
	if l.Counts != nil {
		count = l.Counts[i]
	}
	return weight, count
}

// Find returns the weight of the entry for id, or 0.
func (l *List) Find(id uint32) (weight float64) {
	if i, found := slices.BinarySearch(l.IDs, id); found {
		weight, _ = l.At(i)
	}
	return weight
}

// Sum returns the total weight.
func (l *List) Sum() float64 {
	if l.Weights == nil {
		return float64(len(l.IDs))
	}
	sum := 0.0
	for _, weight := range l.Weights {
		sum += weight
	}
	return sum
}

// slice returns entries [lo, hi), sharing their memory.
func (l *List) slice(lo, hi int) List {
	return List{l.IDs[lo:hi], sliceUnlessNil(l.Weights, lo, hi), sliceUnlessNil(l.Counts, lo, hi)}
}

func sliceUnlessNil[T any](s []T, lo, hi int) []T {
	if s == nil {
		return nil
	}
	return s[lo:hi]
}

// add appends the entries of more, which all follow l's.
func (l *List) add(more *List) {
	if l.Weights != nil || more.Weights != nil {
		l.Weights = append(orOnes(l.Weights, len(l.IDs)), orOnes(more.Weights, len(more.IDs))...)
	}
	if l.Counts != nil || more.Counts != nil {
		l.Counts = append(orOnes(l.Counts, len(l.IDs)), orOnes(more.Counts, len(more.IDs))...)
	}
	l.IDs = append(l.IDs, more.IDs...)
}

// orOnes spells out the n ones that a nil slice stands for.
func orOnes[T uint32 | float64](s []T, n int) []T {
	if s != nil {
		return s
	}
	s = make([]T, n, n+1)
	for i := range s {
		s[i] = 1
	}
	return s
}

// A short list is one chunk under its own key. A long one has a directory there, and its chunks
// under that key followed by the least ID that each may hold. The first byte tells which.
const (
	hasCounts  = 1 << iota // else every count is 1
	hasWeights             // else every weight equals its count
	isDirectory

	maxChunk  = 256 // entries; a longer chunk is halved
	fullChunk = 224 // entries in a chunk written in bulk, which leaves room to grow
)

// encode returns the list as one chunk.
func (l *List) encode() []byte { return l.appendTo(make([]byte, 0, 8+3*len(l.IDs))) }

// mostBytes bounds the length of the list as one chunk.
func (l *List) mostBytes() int {
	const number, weight = binary.MaxVarintLen32, 8
	return 1 + number + len(l.IDs)*(2*number+weight)
}

func (l *List) appendTo(value []byte) []byte {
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

// decode appends the entries of a chunk.
func (l *List) decode(value []byte) error {
	if len(value) == 0 || value[0]&^(hasCounts|hasWeights) != 0 {
		return errMalformed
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

// directory describes a list of several chunks.
type directory struct {
	length int
	sum    float64
	floors []uint32 // the least ID that each chunk may hold; the first is 0
}

// chunkOf returns the index of the chunk that holds id, or would.
func (d *directory) chunkOf(id uint32) int {
	i, found := slices.BinarySearch(d.floors, id)
	if found {
		return i
	}
	return max(i-1, 0)
}

func holdsDirectory(value []byte) bool { return len(value) > 0 && value[0] == isDirectory }

func (d *directory) encode() []byte {
	value := binary.AppendUvarint(append(make([]byte, 0, 20+2*len(d.floors)), isDirectory), uint64(d.length))
	value = binary.LittleEndian.AppendUint64(value, math.Float64bits(d.sum))
	return appendAscending(value, d.floors)
}

func (d *directory) decode(value []byte) error {
	in := decoder{rest: value[1:]}
	d.length, d.sum = int(in.number()), in.float()
	d.floors = in.ascending(nil)
	if len(d.floors) == 0 || d.length > maxChunk*len(d.floors) {
		return errMalformed
	}
	return in.finish()
}

// appendAscending writes a count and then the gaps between ascending numbers, as varints.
func appendAscending(value []byte, numbers []uint32) []byte {
	value = binary.AppendUvarint(value, uint64(len(numbers)))
	previous := uint32(0)
	for _, number := range numbers {
		value = binary.AppendUvarint(value, uint64(number-previous))
		previous = number
	}
	return value
}

// decoder reads numbers from a value. Past the end it yields zeros, and finish fails.
type decoder struct {
	rest []byte
	bad  bool
}

func (d *decoder) number() uint32 {
	if len(d.rest) > 0 && d.rest[0] < 0x80 {
		small := d.rest[0]
		d.rest = d.rest[1:]
		return uint32(small)
	}
	number, size := binary.Uvarint(d.rest)
	if size <= 0 || number > math.MaxUint32 {
		d.bad = true
		return 0
	}
	d.rest = d.rest[size:]
	return uint32(number)
}

func (d *decoder) float() float64 {
	if len(d.rest) < 8 {
		d.bad = true
		return 0
	}
	bits := binary.LittleEndian.Uint64(d.rest)
	d.rest = d.rest[8:]
	return math.Float64frombits(bits)
}

// ascending appends to numbers what appendAscending wrote.
func (d *decoder) ascending(numbers []uint32) []uint32 {
	n := int(d.number())
	if n > len(d.rest) {
		d.bad = true
		return numbers
	}
	numbers = slices.Grow(numbers, n+1)
	number := uint32(0)
	for range n {
		number += d.number()
		numbers = append(numbers, number)
	}
	return numbers
}

func (d *decoder) finish() error {
	if d.bad || len(d.rest) > 0 {
		return errMalformed
	}
	return nil
}
