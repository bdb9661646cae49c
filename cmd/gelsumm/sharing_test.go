//go:build unix

package main

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/query"
)

const socketFile = "gelsumm.sock"

// running is a command in the background.
type running struct {
	*exec.Cmd
	stdin  io.WriteCloser
	output strings.Builder
}

func start(t *testing.T, args ...string) *running {
	t.Helper()
	r := &running{Cmd: exec.CommandContext(t.Context(), "gelsumm", args...)}
	r.Stdout, r.Stderr = &r.output, &r.output
	r.stdin, _ = r.StdinPipe()
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Wait() })
	return r
}

func (r *running) send(lines string) { _, _ = io.WriteString(r.stdin, lines) }

// finish ends the input, and expects an exit status and some text.
func (r *running) finish(t *testing.T, status int, text string) {
	t.Helper()
	_ = r.stdin.Close()
	hung := time.AfterFunc(time.Minute, func() { _ = r.Process.Kill() })
	defer hung.Stop()
	_ = r.Wait()
	if r.ProcessState.ExitCode() != status || !strings.Contains(r.output.String(), text) {
		t.Errorf("%v: %v, having printed %q; want status %d and %q", r.Args, r.ProcessState, &r.output, status, text)
	}
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for giveUp := time.Now().Add(30 * time.Second); !holds(); time.Sleep(pollInterval) {
		if time.Now().After(giveUp) {
			t.Fatalf("waited in vain for %s", what)
		}
	}
}

func awaitEdges(t *testing.T, dir string, edges int) {
	t.Helper()
	eventually(t, count(edges, "edge"), func() bool {
		output, _ := invoke("", "stats", dir, "--json")
		return strings.Contains(output, fmt.Sprintf(`"edges":%d,`, edges))
	})
}

// startServer starts an update that serves a new database of two edges.
func startServer(t *testing.T) (server *running, dir string) {
	t.Helper()
	dir = filepath.Join(t.TempDir(), "db")
	server = start(t, "update", dir)
	eventually(t, "the socket", func() bool { return hasFile(dir, socketFile) })
	server.send("+ a b\n+ b c\n")
	awaitEdges(t, dir, 2)
	return server, dir
}

// settle gives commands time to reach a paused server. One that takes longer makes the test easier, not wrong.
func settle() { time.Sleep(time.Second) }

func TestCommandsWorkWhileAnUpdateReadsAStream(t *testing.T) {
	t.Parallel()
	server, dir := startServer(t)
	succeed(t, "", "vector", dir, "a")
	succeed(t, square, "import", dir, "-")
	succeed(t, "", "vector", dir, "d") // which has to retrain

	second := start(t, "update", dir)
	second.send("+ d e\n")
	awaitEdges(t, dir, 5)
	server.finish(t, 0, "committed 2 changes")
	second.send("+ e f\n")
	eventually(t, "the second update to serve", func() bool { return hasFile(dir, socketFile) })
	awaitEdges(t, dir, 6)
	second.finish(t, 0, "committed 2 changes, through line 2\n")
	succeed(t, "", "check", dir)
}

func TestCommandsOutliveAKilledServer(t *testing.T) {
	t.Parallel()
	server, dir := startServer(t)
	second := start(t, "update", dir)
	second.send("+ c d\n")
	awaitEdges(t, dir, 3)
	_ = server.Process.Signal(syscall.SIGSTOP)
	second.send("+ d e\n")
	read, train := start(t, "vector", dir, "a"), start(t, "train", dir, "--dim", "4")
	settle()
	_ = server.Process.Kill()
	read.finish(t, 0, "a ")
	train.finish(t, 0, "is ready")
	second.finish(t, 0, "committed 2 changes, through line 2\n")
	awaitEdges(t, dir, 4)
}

func TestWritersThatStartTogetherAllSucceed(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "db")
	var writers sync.WaitGroup
	for i := range 6 {
		writers.Go(func() { succeed(t, fmt.Sprintf("+ hub %d\n", i), "update", dir) })
	}
	writers.Wait()
	awaitEdges(t, dir, 6)
}

func TestAFailedCreatorSparesWhatOthersStored(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "db")
	creator := start(t, "update", dir)
	eventually(t, "the socket", func() bool { return hasFile(dir, socketFile) })
	succeed(t, "+ a b\n", "update", dir)
	creator.send("nonsense\n")
	creator.finish(t, 1, "line 1")
	awaitEdges(t, dir, 1)
}

func TestAWriterGoesOnWithoutASocket(t *testing.T) {
	dir := t.TempDir()
	succeed(t, square, "import", dir, "-")
	if err := os.MkdirAll(filepath.Join(dir, socketFile, "in the way"), 0o700); err != nil {
		t.Fatal(err)
	}
	succeed(t, "+ a c\n", "update", dir)
	succeed(t, "", "vector", dir, "a")
}

