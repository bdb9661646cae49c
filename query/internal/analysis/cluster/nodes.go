package cluster

import (
	"context"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/parallel"
	"github.com/gelsumm/gelsumm/internal/simd"
)

const (
	// maxUnpooled is the most nodes that k-means takes one by one: 25 MB of vectors at 128 numbers each.
	maxUnpooled = 50_000
	// poolsPerCluster is the fewest supernodes for each cluster at which they are fine enough to stand for their members.
	poolsPerCluster = 10
	// fewCentres is the number up to which comparing a node with all of them costs less than restoring its vector.
	fewCentres = 64
)

// nodes are a job's nodes as the points that k-means runs on.
type nodes struct {
	points
	job   *Job
	point []uint32 // by node; csr.None for one left out
	count int      // of the nodes not left out
}

// pools says which nodes are to share a point. A node without an edge has its own, as its supernode says nothing of it.
func (j *Job) pools() (pool []uint32, count int) {
	order := j.Graph.Order()
	pool = identity(order)
	if order <= maxUnpooled {
		return pool, order
	}
	first, shared := slices.Repeat([]uint32{csr.None}, j.Partition.Count), 0
	for node, supernode := range j.Partition.Supernode {
		linked := j.Graph.Len(uint32(node)) > 0
		if linked && first[supernode] != csr.None {
			pool[node] = first[supernode]
			continue
		}
		pool[node] = uint32(count)
		if linked {
			first[supernode] = pool[node]
			shared++
		}
		count++
	}
	if shared < poolsPerCluster*j.K {
		return identity(order), order
	}
	return pool, count
}

// unit writes a node's unit vector, and reports whether it has one.
func (j *Job) unit(node uint32, vector []float32) bool {
	clear(vector)
	if !j.Vector(node, vector) || dense.AllZero(vector) || !dense.Finite(vector) {
		return false
	}
	dense.NormalizeRows(dense.Matrix{Rows: 1, Cols: len(vector), Data: vector})
	return true
}

// gather restores every vector, and keeps each pool's mean.
func (j *Job) gather(ctx context.Context) (*nodes, error) {
	pool, count := j.pools()
	members := csr.Partition{Supernode: pool, Count: count}.Members()
	n := &nodes{points: points{dense.New(count, j.Dim), make([]float64, count), j.Threads}, job: j, point: pool}
	err := parallel.For(ctx, j.Threads, count, blockRows, func(_, lo, hi int) {
		vector := make([]float32, j.Dim)
		for p := lo; p < hi; p++ {
			own, _ := members.Neighbors(uint32(p))
			for _, node := range own {
				if !j.unit(node, vector) {
					n.point[node] = csr.None
					continue
				}
				simd.Axpy(1, vector, n.Row(p))
				n.weights[p]++
			}
		}
	})
	if err != nil {
		return nil, err
	}
	n.divide()
	n.dropEmpty()
	return n, nil
}

func (n *nodes) dropEmpty() {
	numbers, kept := make([]uint32, n.Rows), 0
	for p, weight := range n.weights {
		numbers[p] = uint32(kept)
		if weight > 0 {
			copy(n.Row(kept), n.Row(p))
			n.weights[kept] = weight
			kept++
		}
	}
	n.Matrix, n.weights = rowsOf(n.Matrix, 0, kept), n.weights[:kept]
	for node, p := range n.point {
		if p != csr.None {
			n.point[node] = numbers[p]
			n.count++
		}
	}
}

// assignNodes gives each node the nearest centre that it considers.
func (n *nodes) assignNodes(ctx context.Context, centres dense.Matrix) (*Result, error) {
	nearest, gaps := make([]uint32, n.Rows), make([]float32, n.Rows)
	if err := n.assign(ctx, centres, nearest, gaps); err != nil {
		return nil, err
	}
	r := &Result{Cluster: slices.Clone(n.point), Gaps: make([]float32, len(n.point))}
	for node, p := range n.point {
		if p != csr.None {
			r.Cluster[node], r.Gaps[node] = nearest[p], gaps[p]
		}
	}
	lengths, all := squares(centres), identity(centres.Rows)
	return r, parallel.For(ctx, n.threads, len(n.point), blockRows, func(_, lo, hi int) {
		vector, seen, nearby := make([]float32, n.Cols), make([]bool, centres.Rows), []uint32(nil)
		consider := func(node uint32) {
			if p := n.point[node]; p != csr.None && !seen[nearest[p]] {
				seen[nearest[p]], nearby = true, append(nearby, nearest[p])
			}
		}
		for node := uint32(lo); node < uint32(hi); node++ {
			if p := n.point[node]; p == csr.None || n.weights[p] == 1 { // it was its own point
				continue
			}
			candidates := all
			if centres.Rows > fewCentres {
				nearby = nearby[:0]
				consider(node)
				targets, _ := n.job.Graph.Neighbors(node)
				for _, v := range targets {
					consider(v)
				}
				candidates = nearby
			}
			n.job.unit(node, vector)
			r.Gaps[node] = math.MaxFloat32
			for _, c := range candidates {
				if gap := 1 + lengths[c] - 2*simd.Dot(vector, centres.Row(int(c))); gap < r.Gaps[node] {
					r.Cluster[node], r.Gaps[node] = c, gap
				}
				seen[c] = false
			}
		}
	})
}
