package gpu

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/simd"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

var quickModels = []embed.Settings{
	{Model: "netmf", Dim: 8},
	{Model: "deepwalk", Dim: 20, Walks: 4, WalkLength: 20},
	{Model: "line", Dim: 21, Samples: 600},
}

func cosine(x, y []float32) float64 {
	return float64(simd.Dot(x, y)) / math.Sqrt(float64(simd.Dot(x, x))*float64(simd.Dot(y, y)))
}

// nearestAgree returns the share of rows whose nearest other row has the same number modulo groups.
func nearestAgree(rows dense.Matrix, groups int) float64 {
	agree := 0.0
	for p := range rows.Rows {
		nearest, best := -1, math.Inf(-1)
		for q := range rows.Rows {
			if score := cosine(rows.Row(p), rows.Row(q)); q != p && score > best {
				nearest, best = q, score
			}
		}
		if nearest%groups == p%groups {
			agree++
		}
	}
	return agree / float64(rows.Rows)
}

// The trainings run at once, each in a session of its own.
func TestModelsFindCommunities(t *testing.T) {
	name, g := testDevice(t), testgraphs.Planted(1, 2*rowsPerGroup, 4, 6, true)
	if _, err := find(name); err != nil {
		t.Fatal(err)
	}
	var group sync.WaitGroup
	for _, s := range quickModels {
		job := newJob(t, g, s, name)
		group.Go(func() {
			trained, err := embed.Train(t.Context(), job)
			if err != nil || !strings.HasPrefix(trained.Device, name+" (") {
				t.Errorf("%s: got %v, on %q", s.Model, err, trained.Device)
			} else if share := nearestAgree(trained.Rows, 4); share < 0.9 {
				t.Errorf("%s: %.2f have their nearest in their community", s.Model, share)
			}
		})
	}
	group.Wait()
}

// A singular vector's sign is arbitrary, so this compares the angles between rows.
func TestNetMFMatchesTheCPU(t *testing.T) {
	for _, c := range []struct{ order, dim int }{{300, 8}, {20, 8}, {12, 32}} {
		g, s := testgraphs.Planted(1, c.order, 4, 3, true), embed.Settings{Dim: c.dim}
		got, want := train(t, newJob(t, g, s, testDevice(t))).Rows, train(t, newJob(t, g, s, "cpu")).Rows
		for p := 1; p < c.order; p++ {
			if x, y := cosine(got.Row(p), got.Row(p-1)), cosine(want.Row(p), want.Row(p-1)); !(math.Abs(x-y) < 0.01) {
				t.Fatalf("%+v: rows %d and %d have cosine %v, want %v", c, p-1, p, x, y)
			}
		}
	}
}

func TestDegenerateSummaries(t *testing.T) {
	name := testDevice(t)
	graphs := testgraphs.Degenerate()
	for graphName, g := range graphs {
		for _, s := range quickModels {
			s.Samples, s.Walks = min(s.Samples, 20), min(s.Walks, 1)
			rows := train(t, newJob(t, g, s, name)).Rows
			for p := range rows.Rows {
				if square := simd.Dot(rows.Row(p), rows.Row(p)); (square > 0) != (g.Len(uint32(p)) > 0) || square > 2500 {
					t.Errorf("%s on %s: row %d has squared length %v", s.Model, graphName, p, square)
				}
			}
		}
	}
}

func TestEndlessTrainingsCancel(t *testing.T) {
	for _, s := range []embed.Settings{{Model: "deepwalk", Walks: 10_000, Epochs: 100_000}, {Model: "line", Samples: 10_000_000}, {Dim: 4}} {
		ctx, cancel := context.WithCancel(t.Context())
		job := newJob(t, testgraphs.Planted(1, 500, 2, 3, false), s, testDevice(t))
		job.Progress = func(stage string, done, _ int) {
			if done > 0 && !slices.Contains(strings.Fields(stage), "walk") {
				cancel()
			}
		}
		if _, err := embed.Train(ctx, job); !errors.Is(err, context.Canceled) {
			t.Errorf("%+v: got %v", s, err)
		}
		cancel()
	}
}

func TestAMissingDeviceIsNamed(t *testing.T) {
	for _, name := range []string{"cuda:99", "opencl:99"} {
		_, err := embed.Train(t.Context(), newJob(t, testgraphs.Clique(3), embed.Settings{}, name))
		if err == nil || !strings.HasPrefix(err.Error(), "found no device "+name+": "+name[:4]) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheBestDeviceIsNeverACPU(t *testing.T) {
	testDevice(t)
	devices, _ := Devices()
	anyGPU := false
	for _, d := range devices {
		anyGPU = anyGPU || d.GPU
	}
	if d, err := find("gpu"); len(devices) == 0 || d.GPU != anyGPU || (err == nil) != anyGPU {
		t.Errorf("got %q and %v from %v", d.ID, err, devices)
	}
}
