package query

import (
	"bytes"
	"context"
	"encoding/binary"
	"io"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/gelsumm/gelsumm/internal/wire"
)

// A proxy stands between a served folder and its own, where clients connect, and fails as it is told to.
type proxy struct {
	dir, served string
	fault       atomic.Pointer[fault]
	stalled     atomic.Int64 // connections so far
}

// A fault is what happens to each new connection.
type fault struct {
	answersPings bool
	dropsWrites  bool  // only reads reach the server
	replyBytes   int64 // so many get through,
	cut          bool  // and then the connection is cut, or else it stalls
}

// firstReplyBytes covers the reply that opens a view, and not the next.
const firstReplyBytes = 30

func newProxy(t *testing.T, served string) *proxy {
	t.Helper()
	p := &proxy{dir: t.TempDir(), served: served}
	stop, err := wire.Serve(p.dir, nil, p.handle)
	must(t, err)
	t.Cleanup(stop)
	return p
}

func (p *proxy) handle(ctx context.Context, client *wire.Conn) {
	var first bytes.Buffer
	if _, err := io.CopyN(&first, client, 4); err != nil {
		return
	}
	if _, err := io.CopyN(&first, client, int64(binary.BigEndian.Uint32(first.Bytes()))); err != nil {
		return
	}
	asks := func(verb string) bool { return bytes.Contains(first.Bytes(), []byte(verb)) }
	f := p.fault.Load()
	if f == nil || f.answersPings && asks("ping") {
		f = &fault{replyBytes: 1 << 60, cut: true}
	}
	var copying sync.WaitGroup
	defer copying.Wait()
	defer client.Close()
	if f.replyBytes > 0 && (!f.dropsWrites || asks("store")) {
		server, err := wire.Dial(p.served, nil)
		if err != nil {
			return
		}
		copying.Go(func() {
			_, _ = io.Copy(server, io.MultiReader(&first, client))
			_ = server.Close()
		})
		_, _ = io.CopyN(client, server, f.replyBytes)
		_ = server.Close()
	}
	if !f.cut {
		p.stalled.Add(1)
		<-ctx.Done()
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
