package query

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"testing"
	"time"
)

// leaves is enough nodes around the hub for several chunks of each of its lists, which are split at chunkEdges.
const leaves, chunkEdges = 40, 16

func isPlain(e TypedEdge) bool { return e.Type == "" && !e.Directed && e.Time.IsZero() }

func (s *simulation) edgeType() string { return pick(s, slices.Sorted(maps.Keys(s.directed))...) }

func (s *simulation) smallName() string { return pick(s, "price", "title", "größe") }

// edge returns a random edge. Times run forward on the whole, but many come late.
func (s *simulation) edge(a, b string) TypedEdge {
	e := TypedEdge{Source: a, Target: b, Type: s.edgeType(), Weight: s.weight()}
	e.Directed = s.directed[e.Type]
	if s.typed && s.random.IntN(4) > 0 {
		s.clock = s.clock.Add(time.Second)
		e.Time = s.clock.Add(-time.Duration(s.random.IntN(300)) * pick(s, 0, time.Millisecond, time.Second))
	}
	return e
}

func (s *simulation) hubEdge(leaf int) TypedEdge {
	if s.random.IntN(2) == 0 {
		return s.edge(hub, fmt.Sprint("leaf", leaf))
	}
	return s.edge(fmt.Sprint("leaf", leaf), hub)
}

// A describer is a Tx or a Loader.
type describer interface {
	SetProperty(id, name string, value any) error
	SetDenseFeatures(id string, values []float32) error
}

// describe may give a node a property or dense features.
func (s *simulation) describe(d describer, want *plainGraph, id string) error {
	switch roll := s.random.IntN(6); {
	case !s.typed || roll > 2:
		return nil
	case roll == 0:
		want.setDenseFeatures(id, []float32{s.random.Float32(), 0, -1}[:1+s.random.IntN(3)])
		return d.SetDenseFeatures(id, want.features[id].values)
	}
	name, value := s.smallName(), pick[any](s, nil, nil, "", "a\tb", true, false, int64(0), int64(math.MinInt64), 0.0, 2.0, s.random.Float64())
	want.setProperty(id, name, value)
	return d.SetProperty(id, name, value)
}

func (s *simulation) typedChange(tx *Tx, want *plainGraph, a, b string) error {
	switch roll := s.random.IntN(10); {
	case roll < 4 && a != b:
		e := s.edge(a, b)
		if own := want.edgesOf(a, Both); len(own) > 0 && roll < 3 {
			stored := pick(s, own...)
			stored.Weight, stored.Time = stored.Weight*pick(s, 1, -0.5, -1, -2), e.Time
			e = stored
		}
		want.expireEdge(keyOf(e))
		total := e
		total.Weight += want.edges[keyOf(e)].Weight
		want.setEdge(total)
		return tx.AddWeight(e)
	case roll < 6:
		name, value := s.smallName(), pick(s, "", a, "\x00\xff")
		want.values[name] = value
		if value == "" {
			delete(want.values, name)
		}
		return tx.SetValue(name, value)
	}
	return s.describe(tx, want, a)
}

// changeHub gives a run of leaves edges to the hub, or takes all of theirs, so that its chunks split or empty.
func (s *simulation) changeHub(add bool) {
	first := pick(s, 0, s.random.IntN(leaves))
	end := pick(s, leaves, first+s.random.IntN(leaves-first))
	must(s, s.handle().Update(s.Context(), func(tx *Tx) (err error) {
		for leaf := first; leaf < end; leaf++ {
			e := s.hubEdge(leaf)
			if add {
				s.want.expireEdge(keyOf(e))
				s.want.setEdge(e)
				err = errors.Join(err, tx.SetTypedEdge(e))
				continue
			}
			for e.Type, e.Directed = range s.directed {
				for range 2 {
					e.Source, e.Target = e.Target, e.Source
					delete(s.want.edges, keyOf(e))
					err = errors.Join(err, tx.RemoveTypedEdge(e.Source, e.Target, e.Type))
				}
			}
		}
		return err
	}))
}

// misuse uses a type in both ways, after changes that must be lost with it.
func (s *simulation) misuse() {
	good := s.edge("never", "stored")
	wantError(s, s.handle().Update(s.Context(), func(tx *Tx) error {
		return errors.Join(s.change(tx, s.want.clone()), tx.SetTypedEdge(good), tx.DeclareType(good.Type, !good.Directed))
	}), ErrInvalid)
}

func (s *simulation) create() {
	must(s, s.db.Update(s.Context(), func(tx *Tx) error { return tx.AddNode(s.want.add(hub).ID) }))
}

func (s *simulation) typedStep() {
	switch roll, name := s.random.IntN(100), s.edgeType(); {
	case roll < 45:
		s.changeHub(roll < 28)
	case roll < 65:
		s.want.factors[name] = pick(s, 0, 0.3, 1, 1, 4)
		must(s, s.handle().SetFactor(s.Context(), name, s.want.factors[name]))
	case roll < 88:
		s.want.keeps[name] = pick(s, 0, time.Second, 3*time.Minute, 20*time.Minute)
		must(s, s.handle().SetKeep(s.Context(), name, s.want.keeps[name]))
	case roll < 95:
		s.misuse()
	default:
		must(s, s.handle().DropGraph(s.Context(), DefaultGraph))
		s.want = newPlainGraph()
		for _, name := range slices.Sorted(maps.Keys(s.directed)) {
			s.directed[name] = !s.directed[name]
		}
		s.create()
	}
	s.expire()
}

func TestRandomTypedOperationsAgreeWithAPlainGraph(t *testing.T) {
	simulate(t, func(s *simulation, seed uint64, steps int) {
		s.options.Serve, s.options.chunkEdges = true, chunkEdges
		s.open()
		s.create()
		unnamedDirected := seed%3 == 1
		if !unnamedDirected {
			s.run(steps / 10) // so that the first typed edge meets plain ones
		}
		s.typed, s.directed = true, map[string]bool{"": unnamedDirected, "follows": true, "viewed": true, "knows": false}
		s.client = open(s.T, s.dir, Options{Connect: true})
		s.run(steps)
	})
}
