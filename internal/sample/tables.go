package sample

import "unsafe"

// SlotWords is the number of words in a slot of a table: a threshold and two choices.
const SlotWords = int(unsafe.Sizeof(slot{}) / 4)

// Table returns the slots, for a device to draw from. The caller must not change them.
func (a Alias) Table() []uint32 { return words(a.slots) }

// Tables returns every node's slots, and at which slot each node's start. The caller must not change them.
func (w *Walker) Tables() (offsets []int, tables []uint32) { return w.offsets, words(w.slots) }

func words(slots []slot) []uint32 {
	return unsafe.Slice((*uint32)(unsafe.Pointer(unsafe.SliceData(slots))), SlotWords*len(slots))
}
