package codec

import (
	"encoding/binary"
	"slices"
)

// TableBytes is the length of a table's group and letter, with which a key starts after its keyspace.
const TableBytes = 5

// How a change gives its key's new value.
const (
	deletes = iota
	replaces
	patches
	kindBits = 2
)

// Changes encodes what a commit does to the keys of one graph, for its journal. The keys are without their keyspace.
// Two encodings, one after the other, are an encoding of both. The zero value is empty.
type Changes struct {
	Bytes []byte

	tables [][TableBytes]byte // those named so far
	delta  []byte
}

// Add appends a change. A nil value deletes the key. old is the value that the key has, or nil if that is not known.
func (c *Changes) Add(key, old, value []byte) {
	table := [TableBytes]byte(key)
	if i := slices.Index(c.tables, table); i >= 0 {
		c.Bytes = binary.AppendUvarint(c.Bytes, uint64(len(c.tables)-i))
	} else {
		c.tables, c.Bytes = append(c.tables, table), append(append(c.Bytes, 0), table[:]...)
	}
	kind := replaces
	if value == nil {
		kind = deletes
	} else if old != nil {
		c.delta = AppendDelta(c.delta[:0], old, value)
		if len(c.delta) < len(value) {
			kind, value = patches, c.delta
		}
	}
	c.Bytes = append(binary.AppendUvarint(c.Bytes, uint64((len(key)-TableBytes)<<kindBits|kind)), key[TableBytes:]...)
	if kind != deletes {
		c.Bytes = append(binary.AppendUvarint(c.Bytes, uint64(len(value))), value...)
	}
}

// EachChange visits encoded changes in order, until visit fails. It gives each key with the keyspace, in memory that
// it reuses. The value is a delta if isDelta, and nil for a deletion.
func (k Keyspace) EachChange(encoded []byte, visit func(key, value []byte, isDelta bool) error) error {
	in, key := decoder{rest: encoded}, []byte(k)
	var tables [][]byte
	for len(in.rest) > 0 {
		back := int(in.number())
		if back == 0 {
			tables, back = append(tables, in.bytes(TableBytes)), 1
		}
		header := in.number()
		kind, suffix := header%(1<<kindBits), in.bytes(header>>kindBits)
		var value []byte
		if kind != deletes {
			value = in.bytes(in.number())
		}
		if in.bad || back > len(tables) || kind > patches {
			return ErrMalformed
		}
		key = append(append(key[:len(k)], tables[len(tables)-back]...), suffix...)
		if err := visit(key, value, kind == patches); err != nil {
			return err
		}
	}
	return nil
}
