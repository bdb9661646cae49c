package query

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"
	"time"
)

// events returns views by users of items with heavy-tailed popularity, some seconds apart, in order of time.
func events(users, items int) func() TypedEdge {
	random, at := rand.New(rand.NewPCG(5, 0)), monday
	return func() TypedEdge {
		x := random.Float64()
		at = at.Add(time.Duration(1+random.IntN(19)) * time.Second)
		return TypedEdge{
			Source: "user:" + name(random.Uint32N(uint32(users))), Target: "item:" + name(uint32(x*x*x*float64(items))),
			Type: "viewed", Directed: true, Weight: 1, Time: at,
		}
	}
}

// eventGap is the mean time between two events.
const eventGap = 10 * time.Second

func take(count int, next func() TypedEdge) []TypedEdge {
	edges := make([]TypedEdge, count)
	for i := range edges {
		edges[i] = next()
	}
	return edges
}

// sizeOfTables returns the size of a database's table files, which are all that a closed one keeps data in.
func sizeOfTables(b *testing.B, dir string) (bytes float64) {
	tables, err := filepath.Glob(filepath.Join(dir, "*.sst"))
	must(b, err)
	for _, table := range tables {
		if info, err := os.Stat(table); err == nil { // a compaction may have taken it
			bytes += float64(info.Size())
		}
	}
	return bytes
}

func seconds(work func()) float64 {
	began := time.Now()
	work()
	return time.Since(began).Seconds()
}

// storeEvents writes edges in transactions of a size, or with 0 in one import, as plain edges unless typed.
func storeEvents(b testing.TB, db *DB, edges []TypedEdge, batch int, typed bool) {
	each := func(some []TypedEdge, plain func(a, b string, weight float64) error, full func(TypedEdge) error) (err error) {
		for i := 0; i < len(some) && err == nil; i++ {
			if e := some[i]; typed {
				err = full(e)
			} else {
				err = plain(e.Source, e.Target, e.Weight)
			}
		}
		return err
	}
	if batch == 0 {
		_, err := db.Import(b.Context(), func(l *Loader) error { return each(edges, l.AddEdge, l.AddTypedEdge) }, nil)
		must(b, err)
		return
	}
	for some := range slices.Chunk(edges, batch) {
		must(b, db.Update(b.Context(), func(tx *Tx) error { return each(some, tx.SetEdge, tx.SetTypedEdge) }))
	}
}

// BenchmarkTypedCost stores the same events as plain edges, as typed and timed ones, and with an expiry
// that none of them reaches. Each time runs until the database is closed, and no commit is synced.
func BenchmarkTypedCost(b *testing.B) {
	for _, load := range []struct{ events, users, batch int }{
		{20_000, 2000, 1}, {100_000, 10_000, 1000}, {1_000_000, 100_000, 0}, {1_000_000, 10_000, 0},
	} {
		b.Run(fmt.Sprintf("events=%d/users=%d/batch=%d", load.events, load.users, load.batch), func(b *testing.B) {
			edges := take(load.events, events(load.users, load.users/2))
			cost := func(typed bool, keep time.Duration) (took, bytes float64) {
				dir := b.TempDir()
				db := open(b, dir, Options{NoSync: true})
				if keep > 0 {
					must(b, db.SetKeep(b.Context(), "viewed", keep))
				}
				runtime.GC()
				took = seconds(func() {
					storeEvents(b, db, edges, load.batch, typed)
					must(b, errors.Join(db.Expire(b.Context()), db.Close()))
				})
				return took, sizeOfTables(b, dir)
			}
			plainTime, plainBytes := cost(false, 0)
			b.ReportMetric(plainTime*1e6/float64(len(edges)), "plain-µs/edge")
			b.ReportMetric(plainBytes/float64(len(edges)), "plain-B/edge")
			for unit, keep := range map[string]time.Duration{"typed": 0, "expiring": 2 * eventGap * time.Duration(len(edges))} {
				took, bytes := cost(true, keep)
				b.ReportMetric(took/plainTime, unit+"/plain-time")
				b.ReportMetric(bytes/plainBytes, unit+"/plain-disk")
			}
		})
	}
}

// BenchmarkSteadyStream keeps about 50,000 events of an endless stream, and prints the disk and the heap as it goes.
func BenchmarkSteadyStream(b *testing.B) {
	const window, windows = 50_000, 20
	dir, next := b.TempDir(), events(5000, 2500)
	db := open(b, dir, Options{NoSync: true})
	must(b, db.SetKeep(b.Context(), "viewed", window*eventGap))
	for i := range windows {
		storeEvents(b, db, take(window, next), 1000, true)
		var memory runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&memory)
		fmt.Printf("%8d events: %6d edges, %5.1f MB of tables, %5.1f MB of heap\n",
			(i+1)*window, statsOf(b, db).Edges, sizeOfTables(b, dir)/1e6, float64(memory.HeapAlloc)/1e6)
	}
}

// BenchmarkMassExpiry writes one edge every 10 ms, with synced commits, while a million expire at once.
func BenchmarkMassExpiry(b *testing.B) {
	const count = 1_000_000
	db := open(b, b.TempDir(), Options{})
	must(b, db.SetKeep(b.Context(), "viewed", 2*count*eventGap))
	storeEvents(b, db, take(count, events(count/10, count/20)), 0, true)
	must(b, errors.Join(db.Expire(b.Context()), db.SetKeep(b.Context(), "viewed", time.Second)))
	var waits []float64
	b.ReportMetric(seconds(func() {
		for i := uint32(0); statsOf(b, db).Edges > len(waits)+1; i++ {
			waits = append(waits, 1e3*seconds(func() { setEdges(b, db, Edge{"writer", name(i), 1}) }))
			time.Sleep(10 * time.Millisecond)
		}
	}), "s")
	slices.Sort(waits)
	b.ReportMetric(waits[len(waits)/2], "median-ms")
	b.ReportMetric(waits[len(waits)*99/100], "p99-ms")
	b.ReportMetric(waits[len(waits)-1], "longest-ms")
}
