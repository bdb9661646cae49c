// Package codec encodes the keys and values of a store. docs/format.md describes them.
package codec

// These keys may never change: every release must find the version of every other.
// The empty graph name holds what belongs to the whole store.
const (
	Prefix        = "\xffgelsumm" // of every key
	FormatKey     = Prefix + "\x00format"
	JournalPrefix = Prefix + "\x00journal"
)

// An Entry sets a key, or deletes it if its value is nil.
type Entry struct{ Key, Value []byte }

// EntryOverhead is about what Badger adds to a key and its value on disk.
const EntryOverhead = 32
