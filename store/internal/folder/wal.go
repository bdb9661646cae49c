package folder

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"io"
	"slices"

	"github.com/dgraph-io/badger/v4/y"
)

// Badger's write-ahead logs (.mem) and value logs (.vlog) are a header, entries, and then zeros.
// An entry is two flag bytes, three varints (the lengths of its key and value, and an expiry), the
// key with its version, the value and a checksum. Badger exports no reader for them.
const (
	logHeaderBytes = 20 // the number of an encryption key, then a random vector
	versionBytes   = 8
	commitMarker   = "!badger!txn" // the key of the entry that ends a commit
	markerOffset   = 5             // of that key in its entry, whose varints take a byte each
)

// A power cut can leave a later part of a log on disk without an earlier one. What was not written
// reads as zeros up to the end of a sector; this many are taken for such a hole.
const (
	sectorBytes = 512
	holeBytes   = 8
)

var errBadEntry = errors.New("an entry fails its checksum")

// readEntry returns the versioned key and the size of the entry that content starts with.
func readEntry(content []byte) (key []byte, size int, err error) {
	var fields [3]uint64
	size = min(2, len(content))
	for i := range fields {
		field, n := binary.Uvarint(content[size:])
		if n < 0 {
			return nil, 0, errBadEntry
		}
		if n == 0 || i < 2 && field > uint64(len(content)) {
			return nil, 0, io.ErrUnexpectedEOF
		}
		fields[i], size = field, size+n
	}
	end := size + int(fields[0]+fields[1])
	if end+crc32.Size > len(content) {
		return nil, 0, io.ErrUnexpectedEOF
	}
	if fields[0] <= versionBytes || crc32.Checksum(content[:end], y.CastagnoliCrcTable) != binary.BigEndian.Uint32(content[end:]) {
		return nil, 0, errBadEntry
	}
	return content[size : size+int(fields[0])], end + crc32.Size, nil
}

// logEntries returns what follows a log's header.
func logEntries(content []byte) ([]byte, error) {
	if len(content) < logHeaderBytes || binary.BigEndian.Uint64(content) != 0 {
		return nil, errors.New("its header is wrong")
	}
	return content[logHeaderBytes:], nil
}

// checkValueLog reports whether a value log holds a value, which none of ours does.
func checkValueLog(content []byte) (used bool, err error) {
	entries, err := logEntries(content)
	if err != nil || allZero(entries) {
		return false, err
	}
	_, _, err = readEntry(entries)
	return err == nil, err
}

// A walSummary is what a write-ahead log holds.
type walSummary struct {
	first, last uint64 // the versions of its whole commits; 0 if it has none
	foreign     bool   // a key that is not ours
}

// summarizeWAL reads a log as far as Badger would, and fails if Badger would cut off more than a
// commit that was under way.
func summarizeWAL(content []byte) (wal walSummary, err error) {
	rest, err := logEntries(content)
	if err != nil {
		return wal, err
	}
	for inCommit := false; len(rest) > 0 || inCommit; {
		key, size, err := readEntry(rest)
		switch {
		case errors.Is(err, io.ErrUnexpectedEOF) && (inCommit || !allZero(rest)):
			return wal, errors.New("it is cut short") // a log has its full size before it is written to
		case err != nil && commitFollows(content, len(content)-len(rest)):
			return wal, errBadEntry
		case err != nil:
			return wal, nil
		}
		inCommit = string(y.ParseKey(key)) != commitMarker
		if inCommit {
			wal.foreign = wal.foreign || !isOurKey(key)
		} else {
			wal.last = y.ParseTs(key)
			wal.first = cmp.Or(wal.first, wal.last)
		}
		rest = rest[size:]
	}
	return wal, nil
}

// commitFollows reports whether a commit ends after the bad entry at offset, with no hole between.
func commitFollows(content []byte, offset int) bool {
	for at := offset + markerOffset; at < len(content); {
		found := bytes.Index(content[at+1:], []byte(commitMarker))
		if found < 0 {
			break
		}
		at += 1 + found
		if _, _, err := readEntry(content[at-markerOffset:]); err != nil {
			continue
		}
		for end := offset - offset%sectorBytes + sectorBytes; end < at; end += sectorBytes {
			if allZero(content[max(offset, end-holeBytes):end]) {
				return false
			}
		}
		return true
	}
	return false
}

func allZero(content []byte) bool {
	return !slices.ContainsFunc(content, func(b byte) bool { return b != 0 })
}
