package replica

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gelsumm/gelsumm/query"
)

func awaitFailure(t *testing.T, r *Replica, want error) {
	t.Helper()
	eventually(t, func() error {
		if err := r.Ready(); !errors.Is(err, want) {
			return fmt.Errorf("the replica says %w, not %w", err, want)
		}
		return nil
	})
	wantError(t, add(t.Context(), r.DB, "refused", "write"), want)
	if metrics(t, r).Error == "" {
		t.Error("the metrics have no error")
	}
}

// checkpointTwice leaves two checkpoints, and a log that starts at the first and goes on after the second.
func checkpointTwice(t *testing.T, r *Replica) {
	t.Helper()
	for range 2 {
		must(t, errors.Join(add(t.Context(), r.DB, "a", "b"), add(t.Context(), r.DB, "a", "b"), r.Checkpoint(t.Context())))
	}
	must(t, add(t.Context(), r.DB, "a", "b"))
}

func TestAReplicaThatFellBehindRestoresACheckpoint(t *testing.T) {
	t.Parallel()
	s, dir, ctx := newSite(t), t.TempDir(), t.Context()
	a, b := s.open(t.TempDir()), s.open(dir)
	must(t, errors.Join(add(ctx, b.DB, "a", "b"), b.Close()))
	eventually(t, func() error {
		checkpointTwice(t, a)
		if first := s.stream("").CachedInfo().State.FirstSeq; first <= 2 {
			return fmt.Errorf("the log starts at %d", first)
		}
		return nil
	})
	b = s.open(dir)
	wantEqual(t, a, b)

	// A crash while the files were being replaced.
	must(t, errors.Join(b.Close(), os.Mkdir(filepath.Join(dir, movingName), 0o700), os.Remove(filepath.Join(dir, "MANIFEST"))))
	wantEqual(t, a, s.open(dir))
}

func TestARunningReplicaStopsAtAGap(t *testing.T) {
	t.Parallel()
	cluster := startCluster(t, 1)
	s, cut, dir, ctx := siteOn(t, cluster), siteOn(t, cluster), t.TempDir(), t.Context()
	cut.options = s.options
	var away atomic.Bool
	cut.conn = dialThrough(t, cluster.URL(), &away)
	a, b := s.open(t.TempDir()), cut.open(dir)
	must(t, add(ctx, b.DB, "a", "b"))
	away.Store(true)
	must(t, cut.conn.ForceReconnect())
	for range 3 {
		must(t, add(ctx, a.DB, "a", "b"))
	}
	must(t, s.stream("").Purge(ctx, jetstream.WithPurgeSequence(4)))
	away.Store(false)
	awaitFailure(t, b, ErrBehind)
	wantWeight(t, b, "a", "b", 1)
	must(t, b.Close())

	_, err := s.tryOpen(dir) // there is no checkpoint
	wantError(t, err, ErrBehind)
	must(t, a.Checkpoint(ctx))
	wantEqual(t, a, s.open(dir))
}

// A gate is a dialer that fails while it is shut.
type gate struct{ shut *atomic.Bool }

func (g gate) Dial(network, address string) (net.Conn, error) {
	if g.shut.Load() {
		return nil, errors.New("the gate is shut")
	}
	return net.Dial(network, address)
}

func dialThrough(t *testing.T, url string, shut *atomic.Bool) *nats.Conn {
	conn, err := nats.Connect(url, nats.SetCustomDialer(gate{shut}), nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond), nats.Timeout(time.Minute))
	must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestARecreatedStreamIsNotFollowed(t *testing.T) {
	t.Parallel()
	for name, sameConfig := range map[string]bool{"by a replica": false, "with the same metadata": true} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s, dir, ctx := newSite(t), t.TempDir(), t.Context()
			a := s.open(dir)
			must(t, add(ctx, a.DB, "a", "b"))
			config := s.stream("").CachedInfo().Config
			must(t, s.js.DeleteStream(ctx, config.Name))
			awaitFailure(t, a, ErrWrongLog)
			if sameConfig {
				_, err := s.js.CreateStream(ctx, config)
				must(t, err)
			}
			b := s.open(t.TempDir())
			must(t, errors.Join(add(ctx, b.DB, "c", "d"), add(ctx, b.DB, "c", "d")))
			wantError(t, a.Sync(ctx), ErrWrongLog)
			wantError(t, a.Checkpoint(ctx), ErrWrongLog)
			wantEqual(t, b, s.open(t.TempDir()))
			var backup bytes.Buffer
			must(t, errors.Join(a.Backup(ctx, &backup), a.Close()))
			_, err := s.tryOpen(dir)
			wantError(t, err, ErrWrongLog)

			// The way out that the error names.
			s.options.Stream += "-2"
			seed := t.TempDir()
			must(t, query.Restore(ctx, seed, &backup))
			a, b = s.open(seed), s.open(t.TempDir())
			must(t, add(ctx, b.DB, "a", "b"))
			wantEqual(t, a, b)
			wantWeight(t, a, "a", "b", 2)
			wantWeight(t, a, "c", "d", 0)
		})
	}
}

func TestALostStreamIsNotStartedEmptyBesideItsCheckpoints(t *testing.T) {
	t.Parallel()
	s := newSite(t)
	checkpointTwice(t, s.open(t.TempDir()))
	must(t, s.js.DeleteStream(t.Context(), s.options.Stream))
	_, err := s.tryOpen(t.TempDir())
	wantError(t, err, ErrWrongLog)
}

