package atomicfile

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"runtime"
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

func TestTheFolderIsSyncedAfterTheRename(t *testing.T) {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	path, failure := filepath.Join(dir, "out"), errors.New("failed")
	err = write(path, 0o600, func(io.Writer) error { return nil }, func(synced string) error {
		if _, err := os.Stat(path); err != nil || synced != dir {
			t.Errorf("%s is synced, and the file gives %v", synced, err)
		}
		return errors.Join(failure, SyncFolder(synced))
	})
	if !errors.Is(err, failure) {
		t.Errorf("a failed sync gives %v", err)
	}
}

func TestAPrivateFileIsPrivateFromTheStart(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("files have no mode bits")
	}
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "replaced"), nil, 0o644); err != nil {
		t.Fatal(err)
	}
	for _, name := range []string{"new", "replaced"} {
		err := WritePrivate(filepath.Join(dir, name), func(w io.Writer) error {
			info, err := w.(*os.File).Stat()
			if err == nil && info.Mode().Perm() != 0o600 {
				t.Errorf("the %s file has mode %v", name, info.Mode())
			}
			return err
		})
		if err != nil {
			t.Error(err)
		}
	}
}
