package skipgram

import (
	"slices"

	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
)

// Reference defines what a Device computes, one step at a time on the CPU. It never fails.
type Reference struct{}

// Visits returns how often the corpus holds each node.
func (Reference) Visits(c Corpus) ([]float64, error) {
	offsets, _ := c.Walker.Tables()
	visits := make([]float64, len(offsets)-1)
	for item := range c.Paths {
		for _, u := range c.Path(item) {
			visits[u]++
		}
	}
	return visits, nil
}

// Path returns the path with this number.
func (c Corpus) Path(item int) []uint32 {
	random, path := sample.New(c.Seed, c.Streams|uint64(item%c.Distinct)), make([]uint32, c.Size)
	if c.Starts != nil {
		c.Walker.Walk(&random, c.Starts[item%len(c.Starts)], path)
		return path
	}
	path[0] = c.Ends.Draw(&random)
	for i := range path[1:] {
		path[i+1] = c.Walker.Step(&random, path[0])
	}
	return path
}

// Learn runs a job with the CPU's kernels.
func (Reference) Learn(l Job) error {
	for item := range l.Paths {
		path, rate := l.Path(item), float32(max(l.Rate*(1-float64(item)/float64(l.Paths)), l.LastRate))
		for i, target := range path {
			random := sample.New(l.Seed, l.StepStreams|uint64(item*l.Size+i))
			radius := 1 + random.IntN(max(1, l.Window))
			if l.Window == 0 {
				radius = l.Size
				if i > 0 {
					break
				}
			}
			sources := slices.Concat(path[max(0, i-radius):i], path[i+1:min(l.Size, i+1+radius)])
			for part := range slices.Chunk(sources, MaxSharing) {
				l.predict(&random, part, target, rate)
			}
		}
	}
	return nil
}

func (l Job) predict(random *sample.Random, sources []uint32, target uint32, rate float32) {
	var step simd.Step
	for _, u := range sources {
		if at := slices.Index(step.Inputs, u); at >= 0 {
			step.Rates[at] = min(step.Rates[at]+rate, MaxRepeatRate)
		} else {
			step.Inputs, step.Rates = append(step.Inputs, u), append(step.Rates, rate)
		}
	}
	for done := 0; done <= l.Negatives; done += simd.Outputs {
		for j := range simd.Outputs {
			step.Outputs[j], step.Labels[j], step.Weights[j] = target, 0, 0
			if done+j == 0 {
				step.Labels[j], step.Weights[j] = 1, 1
			} else if done+j <= l.Negatives {
				step.Outputs[j] = l.Noise.Draw(random)
				if step.Outputs[j] != target {
					step.Weights[j] = 1
				}
			}
		}
		step.Apply(l.In.Data, l.Out.Data, l.In.Cols)
	}
}
