package graphio_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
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

// writerFunc lets a function watch or stop a copy.
type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(p []byte) (int, error) { return f(p) }

// losingReplies returns a folder whose socket leads to that of served, and loses the reply to each request that has the word.
func losingReplies(t *testing.T, served, word string) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "") // short enough for a socket address
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	listener, err := net.Listen("unix", filepath.Join(dir, "gelsumm.sock"))
	if err := errors.Join(err, os.Symlink(served, filepath.Join(dir, "served"))); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = listener.Close() })
	relay := func(client net.Conn) {
		server, err := net.Dial("unix", filepath.Join(dir, "served", "gelsumm.sock"))
		if err != nil {
			return
		}
		var asked atomic.Bool
		var copying sync.WaitGroup
		copying.Go(func() {
			_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
				asked.CompareAndSwap(false, strings.Contains(string(p), word))
				return server.Write(p)
			}), client)
			_ = server.Close()
		})
		_, _ = io.Copy(writerFunc(func(p []byte) (int, error) {
			if asked.Load() {
				return 0, io.ErrClosedPipe
			}
			return client.Write(p)
		}), server)
		_ = client.Close()
		copying.Wait()
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return dir
}

func TestOnlyLinesThatAreHarmlessTwiceAreSentAgain(t *testing.T) {
	for key, resumes := range map[string]bool{"weight": true, "add": false} {
		dir := t.TempDir()
		server := openDB(t, dir, &query.Options{Serve: true})
		connected := openDB(t, losingReplies(t, dir, "viewed"), &query.Options{Connect: true})
		changes := graphio.NewChangeStream(strings.NewReader(`{"source":"a","target":"b","type":"viewed","`+key+`":3}`), "events")
		err := changes.Apply(t.Context(), connected)
		if want := (graphio.ChangeReport{FirstInDoubt: 1, LastInDoubt: 1}); !errors.Is(err, query.ErrInDoubt) || changes.Report() != want {
			t.Fatalf("%s: %v, after %+v", key, err, changes.Report())
		}
		canResume := changes.CanResume()
		err = changes.Apply(t.Context(), server)
		changes.Close()
		if canResume != resumes || (err == nil) != resumes || (changes.Report().FirstInDoubt == 0) != resumes {
			t.Errorf("%s: CanResume was %t, and then came %v, after %+v", key, canResume, err, changes.Report())
		}
		inSnapshot(t, server, func(s *query.Snapshot) {
			if edge, _ := s.TypedEdge("a", "b", "viewed"); edge.Weight != 3 {
				t.Errorf("%s: the weight is %v", key, edge.Weight)
			}
		})
	}
}
