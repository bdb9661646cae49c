package query

import (
	"context"
	"errors"
	"flag"
	"log/slog"
	"math"
	"runtime"
	"runtime/debug"
	"strconv"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query/internal/wire"
)

func TestMain(m *testing.M) {
	slog.SetDefault(slog.New(slog.DiscardHandler)) // many tests are warned on purpose
	debug.SetGCPercent(400)
	_ = flag.Set("test.parallel", strconv.Itoa(3*runtime.GOMAXPROCS(0))) // many wait for a disk or a timer; -parallel overrides this
	wire.Linger = false
	m.Run()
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
		t.Fatalf("got error %v, want %v", err, want)
	}
}

// open opens a database, in memory if dir is empty, that is checked and closed when the test ends.
func open(t testing.TB, dir string, options Options) *DB {
	t.Helper()
	options.InMemory = dir == "" && options.Badger == nil
	db, err := Open(dir, &options)
	must(t, err)
	t.Cleanup(func() {
		if err := db.Check(context.Background()); err != nil && !errors.Is(err, ErrClosed) {
			t.Error(err)
		}
		must(t, db.Close())
	})
	return db
}

// local returns the graph behind a handle that is not connected.
func (db *DB) local() *localGraph { return db.handle.Local }

func name(node uint32) string { return strconv.Itoa(int(node)) }

func loadOf(g *csr.Graph) func(*Loader) error {
	return func(l *Loader) (err error) {
		for u := range uint32(g.Order()) {
			err = errors.Join(err, l.AddNode(name(u)))
		}
		for _, e := range edgesOf(g) {
			err = errors.Join(err, l.AddEdge(e.A, e.B, e.Weight))
		}
		return err
	}
}

func edgesOf(g *csr.Graph) (edges []Edge) {
	for u := range uint32(g.Order()) {
		targets, weights := g.Neighbors(u)
		for i, v := range targets {
			if u < v {
				edges = append(edges, Edge{name(u), name(v), csr.Weight(weights, i)})
			}
		}
	}
	return edges
}

// planted imports a graph of four communities, node u being in community u % 4.
func planted(t testing.TB, db *DB, nodes int) *csr.Graph {
	t.Helper()
	g := testgraphs.Planted(1, nodes, 4, 4, true)
	_, err := db.Import(t.Context(), loadOf(g), nil)
	must(t, err)
	return g
}

func setEdges(t testing.TB, db *DB, edges ...Edge) {
	t.Helper()
	must(t, db.Update(t.Context(), func(tx *Tx) (err error) {
		for _, e := range edges {
			err = errors.Join(err, tx.SetEdge(e.A, e.B, e.Weight))
		}
		return err
	}))
}

func statsOf(t testing.TB, db *DB) Stats {
	t.Helper()
	stats, err := db.Stats()
	must(t, err)
	return stats
}

func vectorOf(t testing.TB, db *DB, id string, options ...ReadOption) []float32 {
	t.Helper()
	vector, err := db.Vector(t.Context(), id, options...)
	must(t, err)
	return vector
}

func exported(t testing.TB, db *DB, options ...ReadOption) map[string][]float32 {
	t.Helper()
	e, err := db.Export(t.Context(), options...)
	must(t, err)
	return collect(e)
}

func collect(e *Embedding) map[string][]float32 {
	vectors := map[string][]float32{}
	for id, vector := range e.All() {
		vectors[id] = append([]float32(nil), vector...)
	}
	return vectors
}

// distance returns the greatest difference between two vectors' entries; it is NaN if one is.
func distance(a, b []float32) (most float64) {
	if len(a) != len(b) {
		return math.Inf(1)
	}
	for i := range a {
		most = max(most, math.Abs(float64(a[i]-b[i])))
	}
	return most
}
