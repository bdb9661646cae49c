package query

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"maps"
	"math"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dgraph-io/badger/v4"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query/internal/edit"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

var quick = Settings{Dim: 8, Ratio: 0.2}

func TestAMistypedPathOrBadOptionCreatesNothing(t *testing.T) {
	t.Parallel()
	dir := filepath.Join(t.TempDir(), "typo")
	for _, c := range []struct {
		options Options
		want    error
	}{
		{Options{MustExist: true}, ErrNoDatabase}, {Options{ReadOnly: true}, ErrNoDatabase},
		{Options{Threads: -1}, ErrBadSetting}, {Options{MaxDrift: math.NaN()}, ErrBadSetting},
		{Options{InMemory: true}, ErrBadSetting}, {Options{Graph: strings.Repeat("g", 256)}, ErrInvalid},
	} {
		_, err := Open(dir, &c.options)
		wantError(t, err, c.want)
		_, err = os.Stat(dir)
		wantError(t, err, fs.ErrNotExist)
	}
	_, err := Open("", nil)
	wantError(t, err, ErrBadSetting)
}

func TestGraphsAreSeparate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := open(t, dir, Options{Graph: "a"})
	other, err := db.Graph("ab")
	must(t, err)
	setEdges(t, db, Edge{"x", "y", 1})
	setEdges(t, other, Edge{"p", "q", 1}, Edge{"q", "r", 1})
	_, err = db.Vector(t.Context(), "p")
	wantError(t, err, ErrUnknownNode)
	vectorOf(t, other, "p")
	if names, err := db.Graphs(); err != nil || !slices.Equal(names, []string{"a", "ab"}) {
		t.Errorf("the graphs are %v, %v", names, err)
	}

	must(t, db.DropGraph(t.Context(), "ab"))
	wantError(t, db.DropGraph(t.Context(), "ab"), ErrNoGraph)
	if names, _ := db.Graphs(); !slices.Equal(names, []string{"a"}) || statsOf(t, db).Edges != 1 {
		t.Errorf("after a drop the graphs are %v", names)
	}
	setEdges(t, other, Edge{"s", "t", 1})
	if stats := statsOf(t, other); stats.Nodes != 2 || len(stats.Models) != 0 {
		t.Errorf("a graph made again under a dropped name has %+v", stats)
	}
	must(t, errors.Join(other.Check(t.Context()), db.Close()))
	_, err = Open(dir, &Options{Graph: "typo", ReadOnly: true})
	wantError(t, err, ErrNoGraph)
}

func TestAnApplicationsOwnBadger(t *testing.T) {
	t.Parallel()
	lent, err := badger.Open(badger.DefaultOptions(t.TempDir()).WithLogger(nil).WithMemTableSize(8 << 20))
	must(t, err)
	defer lent.Close()
	must(t, lent.Update(func(txn *badger.Txn) error { return txn.Set([]byte("mine"), []byte("kept")) }))
	db := open(t, "", Options{Badger: lent})
	planted(t, db, 50)
	before := vectorOf(t, db, "1")
	_, err = Open("", &Options{Badger: lent})
	wantError(t, err, ErrInUse)
	must(t, db.Close())

	db = open(t, "", Options{Badger: lent})
	if after := vectorOf(t, db, "1", NoTrain()); !slices.Equal(before, after) {
		t.Error("the vector changed on reopening")
	}
	must(t, errors.Join(db.DropGraph(t.Context(), DefaultGraph), db.Close()))
	var keys []string
	must(t, lent.View(func(txn *badger.Txn) error {
		items := txn.NewIterator(badger.IteratorOptions{})
		defer items.Close()
		for items.Rewind(); items.Valid(); items.Next() {
			keys = append(keys, string(items.Item().Key()))
		}
		return nil
	}))
	if !slices.Equal(keys, []string{"mine", "\xffgelsumm\x00format"}) {
		t.Errorf("after dropping the graph the keys are %q", keys)
	}
}

func TestAFailedImportChangesNothing(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	planted(t, db, 100)
	must(t, db.Train(t.Context(), quick))
	before, vectors := statsOf(t, db), exported(t, db)
	larger := loadOf(testgraphs.Planted(2, 1500, 4, 3, false))

	_, err := db.Import(t.Context(), func(l *Loader) error { return errors.Join(larger(l), l.AddEdge("a", "b", -1)) }, nil)
	wantError(t, err, ErrInvalid)
	for _, stopAt := range []string{"store", "summarize"} {
		ctx, cancel := context.WithCancel(t.Context())
		db.local().env.Reporter.Progress = func(stage string, _, _ int) {
			if stage == stopAt {
				cancel()
			}
		}
		_, err = db.Import(ctx, larger, nil)
		wantError(t, err, context.Canceled)
	}
	if after := statsOf(t, db); !reflect.DeepEqual(before, after) || !reflect.DeepEqual(vectors, exported(t, db)) {
		t.Errorf("the graph went from %+v to %+v", before, after)
	}
}

