package store

import (
	"bytes"
	"errors"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/backup"
	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

func wantFormat(t *testing.T, s *Store, want uint32) {
	t.Helper()
	if version, err := s.db.Version(); version != want || err != nil {
		t.Fatalf("format %d and error %v, want format %d", version, err, want)
	}
}

// withFormat returns a handle that holds a graph of one edge, and claims this version.
func withFormat(t *testing.T, version uint32) *badger.DB {
	db := tinyBadger(t)
	s, g := openTest(t, "", Options{Badger: db})
	must(t, g.Write(t.Context(), addStar(1)))
	must(t, errors.Join(s.commitValues(map[string][]byte{codec.FormatKey: commit.EncodeVersion(version)}), s.Close()))
	return db
}

func TestTheFirstWriteStampsTheNewestFormat(t *testing.T) {
	t.Parallel()
	s, g := openTest(t, "", Options{Badger: withFormat(t, commit.FirstFormat)})
	refusal := errors.New("refused")
	wantError(t, g.Write(t.Context(), func(*Writer) error { return refusal }), refusal)
	checkedEdges(t, g)
	wantFormat(t, s, commit.FirstFormat)
	wantFormat(t, restored(t, s), commit.FirstFormat)

	must(t, g.Write(t.Context(), addStar(2)))
	wantFormat(t, s, commit.NewestFormat)
	wantFormat(t, restored(t, s), commit.NewestFormat)
}

func TestANewerFormatIsRefused(t *testing.T) {
	t.Parallel()
	_, err := Open("", Options{Badger: withFormat(t, commit.NewestFormat+1)})
	wantError(t, err, ErrNewerFormat)

	var file bytes.Buffer
	out, err := backup.NewWriter(&file, commit.NewestFormat+1)
	must(t, errors.Join(err, out.Finish()))
	wantError(t, Restore(t.Context(), t.TempDir(), &file), ErrNewerFormat)
}

func TestAJournalStampsWithItsSeal(t *testing.T) {
	t.Parallel()
	for allowed, finished := 0, false; !finished; allowed++ {
		db := withFormat(t, commit.FirstFormat)
		s, g := openTest(t, "", Options{Badger: db})
		commits := 0
		s.db.CommitTxn = func(txn *badger.Txn) error {
			commits++
			if commits > allowed {
				return errors.New("crash")
			}
			return txn.Commit()
		}
		finished = g.Write(t.Context(), addStar(700)) == nil
		must(t, s.Close())
		s, g = openTest(t, "", Options{Badger: db})
		wantFormat(t, s, map[int]uint32{1: commit.FirstFormat, 700: commit.NewestFormat}[checkedEdges(t, g)])
	}
}

func TestAJournalOfFormat1DoesNotStampTheFormatBack(t *testing.T) {
	t.Parallel()
	s, _ := openTest(t, "", Options{Badger: withFormat(t, commit.NewestFormat)})
	must(t, s.writeJournal("old", map[string][]byte{codec.FormatKey: commit.EncodeVersion(commit.FirstFormat)}))
	must(t, s.commitValues(map[string][]byte{string(commit.JournalKey("old")): {1}}))
	graphOf(t, s, "old")
	wantFormat(t, s, commit.NewestFormat)
}
