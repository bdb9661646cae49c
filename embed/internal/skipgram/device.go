package skipgram

import (
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// Device draws paths and trains on them in memory of its own. It handles cancellation itself.
type Device interface {
	// Visits returns how often the corpus holds each node.
	Visits(Corpus) ([]float64, error)
	// Learn trains the job's rows in place.
	Learn(Job) error
}

// Corpus is a sequence of random paths, each made from its number. With Starts, path i is a walk
// from Starts[i % len(Starts)]. Without, it is an edge sample: a node drawn from Ends, then steps from that node.
type Corpus struct {
	Walker   *sample.Walker
	Starts   []uint32
	Ends     sample.Alias
	Size     int // nodes in a path, at least 2
	Paths    int
	Distinct int // path i draws from the stream Streams | i % Distinct
	Seed     uint64
	Streams  uint64
}

// Job is one training. Each node of a walk is predicted by those within a random radius of
// up to Window. The first node of an edge sample is predicted by the rest, and Window is 0.
type Job struct {
	Corpus
	Window         int
	In, Out        dense.Matrix // may be one matrix
	Noise          sample.Alias
	Negatives      int
	Rate, LastRate float64 // the rate falls linearly towards 0, but no lower than LastRate
	// The target at position k of the corpus draws its radius, then its negatives, from StepStreams | k.
	StepStreams uint64
	Report      func(paths int)
}

// trainOnDevice is train, for a model that has a Device.
func (m *model) trainOnDevice(stage string, corpus Corpus, window int) error {
	m.Progress.Report(stage, 0, corpus.Paths)
	return m.Device.Learn(Job{
		Corpus: corpus, Window: window, In: m.in, Out: m.out, Noise: m.noise, Negatives: m.Negatives,
		Rate: m.Rate, LastRate: m.Rate * lastRateShare, StepStreams: streamSteps,
		Report: func(paths int) { m.Progress.Report(stage, paths, corpus.Paths) },
	})
}
