package commit

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/store/internal/codec"
	"github.com/gelsumm/gelsumm/store/internal/folder"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

var testKeys = codec.KeyspaceOf("g")

func testTable(letter byte) []byte { return testKeys.Table(codec.TableGroup(1).Table(letter)) }

func openDB(t *testing.T, options folder.Options, memory int64) *DB {
	db, err := Open("", options)
	must(t, err)
	db.MemoryLimit = func() int64 { return memory }
	return db
}

func openJournal(t *testing.T, memory int64) *Journal {
	j := &Journal{}
	j.Init(openDB(t, folder.Options{InMemory: true}, memory), "g", func() {})
	t.Cleanup(func() {
		j.Close()
		j.db.AwaitUnpinned()
		if held := j.db.Memory(); held != 0 && j.err() == nil {
			t.Errorf("%d bytes are still counted", held)
		}
		must(t, j.db.Close())
	})
	return j
}

// A state is what the keys should hold.
type state map[string][]byte

// changed returns the state after a commit of up to this many keys, most of which gain a few bytes somewhere.
func (s state) changed(random *rand.Rand, count, keys int) (next state, entries []codec.Entry) {
	next, values := maps.Clone(s), Values{}
	for range count {
		key := fmt.Append(testTable("ab"[random.IntN(2)]), random.IntN(keys))
		old := next[string(key)]
		value := slices.Insert(append([]byte{}, old...), random.IntN(len(old)+1), fmt.Append(nil, random.Uint64())...)
		switch random.IntN(40) {
		case 0:
			value = nil
		case 1:
			value = []byte{}
		}
		next[string(key)] = value
		values.Put(key, value)
	}
	maps.DeleteFunc(next, func(_ string, value []byte) bool { return value == nil })
	return next, values.Entries
}

func (s state) equal(other state) bool { return maps.EqualFunc(s, other, bytes.Equal) }

func verifySnapshot(t *testing.T, s *Snapshot, want state, keys int) {
	t.Helper()
	scanned, looked := state{}, state{}
	for _, letter := range []byte("ab") {
		var last []byte
		must(t, s.Scan(testTable(letter), testTable(letter), func(key, value []byte) error {
			if bytes.Compare(key, last) <= 0 {
				t.Errorf("%q comes after %q", key, last)
			}
			last, scanned[string(key)] = bytes.Clone(key), bytes.Clone(value)
			return nil
		}))
		if s.Holds(testTable(letter)) && last == nil {
			t.Errorf("the empty table %c holds a key", letter)
		}
		for i := range keys {
			key := fmt.Append(testTable(letter), i)
			keep := func(value []byte) error { looked[string(key)] = bytes.Clone(value); return nil }
			if value, known := s.InMemory(key); !known {
				_, err := s.Stored(key, keep)
				must(t, err)
			} else if value != nil {
				must(t, keep(value))
			}
		}
	}
	if !scanned.equal(want) || !looked.equal(want) {
		t.Fatalf("a scan gives %d keys and lookups %d, or other values; want %d", len(scanned), len(looked), len(want))
	}
}

func readAhead(j *Journal) {
	s := j.snapshot()
	defer s.Release()
	s.ReadAhead(testTable('a'), 1, 1)
}

// Old snapshots stay open across commits, refusals, rebuilt tables, reading ahead, reservations and checkpoints.
func TestEverySnapshotKeepsItsCommit(t *testing.T) {
	t.Parallel()
	const keys = 400
	for seed, memory := range []int64{300 << 10, 1 << 30} {
		j, random, now := openJournal(t, memory), rand.New(rand.NewPCG(uint64(seed), 0)), state{}
		snapshots := map[*Snapshot]state{}
		for range 400 {
			next, entries := now.changed(random, 1<<random.IntN(10), keys)
			switch random.IntN(24) {
			case 0:
				must(t, j.Commit(entries, true))
			case 1:
				r := j.Reserve()
				must(t, errors.Join(r.Save(t.Context(), entries), r.Save(t.Context(), entries[:1]), r.Commit()))
				r.Close()
			case 2:
				j.mu.Lock()
				u := j.latest.Load()
				u.top().add(entries, len(testKeys), u.end, u)
				j.takeBack(u)
				j.mu.Unlock()
				next = now
			case 3, 4, 5:
				readAhead(j)
				fallthrough
			default:
				must(t, j.Commit(entries, false))
			}
			now = next
			snapshots[j.snapshot()] = now
			for s, want := range snapshots {
				if random.IntN(10) == 0 {
					verifySnapshot(t, s, want, keys)
					s.Release()
					delete(snapshots, s)
				}
			}
		}
		for s := range snapshots {
			s.Release()
		}
	}
}

