// Package estimate refuses work that would need more memory than the application allows.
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

// A Budget admits work that is estimated to need at most Bytes on this many threads, or any if Bytes is 0.
type Budget struct{ Bytes, Threads int }

// Size is the extent of a graph, from which the bytes that each stage holds are estimated.
type Size struct {
	Nodes, Edges int
	Typed        int // the edges, if any has a type, a direction or a time
	Weighted     bool
	Text         int // bytes in the ids, and in the names of supernodes
	LongIDs      int // the part of Text that is in long ids
	Notes        int // bytes in the kinds and labels
	Described    int // nodes with attributes
	Features     int // values
}

const (
	// LabelBytes is what a label counts beside its text: a string's header, in a list with room to grow.
	LabelBytes = 32
	// LongID is the length past which ids leave much of a Badger block empty.
	LongID = 256
)

// Stored returns the size of a stored graph, guessing the length of its ids.
func Stored(head *store.Head) Size {
	const usualID = 16
	return Size{Nodes: head.Nodes, Edges: head.Edges, Text: usualID * head.Nodes, Weighted: head.LogWeights != 0}
}

// Measure is Stored with the real length of the text. That takes a pass over the nodes,
// so without a budget it is skipped.
func (b Budget) Measure(ctx context.Context, v *store.View) Size {
	z := Stored(v.Head())
	if !v.Types().Plain() {
		z.Typed = v.Types().Total(v.Head())
	}
	if b.Bytes <= 0 || z.Nodes == 0 {
		return z
	}
	z.Text = 0
	for _, node := range v.Nodes(ctx) {
		z.Text, z.Notes = z.Text+len(node.ID), z.Notes+len(node.Kind)
		if len(node.ID) > LongID {
			z.LongIDs += len(node.ID)
		}
		for _, label := range node.Labels {
			z.Notes += len(label) + LabelBytes
		}
	}
	return z
}

func (z Size) String() string {
	counts := fmt.Sprintf("%d nodes and %d edges", z.Nodes, z.Edges)
	if text := z.LongIDs + z.Notes; text > LongID*z.Nodes {
		return fmt.Sprintf("%s with %s of text", counts, budget.Text(text))
	}
	return counts
}

func (z Size) edgeBytes() int {
	if z.Weighted {
		return z.Edges * 2 * (4 + 8)
	}
	return z.Edges * 2 * 4
}

func (z Size) nodeBytes() int { return 32*z.Nodes + z.Text + z.Notes + 200*z.Described + 8*z.Features }

// loading covers a list of the edges, a table of the ids, and the graph made from those.
func (z Size) loading() int { return 2*z.edgeBytes() + z.nodeBytes() + 64*z.Nodes }

// summarizing covers the graph, and the search or else its outcome, which may have as many entries.
func (z Size) summarizing() int { return z.edgeBytes() + 2*16*z.Edges + 100*z.Nodes }

// storing covers the buffers in which Badger builds tables of these graphs' long text. It keeps
// a pool of them, and long entries double each one's size. An id is written twice.
func storing(graphs ...Size) int {
	const (
		bytesPerByte = 1.25      // measured with ids of 2,000 bytes
		fullPool     = 640 << 20 // eight buffers of 60 MiB, and those in use
	)
	written := 0
	for _, z := range graphs {
		written += 2*z.LongIDs + z.Notes
	}
	return min(int(bytesPerByte*float64(written)), fullPool)
}

// LikelySummary bounds the summary that these settings would make.
func (z Size) LikelySummary(s embed.Settings) embed.Size {
	order := summarize.Target(s.Ratio, z.Nodes, z.Edges)
	return embed.Size{Order: order, Entries: min(2*z.Edges, order*order), Nodes: z.Nodes, Features: z.Features}
}

// Import checks an import of this input into a graph that it will rewrite.
func (b Budget) Import(in, stored Size) error {
	return b.Loading(in, stored, storing(in, stored))
}

// Loading checks the loading and summarizing of an input, beside the bytes that storing it takes.
func (b Budget) Loading(in, stored Size, beside int) error {
	all, held := in, max(in.loading(), in.summarizing()+in.nodeBytes())
	if stored.Nodes > 0 {
		all = Size{Nodes: in.Nodes + stored.Nodes, Edges: in.Edges + stored.Edges, Text: stored.Text, Weighted: in.Weighted || stored.Weighted}
		held = in.edgeBytes() + in.nodeBytes() + max(stored.edgeBytes()+all.loading(), all.summarizing())
	}
	if in.Typed+stored.Typed > 0 {
		const typedBytes = 3*32 + 16 // in the batch, renumbered, and merged, and its places in the typed table
		held += typedBytes * (in.Edges + max(stored.Typed, stored.Edges))
	}
	all.LongIDs, all.Notes = in.LongIDs+stored.LongIDs, in.Notes+stored.Notes
	return budget.Admit(b.Bytes, held+beside, "an import of "+all.String())
}

// admitTraining checks a training on a summary, which may have to be made first, beside bytes that are held throughout.
func (b Budget) admitTraining(s embed.Settings, graph Size, summary embed.Size, summarizes bool, beside int) error {
	summary.Threads = b.Threads
	held := 12*summary.Entries + 8*graph.Nodes + embed.TrainingBytes(s, summary)
	if summarizes {
		held = max(held, graph.summarizing())
	}
	return budget.Admit(b.Bytes, beside+held, fmt.Sprintf("training %s on %v", s.Model, graph))
}

// Training checks the training of a stored graph. stored and data may be nil.
func (b Budget) Training(ctx context.Context, v *store.View, s embed.Settings, stored *index.Summary, data *embed.Data) error {
	graph, beside := Stored(v.Head()), 0
	if s.Neural() { // no other model loads the text
		graph = b.Measure(ctx, v)
	}
	summary := graph.LikelySummary(s)
	if stored != nil {
		summary.Order, summary.Entries = int(stored.Order), 2*stored.Superedges
	}
	if data != nil {
		summary = WithData(summary, data)
	}
	if s.Neural() {
		graph.Described = graph.Nodes
	}
	if s.UsesFeatures() {
		graph.Features = summary.Features
		beside = graph.edgeBytes() + graph.nodeBytes()
	}
	return b.admitTraining(s, graph, summary, stored == nil, beside)
}

// Restoring checks that the vectors of all nodes can be restored from this many rows.
func (b Budget) Restoring(s embed.Settings, graph Size, rows int) error {
	return b.Analysing("restoring", s, graph, rows, 0)
}

// Analysing checks work on the vectors of all nodes, which holds some bytes beside those of Restoring.
func (b Budget) Analysing(work string, s embed.Settings, graph Size, rows, beside int) error {
	held := graph.edgeBytes() + graph.nodeBytes() + 4*rows*s.Dim + embed.BatchBytes(s, graph.Nodes)
	return budget.Admit(b.Bytes, held+beside, work+" every vector of "+graph.String())
}

// Embed checks all that Embed does with this input.
func (b Budget) Embed(s embed.Settings, in Size, summary embed.Size) error {
	if err := b.admitTraining(s, in, summary, true, in.edgeBytes()+in.nodeBytes()+8*in.Features); err != nil {
		return err
	}
	return b.Restoring(s, in, summary.Order)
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
	return summary
}
