package store

import "github.com/vmihailenco/msgpack/v5"

// A Slot holds one of a graph's msgpack records, which every commit keeps decoded.
type Slot uint8

// The numbers of slots are part of the format. Slots 1 and 2 are for the layers above.
const (
	headSlot  Slot = 0
	typesSlot Slot = 3
	logSlot   Slot = 4
	slots     Slot = 5 // how many there are
)

// Record returns the slot's record, which the caller must not change. An unset record is the zero value.
func Record[T any](v *View, slot Slot) *T {
	if v.writer != nil {
		if record := v.writer.changedRecord(slot); record != nil {
			return record.(*T)
		}
	}
	if record := v.cache.records[slot].Load(); record != nil {
		return (*record).(*T)
	}
	record := new(T)
	v.get(v.graph.keys.Record(byte(slot)), func(value []byte) error { return msgpack.Unmarshal(value, record) })
	if old, ok := any(record).(interface{ upgrade(*View) }); ok {
		old.upgrade(v)
	}
	if v.err != nil {
		return new(T)
	}
	boxed := any(record)
	v.cache.records[slot].Store(&boxed)
	return record
}

// Edit returns the transaction's own copy of the slot's record, which is stored when it commits.
func Edit[T interface{ Clone() T }](w *Writer, slot Slot) *T {
	if w.current.records[slot] == nil {
		record := (*Record[T](&w.View, slot)).Clone()
		w.current.records[slot] = &record
	}
	return w.current.records[slot].(*T)
}
