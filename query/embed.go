package query

import (
	"cmp"
	"context"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/spill"
	"github.com/gelsumm/gelsumm/query/internal/estimate"
	"github.com/gelsumm/gelsumm/query/internal/model"
)

// Embed trains a model on whatever load puts in the Loader, with no database. The vectors are those
// that Import, Train and Export would give. Of the options, which may be nil, it uses Threads, Device,
// MemoryBytes, SpillDir, Progress and Logger.
func Embed(ctx context.Context, load func(*Loader) error, settings Settings, importing *ImportOptions, options *Options) (_ *Embedding, _ ImportReport, err error) {
	o, err := options.resolved()
	if err != nil {
		return nil, ImportReport{}, err
	}
	resolved, err := embed.Settings(settings).Resolved()
	if err = cmp.Or(err, embed.CheckLinked(resolved)); err != nil {
		return nil, ImportReport{}, err
	}
	env := o.env("")
	area := spill.New(env.Spill)
	defer func() {
		if err != nil {
			area.Close()
		}
	}()
	budget := env.Budget.WithArea(area)
	// Training is judged on the whole input only: a part of it says little about the model's form.
	in, err := gather(ctx, area, load, importing != nil && importing.SumDuplicates, o.Threads, func(in estimate.Size) error { return budget.Loading(in, estimate.Size{}, 0) })
	if err != nil {
		return nil, ImportReport{}, err
	}
	e := &Embedding{env: env}
	err = env.Reporter.Run(ctx, func(ctx context.Context) (err error) {
		graph, err := in.InMemory(resolved)
		if err != nil {
			return err
		}
		e.loaded, err = model.TrainInMemory(ctx, env, graph, resolved)
		return err
	})
	if err != nil {
		e = nil
	}
	return e, ImportReport(in.Report), err
}