func stored(t *testing.T, db *DB, prefix []byte) state {
	all := state{}
	must(t, db.EachItem(prefix, func(item *badger.Item) (err error) {
		all[string(item.Key())], err = item.ValueCopy([]byte{})
		return err
	}))
	return all
}

// crashed opens a copy of these keys, in a Badger whose transactions are small.
func crashed(t *testing.T, keys state) *DB {
	handle, err := badger.Open(badger.DefaultOptions("").WithInMemory(true).WithLogger(nil).
		WithMemTableSize(1 << 20).WithValueThreshold(100 << 10).WithBlockCacheSize(1 << 20))
	must(t, err)
	db := openDB(t, folder.Options{Badger: handle}, 0)
	out := db.Stream(t.Context(), nil)
	for key, value := range keys {
		out.Put([]byte(key), value)
	}
	must(t, out.Flush())
	return db
}

// recoveredFrom returns what a backup and an opening make of these keys, which must agree. With again, so must an
// opening after a crash at any point of that opening.
func recoveredFrom(t *testing.T, keys state, again bool) state {
	db := crashed(t, keys)
	defer db.Badger.Close()
	backedUp := stored(t, db, []byte(testKeys))
	must(t, db.Badger.View(func(txn *badger.Txn) error {
		values, err := ReadJournal(txn, "g")
		maps.Copy(backedUp, values)
		maps.DeleteFunc(backedUp, func(_ string, value []byte) bool { return value == nil })
		return err
	}))
	var steps []state
	db.CommitTxn = func(txn *badger.Txn) error {
		err := txn.Commit()
		if again {
			steps = append(steps, stored(t, db, nil))
		}
		return err
	}
	must(t, db.RecoverJournal("g", false))
	got := stored(t, db, []byte(testKeys))
	if left := len(stored(t, db, JournalKey("g"))); left > 0 || !got.equal(backedUp) {
		t.Errorf("%d journal keys are left, or a backup differs", left)
	}
	for i, step := range steps {
		if !recoveredFrom(t, step, false).equal(got) {
			t.Errorf("a crash after step %d of recovery changes the outcome", i)
		}
	}
	return got
}

func TestACrashAnywhereInACheckpointOrInRecoveryAppliesEachDeltaOnce(t *testing.T) {
	t.Parallel()
	const keys = 1500
	j, random := openJournal(t, 1<<30), rand.New(rand.NewPCG(1, 0))
	now, entries := state{}.changed(random, 3*keys, keys)
	must(t, j.Commit(entries, true))
	s := j.snapshot()
	for _, letter := range []byte("ab") {
		s.readImage(testTable(letter), s.oldest(), 0, 0)
	}
	s.Release()
	commit := func() {
		now, entries = now.changed(random, keys, keys)
		must(t, j.Commit(entries, false))
	}
	commit()
	commit()

	// The checkpoint stops after each of its Badger transactions. A later commit is stored after the first.
	var mu sync.Mutex
	stopped, resume, steps := make(chan struct{}), make(chan struct{}), []state(nil)
	j.db.markBusy()
	j.db.CommitTxn = func(txn *badger.Txn) error {
		err := txn.Commit()
		mu.Lock()
		steps = append(steps, stored(t, j.db, nil))
		first := len(steps) == 1
		mu.Unlock()
		if first {
			close(stopped)
			<-resume
		}
		return err
	}
	applied := make(chan error)
	go func() { applied <- j.AwaitApplied(t.Context()) }()
	<-stopped
	before := now
	commit()
	j.db.markBusy()
	close(resume)
	must(t, errors.Join(<-applied, j.AwaitApplied(t.Context())))

	partial := 0
	for i, step := range steps {
		want := now
		if i == 0 {
			want = before
		}
		s, _ := decodeSeal(step[string(JournalKey("g"))])
		partial += min(len(s.through), 1)
		if !recoveredFrom(t, step, i == 1).equal(want) {
			t.Errorf("a crash after step %d loses or repeats a change", i)
		}
	}
	if partial < 3 {
		t.Errorf("only %d of %d steps were within a checkpoint", partial, len(steps))
	}
}

