// Package embed trains vectors for the supernodes of a summary and restores a node's vector from them.
//
// [Train] turns a summary W into the supernode rows E_s. [Rule.Restore] computes one row of
// E = F R E_s, and [Rule.Batch] many. Nothing here touches storage; applications use package query.
package embed

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

// Job is one training.
type Job struct {
	Summary  *csr.Graph    // W = P A Pᵀ with its diagonal; a supernode without edges has an empty row
	Nodes    int           // nodes of the graph that was summarized
	Settings Settings      // resolved
	Threads  int           // 0 uses every core
	Device   string        // as CheckDevice accepts
	Engine   tensor.Engine // where a neural model computes; nil is the CPU
	Progress progress.Func
	Logger   *slog.Logger // may be nil
}

// Trained is the outcome of a Job.
type Trained struct {
	Device string       // where it was trained; empty if there was nothing to train
	Rows   dense.Matrix // E_s: a row a supernode, Dim wide, zero for a supernode without edges
}

type model struct {
	defaults     Settings
	takesSamples bool // Samples is a setting although its default is 0
	train        func(context.Context, Job) (Trained, error)
}

var models = map[string]model{
	"deepwalk": {defaults: deepWalkDefaults, train: trainDeepWalk},
	"line":     {defaults: lineDefaults, takesSamples: true, train: trainLine},
	"netmf": {
		defaults:     Settings{Dim: 128, Refine: RefineMean, Hops: 2, Window: 10, Negatives: 1},
		takesSamples: true,
		train:        trainNetMF,
	},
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
	if err != nil {
		return Trained{}, err
	}
	if len(job.Summary.Targets) == 0 {
		return Trained{Rows: dense.New(job.Summary.Order(), job.Settings.Dim)}, nil
	}
	trained, err := trainOnDevice(ctx, job, m.train)
	if err != nil {
		return Trained{}, err
	}
	for _, x := range trained.Rows.Data {
		if math.IsNaN(float64(x)) || math.IsInf(float64(x), 0) {
			return Trained{}, fmt.Errorf("%s diverged: try a lower rate", job.Settings.Model)
		}
	}
	return trained, nil
}
