package gpu

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	_ "github.com/gelsumm/gelsumm/embed/gnn"
	"github.com/gelsumm/gelsumm/embed/gpu/internal/testjobs"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

func TestNeuralModelsMatchTheCPU(t *testing.T) {
	name, g := testDevice(t), testgraphs.Planted(1, 90, 3, 4, true)
	data := testjobs.Labelled(g, 3)
	for _, s := range []embed.Settings{
		{Model: "gcn"}, {Model: "gcn", Autodiff: "gorgonia"}, {Model: "chebnet"},
		{Model: "sage"}, {Model: "sage", Aggregator: "pool"}, {Model: "sage", Aggregator: "lstm", Fanout: 2},
		{Model: "sage", Loss: "unsupervised"},
	} {
		t.Run(fmt.Sprint(s.Model, s.Autodiff, s.Aggregator, s.Loss), func(t *testing.T) {
			s.Dim, s.Epochs, s.Rate = 9, 12, 0.05
			on := func(device string) (embed.Trained, []float32) {
				job := newJob(t, g, s, device)
				job.Data = data
				trained := train(t, job)
				if !job.Settings.Inductive() {
					return trained, slices.Concat(trained.Rows.Data, trained.Scores.Data)
				}
				return trained, readSage(t, job, &trained.Network)
			}
			trained, got := on(name)
			onCPU, want := on("cpu")
			if trained.Report.Epochs != onCPU.Report.Epochs || s.Loss == "" && trained.Report.Accuracy < 0.8 || len(got) != len(want) || len(got) == 0 {
				t.Fatalf("got %+v, and on the CPU %+v", trained.Report, onCPU.Report)
			}
			for i, x := range got {
				if !(math.Abs(float64(x-want[i])) < 0.01) {
					t.Fatalf("number %d is %v, want %v", i, x, want[i])
				}
			}
			if again, _ := on(name); !reflect.DeepEqual(again, trained) {
				t.Error("one seed gave two results")
			}
		})
	}
}

// readSage returns the first nodes' vectors.
func readSage(t *testing.T, job embed.Job, network *embed.Network) []float32 {
	encode, err := embed.NewEncoder(job.Settings, network)
	if err != nil {
		t.Fatal(err)
	}
	vectors, _ := encode(&embed.Memory{Graph: job.Data.Graph, IDs: job.Data.IDs, NodeFeatures: job.Data.Features}, []uint32{0, 1, 2, 3})
	return vectors.Data
}
