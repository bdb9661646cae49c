package store

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/limits"
)

func smallOptions(dir string) badger.Options {
	return badger.DefaultOptions(dir).WithInMemory(dir == "").WithLogger(nil).
		WithMemTableSize(1 << 20).WithValueThreshold(100 << 10).WithBlockCacheSize(1 << 20).WithValueLogFileSize(1 << 20)
}

// dropLog calls blocked once a DropPrefix has blocked writes.
type dropLog struct {
	badger.Logger
	blocked func()
}

func (*dropLog) Debugf(string, ...any) {}

func (l *dropLog) Infof(format string, _ ...any) {
	if strings.HasPrefix(format, "Writes flushed") {
		l.blocked()
	}
}

// Every Badger commit of a small transaction, a journal and a staging area is first sent during a real DropPrefix.
func TestAnApplicationsDropPrefixOnlyDelaysWrites(t *testing.T) {
	log := &dropLog{}
	db, err := badger.Open(smallOptions("").WithLogger(log))
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	s, g := openTest(t, "", Options{Badger: db})
	s.leftovers.Stop()
	refusals, again := 0, false
	s.db.CommitTxn = func(txn *badger.Txn) (err error) {
		again = !again
		if !again {
			return txn.Commit()
		}
		log.blocked = func() { err = txn.Commit() }
		must(t, db.DropPrefix([]byte("own")))
		wantError(t, err, badger.ErrBlockedWrites)
		refusals++
		return err
	}
	must(t, g.Write(t.Context(), addStar(2)))
	must(t, g.Write(t.Context(), addStar(2000)))
	group := addRows(t, g, 400)
	if edges, rows := checkedEdges(t, g), countKeys(t, s, g.keys.Group(group)); edges != 2000 || rows != 400 || refusals < 10 {
		t.Errorf("%d edges and %d rows after %d refusals", edges, rows, refusals)
	}
}

func TestUnusableHandlesAreRefused(t *testing.T) {
	opened := func(db *badger.DB, err error) *badger.DB {
		must(t, err)
		t.Cleanup(func() { must(t, db.Close()) })
		return db
	}
	closed := opened(badger.Open(smallOptions("")))
	must(t, closed.Close())
	for cause, db := range map[string]*badger.DB{
		"closed":         closed,
		"managed":        opened(badger.OpenManaged(smallOptions(""))),
		"ValueThreshold": opened(badger.Open(smallOptions("").WithValueThreshold(32))),
		"IndexCacheSize": opened(badger.Open(smallOptions(t.TempDir()).WithEncryptionKey(make([]byte, 16)))),
	} {
		_, err := Open("", Options{Badger: db})
		if !errors.Is(err, limits.ErrInvalid) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: got error %v", cause, err)
		}
	}
}

func TestOtherHandlesWork(t *testing.T) {
	for name, options := range map[string]badger.Options{
		"value log": smallOptions(t.TempDir()).WithValueThreshold(1),
		"adaptive":  smallOptions("").WithVLogPercentile(0.5),
		"encrypted": smallOptions(t.TempDir()).WithEncryptionKey(make([]byte, 16)).WithIndexCacheSize(1 << 20).WithEncryptionKeyRotationDuration(time.Hour),
		"namespace": smallOptions("").WithNamespaceOffset(8).WithNumVersionsToKeep(5).WithDetectConflicts(false),
	} {
		t.Run(name, func(t *testing.T) {
			db, err := badger.Open(options)
			must(t, err)
			t.Cleanup(func() { must(t, db.Close()) })
			_, g := openTest(t, "", Options{Badger: db})
			must(t, g.Write(t.Context(), addStar(2000)))
			if edges := checkedEdges(t, g); edges != 2000 {
				t.Errorf("%d edges", edges)
			}
			must(t, g.WriteAndFree(t.Context(), destroy))
		})
	}
}

func TestAValueAtTheThresholdInMemoryIsTooLarge(t *testing.T) {
	_, g := openTest(t, "", Options{Badger: tinyBadger(t)})
	for size, want := range map[int]error{100<<10 - 1: nil, 100 << 10: ErrTooLarge, 200 << 10: ErrTooLarge} {
		wantError(t, g.Write(t.Context(), func(w *Writer) error {
			w.Create()
			w.set(g.keys.Numbered(w.table('x'), 0), make([]byte, size))
			return nil
		}), want)
	}
	must(t, g.Write(t.Context(), addStar(1)))
}
