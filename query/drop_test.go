package query

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"
)

func tableBytes(t *testing.T, dir string) (size int64) {
	t.Helper()
	names, err := filepath.Glob(filepath.Join(dir, "*.sst"))
	must(t, err)
	for _, name := range names {
		info, err := os.Stat(name)
		must(t, err)
		size += info.Size()
	}
	return size
}

func backupOf(t *testing.T, db *DB) []byte {
	t.Helper()
	var backup bytes.Buffer
	must(t, db.Backup(t.Context(), &backup))
	return backup.Bytes()
}

func TestWhatIsDroppedLeavesTheDiskAndTheBackups(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := open(t, dir, Options{NoSync: true})
	setEdges(t, db, Edge{"ada", "book", 1})
	alone := backupOf(t, db)
	reopen := func() (old *DB, size int64) {
		must(t, db.Close())
		db = open(t, dir, Options{NoSync: true})
		old, err := db.Graph("old")
		must(t, err)
		return old, tableBytes(t, dir)
	}
	old, _ := reopen()
	planted(t, old, 2000)
	old, untrained := reopen()
	vectorOf(t, old, "0")
	old, trained := reopen()

	must(t, old.DropModel(t.Context(), "netmf"))
	if left := tableBytes(t, dir) - untrained; left > (trained-untrained)/10 {
		t.Errorf("%d of the model's %d bytes are left", left, trained-untrained)
	}
	must(t, db.DropGraph(t.Context(), "old"))
	if left := tableBytes(t, dir); left > untrained/10 {
		t.Errorf("%d of the graph's %d bytes are left", left, untrained)
	}
	if !bytes.Equal(backupOf(t, db), alone) {
		t.Error("the backup differs from one made before the dropped graph existed")
	}
}
