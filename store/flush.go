package store

import (
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// sharedLists is how many changed lists it takes for two goroutines to encode them.
const sharedLists = 2048

// flushLists encodes the transaction's changes to lists, and puts them with its other values.
func (w *Writer) flushLists() {
	flush := func(lists []*OpenList, memory *codec.Arena, put func(key, value []byte)) {
		const ahead = 4
		for i, l := range lists {
			if i+2*ahead < len(lists) {
				simd.Fetch(lists[i+2*ahead])
				lists[i+ahead].fetch()
			}
			l.flush(memory, put)
		}
	}
	for _, l := range w.dirtyLists {
		if len(l.chunks) == 1 {
			l.chunk(0) // flush needs it, and must not read
		}
	}
	values, lists := &w.current.values, w.dirtyLists
	w.flushed = w.flushed || len(lists) > 0
	values.Grow(len(lists))
	if len(lists) < sharedLists {
		flush(lists, &w.current.memory, values.Put)
	} else {
		var odd, even []*OpenList // in turns, since the lists of one table are alike and come together
		for i, run := 0, 64; i < len(lists); i += run {
			odd, even = append(even, lists[i:min(i+run, len(lists))]...), odd
		}
		others := make([]codec.Entry, 0, 2*len(odd))
		helper := parallel.Start(func() {
			flush(odd, &codec.Arena{}, func(key, value []byte) { others = append(others, codec.Entry{Key: key, Value: value}) })
		})
		flush(even, &w.current.memory, values.Put)
		helper.Wait()
		values.PutAll(others)
	}
	clear(lists)
	w.dirtyLists = lists[:0]
}

// fetch starts to bring a short list into the processor's cache.
func (l *OpenList) fetch() {
	if len(l.only.IDs) > 0 {
		simd.Fetch(&l.only.IDs[0])
	}
	if len(l.only.Weights) > 0 {
		simd.Fetch(&l.only.Weights[0])
	}
}

// flush encodes the list's changes into memory.
func (l *OpenList) flush(memory *codec.Arena, putKey func(key, value []byte)) {
	if !l.exists && !l.stored { // created and deleted in one transaction
		l.dirty, l.retired = false, nil
		return
	}
	keys := l.writer.graph.keys
	put := func(bound uint32, value []byte) { putKey(keys.Chunk(l.at.Table, l.at.ID, bound), value) }
	encode := func(c *chunk) []byte { return memory.Keep(c.AppendTo(memory.Reserve(c.MaxBytes()))) }
	if l.retired != nil {
		for _, bound := range *l.retired {
			put(bound, nil)
		}
	}
	var head []byte
	switch {
	case len(l.chunks) > 1:
		head = l.dir.Encode()
		for i, c := range l.chunks {
			if c != nil && (c.dirty || !l.chunked) {
				put(l.dir.Bounds[i], encode(c))
				c.dirty = false
			}
		}
	case l.exists:
		head = encode(l.chunk(0))
	}
	if l.chunked && len(l.chunks) == 1 {
		put(0, nil)
	}
	putKey(memory.Keep(keys.AppendNumbered(memory.Reserve(len(keys)+codec.NumberedBytes), l.at)), head)
	l.dirty, l.stored, l.chunked, l.retired = false, l.exists, len(l.chunks) > 1, nil
}