func TestAMissingOrAlteredRecordIsDamage(t *testing.T) {
	t.Parallel()
	j, random, now := openJournal(t, 1<<30), rand.New(rand.NewPCG(1, 0)), state{}
	var keys state
	j.db.CommitTxn = func(txn *badger.Txn) error {
		err := txn.Commit()
		if all := stored(t, j.db, nil); all[string(recordKey("g", 3))] != nil && keys == nil {
			keys = all
		}
		return err
	}
	for _, count := range []int{20_000, 500, 500} {
		var entries []codec.Entry
		now, entries = now.changed(random, count, 1000)
		must(t, j.Commit(entries, false))
	}
	for name, harm := range map[string]func(state){
		"a record":    func(s state) { delete(s, string(recordKey("g", 2))) },
		"a part":      func(s state) { delete(s, string(attachment{id: 1}.key("g", 1))) },
		"a short one": func(s state) { s[string(recordKey("g", 2))] = s[string(recordKey("g", 2))][:1001] },
		"the seal":    func(s state) { s[string(JournalKey("g"))] = []byte{sealVersion, 0} },
	} {
		harmed := maps.Clone(keys)
		harm(harmed)
		db := crashed(t, harmed)
		if err := db.RecoverJournal("g", false); !errors.Is(err, folder.ErrDamaged) || !stored(t, db, nil).equal(harmed) {
			t.Errorf("%s: got %v, or the keys have changed", name, err)
		}
		must(t, db.Badger.Close())
	}
}

func TestWhoeverSeesACheckpointFailFindsCommitsStopped(t *testing.T) {
	t.Parallel()
	j, crash := openJournal(t, 1<<30), errors.New("crash")
	j.onFail = func() { time.Sleep(50 * time.Millisecond) } // lets a waiter run, if one has been woken
	j.db.CommitTxn = func(txn *badger.Txn) error {
		j.db.CommitTxn = func(*badger.Txn) error { return crash }
		return txn.Commit()
	}
	_, entries := state{}.changed(rand.New(rand.NewPCG(1, 0)), 1000, 1000)
	must(t, j.Commit(entries, false))
	if err := j.AwaitApplied(t.Context()); !errors.Is(err, crash) || !errors.Is(j.err(), crash) {
		t.Errorf("the waiter got %v, and the next commit would get %v", err, j.err())
	}
}

func TestAFullDiskIsNotReportedToWhoeverCameAfterItWasMeasured(t *testing.T) {
	t.Parallel()
	j := openJournal(t, 1<<30)
	measured, resume := make(chan struct{}), make(chan struct{})
	j.db.CommitTxn = func(txn *badger.Txn) error {
		j.db.CommitTxn = func(*badger.Txn) error {
			j.db.CommitTxn = (*badger.Txn).Commit
			close(measured)
			<-resume
			return folder.ErrDiskFull
		}
		return txn.Commit()
	}
	_, entries := state{}.changed(rand.New(rand.NewPCG(1, 0)), 1000, 1000)
	must(t, j.Commit(entries, false))
	<-measured
	j.mu.Lock() // the checkpoint cannot end until await has let go of it
	defer j.mu.Unlock()
	close(resume)
	must(t, j.await(t.Context(), j.empty))
}
