package store

import (
	"encoding/binary"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

const (
	maxGraphName = 255
	// maxValue keeps values under Badger's default threshold, so that they stay out of the value log.
	maxValue = 1_000_000
)

// A Space is a group of tables that appears and disappears as one. Space 0 holds a graph's records.
type TableGroup uint32

// A Table is a set of values of one shape, told from the others in its space by a letter.
type Table struct {
	space  TableGroup
	letter uint32 // a byte; without padding, a ref hashes as plain memory
}

// Table returns the space's table with this letter.
func (s TableGroup) Table(letter byte) Table { return Table{s, uint32(letter)} }

// ref names one numbered value.
type ref struct {
	table Table
	id    uint32
}

// keyspace is the prefix of one graph's keys: the reserved prefix and its length-delimited name.
type keyspace string

func keyspaceOf(name string) keyspace {
	return keyspace(codec.Prefix + string([]byte{byte(len(name))}) + name)
}

// end returns a key that sorts after all of the graph's.
func (k keyspace) end() []byte { return []byte(k + "\xff\xff\xff\xff\xff") }

func (k keyspace) space(s TableGroup) []byte {
	const roomForTheRest = 13
	key := append(make([]byte, 0, len(k)+roomForTheRest), k...)
	return binary.BigEndian.AppendUint32(key, uint32(s))
}

func (k keyspace) table(t Table) []byte { return append(k.space(t.space), byte(t.letter)) }

func (k keyspace) text(t Table, text string) []byte {
	key := append(make([]byte, 0, len(k)+numberedBytes+len(text)), k...)
	return append(append(binary.BigEndian.AppendUint32(key, uint32(t.space)), byte(t.letter)), text...)
}

func (k keyspace) numbered(t Table, id uint32) []byte {
	return k.appendNumbered(make([]byte, 0, len(k)+numberedBytes+4), ref{t, id})
}

// numberedBytes is the length of a numbered value's key, less the keyspace.
const numberedBytes = 9

func (k keyspace) appendNumbered(key []byte, at ref) []byte {
	key = binary.BigEndian.AppendUint32(append(key, k...), uint32(at.table.space))
	return binary.BigEndian.AppendUint32(append(key, byte(at.table.letter)), at.id)
}

func (k keyspace) letterOf(key []byte) byte { return key[len(k)+4] }

func (k keyspace) numberOf(key []byte) uint32 { return binary.BigEndian.Uint32(key[len(k)+5:]) }

// part is the key of one piece of a numbered value. It sorts straight after the value's own key.
func (k keyspace) part(t Table, id, part uint32) []byte {
	return binary.BigEndian.AppendUint32(k.numbered(t, id), part)
}
