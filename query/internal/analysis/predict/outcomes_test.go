package predict

import (
	"math/rand/v2"
	"testing"
)

func TestAGuessRarelyBeatsAnother(t *testing.T) {
	t.Parallel()
	const nodes, trials = 300, 500
	random := rand.New(rand.NewPCG(1, 2))
	for _, binary := range []bool{false, true} {
		guesses := func() *outcomes {
			o := &outcomes{binary: binary}
			for node := range nodes {
				p := random.Float32()
				o.add([]float32{p, 1 - p}, []uint32{uint32(min(node%6, 1))}, 1)
			}
			return o
		}
		wins := 0
		for range trials {
			if guesses().beats(guesses()) {
				wins++
			}
		}
		if wins > trials/20 { // two standard errors are passed 2.3% of the time
			t.Errorf("binary %t: %d wins in %d trials", binary, wins, trials)
		}
	}
}
