package store

import (
	"context"
	"errors"
	"fmt"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/commit"
)

// A View is a consistent snapshot of a graph, for one goroutine.
type View struct {
	graph    *Graph
	snapshot *commit.Snapshot
	cache    *cache
	writer   *Writer // set in a Writer's own view, which sees its changes too
	err      error
	key      []byte // see numbered
	hits     uint64 // in the cache; counted here, so that a lookup writes nothing shared
}

// Fork returns a view of the same commit for another goroutine. It is closed separately.
func (v *View) Fork() *View {
	return &View{graph: v.graph, snapshot: v.snapshot.Share(), cache: v.cache}
}

// Close releases the snapshot.
func (v *View) Close() {
	if v.snapshot != nil {
		v.snapshot.Release()
		v.snapshot = nil
	}
	if v.hits > 0 {
		v.graph.store.counters.hits.Add(v.hits)
		v.hits = 0
	}
}

// Err returns the first error that the view met.
func (v *View) Err() error { return v.err }

// Stopped reports whether the view has an error. The end of ctx becomes one.
func (v *View) Stopped(ctx context.Context) bool {
	v.fail(ctx.Err())
	return v.err != nil
}

func (v *View) fail(err error) {
	if v.err == nil {
		v.err = err
	}
}

// Damaged records that what was read contradicts itself.
func (v *View) Damaged(format string, args ...any) {
	v.fail(fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...)))
}

// numbered returns a key that is valid until the next call.
func (v *View) numbered(at codec.Ref) []byte {
	if v.key == nil {
		v.key = v.graph.keys.Chunk(at.Table, at.ID, 0)
	}
	return v.graph.keys.AppendNumbered(v.key[:0], at)
}

// errStopScan is what a decoder returns to end a scan early.
var errStopScan = errors.New("stop")

// get passes the key's value to decode, which must not keep it, and reports whether the key exists.
func (v *View) get(key []byte, decode func(value []byte) error) bool {
	if v.err != nil {
		return false
	}
	var value []byte
	known := false
	if v.writer != nil {
		value, known = v.writer.changedValue(key)
	}
	if !known {
		value, known = v.snapshot.InMemory(key)
	}
	if known {
		return value != nil && v.decoded(key, decode(value))
	}
	bytes := 0
	found, err := v.snapshot.Stored(key, func(value []byte) error {
		bytes = len(value)
		v.decoded(key, decode(value))
		return nil
	})
	v.fail(err)
	if v.writer != nil {
		v.writer.missed(key, bytes)
	}
	return found && v.err == nil
}

func (v *View) decoded(key []byte, err error) bool {
	if err != nil {
		v.Damaged("key %x: %v", key[len(v.graph.keys):], err)
	}
	return err == nil
}

// scan passes each committed key of a table, without its prefix, and its value to decode, in order.
func (v *View) scan(ctx context.Context, t Table, decode func(suffix, value []byte) error) {
	prefix := v.graph.keys.Table(t)
	v.scanFrom(ctx, prefix, prefix, decode)
}

// scanFrom is scan for the keys with any prefix, from a given one on.
func (v *View) scanFrom(ctx context.Context, prefix, from []byte, decode func(suffix, value []byte) error) {
	if v.Stopped(ctx) {
		return
	}
	visit := func(key, value []byte) error {
		if err := decode(key[len(prefix):], value); errors.Is(err, errStopScan) || !v.decoded(key, err) || v.Stopped(ctx) {
			return errStopScan
		}
		return nil
	}
	err := v.snapshot.Scan(prefix, from, visit)
	if !errors.Is(err, errStopScan) {
		v.fail(err)
	}
}
