// Generate writes edges.tsv and labels.tsv of a seeded graph with hubs and planted communities.
//
//	go run ./internal/bench/generate -nodes 1000000 -o DIR
package main

import (
	"bufio"
	"errors"
	"flag"
	"io"
	"log"
	"os"
	"path/filepath"
	"strconv"

	"github.com/gelsumm/gelsumm/internal/atomicfile"
	"github.com/gelsumm/gelsumm/internal/generate"
)

func main() {
	log.SetFlags(0)
	s := generate.Default(100_000)
	flag.IntVar(&s.Nodes, "nodes", s.Nodes, "nodes")
	flag.IntVar(&s.Communities, "communities", 0, "communities (default one for each thousand nodes)")
	flag.Float64Var(&s.Degree, "degree", s.Degree, "the mean degree")
	flag.Float64Var(&s.Mixing, "mixing", s.Mixing, "the share of edges that ignore communities")
	flag.IntVar(&s.Hub, "hub", 0, "further `edges` of one node")
	flag.Uint64Var(&s.Seed, "seed", s.Seed, "the seed")
	stream := flag.Bool("stream", false, "write edges as they are drawn, unsorted and with repeats, and hold none")
	dir := flag.String("o", "", "the `folder` to write to (required)")
	flag.Parse()
	if s.Communities == 0 {
		s.Communities = generate.Default(s.Nodes).Communities
	}
	draw := drawSorted
	if *stream {
		draw = generate.Draw
	}
	if err := write(*dir, s, draw); err != nil {
		log.Fatal(err)
	}
}

func write(dir string, s generate.Settings, draw drawing) error {
	if dir == "" {
		return errors.New("name a folder with -o")
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	var community []uint32
	err := writePairs(filepath.Join(dir, "edges.tsv"), func(yield func(a, b uint32)) (err error) {
		community, err = draw(s, yield)
		return err
	})
	if err != nil {
		return err
	}
	return writePairs(filepath.Join(dir, "labels.tsv"), func(yield func(a, b uint32)) error {
		for u, c := range community {
			yield(uint32(u), c)
		}
		return nil
	})
}

// A drawing yields a graph's edges, and returns each node's community.
type drawing func(s generate.Settings, yield func(u, v uint32)) ([]uint32, error)

// drawSorted holds the graph in memory, to yield each edge once and in order.
func drawSorted(s generate.Settings, yield func(u, v uint32)) ([]uint32, error) {
	g, community, err := generate.Graph(s)
	if err != nil {
		return nil, err
	}
	for u := range uint32(g.Order()) {
		targets, _ := g.Neighbors(u)
		for _, v := range targets {
			if u < v {
				yield(u, v)
			}
		}
	}
	return community, nil
}

func writePairs(path string, pairs func(yield func(a, b uint32)) error) error {
	return atomicfile.Write(path, func(w io.Writer) error {
		buffered := bufio.NewWriter(w)
		err := pairs(func(a, b uint32) {
			line := append(strconv.AppendUint(buffered.AvailableBuffer(), uint64(a), 10), '\t')
			_, _ = buffered.Write(append(strconv.AppendUint(line, uint64(b), 10), '\n')) // Flush reports a failure
		})
		return errors.Join(err, buffered.Flush())
	})
}
