package query

import (
	"bytes"
	"context"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/iotest"
	"time"

	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query/internal/backend"
)

const (
	shortDeadline = 30 * time.Millisecond
	hang          = 20 * time.Second // only a call that never returns takes so long
)

func errorOf[T any](_ T, err error) error { return err }

// A role says what a call waits for.
type role int

const (
	waits       role = iota // for a training or the writer's turn
	writes                  // and must learn whether it was stored
	neverWaits              // unless it is connected
	standsAlone             // it takes no DB
)

type contextCall struct {
	role role
	call func(context.Context, *DB) error
}

// contextCalls has an entry for everything exported that takes a context.
func contextCalls(t *testing.T) map[string]contextCall {
	ids := []string{"1", "2"}
	return map[string]contextCall{
		"Backup":         {neverWaits, func(ctx context.Context, db *DB) error { return db.Backup(ctx, io.Discard) }},
		"CancelTraining": {neverWaits, func(ctx context.Context, db *DB) error { return db.CancelTraining(ctx) }},
		"Check":          {neverWaits, func(ctx context.Context, db *DB) error { return db.Check(ctx) }},
		"View": {neverWaits, func(ctx context.Context, db *DB) error {
			return db.View(ctx, func(s *Snapshot) error { s.Node("1"); return nil })
		}},
		"DropGraph":            {writes, func(ctx context.Context, db *DB) error { return db.DropGraph(ctx, DefaultGraph) }},
		"SetFactor":            {writes, func(ctx context.Context, db *DB) error { return db.SetFactor(ctx, "", 2) }},
		"SetMeaning":           {writes, func(ctx context.Context, db *DB) error { return db.SetMeaning(ctx, "", Hide) }},
		"SetFeatureProperties": {writes, func(ctx context.Context, db *DB) error { return db.SetFeatureProperties(ctx, "title") }},
		"SetKeep":              {writes, func(ctx context.Context, db *DB) error { return db.SetKeep(ctx, "", time.Hour) }},
		"SetExpiry":            {writes, func(ctx context.Context, db *DB) error { return errorOf(db.SetExpiry(ctx, "", time.Hour)) }},
		"Purge":                {neverWaits, func(ctx context.Context, db *DB) error { return db.Purge(ctx) }},
		"Expire":               {neverWaits, func(ctx context.Context, db *DB) error { return db.Expire(ctx) }},
		"DropModel":            {writes, func(ctx context.Context, db *DB) error { return db.DropModel(ctx, "netmf") }},
		"Import": {writes, func(ctx context.Context, db *DB) error {
			return errorOf(db.Import(ctx, func(l *Loader) error { return l.AddEdge("late", "1", 1) }, nil))
		}},
		"Update": {writes, func(ctx context.Context, db *DB) error {
			return db.Update(ctx, func(tx *Tx) error { return tx.SetEdge("late", "1", 1) })
		}},
		"Cluster":    {waits, func(ctx context.Context, db *DB) error { return errorOf(db.Cluster(ctx, 2)) }},
		"Outliers":   {waits, func(ctx context.Context, db *DB) error { return errorOf(db.Outliers(ctx, 2)) }},
		"Export":     {waits, func(ctx context.Context, db *DB) error { return errorOf(db.Export(ctx)) }},
		"LinkScores": {waits, func(ctx context.Context, db *DB) error { return errorOf(db.LinkScores(ctx, [][2]string{{"1", "2"}})) }},
		"Predict": {neverWaits, func(ctx context.Context, db *DB) error {
			return ignoring(ErrNotTrained, errorOf(db.Predict(ctx, ids, UseModel("gcn"))))
		}},
		"PredictAll": {neverWaits, func(ctx context.Context, db *DB) error {
			_, _, err := db.PredictAll(ctx, UseModel("gcn"))
			return ignoring(ErrNotTrained, err)
		}},
		"Recommend":        {waits, func(ctx context.Context, db *DB) error { return errorOf(db.Recommend(ctx, "1", 3)) }},
		"RecommendForEach": {waits, func(ctx context.Context, db *DB) error { return errorOf(db.RecommendForEach(ctx, ids, 3)) }},
		"RecommendForBasket": {waits, func(ctx context.Context, db *DB) error {
			return errorOf(db.RecommendForBasket(ctx, []BasketItem{{ID: "1"}}, 3))
		}},
		"Recommendations": {waits, func(ctx context.Context, db *DB) (err error) {
			for _, failure := range db.Recommendations(ctx, slices.Values(ids), 3) {
				err = failure
			}
			return err
		}},
		"Trending":           {neverWaits, func(ctx context.Context, db *DB) error { return errorOf(db.Trending(ctx, 3)) }},
		"PrepareRecommender": {waits, func(ctx context.Context, db *DB) error { return db.PrepareRecommender(ctx) }},
		"Refresh":            {waits, func(ctx context.Context, db *DB) error { return db.Refresh(ctx) }},
		"Repair":             {neverWaits, func(ctx context.Context, db *DB) error { return errorOf(db.Repair(ctx)) }},
		"Similar":            {waits, func(ctx context.Context, db *DB) error { return errorOf(db.Similar(ctx, "1", 3)) }},
		"SimilarToEach":      {waits, func(ctx context.Context, db *DB) error { return errorOf(db.SimilarToEach(ctx, ids, 3)) }},
		"SimilarToVector": {waits, func(ctx context.Context, db *DB) error {
			return errorOf(db.SimilarToVector(ctx, []float32{1, 0, 0, 0, 0, 0, 0, 0}, 3))
		}},
		"Expand":  {neverWaits, func(ctx context.Context, db *DB) error { return errorOf(db.Expand(ctx, "1", 2)) }},
		"Path":    {neverWaits, func(ctx context.Context, db *DB) error { return errorOf(db.Path(ctx, "1", "2")) }},
		"Related": {neverWaits, func(ctx context.Context, db *DB) error { return errorOf(db.Related(ctx, "1", 3)) }},
		"RelatedToBasket": {neverWaits, func(ctx context.Context, db *DB) error {
			return errorOf(db.RelatedToBasket(ctx, []BasketItem{{ID: "1"}}, 3))
		}},
		"Retrieve": {neverWaits, func(ctx context.Context, db *DB) error {
			return ignoring(ErrNoFeatures, errorOf(db.Retrieve(ctx, []float32{1, 0}, 3)))
		}},
		"SimilarToFeatures": {neverWaits, func(ctx context.Context, db *DB) error {
			return ignoring(ErrNoFeatures, errorOf(db.SimilarToFeatures(ctx, []float32{1, 0}, 3)))
		}},
		"Train":   {waits, func(ctx context.Context, db *DB) error { return db.Train(ctx, Settings{Model: "line", Dim: 8}) }},
		"Vector":  {waits, func(ctx context.Context, db *DB) error { return errorOf(db.Vector(ctx, "1")) }},
		"Vectors": {waits, func(ctx context.Context, db *DB) error { return errorOf(db.Vectors(ctx, ids)) }},
		"Embed": {standsAlone, func(ctx context.Context, _ *DB) error {
			stall := &Options{Progress: func(string, int, int) { <-ctx.Done() }}
			_, _, err := Embed(ctx, loadOf(testgraphs.Planted(1, 100, 4, 4, true)), quick, nil, stall)
			return err
		}},
		"Restore": {standsAlone, func(ctx context.Context, db *DB) error {
			backup := iotest.OneByteReader(bytes.NewReader(backupOf(t, db)))
			return Restore(ctx, t.TempDir(), readerFunc(func(p []byte) (int, error) { <-ctx.Done(); return backup.Read(p) }))
		}},
	}
}

