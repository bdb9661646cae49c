package search

import (
	"cmp"
	"context"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/query/internal/search/ivf"
	"github.com/gelsumm/gelsumm/query/internal/search/topk"
)

// lookUpGrain is how many searches of a batch are worth a goroutine.
const lookUpGrain = 16

// lookUp returns the hits in an index, and how many nodes the filters rejected.
func lookUp(ctx context.Context, r *model.Reader, ix *ivf.Index, q *Criteria, t Target) (hits []Hit, rejected int) {
	question := ivf.Query{Vector: t.Vector, Skip: t.Node, K: q.K, Floor: q.Floor, Keep: q.Keep}
	best := topk.Ranking{K: q.K, Floor: q.Floor}
	rejected = ix.Search(ctx, r, &question, func(id string, cosine float64) { best.Offer(Hit{ID: id, Score: cosine}) })
	return best.Best(), rejected
}

// lookUpEach fills hits for the chosen targets in turn, and returns those that it leaves to a scan. A scan asks
// the filters about each node only once, which is quicker for many targets if the filters reject most.
func lookUpEach(ctx context.Context, r *model.Reader, ix *ivf.Index, q *Criteria, targets []Target, chosen []int, hits [][]Hit) (left []int) {
	for ; len(chosen) > 0 && !r.View.Stopped(ctx); chosen = chosen[1:] {
		var rejected int
		hits[chosen[0]], rejected = lookUp(ctx, r, ix, q, targets[chosen[0]])
		if rejected > maxVisited(r) && len(chosen) > scanShare*r.View.Head().Nodes/rejected {
			return chosen[1:]
		}
	}
	return nil
}

// lookUpAll fills hits for the chosen targets on several goroutines, on which no filter may be called.
func lookUpAll(ctx context.Context, r *model.Reader, ix *ivf.Index, q *Criteria, targets []Target, chosen []int, hits [][]Hit) error {
	readers := make([]*model.Reader, min(parallel.Threads(r.Env.Threads), len(chosen)/lookUpGrain+1))
	for i := range readers {
		readers[i] = model.NewReader(r.View.Fork(), r.Model, r.Env)
		defer readers[i].View.Close()
	}
	err := parallel.For(ctx, len(readers), len(chosen), lookUpGrain, func(worker, lo, hi int) {
		for _, at := range chosen[lo:hi] {
			hits[at], _ = lookUp(ctx, readers[worker], ix, q, targets[at])
		}
	})
	for _, own := range readers {
		err = cmp.Or(err, own.View.Err())
	}
	return err
}
