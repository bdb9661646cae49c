package gnn

import (
	"context"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/tensor"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
)

var variants = map[string]embed.Settings{
	"gcn":          {Model: "gcn"},
	"deep gcn":     {Model: "gcn", Layers: 3, Hops: 3},
	"gcn by vote":  {Model: "gcn", Loss: "vote", Restoration: "copy"},
	"gcn by mean":  {Model: "gcn", Refine: "mean"},
	"chebnet":      {Model: "chebnet", ChebOrder: 3, Refine: "none"},
	"sage mean":    {Model: "sage", Fanout: 3},
	"sage gcn":     {Model: "sage", Aggregator: "gcn", Layers: 3},
	"sage pool":    {Model: "sage", Aggregator: "pool"},
	"sage lstm":    {Model: "sage", Aggregator: "lstm", Fanout: 3},
	"unsupervised": {Model: "sage", Loss: "unsupervised"},
}

func gradients(loss *expr, autodiff string) (float64, map[*expr][]float32) {
	s, grads := cpuSession(autodiff), map[*expr][]float32{}
	return must(s.differentiate(loss, func(w *expr, grad tensor.Dense) { grads[w] = s.download(grad).Data })), grads
}

// checkGradients holds the fused gradient of every weight to gorgonia's and to finite differences.
func checkGradients(t *testing.T, w *weights, loss *expr) {
	t.Helper()
	random := rand.New(rand.NewPCG(5, 6))
	for _, x := range w.all {
		x.leaf.Data = make([]float32, x.len())
		for i := range x.leaf.Data {
			x.leaf.Data[i] = float32(random.NormFloat64() / 2)
		}
	}
	value, fused := gradients(loss, "fused")
	reference, symbolic := gradients(loss, "gorgonia")
	if math.Abs(value-reference) > 1e-5*value || len(fused) != len(w.all) {
		t.Fatalf("loss %v, on gorgonia %v; %d gradients for %d weights", value, reference, len(fused), len(w.all))
	}
	for n, x := range w.all {
		if d := distance(fused[x], symbolic[x]); !(d <= 1e-4*norm(fused[x])+1e-7) {
			t.Errorf("weight %d: fused %v, on gorgonia %v", n, fused[x], symbolic[x])
		}
		for _, i := range random.Perm(x.len())[:min(x.len(), 4)] {
			was, closest := x.leaf.Data[i], math.Inf(1)
			lossAt := func(shift float32) float64 {
				x.leaf.Data[i] = was + shift
				return sum(evaluate(loss).Data)
			}
			for _, h := range []float32{1e-2, 2e-3, 4e-4} { // a long step may cross a ReLU's kink, and a short one drown in rounding
				closest = min(closest, math.Abs((lossAt(h)-lossAt(-h))/float64(2*h)-float64(fused[x][i])))
			}
			x.leaf.Data[i] = was
			if !(closest <= 0.01*norm(fused[x])+5e-5) {
				t.Errorf("weight %d, element %d: gradient %v is %v from the finite difference", n, i, fused[x][i], closest)
			}
		}
	}
}

func TestGradients(t *testing.T) {
	g := testgraphs.Union(testgraphs.Planted(1, 20, 2, 2, true), testgraphs.Isolated(1))
	for name, settings := range variants {
		for labels := 1; labels <= 2; labels++ {
			t.Run(name, func(t *testing.T) {
				settings.Dim, settings.Dropout, settings.InputDropout = 6, 0.2, 0.2
				task := must(newTask(newJob(t, g, 7*labels, labels, settings)))
				if task.Settings.Inductive() {
					trainer := newSageTrainer(task)
					checkGradients(t, &trainer.weights, must(trainer.trainingPlan(nil)).loss(0))
					return
				}
				c := newConvolution(task)
				checkGradients(t, &c.weights, c.objective(task, newDropoutSource(task.Settings))(0))
			})
		}
	}
}

func TestSignalGradients(t *testing.T) {
	g := testgraphs.Planted(1, 24, 2, 2, true)
	c := must(newSignalClassifier(g, 2, SignalOptions{Channels: []int{2, 3}, ChebOrder: 2, Hidden: 5}))
	signals := dense.New(2, g.Order())
	for i := range signals.Data {
		signals.Data[i] = float32(math.Sin(float64(i * i)))
	}
	scores := c.forward([][]float32{signals.Row(0), signals.Row(1)}, newDropoutSource(c.settings))
	checkGradients(t, &c.weights, crossEntropy(scores, constant(dense.Matrix{Rows: 2, Cols: 2, Data: []float32{1, 0, 0, 1}}), tensor.Softmax))
}

func TestTrainingOnGorgoniaEqualsFused(t *testing.T) {
	g := testgraphs.Planted(1, 30, 2, 2, false)
	for _, settings := range []embed.Settings{{Model: "gcn"}, {Model: "chebnet"}, {Model: "sage"}} {
		var results [][]float32
		for _, autodiff := range []string{"fused", "gorgonia"} {
			settings.Dim, settings.Epochs, settings.Autodiff = 8, 10, autodiff
			job := newJob(t, g, 10, 1, settings)
			trained := must(embed.Train(context.Background(), job))
			if job.Settings.Inductive() {
				_, trained.Scores = must(newEncoder(job.Settings, &trained.Network))(job.Data.Neighborhoods(), upTo(g.Order()))
			}
			results = append(results, trained.Scores.Data)
		}
		if d := distance(results[0], results[1]); !(d < 1e-4*norm(results[0])) {
			t.Errorf("%s: the scores differ by %v", settings.Model, d)
		}
	}
}

func TestDegenerateGraphs(t *testing.T) {
	for shape, g := range testgraphs.Degenerate() {
		if g.Order() == 0 || len(g.Targets) > 5000 {
			continue
		}
		for name, settings := range variants {
			settings.Dim, settings.Epochs = 2, 1
			_, err := embed.Train(context.Background(), newJob(t, g, (g.Order()+1)/2, 1, settings))
			if refused := name == "unsupervised" && len(g.Targets) == 0; refused != (err != nil) {
				t.Errorf("%s on %s: %v", name, shape, err)
			}
		}
	}
}