func TestImportCombinesWithStoredEdges(t *testing.T) {
	t.Parallel()
	for _, nodes := range []int{2, 100} { // a new edition, and a transaction
		db := open(t, "", Options{})
		planted(t, db, nodes)
		setEdges(t, db, Edge{"a", "b", 2})
		for _, c := range []struct {
			sum          bool
			weight, want float64
		}{{false, 1, 2}, {false, 3, 3}, {true, 1, 5}} {
			report, err := db.Import(t.Context(), func(l *Loader) error {
				return errors.Join(l.AddEdge("a", "b", c.weight), l.AddEdge("b", "a", c.weight), l.AddEdge("a", "a", 1))
			}, &ImportOptions{SumDuplicates: c.sum})
			must(t, errors.Join(err, db.View(t.Context(), func(s *Snapshot) error {
				if got := s.Weight("b", "a"); got != c.want || report != (ImportReport{Nodes: 2, Edges: 1, Duplicates: 1, SelfLoops: 1}) {
					t.Errorf("%+v gives weight %v and %+v", c, got, report)
				}
				return nil
			})))
		}
	}
}

func TestATransactionRefusesBadInput(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	var escaped *Tx
	must(t, db.Update(t.Context(), func(tx *Tx) error {
		escaped = tx
		for _, err := range []error{
			tx.SetEdge("a", "a", 1), tx.SetEdge("a", "b", 0), tx.SetEdge("a", "b", math.Inf(1)), tx.SetEdge("a", "", 1),
			tx.AddNode("\xff"), tx.AddNode(strings.Repeat("x", 5000)), tx.SetSplit("a", "dev"), tx.SetLabels("a", ""),
			tx.SetFeatures("a", []uint32{1}, []float32{float32(math.NaN())}), tx.SetFeatures("a", []uint32{2, 1}, []float32{1, 1}),
		} {
			wantError(t, err, ErrInvalid)
		}
		return nil
	}))
	wantError(t, escaped.AddNode("late"), ErrClosed)
	wantError(t, db.Update(t.Context(), func(tx *Tx) error {
		for range edit.MaxPerTransaction + 1 {
			_ = tx.AddNode("a")
		}
		return nil
	}), ErrTooLarge)
	if stats := statsOf(t, db); stats.Nodes != 0 {
		t.Errorf("%d nodes were stored", stats.Nodes)
	}
}

func TestASnapshotDoesNotSeeLaterWrites(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	setEdges(t, db, Edge{"a", "b", 1})
	must(t, db.View(t.Context(), func(s *Snapshot) error {
		must(t, db.Update(t.Context(), func(tx *Tx) error { return errors.Join(tx.RemoveNode("b"), tx.SetEdge("a", "c", 2)) }))
		if got := maps.Collect(s.Neighbors("a")); !maps.Equal(got, map[string]float64{"b": 1}) {
			t.Errorf("the snapshot has neighbours %v", got)
		}
		return nil
	}))
}

func TestBackupAndRestore(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	planted(t, db, 200)
	must(t, db.Train(t.Context(), quick))
	var backup bytes.Buffer
	must(t, db.Backup(t.Context(), &backup))

	dir, flipped := filepath.Join(t.TempDir(), "copy"), bytes.Clone(backup.Bytes())
	flipped[len(flipped)/2] ^= 1
	for _, bad := range [][]byte{nil, []byte("text"), backup.Bytes()[:backup.Len()-1], backup.Bytes()[:backup.Len()/2], flipped} {
		if Restore(t.Context(), dir, bytes.NewReader(bad)) == nil {
			t.Fatalf("a bad backup of %d bytes was restored", len(bad))
		}
		_, err := os.Stat(dir)
		wantError(t, err, fs.ErrNotExist)
	}
	must(t, Restore(t.Context(), dir, bytes.NewReader(backup.Bytes())))
	if Restore(t.Context(), dir, bytes.NewReader(backup.Bytes())) == nil {
		t.Error("a backup was restored over a database")
	}
	if restored := open(t, dir, Options{ReadOnly: true}); !reflect.DeepEqual(exported(t, restored), exported(t, db)) {
		t.Error("the restored vectors differ")
	}
}

func TestCheckFindsDamageAndRepairRebuilds(t *testing.T) {
	t.Parallel()
	summary := func(w *store.Writer) store.TableGroup { return model.Read(&w.View).Find("").Summary }
	for what, damage := range map[string]func(*store.Writer){
		"membership": func(w *store.Writer) {
			w.SetCell(summary(w).Table('p'), 0, index.Membership(&w.View, summary(w)).At(0)^1)
		},
		"superedge": func(w *store.Writer) { w.List(summary(w).Table('w'), 0).Set(1, 99, 1) },
		"members":   func(w *store.Writer) { w.List(index.Read(&w.View).Default.Table('m'), 0).Set(0, 0, 0) },
		"row": func(w *store.Writer) {
			w.SetRow(model.Read(&w.View).Find("").TableGroup.Table('r'), 0, slices.Repeat([]float32{float32(math.NaN())}, quick.Dim))
		},
	} {
		db := open(t, "", Options{})
		planted(t, db, 100)
		must(t, db.Train(t.Context(), quick))
		must(t, db.local().graph.Write(t.Context(), func(w *store.Writer) error { damage(w); return nil }))
		wantError(t, db.Check(t.Context()), ErrDamaged)
		if rebuilt, err := db.Repair(t.Context()); err != nil || rebuilt != 1 || db.Check(t.Context()) != nil {
			t.Errorf("repairing the %s gives %d, %v", what, rebuilt, err)
		}
	}

	db := open(t, "", Options{})
	setEdges(t, db, Edge{"a", "b", 1})
	must(t, db.local().graph.Write(t.Context(), func(w *store.Writer) error { w.EdgeList(0).Set(1, 2, 1); return nil }))
	_, err := db.Repair(t.Context())
	wantError(t, err, ErrDamaged)
	must(t, db.Close())
}
