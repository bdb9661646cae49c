package store

import (
	"slices"

	"github.com/vmihailenco/msgpack/v5"
)

const blobPart = 256 << 10

// PutBlob stores a msgpack record of any size as a table of numbered parts.
func (s *StagingArea) PutBlob(letter byte, record any) {
	value, err := msgpack.Marshal(record)
	if s.err == nil {
		s.err = err
	}
	part := uint32(0)
	for piece := range slices.Chunk(value, blobPart) {
		s.put(s.keys.Numbered(s.TableGroup.Table(letter), part), piece)
		part++
	}
}

// Blob decodes what PutBlob stored into record. It does not use the cache.
func (v *View) Blob(t Table, record any) {
	var value []byte
	collect := func(piece []byte) error {
		value = append(value, piece...)
		return nil
	}
	for part := uint32(0); v.get(v.graph.keys.Numbered(t, part), collect); {
		part++
	}
	if err := msgpack.Unmarshal(value, record); err != nil {
		v.Damaged("table %c of group %d: %v", t.Letter(), t.Group(), err)
	}
}
