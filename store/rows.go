package store

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/gelsumm/gelsumm/internal/versioncache"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// Rows is a table of float32 vectors of one width, cached one row at a time.
type Rows struct {
	view  *View
	table Table
	width int
	tree  *versioncache.Tree[[]float32]
}

// Rows returns a table as the view sees it.
func (v *View) Rows(t Table, width int) Rows {
	return Rows{v, t, width, treeOf(v.cache, &v.cache.rows, t)}
}

// At returns a row, which the caller must not change, or nil if there is none.
func (r Rows) At(id uint32) []float32 {
	v := r.view
	if v.writer != nil {
		if row := changed(v.writer.current.rows, v.writer.batch.rows, r.table.Ref(id)); row != nil {
			return *row
		}
	}
	if row := r.tree.Get(id); row != nil {
		v.hits++
		return *row
	}
	return r.load(id)
}

func (r Rows) load(id uint32) []float32 {
	var row []float32
	r.view.get(r.view.graph.keys.Numbered(r.table, id), func(value []byte) error {
		row = make([]float32, r.width)
		return codec.DecodeFloats(row, value)
	})
	if r.view.err != nil {
		return nil
	}
	r.keep(id, row)
	return row
}

// rowOverhead is the bytes of a cached row beside its numbers.
const rowOverhead = 32

func (r Rows) keep(id uint32, row []float32) {
	r.view.charge(4*len(row) + rowOverhead)
	r.tree.Fill(id, &row)
}

// Preload caches the table's rows, of which there are about count, if the budget has room for them.
// One pass costs far less than reading each row by itself.
func (r Rows) Preload(ctx context.Context, count int) {
	s := r.view.graph.store
	if int64(count*(4*r.width+rowOverhead))+s.cached.readers.Load()+s.cached.reserved.Load() > int64(s.options.CacheBytes)/4*3 {
		return
	}
	r.Scan(ctx, func(id uint32, row []float32) {
		if r.tree.Get(id) == nil {
			r.keep(id, slices.Clone(row))
		}
	})
}

// Scan visits every committed row in order, without the cache. The row's memory is reused between calls.
func (r Rows) Scan(ctx context.Context, visit func(id uint32, row []float32)) {
	row := make([]float32, r.width)
	r.view.scan(ctx, r.table, func(suffix, value []byte) error {
		if len(suffix) != 4 || codec.DecodeFloats(row, value) != nil {
			return codec.ErrMalformed
		}
		visit(binary.BigEndian.Uint32(suffix), row)
		return nil
	})
}

// SetRow sets a row, or deletes it if row is nil. The table keeps the slice.
func (w *Writer) SetRow(t Table, id uint32, row []float32) {
	w.current.rows[t.Ref(id)] = &row
}

// PutRow stores a row.
func (s *StagingArea) PutRow(letter byte, id uint32, row []float32) {
	s.put(s.keys.Numbered(s.TableGroup.Table(letter), id), codec.EncodeRow(row))
}
