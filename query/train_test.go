package query

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"

	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
	"github.com/gelsumm/gelsumm/summarize"
)

func generationOf(t *testing.T, db *DB, options ...ReadOption) (generation uint64) {
	t.Helper()
	vectorOf(t, db, "1", append(options, ReportGeneration(&generation))...)
	return generation
}

// gate holds up trainings from their first report of progress until it is opened.
func gate(db *DB) (reached <-chan struct{}, open func()) {
	arrived, opened := make(chan struct{}), make(chan struct{})
	announce := sync.OnceFunc(func() { close(arrived) })
	db.local().env.Reporter.Progress = func(string, int, int) { announce(); <-opened }
	return arrived, sync.OnceFunc(func() { close(opened) })
}

func TestManyReadersCauseOneTrainingThatOutlivesTheImpatient(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := open(t, dir, Options{})
	planted(t, db, 100)
	reached, release := gate(db)
	impatient, giveUp := context.WithCancel(t.Context())
	go func() { <-reached; giveUp() }()
	_, err := db.Vector(impatient, "1")
	wantError(t, err, context.Canceled)

	var readers sync.WaitGroup
	for range 8 {
		readers.Go(func() {
			var generation uint64
			if _, err := db.Vector(t.Context(), "1", ReportGeneration(&generation)); err != nil || generation != 1 {
				t.Errorf("generation %d, %v", generation, err)
			}
		})
	}
	release()
	readers.Wait()
	must(t, db.Close())
	db = open(t, dir, Options{Progress: func(stage string, _, _ int) { t.Errorf("a reopened database began to %s", stage) }})
	must(t, errors.Join(db.Train(t.Context(), Settings{}), db.Refresh(t.Context())))
	if generation := generationOf(t, db); generation != 1 {
		t.Errorf("generation %d after reopening", generation)
	}
}

func TestRefreshPolicies(t *testing.T) {
	t.Parallel()
	more := edgesOf(testgraphs.Planted(2, 100, 4, 1, true))
	for policy, want := range map[RefreshPolicy][2]uint64{RefreshInBackground: {1, 2}, RefreshBeforeRead: {2, 2}, RefreshOnRequest: {1, 1}} {
		db := open(t, "", Options{Refresh: policy})
		planted(t, db, 100)
		must(t, db.Train(t.Context(), quick))
		setEdges(t, db, more[:5]...)
		if m := statsOf(t, db).Models[0]; m.Drift == 0 || m.Stale || generationOf(t, db) != 1 {
			t.Fatalf("policy %d: after a few changes the model is %+v", policy, m)
		}
		reached, release := gate(db)
		setEdges(t, db, more...)
		if policy == RefreshInBackground {
			<-reached
			setEdges(t, db, Edge{"meanwhile", "1", 1})
		} else {
			release()
		}
		if !statsOf(t, db).Models[0].Stale || generationOf(t, db, NoTrain()) != 1 {
			t.Errorf("policy %d: the stale generation is not there to read", policy)
		}
		first := generationOf(t, db)
		release()
		db.local().background.Wait()
		if got := [2]uint64{first, generationOf(t, db)}; got != want {
			t.Errorf("policy %d serves generations %v, want %v", policy, got, want)
		}
		if policy == RefreshInBackground {
			vectorOf(t, db, "meanwhile", NoTrain())
		}
	}
}

func TestAReadOnlyHandleCannotTrain(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	db := open(t, dir, Options{})
	planted(t, db, 20)
	must(t, db.Close())
	_, err := open(t, dir, Options{ReadOnly: true}).Vector(t.Context(), "1")
	wantError(t, err, ErrReadOnly)
}

func TestClosingStopsATraining(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	planted(t, db, 100)
	reached, release := gate(db)
	closed := make(chan error)
	go func() { <-reached; closed <- db.Close() }()
	go func() { <-db.local().background.Life().Done(); release() }()
	wantError(t, db.Train(t.Context(), quick), ErrClosed)
	must(t, <-closed)
	wantError(t, db.Update(t.Context(), func(*Tx) error { return nil }), ErrClosed)
}

func TestModelsShareSummariesAndUnusedOnesGo(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	planted(t, db, 100)
	wantSummaries := func(want int) {
		t.Helper()
		must(t, db.local().view(func(v *store.View) error {
			if got, models := len(index.Read(v).Summaries), len(model.Read(v).Models); got != want || len(v.Head().TableGroups) != 1+got+models {
				t.Errorf("%d summaries, want %d; spaces %v", got, want, v.Head().TableGroups)
			}
			return nil
		}))
	}
	line := Settings{Model: "line", Dim: 8, Ratio: quick.Ratio, Samples: 10}
	wantSummaries(1)
	must(t, errors.Join(db.Train(t.Context(), quick), db.Train(t.Context(), line)))
	wantSummaries(2)
	setEdges(t, db, edgesOf(testgraphs.Planted(2, 100, 4, 3, true))...)
	must(t, db.Train(t.Context(), quick))
	wantSummaries(3)
	must(t, db.Refresh(t.Context()))
	wantSummaries(2)
	if settings, _ := db.Settings(""); settings.Model != "netmf" {
		t.Errorf("a refresh made %s the model that reads use", settings.Model)
	}
	must(t, errors.Join(db.DropModel(t.Context(), "line"), db.DropModel(t.Context(), "netmf")))
	wantError(t, db.DropModel(t.Context(), "line"), ErrNotTrained)
	wantSummaries(1)
}

