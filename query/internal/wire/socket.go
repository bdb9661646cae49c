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

// longestPath is what a socket address holds on every system; macOS has room for 103 bytes.
const longestPath = 100

// withShortPath calls use with a path to the file that fits a socket address.
func withShortPath(dir, name string, use func(path string) error) error {
	if path := filepath.Join(dir, name); len(path) <= longestPath {
		return use(path)
	}
	if runtime.GOOS != "linux" {
		return throughSymlink(dir, name, use)
	}
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer folder.Close()
	return use(fmt.Sprintf("/proc/self/fd/%d/%s", folder.Fd(), name))
}

// throughSymlink calls use with a path to the file that leads through a link in a private temporary folder.
func throughSymlink(dir, name string, use func(path string) error) error {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return err
	}
	private, err := os.MkdirTemp("", "g")
	if err != nil {
		return err
	}
	defer os.Remove(private)
	link := filepath.Join(private, "d")
	if err := os.Symlink(dir, link); err != nil {
		return fmt.Errorf("the folder's path is too long for a socket, and no shorter link to it can be made: %w", err)
	}
	defer os.Remove(link)
	return use(filepath.Join(link, name))
}

// Dial connects to the socket in dir. It never waits: the system queues or refuses a connection at once,
// whatever the other program is doing.
func Dial(dir string) (c *Conn, err error) {
	err = withShortPath(dir, socketName, func(path string) error {
		raw, err := net.DialUnix("unix", nil, &net.UnixAddr{Name: path, Net: "unix"})
		if err == nil {
			c = newConn(raw)
		}
		return err
	})
	if err != nil {
		return nil, lost(err)
	}
	return c, nil
}

// ErrNoSocket marks a failure to listen, as on a file system that has no sockets.
var ErrNoSocket = errors.New("cannot open a socket")

// Serve listens in dir, in place of any socket there, and calls handle on a goroutine for each
// connection. stop closes the socket, ends the handlers' context, fails their reads and waits for them. They can still reply.
func Serve(dir string, handle func(context.Context, *Conn)) (stop func(), err error) {
	listener, err := listen(dir)
	if err != nil {
		return nil, fmt.Errorf("%w in %s: %w", ErrNoSocket, dir, err)
	}
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ctx.Err() == nil {
			raw, err := listener.AcceptUnix()
			if err != nil {
				if !errors.Is(err, net.ErrClosed) {
					time.Sleep(50 * time.Millisecond) // out of descriptors, most likely
				}
				continue
			}
			running.Go(func() {
				c := newConn(raw)
				defer c.Abort(net.ErrClosed)
				defer context.AfterFunc(ctx, c.link.interrupt)()
				handle(ctx, c)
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
