package ivf

import (
	"cmp"
	"context"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/budget"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

// grain is how many nodes a goroutine restores between looks at its context.
const grain = 512

// The allocator rounds up by as much as an eighth, and an index needs a little room to grow.
const spareShare = 6

// MayFit reports whether Build has a chance in this many bytes.
func MayFit(r *model.Reader, limit int) bool {
	return r.Model.Settings.Dim <= maxDim && spareBytes(r, limit) > 0
}

// Longer vectors than maxDim are nearly always sparse features, which a scan reads in less time than their codes.
const maxDim = 8192

// spareBytes returns what a limit leaves for the nodes' ids and details.
func spareBytes(r *model.Reader, limit int) int { return limit - limit/spareShare - MinBytes(r) }

// Build makes a reader's index in at most limit bytes. The reader must be one that ReadsLittle.
// Build loads the graph. It holds all vectors too if they fit the limit, and else restores each twice.
// Under the model features it holds neither.
func Build(ctx context.Context, r *model.Reader, limit int) (*Index, error) {
	head, admit := r.View.Head(), func(extra int) error { return r.CheckMemory("indexing", extra) }
	streams := r.Model.Settings.Untrained()
	if streams {
		admit = func(extra int) error { return budget.Admit(r.Env.Budget.Limit(), extra, "indexing the features") }
	}
	// The sample is at most twice the size of the codes, and is gone before they are made.
	if err := admit(2 * MinBytes(r)); err != nil {
		return nil, err
	}
	b := &builder{threads: parallel.Threads(r.Env.Threads), failure: r.View.Err}
	err := b.load(ctx, r, spareBytes(r, limit))
	if err != nil {
		return nil, err
	}
	if vectors := 4 * int(head.Order) * b.Dim; !streams && vectors <= limit && admit(2*MinBytes(r)+vectors) == nil {
		b.holdVectors(ctx)
	}
	ix := &Index{dependencies: dependenciesOf(r), commit: r.View.CommitID(), builtFor: r.MaxVectors()}
	ix.detail, err = b.chooseDetail(r, spareBytes(r, limit))
	if err != nil {
		return nil, err
	}
	regions := regionsFor(ix.builtFor)
	ix.centroids, err = newCentroids(ctx, b.sample(ctx, samplesPerCentre*regions), b.Dim, regions, b.threads)
	if err != nil {
		return nil, err
	}
	if err := b.place(ctx, ix); err != nil {
		return nil, err
	}
	if err := cmp.Or(b.fill(ctx, ix), b.failure()); err != nil {
		return nil, err
	}
	ix.hubs = map[uint32]hub{}
	for node := range uint32(len(b.IDs)) {
		if g, is := ix.detail.hub(b.Graph.Neighbors(node)); is && ix.placeOf(node).region != csr.None {
			ix.hubs[node] = g
		}
	}
	ix.bytes = len(ix.places)*pagePlaces*placeBytes + len(ix.regions)*centreBytes(b.Dim)
	for _, g := range ix.regions {
		ix.bytes += g.bytes()
	}
	if ix.bytes > limit {
		return nil, errTooLarge
	}
	return ix, nil
}

type builder struct {
	*model.Loaded
	threads int
	failure func() error // of any restoration

	texts    []byte // as appendText gives them; nil if they are too long
	textEnds []int  // by node number, after a 0

	vectors  dense.Matrix // empty unless they are held
	restored []bool
}

// load reads the model, and in parallel the nodes' texts, unless they exceed this many bytes.
func (b *builder) load(ctx context.Context, r *model.Reader, room int) (err error) {
	own := r.View.Fork()
	defer own.Close()
	stopped := parallel.For(ctx, b.threads, 2, 1, func(_, part, _ int) {
		if part == 0 && r.Model.Settings.Untrained() {
			b.Loaded, b.failure = r.Streamed(ctx)
			err = r.View.Err()
			return
		}
		if part == 0 {
			b.Loaded, err = r.Load(ctx)
			return
		}
		b.textEnds = make([]int, own.Head().Order+1)
		for number, node := range own.Nodes(ctx) {
			b.texts = appendText(b.texts, node, true)
			if len(b.texts) > room {
				b.texts = nil
				return
			}
			b.textEnds[number+1] = len(b.texts)
		}
		for i, end := range b.textEnds[1:] {
			b.textEnds[i+1] = max(end, b.textEnds[i]) // for a vacant number
		}
	})
	return cmp.Or(stopped, err, own.Err())
}

func (b *builder) holdVectors(ctx context.Context) {
	vectors, restored := dense.New(len(b.IDs), b.Dim), make([]bool, len(b.IDs))
	_ = parallel.For(ctx, b.threads, len(b.IDs), grain, func(_, lo, hi int) { // the next step sees that ctx has ended
		for node := lo; node < hi; node++ {
			restored[node] = b.restore(uint32(node), vectors.Row(node))
		}
	})
	b.vectors, b.restored = vectors, restored
}

// chooseDetail returns the most detail that fits in this many bytes together with the ids.
func (b *builder) chooseDetail(r *model.Reader, room int) (detail, error) {
	// A list of this length takes a quarter of its vector's memory, and a few microseconds to restore from.
	d := detail{longestList: b.Dim / 4, hubEdges: hubEdges, textOnly: r.Model.Settings.Untrained()}
	if !r.ReadsOnlyRows() {
		d.longestList = -1 // a list would not spare reading the features
	}
	ids, words := 0, 0
	for node, id := range b.IDs {
		ids += 1 + len(id)
		words += d.words(b.Graph.Len(uint32(node)), b.Dim, b.Graph.Weights != nil)
	}
	if ids > room {
		return d, errTooLarge
	}
	d.kept = b.texts != nil && len(b.texts)+4*words <= room
	return d, nil
}

// restore reports whether a node number has a vector.
func (b *builder) restore(node uint32, vector []float32) bool {
	if b.restored != nil {
		copy(vector, b.vectors.Row(int(node)))
		return b.restored[node]
	}
	clear(vector)
	return b.IDs[node] != "" && b.Restore(node, vector) == embed.Restored
}

// sample returns about n of the vectors, and at least one, in random order.
func (b *builder) sample(ctx context.Context, n int) []quantized {
	nodes, random := make([]uint32, len(b.IDs)), sample.New(1, 0)
	for i := range nodes {
		j := random.IntN(i + 1)
		nodes[i], nodes[j] = nodes[j], uint32(i)
	}
	n = min(n, max(len(nodes), 1))
	width, vector := widthOf(b.Dim), make([]float32, b.Dim)
	memory, found := make(quantized, n*width), 0
	for i := 0; i < len(nodes) && found < n && (i%grain != 0 || ctx.Err() == nil); i++ {
		if b.restore(nodes[i], vector) {
			memory[found*width:].set(dense.Normalize(vector))
			found++
		}
	}
	return slices.Collect(slices.Chunk(memory[:max(found, 1)*width], width))
}

// place finds each node's region.
func (b *builder) place(ctx context.Context, ix *Index) error {
	ix.places = make([]*placePage, (len(b.IDs)+pagePlaces-1)/pagePlaces)
	for i := range ix.places {
		ix.places[i] = newPlacePage()
	}
	return parallel.For(ctx, b.threads, len(b.IDs), grain, func(_, lo, hi int) {
		l, vector := ix.newLocator(), make([]float32, b.Dim)
		for node := uint32(lo); node < uint32(hi); node++ {
			at := &ix.places[node/pagePlaces][node%pagePlaces]
			at.supernode = b.Partition.Supernode[node]
			if b.restore(node, vector) {
				at.region = l.locate(dense.Normalize(vector))
			}
		}
	})
}

// fill codes the nodes of each region.
func (b *builder) fill(ctx context.Context, ix *Index) error {
	members := make([][]uint32, ix.origins.Rows)
	for node := range uint32(len(b.IDs)) {
		if number := ix.placeOf(node).region; number != csr.None {
			members[number] = append(members[number], node)
		}
	}
	ix.regions = make([]*region, len(members))
	buffers := make([]region, b.threads)
	return parallel.For(ctx, b.threads, len(members), 1, func(worker, number, _ int) {
		n := restored{vector: make([]float32, b.Dim)}
		for _, n.node = range members[number] {
			if ix.detail.kept {
				n.text = b.texts[b.textEnds[n.node]:b.textEnds[n.node+1]]
			} else {
				n.text = appendText(n.text[:0], store.Node{ID: b.IDs[n.node]}, false)
			}
			n.edges.IDs, n.edges.Weights = b.Graph.Neighbors(n.node)
			b.restore(n.node, n.vector)
			buffers[worker].add(&n, ix.origins.Row(number), ix.detail)
		}
		ix.regions[number] = buffers[worker].finish()
	})
}
