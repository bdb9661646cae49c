package gpu

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/embed/internal/skipgram"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

// newSkipGramJob returns a job on walks or, with a window of 0, on edge samples.
func newSkipGramJob(paths, size, window, negatives, stride int) skipgram.Job {
	g := testgraphs.Planted(1, 37, 2, 3, true)
	walker, _ := sample.NewWalker(nil, g)
	l := skipgram.Job{
		Corpus: skipgram.Corpus{
			Walker: walker, Ends: sample.NewAlias(g.Degrees()),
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

func TestKernelsDrawTheCPUsPaths(t *testing.T) {
	s := testSession(t)
	for _, window := range []int{0, 1} {
		c := newSkipGramJob(301, 7, window, 1, 16).Corpus
		want, _ := skipgram.Reference{}.Visits(c)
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
			got, want := newSkipGramJob(c[0], c[1], c[2], c[3], c[4]), newSkipGramJob(c[0], c[1], c[2], c[3], c[4])
			if err := s.learn(got, 1); err != nil {
				t.Fatal(err)
			}
			_ = skipgram.Reference{}.Learn(want)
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
	l := newSkipGramJob(4, 3, 2, 1, 16)
	before := slices.Clone(l.In.Data)
	if err := testSession(t).learn(l, 4); err != nil {
		t.Fatal(err)
	}
	visited := slices.Concat(l.Path(0), l.Path(1), l.Path(2), l.Path(3))
	for u := range l.In.Rows {
		if moved := !slices.Equal(l.In.Row(u), before[16*u:][:16]); moved != slices.Contains(visited, uint32(u)) {
			t.Errorf("row %d: moved is %t", u, moved)
		}
	}
}
