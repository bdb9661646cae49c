// Package cluster groups nodes by k-means on their unit vectors.
//
// The summary is used in three ways. Its communities give k-means its first centres, and a number of clusters where
// none is asked for. In a large graph k-means runs on the supernodes' mean vectors, and only then does each node
// choose a centre. Among many centres, a node chooses from those of its own and its neighbours' supernodes.
package cluster

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/gelsumm/gelsumm/embed"
	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/dense"
	"github.com/gelsumm/gelsumm/internal/progress"
	"github.com/gelsumm/gelsumm/internal/sample"
)

// MaxClusters bounds k, with which the work for each point grows.
const MaxClusters = 10_000

const (
	// maxWork is the multiplications that k-means may spend on further starts and steps: about a second's worth.
	maxWork = 2e10
	// A start takes about usualSteps steps. It gets minSteps whatever they cost, and never over maxSteps.
	minSteps, usualSteps, maxSteps = 3, 20, 100
	// maxStarts is twice scikit-learn's long-standing default, since the best start is what makes runs agree.
	maxStarts = 20
	// Seeding looks at seedingPoints points, or at seedingShare for each centre if that is more.
	seedingPoints, seedingShare = 20_000, 10
	// A community counts as a cluster unless it has under minMembers nodes and under minShare of
	// the typical node's community. That leaves out the tiny components, of which real graphs have hundreds.
	minMembers, minShare = 20, 0.2
	// spareCommunities is how many beyond k a start merges, at a cost that grows with their square.
	spareCommunities = 500
	// maxTried is the most clusters tried where the edges suggest no number: as many as a person will read.
	maxTried = 32
)

// A Job is a graph whose nodes are to be clustered.
type Job struct {
	Graph     *csr.Graph
	Partition csr.Partition
	Summary   *csr.Graph
	Dim       int
	// Vector adds a node's vector to zeros, or reports that the node is to be left out. It is called from several goroutines.
	Vector func(node uint32, vector []float32) bool

	K        int // 0 lets Find choose it
	Threads  int
	Progress progress.Func
}

// A Result holds the clusters, numbered from the largest. None is empty.
type Result struct {
	Sizes   []int
	Cluster []uint32  // by node; csr.None for one left out
	Gaps    []float32 // by node: the squared distance to its cluster's centre
}

// Bytes estimates the memory that Find needs in addition to its job.
func (j *Job) Bytes() int {
	k := cmp.Or(j.K, min(j.Partition.Count, MaxClusters))
	_, count := j.pools()
	return 56*j.Graph.Order() + (4*j.Dim+96)*count + 4*j.Dim*(max(seedingPoints, seedingShare*k)+4*k)
}

// Find clusters the nodes. The result depends on the job alone, and not on its threads.
func Find(ctx context.Context, job *Job) (*Result, error) {
	job.Progress.Report("cluster", 0, 0)
	n, err := job.gather(ctx)
	if err != nil {
		return nil, err
	}
	if job.K > n.count {
		return nil, fmt.Errorf("%w: k is %d, and only %d nodes have a vector to cluster", embed.ErrBadSetting, job.K, n.count)
	}
	if n.count == 0 {
		return &Result{Cluster: n.point}, nil
	}
	communities, err := n.communities(ctx)
	if err != nil {
		return nil, err
	}
	k := job.K
	if k == 0 {
		k, err = n.chooseK(ctx, communities)
		if err != nil {
			return nil, err
		}
	}
	centres, err := n.bestCentres(ctx, communities, min(k, n.Rows))
	if err != nil {
		return nil, err
	}
	result, err := n.assignNodes(ctx, centres)
	if err != nil {
		return nil, err
	}
	result.rank(centres.Rows)
	return result, nil
}

// communities returns the mean and the size of each community of the summary, largest first.
func (n *nodes) communities(ctx context.Context) (points, error) {
	found, err := n.communityOfNodes(ctx)
	if err != nil {
		return points{}, err
	}
	group, sizes := slices.Repeat([]uint32{csr.None}, n.Rows), make([]int, found.Count)
	// A point goes with most of its nodes, by Boyer and Moore's vote.
	lead := make([]int32, n.Rows)
	for node, point := range n.point {
		if point == csr.None || n.job.Graph.Len(uint32(node)) == 0 {
			continue
		}
		if community := found.Supernode[node]; lead[point] == 0 || group[point] == community {
			group[point] = community
			lead[point]++
		} else {
			lead[point]--
		}
	}
	for point, community := range group {
		if community != csr.None {
			sizes[community] += int(n.weights[point])
		}
	}
	count := renumber(group, sizes)
	return n.means(group, min(count, cmp.Or(n.job.K, MaxClusters)+spareCommunities)), nil
}

