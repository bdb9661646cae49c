package main

import (
	"bytes"
	_ "embed"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"

	"github.com/gelsumm/gelsumm/internal/atomicfile"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/generate"
	"github.com/gelsumm/gelsumm/query"
)

//go:embed hnsw.py
var peerScript string

// speed compares the time of searches with hnswlib's. It keeps its database, and hnswlib's index, in dir for the next run.
func speed(dir string) {
	folder := filepath.Join(dir, "db")
	db, err := query.Open(folder, &query.Options{ReadOnly: true})
	if errors.Is(err, query.ErrNoDatabase) {
		build(folder)
		db, err = query.Open(folder, &query.Options{ReadOnly: true})
	}
	check(err)
	scratch := must(os.MkdirTemp(dir, "run"))
	defer os.RemoveAll(scratch)
	ids, vectors := unitVectors(db)
	check(db.Close())
	rows := make([]int, len(ids))
	for i := range rows {
		rows[i] = i
	}
	n := min(*queries, len(ids)/4)
	rows = shuffled(rows)[:4*n]
	chosen := make([]string, len(rows))
	for i, row := range rows {
		chosen[i] = ids[row]
	}
	fmt.Printf("%d nodes, %d searches\n", len(ids), n)

	copied := filepath.Join(scratch, "db")
	check(os.CopyFS(copied, os.DirFS(folder)))
	ours := figuresOf(must(os.Executable()), append([]string{"timer", copied}, chosen...)...)
	printFigures(ours)
	if *peer != "" {
		h := timePeer(dir, scratch, vectors, rows[:n])
		fmt.Printf("hnswlib at ef %.0f: recall %.3f, %.3f ms on one thread, %.0f MB; gelsumm is %.1f times as fast\n",
			h["ef"], h["recall"], h["warm"], h["megabytes"], h["warm"]/ours["warm"])
	}
}

func printFigures(figures map[string]float64) {
	for _, row := range []struct{ name, text string }{
		{"warm", "ms a search, warm, on one thread"},
		{"recall", "its recall"},
		{"heap", "MB of live heap then"},
		{"batch", "ms a search in a batch, warm"},
		{"first", "ms for the first search"},
		{"cold", "ms a search for the next ones"},
		{"written", "ms a search after a write each, on one thread"},
		{"written recall", "the recall after those writes"},
	} {
		fmt.Printf("%-48s %9.3f\n", row.text, figures[row.name])
	}
}

// build imports and trains the file of edges, or else a generated graph.
func build(folder string) {
	db := must(query.Open(folder, nil))
	must(db.Import(ctx, func(l *query.Loader) error {
		if *edgeFile != "" {
			readEdges(*edgeFile, l)
			return nil
		}
		g, _, err := generate.Graph(generate.Default(*nodes))
		check(err)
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
	check(errors.Join(db.Train(ctx, query.Settings{}), db.Close()))
}

// unitVectors returns the nodes that have a vector.
func unitVectors(db *query.DB) (ids []string, vectors dense.Matrix) {
	e := must(db.Export(ctx))
	vectors = dense.Matrix{Cols: e.Dim(), Data: make([]float32, 0, must(db.Stats()).Nodes*e.Dim())}
	for id, vector := range e.All() {
		if !dense.AllZero(vector) {
			ids, vectors.Data, vectors.Rows = append(ids, id), append(vectors.Data, vector...), vectors.Rows+1
		}
	}
	dense.NormalizeRows(vectors)
	return ids, vectors
}

// timePeer has hnswlib index the same vectors and search from these rows of them.
func timePeer(dir, scratch string, vectors dense.Matrix, rows []int) map[string]float64 {
	path := filepath.Join(scratch, "vectors.f32")
	check(atomicfile.Write(path, func(w io.Writer) error { return binary.Write(w, binary.LittleEndian, vectors.Data) }))
	args := []string{"-c", peerScript, path, strconv.Itoa(vectors.Cols), filepath.Join(dir, "index.hnsw")}
	for _, row := range rows {
		args = append(args, strconv.Itoa(row))
	}
	return figuresOf(*peer, args...)
}

// figuresOf runs a program that prints a JSON object of numbers.
func figuresOf(program string, args ...string) (figures map[string]float64) {
	var output bytes.Buffer
	command := exec.CommandContext(ctx, program, args...)
	command.Stdout, command.Stderr = &output, os.Stderr
	check(command.Run())
	check(json.Unmarshal(output.Bytes(), &figures))
	return figures
}
