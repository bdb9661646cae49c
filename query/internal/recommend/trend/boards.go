// Package trend counts each node's recent edges, and keeps the counts current under writes.
//
// Nothing is stored. The first use of a count reads the graph's edges once. From then on it follows the store's edge
// log, so a write costs a few heap operations and a list of k nodes takes O(k log k).
package trend

import (
	"context"
	"math/bits"
	"slices"
	"sync"

	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/query/internal/model"
	"github.com/gelsumm/gelsumm/store"
)

const (
	logBytes = 8 << 20
	// The boards that were used least recently are dropped once there are maxBoards, or they take maxBytes.
	// The last minBoards always stay.
	minBoards, maxBoards, maxBytes = 8, 64, 128 << 20
)

// Boards holds the boards of one graph. It is safe for concurrent use.
type Boards struct {
	Graph *store.Graph
	Group *parallel.Group

	mu   sync.Mutex // guards jobs; a Board's lock may be taken under it
	jobs []*job     // the latest used last
}

// A job makes a board. Callers share it, and it goes on if their contexts end.
type job struct {
	key   Key
	done  chan struct{}
	board *Board
	err   error
}

// ready returns the board, or nil if the job is running or has failed.
func (j *job) ready() *Board {
	select {
	case <-j.done:
		return j.board
	default:
		return nil
	}
}

// Get returns a board that has the view's commit, and perhaps later ones. So it may name nodes that the view lacks.
func (bs *Boards) Get(ctx context.Context, v *store.View, key Key) (*Board, error) {
	for v.Err() == nil {
		j := bs.job(key)
		select {
		case <-j.done:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		if j.err == nil && j.board.follow(v) {
			return j.board, nil
		}
		bs.drop(j)
		if j.err != nil {
			return nil, j.err
		}
	}
	return nil, v.Err()
}

func (bs *Boards) job(key Key) *job {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	if i := slices.IndexFunc(bs.jobs, func(j *job) bool { return j.key == key }); i >= 0 {
		j := bs.jobs[i]
		bs.jobs = append(slices.Delete(bs.jobs, i, i+1), j)
		return j
	}
	bytes := 0
	for i := len(bs.jobs) - 1; i >= 0; i-- {
		if b := bs.jobs[i].ready(); b != nil {
			bytes += b.bytes()
		}
		if kept := len(bs.jobs) - i; kept >= maxBoards || kept >= minBoards && bytes > maxBytes {
			bs.jobs = slices.Delete(bs.jobs, 0, i+1)
			break
		}
	}
	j := &job{key: key, done: make(chan struct{})}
	if !bs.Group.Go(func() { bs.run(j) }) {
		j.err = store.ErrClosed
		close(j.done)
	}
	bs.jobs = append(bs.jobs, j)
	return j
}

func (bs *Boards) drop(dropped *job) {
	bs.mu.Lock()
	defer bs.mu.Unlock()
	bs.jobs = slices.DeleteFunc(bs.jobs, func(j *job) bool { return j == dropped })
}

// run reads the graph for a window that is a power of two, and cuts any other from the next such. So a window that
// differs at each call, such as the time since midnight, does not read the graph each time.
func (bs *Boards) run(j *job) {
	defer close(j.done)
	ctx, wide := bs.Group.Life(), j.key
	if wide.Window > 0 {
		wide.Window = 1 << bits.Len64(uint64(wide.Window-1))
	}
	bs.Graph.KeepEdgeLog(logBytes)
	var b *Board
	j.err = model.WithView(bs.Graph, func(v *store.View) (err error) {
		if wide != j.key {
			b, err = bs.Get(ctx, v, wide)
			if err == nil {
				b = b.narrowed(j.key.Window)
			}
			return err
		}
		b = newBoard(v, j.key)
		v.CountEdges(ctx, b.counter())
		b.advance(v)
		b.sort()
		b.untilReview = reviewEvery(v)
		return nil
	})
	if j.err == nil {
		j.board = b
	} else if ctx.Err() != nil {
		j.err = store.ErrClosed
	}
}

// Follow brings every board up to a view, so that none falls behind the edge log. Call it after each write.
func (bs *Boards) Follow(v *store.View) {
	bs.mu.Lock()
	jobs := slices.Clone(bs.jobs)
	bs.mu.Unlock()
	for _, j := range jobs {
		if b := j.ready(); b != nil && !b.follow(v) {
			bs.drop(j)
		}
	}
}
