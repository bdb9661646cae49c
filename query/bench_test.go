package query

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/internal/csr"
)

// Each benchmark times both sides in one run and reports their ratio. Run them with -benchtime 1x.

// socialGraph returns a graph with communities of 200 nodes and heavy-tailed degrees averaging 10.
func socialGraph(nodes int) *csr.Graph {
	random := rand.New(rand.NewPCG(1, 0))
	var edges csr.Edges
	for u := range nodes {
		for range 5 {
			if v := socialPeer(random, u, nodes); u != v {
				edges.Add(uint32(u), uint32(v), 1)
			}
		}
	}
	return edges.Graph(nodes, false)
}

func socialPeer(random *rand.Rand, u, nodes int) int {
	const community = 200
	if random.IntN(10) == 0 {
		u = random.IntN(nodes)
	}
	x := random.Float64()
	return min(u-u%community+int(x*x*x*community), nodes-1)
}

func newEdges(count, nodes int) (edges []Edge) {
	random := rand.New(rand.NewPCG(2, 0))
	for len(edges) < count {
		u := random.IntN(nodes)
		if v := socialPeer(random, u, nodes); u != v {
			edges = append(edges, Edge{name(uint32(u)), name(uint32(v)), 1})
		}
	}
	return edges
}

func trainedDB(b *testing.B, g *csr.Graph, options Options) *DB {
	options.Refresh = RefreshOnRequest
	dir := b.TempDir()
	db := open(b, dir, options)
	_, err := db.Import(b.Context(), loadOf(g), nil)
	must(b, errors.Join(err, db.Train(b.Context(), Settings{}), db.Close()))
	return open(b, dir, options)
}

func bareBadger(b *testing.B, dir string, sync bool) *badger.DB {
	db, err := badger.Open(badger.DefaultOptions(dir).WithLogger(nil).WithSyncWrites(sync).WithCompactL0OnClose(true))
	must(b, err)
	b.Cleanup(func() { must(b, db.Close()) })
	return db
}

// perEdge returns the microseconds that write takes for each edge.
func perEdge(edges []Edge, batch int, write func([]Edge)) float64 {
	began := time.Now()
	for some := range slices.Chunk(edges, batch) {
		write(some)
	}
	return float64(time.Since(began).Nanoseconds()) / 1e3 / float64(len(edges))
}

func updateCost(b *testing.B, db *DB, edges []Edge, batch int) float64 {
	return perEdge(edges, batch, func(some []Edge) { setEdges(b, db, some...) })
}

// BenchmarkUpdateScaling compares updates to a graph ten times the size, and at a hub of 200,000 edges.
func BenchmarkUpdateScaling(b *testing.B) {
	const nodes, count = 20_000, 4000
	withHub, small := &csr.Edges{}, socialGraph(nodes)
	large := socialGraph(10*nodes + count)
	for u := range uint32(large.Order()) {
		targets, _ := large.Neighbors(u)
		for _, v := range targets {
			withHub.Add(u, v, 1)
		}
		if u%51 > 0 {
			withHub.Add(u, uint32(large.Order()), 1)
		}
	}
	var toHub []Edge
	for _, i := range rand.New(rand.NewPCG(3, 0)).Perm(count) {
		toHub = append(toHub, Edge{name(uint32(51 * i)), name(uint32(large.Order())), 1})
	}
	hubbed := withHub.Graph(large.Order()+1, false)
	for _, batch := range []int{1, 100} {
		b.Run(fmt.Sprint("batch=", batch), func(b *testing.B) {
			base := updateCost(b, trainedDB(b, small, Options{}), newEdges(count, nodes), batch)
			tenfold := updateCost(b, trainedDB(b, large, Options{}), newEdges(count, large.Order()), batch)
			b.ReportMetric(tenfold/base, "tenfold/small")
			b.ReportMetric(updateCost(b, trainedDB(b, hubbed, Options{}), toHub, batch)/tenfold, "hub/tenfold")
		})
	}
}

// latencies returns the median and the 99th percentile, in microseconds, of reading random ids.
func latencies(nodes, reads int, read func(id string)) (median, tail float64) {
	random, took := rand.New(rand.NewPCG(4, 0)), make([]float64, reads)
	for i := range took {
		id := name(uint32(random.IntN(nodes)))
		began := time.Now()
		read(id)
		took[i] = float64(time.Since(began).Nanoseconds()) / 1e3
	}
	slices.Sort(took)
	return took[reads/2], took[reads*99/100]
}

