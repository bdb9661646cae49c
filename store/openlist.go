package store

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// An OpenList is a list as a transaction reads and changes it. It loads chunks as they are needed,
// so a change to a hub costs about as much as any other. It is valid until the transaction ends.
type OpenList struct {
	// Repairing a summary waits mostly for memory. So what it reads comes first, in a struct of three
	// cache lines, and the one chunk that most lists have lies in the struct itself.
	directory
	only    chunk
	onlyRef [1]*chunk
	chunks  []*chunk // parallel to floors; nil until loaded

	writer *Writer
	at     ref
	exists bool

	dirty   bool
	stored  bool      // it existed when it was last read or flushed
	chunked bool      // stored with a directory
	retired *[]uint32 // floors of chunks to delete
}

type chunk struct {
	List
	dirty bool
}

// Rough sizes in memory, for the writer's cache.
const (
	listOverhead = 192
	entryBytes   = 16
)

// bytes returns about how much memory the entries take.
func (l *List) bytes() int { return 4*cap(l.IDs) + 8*cap(l.Weights) + 4*cap(l.Counts) }

// oneFloor is the floors of every list whose chunk is its field only. It has no room to spare, so nothing is ever inserted in place.
var oneFloor = []uint32{0}

// List opens a list, which is empty if it does not exist.
func (w *Writer) List(t Table, id uint32) *OpenList {
	if l := w.lists.get(ref{t, id}); l != nil {
		return l
	}
	l := &OpenList{writer: w, at: ref{t, id}}
	l.exists = w.readList(l)
	l.stored = l.exists
	w.cacheList(l)
	return l
}

// NewList creates a list that is known not to exist, which spares a read.
func (w *Writer) NewList(t Table, id uint32) {
	l := w.lists.get(ref{t, id})
	if l == nil {
		l = &OpenList{writer: w, at: ref{t, id}}
		w.cacheList(l)
	}
	l.Create()
}

// cacheList completes a list whose own key has been read.
func (w *Writer) cacheList(l *OpenList) {
	if l.chunked = l.floors != nil && w.err == nil; l.chunked {
		l.chunks = make([]*chunk, len(l.floors))
	} else {
		l.useOnly()
	}
	w.cached += listOverhead + l.only.bytes() + entryBytes*(len(l.floors)-1) + w.lists.set(l.at, l)
}

func (l *OpenList) useOnly() {
	l.onlyRef[0] = &l.only
	l.directory, l.chunks = directory{len(l.only.IDs), l.only.Sum(), oneFloor}, l.onlyRef[:]
}

// Len returns the number of entries.
func (l *OpenList) Len() int { return l.length }

// Sum returns the total weight.
func (l *OpenList) Sum() float64 { return l.sum }

// Chunks returns the number of chunks, which is at least 1.
func (l *OpenList) Chunks() int { return len(l.floors) }

// Chunk returns the entries of chunk i, which are valid until the list changes.
func (l *OpenList) Chunk(i int) *List { return &l.chunk(i).List }

func (l *OpenList) chunk(i int) *chunk {
	if &l.floors[0] == &oneFloor[0] {
		return &l.only
	}
	return l.load(i)
}

func (l *OpenList) load(i int) *chunk {
	if l.chunks[i] == nil {
		l.chunks[i] = &chunk{}
		l.writer.readChunk(l.at, l.floors[i], &l.chunks[i].List)
		l.writer.cached += l.chunks[i].bytes()
	}
	return l.chunks[i]
}

func (l *OpenList) copyTo(into *List) bool {
	for i := range l.chunks {
		into.add(l.Chunk(i))
	}
	return l.exists
}

// locate returns the chunk that holds id or would, and its place there.
func (l *OpenList) locate(id uint32) (chunkIndex, i int, found bool) {
	if len(l.floors) > 1 {
		chunkIndex = l.chunkOf(id)
	}
	ids := l.chunk(chunkIndex).IDs
	i = countBelow(ids, id)
	return chunkIndex, i, i < len(ids) && ids[i] == id
}

// countBelow is a binary search without branches, which the processor would guess wrong half of the time.
func countBelow(ids []uint32, id uint32) (count int) {
	for left := len(ids); left > 0; left /= 2 {
		below := int((int64(ids[count+left/2]) - int64(id)) >> 63) // all ones if so
		count += below & (left - left/2)
	}
	return count
}

// Find returns the entry for id, or zeros.
func (l *OpenList) Find(id uint32) (weight float64, count uint32) {
	if chunkIndex, i, found := l.locate(id); found {
		return l.chunk(chunkIndex).At(i)
	}
	return 0, 0
}

