package atlas

import (
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/query/internal/model"
)

// grain is how many nodes a goroutine restores between looks at its context.
const grain = 512

// The allocator rounds up by as much as an eighth, and an atlas needs a little room to grow.
const spareShare = 6

// MayFit reports whether Build has a chance in this many bytes.
func MayFit(r *model.Reader, limit int) bool { return roomIn(r, limit) > 0 }

// roomIn returns what a limit leaves for the nodes' ids and details.
func roomIn(r *model.Reader, limit int) int { return limit - limit/spareShare - LeastBytes(r) }

// Build makes a reader's atlas in at most limit bytes. The reader must be one that ReadsLittle.
// Build loads the graph, and restores each vector twice rather than hold them all.
func Build(ctx context.Context, r *model.Reader, limit int) (*Atlas, error) {
	whole, err := r.Whole(ctx)
	if err != nil {
		return nil, err
	}
	b := &builder{Whole: whole, threads: parallel.Threads(r.Env.Threads)}
	a := &Atlas{basis: basisOf(r), mark: r.View.Mark(), charted: whole.Nodes}
	if a.detail, err = b.chooseDetail(r, roomIn(r, limit)); err != nil {
		return nil, err
	}
	regions := regionsFor(whole.Nodes)
	if a.chart, err = newChart(ctx, b.sample(ctx, samplesPerCentre*regions), whole.Dim, regions, b.threads); err != nil {
		return nil, err
	}
	if err := b.place(ctx, a); err != nil {
		return nil, err
	}
	if err := b.fill(ctx, a); err != nil {
		return nil, err
	}
	a.bytes = len(a.places)*pagePlaces*placeBytes + len(a.regions)*centreBytes(whole.Dim)
	for _, g := range a.regions {
		a.bytes += g.bytes()
	}
	if a.bytes > limit {
		return nil, ErrTooLarge
	}
	return a, nil
}

type builder struct {
	*model.Whole
	threads int
}

// chooseDetail returns the most that fits beside the ids in this many bytes.
func (b *builder) chooseDetail(r *model.Reader, room int) (detail, error) {
	// A list of this length takes a quarter of its vector's memory, and a few microseconds to restore from.
	d := detail{longestList: b.Dim / 4}
	if !r.ReadsOneStep() {
		d.longestList = -1 // a list would not spare reading the features
	}
	words := 0
	for node, id := range b.IDs {
		room -= len(id)
		words += d.words(b.Graph.Len(uint32(node)), b.Dim, b.Graph.Weights != nil)
	}
	if room < 0 {
		return d, ErrTooLarge
	}
	d.kept = 4*words <= room
	return d, nil
}

// restore reports whether a node number has a vector.
func (b *builder) restore(node uint32, vector []float32) bool {
	clear(vector)
	return b.IDs[node] != "" && b.Restore(node, vector) == embed.Restored
}

// sample returns about n of the vectors, and at least one, in random order.
func (b *builder) sample(ctx context.Context, n int) []pointer {
	nodes, random := make([]uint32, len(b.IDs)), sample.New(1, 0)
	for i := range nodes {
		j := random.IntN(i + 1)
		nodes[i], nodes[j] = nodes[j], uint32(i)
	}
	width, vector := widthOf(b.Dim), make([]float32, b.Dim)
	memory, found := make(pointer, n*width), 0
	for i := 0; i < len(nodes) && found < n && (i%grain != 0 || ctx.Err() == nil); i++ {
		if b.restore(nodes[i], vector) {
			memory[found*width:].set(dense.Normalize(vector))
			found++
		}
	}
	return slices.Collect(slices.Chunk(memory[:max(found, 1)*width], width))
}

// place finds each node's region.
func (b *builder) place(ctx context.Context, a *Atlas) error {
	a.places = make([]*placePage, (len(b.IDs)+pagePlaces-1)/pagePlaces)
	for i := range a.places {
		a.places[i] = newPlacePage()
	}
	return parallel.For(ctx, b.threads, len(b.IDs), grain, func(_, lo, hi int) {
		l, vector := a.newLocator(), make([]float32, b.Dim)
		for node := uint32(lo); node < uint32(hi); node++ {
			at := &a.places[node/pagePlaces][node%pagePlaces]
			if at.supernode = b.Partition.Supernode[node]; b.restore(node, vector) {
				at.region = l.locate(dense.Normalize(vector))
			}
		}
	})
}

// fill codes the nodes of each region.
func (b *builder) fill(ctx context.Context, a *Atlas) error {
	members := make([][]uint32, a.origins.Rows)
	for node := range uint32(len(b.IDs)) {
		if number := a.placeOf(node).region; number != csr.None {
			members[number] = append(members[number], node)
		}
	}
	a.regions = make([]*region, len(members))
	drafts := make([]region, b.threads)
	return parallel.For(ctx, b.threads, len(members), 1, func(worker, number, _ int) {
		n := restored{vector: make([]float32, b.Dim)}
		for _, n.node = range members[number] {
			n.id = b.IDs[n.node]
			n.edges.IDs, n.edges.Weights = b.Graph.Neighbors(n.node)
			b.restore(n.node, n.vector)
			drafts[worker].add(&n, a.origins.Row(number), a.detail)
		}
		a.regions[number] = drafts[worker].finish()
	})
}
