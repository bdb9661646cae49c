package replica

import (
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/query/replica/internal/stream"
	"github.com/gelsumm/gelsumm/store"
)

func TestEveryKindOfWriteReachesEveryReplica(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	a, b := s.open(t.TempDir()), s.open(t.TempDir())
	plain, err := query.Open("", &query.Options{InMemory: true, Logger: quiet})
	must(t, err)
	defer plain.Close()
	day := func(n int) time.Time { return time.Date(2020, 1, n, 0, 0, 0, 0, time.UTC) }
	for _, db := range []*query.DB{a.DB, plain} {
		report, err := db.Import(ctx, func(l *query.Loader) error {
			for i := range 30 {
				must(t, l.AddTypedEdge(query.TypedEdge{Source: fmt.Sprint("u", i%7), Target: fmt.Sprint("i", i), Type: "viewed", Directed: true, Weight: 1, Time: day(i + 1)}))
			}
			return errors.Join(l.AddEdge("u0", "u0", 1), l.SetProperty("i1", "price", 9.5), l.AddLabel("i1", "book"))
		}, nil)
		if err != nil || report.Edges != 30 || report.SelfLoops != 1 {
			t.Fatal(report, err)
		}
		must(t, db.Update(ctx, func(tx *query.Tx) error {
			return errors.Join(tx.SetEdge("u1", "u2", 2), tx.RemoveNode("i29"), tx.SetKind("u1", "user"), tx.SetValue("offset", "7"),
				tx.SetDenseFeatures("i2", []float32{1, 2}), tx.SetProperty("i1", "stock", []any{3, day(1)}), tx.MergeNode("u6", "u5"))
		}))
		must(t, errors.Join(db.SetFactor(ctx, "viewed", 0.5), db.SetMeaning(ctx, "blocked", query.Hide), db.SetFeatureProperties(ctx, "price")))
		if removed, err := db.SetExpiry(ctx, "viewed", 10*24*time.Hour); err != nil || removed != 19 {
			t.Fatal(removed, err)
		}
		for _, name := range []string{"kept", "dropped"} {
			other, err := db.Graph(name)
			must(t, err)
			must(t, add(ctx, other, "x", "y"))
		}
		must(t, db.DropGraph(ctx, "dropped"))
		wantError(t, db.DropGraph(ctx, "dropped"), query.ErrNoGraph)
		wantError(t, db.Update(ctx, func(tx *query.Tx) error {
			return errors.Join(tx.AddNode("half"), tx.DeclareType("viewed", false))
		}), query.ErrInvalid)
		must(t, errors.Join(db.Train(ctx, query.Settings{Model: "netmf", Dim: 4}), db.PrepareRecommender(ctx), db.DropModel(ctx, "netmf")))
	}
	if got, want := wantEqual(t, a, b, s.open(t.TempDir())), export(t, plain); got != want {
		t.Errorf("the replicas have\n%s\nand an ordinary database\n%s", got, want)
	}
}

func TestADroppedModelGoesFromTheReplicasThatHaveIt(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	a, b := s.open(t.TempDir()), s.open(t.TempDir())
	_, err := importRing(ctx, b.DB, 30)
	must(t, errors.Join(err, b.Train(ctx, query.Settings{Model: "netmf", Dim: 4})))
	wantError(t, a.DropModel(ctx, "netmf"), query.ErrNotTrained)
	must(t, b.Sync(ctx))
	_, err = b.Vector(ctx, "start", query.NoTrain())
	wantError(t, err, query.ErrNotTrained)
	if m := metrics(t, a); m.Skipped != 0 {
		t.Errorf("%+v", m)
	}
}

func increment(tx *query.Tx) error {
	n, _ := strconv.Atoi(tx.Value("count"))
	return tx.SetValue("count", strconv.Itoa(n+1))
}

