package query

import (
	"bytes"
	"cmp"
	"errors"
	"log/slog"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query/internal/edit"
)

// awaitNoFiles waits for the Embeddings that are garbage to give up their files.
func awaitNoFiles(t *testing.T) {
	t.Helper()
	for began := time.Now(); spill.Bytes() > 0; runtime.GC() {
		if time.Since(began) > time.Minute {
			t.Fatalf("%d bytes of files are left", spill.Bytes())
		}
	}
}

// countFiles counts the files that the database makes from now on.
func countFiles(db *DB) *int {
	files := new(int)
	db.local().env.Spill.Room = func(int) error {
		*files++
		return nil
	}
	return files
}

// repeated loads a ring of 500 nodes with chords, giving each of its edges many times.
func repeated(edges int) func(*Loader) error {
	return func(l *Loader) (err error) {
		for i := uint32(0); int(i) < edges && err == nil; i++ {
			err = l.AddEdge(name(i%500), name((i+1+i/500%20)%500), 1)
		}
		return err
	}
}

const spillingBudget = budget.Base + 20<<20

func TestSpillingChangesNoResult(t *testing.T) {
	typed := func(l *Loader) (err error) {
		for i := range uint32(40_000) {
			err = cmp.Or(err, l.AddTypedEdge(TypedEdge{Source: name(i % 400), Target: name(i * i % 397), Type: "saw", Directed: true, Weight: 1, Time: edit.TimeOf(int64(i))}))
		}
		return cmp.Or(err, l.AddEdge("1", "plain", 2))
	}
	run := func(machine int) (results []any, files int) {
		db := open(t, t.TempDir(), Options{NoSync: true, Threads: 1, Refresh: RefreshOnRequest})
		db.local().env.Budget.Machine = machine
		made := countFiles(db)
		planted(t, db, 400)
		must(t, db.Update(t.Context(), func(tx *Tx) error { return tx.RemoveNode("7") }))
		for _, s := range []Settings{
			{}, {Ratio: 0.3, Whiten: 1}, {Ratio: 0.3, Summarizer: "graclus", Samples: 50}, {Window: 1},
			{Model: "deepwalk", Walks: 1, WalkLength: 10}, {Model: "line", Samples: 5},
		} {
			s.Dim = 8
			must(t, db.Train(t.Context(), s))
			results = append(results, exported(t, db))
		}
		for _, load := range []func(*Loader) error{repeated(70_000), typed, typed} {
			_, err := db.Import(t.Context(), load, &ImportOptions{SumDuplicates: true})
			must(t, cmp.Or(err, db.Train(t.Context(), Settings{Dim: 8}), db.Check(t.Context())))
			results = append(results, allEdges(t, db), exported(t, db))
		}
		outliers, err := db.Outliers(t.Context(), 5)
		must(t, err)
		return append(results, outliers), *made
	}
	want, none := run(0)
	got, files := run(1)
	for i := range want {
		if !reflect.DeepEqual(got[i], want[i]) {
			t.Errorf("result %d differs", i)
		}
	}
	if awaitNoFiles(t); none > 0 || files < len(want) {
		t.Errorf("made %d files with memory to spare, and %d without", none, files)
	}
}

func TestEdgesOverTheBudgetSpillAndAFullDiskStoresNothing(t *testing.T) {
	db := open(t, t.TempDir(), Options{MemoryBytes: spillingBudget, NoSync: true, Threads: 1})
	failures := 0
	for ; ; failures++ {
		left := failures
		db.local().env.Spill.Room = func(int) error {
			if left--; left < 0 {
				return ErrDiskFull
			}
			return nil
		}
		report, err := db.Import(t.Context(), repeated(500_000), nil)
		if spill.Bytes() > 0 {
			t.Fatalf("%d bytes of files are left after %v", spill.Bytes(), err)
		}
		if err == nil && report.Edges == 10_000 {
			break
		}
		if wantError(t, err, ErrDiskFull); statsOf(t, db).Nodes > 0 || strings.Contains(err.Error(), "panic") {
			t.Fatalf("stored %d nodes after %v", statsOf(t, db).Nodes, err)
		}
	}
	if edges := statsOf(t, db).Edges; failures < 5 || edges != 10_000 {
		t.Errorf("%d edges are stored after %d failures", edges, failures)
	}
}

func TestAnEmbeddingKeepsItsFilesUntilItIsGarbage(t *testing.T) {
	options := &Options{MemoryBytes: spillingBudget, SpillDir: t.TempDir(), Threads: 1}
	want, _, err := Embed(t.Context(), repeated(10_000), Settings{Dim: 8}, nil, &Options{Threads: 1})
	must(t, err)
	got, _, err := Embed(t.Context(), repeated(500_000), Settings{Dim: 8}, nil, options)
	must(t, err)
	runtime.GC()
	runtime.GC()
	if spill.Bytes() == 0 || !reflect.DeepEqual(collect(got), collect(want)) {
		t.Errorf("the vectors differ, or nothing has spilled: %d bytes", spill.Bytes())
	}
	awaitNoFiles(t)
	options.SpillDir += "/absent"
	if _, _, err = Embed(t.Context(), repeated(500_000), Settings{Dim: 8}, nil, options); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("got %v, want an error that names the folder", err)
	}
}

func TestTheDefaultRatioIsLoweredUntilTheRowsFit(t *testing.T) {
	var log bytes.Buffer
	options := Options{MemoryBytes: budget.Base + 9<<20, Threads: 1, Logger: slog.New(slog.NewTextHandler(&log, nil))}
	db, load := open(t, "", options), loadOf(testgraphs.Planted(1, 10_000, 4, 2, false))
	_, err := db.Import(t.Context(), load, nil)
	must(t, err)
	wide := Settings{Model: "line", Dim: 384, Samples: 1, Ratio: 0.2}
	var refusal *budget.Error
	if err := db.Train(t.Context(), wide); !errors.As(err, &refusal) {
		t.Fatalf("a ratio that was asked for gave %v", err)
	}
	wide.Ratio = 0
	must(t, db.Train(t.Context(), wide))
	e, _, err := Embed(t.Context(), load, wide, nil, &options)
	must(t, err)
	stored, err := db.Export(t.Context())
	must(t, err)
	if sizes := []int{stored.Summary().Supernodes, e.Summary().Supernodes}; slices.Min(sizes) < 1000 || slices.Max(sizes) >= 2000 {
		t.Errorf("the summaries have %v supernodes", sizes)
	}
	if strings.Count(log.String(), "ratio is lowered") < 2 {
		t.Errorf("the log says %q", log.String())
	}
	db.local().env.Budget.Bytes, wide.Ratio = refusal.Need, 0.2
	must(t, db.Train(t.Context(), wide))
}
