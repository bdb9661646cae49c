package commit

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync"
	"time"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

// A goroutine writes a graph's memtables to Badger, oldest first, while a new one takes the commits. It does so when
// the graph has gone idle, when the last memtable is large, and when somebody waits for it.

const (
	idleTime = time.Second

	// These bound a memtable, and so the time that opening takes after a crash.
	maxKeys   = 1 << 19
	maxLogged = 32 << 20
	// recordCost is how many bytes of changes can be replayed in the time that it takes to fetch a record.
	recordCost = 256
)

// checkpoints is the state of the goroutine.
type checkpoints struct {
	running bool
	wanted  bool
	failure error // after which there are no more
	begun   int   // how many have begun
	refused int   // the number of the last that found the disk full, which is tried again
	refusal error // its error
}

func (c *checkpoints) stop(err error, progress *sync.Cond) {
	c.failure = cmp.Or(c.failure, err)
	progress.Broadcast()
}

// hold counts the memory of values that Badger does not have yet, and keeps room for them on the disk.
func (db *DB) hold(bytes int) {
	db.unapplied.Add(int64(bytes))
	db.Disk.Owe(bytes)
}

// Memory returns the bytes in the memtables of all graphs.
func (db *DB) Memory() int64 { return db.unapplied.Load() + db.readAhead.Load() }

// retire stops counting a memtable. The caller holds mu, as for all that follows unless it says otherwise.
func (j *Journal) retire(m *memtable) {
	m.retired = true
	j.db.hold(-m.held)
	j.db.readAhead.Add(int64(-m.readAhead))
}

// full reports whether the last memtable has reached its size, or all graphs' have this share of their memory.
func (j *Journal) full(share float64) bool {
	m := j.latest.Load().top()
	keys, _ := m.tables.size()
	return keys >= maxKeys || m.logged >= maxLogged || keys > 0 && float64(j.db.Memory()) >= share*float64(j.db.MemoryLimit())
}

// behind reports whether commits must wait for a checkpoint.
func (j *Journal) behind() bool { return j.full(1) }

func (j *Journal) due() bool {
	const share = 0.85 // the rest is for the commits that arrive meanwhile
	return j.checkpoints.wanted || j.closed || len(j.latest.Load().layers) > 1 || j.full(share)
}

// start makes sure that the goroutine runs, and wakes it if a checkpoint is due.
func (j *Journal) start() {
	if c := &j.checkpoints; !c.running && c.failure == nil {
		c.running = true
		go j.run()
	} else if j.due() {
		select {
		case j.wake <- struct{}{}:
		default:
		}
	}
}

// await asks for checkpoints, and releases mu until done reports true, one fails, or ctx ends.
func (j *Journal) await(ctx context.Context, done func() bool) error {
	if done() {
		return nil
	}
	defer context.AfterFunc(ctx, func() {
		j.mu.Lock()
		defer j.mu.Unlock()
		j.progress.Broadcast()
	})()
	c := &j.checkpoints
	for begun := c.begun; !done(); j.progress.Wait() {
		if err := cmp.Or(c.failure, ctx.Err()); err != nil {
			return err
		}
		if c.refused > begun { // an earlier one may have measured the disk before the caller made room
			return c.refusal
		}
		c.wanted = true
		j.start()
	}
	return nil
}

// AwaitApplied returns once every commit so far is under its keys, and its record is deleted. It takes mu.
func (j *Journal) AwaitApplied(ctx context.Context) error {
	j.mu.Lock()
	defer j.mu.Unlock()
	end := j.latest.Load().end
	return j.await(ctx, func() bool { return j.latest.Load().oldest().first >= end })
}

// Close waits until the journal is applied. If that fails, the journal stays for the next opening. It reports whether
// it failed for a full disk, after which DB.RecoverJournal can try again. It takes mu.
func (j *Journal) Close() (full bool) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.closed = true
	for j.checkpoints.running {
		j.start()
		j.progress.Wait()
	}
	return errors.Is(j.checkpoints.failure, folder.ErrDiskFull)
}

