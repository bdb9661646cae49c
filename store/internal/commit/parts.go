package commit

import (
	"encoding/binary"
	"math"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// A journal is stored as numbered parts, each a msgpack map from keys to values, and one key that seals them.
const partBytes = folder.MinValueLimit

// JournalKey is the key of a graph's seal, and the prefix of its parts.
func JournalKey(graph string) []byte {
	return append(append([]byte(codec.JournalPrefix), byte(len(graph))), graph...)
}

func partKey(graph string, part uint32) []byte {
	return binary.BigEndian.AppendUint32(JournalKey(graph), part)
}

// encodeParts returns entries as msgpack maps, each within partBytes unless it has only one.
func encodeParts(entries []codec.Entry) (parts [][]byte) {
	const mapHeader, entryHeader = 5, 8 // the longest that are written below
	for len(entries) > 0 {
		count, bytes := 0, mapHeader
		for ; count < len(entries); count++ {
			size := entryHeader + len(entries[count].Key) + len(entries[count].Value)
			if count > 0 && bytes+size > partBytes {
				break
			}
			bytes += size
		}
		part := binary.BigEndian.AppendUint32(append(make([]byte, 0, bytes), msgpcode.Map32), uint32(count))
		for _, e := range entries[:count] {
			part = append(binary.BigEndian.AppendUint16(append(part, msgpcode.Str16), uint16(len(e.Key))), e.Key...)
			if e.Value == nil {
				part = append(part, msgpcode.Nil)
			} else {
				part = append(binary.BigEndian.AppendUint32(append(part, msgpcode.Bin32), uint32(len(e.Value))), e.Value...)
			}
		}
		parts, entries = append(parts, part), entries[count:]
	}
	return parts
}

// EmptyPart returns a part that can be in a graph's journal at any time, and changes nothing.
func EmptyPart(graph string) codec.Entry {
	return codec.Entry{Key: partKey(graph, math.MaxUint32), Value: []byte{msgpcode.FixedMapLow}}
}
