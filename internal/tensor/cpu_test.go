package tensor_test

import (
	"math"
	"testing"

	"github.com/gelsumm/gelsumm/internal/tensor"
	"github.com/gelsumm/gelsumm/internal/tensor/enginetest"
)

func TestCPUConforms(t *testing.T) {
	enginetest.Run(t, tensor.NewCPU(1))
	enginetest.RunShape(t, tensor.NewCPU(3), 2000, 17, 9) // enough for several tasks
}

func TestDropoutDropsItsShare(t *testing.T) {
	const n = 100_000
	one, other := tensor.Dropout{Rate: 0.3, Seed: 1}, tensor.Dropout{Rate: 0.3, Seed: 2}
	var dropped, both float64
	for i := range uint32(n) {
		if one.Hash(i) < one.Threshold() {
			dropped++
			if other.Hash(i) < other.Threshold() {
				both++
			}
		}
	}
	if math.Abs(dropped/n-0.3) > 0.01 || math.Abs(both/n-0.09) > 0.01 {
		t.Errorf("dropped %v, and %v under both seeds", dropped/n, both/n)
	}
}
