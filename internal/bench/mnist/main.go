// Command mnist classifies digits as signals on the graph of their pixels.
//
//	go run ./internal/bench/mnist FOLDER
//
// FOLDER holds features.svm.gz and labels.tsv for images numbered from 0. It trains on the first
// 8,000 and tests on the next 2,000.
package main

import (
	"cmp"
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/gelsumm/gelsumm/embed/gnn"
	"github.com/gelsumm/gelsumm/query/graphio"
)

const side, images = 28, 10_000

// digits is the part of a graphio.Sink that features and labels need.
type digits struct {
	graphio.Sink
	pixels  [images][side * side]float32
	classes [images]int
}

func (d *digits) AddNode(string) error { return nil }

func (d *digits) SetFeatures(id string, indices []uint32, values []float32) error {
	image, err := strconv.Atoi(id)
	for i, pixel := range indices {
		d.pixels[image][pixel] = values[i] / 255
	}
	return err
}

func (d *digits) AddLabel(id, label string) error {
	image, err := strconv.Atoi(id)
	if err == nil {
		d.classes[image], err = strconv.Atoi(label)
	}
	return err
}

// grid joins each pixel to its 8 nearest, with weights exp(−distance²/σ²).
func grid() (edges []gnn.Edge) {
	const nearest, sigmaSquared = 8, 2
	for u := range side * side {
		squared := func(v int) int { return (u/side-v/side)*(u/side-v/side) + (u%side-v%side)*(u%side-v%side) }
		others := make([]int, side*side)
		for v := range others {
			others[v] = v
		}
		slices.SortStableFunc(others, func(a, b int) int { return cmp.Compare(squared(a), squared(b)) })
		for _, v := range others[1 : 1+nearest] {
			edges = append(edges, gnn.Edge{A: u, B: v, Weight: math.Exp(-float64(squared(v)) / sigmaSquared)})
		}
	}
	return edges
}

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	var options gnn.SignalOptions
	flag.Uint64Var(&options.Seed, "seed", 0, "seeds the training")
	validate := flag.Bool("validate", false, "hold out the last 1,000 training images, and leave the test images alone")
	flag.Parse()
	ctx, d := context.Background(), new(digits)
	features, labels := filepath.Join(flag.Arg(0), "features.svm.gz"), filepath.Join(flag.Arg(0), "labels.tsv")
	must(graphio.ReadFeatures(ctx, must(os.Open(features)), d, graphio.Options{Name: features}))
	must(graphio.ReadLabels(ctx, must(os.Open(labels)), d, graphio.Options{Name: labels}))
	signals := make([][]float32, images)
	for i := range signals {
		signals[i] = d.pixels[i][:]
	}
	split, end := 8000, images
	if *validate {
		split, end = 7000, 8000
	}
	classifier := must(gnn.TrainSignals(ctx, grid(), signals[:split], d.classes[:split], &options))
	right := 0
	for i, p := range must(classifier.Probabilities(ctx, signals[split:end])) {
		if slices.Index(p, slices.Max(p)) == d.classes[split+i] {
			right++
		}
	}
	fmt.Printf("%.2f%% of %d images\n", 100*float64(right)/float64(end-split), end-split)
}
