package gpu

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/skipgram"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

// newLesson returns a lesson on walks or, with a window of 0, on fans.
func newLesson(paths, size, window, negatives, stride int) skipgram.Lesson {
	g := testgraphs.Planted(1, 37, 2, 3, true)
	l := skipgram.Lesson{
		Corpus: skipgram.Corpus{
			Walker: sample.NewWalker(g), Ends: sample.NewAlias(g.Degrees()),
			Size: size, Paths: paths, Distinct: paths - 1, Seed: 1 << 63, Streams: 3 << 60,
		},
		Window: window, In: dense.New(g.Order(), stride), Out: dense.New(g.Order(), stride),
		Noise: sample.NewAlias(g.Degrees()), Negatives: negatives,
		Rate: 0.08, LastRate: 0.05, StepStreams: 4 << 60, Report: func(int) {},
	}
	if window > 0 {
		l.Starts = []uint32{5, 36, 0}
	}
	random := sample.New(2, 0)
	for i := range l.In.Data {
		l.In.Data[i], l.Out.Data[i] = (random.Float32()-0.5)/2, (random.Float32()-0.5)/2
	}
	return l
}

func pathOnCPU(c skipgram.Corpus, item int) []uint32 {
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

// learnOnCPU follows a lesson with the CPU's kernels.
func learnOnCPU(l skipgram.Lesson) {
	for item := range l.Paths {
		path, rate := pathOnCPU(l.Corpus, item), float32(max(l.Rate*(1-float64(item)/float64(l.Paths)), l.LastRate))
		for i, target := range path {
			random := sample.New(l.Seed, l.StepStreams|uint64(item*l.Size+i))
			radius := 1 + random.IntN(max(1, l.Window))
			if l.Window == 0 {
				if radius = l.Size; i > 0 {
					break
				}
			}
			sources := slices.Concat(path[max(0, i-radius):i], path[i+1:min(l.Size, i+1+radius)])
			for part := range slices.Chunk(sources, skipgram.MaxSharing) {
				predictOnCPU(l, &random, part, target, rate)
			}
		}
	}
}

func predictOnCPU(l skipgram.Lesson, random *sample.Random, sources []uint32, target uint32, rate float32) {
	var step simd.Step
	for _, u := range sources {
		if at := slices.Index(step.Inputs, u); at >= 0 {
			step.Rates[at] = min(step.Rates[at]+rate, skipgram.MaxRepeatRate)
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
				if step.Outputs[j] = l.Noise.Draw(random); step.Outputs[j] != target {
					step.Weights[j] = 1
				}
			}
		}
		step.Apply(l.In.Data, l.Out.Data, l.In.Cols)
	}
}

func TestKernelsDrawTheCPUsPaths(t *testing.T) {
	s := testSession(t)
	for _, window := range []int{0, 1} {
		c := newLesson(301, 7, window, 1, 16).Corpus
		want := make([]float64, 37)
		for item := range c.Paths {
			for _, u := range pathOnCPU(c, item) {
				want[u]++
			}
		}
		if got, err := s.Visits(c); err != nil || !slices.Equal(got, want) {
			t.Errorf("window %d: got %v and %v, want %v", window, got, err, want)
		}
	}
}

func TestKernelsTakeTheCPUsSteps(t *testing.T) {
	s := testSession(t)
	for _, c := range [][5]int{ // paths, size, window, negatives, stride
		{4, 2, 1, 1, 16}, {3, 6, 3, 5, 128}, {2, 25, 40, 2, 16}, {2, 3, 2, 13, 48}, {2, 4, 2, 6, 272}, {7, 5, 0, 5, 64},
	} {
		t.Run(fmt.Sprint(c), func(t *testing.T) {
			got, want := newLesson(c[0], c[1], c[2], c[3], c[4]), newLesson(c[0], c[1], c[2], c[3], c[4])
			if err := s.learn(got, 1); err != nil {
				t.Fatal(err)
			}
			learnOnCPU(want)
			wanted := slices.Concat(want.In.Data, want.Out.Data)
			for i, x := range slices.Concat(got.In.Data, got.Out.Data) {
				if !(math.Abs(float64(x-wanted[i])) < 5e-4) { // the CPU's sigmoid is approximate
					t.Fatalf("number %d is %v, want %v", i, x, wanted[i])
				}
			}
		})
	}
}

// This is the one test in which a race is expected.
func TestGroupsShareRowsWithoutLocks(t *testing.T) {
	l := newLesson(4, 3, 2, 1, 16)
	before := slices.Clone(l.In.Data)
	if err := testSession(t).learn(l, 4); err != nil {
		t.Fatal(err)
	}
	visited := slices.Concat(pathOnCPU(l.Corpus, 0), pathOnCPU(l.Corpus, 1), pathOnCPU(l.Corpus, 2), pathOnCPU(l.Corpus, 3))
	for u := range l.In.Rows {
		if moved := !slices.Equal(l.In.Row(u), before[16*u:][:16]); moved != slices.Contains(visited, uint32(u)) {
			t.Errorf("row %d: moved is %t", u, moved)
		}
	}
}
