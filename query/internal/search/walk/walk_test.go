package walk

import (
	"slices"
	"testing"
)

func TestAHubsSampleFollowsItsShares(t *testing.T) {
	want := slices.Concat(slices.Repeat([]uint32{7}, hubSample/4), slices.Repeat([]uint32{9}, hubSample*3/4))
	weighted := sampleOf(nil, []uint32{7, 8, 9}, []float64{0.25, 0.001, 0.749})
	repeated := sampleOf(nil, slices.Concat(slices.Repeat([]uint32{7}, 25), slices.Repeat([]uint32{9}, 75)), nil)
	if !slices.Equal(weighted, want) || !slices.Equal(repeated, want) {
		t.Errorf("got %v by weights and %v by repeats, want %v", weighted, repeated, want)
	}
}
