package store

import (
	"fmt"
	"runtime"
	"testing"
)

// Each edit copies a chunk. The copies that later edits replace must not stay in memory until the transaction ends.
func TestALargeTransactionDoesNotKeepReplacedChunks(t *testing.T) {
	liveBytes := func() int64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return int64(stats.HeapAlloc)
	}
	_, g := openTest(t, "", Options{InMemory: true})
	must(t, g.Write(t.Context(), func(w *Writer) error {
		const edits = 100_000
		before := liveBytes()
		for i := range edits {
			source := fmt.Sprint("user", i%101)
			if i%100 < 2 {
				source = fmt.Sprint("visitor", i/100)
			}
			e := PlainEdge(w.AddNode(source), w.AddNode(fmt.Sprint("item", i%103)), 1)
			e.Time = int64(i) * 1001
			w.SetTypedEdge(e)
		}
		if each := (liveBytes() - before) / edits; each > 200 {
			t.Errorf("%d bytes are kept for each edit", each)
		}
		return nil
	}))
}
