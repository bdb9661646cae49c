// This file gives the docs' Go fragments the variables that they take for granted.
package fragments

import (
	"context"
	"io"
	"os"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/query"
)

var (
	ctx              = context.Background()
	w      io.Writer = io.Discard
	handle *badger.DB
)

// run calls a fragment in a copy of the sample folder, with a database of its own.
func run(t *testing.T, fragment func(db *query.DB) error) {
	t.Chdir(t.TempDir())
	own := t.TempDir()
	must(t, os.CopyFS(".", os.DirFS(os.Getenv("SAMPLE"))))
	must(t, os.CopyFS(own, os.DirFS("db")))
	db, err := query.Open(own, nil)
	must(t, err)
	defer db.Close()
	handle, err = badger.Open(badger.DefaultOptions(t.TempDir()).WithLogger(nil).WithValueLogFileSize(1 << 20))
	must(t, err)
	defer handle.Close()
	must(t, fragment(db))
}

func must(t *testing.T, err error) {
	if err != nil {
		t.Fatal(err)
	}
}
