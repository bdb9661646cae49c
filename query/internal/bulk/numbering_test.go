package bulk

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

func TestNumberingAgreesWithAMap(t *testing.T) {
	var n numbering
	want, random := map[string]uint32{}, rand.New(rand.NewPCG(1, 1))
	for range 100_000 {
		id := []string{"", "0", "x"}[random.IntN(8)/6*(1+random.IntN(2))] + strconv.Itoa(random.IntN(1<<random.IntN(25)))
		number, known := want[id]
		if got, ok := n.get(id); ok != known || got != number {
			t.Fatalf("%s: got %d, %v; want %d, %v", id, got, ok, number, known)
		}
		if !known {
			n.set(id, uint32(len(want)))
			want[id] = uint32(len(want))
		}
	}
}
