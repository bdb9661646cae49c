package gnn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// newJob returns a job on g, with node u in supernode u mod supernodes, and random features and labels.
func newJob(t *testing.T, g *csr.Graph, supernodes, labelsPerNode int, settings embed.Settings) embed.Job {
	t.Helper()
	settings, err := settings.Resolved()
	if err != nil {
		t.Fatal(err)
	}
	const width = 5
	random, features := rand.New(rand.NewPCG(3, 4)), newSparseRows(width, 0)
	data := &embed.Data{Graph: g, Loop: g.TypicalWeight(), Partition: csr.Partition{Count: supernodes}}
	for u := range g.Order() {
		for j := range uint32(width) {
			if u == 0 || random.IntN(2) == 0 {
				features.put(j, random.NormFloat64())
			}
		}
		features.endRow()
		data.IDs, data.Splits = append(data.IDs, fmt.Sprint(u)), append(data.Splits, []string{"train", "train", "val"}[u%3])
		data.Labels = append(data.Labels, []string{fmt.Sprint(random.IntN(3)), fmt.Sprint(3 + u%2)}[:labelsPerNode])
		data.Partition.Supernode = append(data.Partition.Supernode, uint32(u%supernodes))
	}
	data.Features = features.Sparse
	summary, _, _ := g.Contract(nil, data.Partition, 0)
	return embed.Job{Summary: summary, Nodes: g.Order(), Data: data, Settings: settings, Threads: 1, Device: "cpu"}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func cpuSession(autodiff string) *session { return newSession(tensor.NewCPU(1), autodiff) }

func evaluate(x *expr) dense.Matrix { return cpuSession("").evaluate(x)[0] }

func norm(numbers []float32) float64 { return distance(numbers, make([]float32, len(numbers))) }

func distance(a, b []float32) (d float64) {
	for i := range a {
		d = math.Hypot(d, float64(a[i]-b[i]))
	}
	return d
}
