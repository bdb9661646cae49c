package query

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

// mustRun runs a program in a folder.
func mustRun(b *testing.B, dir, program string, args ...string) {
	command := exec.CommandContext(b.Context(), program, args...)
	command.Dir = dir
	if output, err := command.CombinedOutput(); err != nil {
		b.Fatalf("%s: %v\n%s", command, err, output)
	}
}

func buildCommand(b *testing.B) string {
	gelsumm := filepath.Join(b.TempDir(), "gelsumm")
	mustRun(b, "..", "go", "build", "-o", gelsumm, "./cmd/gelsumm")
	return gelsumm
}

// updateFolder returns a folder with a file "lines" of new edges, and perhaps a trained database "db".
func updateFolder(b *testing.B, gelsumm string, trained bool, nodes, count int) string {
	dir := b.TempDir()
	var edges, lines []byte
	for _, e := range newEdges(count, nodes) {
		lines = fmt.Appendln(lines, "+", e.A, e.B)
	}
	must(b, os.WriteFile(filepath.Join(dir, "lines"), lines, 0o600))
	if trained {
		testgraphs.EachEdge(socialGraph(nodes), func(u, v uint32, _ float64) { edges = fmt.Appendln(edges, name(u), name(v)) })
		must(b, os.WriteFile(filepath.Join(dir, "edges.txt"), edges, 0o600))
		mustRun(b, dir, gelsumm, "import", "db", "edges.txt")
		mustRun(b, dir, gelsumm, "train", "db")
	}
	return dir
}

// BenchmarkUpdateCommand times `gelsumm update` from start to exit.
func BenchmarkUpdateCommand(b *testing.B) {
	gelsumm := buildCommand(b)
	for _, load := range []struct {
		start        string
		nodes, lines int
	}{{"empty", 20_000, 100_000}, {"trained", 20_000, 100_000}, {"trained", 300_000, 200_000}} {
		b.Run(fmt.Sprintf("%s/nodes=%d", load.start, load.nodes), func(b *testing.B) {
			dir := updateFolder(b, gelsumm, load.start == "trained", load.nodes, load.lines)
			took := seconds(func() { mustRun(b, dir, gelsumm, "update", "db", "lines") })
			mustRun(b, dir, gelsumm, "check", "db")
			b.ReportMetric(float64(load.lines)/took, "edges/s")
		})
	}
}

// BenchmarkOpeningAfterAKill kills `gelsumm update` after 1 to 12 seconds of a stream that fills its journal more than once.
func BenchmarkOpeningAfterAKill(b *testing.B) {
	gelsumm := buildCommand(b)
	dir := updateFolder(b, gelsumm, true, 600_000, 3_000_000)
	var waits []float64
	for lasted := range 12 {
		killed := b.TempDir()
		must(b, os.CopyFS(killed, os.DirFS(filepath.Join(dir, "db"))))
		ctx, cancel := context.WithTimeout(b.Context(), time.Duration(1+lasted)*time.Second)
		if exec.CommandContext(ctx, gelsumm, "update", killed, filepath.Join(dir, "lines")).Run() == nil {
			b.Fatal("the stream ended before the kill")
		}
		cancel()
		var db *DB
		waits = append(waits, seconds(func() { db = open(b, killed, Options{Refresh: RefreshOnRequest}) }))
		must(b, errors.Join(db.Check(b.Context()), db.Close(), os.RemoveAll(killed)))
	}
	slices.Sort(waits)
	b.ReportMetric(waits[len(waits)/2], "s/median")
	b.ReportMetric(waits[len(waits)-1], "s/longest")
}

// waitsDuring returns the sorted milliseconds of synced Updates of one edge, a millisecond apart, while work runs.
// It takes the edges from the front of a list.
func waitsDuring(b *testing.B, db *DB, edges *[]Edge, work func() error) (waits []float64) {
	done := make(chan error, 1)
	go func() { done <- work() }()
	for ; len(done) == 0 || len(waits) == 0; *edges = (*edges)[1:] {
		waits = append(waits, 1e3*seconds(func() { setEdges(b, db, (*edges)[0]) }))
		time.Sleep(time.Millisecond)
	}
	must(b, <-done)
	slices.Sort(waits)
	return waits
}

// BenchmarkUpdateWaits compares the longest Update during other work on a trained graph of 1.5 million edges,
// and in the two seconds of tidying up after it, with the 99th percentile while there is none.
func BenchmarkUpdateWaits(b *testing.B) {
	const nodes, imported = 300_000, 150_000
	db := trainedDB(b, socialGraph(nodes), Options{})
	edges := newEdges(1_000_000, nodes+nodes/100) // some bring a new node
	toImport, edges := edges[:imported], edges[imported:]
	rest := func() error { time.Sleep(2 * time.Second); return nil }
	importing := func(edges []Edge) func() error {
		return func() error {
			_, err := db.Import(b.Context(), func(l *Loader) (err error) {
				for _, e := range edges {
					err = errors.Join(err, l.AddEdge(e.A, e.B, e.Weight))
				}
				return err
			}, nil)
			return err
		}
	}
	for _, during := range []struct {
		name string
		work func() error
	}{
		{"nothing", rest},
		{"import=20000", importing(toImport[:20_000])},
		{"import=130000", importing(toImport[20_000:])},
		{"training", func() error { return db.Train(b.Context(), Settings{Seed: 1}) }},
	} {
		b.Run(during.name, func(b *testing.B) {
			idle, took := waitsDuring(b, db, &edges, rest), 0.0
			busy := waitsDuring(b, db, &edges, func() (err error) {
				took = seconds(func() { err = during.work() })
				return errors.Join(err, rest())
			})
			usual, longest := idle[len(idle)*99/100], busy[len(busy)-1]
			b.ReportMetric(took, "s")
			b.ReportMetric(usual, "idle-p99-ms")
			b.ReportMetric(busy[len(busy)*99/100], "p99-ms")
			b.ReportMetric(longest, "longest-ms")
			b.ReportMetric(longest/usual, "longest/idle-p99")
		})
	}
	must(b, db.Check(b.Context()))
}