func TestTransactionsThatReadLoseNoUpdate(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	replicas := []*Replica{s.open(t.TempDir()), s.open(t.TempDir())}
	var writers sync.WaitGroup
	for i := range 6 {
		writers.Go(func() {
			for range 10 {
				err := replicas[i%2].Update(t.Context(), func(tx *query.Tx) error {
					before := tx.Weight("a", "b")
					err := errors.Join(tx.SetEdge("a", "b", before+1), increment(tx))
					for _, w := range tx.Neighbors("a") {
						if w != before+1 {
							t.Errorf("it wrote %v, and reads %v", before+1, w)
						}
					}
					return err
				})
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	if got := wantEqual(t, replicas...); !strings.Contains(got, "count 60\n") {
		t.Error(got)
	}
	wantWeight(t, replicas[1], "a", "b", 60)
}

func TestAWriteThatIsSentAgainCountsOnce(t *testing.T) {
	t.Parallel()
	s, dir := newSite(t), t.TempDir()
	a, keyed := s.open(dir), WithKey(t.Context(), "order-1")
	load := func(r *Replica) {
		_, err := r.Import(WithKey(t.Context(), "file-1"), func(l *query.Loader) error { return l.AddEdge("c", "d", 1) }, &query.ImportOptions{SumDuplicates: true})
		must(t, err)
	}
	must(t, add(keyed, a.DB, "a", "b"))
	wantError(t, add(keyed, a.DB, "another", "write"), query.ErrInvalid)
	wantError(t, a.DropGraph(WithKey(t.Context(), "drop-1"), "default"), query.ErrInvalid)
	load(a)
	must(t, errors.Join(a.Checkpoint(keyed), a.Close()))
	for _, r := range []*Replica{s.open(dir), s.open(t.TempDir())} {
		must(t, add(WithKey(t.Context(), "order-1"), r.DB, "a", "b"))
		load(r)
		wantWeight(t, r, "a", "b", 1)
		wantWeight(t, r, "c", "d", 1)
	}

	// A copy of a message that JetStream fails to drop.
	b := s.open(t.TempDir())
	must(t, add(t.Context(), b.DB, "e", "f"))
	last, err := s.stream("").GetMsg(t.Context(), metrics(t, b).Position)
	must(t, err)
	s.publish(callsSubject, string(last.Data))
	must(t, b.Sync(t.Context()))
	wantWeight(t, b, "e", "f", 1)
	if m := metrics(t, b); m.Repeats != 5 || m.Skipped != 0 {
		t.Errorf("%+v", m)
	}
}

func TestAFolderTakesWritesOnlyThroughTheLog(t *testing.T) {
	t.Parallel()
	s, dir, ctx := newSite(t), t.TempDir(), t.Context()
	s.options.Database.Serve = true
	a, b := s.open(dir), s.open(t.TempDir())
	connected, err := query.Open(dir, &query.Options{Connect: true})
	must(t, err)
	_, err = importRing(ctx, connected, 5)
	must(t, errors.Join(err, add(ctx, connected, "a", "b"), connected.SetKeep(ctx, "viewed", time.Hour), connected.Close()))
	before := wantEqual(t, a, b)
	wantWeight(t, b, "a", "b", 1)
	_, err = s.tryOpen(dir)
	wantError(t, err, query.ErrInUse)
	must(t, a.Close())
	wantError(t, add(ctx, a.DB, "a", "b"), query.ErrClosed)

	db, err := query.Open(dir, &query.Options{NoSync: true})
	must(t, err)
	defer db.Close()
	_, err = importRing(ctx, db, 5)
	for _, err := range []error{err, add(ctx, db, "a", "b"), db.SetFactor(ctx, "", 2), db.SetFeatureProperties(ctx, "a"),
		db.SetKeep(ctx, "", time.Hour), db.Expire(ctx), db.Purge(ctx), db.DropGraph(ctx, "default")} {
		wantError(t, err, query.ErrReadOnly)
	}
	must(t, db.Train(ctx, query.Settings{Dim: 4}))
	if export(t, db) != before {
		t.Error("the graph has changed")
	}
}

func TestANewReplicaStartsFromACheckpointWithItsModels(t *testing.T) {
	t.Parallel()
	s, dir, ctx := newSite(t), t.TempDir(), t.Context()
	db, err := query.Open(dir, &query.Options{NoSync: true}) // an embedded database becomes the start of the log
	must(t, err)
	_, err = importRing(ctx, db, 50)
	must(t, errors.Join(err, db.Train(ctx, query.Settings{Dim: 4}), db.Close()))
	a := s.open(dir)
	want, err := a.Vector(ctx, "start", query.NoTrain())
	must(t, err)
	must(t, add(ctx, a.DB, "a", "b"))

	b := s.open(t.TempDir())
	must(t, b.Ready())
	wantEqual(t, a, b)
	if got, err := b.Vector(ctx, "start", query.NoTrain()); err != nil || fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("got %v, %v, want %v", got, err, want)
	}

	// NATS's own client reads a checkpoint, and that is an ordinary backup.
	bucket, err := s.js.ObjectStore(ctx, s.options.Stream)
	must(t, err)
	objects, err := bucket.List(ctx)
	must(t, err)
	backup, err := bucket.GetBytes(ctx, objects[0].Name)
	must(t, err)
	other := t.TempDir()
	must(t, query.Restore(ctx, other, bytes.NewReader(backup)))
	_, err = s.tryOpen(other)
	wantError(t, err, ErrWrongLog)
	db, err = query.Open(other, &query.Options{NoSync: true})
	must(t, err)
	must(t, errors.Join(add(ctx, db, "a", "b"), db.Close()))
}

func TestCheckpointsComeOnScheduleAndTrimTheLog(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	s.options.CheckpointEvery = 100 * time.Millisecond
	a := s.open(t.TempDir())
	eventually(t, func() error {
		must(t, add(t.Context(), a.DB, "a", "b"))
		if first := s.stream("").CachedInfo().State.FirstSeq; first < 5 {
			return fmt.Errorf("the log starts at %d", first)
		}
		return nil
	})
	eventually(t, func() error { // after which none is due
		made, err := a.log.checkpoints(t.Context(), a.log.mark().Log)
		if err != nil || len(made) == 0 || made[len(made)-1].mark != a.log.mark() {
			return errors.Join(errors.New("the last write is in no checkpoint"), err)
		}
		return nil
	})
	wantEqual(t, a, s.open(t.TempDir()))
}

func TestLargeWritesGoThroughTheObjectStore(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	a, b := s.open(t.TempDir()), s.open(t.TempDir())
	if report, err := importRing(ctx, a.DB, 10_000); err != nil || report.Edges != 10_000 {
		t.Fatal(report, err)
	}
	must(t, b.Update(ctx, func(tx *query.Tx) (err error) {
		for i := range 600 {
			err = errors.Join(err, tx.SetValue(fmt.Sprint(i), strings.Repeat("x", 4000)))
		}
		return err
	}))
	if large, err := a.log.stream.Subjects(ctx, largePrefix); err != nil || len(large) != 2 {
		t.Fatal(large, err)
	}
	eventually(t, func() error {
		if metrics(t, a).Checkpoints == 0 {
			return errors.New("no checkpoint has followed the import")
		}
		return nil
	})
	wantEqual(t, a, b, s.open(t.TempDir()))
}

func holds(t *testing.T, dir, text string) (found error) {
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return nil //nolint:nilerr // a running database removes files
		}
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(text)) {
			found = fmt.Errorf("%s holds %q", path, text)
		}
		return nil
	}))
	return found
}

