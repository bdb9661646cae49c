package query

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
)

// plainGraph is the trivially right model that the database is compared with.
type plainGraph struct {
	nodes    map[string]Node
	features map[string]float32
	edges    map[[2]string]float64
}

func pair(a, b string) [2]string { return [2]string{min(a, b), max(a, b)} }

func (p plainGraph) clone() plainGraph {
	return plainGraph{maps.Clone(p.nodes), maps.Clone(p.features), maps.Clone(p.edges)}
}

func (p plainGraph) add(id string) Node {
	if _, known := p.nodes[id]; !known {
		p.nodes[id] = Node{ID: id}
	}
	return p.nodes[id]
}

func (p plainGraph) remove(id string) {
	delete(p.nodes, id)
	delete(p.features, id)
	maps.DeleteFunc(p.edges, func(ends [2]string, _ float64) bool { return ends[0] == id || ends[1] == id })
}

type simulation struct {
	*testing.T
	random  *rand.Rand
	db      *DB
	dir     string
	options Options
	want    plainGraph
	ids     int
	weight  func() float64
}

func (s *simulation) id() string { return fmt.Sprint("n", s.random.IntN(1+s.random.IntN(s.ids))) }

// change makes one random change to both the transaction and the model.
func (s *simulation) change(tx *Tx, want plainGraph) error {
	a, b := s.id(), s.id()
	if got := tx.Weight(a, b); got != want.edges[pair(a, b)] {
		s.Fatalf("a transaction sees weight %v between %s and %s, want %v", got, a, b, want.edges[pair(a, b)])
	}
	switch roll := s.random.IntN(100); {
	case roll < 60 && a != b:
		want.add(a)
		want.add(b)
		want.edges[pair(a, b)] = s.weight()
		return tx.SetEdge(a, b, want.edges[pair(a, b)])
	case roll < 85:
		for neighbor := range tx.Neighbors(a) {
			if b = neighbor; s.random.IntN(3) == 0 {
				break
			}
		}
		delete(want.edges, pair(a, b))
		return tx.RemoveEdge(a, b)
	case roll < 90:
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
	want.features[a] = 1 + s.random.Float32()
	return tx.SetFeatures(a, []uint32{7}, []float32{want.features[a]})
}

func (s *simulation) update(abort bool) {
	next, failure := s.want.clone(), errors.New("changed my mind")
	err := s.db.Update(s.Context(), func(tx *Tx) error {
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
}

func (s *simulation) importSome() {
	_, err := s.db.Import(s.Context(), func(l *Loader) (err error) {
		for range 1 << s.random.IntN(8) {
			a, b, weight := s.id(), s.id(), s.weight()
			s.want.add(b)
			node := s.want.add(a)
			node.Kind = "imported"
			if s.want.nodes[a] = node; a != b {
				s.want.edges[pair(a, b)] = max(weight, s.want.edges[pair(a, b)])
			}
			err = errors.Join(err, l.AddEdge(a, b, weight), l.SetKind(a, "imported"))
		}
		return err
	}, nil)
	must(s, err)
}

func (s *simulation) settings() Settings {
	return Settings{
		Model: []string{"netmf", "line"}[s.random.IntN(2)], Dim: 4, Samples: 20,
		Ratio:  []float64{0, 0.2, 0.5}[s.random.IntN(3)],
		Refine: []string{"mean", "paper", "none"}[s.random.IntN(3)],
	}
}

// trainUnderWrites makes changes at each stage of a training, which it has to catch up with.
func (s *simulation) trainUnderWrites() {
	seen := map[string]bool{}
	s.db.env.Reporter.Progress = func(stage string, _, _ int) {
		if !seen[stage] {
			seen[stage] = true
			s.update(false)
		}
	}
	must(s, s.db.Train(s.Context(), s.settings()))
	s.db.env.Reporter.Progress = nil
}

func (s *simulation) compare() {
	must(s, s.db.Check(s.Context()))
	must(s, s.db.View(s.Context(), func(snapshot *Snapshot) error {
		got := plainGraph{map[string]Node{}, map[string]float32{}, map[[2]string]float64{}}
		for node := range snapshot.Nodes() {
			got.nodes[node.ID] = node
			if _, values := snapshot.Features(node.ID); values != nil {
				got.features[node.ID] = values[0]
			}
		}
		for edge := range snapshot.Edges() {
			got.edges[pair(edge.A, edge.B)] += edge.Weight
		}
		if !reflect.DeepEqual(got, s.want) {
			s.Fatalf("the database holds\n%v\nwant\n%v", got, s.want)
		}
		s.compareSummary(snapshot)
		return nil
	}))
}

// compareSummary recomputes P A Pᵀ from the model's edges.
func (s *simulation) compareSummary(snapshot *Snapshot) {
	summary, err := snapshot.Summary("")
	must(s, err)
	supernode, want := maps.Collect(summary.Supernodes), map[[2]string]float64{}
	for ends, weight := range s.want.edges {
		want[pair(fmt.Sprint(supernode[ends[0]]), fmt.Sprint(supernode[ends[1]]))] += weight
	}
	for edge := range summary.Superedges {
		if weight := want[pair(edge.A, edge.B)]; !(math.Abs(edge.Weight-weight) <= 1e-9*weight) {
			s.Fatalf("superedge %v should weigh %v", edge, weight)
		}
		delete(want, pair(edge.A, edge.B))
	}
	if len(want) > 0 || len(supernode) != len(s.want.nodes) {
		s.Fatalf("the summary has %d of %d nodes, and lacks superedges %v", len(supernode), len(s.want.nodes), want)
	}
}

// compareVectors checks lone reads, which go through the caches, against an export, which does not.
func (s *simulation) compareVectors() {
	if len(statsOf(s, s.db).Models) == 0 {
		return
	}
	vectors, linked := exported(s, s.db), map[string]bool{}
	for ends := range s.want.edges {
		linked[ends[0]], linked[ends[1]] = true, true
	}
	for range 10 {
		id := s.id()
		vector, err := s.db.Vector(s.Context(), id)
		switch _, known := s.want.nodes[id]; {
		case !known:
			wantError(s, err, ErrUnknownNode)
		case !linked[id]:
			wantError(s, err, ErrNoSignal)
		case errors.Is(err, ErrNotEmbedded) && dense.AllZero(vectors[id]):
		case err != nil || !(distance(vector, vectors[id]) <= 1e-5*max(1, distance(vector, make([]float32, 4)))):
			s.Fatalf("%s reads as %v, %v, and is exported as %v", id, vector, err, vectors[id])
		}
	}
}

func TestRandomOperationsAgreeWithAPlainGraph(t *testing.T) {
	seeds, steps := 6, 120
	if testing.Short() {
		seeds, steps = 3, 60
	}
	for seed := range uint64(seeds) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			s := &simulation{
				T: t, random: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir(), ids: 30 << (seed % 4),
				options: Options{NoSync: true, Refresh: RefreshOnRequest, CacheBytes: int(seed%2) * 4096},
				want:    plainGraph{map[string]Node{}, map[string]float32{}, map[[2]string]float64{}},
			}
			s.weight = []func() float64{
				func() float64 { return 1 },
				func() float64 { return 0.5 + s.random.Float64() },
				func() float64 { return math.Pow(10, 18*s.random.Float64()-9) },
			}[seed%3]
			s.db = open(t, s.dir, s.options)
			for range steps {
				s.step()
				s.compare()
				s.compareVectors()
			}
		})
	}
}

func (s *simulation) step() {
	switch roll := s.random.IntN(100); {
	case roll < 60:
		s.update(false)
	case roll < 70:
		s.update(true)
	case roll < 78:
		s.importSome()
	case roll < 84:
		must(s, s.db.Train(s.Context(), s.settings()))
	case roll < 93:
		s.trainUnderWrites()
	case roll < 95:
		if models := statsOf(s, s.db).Models; len(models) > 0 {
			must(s, s.db.DropModel(s.Context(), slices.MinFunc(models, func(a, b ModelStats) int { return int(a.Generation) - int(b.Generation) }).Settings.Model))
		}
	default:
		must(s, s.db.Close())
		s.db = open(s.T, s.dir, s.options)
	}
}
