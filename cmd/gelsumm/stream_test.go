//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
)

func TestUpdateCommitsWhenQuiet(t *testing.T) {
	dir := t.TempDir()
	db, err := query.Open(dir, &query.Options{Serve: true})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	r, w := io.Pipe()
	done := make(chan error)
	go func() { done <- (&updater{app: &app{ctx: t.Context(), quiet: true}}).stream(t.Context(), dir, r) }()
	_, _ = io.WriteString(w, "+ a b\n+ b partial")
	for stats, _ := db.Stats(); stats.Edges == 0; stats, _ = db.Stats() {
		time.Sleep(time.Millisecond)
	}
	w.CloseWithError(io.ErrUnexpectedEOF)
	err = <-done
	if stats, _ := db.Stats(); err == nil || stats.Edges != 1 {
		t.Errorf("after the input broke: %v, with %d edges", err, stats.Edges)
	}
}

func TestInterruptWhileWaitingForInput(t *testing.T) {
	dir := t.TempDir()
	for _, args := range [][]string{{"import", filepath.Join(dir, "db"), "-"}, {"embed", "-", "-o", filepath.Join(dir, "v.txt")}} {
		var stderr strings.Builder
		command := exec.CommandContext(t.Context(), "gelsumm", args...)
		command.Stderr = &stderr
		stdin, _ := command.StdinPipe()
		if err := command.Start(); err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(stdin, strings.Repeat("1 2\n", 100_000)) // more than a pipe holds, so it is reading
		_ = command.Process.Signal(os.Interrupt)
		_ = command.Wait()
		if left, _ := os.ReadDir(dir); command.ProcessState.ExitCode() != 1 || stderr.String() != "gelsumm: interrupted\n" || len(left) > 0 {
			t.Errorf("%s: %v, printed %q, left %v", args[0], command.ProcessState, &stderr, left)
		}
	}
}

func TestQuietOnAClosedPipe(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	r.Close()
	defer w.Close()
	var stderr strings.Builder
	command := exec.Command("gelsumm", "version")
	command.Stdout, command.Stderr = w, &stderr
	if err := command.Run(); err != nil || stderr.Len() > 0 {
		t.Errorf("%v, printed %q", err, &stderr)
	}
}
