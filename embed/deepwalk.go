package embed

import (
	"context"

	"github.com/gelsumm/gelsumm/embed/internal/skipgram"
)

var deepWalkDefaults = Settings{
	Dim: 128, Refine: refineMean, Hops: 2,
	Walks: 10, WalkLength: 80, Window: 10, Negatives: 5, Epochs: 1, Rate: 0.05,
}

func trainDeepWalk(ctx context.Context, job Job) (Trained, error) {
	s := job.Settings
	walks := skipgram.Walks{Count: s.Walks, Length: s.WalkLength, Window: s.Window, Epochs: s.Epochs}
	rows, err := skipgram.DeepWalk(ctx, job.Summary, walks, skipGramOptions(job))
	return Trained{Rows: rows}, err
}

func skipGramOptions(job Job) skipgram.Options {
	s := job.Settings
	device, _ := job.Engine.(skipgram.Device)
	return skipgram.Options{
		Dim: s.Dim, Negatives: s.Negatives, Rate: s.Rate, Seed: s.Seed,
		Threads: job.Threads, Progress: job.Progress, Device: device, Area: job.Area,
	}
}
