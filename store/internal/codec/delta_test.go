package codec

import (
	"bytes"
	"math/rand/v2"
	"slices"
	"testing"
)

func FuzzDeltas(f *testing.F) {
	f.Add([]byte("a list of some length, and more of it"), []byte("the list of some more length, and of it!"))
	f.Add([]byte{}, []byte("aaaaaaaaaaaa"))
	f.Add([]byte("aaaaaaaaaaaaaaaaaaab"), []byte("aaaab"))
	f.Fuzz(func(t *testing.T, old, value []byte) {
		delta := AppendDelta(nil, old, value)
		if got, err := ApplyDelta(old, delta); err != nil || !bytes.Equal(got, value) {
			t.Errorf("got %q and %v", got, err)
		}
		if _, err := ApplyDelta(append(old, 0), delta); err == nil {
			t.Error("a delta applies to a longer value")
		}
		_, _ = ApplyDelta(old, value)
		_ = KeyspaceOf("g").EachChange(value, func(_, _ []byte, _ bool) error { return nil })
	})
}

func TestOneMoreEntryInALongListIsAShortDelta(t *testing.T) {
	random, l := rand.New(rand.NewPCG(1, 0)), List{}
	for range MaxChunk {
		old, id := l.Encode(), random.Uint32N(1<<20)
		i, _ := slices.BinarySearch(l.IDs, id)
		l.Insert(i, id)
		l.Set(i, float64(1+random.IntN(9)), 1+random.Uint32N(3))
		delta := AppendDelta(nil, old, l.Encode())
		var again List
		value, err := ApplyDelta(old, delta)
		if err != nil || again.Decode(value) != nil || again.Sum() != l.Sum() || !slices.Equal(again.IDs, l.IDs) || len(delta) > 48 {
			t.Fatalf("with %d entries, a delta of %d bytes gives %v and %v", len(l.IDs), len(delta), again, err)
		}
	}
}

func TestReplacingAPairEqualsEncodingTheWholeChunk(t *testing.T) {
	const node, order, types = 20, 40, 3
	random, value, edges := rand.New(rand.NewPCG(1, 0)), []byte{0}, []TypedEdge(nil)
	for range 3000 {
		neighbor, pair := (node+1+random.Uint32N(order-1))%order, []TypedEdge(nil)
		for edgeType := range uint32(types) {
			e := TypedEdge{node, neighbor, edgeType, []float64{1, 2, 0.1}[random.IntN(3)], []int64{NoTime, 5000, random.Int64N(1 << 45)}[random.IntN(3)]}
			if random.IntN(2) == 0 {
				e.Source, e.Target = neighbor, node
			}
			if random.IntN(3) == 0 {
				pair = append(pair, e)
			}
		}
		edges = append(slices.DeleteFunc(edges, func(e TypedEdge) bool { return e.Other(node) == neighbor }), pair...)
		slices.SortFunc(edges, TypedEdge.Compare)
		next, count, err := ReplacePair(nil, node, neighbor, value, pair)
		if err != nil || count != len(edges) || count > 0 && !bytes.Equal(next, EncodeEdges(node, edges)) {
			t.Fatalf("%v gives %d edges in %x, and %v", edges, count, next, err)
		}
		value = next
		if got, err := DecodePair(nil, node, neighbor, value, types); err != nil || !slices.Equal(got, pair) {
			t.Fatalf("got %v and %v, want %v", got, err, pair)
		}
	}
}
