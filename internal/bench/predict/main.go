//go:build unix

// Command predict measures the processor time of a first prediction, by default and with gcn, and of later ones.
//
//	predict DATASET
//
// DATASET is a folder with edges.tsv, features.svm, labels.tsv and split.tsv, which may be compressed.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"syscall"
	"time"

	_ "github.com/gelsumm/gelsumm/embed/gnn"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func processorTime(work func()) time.Duration {
	var before, after syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &before))
	work()
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &after))
	return time.Duration(after.Utime.Nano() + after.Stime.Nano() - before.Utime.Nano() - before.Stime.Nano())
}

// measure returns the time of the first prediction in a new database, and the mean of one for each node.
func measure(dataset, model string) (first, later time.Duration) {
	ctx, dir := context.Background(), must(os.MkdirTemp("", "predict"))
	defer os.RemoveAll(dir)
	db := must(query.Open(dir, &query.Options{NoSync: true}))
	defer db.Close()
	find := func(name string) []string { return must(filepath.Glob(filepath.Join(dataset, name+"*"))) }
	files := graphio.Files{Edges: find("edges.tsv"), Features: find("features.svm"), Labels: find("labels.tsv"), Split: find("split.tsv")}
	must(files.Import(ctx, db, nil))
	var ids []string
	check(db.View(ctx, func(s *query.Snapshot) error {
		for node := range s.Nodes() {
			ids = append(ids, node.ID)
		}
		return nil
	}))
	first = processorTime(func() { must(db.Predict(ctx, ids[:1], query.UseModel(model))) })
	later = processorTime(func() {
		for i := range ids {
			must(db.Predict(ctx, ids[i:i+1], query.UseModel(model)))
		}
	})
	return first, later / time.Duration(len(ids))
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: predict DATASET")
	}
	first, later := measure(os.Args[1], "")
	gcn, _ := measure(os.Args[1], "gcn")
	fmt.Printf("first %v, which is %.2f times gcn's; later %v\n", first.Round(time.Millisecond), float64(first)/float64(gcn), later)
}
