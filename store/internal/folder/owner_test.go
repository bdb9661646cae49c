package folder

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"
	badgeroptions "github.com/dgraph-io/badger/v4/options"
)

func wantLeftAlone(t *testing.T, what, dir string, want error) {
	t.Helper()
	before := fingerprint(t, dir)
	for _, options := range []Options{{}, {ReadOnly: true}} {
		f, err := Open(dir, options)
		if err == nil {
			must(t, f.Close())
		}
		if !errors.Is(err, want) || !strings.Contains(err.Error(), "Options.Badger") || !strings.Contains(err.Error(), "Options.Serve") {
			t.Errorf("%s: got %v, want %v and how to reach it", what, err, want)
		}
		if after := fingerprint(t, dir); after != before {
			t.Fatalf("%s: the folder went from\n%sto\n%s", what, before, after)
		}
	}
}

func TestAnApplicationsFolderIsLeftAlone(t *testing.T) {
	small := badger.DefaultOptions("").WithLogger(nil).WithMemTableSize(8 << 20).WithValueLogFileSize(valueLogBytes).WithNumVersionsToKeep(5)
	likeOurs := small.WithCompression(badgeroptions.None)
	for what, c := range map[string]struct {
		options badger.Options
		key     string
	}{
		"compressed":         {small, "mine"},
		"with our options":   {likeOurs, "mine"},
		"a key after ours":   {likeOurs, "\xff\xff"},
		"a larger memtable":  {small.WithMemTableSize(memTableBytes + 1<<20), "mine"},
		"only our keys, yet": {small.WithValueLogFileSize(2 * valueLogBytes), ""},
	} {
		dir := t.TempDir()
		db, err := badger.Open(c.options.WithDir(dir).WithValueDir(dir))
		must(t, err)
		grow(t, openTest(t, "", Options{Badger: db}), 3)
		if c.key != "" {
			must(t, db.Update(func(txn *badger.Txn) error { return txn.Set([]byte(c.key), []byte("kept")) }))
		}
		wantLeftAlone(t, what+", running", dir, ErrInUse)
		killed := imageOf(t, dir)
		must(t, db.Close())
		for state, files := range map[string]image{", killed": killed, ", closed": imageOf(t, dir)} {
			wantLeftAlone(t, what+state, files.folder(t), ErrNoDatabase)
			if locked := files.with(lockName, imageFile{}); c.key != "" {
				wantLeftAlone(t, what+state+", with our lock file", locked.folder(t), ErrNoDatabase)
			} else if !locked.opensWhole(t, what+state, false, 3) { // a folder of ours that was once borrowed looks the same
				t.Errorf("%s%s: taken for damage", what, state)
			}
		}
	}
}

func TestAnEmptyOrEncryptedBadgerFolderIsLeftAlone(t *testing.T) {
	dir := t.TempDir()
	options := badger.DefaultOptions(dir).WithLogger(nil).WithMemTableSize(8 << 20)
	db, err := badger.Open(options)
	must(t, err)
	must(t, db.Close())
	wantLeftAlone(t, "empty", dir, ErrNoDatabase)

	dir = t.TempDir()
	db, err = badger.Open(options.WithDir(dir).WithValueDir(dir).WithEncryptionKey(bytes.Repeat([]byte{7}, 16)).WithIndexCacheSize(1 << 20))
	must(t, err)
	must(t, errors.Join(db.Update(func(txn *badger.Txn) error { return txn.Set([]byte("mine"), nil) }), db.Close()))
	wantLeftAlone(t, "encrypted", dir, ErrNoDatabase)
	must(t, os.WriteFile(filepath.Join(dir, lockName), nil, 0o600))
	wantLeftAlone(t, "encrypted, with our lock file", dir, ErrNoDatabase)
}

func TestACopyOfOursOpensWithoutItsLockFile(t *testing.T) {
	dir := t.TempDir()
	f := openTest(t, dir, Options{})
	grow(t, f, 3)
	killed := imageOf(t, dir)
	must(t, f.Close())
	for state, files := range map[string]image{"killed": killed, "closed": imageOf(t, dir)} {
		for _, readOnly := range []bool{false, true} {
			if !files.without(lockName).opensWhole(t, state, readOnly, 3) {
				t.Errorf("%s: taken for damage", state)
			}
		}
	}
}
