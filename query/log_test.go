package query

import (
	"context"
	"encoding/hex"
	"errors"
	"flag"
	"fmt"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query/internal/backend"
	"github.com/gelsumm/gelsumm/query/internal/replicated"
	"github.com/gelsumm/gelsumm/store"
)

// A listLog is a log in memory, with a clock of its own, for one replica.
type listLog struct {
	replicated.Log
	machine  replicated.Machine
	now      time.Time
	messages []replicated.Message
}

func openOnList(t *testing.T, dir string) (*DB, *listLog) {
	log := &listLog{now: time.Date(2100, 1, 1, 0, 0, 0, 0, time.UTC)} // so that nothing expires in the background
	db, machine, err := replicated.Open(dir, &Options{InMemory: dir == "", NoSync: true}, log)
	must(t, err)
	t.Cleanup(func() { must(t, db.(*DB).Close()) })
	log.machine = machine
	if machine.State().Mark.Log == "" {
		must(t, machine.Join(store.Mark{Log: "list"}))
	}
	return db.(*DB), log
}

func (l *listLog) Append(ctx context.Context, w replicated.Write) (any, error) {
	m := replicated.Message{Write: w, Mark: store.Mark{Log: "list", Position: l.machine.State().Mark.Position + 1, Time: l.now.UnixNano()}}
	l.messages = append(l.messages, m)
	l.machine.Prepare(&m)
	_, err := l.machine.Apply(ctx, []*replicated.Message{&m})
	return m.Out, errors.Join(err, m.Err)
}

// replay applies messages in as few commits as it can.
func (l *listLog) replay(t *testing.T, messages []replicated.Message) {
	var rest []*replicated.Message
	for _, m := range messages {
		l.machine.Prepare(&m)
		rest = append(rest, &m)
	}
	for len(rest) > 0 {
		n, err := l.machine.Apply(t.Context(), rest)
		must(t, err)
		rest = rest[n:]
	}
}

func edgesAsText(t *testing.T, db *DB) (text string) {
	must(t, db.View(t.Context(), func(s *Snapshot) error {
		text = fmt.Sprint(slices.Collect(s.TypedEdges()), s.Types())
		return nil
	}))
	return text
}

func TestExpiryOnAReplicaGoesByTheLogsClock(t *testing.T) {
	t.Parallel()
	db, log := openOnList(t, "")
	ctx := t.Context()
	must(t, db.SetKeep(ctx, "viewed", time.Hour))
	for i := range 100 {
		log.now = log.now.Add(7 * time.Minute)
		e := TypedEdge{Source: fmt.Sprint("u", i%4), Target: fmt.Sprint("i", i%3), Type: "viewed", Weight: 1, Time: log.now.Add(time.Duration(i%5-2) * 20 * time.Minute)}
		must(t, db.Update(ctx, func(tx *Tx) error {
			old, _ := tx.TypedEdge(e.Source, e.Target, e.Type)
			return errors.Join(tx.AddWeight(e), tx.SetValue("last", fmt.Sprint(old)))
		}))
		if i%9 == 0 {
			must(t, db.Expire(ctx))
		}
	}
	if types, err := storedTypesCall.On(ctx, db.handle, none{}); err != nil || types.Named("viewed").Expired == 0 {
		t.Errorf("nothing has expired: %v", err)
	}
	other, otherLog := openOnList(t, "")
	otherLog.replay(t, log.messages)
	if got, want := edgesAsText(t, other), edgesAsText(t, db); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	must(t, errors.Join(db.Check(ctx), other.Check(ctx)))
}

func TestAKeyCountsForItsWindowAndIsThenDeleted(t *testing.T) {
	t.Parallel()
	db, log := openOnList(t, "")
	for i, want := range []float64{1, 1, 2, 2, 3, 3, 4, 4, 5} {
		ctx := replicated.WithKey(t.Context(), replicated.Key{1})
		log.now = log.now.Add(replicated.Window * 2 / 3)
		must(t, db.Update(ctx, func(tx *Tx) error { return tx.AddWeight(TypedEdge{Source: "a", Target: "b", Weight: 1}) }))
		must(t, db.local().view(func(v *store.View) error {
			if got, receipts := v.Weight(0, 1), v.Receipts(ctx); got != want || len(receipts) > 2 {
				t.Errorf("after write %d the weight is %v, with %d receipts", i+1, got, len(receipts))
			}
			return nil
		}))
	}
}

