package cluster

import (
	"slices"
	"testing"

	"github.com/gelsumm/gelsumm/internal/csr"
	"github.com/gelsumm/gelsumm/internal/generate"
	"github.com/gelsumm/gelsumm/internal/sample"
	"github.com/gelsumm/gelsumm/internal/testgraphs"
	"github.com/gelsumm/gelsumm/summarize"
)

// blobs returns a job whose node u is in blob u % count, and with linked has edges to others of that.
// A supernode has nodes of one blob, but for every thousandth node.
func blobs(nodes, count int, linked bool) *Job {
	const dim, noise, supernodesPerBlob = 24, 0.1, 12
	var edges csr.Edges
	p, random := csr.Partition{Supernode: make([]uint32, nodes), Count: count * supernodesPerBlob}, sample.New(1, 0)
	for u := range nodes {
		p.Supernode[u] = uint32(u % p.Count)
		if u%1000 == 999 {
			p.Supernode[u] = uint32((u + 1) % p.Count)
		}
		for i := 0; i < 3 && linked; i++ {
			if v := u%count + count*random.IntN(nodes/count); v != u {
				edges.Add(uint32(u), uint32(v), 1)
			}
		}
	}
	job := &Job{Graph: edges.Graph(nodes, false), Partition: p, Dim: dim, Vector: func(node uint32, vector []float32) bool {
		centre, own := sample.New(2, uint64(int(node)%count)), sample.New(3, uint64(node))
		for i := range vector {
			vector[i] = centre.Float32() - 0.5 + noise*(own.Float32()-0.5)
		}
		return true
	}}
	job.Summary, _, _ = job.Graph.Contract(nil, p, 1)
	return job
}

func TestFindRecoversBlobs(t *testing.T) {
	for name, c := range map[string]struct {
		nodes, count, k int
		linked          bool
	}{
		"node by node":                {600, 6, 6, true},
		"counted by the communities":  {600, 6, 0, true},
		"counted by the silhouette":   {600, 6, 0, false},
		"pooled, among every centre":  {maxUnpooled + 4, 6, 6, true},
		"pooled, among those near by": {maxUnpooled + 400, 2 * fewCentres, 2 * fewCentres, true},
	} {
		job := blobs(c.nodes, c.count, c.linked)
		job.K, job.Threads = c.k, 1
		found, err := Find(t.Context(), job)
		if err != nil || len(found.Sizes) != c.count {
			t.Fatalf("%s: got %v, %v", name, found.Sizes, err)
		}
		for u, cluster := range found.Cluster {
			if cluster != found.Cluster[u%c.count] {
				t.Fatalf("%s: node %d is not with its blob", name, u)
			}
		}
		job.Threads = 3
		if again, err := Find(t.Context(), job); err != nil || !slices.Equal(again.Cluster, found.Cluster) {
			t.Errorf("%s: more threads gave other clusters, or %v", name, err)
		}
	}
}

func TestFindTakesUnusedNumbers(t *testing.T) {
	const count = 6
	for _, nodes := range []int{600, maxUnpooled + 4} {
		job := blobs(nodes, count, true)
		vector := job.Vector
		job.Vector = func(node uint32, into []float32) bool { return int(node) < nodes && vector(node, into) }
		job.Graph.Offsets = append(job.Graph.Offsets, job.Graph.Offsets[nodes]) // as a removed node leaves
		job.Partition.Supernode = append(job.Partition.Supernode, csr.None)
		job.Partition.Count += 2 * nodes // as emptied supernodes leave
		job.Summary, _, _ = job.Graph.Contract(nil, job.Partition, 1)
		found, err := Find(t.Context(), job)
		if err != nil || len(found.Sizes) != count || found.Cluster[nodes] != csr.None {
			t.Errorf("%d nodes: got %v, %v", nodes, found.Sizes, err)
		}
	}
}

func TestALargeGraphKeepsTheCommunitiesThatItsSummaryMerges(t *testing.T) {
	settings := generate.Default(150_000)
	settings.Degree = 20
	g, planted, err := generate.Graph(settings)
	if err != nil {
		t.Fatal(err)
	}
	summarized, err := summarize.Summarize(t.Context(), g, summarize.Options{})
	if err != nil {
		t.Fatal(err)
	}
	job := &Job{Graph: g, Partition: summarized.Partition, Dim: 16, Threads: 2, Vector: func(node uint32, vector []float32) bool {
		centre := sample.New(2, uint64(planted[node]))
		for i := range vector {
			vector[i] = centre.Float32() - 0.5
		}
		return true
	}}
	job.Summary, _, _ = g.Contract(nil, job.Partition, 0)
	least := settings.Communities * 95 / 100
	if coarse, err := louvain(t.Context(), job.Summary, 0); err != nil || coarse.Count >= least {
		t.Fatalf("the summary alone should merge communities, and gave %d, %v", coarse.Count, err)
	}
	found, err := Find(t.Context(), job)
	if err != nil {
		t.Fatal(err)
	}
	if got := len(found.Sizes); got < least || got > settings.Communities {
		t.Errorf("got %d clusters of %d", got, settings.Communities)
	}
}

func TestFindTakesDegenerateGraphsWithEqualVectors(t *testing.T) {
	for name, g := range testgraphs.Degenerate() {
		for _, k := range []int{0, min(g.Order(), 3)} {
			found, err := Find(t.Context(), &Job{
				Graph: g, Partition: csr.Partition{Supernode: identity(g.Order()), Count: g.Order()}, Summary: g, Dim: 2, K: k,
				Vector: func(_ uint32, vector []float32) bool { vector[0] = 1; return true },
			})
			if err != nil || g.Order() > 0 && !slices.Equal(found.Sizes, []int{g.Order()}) {
				t.Errorf("%s, k %d: got %+v, %v", name, k, found, err)
			}
		}
	}
}

func TestAnEmptyClusterTakesTheFarthestNodeThatCanBeSpared(t *testing.T) {
	r := Result{Cluster: []uint32{1, 1, 1, 3, csr.None}, Gaps: []float32{0, 0.5, 0, 0.9, 1}}
	r.rank(4)
	if !slices.Equal(r.Sizes, []int{2, 1, 1}) || !slices.Equal(r.Cluster, []uint32{0, 1, 0, 2, csr.None}) {
		t.Errorf("got %+v", r)
	}
}