// Set adds or changes the entry for id; a count of 0 removes it.
func (l *OpenList) Set(id uint32, weight float64, count uint32) {
	chunkIndex, i, found := l.locate(id)
	if !found && count == 0 {
		return
	}
	c, before := l.chunk(chunkIndex), l.sum
	l.Create()
	c.dirty = true
	if !found {
		c.insert(i, id)
		l.length++
		l.writer.cached += entryBytes
	} else {
		old, _ := c.At(i)
		l.sum -= old
	}
	if count == 0 {
		c.remove(i)
		l.length--
	} else {
		c.set(i, weight, count)
		l.sum += weight
	}
	l.rebalance(chunkIndex)
	if Cancels(before, l.sum) {
		l.sum = 0
		for i := range l.chunks {
			l.sum += l.chunk(i).Sum()
		}
	}
}

// Cancels reports whether a running sum has fallen so far that it must be added up afresh.
// That is so when it crosses one of the powers 2^(16k+8), so no sum is ever less than 2⁻¹⁶ of the
// largest value that it has had since it was last exact.
func Cancels(before, after float64) bool {
	band := func(x float64) uint64 { return (math.Float64bits(x)>>52 + 9) / 16 }
	return after <= 0 || band(after) < band(before)
}

func (c *chunk) insert(i int, id uint32) {
	c.IDs = slices.Insert(c.IDs, i, id)
	if c.Weights != nil {
		c.Weights = slices.Insert(c.Weights, i, 1)
	}
	if c.Counts != nil {
		c.Counts = slices.Insert(c.Counts, i, 1)
	}
}

func (c *chunk) set(i int, weight float64, count uint32) {
	if weight != 1 || c.Weights != nil {
		c.Weights = orOnes(c.Weights, len(c.IDs))
		c.Weights[i] = weight
	}
	if count != 1 || c.Counts != nil {
		c.Counts = orOnes(c.Counts, len(c.IDs))
		c.Counts[i] = count
	}
}

func (c *chunk) remove(i int) {
	c.IDs = slices.Delete(c.IDs, i, i+1)
	if c.Weights != nil {
		c.Weights = slices.Delete(c.Weights, i, i+1)
	}
	if c.Counts != nil {
		c.Counts = slices.Delete(c.Counts, i, i+1)
	}
}

// rebalance halves a chunk that is too long, and retires one that is empty.
func (l *OpenList) rebalance(i int) {
	switch c := l.chunk(i); {
	case len(c.IDs) > maxChunk:
		upper, half := &chunk{dirty: true}, c.slice(maxChunk/2, len(c.IDs))
		upper.add(&half)
		c.List = c.slice(0, maxChunk/2)
		l.chunks, l.floors = slices.Insert(l.chunks, i+1, upper), slices.Insert(l.floors, i+1, upper.IDs[0])
	case len(c.IDs) == 0 && len(l.chunks) > 1:
		gone := max(i, 1) // the first floor stays 0, and its chunk takes over the second's entries
		if i == 0 {
			l.chunks[0] = l.chunk(1)
			l.chunks[0].dirty = true
		}
		l.retire(l.floors[gone])
		l.chunks, l.floors = slices.Delete(l.chunks, gone, gone+1), slices.Delete(l.floors, gone, gone+1)
	}
}

func (l *OpenList) retire(floor uint32) {
	if l.retired == nil {
		l.retired = new([]uint32)
	}
	*l.retired = append(*l.retired, floor)
}

// Create makes the list exist, even if it is empty.
func (l *OpenList) Create() {
	l.exists = true
	if !l.dirty {
		l.dirty = true
		l.writer.dirtyLists = append(l.writer.dirtyLists, l)
	}
}

// Delete removes the list and its entries.
func (l *OpenList) Delete() {
	l.Create()
	l.exists = false
	for _, floor := range l.floors[1:] {
		l.retire(floor)
	}
	l.only = chunk{}
	l.useOnly()
}

// flush encodes the list's changes into memory, and puts them in values.
func (l *OpenList) flush(values *commit.Values, memory *slab) {
	if !l.exists && !l.stored { // as the supernode of a new node, which joins another at once
		l.dirty, l.retired = false, nil
		return
	}
	keys := l.writer.graph.keys
	put := func(floor uint32, value []byte) { values.Put(keys.part(l.at.table, l.at.id, floor), value) }
	encode := func(c *chunk) []byte { return memory.keep(c.appendTo(memory.room(c.mostBytes()))) }
	if l.retired != nil {
		for _, floor := range *l.retired {
			put(floor, nil)
		}
	}
	var head []byte
	switch {
	case len(l.chunks) > 1:
		head = l.encode()
		for i, c := range l.chunks {
			if c != nil && (c.dirty || !l.chunked) {
				put(l.floors[i], encode(c))
				c.dirty = false
			}
		}
	case l.exists:
		head = encode(l.chunk(0))
	}
	if l.chunked && len(l.chunks) == 1 {
		put(0, nil)
	}
	values.Put(memory.keep(keys.appendNumbered(memory.room(len(keys)+numberedBytes), l.at)), head)
	l.dirty, l.stored, l.chunked, l.retired = false, l.exists, len(l.chunks) > 1, nil
}