func TestADamagedCheckpointIsPassedOver(t *testing.T) {
	t.Parallel()
	s, dir, ctx := newSite(t), t.TempDir(), t.Context()
	a := s.open(t.TempDir())
	checkpointTwice(t, a)
	made, err := a.log.checkpoints(ctx, a.log.machine.State().Mark.Log)
	if err != nil || len(made) != 2 {
		t.Fatal(made, err)
	}
	chunks := func(c checkpoint) string { return "$O." + s.options.Stream + ".C." + c.NUID }
	chunk, err := s.stream("OBJ_").GetLastMsgForSubject(ctx, chunks(made[1]))
	must(t, errors.Join(err, s.stream("OBJ_").Purge(ctx, jetstream.WithPurgeSubject(chunks(made[1])))))
	chunk.Data[len(chunk.Data)/2] ^= 1
	_, err = s.js.Publish(ctx, chunks(made[1]), chunk.Data)
	must(t, err)
	wantEqual(t, a, s.open(t.TempDir()))

	must(t, s.stream("OBJ_").Purge(ctx, jetstream.WithPurgeSubject(chunks(made[0]))))
	_, err = s.tryOpen(dir)
	wantError(t, err, ErrBehind)
	wantError(t, err, query.ErrDamaged)
	must(t, a.Checkpoint(ctx))
	wantEqual(t, a, s.open(dir))
}

func TestInvalidMessagesAreSkippedEverywhere(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	a := s.open(t.TempDir())
	const event = `{"source": "a", "target": "b", "type": "t", "directed": true, "add": 1}`
	late, err := (&envelope{Sent: time.Now().Add(-time.Hour).UnixMilli(), Graph: "default", Call: "Purge"}).encode()
	must(t, err)
	invalid := [][2]string{
		{changesSubject, `{"source": "a"`},
		{changesSubject, "\xff\x00"},
		{changesSubject, event + "\n" + `{"source": "half", "target": "b", "type": "t", "directed": false}`},
		{changesSubject, `{"values": {"long": "` + strings.Repeat("x", 5000) + `"}}`},
		{changesSubject, `{"node": "wide", "features": [` + strings.Repeat("1,", 400_000) + `1]}`},
		{callsSubject, event},
		{callsSubject, string(late)},
		{largePrefix + "x", ""},
		{"other", event},
	}
	for _, m := range invalid {
		s.publish(m[0], m[1])
		s.publish(changesSubject, event)
	}
	s.publish(changesSubject, "+ x y", graphHeader, "second")
	_, err = s.js.Publish(ctx, s.options.Stream+"."+changesSubject, make([]byte, 2<<20))
	wantError(t, err, nats.ErrMaxPayload)

	b := s.open(t.TempDir()) // which has them in other batches
	if got := wantEqual(t, a, b); strings.Contains(got, "half") || !strings.Contains(got, "\nsecond ") {
		t.Error(got)
	}
	for _, r := range []*Replica{a, b} {
		wantWeight(t, r, "a", "b", float64(len(invalid)))
		if m := metrics(t, r); m.Skipped != uint64(len(invalid)) || m.Position != 2*m.Skipped+1 || m.Behind != 0 {
			t.Errorf("%+v", m)
		}
	}
}

func TestAWriteOfALaterReleaseStopsTheReplica(t *testing.T) {
	t.Parallel()
	for call, input := range map[string]string{"Teleport": "\xc0", "Update": "\x81\xa1e\x91\x82\xa1k\x7f\xa1i\xa1a", "SetKeep": "\x81\xa3New\x01"} {
		s := newSite(t)
		a := s.open(t.TempDir())
		data, err := (&envelope{Sent: time.Now().UnixMilli(), Graph: "default", Call: call, Input: []byte(input)}).encode()
		must(t, err)
		s.publish(callsSubject, string(data))
		s.publish(changesSubject, "+ a b")
		awaitFailure(t, a, query.ErrNewerFormat)
		wantWeight(t, a, "a", "b", 0)
	}
}

func TestAFullDiskPausesAReplica(t *testing.T) {
	t.Parallel()
	if runtime.GOOS != "linux" {
		t.Skip("it needs a file system that has no free space")
	}
	// The database keeps its open files, and measures the free space wherever the link leads.
	s, dir, link, ctx := newSite(t), t.TempDir(), filepath.Join(t.TempDir(), "db"), t.Context()
	leadTo := func(target string) {
		must(t, errors.Join(os.Symlink(target, link+".next"), os.Rename(link+".next", link)))
	}
	leadTo(dir)
	a, b := s.open(t.TempDir()), s.open(link)
	must(t, add(ctx, b.DB, "a", "b"))
	leadTo("/proc")
	wantError(t, add(ctx, b.DB, "a", "b"), query.ErrInDoubt)
	must(t, errors.Join(add(ctx, a.DB, "a", "b"), a.SetFactor(ctx, "", 1)))
	awaitFailure(t, b, query.ErrDiskFull)
	wantWeight(t, b, "a", "b", 1)
	leadTo(dir)
	eventually(t, b.Ready)
	wantEqual(t, a, b)
	wantWeight(t, b, "a", "b", 3)
}

func TestAFullStreamRefusesWrites(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	a := s.open(t.TempDir())
	config := s.stream("").CachedInfo().Config
	config.MaxMsgs = 1
	_, err := s.js.UpdateStream(ctx, config)
	must(t, errors.Join(err, add(ctx, a.DB, "a", "b")))
	wantError(t, add(ctx, a.DB, "a", "b"), ErrUnavailable)
	wantWeight(t, a, "a", "b", 1)
}
