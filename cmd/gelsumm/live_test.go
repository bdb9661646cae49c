package main

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gelsumm/gelsumm/query"
)

// invoke runs the command in a process of its own, and returns its output, or its errors if it fails.
func invoke(stdin string, args ...string) (output string, ok bool) {
	command, stderr := exec.Command("gelsumm", args...), new(strings.Builder)
	command.Stdin, command.Stderr = strings.NewReader(stdin), stderr
	stdout, err := command.Output()
	if err != nil {
		return stderr.String(), false
	}
	return string(stdout), true
}

func succeed(t *testing.T, stdin string, args ...string) string {
	t.Helper()
	output, ok := invoke(stdin, args...)
	if !ok {
		t.Errorf("gelsumm %v: %s", args, output)
	}
	return output
}

const square = "a b\nb c\nc d\nd a\n"

func TestCommandsWorkOnADatabaseThatAnApplicationIsWriting(t *testing.T) {
	dir, scratch := filepath.Join(t.TempDir(), strings.Repeat("long", 30)), t.TempDir()
	db, err := query.Open(dir, &query.Options{Serve: true, NoSync: true, Refresh: query.RefreshOnRequest})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	writing, stop := context.WithCancel(t.Context())
	var writer sync.WaitGroup
	writer.Go(func() {
		for i := 0; writing.Err() == nil; i++ {
			err := db.Update(t.Context(), func(tx *query.Tx) error { return tx.SetEdge("a", fmt.Sprint(i%20), float64(1+i%7)) })
			if err != nil {
				t.Error(err)
			}
		}
	})
	succeed(t, square, "import", dir, "-")
	succeed(t, "", "vector", dir, "b")
	succeed(t, "+ e b 2\n- c d\n", "update", dir)
	succeed(t, "", "train", dir, "--model", "line", "--dim", "4")
	succeed(t, "", "drop", dir, "--model", "netmf")
	succeed(t, "", "check", dir, "--repair")
	succeed(t, "", "backup", dir, "-o", filepath.Join(scratch, "backup"))
	stop()
	writer.Wait()

	succeed(t, "", "restore", filepath.Join(scratch, "copy"), filepath.Join(scratch, "backup"))
	succeed(t, "", "check", filepath.Join(scratch, "copy"))
	reads := func() (outputs []string) {
		for _, args := range [][]string{
			{"vector", dir, "e", "--no-train"}, {"similar", dir, "e", "--no-train"}, {"summary", dir},
			{"stats", dir, "--json"}, {"list", dir}, {"vector", dir, "nobody"},
		} {
			output, _ := invoke("", args...)
			outputs = append(outputs, output)
		}
		return outputs
	}
	live := reads()
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	for i, direct := range reads() {
		if direct != live[i] || direct == "" {
			t.Errorf("through the socket:\n%s\ndirectly:\n%s", live[i], direct)
		}
	}
	if fields := strings.Fields(live[0]); len(fields) != 5 || strings.Contains(live[4], "netmf") {
		t.Errorf("the update, the training or the drop did not arrive: %v", live)
	}
}

func TestADatabaseInUseSaysWhatToDo(t *testing.T) {
	t.Parallel() // it waits for the lock
	dir := t.TempDir()
	db, err := query.Open(dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if output, ok := invoke("", "stats", dir); ok || !strings.Contains(output, "in use") || !strings.Contains(output, "Serve") {
		t.Errorf("got %q", output)
	}
}

func TestReadersOfAnUntrainedDatabaseRunAtOnce(t *testing.T) {
	dir := t.TempDir()
	succeed(t, square, "import", dir, "-")
	var readers sync.WaitGroup
	for range 4 {
		readers.Go(func() { succeed(t, "", "vector", dir, "a") })
	}
	readers.Wait()
	if stats := succeed(t, "", "stats", dir); !strings.Contains(stats, "generation 1,") {
		t.Errorf("got %s", stats)
	}
}
