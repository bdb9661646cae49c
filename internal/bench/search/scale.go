package main

import (
	_ "embed"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"time"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/generate"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/wholefile"
	"github.com/gelsumm/gelsumm/query"
)

// scale times searches on one thread beside a scan of all vectors in memory. It keeps its database
// in dir for the next run.
func scale(dir string) {
	folder := filepath.Join(dir, "db")
	db, err := query.Open(folder, &query.Options{ReadOnly: true})
	if errors.Is(err, query.ErrNoDatabase) {
		build(folder)
		db, err = query.Open(folder, &query.Options{ReadOnly: true})
	}
	check(err)
	defer db.Close()
	order := must(db.Stats()).Nodes
	all := make([]string, order)
	for u := range all {
		all[u] = strconv.Itoa(u)
	}
	shuffled(all)
	ids, others := slices.Clone(all[:min(*queries, order/2)]), slices.Clone(all[order/2:][:min(3000, order/2)])

	threads := runtime.GOMAXPROCS(1)
	found := make([][]query.Hit, len(ids))
	search := func(ids []string) time.Duration {
		return each(len(ids), func(i int) { found[i%len(found)] = must(db.Similar(ctx, ids[i], k)) })
	}
	cold := search(others[:10])
	search(others)
	warm, memory := search(ids), liveHeap()
	runtime.GOMAXPROCS(threads)
	exact := must(db.SimilarToEach(ctx, ids, k, query.Exact()))

	vectors := unitVectors(db, order)
	runtime.GOMAXPROCS(1)
	scanned := each(min(len(ids), 100), func(i int) { scanAll(vectors, must(strconv.Atoi(ids[i]))) })
	size := float64(4*len(vectors.Data)) / 1e6
	fmt.Printf("%d nodes, %d searches, one thread\n", order, len(ids))
	fmt.Printf("scan     recall 1.000  %8.3f ms  %4.0f MB\n", scanned.Seconds()*1e3, size)
	fmt.Printf("gelsumm  recall %.3f  %8.3f ms  %4.0f MB of live heap: %.1f times as fast, in %.2f of the memory; with empty caches %.1f ms\n",
		recallOf(found, exact), warm.Seconds()*1e3, memory, scanned.Seconds()/warm.Seconds(), memory/size, cold.Seconds()*1e3)
	if *peer != "" {
		comparePeer(dir, vectors, ids)
	}
}

func build(folder string) {
	g, _, err := generate.Graph(generate.Default(*nodes))
	check(err)
	db := must(query.Open(folder, nil))
	began := time.Now()
	must(db.Import(ctx, func(l *query.Loader) error {
		for u := range uint32(g.Order()) {
			targets, _ := g.Neighbors(u)
			for _, v := range targets {
				if u < v {
					check(l.AddEdge(strconv.Itoa(int(u)), strconv.Itoa(int(v)), 1))
				}
			}
		}
		return nil
	}, nil))
	check(db.Train(ctx, query.Settings{}))
	fmt.Printf("imported and trained in %.0f s\n", time.Since(began).Seconds())
	check(db.Close())
}

// each returns the mean time of n calls.
func each(n int, call func(i int)) time.Duration {
	began := time.Now()
	for i := range n {
		call(i)
	}
	return time.Since(began) / time.Duration(n)
}

// liveHeap returns megabytes.
func liveHeap() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc) / 1e6
}

func unitVectors(db *query.DB, order int) dense.Matrix {
	e := must(db.Export(ctx))
	vectors := dense.New(order, e.Dim())
	for id, vector := range e.All() {
		simd.Axpy(float32(1/math.Sqrt(float64(simd.Dot(vector, vector)))), vector, vectors.Row(must(strconv.Atoi(id))))
	}
	return vectors
}

// scanAll returns the greatest cosines with node u, in ascending order.
func scanAll(vectors dense.Matrix, u int) []float32 {
	best, target := slices.Repeat([]float32{-1}, k), vectors.Row(u)
	for v := range vectors.Rows {
		if score := simd.Dot(target, vectors.Row(v)); score > best[0] && v != u {
			best[0] = score
			slices.Sort(best)
		}
	}
	return best
}

//go:embed hnsw.py
var peerScript string

// comparePeer has hnswlib index the same vectors and search from the same nodes.
func comparePeer(dir string, vectors dense.Matrix, ids []string) {
	path := filepath.Join(dir, "vectors.f32")
	check(wholefile.Write(path, func(w io.Writer) error { return binary.Write(w, binary.LittleEndian, vectors.Data) }))
	defer os.Remove(path)
	command := exec.CommandContext(ctx, *peer, append([]string{"-c", peerScript, path, strconv.Itoa(vectors.Cols)}, ids...)...)
	command.Stdout, command.Stderr = os.Stdout, os.Stderr
	check(command.Run())
}