func ignoring(expected, err error) error {
	if errors.Is(err, expected) {
		return nil
	}
	return err
}

type readerFunc func(p []byte) (int, error)

func (f readerFunc) Read(p []byte) (int, error) { return f(p) }

// takingContexts returns the exported functions and methods that take a context. It reads the source,
// since reflection cannot list functions or types.
func takingContexts(t *testing.T) (names []string) {
	paths, err := filepath.Glob("*.go")
	must(t, err)
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		must(t, err)
		for _, declaration := range file.Decls {
			f, isFunc := declaration.(*ast.FuncDecl)
			if !isFunc || !f.Name.IsExported() || strings.HasSuffix(path, "_test.go") {
				continue
			}
			if f.Recv != nil && !ast.IsExported(strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*")) {
				continue
			}
			if params := f.Type.Params.List; len(params) > 0 && types.ExprString(params[0].Type) == "context.Context" {
				names = append(names, f.Name.Name)
			}
		}
	}
	return names
}

// goroutines returns the stack of each goroutine by its number, leaving out a proxy's.
func goroutines() map[string]string {
	dump, stacks := make([]byte, 4<<20), map[string]string{}
	for stack := range strings.SplitSeq(string(dump[:runtime.Stack(dump, true)]), "\n\n") {
		if !strings.Contains(stack, "(*proxy)") {
			stacks[strings.Fields(stack)[1]] = stack
		}
	}
	return stacks
}

// wantNoNewGoroutines waits for all goroutines to end that were not among those before.
func wantNoNewGoroutines(t *testing.T, before map[string]string) {
	t.Helper()
	for start := time.Now(); ; time.Sleep(5 * time.Millisecond) {
		leaked := ""
		for number, stack := range goroutines() {
			if before[number] == "" {
				leaked += "\n\n" + stack
			}
		}
		if leaked == "" {
			return
		}
		if time.Since(start) > hang {
			t.Fatalf("goroutines leaked:%s", leaked)
		}
	}
}

// returned gives what call returns, or an error if it hangs.
func returned(call func() error) error {
	outcome := make(chan error, 1)
	go func() { outcome <- call() }()
	select {
	case err := <-outcome:
		return err
	case <-time.After(hang):
		return errors.New("it hangs")
	}
}

