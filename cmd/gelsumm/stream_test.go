//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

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
