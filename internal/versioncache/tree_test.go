package versioncache

import (
	"maps"
	"math/rand/v2"
	"testing"
)

func TestEachVersionKeepsItsOwnValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	id := func() uint32 { return uint32(random.IntN(3)<<16 | random.IntN(3)<<8 | random.IntN(4)) }
	trees, data := []*Tree[int]{{}}, []map[uint32]int{{}}
	hits := 0
	for step := range 20_000 {
		if step%50 == 0 {
			next, values := trees[len(trees)-1].Fork(), maps.Clone(data[len(data)-1])
			for range 3 {
				changed := id()
				values[changed] = step
				next.Replace(changed, &step)
			}
			trees, data = append(trees, next), append(data, values)
		}
		version, at := max(len(trees)-1-random.IntN(4), 0), id()
		want := data[version][at]
		switch got := trees[version].Get(at); {
		case step%999 == 0:
			trees[version].Clear()
		case got == nil:
			trees[version].Fill(at, &want)
		case *got != want:
			t.Fatalf("version %d has %d at %d, want %d", version, *got, at, want)
		default:
			hits++
		}
	}
	if hits < 10_000 {
		t.Errorf("only %d reads were cached", hits)
	}
}

func TestNumbersPastCapacityAreNotCached(t *testing.T) {
	var tree Tree[int]
	tree.Fill(capacity, new(int))
	if tree.Get(capacity) != nil || tree.Get(0) != nil {
		t.Error("a number past the capacity was cached")
	}
}
