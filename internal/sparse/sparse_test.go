package sparse

import (
	"math/rand/v2"
	"testing"
)

func TestAMapAgreesWithGosAndLeavesNothingForTheNext(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, limit := range []uint32{50, 10, 500, 50} {
		got, want := New[int](limit), map[uint32]int{}
		for range limit {
			key := random.Uint32N(limit)
			*got.At(key)++
			want[key]++
		}
		for key := range limit {
			if value := got.Find(key); (value == nil) != (want[key] == 0) || value != nil && *value != want[key] {
				t.Fatalf("key %d of %d should have %d", key, limit, want[key])
			}
		}
		got.Release()
	}
}
