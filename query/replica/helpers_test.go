package replica

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/gelsumm/gelsumm/internal/natscluster"
	"github.com/gelsumm/gelsumm/query"
)

var quiet = slog.New(slog.DiscardHandler)

// shared is one server for the tests that do not stop it. Each has a stream of its own.
var shared struct {
	once    sync.Once
	dir     string
	cluster *natscluster.Cluster
	err     error
}

func TestMain(m *testing.M) {
	natscluster.Main()
	writerMain()
	status := m.Run()
	if shared.cluster != nil {
		shared.cluster.Close()
	}
	_ = os.RemoveAll(shared.dir)
	os.Exit(status)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t testing.TB, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Fatalf("got %v, want %v", err, want)
	}
}

// eventually waits until check returns nil.
func eventually(t testing.TB, check func() error) {
	t.Helper()
	for end := time.Now().Add(5 * time.Minute); ; time.Sleep(10 * time.Millisecond) {
		err := check()
		if err == nil {
			return
		}
		if time.Now().After(end) {
			t.Fatal(err)
		}
	}
}

func dial(url string) (*nats.Conn, error) {
	return nats.Connect(url, nats.MaxReconnects(-1), nats.ReconnectWait(100*time.Millisecond), nats.IgnoreDiscoveredServers(),
		nats.Timeout(time.Minute), nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))
}

// A site is a stream, and the way to it.
type site struct {
	testing.TB
	conn    *nats.Conn
	js      jetstream.JetStream
	options Options
}

func newSite(t testing.TB) *site {
	shared.once.Do(func() {
		shared.dir, shared.err = os.MkdirTemp("", "nats")
		if shared.err == nil {
			shared.cluster, shared.err = natscluster.Start(shared.dir, 1)
		}
	})
	must(t, shared.err)
	return siteOn(t, shared.cluster)
}

func startCluster(t testing.TB, servers int) *natscluster.Cluster {
	cluster, err := natscluster.Start(t.TempDir(), servers)
	must(t, err)
	t.Cleanup(cluster.Close)
	return cluster
}

func siteOn(t testing.TB, cluster *natscluster.Cluster) *site {
	conn, err := dial(cluster.URL())
	must(t, err)
	t.Cleanup(conn.Close)
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(time.Minute))
	must(t, err)
	return &site{t, conn, js, Options{Stream: rand.Text(), CheckpointEvery: -1, Database: query.Options{Logger: quiet, NoSync: true}}}
}

func (s *site) tryOpen(dir string) (*Replica, error) {
	r, err := Open(s.Context(), dir, s.conn, &s.options)
	if err == nil {
		s.Cleanup(func() { must(s, r.Close()) })
	}
	return r, err
}

// open returns a replica that has caught up.
func (s *site) open(dir string) *Replica {
	s.Helper()
	r, err := s.tryOpen(dir)
	must(s, err)
	must(s, r.Sync(s.Context()))
	return r
}

func (s *site) stream(prefix string) jetstream.Stream {
	s.Helper()
	found, err := s.js.Stream(s.Context(), prefix+s.options.Stream)
	must(s, err)
	return found
}

func (s *site) publish(subject, text string, header ...string) {
	s.Helper()
	m := &nats.Msg{Subject: s.options.Stream + "." + subject, Data: []byte(text), Header: nats.Header{}}
	for pair := range slices.Chunk(header, 2) {
		m.Header.Set(pair[0], pair[1])
	}
	_, err := s.js.PublishMsg(s.Context(), m)
	must(s, err)
}

func add(ctx context.Context, db *query.DB, a, b string) error {
	return db.Update(ctx, func(tx *query.Tx) error { return tx.AddWeight(query.TypedEdge{Source: a, Target: b, Weight: 1}) })
}

func weight(t testing.TB, db *query.DB, a, b string) (w float64) {
	t.Helper()
	must(t, db.View(t.Context(), func(s *query.Snapshot) error {
		w = s.Weight(a, b)
		return nil
	}))
	return w
}

func wantWeight(t testing.TB, r *Replica, a, b string, want float64) {
	t.Helper()
	if got := weight(t, r.DB, a, b); got != want {
		t.Fatalf("%s-%s weighs %v, want %v", a, b, got, want)
	}
}

func metrics(t testing.TB, r *Replica) query.ReplicaMetrics {
	t.Helper()
	m, err := r.Metrics()
	must(t, err)
	return *m.Replica
}

// export returns all that the graphs hold, in the order of their iterators.
func export(t testing.TB, db *query.DB) string {
	t.Helper()
	var text strings.Builder
	names, err := db.Graphs()
	must(t, err)
	for _, name := range names {
		graph, err := db.Graph(name)
		must(t, err)
		must(t, graph.View(t.Context(), func(s *query.Snapshot) error {
			fmt.Fprintln(&text, name, s.Types(), s.FeatureProperties())
			for node := range s.Nodes() {
				indices, values := s.Features(node.ID)
				fmt.Fprintln(&text, node, s.Properties(node.ID), indices, values)
			}
			for edge := range s.TypedEdges() {
				fmt.Fprintln(&text, edge)
			}
			for name, value := range s.Values() {
				fmt.Fprintln(&text, name, value)
			}
			return nil
		}))
	}
	return text.String()
}

// wantEqual compares the replicas at one position of the log, and returns their export.
func wantEqual(t testing.TB, replicas ...*Replica) (exported string) {
	t.Helper()
	exports := make([]string, len(replicas))
	eventually(t, func() error {
		must(t, replicas[0].Sync(t.Context()))
		position := metrics(t, replicas[0]).Position
		for i, r := range replicas {
			must(t, r.Sync(t.Context()))
			exports[i] = export(t, r.DB)
		}
		must(t, replicas[0].Sync(t.Context()))
		if metrics(t, replicas[0]).Position != position {
			return errors.New("the log does not come to rest")
		}
		return nil
	})
	for i, r := range replicas {
		must(t, r.Check(t.Context()))
		if exports[i] != exports[0] {
			t.Fatalf("replica %d has\n%.2000s\nand the first\n%.2000s", i, exports[i], exports[0])
		}
	}
	return exports[0]
}

// importRing imports a ring of n nodes, whose ids do not compress.
func importRing(ctx context.Context, db *query.DB, n int) (query.ImportReport, error) {
	return db.Import(ctx, func(l *query.Loader) (err error) {
		for i, last := 0, "start"; i < n && err == nil; i++ {
			next := rand.Text() + rand.Text() + rand.Text() + rand.Text()
			err, last = l.AddEdge(last, next, 1), next
		}
		return err
	}, nil)
}
