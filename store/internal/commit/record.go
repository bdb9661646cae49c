package commit

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// A journal is stored as a seal, a record for each commit, and attachments, which hold changes that are too long for
// their record. docs/format.md gives the layout.
const (
	recordLetter = 'c'
	partLetter   = 'a'
	sealVersion  = 2 // the first byte of a seal

	partBytes = folder.MinValueLimit
	maxInline = partBytes - 2*binary.MaxVarintLen64
)

// JournalKey is the key of a graph's seal, and the prefix of the rest of its journal.
func JournalKey(graph string) []byte {
	return append(append([]byte(codec.JournalPrefix), byte(len(graph))), graph...)
}

func recordKey(graph string, number uint64) []byte {
	return binary.BigEndian.AppendUint64(append(JournalKey(graph), recordLetter), number)
}

// EmptyPart returns an entry that can be in a graph's journal at any time, and changes nothing.
func EmptyPart(graph string) codec.Entry {
	return codec.Entry{Key: binary.BigEndian.AppendUint32(JournalKey(graph), math.MaxUint32), Value: []byte{msgpcode.FixedMapLow}}
}

// A seal makes a journal count, and says which of its records Badger's keys lack. A delta must be applied exactly once,
// so each Badger transaction of a checkpoint stores the seal too.
type seal struct {
	first   uint64 // the keys have all commits below this,
	end     uint64 // and those up to through have all below this
	through []byte // without its keyspace; empty unless a checkpoint is under way
}

func (s seal) entry(graph string) codec.Entry {
	value := binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64([]byte{sealVersion}, s.first), s.end)
	return codec.Entry{Key: JournalKey(graph), Value: append(value, s.through...)}
}

func decodeSeal(value []byte) (seal, error) {
	if len(value) < 17 || value[0] != sealVersion {
		return seal{}, codec.ErrMalformed
	}
	return seal{binary.BigEndian.Uint64(value[1:]), binary.BigEndian.Uint64(value[9:]), value[17:]}, nil
}

// An attachment is changes that are cut into parts. It can be written over many Badger transactions, beside other
// commits, and counts once a record names it. The zero value is none.
type attachment struct{ id, parts uint64 }

// newAttachment returns one without parts. The caller holds mu.
func (j *Journal) newAttachment() attachment {
	j.attachments++
	return attachment{id: j.attachments}
}

func (a attachment) key(graph string, part uint64) []byte {
	key := binary.BigEndian.AppendUint64(append(JournalKey(graph), partLetter), a.id)
	return binary.BigEndian.AppendUint32(key, uint32(part))
}

// attachmentOf returns the id in one of a journal's keys, if that is the key of a part.
func attachmentOf(graph string, key []byte) (id uint64, isPart bool) {
	rest := key[len(JournalKey(graph)):]
	if len(rest) != 13 || rest[0] != partLetter {
		return 0, false
	}
	return binary.BigEndian.Uint64(rest[1:]), true
}

// add returns the parts that append changes to the attachment.
func (a *attachment) add(graph string, changes []byte) (parts []codec.Entry) {
	for part := range slices.Chunk(changes, partBytes) {
		parts = append(parts, codec.Entry{Key: a.key(graph, a.parts), Value: part})
		a.parts++
	}
	return parts
}

func (a attachment) delete(graph string, out *Stream) {
	for part := range a.parts {
		out.Put(a.key(graph, part), nil)
	}
}

func encodeRecord(attached attachment, inline []byte) []byte {
	value := make([]byte, 0, 2*binary.MaxVarintLen64+len(inline))
	return append(binary.AppendUvarint(binary.AppendUvarint(value, attached.id), attached.parts), inline...)
}

func decodeRecord(value []byte) (attached attachment, inline []byte, err error) {
	for _, field := range []*uint64{&attached.id, &attached.parts} {
		number, size := binary.Uvarint(value)
		if size <= 0 {
			return attached, nil, codec.ErrMalformed
		}
		*field, value = number, value[size:]
	}
	return attached, value, nil
}
