package floattext

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
)

func TestReadsBackExactly(t *testing.T) {
	values := []float32{0, math.MaxFloat32, -math.SmallestNonzeroFloat32}
	for power := -6; power < 3; power++ {
		x := float32(math.Pow10(power))
		values = append(values, x, -math.Nextafter32(x, 0), math.Nextafter32(x, 1e9))
	}
	random := rand.New(rand.NewPCG(1, 1))
	for range 200_000 {
		values = append(values, float32(random.NormFloat64()*math.Pow10(random.IntN(8)-5)))
	}
	words := strings.Split(string(Append([]byte("id"), ' ', values)), " ")
	if words[0] != "id" || len(words) != 1+len(values) {
		t.Fatalf("%d words, the first %q", len(words), words[0])
	}
	for i, word := range words[1:] {
		if got, err := strconv.ParseFloat(word, 64); err != nil || float32(got) != values[i] {
			t.Fatalf("%v was written as %s", values[i], word)
		}
	}
}