func (c contextCall) within(deadline time.Duration, db *DB) error {
	ctx, cancel := context.WithTimeout(context.Background(), deadline)
	defer cancel()
	return returned(func() error { return c.call(ctx, db) })
}

// stuck returns a database with a stale model, a training that is held up, and a writer that keeps its turn.
func stuck(t *testing.T) (db *DB, release func()) {
	db = open(t, "", Options{Refresh: RefreshBeforeRead, MaxDrift: 1e-9})
	planted(t, db, 60)
	must(t, db.Train(t.Context(), quick))
	setEdges(t, db, Edge{"new", "1", 1})
	trained, releaseTraining := heldTraining(t, db)
	holding, released, written := make(chan struct{}), make(chan struct{}), make(chan error, 1)
	go func() {
		written <- db.Update(t.Context(), func(*Tx) error { close(holding); <-released; return nil })
	}()
	<-holding
	return db, func() {
		close(released)
		releaseTraining()
		must(t, errors.Join(<-written, ignoring(ErrStopped, <-trained)))
	}
}

func wantUntouched(t *testing.T, db *DB) {
	t.Helper()
	must(t, db.View(t.Context(), func(s *Snapshot) error {
		if _, stored := s.Node("late"); stored {
			t.Error("a write that was called off is stored")
		}
		return nil
	}))
	if stats := statsOf(t, db); stats.Nodes == 0 || len(stats.Models) == 0 {
		t.Errorf("a drop that was called off left %+v", stats)
	}
}

func TestEveryCallObeysItsDeadline(t *testing.T) {
	calls := contextCalls(t)
	names := takingContexts(t)
	for _, name := range names {
		if calls[name].call == nil {
			t.Errorf("%s takes a context, and is missing from the table", name)
		}
	}
	if len(names) != len(calls) {
		t.Errorf("the table has %d calls, and the package %d", len(calls), len(names))
	}

	for name, c := range calls {
		t.Run("locally/"+name, func(t *testing.T) {
			before := goroutines()
			db, release := stuck(t)
			err := c.within(shortDeadline, db)
			release()
			if err != nil || c.role != neverWaits {
				wantError(t, err, context.DeadlineExceeded)
			}
			wantUntouched(t, db)
			must(t, db.Close())
			wantNoNewGoroutines(t, before)
		})
	}

	for when, f := range map[string]*fault{
		"paused before": {},
		"paused midway": {answersPings: true, dropsWrites: true, replyBytes: partOfAReply},
	} {
		t.Run(when, func(t *testing.T) {
			server, connected, p := behindProxy(t)
			p.fault.Store(f)
			before := goroutines()
			var calling sync.WaitGroup
			for name, c := range calls {
				if c.role == standsAlone {
					continue
				}
				calling.Go(func() {
					want, deadline := context.DeadlineExceeded, shortDeadline
					if f.answersPings && c.role == writes {
						want, deadline = ErrInDoubt, time.Second // it must get as far as sending
					}
					err := c.within(deadline, connected)
					if !errors.Is(err, want) || errors.Is(err, ErrInDoubt) == errors.Is(err, context.DeadlineExceeded) {
						t.Errorf("%s: got %v, want %v", name, err, want)
					}
				})
			}
			calling.Wait()
			wantNoNewGoroutines(t, before)
			must(t, returned(connected.Close))
			wantUntouched(t, server)
		})
	}
}

func TestCallsWithoutADeadlineGiveUpOnAPausedServer(t *testing.T) {
	_, connected, p := behindProxy(t)
	patience := backend.Patience
	defer func() { backend.Patience = patience }()
	backend.Patience = shortDeadline
	p.fault.Store(&fault{})
	for name, call := range map[string]func() error{
		"Open":     func() error { return errorOf(Open(p.dir, &Options{Connect: true})) },
		"Stats":    func() error { return errorOf(connected.Stats()) },
		"Graphs":   func() error { return errorOf(connected.Graphs()) },
		"Settings": func() error { return errorOf(connected.Settings("")) },
		"Update":   func() error { return contextCalls(t)["Update"].call(context.Background(), connected) },
	} {
		if err := returned(call); !errors.Is(err, backend.ErrNoAnswer) || errors.Is(err, ErrDisconnected) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestCloseAbortsCallsToAPausedServer(t *testing.T) {
	_, connected, p := behindProxy(t)
	p.fault.Store(&fault{answersPings: true, dropsWrites: true, replyBytes: partOfAReply})
	before, calls := goroutines(), contextCalls(t)
	wants := map[string]error{"Vector": ErrClosed, "Train": ErrClosed, "Update": ErrInDoubt}
	var calling sync.WaitGroup
	for name, want := range wants {
		calling.Go(func() {
			if err := calls[name].within(time.Hour, connected); !errors.Is(err, want) {
				t.Errorf("%s: got %v, want %v", name, err, want)
			}
		})
	}
	for p.stalled.Load() < int64(len(wants)) {
		time.Sleep(time.Millisecond)
	}
	must(t, returned(connected.Close))
	calling.Wait()
	wantNoNewGoroutines(t, before)
}
