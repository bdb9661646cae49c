package graphio_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func ExampleChangeStream() {
	dir, err := os.MkdirTemp("", "graph")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	db, err := query.Open(dir, nil)
	if err != nil {
		log.Print(err)
		return
	}
	defer db.Close()

	changes := graphio.NewChangeStream(strings.NewReader("+ ada bob 2\n+ bob cy\n- ada bob\n+ cy dee -1\n"), "changes")
	defer changes.Close()
	fmt.Println(changes.Apply(context.Background(), db))
	fmt.Println("committed through line", changes.Report().LastLine)
	// Output:
	// changes: line 4: invalid input: weight -1 is not finite and positive
	// committed through line 3
}

func openDB(t *testing.T, dir string, options *query.Options) *query.DB {
	t.Helper()
	db, err := query.Open(dir, options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestChangesCommitWhenQuiet(t *testing.T) {
	db := openDB(t, t.TempDir(), nil)
	r, w := io.Pipe()
	changes := graphio.NewChangeStream(r, "pipe")
	defer changes.Close()
	done := make(chan error)
	go func() { done <- changes.Apply(t.Context(), db) }()
	_, _ = io.WriteString(w, "+ a b\n+ b partial")
	for stats, _ := db.Stats(); stats.Edges == 0; stats, _ = db.Stats() {
		time.Sleep(time.Millisecond)
	}
	w.CloseWithError(io.ErrUnexpectedEOF)
	err := <-done
	if stats, _ := db.Stats(); !errors.Is(err, io.ErrUnexpectedEOF) || stats.Edges != 1 {
		t.Errorf("after the input broke: %v, with %d edges", err, stats.Edges)
	}
}

func TestChangesGoOnWithAnotherHandle(t *testing.T) {
	dir := t.TempDir()
	closed := openDB(t, dir, nil)
	_ = closed.Close()
	changes := graphio.NewChangeStream(strings.NewReader("+ a b\n+ b c\n"), "input")
	defer changes.Close()
	if err := changes.Apply(t.Context(), closed); !errors.Is(err, query.ErrClosed) {
		t.Fatal(err)
	}
	db := openDB(t, dir, nil)
	err := changes.Apply(t.Context(), db)
	if stats, _ := db.Stats(); err != nil || stats.Edges != 2 || changes.Report().Committed != 2 {
		t.Errorf("%v, with %d edges and %+v", err, stats.Edges, changes.Report())
	}
}

func TestApplyEndsWithItsContext(t *testing.T) {
	r, w := io.Pipe()
	defer w.Close()
	changes := graphio.NewChangeStream(r, "pipe")
	defer changes.Close()
	ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
	defer cancel()
	if err := changes.Apply(ctx, openDB(t, t.TempDir(), nil)); !errors.Is(err, context.DeadlineExceeded) {
		t.Error(err)
	}
}