var purgeServers = flag.Int("purge-servers", 1, "how many servers the test of a purge runs")

func TestAPurgeReachesReplicasCheckpointsAndTheLog(t *testing.T) {
	t.Parallel()
	const secret = "ada@example.org"
	cluster := startCluster(t, *purgeServers)
	s, ctx := siteOn(t, cluster), t.Context()
	dirs := []string{t.TempDir(), t.TempDir(), t.TempDir()}
	a, b, away := s.open(dirs[0]), s.open(dirs[1]), s.open(dirs[2])
	must(t, a.Update(ctx, func(tx *query.Tx) (err error) {
		for i := range 200 {
			err = errors.Join(err, tx.SetValue(fmt.Sprint(i), strings.Repeat("x", 4000)))
		}
		return errors.Join(err, tx.SetEdge(secret, "b", 1))
	}))
	must(t, errors.Join(add(ctx, a.DB, secret, "c"), a.Checkpoint(ctx), away.Sync(ctx), away.Close()))
	if holds(t, dirs[2], secret) == nil {
		t.Fatal("the search finds nothing")
	}
	must(t, a.Update(ctx, func(tx *query.Tx) error { return tx.RemoveNode(secret) }))
	must(t, a.Purge(ctx))

	must(t, holds(t, dirs[0], secret))
	if state := s.stream("").CachedInfo().State; state.Msgs != 1 {
		t.Errorf("the log has %d messages", state.Msgs)
	}
	objects, err := a.log.stream.Objects(ctx)
	if err != nil || len(objects) != 1 || s.stream("OBJ_").CachedInfo().State.NumSubjects != 2 {
		t.Fatal(objects, err)
	}
	unpacked, err := gzip.NewReader(a.log.stream.Open(ctx, objects[0]))
	must(t, err)
	if backup, err := io.ReadAll(unpacked); err != nil || bytes.Contains(backup, []byte(secret)) {
		t.Errorf("the checkpoint holds it: %v", err)
	}
	wantEqual(t, a, b, s.open(dirs[2]))
	for _, server := range cluster.Servers {
		dirs = append(dirs, server.Dir())
	}
	for _, dir := range dirs {
		eventually(t, func() error { return holds(t, dir, secret) })
	}
}

