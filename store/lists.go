package store

import (
	"cmp"
	"context"
	"encoding/binary"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// ReadList replaces the content of into with a list, reusing its memory, and reports whether the list exists.
func (v *View) ReadList(t Table, id uint32, into *List) bool {
	*into = List{IDs: into.IDs[:0]}
	if v.writer != nil {
		return v.writer.List(t, id).copyTo(into)
	}
	var long codec.Directory
	exists := v.readHead(t.Ref(id), into, &long)
	for _, bound := range long.Bounds {
		v.readChunk(t.Ref(id), bound, into.Decode)
	}
	if v.err != nil {
		*into = List{}
	}
	return exists
}

// listTotals returns the length and the total weight of a list, with one read however long it is.
func (v *View) listTotals(t Table, id uint32) (length int, sum float64) {
	if v.writer != nil {
		l := v.writer.List(t, id)
		return l.Len(), l.Sum()
	}
	var short List
	var long codec.Directory
	v.readHead(t.Ref(id), &short, &long)
	return len(short.IDs) + long.Length, short.Sum() + long.Total
}

// readHead reads a list's own key: into short if it holds a chunk, or else into long.
func (v *View) readHead(at codec.Ref, short *List, long *codec.Directory) bool {
	return v.get(v.numbered(at), func(value []byte) error { return codec.DecodeHead(value, short, long) })
}

func (v *View) readChunk(at codec.Ref, bound uint32, decode func(value []byte) error) {
	if !v.get(binary.BigEndian.AppendUint32(v.numbered(at), bound), decode) {
		v.Damaged("a chunk of list %d in table %c is missing", at.ID, at.Table.Letter())
	}
}

// Lists is a whole table of lists in memory.
type Lists struct {
	*csr.Graph
	Counts []uint32 // parallel to Targets; nil if all are 1 or they were not asked for
	Exists []bool   // by list
}

// LoadLists reads a committed table whose lists are numbered below n and hold IDs below idLimit.
// entries is a guess at their total length. They go to the area, or if that is nil to the heap.
func (v *View) LoadLists(ctx context.Context, area *spill.Area, t Table, n, idLimit uint32, entries int, counts bool) Lists {
	ids, err := spill.Make[uint32](area, entries+1)
	v.fail(err)
	all := List{IDs: ids[:0]}
	offsets, exists := make([]int, 0, n+1), make([]bool, n)
	promised := 0 // entries, according to the directories
	var chunk List
	var spare []uint32 // the memory of its counts
	v.scan(ctx, t, func(suffix, value []byte) error {
		if len(suffix) != 4 && len(suffix) != 8 || binary.BigEndian.Uint32(suffix) >= n {
			return codec.ErrMalformed
		}
		id, isHead := binary.BigEndian.Uint32(suffix), len(suffix) == 4
		for len(offsets) <= int(id) {
			offsets = append(offsets, len(all.IDs))
		}
		exists[id] = exists[id] || isHead
		if isHead && codec.IsDirectory(value) {
			var long codec.Directory
			err := long.Decode(value)
			promised += long.Length
			return err
		}
		chunk = List{IDs: chunk.IDs[:0], Weights: chunk.Weights[:0], Counts: spare[:0]} // nil until a chunk has them
		if err := chunk.Decode(value); err != nil || len(chunk.IDs) > 0 && chunk.IDs[len(chunk.IDs)-1] >= idLimit {
			return codec.ErrMalformed
		}
		if isHead {
			promised += len(chunk.IDs)
		}
		spare = chunk.Counts
		if !counts {
			chunk.Counts = nil
		}
		if all.Weights == nil && chunk.Weights != nil {
			all.Weights = onesLike[float64](v, area, all.IDs)
		}
		if all.Counts == nil && chunk.Counts != nil {
			all.Counts = onesLike[uint32](v, area, all.IDs)
		}
		if v.err != nil {
			return errStopScan
		}
		all.Append(&chunk)
		return nil
	})
	if promised != len(all.IDs) {
		v.Damaged("the lists of table %c should hold %d entries, not %d", t.Letter(), promised, len(all.IDs))
	}
	for len(offsets) <= int(n) {
		offsets = append(offsets, len(all.IDs))
	}
	return Lists{&csr.Graph{Offsets: offsets, Targets: all.IDs, Weights: all.Weights}, all.Counts, exists}
}

// onesLike returns as many ones as there are ids, with as much room to grow. A failure goes to v.
func onesLike[T uint32 | float64](v *View, area *spill.Area, ids []uint32) []T {
	ones, err := spill.Make[T](area, cap(ids))
	if err != nil {
		v.fail(err)
		return nil
	}
	ones = ones[:len(ids)]
	for i := range ones {
		ones[i] = 1
	}
	return ones
}

// maxChunk returns the length past which a chunk of a list is split.
func (g *Graph) maxChunk() int { return cmp.Or(g.store.options.ChunkEdges, codec.MaxChunk) }

// PutLists fills a table with the lists that exist.
func (s *StagingArea) PutLists(letter byte, lists Lists) {
	t := s.TableGroup.Table(letter)
	all := List{IDs: lists.Targets, Weights: lists.Weights, Counts: lists.Counts}
	limit := s.graph.maxChunk()
	full := limit * 7 / 8 // leaves room to grow
	for id := uint32(0); int(id) < lists.Order() && s.err == nil; id++ {
		if !lists.Exists[id] {
			continue
		}
		l := all.Slice(lists.Offsets[id], lists.Offsets[id+1])
		if len(l.IDs) <= limit {
			s.put(s.keys.Numbered(t, id), l.Encode())
			continue
		}
		long := codec.Directory{Length: len(l.IDs), Total: l.Sum()}
		for lo := 0; lo < len(l.IDs); lo += full {
			chunk, bound := l.Slice(lo, min(lo+full, len(l.IDs))), l.IDs[lo]
			if lo == 0 {
				bound = 0
			}
			long.Bounds = append(long.Bounds, bound)
			s.put(s.keys.Chunk(t, id, bound), chunk.Encode())
		}
		s.put(s.keys.Numbered(t, id), long.Encode())
	}
}
