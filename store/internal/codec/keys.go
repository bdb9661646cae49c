// Package codec encodes the keys and values of a store. It reads and writes nothing. docs/format.md describes the layout.
package codec

import (
	"encoding/binary"
)

// These keys may never change, because every release must find the format version of every other.
// The empty graph name holds what belongs to the whole store.
const (
	Prefix        = "\xffgelsumm" // of every key
	FormatKey     = Prefix + "\x00format"
	ReplicaKey    = Prefix + "\x00replica"
	JournalPrefix = Prefix + "\x00journal"
)

// An Entry sets a key, or deletes it if its value is nil.
type Entry struct{ Key, Value []byte }

// EntryOverhead is about what Badger adds to a key and its value on disk.
const EntryOverhead = 32

// DiskBytes returns about how much room entries take on disk.
func DiskBytes(entries []Entry) (bytes int) {
	for _, e := range entries {
		bytes += len(e.Key) + len(e.Value) + EntryOverhead
	}
	return bytes
}

// A TableGroup is a set of tables that appears and disappears as one. Group 0 holds a graph's records.
type TableGroup uint32

// Table returns the group's table with this letter.
func (g TableGroup) Table(letter byte) Table { return Table{g, uint32(letter)} }

// A Table is a set of values of one shape. A letter names it within its group.
type Table struct {
	group  TableGroup
	letter uint32 // a byte, widened so that a Ref has no padding and hashes as plain memory
}

// Group returns the table's group.
func (t Table) Group() TableGroup { return t.group }

// Letter returns the table's name within its group.
func (t Table) Letter() byte { return byte(t.letter) }

// Ref names the table's value with this number.
func (t Table) Ref(id uint32) Ref { return Ref{t, id} }

// A Ref names one numbered value.
type Ref struct {
	Table Table
	ID    uint32
}

// A Keyspace is the prefix of one graph's keys: Prefix, the length of its name, and the name.
// A key continues with a table group (4 bytes), a letter, and a number (4 bytes) or a text.
type Keyspace string

// NumberedBytes is the length of a numbered value's key, without the keyspace.
const NumberedBytes = 9

// KeyspaceOf returns the keyspace of the named graph.
func KeyspaceOf(name string) Keyspace {
	return Keyspace(Prefix + string([]byte{byte(len(name))}) + name)
}

// End returns a key that sorts after all of the graph's.
func (k Keyspace) End() []byte { return []byte(k + "\xff\xff\xff\xff\xff") }

// Group returns the prefix of a table group's keys.
func (k Keyspace) Group(g TableGroup) []byte {
	key := append(make([]byte, 0, len(k)+NumberedBytes+4), k...)
	return binary.BigEndian.AppendUint32(key, uint32(g))
}

// Table returns the prefix of a table's keys.
func (k Keyspace) Table(t Table) []byte { return append(k.Group(t.group), byte(t.letter)) }

// Record returns the key of one of the graph's records.
func (k Keyspace) Record(slot byte) []byte { return k.Table(TableGroup(0).Table(slot)) }

// Text returns the key of a value that a text names.
func (k Keyspace) Text(t Table, text string) []byte {
	key := append(make([]byte, 0, len(k)+NumberedBytes+len(text)), k...)
	return append(append(binary.BigEndian.AppendUint32(key, uint32(t.group)), byte(t.letter)), text...)
}

// Numbered returns the key of a numbered value.
func (k Keyspace) Numbered(t Table, id uint32) []byte {
	return k.AppendNumbered(make([]byte, 0, len(k)+NumberedBytes+4), Ref{t, id})
}

// AppendNumbered appends the key of a numbered value.
func (k Keyspace) AppendNumbered(key []byte, at Ref) []byte {
	key = binary.BigEndian.AppendUint32(append(key, k...), uint32(at.Table.group))
	return binary.BigEndian.AppendUint32(append(key, byte(at.Table.letter)), at.ID)
}

// Chunk returns the key of one chunk of a long list. It sorts right after the list's own key.
func (k Keyspace) Chunk(t Table, id, bound uint32) []byte {
	return binary.BigEndian.AppendUint32(k.Numbered(t, id), bound)
}

// GroupOf returns the table group in one of the graph's keys.
func (k Keyspace) GroupOf(key []byte) TableGroup {
	return TableGroup(binary.BigEndian.Uint32(key[len(k):]))
}

// LetterOf returns the table's letter in one of the graph's keys.
func (k Keyspace) LetterOf(key []byte) byte { return key[len(k)+4] }

// RefOf returns the numbered value in one of the graph's keys. It reports false if the key is too short to have one.
func (k Keyspace) RefOf(key []byte) (at Ref, ok bool) {
	if len(key) < len(k)+NumberedBytes {
		return Ref{}, false
	}
	return Ref{k.GroupOf(key).Table(k.LetterOf(key)), binary.BigEndian.Uint32(key[len(k)+5:])}, true
}
