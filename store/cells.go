package store

import (
	"encoding/binary"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/versioncache"
)

// pageCells is the number of cells under one key. It is part of the format.
const pageCells = 64

type page [pageCells]uint32

func emptyPage() *page {
	var p page
	for i := range p {
		p[i] = csr.None
	}
	return &p
}

func (p *page) encode() []byte {
	value := make([]byte, 0, 4*pageCells)
	for _, cell := range p {
		value = binary.LittleEndian.AppendUint32(value, cell)
	}
	return value
}

func (p *page) decode(value []byte) error {
	if len(value) != 4*pageCells {
		return errMalformed
	}
	for i := range p {
		p[i] = binary.LittleEndian.Uint32(value[4*i:])
	}
	return nil
}

// Cells is a table of numbers indexed by number, cached a page at a time.
type Cells struct {
	view  *View
	table Table
	tree  *versioncache.Tree[page]
}

// Cells returns a table as the view sees it.
func (v *View) Cells(t Table) Cells { return Cells{v, t, treeOf(v.cache, &v.cache.pages, t)} }

// At returns cell i, or csr.None if it is unset.
func (c Cells) At(i uint32) uint32 { return c.page(i / pageCells)[i%pageCells] }

// All returns the first n cells.
func (c Cells) All(n uint32) []uint32 {
	cells := make([]uint32, n)
	for first := uint32(0); first < n; first += pageCells {
		copy(cells[first:], c.page(first / pageCells)[:])
	}
	return cells
}

func (c Cells) page(number uint32) *page {
	v := c.view
	if w := v.writer; w != nil {
		p := w.ownPages.get(ref{c.table, number})
		if p == nil && len(w.batch.pages) > 0 {
			p = w.batch.pages[ref{c.table, number}]
		}
		if p != nil {
			return p
		}
	}
	if p := c.tree.Get(number); p != nil {
		v.hits++
		return p
	}
	p := emptyPage()
	v.get(v.graph.keys.numbered(c.table, number), p.decode)
	if v.err == nil {
		v.charge(4 * pageCells)
		c.tree.Fill(number, p)
	}
	return p
}

// SetCell sets cell i of a table.
func (w *Writer) SetCell(t Table, i, value uint32) {
	at := ref{t, i / pageCells}
	own := w.ownPages.get(at)
	if own == nil {
		own = new(*w.Cells(t).page(at.id))
		w.current.pages[at] = own
		w.ownPages.set(at, own)
	}
	own[i%pageCells] = value
}

// PutCells fills a table of cells.
func (s *StagingArea) PutCells(letter byte, cells []uint32) {
	for first := 0; first < len(cells); first += pageCells {
		p := emptyPage()
		copy(p[:], cells[first:])
		s.put(s.keys.numbered(s.TableGroup.Table(letter), uint32(first/pageCells)), p.encode())
	}
}
