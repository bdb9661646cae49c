package folder

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/pb"
	"github.com/dgraph-io/badger/v4/y"
	"google.golang.org/protobuf/proto"
)

// Badger's manifest is a header and then records, each a length, a checksum and a set of tables
// created and deleted. Badger's own reader forgets the deletions, which explain leftover files.
const (
	manifestMagic     = "Bdgr\x00\x00"
	manifestHeader    = manifestMagic + "\x00\x08" // ends in the version of all of Badger's formats
	recordHeaderBytes = 8
)

// badgerRelease is one whose formats this package knows.
const badgerRelease = "github.com/dgraph-io/badger/v4 v4.9.6"

// checkHeader fails unless a manifest starts with the version that this package knows.
func checkHeader(content []byte) error {
	switch {
	case bytes.HasPrefix(content, []byte(manifestHeader)):
		return nil
	case len(content) < len(manifestHeader) || !bytes.HasPrefix(content, []byte(manifestMagic)):
		return errors.New("its header is wrong")
	}
	return fmt.Errorf("%w: the files claim version %d of Badger's formats, and gelsumm knows those of %s",
		ErrNewerFormat, binary.BigEndian.Uint16(content[len(manifestMagic):]), badgerRelease)
}

// checkBadgerVersion fails if the linked Badger, which has just opened dir, writes formats that this package does not know.
func checkBadgerVersion(dir string) error {
	file, err := os.Open(filepath.Join(dir, badger.ManifestFilename))
	if err != nil {
		return err
	}
	defer file.Close()
	header := make([]byte, len(manifestHeader))
	if _, err := io.ReadFull(file, header); err != nil {
		return err
	}
	if err := checkHeader(header); err != nil {
		return unknownBadger(err)
	}
	return nil
}

func unknownBadger(cause error) error {
	return fmt.Errorf("this program links a Badger whose files gelsumm cannot recover; build it with %s, or upgrade gelsumm: %w", badgerRelease, cause)
}

// A manifest says which table files make up the database.
type manifest struct {
	live    map[uint64]*pb.ManifestChange // the change that created each
	deleted map[uint64]bool
	torn    bool // it ends in part of a record
}

func parseManifest(content []byte) (manifest, error) {
	m := manifest{live: map[uint64]*pb.ManifestChange{}, deleted: map[uint64]bool{}}
	if err := checkHeader(content); err != nil {
		return m, err
	}
	rest := content[len(manifestHeader):]
	if len(rest) < recordHeaderBytes { // Badger creates it with one record, atomically
		return m, errors.New("it has no record")
	}
	for len(rest) >= recordHeaderBytes {
		length, checksum, body := binary.BigEndian.Uint32(rest), binary.BigEndian.Uint32(rest[4:]), rest[recordHeaderBytes:]
		if int64(length) > int64(len(body)) {
			break
		}
		if crc32.Checksum(body[:length], y.CastagnoliCrcTable) != checksum {
			if len(body) > int(length) {
				return m, errors.New("a record fails its checksum")
			}
			break
		}
		var record pb.ManifestChangeSet
		if err := proto.Unmarshal(body[:length], &record); err != nil {
			return m, err
		}
		for _, change := range record.Changes {
			if change.Op == pb.ManifestChange_CREATE {
				m.live[change.Id] = change
				delete(m.deleted, change.Id)
			} else {
				m.deleted[change.Id] = true
				delete(m.live, change.Id)
			}
		}
		rest = body[length:]
	}
	m.torn = len(rest) > 0
	return m, nil
}

// needsRewriting reports whether the manifest is torn, or records the deletion of a number that
// Badger is about to use again: it counts on from the highest live table. Were the new table's
// record lost, the old deletion would seem to account for it.
func (m manifest) needsRewriting() bool {
	return m.torn || highest(m.deleted) > highest(m.live)
}

func highest[V any](numbered map[uint64]V) (number uint64) {
	for n := range numbered {
		number = max(number, n)
	}
	return number
}

// rewrite atomically replaces the manifest in dir with one record of the live tables.
func (m manifest) rewrite(dir string) error {
	var record pb.ManifestChangeSet
	for _, id := range slices.Sorted(maps.Keys(m.live)) {
		record.Changes = append(record.Changes, m.live[id])
	}
	encoded, err := encodeManifestRecord(&record)
	if err != nil {
		return err
	}
	name := filepath.Join(dir, badger.ManifestFilename)
	temporary := name + "-REWRITE" // the name that Badger uses for this
	if err := os.WriteFile(temporary, append([]byte(manifestHeader), encoded...), 0o600); err != nil {
		return fmt.Errorf("rewriting the manifest: %w", err)
	}
	if err := syncFile(temporary); err != nil {
		return err
	}
	return os.Rename(temporary, name) // Badger syncs the folder as it opens
}

func encodeManifestRecord(record *pb.ManifestChangeSet) ([]byte, error) {
	body, err := proto.Marshal(record)
	header := binary.BigEndian.AppendUint32(nil, uint32(len(body)))
	return append(binary.BigEndian.AppendUint32(header, crc32.Checksum(body, y.CastagnoliCrcTable)), body...), err
}
