package query

import (
	"context"
	"fmt"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/bulk"
	"github.com/gelsumm/gelsumm/store"
	"github.com/gelsumm/gelsumm/summarize"
)

// size is the extent of a graph, from which the bytes that each stage holds are estimated.
type size bulk.Size

func storedSize(head *store.Head) size {
	const usualID = 16
	return size{Nodes: head.Nodes, Edges: head.Edges, Text: usualID * head.Nodes, Weighted: head.LogWeights != 0}
}

// measuredSize is storedSize with the real length of the text. That takes a pass over the nodes,
// so without a budget it is skipped.
func (o *Options) measuredSize(ctx context.Context, v *store.View) size {
	z := storedSize(v.Head())
	if o.MemoryBytes <= 0 || z.Nodes == 0 {
		return z
	}
	z.Text = 0
	for _, node := range v.Nodes(ctx) {
		z.Text, z.Notes = z.Text+len(node.ID), z.Notes+len(node.Kind)
		if len(node.ID) > bulk.LongID {
			z.LongIDs += len(node.ID)
		}
		for _, label := range node.Labels {
			z.Notes += len(label) + bulk.LabelBytes
		}
	}
	return z
}

func (z size) String() string {
	counts := fmt.Sprintf("%d nodes and %d edges", z.Nodes, z.Edges)
	if text := z.LongIDs + z.Notes; text > bulk.LongID*z.Nodes {
		return fmt.Sprintf("%s with %s of text", counts, budget.Text(text))
	}
	return counts
}

func (z size) edgeBytes() int {
	if z.Weighted {
		return z.Edges * 2 * (4 + 8)
	}
	return z.Edges * 2 * 4
}

func (z size) nodeBytes() int { return 32*z.Nodes + z.Text + z.Notes + 200*z.Described + 8*z.Features }

// loading covers a list of the edges, a table of the ids, and the graph made from those.
func (z size) loading() int { return 2*z.edgeBytes() + z.nodeBytes() + 64*z.Nodes }

// summarizing covers the graph, and the search or else its outcome, which may have as many entries.
func (z size) summarizing() int { return z.edgeBytes() + 2*16*z.Edges + 100*z.Nodes }

// storing covers the buffers in which Badger builds tables of these graphs' long text. It keeps
// a pool of them, and long entries double each one's size. An id is written twice.
func storing(graphs ...size) int {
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

// likelySummary bounds the summary that these settings would make.
func (z size) likelySummary(s Settings) embed.Size {
	order := summarize.Target(s.Ratio, z.Nodes, z.Edges)
	return embed.Size{Order: order, Entries: min(2*z.Edges, order*order), Nodes: z.Nodes, Features: z.Features}
}

// admitImport checks an import of this input into a graph that it will rewrite.
func (o *Options) admitImport(in, stored size) error {
	return o.admitLoading(in, stored, storing(in, stored))
}

// admitLoading checks the loading and summarizing of an input, beside the bytes that storing it takes.
func (o *Options) admitLoading(in, stored size, beside int) error {
	all, held := in, max(in.loading(), in.summarizing()+in.nodeBytes())
	if stored.Nodes > 0 {
		all = size{Nodes: in.Nodes + stored.Nodes, Edges: in.Edges + stored.Edges, Text: stored.Text, Weighted: in.Weighted || stored.Weighted}
		held = in.edgeBytes() + in.nodeBytes() + max(stored.edgeBytes()+all.loading(), all.summarizing())
	}
	all.LongIDs, all.Notes = in.LongIDs+stored.LongIDs, in.Notes+stored.Notes
	return budget.Admit(o.MemoryBytes, held+beside, "an import of "+all.String())
}

// admitTraining checks a training on a summary, which may have to be made first, beside bytes that are held throughout.
func (o *Options) admitTraining(s Settings, graph size, summary embed.Size, summarizes bool, beside int) error {
	summary.Threads = o.Threads
	held := 12*summary.Entries + 8*graph.Nodes + embed.TrainingBytes(s, summary)
	if summarizes {
		held = max(held, graph.summarizing())
	}
	return budget.Admit(o.MemoryBytes, beside+held, fmt.Sprintf("training %s on %v", s.Model, graph))
}

// admitOrder checks the training of a stored graph. stored and data may be nil.
func (db *DB) admitOrder(ctx context.Context, v *store.View, o order, stored *index.Summary, data *embed.Data) error {
	graph, beside := storedSize(v.Head()), 0
	if o.settings.Neural() { // no other model loads the text
		graph = db.options.measuredSize(ctx, v)
	}
	summary := graph.likelySummary(o.settings)
	if stored != nil {
		summary.Order, summary.Entries = int(stored.Order), 2*stored.Superedges
	}
	if data != nil {
		summary = withData(summary, data)
	}
	if o.settings.Neural() {
		graph.Described, graph.Features = graph.Nodes, summary.Features
		beside = graph.edgeBytes() + graph.nodeBytes()
	}
	return db.options.admitTraining(o.settings, graph, summary, stored == nil, beside)
}

// admitRestoring checks that the vectors of all nodes can be restored from this many rows.
func (o *Options) admitRestoring(s Settings, graph size, rows int) error {
	held := graph.edgeBytes() + graph.nodeBytes() + 4*rows*s.Dim + embed.BatchBytes(s, graph.Nodes)
	return budget.Admit(o.MemoryBytes, held, "restoring every vector of "+graph.String())
}

// admitEmbed checks all that Embed does with this input.
func (o *Options) admitEmbed(s Settings, in size, summary embed.Size) error {
	if err := o.admitTraining(s, in, summary, true, in.edgeBytes()+in.nodeBytes()+8*in.Features); err != nil {
		return err
	}
	return o.admitRestoring(s, in, summary.Order)
}

// withData adds to a summary's size what a neural model trains on.
func withData(summary embed.Size, data *embed.Data) embed.Size {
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
