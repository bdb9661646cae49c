// Package embed trains vectors for the supernodes of a summary and restores a node's vector from them.
//
// [Train] computes the supernode rows E_s from a summary W. [Rule.Restore] computes one row of E = F R E_s, and
// [Rule.Batch] computes many. The package does not touch storage. It is not a stable API: applications use package
// query.
package embed

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// Job is one training.
type Job struct {
	Summary  *csr.Graph    // W = P A Pᵀ with its diagonal; a supernode without edges has an empty row
	Nodes    int           // how many nodes its supernodes have
	Edges    int           // the graph's edges, for whitening and isCoarse
	Data     *Data         // for a model that uses features
	Settings Settings      // resolved
	Threads  int           // 0 uses every core
	Device   string        // as CheckDevice accepts
	Engine   tensor.Engine // the device to compute on; nil is the CPU
	Progress progress.Func
	Logger   *slog.Logger // may be nil
	Area     *spill.Area  // for the arrays that grow with the summary's entries; nil is the heap
}

// Trained is the outcome of a Job.
type Trained struct {
	Device string // where it was trained; empty if there was nothing to train
	// GPUFailure says why a training that auto meant for a GPU ran on the CPU. It is empty otherwise.
	GPUFailure string
	Rows       dense.Matrix // E_s: a row per supernode, Dim wide, zero for a supernode without edges

	// The Rule that reads the rows needs these two.
	Projection *Projection // of blend
	Sketch     float32

	// A neural model gives every supernode a row, and an inductive one none.
	Scores  dense.Matrix // the supernodes' class scores, restored as Rows are
	Network Network
	Report  TrainingReport
}

type model struct {
	defaults     Settings
	takesSamples bool // Samples is a setting although its default is 0
	train        func(context.Context, Job) (Trained, error)
}

var models = map[string]model{
	"blend":       {defaults: blendDefaults, takesSamples: true, train: trainBlend},
	"chebnet":     {defaults: chebNetDefaults, train: trainNeural},
	"gcn":         {defaults: gcnDefaults, train: trainNeural},
	"sage":        {defaults: sageDefaults, train: trainNeural},
	"deepwalk":    {defaults: deepWalkDefaults, train: trainDeepWalk},
	"line":        {defaults: lineDefaults, takesSamples: true, train: trainLine},
	FeaturesModel: {},
	"netmf": {
		defaults:     Settings{Dim: 128, Refine: refineMean, Hops: 2, Window: 10, Negatives: 1},
		takesSamples: true,
		train:        trainNetMF,
	},
}

// Models returns the names of the models, the default first.
func Models() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(models)), func(name string) bool { return name == DefaultModel })
	return append([]string{DefaultModel}, others...)
}

func lookup(name string) (model, error) {
	m, known := models[name]
	if !known {
		names := strings.Join(slices.Sorted(maps.Keys(models)), ", ")
		return m, fmt.Errorf("%w: model is %q; choose from %s", ErrBadSetting, name, names)
	}
	return m, nil
}

// Train runs the job's model. Every number in the result is finite.
func Train(ctx context.Context, job Job) (Trained, error) {
	m, err := lookup(job.Settings.Model)
	if err = cmp.Or(err, CheckLinked(job.Settings)); err != nil {
		return Trained{}, err
	}
	if m.train == nil {
		return Trained{}, fmt.Errorf("%w: %s has nothing to train", ErrBadSetting, job.Settings.Model)
	}
	if len(job.Summary.Targets) == 0 && !job.Settings.UsesFeatures() {
		return Trained{Rows: dense.New(job.Summary.Order(), job.Settings.Dim)}, nil
	}
	trained, err := trainOnDevice(ctx, job, m.train)
	if err != nil {
		return Trained{}, err
	}
	if !dense.Finite(trained.Rows.Data) || !dense.Finite(trained.Scores.Data) {
		return Trained{}, fmt.Errorf("%s: %w; try a lower rate", job.Settings.Model, ErrDiverged)
	}
	if job.Settings.Whiten > 0 {
		if err := whiten(job, &trained); err != nil {
			return Trained{}, err
		}
	}
	trained.Sketch = sketchOf(job)
	return trained, nil
}
