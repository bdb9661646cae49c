package store

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/gelsumm/gelsumm/internal/wire"
	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// A connected store reads the keys of another program's store, so every read runs unchanged in the
// program that asks. It cannot write; package query forwards writes whole.

// call opens a conversation with the other program's Serve.
type call struct {
	Format uint32 // the newest version that the caller reads
	Verb   string // view, graphs, verify or backup
	Graph  string
}

// lookup asks a view for one key, or for a page of the keys with a prefix from Key on.
// Both leave out the graph's own prefix, so nothing outside the graph can be named.
type lookup struct {
	Key, Prefix []byte
	Scan        bool
}

const (
	pageBytes       = 1 << 20  // of a scan: enough to hide a round trip
	backupPartBytes = 64 << 10 // enough to hide a system call
)

// Serve answers one conversation with a connected store.
func (s *Store) Serve(ctx context.Context, c *wire.Conn) error {
	var request call
	err := c.Receive(&request)
	if err == nil {
		err = s.readableBy(request.Format)
	}
	if err != nil {
		return c.Reply(nil, err)
	}
	switch request.Verb {
	case "view":
		return s.serveView(c, request)
	case "graphs":
		return c.Reply(s.Graphs())
	case "verify":
		return c.Reply(true, s.Verify(ctx))
	case "backup":
		return s.serveBackup(ctx, c)
	}
	return c.Reply(nil, fmt.Errorf("unknown request %.40q", request.Verb))
}

// readableBy returns an error if the database is past a connected program's newest format.
func (s *Store) readableBy(format uint32) error {
	if format >= commit.NewestFormat {
		return nil
	}
	if err := s.enter(); err != nil {
		return err
	}
	defer s.busy.Done()
	version, err := s.db.Version()
	if version > format {
		return fmt.Errorf("%w: version %d, and the connected program reads up to version %d; upgrade gelsumm", ErrNewerFormat, version, format)
	}
	return err
}

// serveBackup sends a backup in parts, each a reply of its own. An empty reply is the end.
func (s *Store) serveBackup(ctx context.Context, c *wire.Conn) error {
	parts, w := io.Pipe()
	var writing sync.WaitGroup
	defer writing.Wait()
	defer parts.Close()
	writing.Go(func() {
		buffered := bufio.NewWriterSize(w, backupPartBytes)
		err := s.Backup(ctx, buffered)
		if err == nil {
			err = buffered.Flush()
		}
		w.CloseWithError(err)
	})
	for part := make([]byte, backupPartBytes); ; {
		n, err := io.ReadAtLeast(parts, part, 1)
		if errors.Is(err, io.EOF) {
			return c.Reply([]byte{}, nil)
		} else if err != nil {
			return c.Reply(nil, err)
		}
		err = s.awaitClient(func() error { return c.Reply(part[:n], nil) }, func(reason error) { w.CloseWithError(reason) })
		if err != nil {
			return err
		}
	}
}

func (s *Store) serveView(c *wire.Conn, opening call) error {
	g, err := s.Graph(opening.Graph)
	if err != nil {
		return c.Reply(nil, err)
	}
	v, err := g.View()
	if err != nil {
		return c.Reply(nil, err)
	}
	defer v.Close()
	if err := s.readableBy(opening.Format); err != nil { // the snapshot may be later than Serve's check
		return c.Reply(nil, err)
	}
	var found any = true
	var ended error
	for {
		var request lookup
		failed := s.awaitClient(func() error {
			if err := c.Reply(found, err); err != nil {
				return err
			}
			return c.Receive(&request)
		}, func(reason error) { v.Close(); v.cache, ended = nil, reason })
		switch {
		case errors.Is(failed, io.EOF):
			return nil
		case failed != nil, ended != nil:
			return c.Reply(nil, cmp.Or(failed, ended))
		}
		found, err = v.answer(request)
	}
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
		err = v.snapshot.Scan(append([]byte(keys), request.Prefix...), key, collect)
	} else {
		_, err = v.snapshot.Get(key, func(value []byte) error { return collect(key, value) })
	}
	if errors.Is(err, errStopScan) {
		err = nil
	}
	return found, err
}

// ask opens a conversation that ends with ctx, and reads the first reply into result. The caller closes it.
func (s *Store) ask(ctx context.Context, verb, graph string, result any) (*conversation, error) {
	c, err := s.askAs(ctx, call{commit.NewestFormat, verb, graph}, result)
	if err != nil && strings.Contains(err.Error(), firstReleaseRefusal) {
		return s.askAs(ctx, call{commit.FirstFormat, verb, graph}, result)
	}
	return c, err
}

// firstReleaseRefusal is part of how a server of the first release refuses any format but its own.
const firstReleaseRefusal = "uses format 1, and this one"

func (s *Store) askAs(ctx context.Context, opening call, result any) (*conversation, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	conn, err := s.options.Dial()
	if err != nil {
		return nil, err
	}
	conn.AbortWith(ctx, nil)
	c := &conversation{conn, conn.Call}
	if ctx.Done() == nil && (opening.Verb == "view" || opening.Verb == "graphs") { // the others take as long as the database is large
		c.call = conn.CallPromptly
	}
	if err := c.call(opening, result); err != nil {
		_ = c.Close()
		return nil, err
	}
	return c, nil
}

// A conversation is a connection, and the way to wait for its replies.
type conversation struct {
	*wire.Conn
	call func(request, result any) error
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
		if _, err := w.Write(part); err != nil {
			return err
		}
		if err := c.Await(&part); err != nil {
			return err
		}
	}
	return nil
}

// ViewContext is View, except that in a connected store the view stops waiting for the other program when
// ctx ends. If ctx cannot end, it waits some ten seconds for each answer, as a view from View does.
func (g *Graph) ViewContext(ctx context.Context) (*View, error) {
	v := &View{graph: g}
	if g.store.options.Dial != nil {
		return v, g.attachRemotely(ctx, v)
	}
	return v, g.attach(v)
}

// attachRemotely gives the view a snapshot in the other program, and a cache of its own.
func (g *Graph) attachRemotely(ctx context.Context, v *View) error {
	if err := g.store.enter(); err != nil {
		return err
	}
	c, err := g.store.ask(ctx, "view", g.name, new(bool))
	if err != nil {
		g.store.busy.Done()
		return err
	}
	v.remote, v.cache = &remoteSnapshot{conn: c, keys: g.keys}, &cache{}
	v.remote.users.Store(1)
	return nil
}

type remoteSnapshot struct {
	keys  codec.Keyspace
	users atomic.Int64
	mu    sync.Mutex // guards the rest
	conn  *conversation
	err   error // the first, since the other program hangs up once it has given its reason
}

func (r *remoteSnapshot) look(request lookup) (found [][]byte, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.err == nil {
		r.err = r.conn.call(request, &found)
	}
	if r.err == nil && len(found)%2 != 0 {
		return nil, codec.ErrMalformed
	}
	return found, r.err
}

func (r *remoteSnapshot) release(s *Store) {
	if r.users.Add(-1) == 0 {
		_ = r.conn.Close() // nothing was written through it
		s.busy.Done()
	}
}

func (r *remoteSnapshot) get(key []byte, use func(value []byte) error) (bool, error) {
	found, err := r.look(lookup{Key: key[len(r.keys):]})
	if err != nil || len(found) == 0 {
		return false, err
	}
	return true, use(found[1])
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
