package query

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/store"
)

var simulations = flag.Int("simulations", 6, "how many seeds each simulation runs")

type simulation struct {
	*testing.T
	random  *rand.Rand
	db      *DB
	client  *DB // connected to db, in a typed simulation
	dir     string
	options Options
	want    *plainGraph
	ids     int
	weight  func() float64
	covered coverage

	typed    bool            // it uses types, times, properties and values
	directed map[string]bool // by type
	clock    time.Time       // around which edges are timed
}

// hub is the commonest id, which a typed simulation also gives edges by the dozen.
const hub = "n0"

func pick[T any](s *simulation, among ...T) T { return among[s.random.IntN(len(among))] }

func (s *simulation) id() string { return fmt.Sprint("n", s.random.IntN(1+s.random.IntN(s.ids))) }

// change makes one random change to both the transaction and the model.
func (s *simulation) change(tx *Tx, want *plainGraph) error {
	a, b := s.id(), s.id()
	if tx.writer != nil {
		s.compareNode(&tx.lookups, want, a, b)
	}
	if s.typed && s.random.IntN(3) == 0 {
		return s.typedChange(tx, want, a, b)
	}
	switch roll, e := s.random.IntN(100), s.edge(a, b); {
	case roll < 60 && a != b:
		want.expireEdge(keyOf(e))
		want.setEdge(e)
		if isPlain(e) {
			return tx.SetEdge(a, b, e.Weight)
		}
		return tx.SetTypedEdge(e)
	case roll < 85:
		e = pick(s, append(want.edgesOf(a, Both), e)...)
		delete(want.edges, keyOf(e))
		if !s.typed {
			return tx.RemoveEdge(e.Source, e.Target)
		}
		return tx.RemoveTypedEdge(e.Source, e.Target, e.Type)
	case roll < 90 && (a != hub || !s.typed || roll == 85):
		want.remove(a)
		return tx.RemoveNode(a)
	case roll < 93:
		want.add(a)
		return tx.AddNode(a)
	case roll < 97:
		want.nodes[a] = Node{ID: a, Kind: b, Labels: []string{"x", "y" + b}, Split: "val"}
		return errors.Join(tx.SetKind(a, b), tx.SetLabels(a, "y"+b, "x", "x"), tx.SetSplit(a, "val"))
	}
	want.add(a)
	want.features[a] = sparseFeatures{[]uint32{pick[uint32](s, 0, 7)}, []float32{1 + s.random.Float32()}}
	return tx.SetFeatures(a, want.features[a].indices, want.features[a].values)
}

// handle returns the database, or now and then its client.
func (s *simulation) handle() *DB {
	if s.typed && s.random.IntN(4) == 0 {
		return s.client
	}
	return s.db
}

func (s *simulation) update(abort bool) {
	next, failure := s.want.clone(), errors.New("changed my mind")
	err := s.handle().Update(s.Context(), func(tx *Tx) error {
		for range 1 + s.random.IntN(40) {
			must(s, s.change(tx, next))
		}
		if abort {
			return failure
		}
		return nil
	})
	if abort {
		wantError(s, err, failure)
		return
	}
	must(s, err)
	s.want = next
	s.expire()
}

// expire brings both sides to where the background work has nothing left to do.
func (s *simulation) expire() {
	must(s, s.handle().Expire(s.Context()))
	s.want.expire()
}

func (s *simulation) importSome() {
	sum := s.typed && s.random.IntN(3) == 0
	_, err := s.handle().Import(s.Context(), func(l *Loader) error { return s.load(l, s.random, sum) }, &ImportOptions{SumDuplicates: sum})
	must(s, err)
	s.expire()
}

