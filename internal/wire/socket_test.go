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
	stop, err := Serve(dir, nil, func(context.Context, *Conn) {})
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

func TestAServerThatStopsStillGivesItsVerdict(t *testing.T) {
	for _, stored := range []bool{true, false} {
		dir, causes, working := t.TempDir(), []error{ErrLost}, make(chan struct{})
		stop, err := Serve(dir, causes, func(ctx context.Context, c *Conn) {
			err := errors.Join(c.Receive(new(string)), c.CarryOut(ctx, func(ctx context.Context) (any, error) {
				close(working)
				if <-ctx.Done(); stored {
					return true, nil
				}
				return nil, ctx.Err()
			}))
			if err != nil {
				t.Error(err)
			}
		})
		must(t, err)
		c, err := Dial(dir, causes)
		must(t, err)
		go func() { <-working; stop() }()
		if inDoubt, err := c.Submit(t.Context(), "write", new(bool)); inDoubt || stored != (err == nil) || !stored && !errors.Is(err, ErrLost) {
			t.Errorf("stored %v: in doubt %v, %v", stored, inDoubt, err)
		}
		must(t, c.Close())
		stop()
		if _, err := Dial(dir, causes); !errors.Is(err, ErrLost) {
			t.Errorf("dialling nobody gave %v", err)
		}
	}
}
