package simd

import (
	"math"
	"math/rand/v2"
	"sync"
	"testing"
)

func randomStep(random *rand.Rand, inputs, rows int) *Step {
	s := &Step{Inputs: randomIDs(random, inputs, rows), Outputs: [Outputs]uint32(randomIDs(random, Outputs, rows))}
	for range inputs {
		s.Rates = append(s.Rates, 0.05*random.Float32())
	}
	for j := range Outputs {
		s.Labels[j], s.Weights[j] = float32(random.IntN(2)), float32(random.IntN(3))
	}
	return s
}

// With so few rows, most steps name one twice. Every third has one matrix on both sides.
func TestStepEqualsPortable(t *testing.T) {
	conform(t, func(t *testing.T, random *rand.Rand) {
		for round := range 150 {
			const rows = 9
			stride, step := RowAlign*(1+random.IntN(9)), randomStep(random, round%37, rows)
			in, out := newOperand(random, rows*stride), newOperand(random, rows*stride)
			wantIn, wantOut := in.clone(), out.clone()
			if round%3 == 0 {
				out, wantOut = in, wantIn
			}
			step.Apply(in.data(), out.data(), stride)
			using(portable, func() { step.Apply(wantIn.data(), wantOut.data(), stride) })
			in.mustEqual(t, wantIn)
			out.mustEqual(t, wantOut)
		}
	})
}

func TestStepFollowsTheLogisticGradient(t *testing.T) {
	conform(t, func(t *testing.T, _ *rand.Rand) {
		for score := -30.0; score <= 30; score += 0.25 {
			for _, label := range []float32{0, 1} {
				in, out := [RowAlign]float32{float32(score), 1, 0}, [RowAlign]float32{1, 0, 1}
				step := Step{Inputs: []uint32{0}, Rates: []float32{0.5}}
				step.Labels[5], step.Weights[5] = label, 2
				step.Apply(in[:], out[:], RowAlign)
				want := float64(label) - 1/(1+math.Exp(-score))
				if math.Abs(float64(in[2])-want) > 1e-3 || in[2] != out[1] {
					t.Fatalf("score %v, label %v: steps are %v and %v, want %v", score, label, in[2], out[1], want)
				}
			}
		}
	})
}

// Under the race detector this also shows that it does not see the shared rows.
func TestConcurrentStepsAllLearn(t *testing.T) {
	conform(t, func(t *testing.T, random *rand.Rand) {
		const rows, stride = 4, 32
		in, out := newOperand(random, rows*stride).data(), newOperand(random, rows*stride).data()
		var group sync.WaitGroup
		for id := range uint32(rows) {
			group.Go(func() {
				step := Step{Inputs: []uint32{id}, Rates: []float32{0.05}, Labels: [lanes]float32{1}, Weights: [lanes]float32{1}}
				for range 500 {
					step.Apply(in, out, stride)
				}
			})
		}
		group.Wait()
		for id := range rows {
			if score := Dot(in[id*stride:][:stride], out[:stride]); score < 3 {
				t.Errorf("input %d scores %v with its positive output", id, score)
			}
		}
	})
}
