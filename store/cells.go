package store

import (
	"github.com/gelsumm/gelsumm/internal/versioncache"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

// Cells is a stored array of uint32, cached one page at a time.
type Cells struct {
	view  *View
	table Table
	tree  *versioncache.Tree[codec.Page]
}

// Cells returns a table as the view sees it.
func (v *View) Cells(t Table) Cells { return Cells{v, t, treeOf(v.cache, &v.cache.pages, t)} }

// At returns cell i, or csr.None if it is unset.
func (c Cells) At(i uint32) uint32 { return c.page(i / codec.PageCells)[i%codec.PageCells] }

// All returns the first n cells.
func (c Cells) All(n uint32) []uint32 {
	cells := make([]uint32, n)
	for first := uint32(0); first < n; first += codec.PageCells {
		copy(cells[first:], c.page(first / codec.PageCells)[:])
	}
	return cells
}

func (c Cells) page(number uint32) *codec.Page {
	v := c.view
	if w := v.writer; w != nil {
		p := w.ownPages.get(c.table.Ref(number))
		if p == nil && len(w.batch.pages) > 0 {
			p = w.batch.pages[c.table.Ref(number)]
		}
		if p != nil {
			return p
		}
	}
	if p := c.tree.Get(number); p != nil {
		v.hits++
		return p
	}
	p := codec.EmptyPage()
	v.get(v.graph.keys.Numbered(c.table, number), p.Decode)
	if v.err == nil {
		v.charge(4 * codec.PageCells)
		c.tree.Fill(number, p)
	}
	return p
}

// SetCell sets cell i of a table.
func (w *Writer) SetCell(t Table, i, value uint32) {
	at := t.Ref(i / codec.PageCells)
	own := w.ownPages.get(at)
	if own == nil {
		own = new(*w.Cells(t).page(at.ID))
		w.current.pages[at] = own
		w.ownPages.set(at, own)
	}
	own[i%codec.PageCells] = value
}

// PutCells fills a table of cells.
func (s *StagingArea) PutCells(letter byte, cells []uint32) {
	for first := 0; first < len(cells); first += codec.PageCells {
		p := codec.EmptyPage()
		copy(p[:], cells[first:])
		s.put(s.keys.Numbered(s.TableGroup.Table(letter), uint32(first/codec.PageCells)), p.Encode())
	}
}
