package store

import "github.com/gelsumm/gelsumm/internal/csr"

// A removed node's number is reused. So derived data that is kept by number may describe another node. To detect that,
// removals are counted, and each number records the count at its last removal. Nothing of the removed node itself is
// kept.

// RemovedSince returns a function that reports whether a number has lost its node since Head.Removals was
// count, even if it has another by now. It returns nil if no node has been removed since.
func (v *View) RemovedSince(count uint32) func(number uint32) bool {
	later := v.Head().Removals - count // the counts wrap around
	if int32(later) <= 0 {
		return nil
	}
	cells := v.Cells(v.table(removalsTable))
	return func(number uint32) bool {
		last := cells.At(number)
		return last != csr.None && last-count-1 < later
	}
}

func (w *Writer) countRemoval(number uint32) {
	head := Edit[Head](w, headSlot)
	head.Removals++
	if head.Removals == csr.None { // which an unset cell holds
		head.Removals++
	}
	w.SetCell(w.table(removalsTable), number, head.Removals)
}

// copyRemovals copies from another view the count of removals, and what these numbers record of it.
func (w *Writer) copyRemovals(from *View, numbers []uint32) {
	table := w.table(removalsTable)
	for _, number := range numbers {
		if last := from.Cells(table).At(number); last != w.Cells(table).At(number) {
			w.SetCell(table, number, last)
		}
	}
	Edit[Head](w, headSlot).Removals = from.Head().Removals
}