func TestGenerationsAreAligned(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{})
	planted(t, db, 400)
	must(t, db.Train(t.Context(), Settings{Dim: 16, Ratio: 1, Seed: 1}))
	before := exported(t, db)
	must(t, db.Train(t.Context(), Settings{Dim: 16, Ratio: 1, Seed: 2}))
	var cosines []float64
	for id, after := range exported(t, db) {
		cosines = append(cosines, dense.Cosine(before[id], after))
	}
	if slices.Sort(cosines); cosines[len(cosines)/2] < 0.9 {
		t.Errorf("the median cosine across generations is %v", cosines[len(cosines)/2])
	}
}

func TestASummaryGrownFromNothingStaysNearItsRatioAndError(t *testing.T) {
	t.Parallel()
	g := testgraphs.Planted(1, 1500, 30, 3, false)
	edges := edgesOf(g)
	rand.New(rand.NewPCG(1, 0)).Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	must(t, db.Train(t.Context(), quick))
	for some := range slices.Chunk(edges, 50) {
		setEdges(t, db, some...)
	}
	batch, _, err := Embed(t.Context(), loadOf(g), quick, nil, nil)
	must(t, err)
	must(t, db.local().view(func(v *store.View) error {
		s := model.CurrentSummary(v, "")
		superedges, err := s.Load(t.Context(), nil, v)
		must(t, err)
		ratio, kl := float64(s.Supernodes)/float64(g.Order()), summarize.Measure(g, superedges).KL
		if ratio < 0.18 || ratio > 0.22 || kl > 1.1*batch.Summary().KLError {
			t.Errorf("ratio %v and KL error %v; a batch summary has %v", ratio, kl, batch.Summary().KLError)
		}
		return nil
	}))
}

func TestReadersWritersAndRefreshesTogether(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{MaxDrift: 0.01, CacheBytes: 8192})
	planted(t, db, 200)
	must(t, db.Train(t.Context(), quick))
	const writers, rounds = 4, 60
	var group sync.WaitGroup
	run := func(seed uint64, step func(id func() string) error) {
		random := rand.New(rand.NewPCG(seed, 0))
		group.Go(func() {
			for range rounds {
				err := step(func() string { return name(random.Uint32N(220)) })
				if err != nil && !errors.Is(err, ErrUnknownNode) && !errors.Is(err, ErrNoSignal) && !errors.Is(err, ErrNotEmbedded) {
					t.Error(err)
				}
			}
		})
	}
	for seed := range uint64(writers) {
		run(seed, func(id func() string) error {
			return db.Update(t.Context(), func(tx *Tx) error {
				_ = tx.SetEdge(id(), id(), 2) // may be a self loop
				return errors.Join(tx.RemoveNode(id()), tx.SetEdge("tally", "marks", tx.Weight("tally", "marks")+1))
			})
		})
	}
	run(5, func(id func() string) error { _, err := db.Vectors(t.Context(), []string{id(), id()}); return err })
	run(6, func(id func() string) error { _, err := db.Similar(t.Context(), id(), 3); return err })
	run(7, func(func() string) error { return db.Check(t.Context()) })
	group.Wait()
	db.local().background.Wait()
	must(t, db.View(t.Context(), func(s *Snapshot) error {
		if marks, generation := s.Weight("tally", "marks"), statsOf(t, db).Models[0].Generation; marks != writers*rounds || generation < 2 {
			t.Errorf("%v of %d increments, and generation %d", marks, writers*rounds, generation)
		}
		return nil
	}))
}

func TestASmallComponentMovesTowardTheOneThatItJoins(t *testing.T) {
	t.Parallel()
	db := open(t, "", Options{Refresh: RefreshOnRequest})
	planted(t, db, 200)
	setEdges(t, db, Edge{"near", "far", 1})
	before := dense.Cosine(vectorOf(t, db, "far"), vectorOf(t, db, "0"))
	setEdges(t, db, Edge{"near", "0", 1}, Edge{"near", "4", 1}, Edge{"near", "8", 1})
	if after := dense.Cosine(vectorOf(t, db, "far"), vectorOf(t, db, "0")); after < before+0.2 {
		t.Errorf("two steps from the new edges, the cosine went from %.2f to %.2f", before, after)
	}
}
