package estimate

import (
	"context"
	"fmt"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/store"
	"github.com/gelsumm/gelsumm/summarize"
)

// LikelySummary bounds the summary that these settings would make.
func (z Size) LikelySummary(s embed.Settings) embed.Size {
	order := summarize.Options{Ratio: s.Ratio}.Target(z.linked(), z.Edges)
	if s.Summarizer == "graclus" {
		order = summarize.Target(s.Ratio, z.linked(), z.Edges)
	}
	return embed.Size{Order: order, Entries: min(2*z.Edges, order*order), Nodes: z.linked(), Isolated: z.Isolated, Features: z.Features}
}

// WithData adds to a summary's size what a model that uses features trains on.
func WithData(summary embed.Size, data *embed.Data) embed.Size {
	classes := map[string]bool{}
	for _, node := range data.Training() {
		for _, label := range data.Labels[node] {
			classes[label] = true
		}
	}
	summary.Features, summary.Classes = len(data.Features.Values), len(classes)
	summary.Columns = min(data.Features.Cols, summary.Features)
	summary.IsolatedExamples = data.CountIsolatedExamples()
	return summary
}

// A training holds the sizes that decide its memory.
type training struct {
	settings   embed.Settings
	graph      Size
	summary    embed.Size
	summarizes bool // the summary has to be made first
	holdsGraph bool // throughout, with its nodes
	extra      int
}

func (t training) need(threads int) need {
	return newNeed(func(spilled bool) int {
		graph, summary := t.graph.inMemory(spilled), t.summary
		summary.Threads, summary.Spilled = threads, spilled
		held := 8*graph.Nodes + embed.TrainingBytes(t.settings, summary)
		if !spilled {
			held += 12 * summary.Entries
		}
		if t.summarizes {
			held = max(held, graph.summarizing())
		}
		if t.holdsGraph {
			held += graph.edgeBytes() + graph.nodeBytes()
		}
		return held + t.extra
	})
}

func (b Budget) admitTraining(t training) error {
	return b.admit(t.need(b.Threads), fmt.Sprintf("training %s on %v", t.settings.Model, t.graph))
}

// minSupernodes bounds how far the default ratio is lowered. The rows of this many are small compared with the program
// itself.
const minSupernodes = 1000

// lowered returns the training with as many supernodes as fit in memory, and that number. It returns t and 0 if t fits
// already, if its ratio was set explicitly, or if fewer supernodes would not help.
func (b Budget) lowered(t training) (_ training, most int) {
	fits := func(t training) bool { return budget.Admit(b.Limit(), t.need(b.Threads).lowest(), "") == nil }
	if t.settings.Ratio != 0 || fits(t) {
		return t, 0
	}
	for fewer := t; fewer.summary.Order > minSupernodes; {
		order := max(fewer.summary.Order-fewer.summary.Order/16, minSupernodes)
		fewer.summary.Order, fewer.summary.Entries = order, min(t.summary.Entries, order*order)
		if fits(fewer) {
			return fewer, order
		}
	}
	return t, 0
}

// MaxSupernodes returns the bound on a graph's default summary under which the default model can be trained, or 0 for none.
func (b Budget) MaxSupernodes(graph Size) int {
	settings, _ := embed.Settings{}.Resolved() // the defaults are valid
	_, most := b.lowered(training{settings: settings, graph: graph, summary: graph.LikelySummary(settings)})
	return most
}

// A Plan says which summary a training is to use.
type Plan struct {
	Stored        *index.Summary // nil if it must make one,
	MaxSupernodes int            // of no more than this many, unless that is 0
}

// trainingOfStored returns the training of a stored graph on a summary that it has to make. data may be nil.
func (b Budget) trainingOfStored(ctx context.Context, v *store.View, s embed.Settings, data *embed.Data) training {
	t := training{settings: s, graph: Stored(v.Head()), summarizes: true, holdsGraph: s.UsesFeatures()}
	if s.Neural() { // no other model loads the text
		t.graph = b.Measure(ctx, v)
	}
	catalog := index.Read(v)
	t.graph = t.graph.WithSummary(catalog.Find(catalog.Default))
	if s.Neural() {
		t.graph.WithAttributes = t.graph.linked()
	}
	t.summary = t.graph.LikelySummary(s)
	if data != nil {
		t.summary = WithData(t.summary, data)
		t.graph.Features = t.summary.Features
	}
	return t
}

func (t training) on(summary *index.Summary) training {
	t.summarizes, t.summary.Order, t.summary.Entries = false, int(summary.Order), 2*summary.Superedges
	return t
}

// TrainingOn checks the training of a stored graph on this summary and no other.
func (b Budget) TrainingOn(ctx context.Context, v *store.View, s embed.Settings, summary *index.Summary, data *embed.Data) error {
	return b.admitTraining(b.trainingOfStored(ctx, v, s, data).on(summary))
}

// Training checks the training of a stored graph. stored and data may be nil. It skips a stored
// summary of the default ratio whose rows do not fit, if those of a smaller one would.
func (b Budget) Training(ctx context.Context, v *store.View, s embed.Settings, stored *index.Summary, data *embed.Data) (Plan, error) {
	t := b.trainingOfStored(ctx, v, s, data)
	var refusal error
	if stored != nil {
		refusal = b.admitTraining(t.on(stored))
		if refusal == nil || stored.Settings.Summarizer == index.Imported {
			return Plan{Stored: stored}, refusal
		}
	}
	t, most := b.lowered(t)
	if refusal != nil && most == 0 {
		return Plan{}, refusal
	}
	return Plan{MaxSupernodes: most}, b.admitTraining(t)
}

func embedding(s embed.Settings, in Size, summary embed.Size) training {
	return training{settings: s, graph: in, summary: summary, summarizes: true, holdsGraph: true, extra: 8 * in.Features}
}

// LoweredToEmbed returns the summary with which Embed's training fits, and its supernodes if those are fewer than were likely.
func (b Budget) LoweredToEmbed(s embed.Settings, in Size, likely embed.Size) (_ embed.Size, most int) {
	t, most := b.lowered(embedding(s, in, likely))
	return t.summary, most
}

// Embed checks all that Embed does with this input.
func (b Budget) Embed(s embed.Settings, in Size, summary embed.Size) error {
	if err := b.admitTraining(embedding(s, in, summary)); err != nil {
		return err
	}
	return b.Restoring(s, in, summary.Order)
}
