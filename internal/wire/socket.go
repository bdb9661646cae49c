package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"sync"
	"time"
)

const socketName = "gelsumm.sock"

// withShortPath calls use with a path to the file that fits a socket address, where the system can give one.
func withShortPath(dir, name string, use func(path string) error) error {
	const longest = 100
	path := filepath.Join(dir, name)
	if len(path) <= longest || runtime.GOOS != "linux" {
		return use(path)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name))
}

// Dial connects to the socket in dir.
func Dial(dir string, causes []error) (c *Conn, err error) {
	err = withShortPath(dir, socketName, func(path string) error {
		raw, err := net.Dial("unix", path)
		if err == nil {
			c = newConn(raw, causes)
		}
		return err
	})
	if err != nil {
		return nil, lost(err)
	}
	return c, nil
}

// Serve listens in dir, in place of any socket there, and calls handle on a goroutine for each
// connection. stop closes the socket and every connection, and waits for the handlers.
func Serve(dir string, causes []error, handle func(context.Context, *Conn)) (stop func(), err error) {
	listener, err := listen(dir)
	if err != nil {
		return nil, fmt.Errorf("opening a socket in %s: %w", dir, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			raw, err := listener.Accept()
			if err != nil {
				if !errors.Is(err, net.ErrClosed) {
					time.Sleep(50 * time.Millisecond) // out of descriptors, most likely
				}
				continue
			}
			running.Go(func() {
				defer raw.Close()
				defer context.AfterFunc(ctx, func() { _ = raw.Close() })()
				handle(ctx, newConn(raw, causes))
			})
		}
	})
	return sync.OnceFunc(func() {
		cancel()
		_ = listener.Close()
		_ = os.Remove(filepath.Join(dir, socketName)) // one that stays is harmless
		running.Wait()
	}), nil
}

// listen makes the socket in a private folder and then moves it, so that no other user can ever connect.
func listen(dir string) (listener *net.UnixListener, err error) {
	private, err := os.MkdirTemp(dir, ".s")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(private)
	err = withShortPath(private, "s", func(path string) (err error) {
		listener, err = net.ListenUnix("unix", &net.UnixAddr{Name: path, Net: "unix"})
		return err
	})
	if err != nil {
		return nil, err
	}
	listener.SetUnlinkOnClose(false)
	path := filepath.Join(private, "s")
	if err = os.Chmod(path, 0o600); err == nil {
		err = os.Rename(path, filepath.Join(dir, socketName))
	}
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}
