package store

import (
	"bytes"
	"errors"
	"fmt"
	"sync"
	"testing"

	"github.com/dgraph-io/badger/v4"
)

const nextFormat = formatVersion + 1

// knowFormats makes this a release that reads some later versions, until the test ends or forget is called.
func knowFormats(t *testing.T, later uint32) (forget func()) {
	for i := range later {
		formats[nextFormat+i] = "a test"
	}
	forget = func() {
		for i := range later {
			delete(formats, nextFormat+i)
		}
	}
	t.Cleanup(forget)
	return forget
}

func needing(version uint32, change func(*Writer) error) func(*Writer) error {
	return func(w *Writer) error { w.needFormat(version); return change(w) }
}

func wantFormat(t *testing.T, s *Store, want uint32) {
	t.Helper()
	if version, err := checkFormat(s.db); version != want || err != nil {
		t.Fatalf("format %d and error %v, want format %d", version, err, want)
	}
}

func TestEveryFormatIsInTheTable(t *testing.T) {
	for version := range uint32(nextFormat + 1) {
		if listed := formats[version] != ""; listed != (version >= formatFirst && version <= formatVersion) {
			t.Errorf("format %d is listed: %v", version, listed)
		}
	}
}

func TestTheFormatRisesOnlyWhenNeeded(t *testing.T) {
	forget := knowFormats(t, 1)
	s, g := openTest(t, "", Options{Badger: tinyBadger(t)})
	must(t, g.Write(t.Context(), addStar(2000)))
	refusal := errors.New("refused")
	wantError(t, g.Write(t.Context(), needing(nextFormat, func(*Writer) error { return refusal })), refusal)
	must(t, g.Write(t.Context(), addStar(2001)))
	wantFormat(t, s, formatFirst)
	wantFormat(t, restored(t, s), formatFirst)

	must(t, g.Write(t.Context(), needing(nextFormat, addStar(2002))))
	must(t, graphOf(t, s, "other").Write(t.Context(), addStar(2000)))
	wantFormat(t, s, nextFormat)
	wantFormat(t, restored(t, s), nextFormat)

	var backup bytes.Buffer
	must(t, s.Backup(t.Context(), &backup))
	must(t, s.Close())
	forget()
	wantError(t, Restore(t.Context(), t.TempDir(), &backup), ErrNewerFormat)
	_, err := Open("", Options{Badger: s.db})
	wantError(t, err, ErrNewerFormat)
}

func TestAJournalStampsWithItsSeal(t *testing.T) {
	knowFormats(t, 1)
	for allowed, finished := 0, false; !finished; allowed++ {
		db := tinyBadger(t)
		s, g := openTest(t, "", Options{Badger: db})
		must(t, g.Write(t.Context(), addStar(1)))
		commits := 0
		s.commit = func(txn *badger.Txn) error {
			if commits++; commits > allowed {
				return errors.New("crash")
			}
			return txn.Commit()
		}
		finished = g.Write(t.Context(), needing(nextFormat, addStar(700))) == nil
		must(t, s.Close())
		s, g = openTest(t, "", Options{Badger: db})
		wantFormat(t, s, map[int]uint32{1: formatFirst, 700: nextFormat}[checkedEdges(t, g)])
	}
}

func TestNothingStampsTheFormatBack(t *testing.T) {
	const later = 6
	knowFormats(t, later)
	db := tinyBadger(t)
	var graphs []*Graph
	for i := range later + 1 { // each store has seen the database without a version
		s, err := Open("", Options{Badger: db})
		must(t, err)
		t.Cleanup(func() { must(t, s.Close()) })
		graphs = append(graphs, graphOf(t, s, fmt.Sprint(i)))
	}
	var writing sync.WaitGroup
	for i, g := range graphs[1:] {
		writing.Go(func() {
			if err := g.Write(t.Context(), needing(nextFormat+uint32(i), addStar(1))); err != nil {
				t.Error(err)
			}
		})
	}
	writing.Wait()
	must(t, graphs[0].Write(t.Context(), addStar(700)))

	s := graphs[0].store // and a journal as the first release left it
	must(t, s.writeJournal("old", map[string][]byte{formatKey: encodeVersion(formatFirst)}))
	must(t, s.commitEntries(t.Context(), nil, []entry{{journalKey("old"), []byte{1}}}))
	graphOf(t, s, "old")
	wantFormat(t, s, formatVersion+later)
}