// load gives a random import to both the loader and the model.
func (s *simulation) load(l *Loader, random *rand.Rand, sum bool) (err error) {
	defer func(own *rand.Rand) { s.random = own }(s.random)
	s.random = random
	repeats := map[edgeKey][]TypedEdge{}
	for i := range 1 << s.random.IntN(8+len(s.directed)/2) {
		e := s.edge(s.id(), s.id())
		if i >= 1<<7 {
			e = s.hubEdge(s.random.IntN(leaves))
		}
		if sum && repeats[keyOf(e)] != nil { // three terms would add up in an order of the import's own
			continue
		}
		if isPlain(e) {
			err = errors.Join(err, l.AddEdge(e.Source, e.Target, e.Weight))
		} else {
			err = errors.Join(err, l.AddTypedEdge(e))
		}
		node := s.want.add(e.Source)
		node.Kind = "imported"
		s.want.nodes[node.ID], err = node, errors.Join(err, l.SetKind(node.ID, node.Kind), s.describe(l, s.want, node.ID))
		if e.Source != e.Target {
			repeats[keyOf(e)] = append(repeats[keyOf(e)], e)
		}
	}
	for key, edges := range repeats {
		slices.SortFunc(edges, func(a, b TypedEdge) int { return b.Time.Compare(a.Time) })
		merged := edges[0]
		for _, e := range edges[1:] {
			merged.Weight = importedWeight(merged, e, sum)
		}
		merged.Weight = importedWeight(merged, s.want.edges[key], sum)
		s.want.setEdge(merged)
	}
	return err
}

// importUnderWrites makes changes during an import and during its rounds of catching up, all of which count
// as earlier. Now and then it cancels the import instead of letting it end.
func (s *simulation) importUnderWrites() {
	sum, seed, clock, before := s.random.IntN(3) == 0, s.random.Uint64(), s.clock, s.want
	load := func(l *Loader) error {
		defer func(now time.Time) { s.clock = now }(s.clock)
		s.clock = clock
		return s.load(l, rand.New(rand.NewPCG(seed, 0)), sum)
	}
	s.want = before.clone()
	in, err := gather(s.Context(), nil, load, sum, 1, func(estimate.Size) error { return nil })
	must(s, err)
	s.want = before

	ctx, cancel := context.WithCancel(s.Context())
	defer cancel()
	passing := []int{400, 100, 0}[s.random.IntN(3):] // enough for another round to run without the write lock
	meddle := func() {
		if len(passing) == 0 {
			return
		}
		s.passThrough(passing[0])
		for range 2 {
			s.update(false)
		}
		s.compare(s.db)
		passing = passing[1:]
		if s.random.IntN(10) == 0 {
			cancel()
		}
	}
	redo := in.Redoer()
	err = s.db.local().models.WriteOptimistic(ctx,
		func(w *store.Writer) error { meddle(); return in.Apply(w) },
		func(w *store.Writer, overlap store.Conflicts) error { meddle(); return redo(w, overlap) })
	if ctx.Err() != nil {
		wantError(s, err, context.Canceled)
		return
	}
	must(s, errors.Join(err, load(&Loader{})))
	s.expire()
}

// importedWeight returns the weight of an edge that an import has twice: the sum, or else the later, or else the greater.
func importedWeight(a, b TypedEdge, sum bool) float64 {
	switch {
	case sum:
		return a.Weight + b.Weight
	case a.Time.IsZero() || b.Time.IsZero() || a.Time.UnixMilli() == b.Time.UnixMilli():
		return max(a.Weight, b.Weight)
	case a.Time.After(b.Time):
		return a.Weight
	}
	return b.Weight
}

// passThrough adds nodes and removes them again.
func (s *simulation) passThrough(nodes int) {
	for _, change := range []func(*Tx, string) error{(*Tx).AddNode, (*Tx).RemoveNode} {
		must(s, s.db.Update(s.Context(), func(tx *Tx) (err error) {
			for i := range nodes {
				err = errors.Join(err, change(tx, fmt.Sprint("passing", i)))
			}
			return err
		}))
	}
}