func TestWhatIsRepeatedAfterALoss(t *testing.T) {
	for name, c := range map[string]struct {
		err           error
		harmlessTwice func() bool
		printed       bool
		attempts      int
	}{
		"never sent":            {query.ErrDisconnected, never, false, 1 + maxLosses},
		"in doubt but harmless": {query.ErrInDoubt, always, false, 1 + maxLosses},
		"in doubt":              {query.ErrInDoubt, never, false, 1},
		"printed":               {query.ErrDisconnected, always, true, 1},
		"another failure":       {query.ErrDiskFull, always, false, 1},
	} {
		a, attempts := &app{ctx: t.Context(), stdout: bufio.NewWriter(io.Discard)}, 0
		err := a.outliveServers(c.harmlessTwice, func() error {
			attempts++
			_ = a.stdout.WriteByte('x')
			if c.printed {
				_, _ = io.WriteString(a.streamTo(io.Discard), "x")
			}
			return c.err
		})
		if !errors.Is(err, c.err) || attempts != c.attempts || a.stdout.Buffered() != 1 {
			t.Errorf("%s: %v after %d attempts, with %d bytes buffered", name, err, attempts, a.stdout.Buffered())
		}
	}
}

func TestALaterFailureDoesNotHideADoubt(t *testing.T) {
	a, failures := &app{ctx: t.Context(), stdout: bufio.NewWriter(io.Discard)}, []error{query.ErrInDoubt, query.ErrDiskFull}
	err := a.outliveServers(always, func() error { return failures[a.losses] })
	if !errors.Is(err, query.ErrInDoubt) || !strings.Contains(err.Error(), query.ErrDiskFull.Error()) {
		t.Errorf("got %v", err)
	}
}

func TestOneInterruptEndsACommandWhoseServerIsPaused(t *testing.T) {
	t.Parallel()
	server, dir := startServer(t)
	out := t.TempDir()
	writer, importer := start(t, "update", dir), start(t, "import", dir, "-")
	writer.send("+ c d\n")
	importer.send(strings.Repeat("1 2\n", 100_000)) // more than a pipe holds, so it has opened the database
	awaitEdges(t, dir, 3)
	_ = server.Process.Signal(syscall.SIGSTOP)
	writer.send("+ d e\n")
	_ = importer.stdin.Close()
	var others []*running
	for _, args := range [][]string{
		{"stats"}, {"list"}, {"summary"}, {"check"}, {"train"}, {"update"}, {"eval"}, {"predict"}, {"drop", "--graph", "default"},
		{"vector", "a"}, {"similar", "a"}, {"recommend", "a"}, {"backup", "-o", filepath.Join(out, "b")},
		{"export", "-o", filepath.Join(out, "v.txt")}, {"plot", "-o", filepath.Join(out, "p.svg")},
	} {
		others = append(others, start(t, append([]string{args[0], dir}, args[1:]...)...))
	}
	settle()
	for _, r := range append(others, writer, importer) {
		_ = r.Process.Signal(os.Interrupt)
	}
	for _, r := range append(others, writer, importer) {
		hung := time.AfterFunc(20*interruptGrace, func() { t.Errorf("%v hangs", r.Args); _ = r.Process.Kill() })
		_ = r.Wait()
		hung.Stop()
		if r.ProcessState.Success() {
			t.Errorf("%v succeeded, printing %q", r.Args, &r.output)
		}
	}
	if left := fileNames(out); len(left) > 0 {
		t.Errorf("left %v", left)
	}
	// An update that was interrupted before it was sent is not in doubt, and must then not be stored.
	_ = server.Process.Signal(syscall.SIGCONT)
	server.finish(t, 0, "committed 2 changes")
	edges, _ := invoke("", "export", dir, "--what", "graph", "--format", "csv", "-o", "-")
	if strings.Contains(edges, "d,e") && !strings.Contains(writer.output.String(), "lines 2 to 2 may or may not be stored") {
		t.Errorf("the edge is stored, but update printed %q", &writer.output)
	}
}

func TestAnApplicationsBadgerFolderIsLeftUnchanged(t *testing.T) {
	dir := t.TempDir()
	handle, err := badger.Open(badger.DefaultOptions(dir).WithLogger(nil).WithValueLogFileSize(1 << 20).WithMemTableSize(8 << 20))
	if err != nil {
		t.Fatal(err)
	}
	defer handle.Close()
	if err := handle.Update(func(txn *badger.Txn) error { return txn.Set([]byte("theirs"), []byte("1")) }); err != nil {
		t.Fatal(err)
	}
	db, err := query.Open("", &query.Options{Badger: handle, Serve: true})
	if err != nil {
		t.Fatal(err)
	}
	succeed(t, square, "import", dir, "-")
	succeed(t, "", "similar", dir, "a") // which has to train
	if err := db.Close(); err != nil || hasFile(dir, turnFile) || hasFile(dir, lockFile) {
		t.Errorf("after serving: %v, with files %v", err, fileNames(dir))
	}
	contents := func() map[string]string {
		files := map[string]string{}
		for _, name := range fileNames(dir) {
			content, _ := os.ReadFile(filepath.Join(dir, name))
			files[name] = string(content)
		}
		return files
	}
	refused := func(when string) {
		before := contents()
		if output, ok := invoke("", "similar", dir, "a"); ok || !strings.Contains(output, "Options.Serve") || !maps.Equal(before, contents()) {
			t.Errorf("%s: printed %q, and left %v", when, output, fileNames(dir))
		}
	}
	refused("while open")
	if err := handle.Close(); err != nil {
		t.Fatal(err)
	}
	refused("once closed")
}
