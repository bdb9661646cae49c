package folder

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/limits"
	"github.com/gelsumm/gelsumm/store/internal/codec"
)

func TestACommitSyncsTheFolderAfterBadgerMakesAFile(t *testing.T) {
	t.Parallel()
	for _, borrowed := range []bool{false, true} {
		dir, options := t.TempDir(), Options{system: "linux"}
		if borrowed {
			db, err := badger.Open(badger.DefaultOptions(dir).WithLogger(nil).WithMemTableSize(8 << 20))
			must(t, err)
			t.Cleanup(func() { must(t, db.Close()) })
			options.Badger = db
		}
		f, durable := openAsGiven(t, dir, options), map[string]bool{}
		sync := f.syncers[0].sync
		f.syncers[0].sync = func() error {
			for _, name := range glob(t, dir, "*") {
				durable[name] = true
			}
			return sync()
		}
		for tables := []string(nil); len(tables) == 0; {
			tables = glob(t, dir, "*.sst")
			must(t, commitEntries(f, codec.Entry{Key: []byte(countKey), Value: make([]byte, 900_000)}))
			for _, name := range append(glob(t, dir, "*.mem"), tables...) {
				if !durable[name] {
					t.Fatalf("borrowed %v: a commit is acknowledged before the name of %s is synced", borrowed, name)
				}
			}
		}
	}
}

func TestAQuietFolderIsSyncedOnlyOnMacOS(t *testing.T) {
	t.Parallel()
	for system, want := range map[string]error{"linux": nil, "darwin": errors.New("the drive failed")} {
		f := openAsGiven(t, t.TempDir(), Options{system: system})
		for count := 1; !f.syncers[0].synced; count++ {
			grow(t, f, count)
			time.Sleep(fineTick)
		}
		f.syncers[0].sync = func() error { return errors.Join(want, errors.New("it was synced")) }
		wantError(t, commitEntries(f, entryOf(0)), want)
	}
}

func TestWritingOnWindowsNeedsNoSync(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db, err := badger.Open(badger.DefaultOptions(t.TempDir()).WithLogger(nil).WithMemTableSize(8 << 20))
	must(t, err)
	defer db.Close()
	for _, options := range []Options{{system: "windows"}, {system: "windows", Badger: db}} {
		_, err := Open(dir, options)
		if !errors.Is(err, limits.ErrInvalid) || !strings.Contains(err.Error(), "NoSync") || len(glob(t, dir, "*")) > 0 {
			t.Errorf("got %v, and the files %v", err, glob(t, dir, "*"))
		}
	}
	grow(t, openAsGiven(t, "", Options{system: "windows", InMemory: true}), 1)
	f := openAsGiven(t, dir, Options{system: "windows", NoSync: true})
	grow(t, f, 3)
	must(t, f.Close())
	if count := checkedCount(t, openAsGiven(t, dir, Options{system: "windows", ReadOnly: true})); count != 3 {
		t.Errorf("a reader finds %d entries", count)
	}
}