func (s *simulation) settings() Settings {
	return Settings{
		Model: pick(s, "netmf", "line"), Dim: 4, Samples: 20,
		Ratio: pick(s, 0, 0.2, 0.5), Refine: pick(s, "mean", "paper", "none"),
	}
}

// trainUnderWrites makes changes at each stage of a training, which it has to catch up with.
func (s *simulation) trainUnderWrites() {
	seen := map[string]bool{}
	s.db.local().background.Wait() // expiry reads the field
	s.db.local().env.Reporter.Progress = func(stage string, _, _ int) {
		if !seen[stage] {
			seen[stage] = true
			if s.random.IntN(3) == 0 {
				s.importUnderWrites()
			}
			s.update(false)
		}
	}
	must(s, s.db.Train(s.Context(), s.settings()))
	s.db.local().background.Wait()
	s.db.local().env.Reporter.Progress = nil
}

func (s *simulation) open() {
	s.db = open(s.T, s.dir, s.options)
	if s.typed {
		s.client = open(s.T, s.dir, Options{Connect: true})
	}
}

// reopen closes the database and opens it again, or a restored backup of it.
func (s *simulation) reopen(fromBackup bool) {
	if fromBackup {
		s.dir = s.TempDir()
		must(s, Restore(s.Context(), s.dir, bytes.NewReader(backupOf(s.T, s.handle()))))
	}
	if s.typed {
		must(s, s.client.Close())
	}
	must(s, s.db.Close())
	s.open()
}

func (s *simulation) step() {
	if s.typed && s.random.IntN(4) == 0 {
		s.typedStep()
		return
	}
	switch roll := s.random.IntN(100); {
	case roll < 55 || len(s.want.weights(anyNode)) == 0:
		s.update(false)
	case roll < 65:
		s.update(true)
	case roll < 72:
		s.importSome()
	case roll < 78:
		s.importUnderWrites()
	case roll < 84:
		must(s, s.db.Train(s.Context(), s.settings()))
	case roll < 93:
		s.trainUnderWrites()
	case roll < 95:
		if models := statsOf(s, s.db).Models; len(models) > 0 {
			must(s, s.db.DropModel(s.Context(), slices.MinFunc(models, func(a, b ModelStats) int { return int(a.Generation) - int(b.Generation) }).Settings.Model))
		}
	default:
		s.reopen(roll < 97)
	}
}

// simulate runs seeded simulations, each of which calls run.
func simulate(t *testing.T, run func(s *simulation, seed uint64, steps int)) {
	t.Parallel()
	seeds, steps := *simulations, 120
	if testing.Short() {
		seeds, steps = 3, 60
	}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			s := &simulation{
				T: t, random: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir(), ids: 30 << (seed % 4),
				options: Options{NoSync: true, Refresh: RefreshOnRequest, CacheBytes: int(seed%2) * 4096},
				want:    newPlainGraph(), directed: map[string]bool{"": false}, clock: monday,
			}
			s.weight = []func() float64{
				func() float64 { return 1 },
				func() float64 { return 0.5 + s.random.Float64() },
				func() float64 { return math.Pow(10, 18*s.random.Float64()-9) },
			}[seed%3]
			run(s, seed, steps)
			if s.covered.heirs == 0 || s.typed && s.covered.exclusions == 0 {
				t.Errorf("the checks of the recommender covered only %+v", s.covered)
			}
		})
	}
}

func (s *simulation) run(steps int) {
	const recommendEvery = 15
	for i := range steps {
		s.step()
		if (i+1)%recommendEvery == 0 {
			s.checkRecommender()
		}
		s.compare(s.handle())
		s.compareVectors()
	}
}

func TestRandomOperationsAgreeWithAPlainGraph(t *testing.T) {
	simulate(t, func(s *simulation, _ uint64, steps int) {
		s.open()
		s.run(steps)
		if types := statsOf(s.T, s.db).Types; types != nil {
			s.Errorf("a plain graph has the types %v", types)
		}
	})
}
