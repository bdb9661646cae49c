// Generate writes edges.tsv and labels.tsv of a seeded graph with hubs and planted communities.
//
//	go run ./internal/bench/generate -nodes 1000000 -o DIR
package main

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/gelsumm/gelsumm/internal/generate"
	"github.com/gelsumm/gelsumm/internal/wholefile"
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
	dir := flag.String("o", "", "the `folder` to write to (required)")
	flag.Parse()
	if s.Communities == 0 {
		s.Communities = generate.Default(s.Nodes).Communities
	}
	if err := write(*dir, s); err != nil {
		log.Fatal(err)
	}
}

func write(dir string, s generate.Settings) error {
	if dir == "" {
		return errors.New("name a folder with -o")
	}
	g, community, err := generate.Graph(s)
	if err != nil {
		return err
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return errors.Join(
		writePairs(filepath.Join(dir, "edges.tsv"), func(yield func(a, b uint32)) {
			for u := range uint32(g.Order()) {
				targets, _ := g.Neighbors(u)
				for _, v := range targets {
					if u < v {
						yield(u, v)
					}
				}
			}
		}),
		writePairs(filepath.Join(dir, "labels.tsv"), func(yield func(a, b uint32)) {
			for u, c := range community {
				yield(uint32(u), c)
			}
		}))
}

func writePairs(path string, pairs func(yield func(a, b uint32))) error {
	return wholefile.Write(path, func(w io.Writer) error {
		buffered := bufio.NewWriter(w)
		pairs(func(a, b uint32) { fmt.Fprintf(buffered, "%d\t%d\n", a, b) }) // Flush reports a failure
		return buffered.Flush()
	})
}