// communityOfNodes trusts the summary of a small graph. A large one's is coarser, with more mixed supernodes.
func (n *nodes) communityOfNodes(ctx context.Context) (csr.Partition, error) {
	if n.job.Graph.Order() > maxUnpooled {
		return louvainByNodes(ctx, n.job)
	}
	found, err := louvain(ctx, n.job.Summary, n.threads)
	return ofNodes(n.job, found), err
}

// renumber numbers groups from the largest, sorts their sizes likewise, and returns how many are not empty.
func renumber(group []uint32, sizes []int) (count int) {
	order, numbers := identity(len(sizes)), make([]uint32, len(sizes))
	slices.SortStableFunc(order, func(a, b uint32) int { return sizes[b] - sizes[a] })
	for rank, g := range order {
		numbers[g] = uint32(rank)
		if sizes[g] > 0 {
			count++
		}
	}
	for i, g := range group {
		if g != csr.None {
			group[i] = numbers[g]
		}
	}
	slices.SortFunc(sizes, func(a, b int) int { return b - a })
	return count
}

// rank numbers the clusters by size. A centre that was fitted to supernodes may have drawn no node, and
// then takes the node that is farthest from its own.
func (r *Result) rank(k int) {
	const rounding = 1e-5 // a smaller gap is float32's
	sizes := make([]int, k)
	for _, c := range r.Cluster {
		if c != csr.None {
			sizes[c]++
		}
	}
	var farthest []uint32
	if slices.Contains(sizes, 0) {
		farthest = slices.DeleteFunc(identity(len(r.Cluster)), func(u uint32) bool { return r.Cluster[u] == csr.None || r.Gaps[u] < rounding })
		slices.SortStableFunc(farthest, func(a, b uint32) int { return cmp.Compare(r.Gaps[b], r.Gaps[a]) })
	}
	for c := range sizes {
		for ; sizes[c] == 0 && len(farthest) > 0; farthest = farthest[1:] {
			if u := farthest[0]; sizes[r.Cluster[u]] > 1 {
				sizes[r.Cluster[u]]--
				r.Cluster[u], r.Gaps[u], sizes[c] = uint32(c), 0, 1
			}
		}
	}
	r.Sizes = sizes[:renumber(r.Cluster, sizes)]
}

// chooseK counts the sizeable communities. If those hold under half of the nodes, as when most have
// features and no edge, it takes the k with the best silhouette instead.
func (n *nodes) chooseK(ctx context.Context, communities points) (int, error) {
	typical, k, covered := 0.0, 0, 0.0
	for _, size := range communities.weights {
		typical += size * size / float64(n.count)
	}
	for _, size := range communities.weights {
		if size >= min(minMembers, minShare*typical) && k < MaxClusters {
			k, covered = k+1, covered+size
		}
	}
	if 2*covered >= float64(n.count) {
		return k, nil
	}
	some, random, best := n.subsample(seedingPoints), sample.New(1, 0), 0.0
	k = 1
	for tried := 2; tried <= maxTried && tried*tried <= n.count && tried <= some.Rows; tried += 1 + tried/8 {
		centres, seedErr := some.seed(ctx, dense.Matrix{}, tried, &random)
		centres, _, lloydErr := some.lloyd(ctx, centres, usualSteps)
		score, err := some.silhouette(ctx, centres)
		if err := cmp.Or(seedErr, lloydErr, err); err != nil {
			return 0, err
		}
		if score > best {
			k, best = tried, score
		}
	}
	return k, nil
}

// bestCentres runs k-means from the communities and, if k was asked for, from as many random starts as it can afford.
func (n *nodes) bestCentres(ctx context.Context, communities points, k int) (best dense.Matrix, err error) {
	affordable := int(maxWork / float64(n.Rows*n.Cols*k))
	steps, starts := min(max(affordable, minSteps), maxSteps), min(max(affordable/usualSteps, 1), maxStarts)
	if n.job.K == 0 && communities.Rows >= k {
		starts = 1
	}
	some, least := n.subsample(max(seedingPoints, seedingShare*k)), math.Inf(1)
	for start := range starts {
		var given dense.Matrix
		if start == 0 {
			given = communities.merge(ctx, k)
		}
		random := sample.New(1, uint64(start))
		centres, err := some.seed(ctx, given, k, &random)
		if err != nil {
			return best, err
		}
		centres, spread, err := n.lloyd(ctx, centres, steps)
		if err != nil {
			return best, err
		}
		if spread < least {
			best, least = centres, spread
		}
		n.job.Progress.Report("cluster", start+1, starts)
	}
	return best, nil
}
