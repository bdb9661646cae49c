package store

import (
	"bytes"
	"compress/gzip"
	"errors"
	"testing"

	"github.com/dgraph-io/badger/v4"
)

func wantFormat(t *testing.T, s *Store, want uint32) {
	t.Helper()
	if version, err := checkFormat(s.db); version != want || err != nil {
		t.Fatalf("format %d and error %v, want format %d", version, err, want)
	}
}

// withFormat returns a handle that holds a graph of one edge, and claims this version.
func withFormat(t *testing.T, version uint32) *badger.DB {
	db := tinyBadger(t)
	s, g := openTest(t, "", Options{Badger: db})
	must(t, g.Write(t.Context(), addStar(1)))
	must(t, errors.Join(s.commitValues(map[string][]byte{formatKey: encodeVersion(version)}), s.Close()))
	return db
}

func TestTheFirstWriteStampsTheNewestFormat(t *testing.T) {
	t.Parallel()
	s, g := openTest(t, "", Options{Badger: withFormat(t, formatFirst)})
	refusal := errors.New("refused")
	wantError(t, g.Write(t.Context(), func(*Writer) error { return refusal }), refusal)
	checkedEdges(t, g)
	wantFormat(t, s, formatFirst)
	wantFormat(t, restored(t, s), formatFirst)

	must(t, g.Write(t.Context(), addStar(2)))
	wantFormat(t, s, formatVersion)
	wantFormat(t, restored(t, s), formatVersion)
}

func TestANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	_, err := Open("", Options{Badger: withFormat(t, formatVersion+1)})
	wantError(t, err, ErrNewerFormat)

	var backup bytes.Buffer
	packed := gzip.NewWriter(&backup)
	_, err = packed.Write(append([]byte(backupMagic), encodeVersion(formatVersion+1)...))
	must(t, errors.Join(err, packed.Close()))
	wantError(t, Restore(t.Context(), t.TempDir(), &backup), ErrNewerFormat)
}

func TestAJournalStampsWithItsSeal(t *testing.T) {
	t.Parallel()
	for allowed, finished := 0, false; !finished; allowed++ {
		db := withFormat(t, formatFirst)
		s, g := openTest(t, "", Options{Badger: db})
		commits := 0
		s.commit = func(txn *badger.Txn) error {
			commits++
			if commits > allowed {
				return errors.New("crash")
			}
			return txn.Commit()
		}
		finished = g.Write(t.Context(), addStar(700)) == nil
		must(t, s.Close())
		s, g = openTest(t, "", Options{Badger: db})
		wantFormat(t, s, map[int]uint32{1: formatFirst, 700: formatVersion}[checkedEdges(t, g)])
	}
}

func TestAJournalOfFormat1DoesNotStampTheFormatBack(t *testing.T) {
	t.Parallel()
	s, _ := openTest(t, "", Options{Badger: withFormat(t, formatVersion)})
	must(t, s.writeJournal("old", map[string][]byte{formatKey: encodeVersion(formatFirst)}))
	must(t, s.commitEntries(t.Context(), nil, []entry{{journalKey("old"), []byte{1}}}))
	graphOf(t, s, "old")
	wantFormat(t, s, formatVersion)
}
