// Package estimate predicts the memory of a piece of work, and so decides whether it spills to disk or is refused.
package estimate

import (
	"context"
	"fmt"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/index"
	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/store"
)

// Size describes how large a graph is. The memory of each stage of work is estimated from it.
type Size struct {
	Nodes, Edges   int
	Isolated       int // the part of Nodes that is known to have no edge
	Typed          int // the edges, if any has a type, a direction or a time
	Weighted       bool
	Text           int // bytes in the ids, and in the names of supernodes
	LongIDs        int // the part of Text that is in long ids
	AttributeText  int // bytes in the kinds, labels and properties
	WithAttributes int // nodes with attributes
	Features       int // values
}

const (
	// LabelBytes is a label's overhead: a string header in a slice with spare capacity.
	LabelBytes = 32
	// LongID is the length past which ids leave much of a Badger block empty.
	LongID = 256
)

// Stored returns the size of a stored graph, guessing the length of its ids.
func Stored(head *store.Head) Size {
	const usualID = 16
	return Size{Nodes: head.Nodes, Edges: head.Edges, Text: usualID * head.Nodes, Weighted: head.LogWeights != 0}
}

// WithSummary returns the size of a stored graph, with the isolated nodes that one of its summaries has counted.
// summary may be nil. A summary of format 1 or 2 has counted none, but each edge links two nodes at most.
func (z Size) WithSummary(summary *index.Summary) Size {
	z.Isolated = max(z.Nodes-2*z.Edges, 0)
	if summary != nil {
		z.Isolated = max(z.Isolated, summary.Isolated)
	}
	return z
}

// linked returns how many nodes may have an edge.
func (z Size) linked() int { return z.Nodes - z.Isolated }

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
		z.Text, z.AttributeText = z.Text+len(node.ID), z.AttributeText+len(node.Kind)
		if len(node.ID) > LongID {
			z.LongIDs += len(node.ID)
		}
		for _, label := range node.Labels {
			z.AttributeText += len(label) + LabelBytes
		}
	}
	return z
}

func (z Size) String() string {
	counts := fmt.Sprintf("%d nodes and %d edges", z.Nodes, z.Edges)
	if text := z.LongIDs + z.AttributeText; text > LongID*z.Nodes {
		return fmt.Sprintf("%s with %s of text", counts, budget.Text(text))
	}
	return counts
}

// inMemory returns the part of a graph that is in memory.
func (z Size) inMemory(spilled bool) Size {
	if spilled {
		z.Edges, z.Typed = 0, 0
	}
	return z
}

func (z Size) edgeBytes() int {
	if z.Weighted {
		return z.Edges * 2 * (4 + 8)
	}
	return z.Edges * 2 * 4
}

func (z Size) nodeBytes() int {
	return 32*z.Nodes + z.Text + z.AttributeText + 200*z.WithAttributes + 8*z.Features
}

// loading covers a list of the edges, a table of the ids, and the graph made from those, with each entry's place in its band.
func (z Size) loading() int { return 2*z.edgeBytes() + 2*2*z.Edges + z.nodeBytes() + 64*z.Nodes }

// summarizing covers the graph, and the search or else its outcome, which may have as many entries.
func (z Size) summarizing() int { return z.edgeBytes() + 2*16*z.Edges + 100*z.linked() + 24*z.Isolated }

// storing covers the buffers in which Badger builds tables of these graphs' long text. It keeps
// a pool of them, and long entries double each one's size. An id is written twice.
func storing(graphs ...Size) int {
	const (
		bytesPerByte = 1.25      // measured with ids of 2,000 bytes
		fullPool     = 640 << 20 // eight buffers of 60 MiB, and those in use
	)
	written := 0
	for _, z := range graphs {
		written += 2*z.LongIDs + z.AttributeText
	}
	return min(int(bytesPerByte*float64(written)), fullPool)
}

// Import checks an import of this input into a graph that it will rewrite.
func (b Budget) Import(in, stored Size) error {
	return b.Loading(in, stored, storing(in, stored))
}

// Loading checks the memory for loading and summarizing an input, plus extra bytes.
func (b Budget) Loading(in, stored Size, extra int) error {
	all := in
	if stored.Nodes > 0 {
		all = in.mergedWith(stored)
	}
	all.LongIDs, all.AttributeText = in.LongIDs+stored.LongIDs, in.AttributeText+stored.AttributeText
	held := func(spilled bool) int { return importing(in.inMemory(spilled), stored.inMemory(spilled)) + extra }
	return b.admit(newNeed(held), "an import of "+all.String())
}

func (z Size) mergedWith(stored Size) Size {
	return Size{Nodes: z.Nodes + stored.Nodes, Edges: z.Edges + stored.Edges, Text: stored.Text, Weighted: z.Weighted || stored.Weighted}
}

func importing(in, stored Size) int {
	held := max(in.loading(), in.summarizing()+in.nodeBytes())
	if all := in.mergedWith(stored); stored.Nodes > 0 {
		held = in.edgeBytes() + in.nodeBytes() + max(stored.edgeBytes()+all.loading(), all.summarizing())
	}
	if in.Typed+stored.Typed > 0 {
		const typedBytes = 3*32 + 16 // in the batch, renumbered, and merged, and its places in the typed table
		held += typedBytes * (in.Edges + max(stored.Typed, stored.Edges))
	}
	return held
}

// MustRewrite reports whether an input fits only as a rewrite of the graph. A transaction cannot spill, and
// holds each list that it changes, decoded and encoded: those of an edge's two ends and of their supernodes.
func (b Budget) MustRewrite(in, stored Size) bool {
	const (
		listsPerEdge, entryBytes, changeBytes = 4, 24, 512
		longestPart                           = 256 // of a longer list, only one part is held
	)
	length := min(2*stored.Edges/max(stored.Nodes, 1), longestPart)
	transaction := changeBytes*in.Edges + entryBytes*min(listsPerEdge*length*in.Edges, 4*stored.Edges)
	rewrite := importing(in.inMemory(true), stored.inMemory(true)) + spillBytes
	return b.Bytes > 0 && !b.fits(transaction) && b.fits(rewrite)
}

// Scanning starts the area if a stored graph and its summary do not fit in memory. It never refuses.
func (b Budget) Scanning(stored Size) {
	if !b.fits(2*stored.summarizing() + stored.nodeBytes() + 3*32*stored.Typed) { // a summary as stored, and as derived
		b.Area.Start(false)
	}
}

// Restoring checks that the vectors of all nodes can be restored from this many rows.
func (b Budget) Restoring(s embed.Settings, graph Size, rows int) error {
	return b.Analysing("restoring", s, graph, rows, 0)
}

// Analysing checks work on the vectors of all nodes that needs extra bytes in addition to those of Restoring.
func (b Budget) Analysing(work string, s embed.Settings, graph Size, rows, extra int) error {
	whole := LoadedBytes(s, graph, rows) + extra
	return b.admit(need{whole, whole - graph.edgeBytes() + spillBytes}, work+" every vector of "+graph.String())
}

// LoadedBytes returns the memory of a graph and a model of this many rows, if nothing spills.
func LoadedBytes(s embed.Settings, graph Size, rows int) int {
	return graph.nodeBytes() + graph.edgeBytes() + 4*rows*s.Dim + embed.BatchBytes(s, graph.linked(), graph.Isolated)
}
