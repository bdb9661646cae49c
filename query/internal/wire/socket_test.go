package wire

import (
	"context"
	"errors"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestASymlinkReachesASocketWithALongPath(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("making a link needs a privilege")
	}
	dir := filepath.Join(t.TempDir(), strings.Repeat("long", 40))
	must(t, os.Mkdir(dir, 0o700))
	stop, err := Serve(dir, func(context.Context, *Conn) {})
	must(t, err)
	defer stop()
	var private string
	must(t, throughSymlink(dir, socketName, func(path string) error {
		private = filepath.Dir(filepath.Dir(path))
		if info, err := os.Stat(private); err != nil || info.Mode().Perm() != 0o700 {
			t.Errorf("the link's folder is %v, %v", info, err)
		}
		c, err := net.Dial("unix", path)
		if err != nil {
			return err
		}
		return c.Close()
	}))
	if _, err := os.Stat(private); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the link's folder is left: %v", err)
	}
	_, err = os.Stat(filepath.Join(dir, socketName))
	must(t, err)
}