// BenchmarkVector compares a warm read with two Gets from bare Badger, and with a read under
// 1,000 synced writes a second and one refresh after another.
func BenchmarkVector(b *testing.B) {
	const nodes, reads = 20_000, 200_000
	db, dir := trainedDB(b, socialGraph(nodes), Options{}), b.TempDir()
	bare := bareBadger(b, dir, false)
	load := bare.NewWriteBatch()
	for id, vector := range exported(b, db) {
		must(b, errors.Join(load.Set([]byte("i"+id), []byte("v"+id)), load.Set([]byte("v"+id), fmt.Append(nil, vector)[:4*len(vector)])))
	}
	must(b, errors.Join(load.Flush(), bare.Close()))
	bare = bareBadger(b, dir, false)
	readBare := func(id string) {
		err := bare.View(func(txn *badger.Txn) error {
			value := []byte("i" + id)
			for range 2 {
				item, err := txn.Get(value)
				if err != nil {
					return err
				}
				if value, err = item.ValueCopy(nil); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			b.Fatal(err)
		}
	}
	ctx := b.Context()
	read := func(id string) {
		if _, err := db.Vector(ctx, id); err != nil {
			b.Fatal(err)
		}
	}
	latencies(nodes, reads, readBare)
	bareMedian, bareTail := latencies(nodes, reads, readBare)
	latencies(nodes, reads, read)
	median, tail := latencies(nodes, reads, read)
	b.ReportMetric(median, "µs-median")
	b.ReportMetric(median/bareMedian, "median/bare")
	b.ReportMetric(tail/bareTail, "p99/bare")

	g := db.local()
	g.options.Refresh, g.options.MaxDrift, g.pool.MaxDrift = RefreshInBackground, 1e-9, 1e-9
	busy, stop := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		tick := time.Tick(10 * time.Millisecond)
		for some := range slices.Chunk(newEdges(100_000, nodes), 10) {
			if <-tick; busy.Err() != nil {
				return
			}
			setEdges(b, db, some...)
		}
	}()
	_, busyTail := latencies(nodes, 5*reads, read)
	stop()
	<-stopped
	b.ReportMetric(busyTail/tail, "p99-busy/idle")
	b.ReportMetric(float64(statsOf(b, db).Models[0].Generation-1), "refreshes")
}

func folderBytes(b *testing.B, dir string) (bytes int64) {
	entries, err := os.ReadDir(dir)
	must(b, err)
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil {
			bytes += info.Size()
		}
	}
	return bytes
}

// BenchmarkChurn replaces every node of a graph 20 times over, with refreshes, and compares the
// peaks of disk and heap in the last quarter with those in the second.
func BenchmarkChurn(b *testing.B) {
	const nodes, rounds = 10_000, 20
	dir, random := b.TempDir(), rand.New(rand.NewPCG(5, 0))
	db := open(b, dir, Options{NoSync: true})
	_, err := db.Import(b.Context(), loadOf(socialGraph(nodes)), nil)
	must(b, errors.Join(err, db.Train(b.Context(), Settings{})))
	ids := make([]string, nodes)
	for i := range ids {
		ids[i] = name(uint32(i))
	}
	var disk, heap [4]float64
	for step := 0; step < rounds*nodes; step += 50 {
		must(b, db.Update(b.Context(), func(tx *Tx) (err error) {
			for i := range 50 {
				u := random.IntN(nodes)
				err = errors.Join(err, tx.RemoveNode(ids[u]))
				ids[u] = name(uint32(nodes + step + i))
				for range 10 {
					if v := socialPeer(random, u, nodes); u != v {
						err = errors.Join(err, tx.SetEdge(ids[u], ids[v], 1))
					}
				}
			}
			return err
		}))
		if quarter := 4 * step / (rounds * nodes); step%2000 == 0 {
			var memory runtime.MemStats
			runtime.GC()
			runtime.ReadMemStats(&memory)
			disk[quarter] = max(disk[quarter], float64(folderBytes(b, dir)))
			heap[quarter] = max(heap[quarter], float64(memory.HeapAlloc))
		}
	}
	b.ReportMetric(disk[3]/(1<<20), "MiB-disk")
	b.ReportMetric(heap[3]/(1<<20), "MiB-heap")
	b.ReportMetric(disk[3]/disk[1], "disk-late/early")
	b.ReportMetric(heap[3]/heap[1], "heap-late/early")
}
