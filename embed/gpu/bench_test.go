package gpu

import (
	"flag"
	"testing"
	"time"

	"github.com/gelsumm/gelsumm/embed"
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
	summary, _ := g.Contract(result.Partition)
	for _, model := range []string{"netmf", "deepwalk", "line"} {
		b.Run(model, func(b *testing.B) {
			seconds := map[string]float64{}
			for b.Loop() {
				for _, device := range []string{"cpu", name} {
					job, began := newJob(b, summary, embed.Settings{Model: model}, device), time.Now()
					job.Nodes, job.Threads = g.Order(), 0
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
