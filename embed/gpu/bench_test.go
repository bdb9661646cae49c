package gpu

import (
	"flag"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/embed/gpu/internal/testjobs"
	"github.com/gelsumm/gelsumm/internal/generate"
	"github.com/gelsumm/gelsumm/summarize"
)

var benchNodes = flag.Int("nodes", 1_000_000, "nodes of the benchmark's graph")

// BenchmarkTraining trains on a generated graph's default summary, on every core and then on the
// device. The device's time includes its start and all copying.
func BenchmarkTraining(b *testing.B) {
	name := testDevice(b)
	g, _, err := generate.Graph(generate.Default(*benchNodes))
	if err != nil {
		b.Fatal(err)
	}
	result, err := summarize.Summarize(b.Context(), g, summarize.Options{})
	if err != nil {
		b.Fatal(err)
	}
	summary, _, _ := g.Contract(nil, result.Partition, 0)
	data := testjobs.Labelled(g, 16)
	data.Partition = result.Partition
	for _, model := range []string{"netmf", "deepwalk", "line", "gcn"} {
		b.Run(model, func(b *testing.B) {
			seconds := map[string]float64{}
			for b.Loop() {
				for _, device := range []string{"cpu", name} {
					job := newJob(b, summary, embed.Settings{Model: model}, device)
					job.Nodes, job.Threads = g.Order(), 0
					if job.Settings.Neural() {
						job.Data, job.Settings.Epochs, job.Settings.Patience = data, 50, embed.Off
					}
					began := time.Now()
					train(b, job)
					seconds[device] += time.Since(began).Seconds()
				}
			}
			b.ReportMetric(seconds["cpu"]/float64(b.N), "cpu-s")
			b.ReportMetric(seconds[name]/float64(b.N), "device-s")
			b.ReportMetric(seconds["cpu"]/seconds[name], "speed-up")
		})
	}
}
