// Command gcn prints the seconds that gcn takes from a graph in memory to restored vectors, summarizing
// included. internal/bench/pyg.py runs it.
//
//	gcn [flags] NODES EDGES FEATURES LABELS SPLIT
package main

import (
	"context"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"runtime/pprof"
	"time"

	_ "github.com/gelsumm/gelsumm/embed/gnn"
	"github.com/gelsumm/gelsumm/query"
	"github.com/gelsumm/gelsumm/query/graphio"
)

func load(ctx context.Context, loader *query.Loader) error {
	for i, read := range []func(context.Context, io.Reader, graphio.Sink, graphio.Options) (graphio.Report, error){
		graphio.ReadNodes, graphio.ReadEdges, graphio.ReadFeatures, graphio.ReadLabels, graphio.ReadSplit,
	} {
		file, err := os.Open(flag.Arg(i))
		if err != nil {
			return err
		}
		defer file.Close()
		if _, err := read(ctx, file, loader, graphio.Options{Name: file.Name()}); err != nil {
			return err
		}
	}
	return nil
}

func main() {
	settings := query.Settings{Model: "gcn", Patience: query.Off, InputDropout: query.Off}
	options := query.Options{Device: "cpu"}
	flag.Float64Var(&settings.Ratio, "ratio", 1, "supernodes per node")
	flag.IntVar(&settings.Epochs, "epochs", 200, "epochs, each with a validation")
	flag.IntVar(&options.Threads, "threads", 0, "cores to use")
	profile := flag.Bool("profile", false, "write a CPU profile to standard error")
	flag.Parse()
	var began time.Time
	ctx := context.Background()
	_, _, err := query.Embed(ctx, func(loader *query.Loader) error {
		err := load(ctx, loader)
		began = time.Now()
		if err == nil && *profile {
			return pprof.StartCPUProfile(os.Stderr)
		}
		return err
	}, settings, nil, &options)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(time.Since(began).Seconds())
	pprof.StopCPUProfile()
}
