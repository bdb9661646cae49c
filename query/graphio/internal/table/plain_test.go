package table

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func TestPlainLinesSplitAsAnyOther(t *testing.T) {
	const alphabet = "0011aab.-_:,,;\t\t  \"{}#%c|é"
	random, taken := rand.New(rand.NewPCG(1, 1)), 0
	for _, delimiter := range []byte{',', '\t', Spaces, ';', '|', '_', '#', Colons, WholeLine} {
		plain := newPlainSplitter(delimiter, "%c")
		for range 20_000 {
			var line strings.Builder
			for range random.IntN(7) {
				line.WriteByte(alphabet[random.IntN(len(alphabet))])
			}
			lines := &Lines{text: line.String() + "\nrest"}
			got, isPlain := plain.next(lines)
			if !isPlain {
				if lines.Number != 0 || lines.text != line.String()+"\nrest" {
					t.Fatalf("%q was declined but consumed", line.String())
				}
				continue
			}
			taken++
			want, err := (&Splitter{Delimiter: delimiter, Most: 9}).Split(line.String())
			if err != nil || !slices.Equal(got, want) || lines.text != "rest" || strings.IndexAny(line.String(), "%c") == 0 {
				t.Fatalf("%q by %q: got %q, want %q, %v", line.String(), delimiter, got, want, err)
			}
		}
	}
	if taken < 10_000 {
		t.Errorf("only %d lines were plain", taken)
	}
}
