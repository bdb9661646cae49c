package folder

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/codec"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got error %v, want %v", err, want)
	}
}

// openTest opens a folder without syncs. It may be closed before the test ends.
func openTest(t *testing.T, dir string, options Options) *Folder {
	t.Helper()
	options.NoSync = true
	return openAsGiven(t, dir, options)
}

func openAsGiven(t *testing.T, dir string, options Options) *Folder {
	t.Helper()
	f, err := Open(dir, options)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

const countKey = codec.Prefix + "\x01gcount"

func entryOf(i int) codec.Entry {
	return codec.Entry{Key: fmt.Appendf(nil, "%s\x01g%05d", codec.Prefix, i), Value: bytes.Repeat([]byte{byte(1 + i%200)}, 60)}
}

func commitEntries(f *Folder, entries ...codec.Entry) error {
	txn := f.Badger.NewTransaction(true)
	defer txn.Discard()
	err := f.ReadyToWrite()
	for _, e := range entries {
		err = errors.Join(err, f.Add(txn, e))
	}
	return errors.Join(err, f.Commit(txn, 0), f.Sync())
}

// grow commits the entries up to a number, and their count.
func grow(t *testing.T, f *Folder, count int) {
	t.Helper()
	var entries []codec.Entry
	for i := checkedCount(t, f); i < count; i++ {
		entries = append(entries, entryOf(i))
	}
	must(t, commitEntries(f, append(entries, codec.Entry{Key: []byte(countKey), Value: fmt.Append(nil, count)})...))
}

// checkedCount verifies what grow has committed, and returns how many entries that is.
func checkedCount(t *testing.T, f *Folder) (count int) {
	t.Helper()
	stored := "0"
	must(t, f.Badger.View(func(txn *badger.Txn) error {
		items := txn.NewIterator(badger.IteratorOptions{})
		defer items.Close()
		for items.Rewind(); items.Valid(); items.Next() {
			value, err := items.Item().ValueCopy(nil)
			switch want := entryOf(count); {
			case err != nil:
				return err
			case string(items.Item().Key()) == countKey:
				stored = string(value)
			case !bytes.Equal(items.Item().Key(), want.Key) || !bytes.Equal(value, want.Value):
				return fmt.Errorf("entry %d is wrong or missing", count)
			default:
				count++
			}
		}
		return nil
	}))
	if stored != fmt.Sprint(count) {
		t.Fatalf("%d of %s entries are there", count, stored)
	}
	return count
}

func filledFolder(t *testing.T, count int) string {
	dir := t.TempDir()
	f := openTest(t, dir, Options{})
	grow(t, f, count)
	must(t, f.Close())
	return dir
}

func copyFolder(t *testing.T, dir string) string {
	copied := t.TempDir()
	must(t, os.CopyFS(copied, os.DirFS(dir)))
	return copied
}

func glob(t *testing.T, dir, pattern string) []string {
	names, err := filepath.Glob(filepath.Join(dir, pattern))
	must(t, err)
	return names
}
