package query

import (
	"bytes"
	"encoding/binary"
	"io"
	"math"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
)

// A proxy stands between a served folder and its own, where clients connect, and fails as it is told to.
type proxy struct {
	dir     string
	fault   atomic.Pointer[fault]
	stalled atomic.Int64 // calls so far
	relayed atomic.Int64 // bytes of replies so far
}

// A fault is what happens to each new call.
type fault struct {
	answersPings bool  // and whatever else a write asks before it is sent
	dropsWrites  bool  // they do not reach the server
	replyBytes   int64 // so many get through,
	cut          bool  // and then the connection is cut, or else it stalls
}

// partOfAReply is less than any reply.
const partOfAReply = 1

// socketIn returns a path to the socket of a folder that is short enough for a socket address.
func socketIn(t *testing.T, dir string) string {
	t.Helper()
	short, err := os.MkdirTemp("", "")
	must(t, err)
	t.Cleanup(func() { must(t, os.RemoveAll(short)) })
	must(t, os.Symlink(dir, filepath.Join(short, "d")))
	return filepath.Join(short, "d", "gelsumm.sock")
}

func newProxy(t *testing.T, served string) *proxy {
	t.Helper()
	p, target := &proxy{dir: t.TempDir()}, socketIn(t, served)
	listener, err := net.Listen("unix", socketIn(t, p.dir))
	must(t, err)
	t.Cleanup(func() { must(t, listener.Close()) })
	go p.accept(listener, target)
	return p
}

func (p *proxy) accept(listener net.Listener, target string) {
	for {
		client, err := listener.Accept()
		if err != nil {
			return
		}
		go p.relay(client, target)
	}
}

func (p *proxy) relay(client net.Conn, target string) {
	server, err := net.Dial("unix", target)
	if err != nil {
		_ = client.Close()
		return
	}
	var mu sync.Mutex // guards the next line
	left, cut, stalled := int64(math.MaxInt64), false, false
	fail := func() {
		_ = server.Close()
		if cut {
			_ = client.Close()
		} else if !stalled {
			p.stalled.Add(1)
		}
		stalled = true
	}
	go func() {
		for buffer := make([]byte, 1<<16); ; {
			n, err := server.Read(buffer)
			mu.Lock()
			n = int(min(int64(n), left))
			left -= int64(n)
			p.relayed.Add(int64(n))
			_, _ = client.Write(buffer[:n])
			if left == 0 {
				fail()
			} else if err != nil {
				_ = client.Close()
			}
			mu.Unlock()
			if err != nil {
				return
			}
		}
	}()
	defer server.Close()
	for {
		var request bytes.Buffer
		if _, err := io.CopyN(&request, client, 4); err != nil {
			return
		}
		if _, err := io.CopyN(&request, client, int64(binary.BigEndian.Uint32(request.Bytes()))); err != nil {
			return
		}
		header := request.Bytes()[:min(request.Len(), 32)]
		asks := func(names ...string) bool {
			return slices.ContainsFunc(names, func(name string) bool { return bytes.Contains(header, []byte(name)) })
		}
		mu.Lock()
		if f := p.fault.Load(); f != nil && left > math.MaxInt64/2 && (!f.answersPings || !asks("ping", "StoredTypes")) {
			left, cut = f.replyBytes, f.cut
			if left == 0 || f.dropsWrites && asks("Update", "Import", "Drop", "ChangeType", "SetKeep", "Purge") {
				left = 0
				fail()
			}
		}
		mu.Unlock()
		_, _ = server.Write(request.Bytes())
	}
}

// behindProxy returns a serving handle with a trained graph, and a handle connected to it through a proxy.
func behindProxy(t *testing.T) (server, connected *DB, p *proxy) {
	t.Helper()
	dir := t.TempDir()
	server = open(t, dir, Options{Serve: true, NoSync: true, Refresh: RefreshOnRequest})
	planted(t, server, 400)
	must(t, server.Train(t.Context(), quick))
	p = newProxy(t, dir)
	connected = open(t, p.dir, Options{Connect: true})
	t.Cleanup(func() { p.fault.Store(nil) })
	return server, connected, p
}
