package compat

import (
	"archive/zip"
	"errors"
	"flag"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

var (
	newKilledFixture = flag.String("new-killed-fixture", "", "write what a kill leaves of a database to this new folder")
	dieIn            = flag.String("die-in", "", "the folder of the database in which the test's own child is killed")
)

func TestWhatAKillLeftOpensWhole(t *testing.T) {
	t.Parallel()
	archives, err := filepath.Glob("testdata/killed-*/db.zip")
	if err != nil || len(archives) == 0 {
		t.Fatalf("no fixtures: %v", err)
	}
	for _, path := range archives {
		archive, err := zip.OpenReader(path)
		must(t, err)
		dir := t.TempDir()
		must(t, errors.Join(os.CopyFS(dir, archive), archive.Close()))
		db := openWhole(t, dir, filepath.Dir(path), false)
		verifyExpiry(t, db)
		must(t, db.Close())
	}
}

// TestNewKilledFixture is run once for each format version. The folder is zipped, as its log is mostly zeros.
func TestNewKilledFixture(t *testing.T) {
	if *dieIn != "" {
		commitAndDie(t, *dieIn)
	}
	if *newKilledFixture == "" {
		t.Skip("needs -new-killed-fixture")
	}
	dir := t.TempDir()
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run", t.Name(), "-die-in", dir)
	if output, _ := child.CombinedOutput(); len(output) > 0 {
		t.Fatalf("the child was not killed:\n%s", output)
	}
	must(t, os.Mkdir(*newKilledFixture, 0o777))
	file, err := os.Create(filepath.Join(*newKilledFixture, "db.zip"))
	must(t, err)
	archive := zip.NewWriter(file)
	must(t, errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close(), file.Close()))

	db, err := query.Open(dir, &query.Options{Refresh: query.RefreshOnRequest})
	must(t, err)
	recordContents(t, db, *newKilledFixture)
	must(t, db.Close())
}

// commitAndDie ends the process while its last commits, of which one has deltas, are only in the journal.
func commitAndDie(t *testing.T, dir string) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // any output counts as a failure
	db, err := query.Open(dir, &query.Options{Refresh: query.RefreshOnRequest})
	must(t, err)
	fillTyped(t, db)
	must(t, db.Close())
	db, err = query.Open(dir, &query.Options{Refresh: query.RefreshOnRequest})
	must(t, err)
	for range 3 {
		must(t, db.Update(t.Context(), func(tx *query.Tx) (err error) {
			for i := range users {
				at := time.Unix(1e9, 0).Add(time.Duration(20+i) * time.Hour)
				err = errors.Join(err, tx.SetProperty(user(i), "age", 20+i),
					tx.AddWeight(query.TypedEdge{Source: user(i), Target: id(i), Type: "viewed", Directed: true, Weight: 1, Time: at}))
			}
			return errors.Join(err, tx.RemoveNode("n50"), tx.SetValue("offset", "journalled"))
		}))
	}
	self, err := os.FindProcess(os.Getpid())
	must(t, err)
	must(t, self.Kill())
	select {}
}
