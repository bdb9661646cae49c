package wholefile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestWholeOrNotAtAll(t *testing.T) {
	dir := t.TempDir()
	path, failure := filepath.Join(dir, "out"), errors.New("failed")
	for _, step := range []struct {
		text, want string
		err        error
	}{{"one", "", failure}, {"two", "two", nil}, {"three", "two", failure}, {"four", "four", nil}} {
		err := Write(path, func(w io.Writer) error {
			_, _ = io.WriteString(w, step.text)
			return step.err
		})
		got, _ := os.ReadFile(path)
		files, _ := os.ReadDir(dir)
		if !errors.Is(err, step.err) || string(got) != step.want || len(files) != min(1, len(step.want)) {
			t.Errorf("writing %q: %v, left %q among %d files", step.text, err, got, len(files))
		}
	}
}

func TestBadPathFailsFirst(t *testing.T) {
	path := filepath.Join(t.TempDir(), "missing", "out")
	err := Write(path, func(io.Writer) error { t.Error("fill ran"); return nil })
	if err == nil || !strings.Contains(err.Error(), path) {
		t.Errorf("got %v", err)
	}
}