// run is the goroutine. It ends when the memtables hold nothing. If it fails, readers keep them. It takes mu.
func (j *Journal) run() {
	j.mu.Lock()
	defer j.mu.Unlock()
	c := &j.checkpoints
	for began := time.Now(); c.failure == nil && (j.sealed || j.latest.Load().oldest().readAhead > 0); {
		if idle := min(time.Since(j.lastCommit), time.Since(began)); idle < idleTime && !j.due() {
			j.sleep(idleTime - idle)
			continue
		}
		c.begun++
		err := j.checkpoint()
		c.wanted = false
		if refused := (unwritten{}); errors.As(err, &refused) {
			err = refused.error // the records are written
		}
		if errors.Is(err, folder.ErrDiskFull) && !j.closed {
			c.refusal, c.refused = err, c.begun
			j.progress.Broadcast()
			j.sleep(idleTime)
		} else if err != nil {
			j.db.Logger().Error("could not apply a journal", "graph", j.graph, "error", err)
			j.unlocked(func() { _ = j.fail(err) }) // before a waiter learns of it, so that its next write is refused
			c.stop(err, &j.progress)
		}
		j.progress.Broadcast()
	}
	c.running, c.wanted = false, false
	j.progress.Broadcast()
}

func (j *Journal) unlocked(f func()) {
	j.mu.Unlock()
	defer j.mu.Lock()
	f()
}

// sleep releases mu for this long, or until the goroutine is woken.
func (j *Journal) sleep(d time.Duration) {
	j.unlocked(func() {
		select {
		case <-j.wake:
		case <-time.After(d):
		}
	})
}

// checkpoint writes the oldest memtable to Badger, and releases mu meanwhile. It ends the journal if no commit is left.
func (j *Journal) checkpoint() (err error) {
	u := j.latest.Load()
	m := u.oldest()
	m.frozen.Store(true)
	if m == u.top() {
		j.latest.Store(&unapplied{[]layer{u.layers[0], layerOf(newMemtable(u.end))}, u.end})
		j.progress.Broadcast()
	}
	if m.first < m.end {
		urgent := j.closed
		j.unlocked(func() { err = j.db.apply(j.graph, m, urgent) })
	}
	if err != nil || j.checkpoints.failure != nil {
		return err
	}
	u = j.latest.Load()
	if j.sealed && m.end == u.end {
		if err := j.db.commitEntries(context.Background(), nil, []codec.Entry{{Key: JournalKey(j.graph)}}); err != nil {
			return err
		}
		j.sealed = false
	}
	j.latest.Store(&unapplied{slices.Clone(u.layers[1:]), u.end})
	j.retire(m)
	return nil
}

// apply writes a memtable's values in the order of their keys, and then deletes its records. After ErrDiskFull it can
// be called again. It cannot give up, so it waits for as long as Badger blocks writes.
func (db *DB) apply(graph string, m *memtable, urgent bool) error {
	keys, place := codec.KeyspaceOf(graph), 0
	out := db.Stream(context.Background(), db.Disk.RoomOwed).Pipelined()
	out.urgent = urgent
	out.ending = func(last codec.Entry) codec.Entry { return seal{m.first, m.end, last.Key[len(keys):]}.entry(graph) }
	var memory codec.Arena
	for prefix, entries := range m.inOrder {
		for i, e := range entries {
			if ahead := i + fetchKeys; ahead < len(entries) && len(entries[ahead].Key) > 0 {
				simd.Fetch(&entries[ahead].Key[0])
			}
			place++
			if place <= m.applied {
				continue
			}
			// Badger's one writing goroutine is the slower, so this one gathers the values for it.
			key := append(append(memory.Reserve(len(keys)+len(prefix)+len(e.Key)), keys...), prefix...)
			key = memory.Keep(append(key, e.Key...))
			out.Put(key, memory.Clone(e.Value))
		}
	}
	err := out.Flush()
	m.applied += out.written
	if err != nil {
		return err
	}
	out = db.Stream(context.Background(), db.Disk.RoomOwed)
	applied := seal{first: m.end}.entry(graph)
	out.Put(applied.Key, applied.Value)
	for number := m.first; number < m.end; number++ {
		out.Put(recordKey(graph, number), nil)
	}
	for _, attached := range m.attached {
		attached.delete(graph, out)
	}
	return out.Flush()
}

// inOrder yields the start of each table's keys with its newest entries, while it sorts the next table's.
func (m *memtable) inOrder(yield func(prefix []byte, entries []codec.Entry) bool) {
	all := unapplied{[]layer{layerOf(m)}, math.MaxUint64}
	var prefix, nextPrefix []byte
	var entries, next []codec.Entry
	for _, t := range m.tables {
		sorting := parallel.Start(func() { nextPrefix, next = t.key(), all.sorted(t.key(), t.key()) })
		more := yield(prefix, entries)
		sorting.Wait()
		if !more {
			return
		}
		prefix, entries = nextPrefix, next
	}
	yield(prefix, entries)
}
