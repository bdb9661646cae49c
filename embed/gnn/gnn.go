// Package gnn holds the neural models gcn, chebnet and sage. A program that trains one through
// package query imports this package for its effect:
//
//	import _ "github.com/gelsumm/gelsumm/embed/gnn"
//
// [TrainSignals] needs no database. It classifies signals on one fixed graph.
//
// A model is written once, as an expression over a few operations. Either gorgonia differentiates
// and runs it or, by default, a fused pass that reuses memory and can run on a device.
package gnn

import (
	"context"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/tensor"
)

func init() { embed.Link(embed.Neural{Train: train, NewEncoder: newEncoder}) }

func train(ctx context.Context, job embed.Job) (embed.Trained, error) {
	engine := job.Engine
	if engine == nil {
		engine = tensor.NewCPU(job.Threads)
	}
	s := newSession(engine, job.Settings.Autodiff)
	defer s.close()
	t, err := newTask(job)
	if err != nil {
		return embed.Trained{}, err
	}
	run := trainConvolution
	if job.Settings.Inductive() {
		run = trainSage
	}
	trained, err := run(ctx, s, t)
	trained.Network.Classes, trained.Network.MultiLabel = t.classes, t.link == tensor.Logistic
	trained.Report.Classes, trained.Report.HeldOut = len(t.classes), t.heldOut
	trained.Report.TrainingNodes, trained.Report.ValidationNodes = len(t.training), len(t.validation)
	return trained, err
}

// The streams of a seed's random numbers.
const (
	weightStream = iota + 1<<32
	dropoutStream
	holdOutStream
	batchStream
)
