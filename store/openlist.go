package store

import (
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// An OpenList is a list as a transaction reads and changes it. It loads chunks as they are needed,
// so a change to a hub costs about as much as any other. It is valid until the transaction ends, or calls Trim.
type OpenList struct {
	// Work on many lists is bound by cache misses. So the fields that are read most come first, the struct takes three
	// cache lines, and the single chunk of a short list is inside it.
	dir     codec.Directory
	only    chunk
	onlyRef [1]*chunk
	chunks  []*chunk // parallel to dir.Bounds; nil until loaded

	writer *Writer
	at     codec.Ref
	exists bool

	dirty   bool
	stored  bool      // it existed when it was last read or flushed
	chunked bool      // stored with a directory
	retired *[]uint32 // bounds of the chunks to delete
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

// oneBound is the bounds of every list that uses its field only. It has no spare capacity, so an insertion copies it.
var oneBound = []uint32{0}

// List opens a list, which is empty if it does not exist.
func (w *Writer) List(t Table, id uint32) *OpenList {
	if l := w.lists.get(t.Ref(id)); l != nil {
		return l
	}
	l := w.newList(t.Ref(id))
	l.exists = w.get(w.numbered(l.at), func(value []byte) (err error) {
		if codec.IsDirectory(value) {
			return l.dir.Decode(value)
		}
		l.only.List, err = w.memory.decode(value)
		return err
	})
	l.stored = l.exists
	w.cacheList(l)
	return l
}

// NewList creates a list that is known not to exist, which saves a read.
func (w *Writer) NewList(t Table, id uint32) {
	l := w.lists.get(t.Ref(id))
	if l == nil {
		l = w.newList(t.Ref(id))
		w.cacheList(l)
	}
	l.touch()
}

func (w *Writer) newList(at codec.Ref) *OpenList {
	l := &w.memory.lists.take(1)[0]
	*l = OpenList{writer: w, at: at}
	return l
}

// cacheList completes a list whose own key has been read.
func (w *Writer) cacheList(l *OpenList) {
	l.chunked = l.dir.Bounds != nil && w.err == nil
	if l.chunked {
		l.chunks = make([]*chunk, len(l.dir.Bounds))
	} else {
		l.useOnly()
	}
	w.cached += listOverhead + l.only.MemoryBytes() + entryBytes*(len(l.dir.Bounds)-1) + w.lists.set(l.at, l)
}

func (l *OpenList) useOnly() {
	l.onlyRef[0] = &l.only
	l.dir, l.chunks = codec.Directory{Length: len(l.only.IDs), Total: l.only.Sum(), Bounds: oneBound}, l.onlyRef[:]
}

// Len returns the number of entries.
func (l *OpenList) Len() int { return l.dir.Length }

// Sum returns the total weight.
func (l *OpenList) Sum() float64 { return l.dir.Total }

// Chunks returns the number of chunks, which is at least 1.
func (l *OpenList) Chunks() int { return len(l.dir.Bounds) }

// Chunk returns the entries of chunk i, which are valid until the list changes.
func (l *OpenList) Chunk(i int) *List { return &l.chunk(i).List }

func (l *OpenList) chunk(i int) *chunk {
	if &l.dir.Bounds[0] == &oneBound[0] {
		return &l.only
	}
	return l.load(i)
}

func (l *OpenList) load(i int) *chunk {
	if w := l.writer; l.chunks[i] == nil {
		c := &w.memory.chunks.take(1)[0]
		*c = chunk{}
		w.readChunk(l.at, l.dir.Bounds[i], func(value []byte) (err error) {
			c.List, err = w.memory.decode(value)
			return err
		})
		l.chunks[i], w.cached = c, w.cached+c.MemoryBytes()
	}
	return l.chunks[i]
}

func (l *OpenList) copyTo(into *List) bool {
	for i := range l.chunks {
		into.Append(l.Chunk(i))
	}
	return l.exists
}

// locate returns the chunk that holds id or would, and its place there.
func (l *OpenList) locate(id uint32) (chunkIndex, i int, found bool) {
	if len(l.dir.Bounds) > 1 {
		chunkIndex = l.dir.ChunkOf(id)
	}
	ids := l.chunk(chunkIndex).IDs
	i = countBelow(ids, id)
	return chunkIndex, i, i < len(ids) && ids[i] == id
}

// countBelow is a binary search without branches, which the processor would mispredict half of the time.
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
	c, before := l.chunk(chunkIndex), l.dir.Total
	l.touch()
	c.dirty = true
	if !found {
		c.Insert(i, id)
		l.dir.Length++
		l.writer.cached += entryBytes
	} else {
		old, _ := c.At(i)
		l.dir.Total -= old
	}
	if count == 0 {
		c.Remove(i)
		l.dir.Length--
	} else {
		c.Set(i, weight, count)
		l.dir.Total += weight
	}
	l.rebalance(chunkIndex)
	if Cancels(before, l.dir.Total) {
		l.dir.Total = 0
		for i := range l.chunks {
			l.dir.Total += l.chunk(i).Sum()
		}
	}
}

// Cancels reports whether a running sum has fallen so far that it must be added up again. That is when it crosses one
// of the powers 2^(16k+8). So no sum is ever less than 2⁻¹⁶ of its largest value since it was last exact.
func Cancels(before, after float64) bool {
	band := func(x float64) uint64 { return (math.Float64bits(x)>>52 + 9) / 16 }
	return after <= 0 || band(after) < band(before)
}

// rebalance splits a chunk that is too long, and removes one that is empty.
func (l *OpenList) rebalance(i int) {
	switch c, limit := l.chunk(i), l.writer.graph.maxChunk(); {
	case len(c.IDs) > limit:
		upper, half := &chunk{dirty: true}, c.Slice(limit/2, len(c.IDs))
		upper.Append(&half)
		c.List = c.Slice(0, limit/2)
		l.chunks, l.dir.Bounds = slices.Insert(l.chunks, i+1, upper), slices.Insert(l.dir.Bounds, i+1, upper.IDs[0])
	case len(c.IDs) == 0 && len(l.chunks) > 1:
		gone := max(i, 1) // the first bound stays 0, and its chunk takes the second's entries
		if i == 0 {
			l.chunks[0] = l.chunk(1)
			l.chunks[0].dirty = true
		}
		l.retire(l.dir.Bounds[gone])
		l.chunks, l.dir.Bounds = slices.Delete(l.chunks, gone, gone+1), slices.Delete(l.dir.Bounds, gone, gone+1)
	}
}

func (l *OpenList) retire(bound uint32) {
	if l.retired == nil {
		l.retired = new([]uint32)
	}
	*l.retired = append(*l.retired, bound)
}

// touch marks the list as changed, and makes it exist even if it is empty.
func (l *OpenList) touch() {
	l.exists = true
	if !l.dirty {
		l.dirty = true
		l.writer.dirtyLists = append(l.writer.dirtyLists, l)
	}
}

// Delete removes the list and its entries.
func (l *OpenList) Delete() {
	l.touch()
	l.exists = false
	for _, bound := range l.dir.Bounds[1:] {
		l.retire(bound)
	}
	l.only = chunk{}
	l.useOnly()
}