func TestAReplicaResumesAfterItsLastCommit(t *testing.T) {
	t.Parallel()
	dir, ctx := t.TempDir(), t.Context()
	db, _ := openOnList(t, dir)
	other, err := db.Graph("other")
	must(t, err)
	addNode := func(tx *Tx) error { return tx.AddNode("a") }
	must(t, errors.Join(db.Update(ctx, addNode), other.Update(ctx, addNode), other.Update(ctx, addNode), db.DropGraph(ctx, "other"), db.Close()))
	if _, log := openOnList(t, dir); log.machine.State().Mark.Position != 4 {
		t.Error(log.machine.State())
	}
}

func TestAWriteThatFailsHereIsAppliedLater(t *testing.T) {
	t.Parallel()
	db, log := openOnList(t, "")
	ctx, g := t.Context(), db.local()
	must(t, db.Update(ctx, func(tx *Tx) error { return tx.SetEdge("a", "b", 1) }))
	g.env.Budget.Bytes = 1
	_, err := db.Import(ctx, func(l *Loader) error { return l.AddEdge("c", "d", 1) }, nil)
	wantError(t, err, ErrOverBudget)
	wantError(t, db.SetFactor(ctx, "", 2), ErrOverBudget) // in its second transaction
	if stored, err := g.store.ReplicaState(); err != nil || stored.Mark.Position != 1 || len(log.messages) != 2 {
		t.Fatal(stored, err, log.messages)
	}
	g.env.Budget.Bytes = 0
	log.replay(t, log.messages[1:])
	must(t, db.View(ctx, func(s *Snapshot) error {
		if factor := s.Types()[0].Factor; factor != 2 {
			t.Errorf("the factor is %v", factor)
		}
		return nil
	}))
}

// These stand for calls that are added later.
var (
	laterWrite = func(g *localGraph, ctx context.Context, id string) error {
		return g.write(ctx, func(w *store.Writer) error { w.AddNode(id); return nil })
	}
	laterCalls    = backend.Table{}
	declaredWell  = backend.DeclareAction(laterCalls, "Later", backend.Writes, laterWrite)
	declaredWrong = backend.DeclareAction(laterCalls, "Wrong", backend.Trains, laterWrite)
)

func TestNoWriteBypassesTheLog(t *testing.T) {
	t.Parallel()
	db, log := openOnList(t, "")
	ctx := t.Context()
	must(t, db.Update(ctx, func(tx *Tx) error { return tx.SetEdge("a", "b", 1) }))
	before := edgesAsText(t, db)
	wantError(t, declaredWell.Do(ctx, db.handle, "c"), ErrNewerFormat) // since the machine's table lacks it
	if last := log.messages[len(log.messages)-1]; last.Call != "Later" {
		t.Errorf("the log ends with %s", last.Call)
	}
	wantError(t, declaredWrong.Do(ctx, db.handle, "c"), ErrReadOnly)
	g := db.local()
	wantError(t, g.changeType(ctx, store.TypeChange{Name: "", Factor: new(2.0)}), ErrReadOnly)
	wantError(t, g.setFeatureProperties(ctx, []string{"title"}), ErrReadOnly)
	wantError(t, g.dropGraph(ctx, none{}), ErrReadOnly)
	wantError(t, g.update(ctx, transaction{change: func(tx *Tx) error { return tx.SetEdge("a", "b", 2) }}), ErrReadOnly)
	empty, err := g.open("empty")
	must(t, err)
	wantError(t, empty.setFeatureProperties(ctx, []string{"title"}), ErrReadOnly)
	if got := edgesAsText(t, db); got != before {
		t.Errorf("got %s, want %s", got, before)
	}
}

