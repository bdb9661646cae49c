package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/wire"
)

// A connected store reads the keys of another program's store, so every read runs unchanged in the
// program that asks. It cannot write; package query forwards writes whole.

// call opens a conversation with the other program's Serve.
type call struct {
	Format int
	Verb   string // view, graphs, verify or backup
	Graph  string
}

// lookup asks a view for one key, or for a page of the keys with a prefix from Key on.
// Both leave out the graph's own prefix, so nothing outside the graph can be named.
type lookup struct {
	Key, Prefix []byte
	Scan        bool
}

const pageBytes = 1 << 20

// Serve answers one conversation with a connected store.
func (s *Store) Serve(ctx context.Context, c *wire.Conn) error {
	var request call
	err := c.Receive(&request)
	if err == nil && request.Format != formatVersion {
		err = fmt.Errorf("the program that has the database open uses format %d, and this one %d", formatVersion, request.Format)
	}
	if err != nil {
		return c.Reply(nil, err)
	}
	switch request.Verb {
	case "view":
		return s.serveView(c, request.Graph)
	case "graphs":
		return c.Reply(s.Graphs())
	case "verify":
		return c.Reply(true, s.Verify(ctx))
	case "backup":
		return c.Reply([]byte{}, s.Backup(ctx, replyWriter{c}))
	}
	return c.Reply(nil, fmt.Errorf("unknown request %.40q", request.Verb))
}

// replyWriter sends each write as a reply of its own. An empty reply is the end.
type replyWriter struct{ *wire.Conn }

func (w replyWriter) Write(p []byte) (int, error) {
	if len(p) == 0 {
		return 0, nil
	}
	return len(p), w.Reply(p, nil)
}

func (s *Store) serveView(c *wire.Conn, name string) error {
	g, err := s.Graph(name)
	if err != nil {
		return c.Reply(nil, err)
	}
	v, err := g.View()
	if err != nil {
		return c.Reply(nil, err)
	}
	defer v.Close()
	for err = c.Reply(true, nil); err == nil; {
		var request lookup
		if err := c.Receive(&request); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return c.Reply(nil, err)
		}
		err = c.Reply(v.answer(request))
	}
	return err
}

// answer returns keys and values in turn.
func (v *View) answer(request lookup) (found [][]byte, err error) {
	keys, size := v.graph.keys, 0
	key := append([]byte(keys), request.Key...)
	collect := func(key, value []byte) error {
		if size >= pageBytes {
			return errStopScan
		}
		found, size = append(found, bytes.Clone(key[len(keys):]), bytes.Clone(value)), size+len(key)+len(value)
		return nil
	}
	if request.Scan {
		err = v.lease.scan(append([]byte(keys), request.Prefix...), key, collect)
	} else {
		err = v.lease.get(key, func(value []byte) error { return collect(key, value) })
	}
	if errors.Is(err, errStopScan) || errors.Is(err, badger.ErrKeyNotFound) {
		err = nil
	}
	return found, err
}

// ask opens a conversation, and reads the first reply into result. The caller closes it.
func (s *Store) ask(ctx context.Context, verb, graph string, result any) (*wire.Conn, error) {
	c, err := s.options.Dial()
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { _ = c.Close() })()
	if err := c.Call(call{formatVersion, verb, graph}, result); err != nil {
		_ = c.Close()
		return nil, errors.Join(ctx.Err(), err)
	}
	return c, nil
}

func (s *Store) askOnce(ctx context.Context, verb string, result any) error {
	c, err := s.ask(ctx, verb, "", result)
	if err != nil {
		return err
	}
	return c.Close()
}

func (s *Store) backupRemotely(ctx context.Context, w io.Writer) error {
	var part []byte
	c, err := s.ask(ctx, "backup", "", &part)
	if err != nil {
		return err
	}
	defer c.Close()
	for len(part) > 0 {
		_, err := w.Write(part)
		if err = errors.Join(err, ctx.Err(), c.Await(&part)); err != nil {
			return err
		}
	}
	return nil
}

// attachRemotely gives the view a snapshot in the other program, and a cache of its own.
func (g *Graph) attachRemotely(v *View) error {
	if err := g.store.enter(); err != nil {
		return err
	}
	c, err := g.store.ask(context.Background(), "view", g.name, new(bool))
	if err != nil {
		g.store.busy.Done()
		return err
	}
	v.lease, v.cache = &lease{store: g.store, remote: &remoteSnapshot{conn: c, keys: g.keys}}, &cache{}
	v.lease.users.Store(1)
	return nil
}

type remoteSnapshot struct {
	keys keyspace
	mu   sync.Mutex
	conn *wire.Conn
}

func (r *remoteSnapshot) look(request lookup) (found [][]byte, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err = r.conn.Call(request, &found); len(found)%2 != 0 {
		return nil, errMalformed
	}
	return found, err
}

func (r *remoteSnapshot) get(key []byte, use func(value []byte) error) error {
	found, err := r.look(lookup{Key: key[len(r.keys):]})
	if err != nil {
		return err
	}
	if len(found) == 0 {
		return badger.ErrKeyNotFound
	}
	return use(found[1])
}

func (r *remoteSnapshot) scan(prefix, from []byte, visit func(key, value []byte) error) error {
	request, key := lookup{Scan: true, Prefix: prefix[len(r.keys):], Key: from[len(r.keys):]}, []byte(r.keys)
	for {
		found, err := r.look(request)
		if err != nil || len(found) == 0 {
			return err
		}
		for i := 0; i < len(found); i += 2 {
			key = append(key[:len(r.keys)], found[i]...)
			if err := visit(key, found[i+1]); err != nil {
				return err
			}
		}
		request.Key = append(found[len(found)-2], 0)
	}
}