func TestReadsGoOnWhileNATSIsDown(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 1)
	s, dir, ctx := siteOn(t, cluster), t.TempDir(), t.Context()
	a, b := s.open(t.TempDir()), s.open(dir)
	must(t, errors.Join(add(ctx, b.DB, "a", "b"), a.Sync(ctx), b.Close()))
	cluster.Servers[0].Kill()
	eventually(t, func() error {
		if m := metrics(t, a); m.Lag == 0 || m.Error == "" || s.conn.IsConnected() {
			return fmt.Errorf("the outage is not in %+v", m)
		}
		return nil
	})
	b, err := s.tryOpen(dir)
	must(t, err)
	if a.Ready() != nil || b.Ready() == nil {
		t.Error(a.Ready(), b.Ready())
	}
	for _, r := range []*Replica{a, b} {
		wantWeight(t, r, "a", "b", 1)
		brief, cancel := context.WithTimeout(ctx, 50*time.Millisecond)
		wantError(t, add(brief, r.DB, "a", "b"), context.DeadlineExceeded)
		cancel()
	}
	must(t, cluster.Servers[0].Start())
	must(t, add(ctx, b.DB, "a", "b"))
	wantEqual(t, a, b)
	wantWeight(t, a, "a", "b", 2)
}

func TestAWriteWhoseOutcomeIsUnknownSaysSo(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	a, b := s.open(t.TempDir()), s.open(t.TempDir())
	ctx, cancel := context.WithCancel(WithKey(t.Context(), "once"))
	defer cancel()
	must(t, a.log.room.Acquire(ctx, queueBytes)) // so that it applies nothing
	result := make(chan error)
	go func() { result <- add(ctx, a.DB, "a", "b") }()
	eventually(t, func() error {
		if weight(t, b.DB, "a", "b") == 0 {
			return errors.New("the write has not arrived")
		}
		return nil
	})
	cancel()
	if err := <-result; !errors.Is(err, query.ErrInDoubt) || errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	a.log.room.Release(queueBytes)
	must(t, add(context.WithoutCancel(ctx), a.DB, "a", "b"))
	wantWeight(t, a, "a", "b", 1)
}

func TestBadOptionsAreRefused(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	for _, o := range []Options{{Stream: "a.b"}, {Servers: 9}, {Database: query.Options{InMemory: true}}, {Database: query.Options{Threads: -1}}} {
		_, err := Open(t.Context(), t.TempDir(), s.conn, &o)
		wantError(t, err, query.ErrBadSetting)
	}
	_, err := Open(t.Context(), t.TempDir(), nil, nil)
	wantError(t, err, query.ErrBadSetting)
}

// A slowMachine holds back its first backup, after the moment that it is of, until release is closed.
type slowMachine struct {
	replicated.Machine
	used           atomic.Bool
	taken, release chan struct{}
	ending         string // of that backup, which is compressed
}

func (m *slowMachine) Backup(ctx context.Context, w io.Writer) (store.ReplicaState, error) {
	var backup bytes.Buffer
	state, err := m.Machine.Backup(ctx, &backup)
	if !m.used.Swap(true) {
		m.ending = backup.String()[backup.Len()-32:]
		close(m.taken)
		<-m.release
	}
	_, failed := backup.WriteTo(w)
	return state, errors.Join(err, failed)
}

// openSlow returns a replica whose first checkpoint waits for the test.
func (s *site) openSlow(dir string) (*Replica, *slowMachine) {
	o, err := s.options.resolved()
	must(s, err)
	r := &Replica{log: newFollower(stream.New(s.js, o.Stream), o)}
	r.lock, err = lockFolder(s.Context(), dir, 0)
	must(s, err)
	s.Cleanup(func() { must(s, r.Close()) })
	must(s, r.join(s.Context(), dir))
	slow := &slowMachine{Machine: r.log.machine, taken: make(chan struct{}), release: make(chan struct{})}
	r.log.machine = slow
	r.log.start()
	return r, slow
}

func TestAPurgeReachesACheckpointThatIsUnderWay(t *testing.T) {
	t.Parallel()
	const secret = "ada@example.org"
	for name, own := range map[string]bool{"its own": true, "another's": false} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			cluster := startCluster(t, 1)
			s, ctx := siteOn(t, cluster), t.Context()
			b, slow := s.openSlow(t.TempDir())
			a := b
			if !own {
				a = s.open(t.TempDir())
			}
			must(t, add(ctx, b.DB, secret, "b"))
			checkpointed, purged := make(chan error, 1), make(chan error, 1)
			go func() { checkpointed <- b.Checkpoint(ctx) }()
			<-slow.taken
			must(t, a.Update(ctx, func(tx *query.Tx) error { return tx.RemoveNode(secret) }))
			go func() { purged <- a.Purge(ctx) }()
			if own { // the purge then waits for the checkpoint
				eventually(t, func() error {
					if size := s.stream("").CachedInfo().State.Bytes; size < 9<<20 {
						return fmt.Errorf("the log has %d bytes of padding", size)
					}
					return nil
				})
			} else {
				purged <- <-purged
			}
			close(slow.release)
			must(t, errors.Join(<-checkpointed, <-purged))
			eventually(t, func() error { return holds(t, cluster.Servers[0].Dir(), slow.ending) })
			wantEqual(t, a, b, s.open(t.TempDir()))
		})
	}
}