// everyRead makes every read of a Tx, and leaves a mark.
func everyRead(tx *Tx) error {
	tx.Node("a")
	tx.Features("a")
	tx.Properties("a")
	tx.Value("offset")
	tx.Weight("a", "b")
	tx.HasEdge("a", "b")
	tx.TypedEdge("a", "b", "viewed")
	tx.Neighbors("a")(func(string, float64) bool { return true })
	tx.EdgesOf("a", Both)(func(TypedEdge) bool { return true })
	return tx.SetValue("read", "yes")
}

// A log holds what earlier releases wrote. To add to the file, add calls here and run with -update-log.
func TestALogOfAnEarlierReleaseApplies(t *testing.T) {
	t.Parallel()
	const path = "testdata/log.txt"
	db, log := openOnList(t, "")
	ctx, when := t.Context(), time.Date(2024, 1, 31, 0, 0, 0, 0, time.UTC)
	_, err := db.Import(ctx, func(l *Loader) error {
		return errors.Join(l.AddEdge("a", "c", 2), l.AddEdge("guest", "d", 1), l.SetFeatures("a", []uint32{3}, []float32{0.5}))
	}, nil)
	must(t, errors.Join(err, db.Update(ctx, func(tx *Tx) error {
		return errors.Join(
			tx.AddWeight(TypedEdge{Source: "a", Target: "b", Type: "viewed", Directed: true, Weight: 1, Time: when}),
			tx.SetKind("a", "user"), tx.SetLabels("a", "x", "y"), tx.SetSplit("a", "val"), tx.SetValue("offset", "7"),
			tx.SetProperty("a", "name", "Ada"), tx.SetProperty("a", "age", 36), tx.SetProperty("a", "tags", []any{1.5, true, when}),
			tx.MergeNode("guest", "a"),
		)
	}), db.SetFactor(ctx, "viewed", 0.5), db.SetKeep(ctx, "viewed", time.Hour), db.Expire(ctx), db.Update(ctx, everyRead),
		db.SetFeatureProperties(ctx, "name")))
	if *updateLog {
		var text strings.Builder
		for _, m := range log.messages {
			fmt.Fprintf(&text, "%s %x\n", m.Call, m.Input)
		}
		must(t, os.WriteFile(path, []byte(text.String()), 0o600))
	}

	text, err := os.ReadFile(path)
	must(t, err)
	other, otherLog := openOnList(t, "")
	for line := range strings.Lines(string(text)) {
		call, encoded, _ := strings.Cut(line, " ")
		input, err := hex.DecodeString(strings.TrimSpace(encoded))
		must(t, err)
		_, err = otherLog.Append(ctx, replicated.Write{Graph: DefaultGraph, Call: call, Input: input})
		must(t, err)
	}
	var seen [2][]any
	for i, db := range []*DB{db, other} {
		must(t, db.View(ctx, func(s *Snapshot) error {
			seen[i] = []any{edgesAsText(t, db), slices.Collect(s.Nodes()), s.Properties("a"), s.Value("read"), s.FeatureProperties()}
			return nil
		}))
	}
	if !reflect.DeepEqual(seen[0], seen[1]) {
		t.Errorf("got %v, want %v", seen[1], seen[0])
	}
}

var updateLog = flag.Bool("update-log", false, "write testdata/log.txt again")

func TestOpenWaitsForTheFolder(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	old, err := Open(dir, &Options{NoSync: true})
	must(t, err)
	_, err = Open(dir, &Options{NoSync: true, Wait: 30 * time.Millisecond})
	wantError(t, err, ErrInUse)
	closed := make(chan error)
	go func() {
		closed <- errors.Join(old.Update(t.Context(), func(tx *Tx) error { return tx.AddNode("last") }), old.Close())
	}()
	db, err := Open(dir, &Options{NoSync: true, Wait: time.Hour})
	must(t, errors.Join(err, <-closed))
	defer db.Close()
	if statsOf(t, db).Nodes != 1 {
		t.Error("the old program's last write is missing")
	}
}
