package commit

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestLayersAgreeWithAMap(t *testing.T) {
	random, want, all := rand.New(rand.NewPCG(1, 0)), map[string]string{}, Layers{}
	for step := range 300 {
		set := &Values{}
		for range 1 << random.IntN(10) {
			key := fmt.Sprint(random.IntN(3000))
			want[key] = fmt.Sprint(step)
			set.Put([]byte(key), []byte(want[key]))
		}
		all = all.with(set, min(len(all), 1))
	}
	for key, value := range want {
		if got, _ := all.Find([]byte(key)); string(got) != value {
			t.Fatalf("key %s has %q, want %q", key, got, value)
		}
	}
	var got []string
	for _, e := range all.sorted([]byte("2"), []byte("25")) {
		got = append(got, string(e.Key))
	}
	keys := slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(key string) bool { return key < "25" || key >= "3" })
	if _, found := all.Find([]byte("absent")); found || !slices.Equal(got, keys) || len(all) > 100 {
		t.Errorf("%d sets give %d keys, want %d", len(all), len(got), len(keys))
	}
}
